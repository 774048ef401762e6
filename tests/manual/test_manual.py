"""The manual's examples are built and run, each page's in order, and its links lead somewhere."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.manual.pages import PAGES, all_blocks, as_program
from tests.manual.settings import BEFORE, KWS, PROGRAMS, write_files
from tests.toolchain import BIN, HOST_VIEW_FLAGS, M4, ROOT, Toolchain, kilonet, succeed

# Other tests run the examples' projects. MODEL stands for a file that the project does not hold.
NOT_RUN = r"(tools/|cmake |build/|python|pip |make |west )|.*(MODEL|FOLDER|build/|first\.elf)"
NO_EXAMPLES = ["benchmarks", "development", "ecosystems", "limits", "testing"]
LENIENT = "-Wno-shadow -Wno-unused -Wno-unused-parameter -Wno-conversion -Wno-sign-conversion"


def shell(commands, folder):
    lines = commands.replace("\\\n", "").splitlines()
    script = "\n".join(line for line in lines if not re.match(NOT_RUN, line))
    path = f"{BIN}:{os.environ['PATH']}"
    return succeed("bash", "-ec", script, cwd=folder, env=os.environ | {"PATH": path}).stdout


def run_cpp(program, folder, core):
    source = folder / "example.cpp"
    source.write_text(f"{program}\nint firmware_main() {{ return example(); }}\n")
    flags = f"-O0 {LENIENT} {HOST_VIEW_FLAGS}"
    toolchain = Toolchain("gcc", core, flags) if core else Toolchain("clang", None, flags)
    if core:
        toolchain.run(toolchain.build(source))
    else:
        succeed(toolchain.build(source), cwd=folder)


def run_c(program, folder):
    (folder / "example.c").write_text(f"{program}\nint main(void) {{ return example(); }}\n")
    (source,) = folder.rglob("*.cpp")
    flags = ["-DCOMPONENT_ML_INT16x16", f"-I{ROOT / 'include'}", f"-I{source.parent}"]
    succeed("clang", "-std=c99", "-Wall", "-Werror", "-c", "example.c", *flags, cwd=folder)
    succeed("clang++", "-std=c++17", "example.o", source, *flags, cwd=folder)
    succeed(folder / "a.out", cwd=folder)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if all_blocks(page) and Path(page).stem not in NO_EXAMPLES]
)
def test_the_examples_of(tmp_path, page):
    name = Path(page).stem
    write_files(tmp_path)
    shell(BEFORE.get(name, ""), tmp_path)
    programs = list(PROGRAMS.get(name, []))
    for language, block in all_blocks(page):
        if language == "sh":
            shell(block, tmp_path)
        elif language == "toml":
            (tmp_path / "kws.toml").write_text(block)
            shell("kilonet compile --config kws.toml", tmp_path)
        elif block.startswith("// main.cpp"):
            (tmp_path / "main.cpp").write_text(block)
        elif language == "cpp":
            run_cpp(
                as_program(block, programs.pop(0)), tmp_path, M4 if name == "pipelines" else None
            )
        elif language == "c":
            run_c(as_program(block, programs.pop(0)), tmp_path)
    assert programs == []


def test_each_verb_has_an_example_that_works(tmp_path):
    write_files(tmp_path)
    shell(f"{KWS} --updatable", tmp_path)
    verbs = re.findall(r"^  (\w+)  ", kilonet("--help").partition("Subcommands:")[2], re.M)
    assert len(verbs) > 10
    # That of `features` comes last, and so replaces no file that another reads.
    for verb in verbs:
        example = kilonet(verb, "--help").partition("Example:\n")[2].strip()
        assert example.startswith(f"kilonet {verb} ")
        shell(example, tmp_path)


def test_the_manual_names_every_option():
    manual = "".join((ROOT / page).read_text() for page in PAGES)
    verbs = re.findall(r"^  (\w+)  ", kilonet("--help").partition("Subcommands:")[2], re.M)
    helps = "".join(kilonet(verb, "--help") for verb in verbs)
    options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", helps, re.M))
    assert len(options) > 50
    assert {option for option in options if not re.search(rf"{option}(?![\w-])", manual)} == set()


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_to_every_page():
    for page in map(ROOT.joinpath, PAGES):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        assert not re.search(r"^[A-Z]+$", prose, re.M), f"{page} has a placeholder"
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                file,
                anchor,
            )
    assert [page for page in PAGES[1:] if f"({page})" not in (ROOT / "README.md").read_text()] == []


def test_the_picture_shows_the_figures_of_the_benchmarks():
    drawn = succeed(sys.executable, ROOT / "benchmarks/picture.py").stdout
    assert drawn == (ROOT / "docs/results.svg").read_text()
