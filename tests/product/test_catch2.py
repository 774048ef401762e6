"""The matcher for users' own tests, and the example of it."""

import re

from tests.toolchain import BIN, ROOT, Toolchain, execute, succeed

EXAMPLE = ROOT / "examples/testing"
MATCHES = """
    #include <kilonet/host/catch2.hpp>
    using Values = std::vector<float>;
    const float kWanted[] = {1, 2, INFINITY};
    const kilonet::AllWithin kNear(kWanted, 0.25F);
    TEST_CASE("near") { CHECK_THAT((Values{1.25F, 1.75F, INFINITY}), kNear); }
    TEST_CASE("far") { CHECK_THAT((Values{1, 2.5F, 0}), kNear); }
    TEST_CASE("short") { CHECK_THAT((Values{1, 2}), kNear); }
    TEST_CASE("nan") { CHECK_THAT((Values{NAN, 2, INFINITY}), kNear); }
"""


def test_the_example_passes(tmp_path):
    succeed("cmake", "-S", EXAMPLE, "-B", tmp_path, f"-DKILONET_COMPILER={BIN / 'kilonet'}")
    succeed("cmake", "--build", tmp_path)
    assert "All tests passed (20 assertions" in succeed(tmp_path / "digits_test").stdout


def test_the_manual_quotes_the_example():
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.DOTALL)
    files = [(EXAMPLE / name).read_text() for name in ("CMakeLists.txt", "digits_test.cpp")]
    assert all(block in text for block, text in zip(blocks, files, strict=True))


def test_a_miss_names_its_cause(tmp_path):
    (tmp_path / "main.cpp").write_text(MATCHES)
    succeed(*Toolchain().command(), "main.cpp", "-lCatch2WithMain", cwd=tmp_path)
    succeed(tmp_path / "a.out", "near")
    for name, cause in [
        ("far", "but value 1 is 2.5 and not 2"),
        ("short", "of 3 values, but it has 2"),
        ("nan", "but value 0 is nan and not 1"),
    ]:
        done = execute(tmp_path / "a.out", name)
        assert done.returncode != 0
        assert cause in " ".join(done.stdout.split())
