"""The manual's blocks of code."""

import re
import textwrap

from tests.toolchain import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
DECLARATION = (
    r"#include|(static|using|inline|struct|namespace|constexpr|alignas)\b|\w+ \w+\(.*\) \{"
)


def all_blocks(page):
    """Return the language and the text of each."""
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", (ROOT / page).read_text(), re.M | re.S)
    return [(language, textwrap.dedent(text)) for language, text in found]


def blocks(page, language):
    return [text for its, text in all_blocks(page) if its == language]


def as_program(block, template):
    """Put what belongs at file scope for DECLARATIONS, and the rest for STATEMENTS."""
    parts = {"DECLARATIONS": "", "STATEMENTS": ""}
    statement = ""
    for line in block.splitlines():
        code = re.sub(r"//.*|/\*.*?\*/", "", line).strip()
        if not code:
            continue
        statement += code + "\n"
        is_closed = len(re.findall(r"[({]", statement)) == len(re.findall(r"[)}]", statement))
        if is_closed and (code[0] == "#" or code[-1] in ";}"):
            parts["DECLARATIONS" if re.match(DECLARATION, statement) else "STATEMENTS"] += statement
            statement = ""
    assert statement == ""
    return re.sub("|".join(parts), lambda match: parts[match[0]], template)
