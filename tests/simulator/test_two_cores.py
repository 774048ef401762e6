"""kilonet-sim with a second image."""

import json

import pytest

from tests.toolchain import BIN, M0PLUS, M4, Toolchain, execute

PRELUDE = """
    #include <kilonet/kilonet.hpp>
    #include "board.hpp"
    using board::detail::device_register;
    inline volatile std::uint32_t& flag() { return board::shared<std::uint32_t>(); }
"""


def image(folder, name, body, script=None):
    source = folder / f"{name}.cpp"
    source.write_text(f"{PRELUDE} int firmware_main() {{ {body} }}")
    toolchain = Toolchain("gcc", M4 if name == "first" else M0PLUS, "-Os")
    return toolchain.build(source, script=script or f"psoc6_{name}.ld")


def simulate(folder, first, second, *options):
    images = [image(folder, "first", first), "--second", image(folder, "second", second)]
    return execute(BIN / "kilonet-sim", *images, "--quiet", *options)


def test_each_core_runs_at_its_own_clock(tmp_path):
    first = "while (device_register(board::kPsoc6Microseconds) < 2000) {} return flag() == 0;"
    options = ["--mhz=150", "--second-mhz=75", "--json", tmp_path / "figures.json"]
    assert simulate(tmp_path, first, "for (;;) flag() = 1;", *options).returncode == 0
    figures = json.loads((tmp_path / "figures.json").read_text())
    assert figures["cycles"] == pytest.approx(2000 * 150, abs=100)
    assert figures["second"]["cycles"] == pytest.approx(2000 * 75, abs=5 * 75)


def test_the_clock_sets_the_wait_states_of_flash(tmp_path):
    first = image(tmp_path, "first", "return 0;")

    def stalls(mhz):
        execute(BIN / "kilonet-sim", first, f"--mhz={mhz}", "--json", tmp_path / "figures.json")
        return json.loads((tmp_path / "figures.json").read_text())["flash_stalls"]

    assert stalls(76) == stalls(100) < stalls(101) < stalls(150)


def test_the_doorbell_reaches_only_its_structures_and_is_acknowledged_apart(tmp_path):
    first = """
        using Bell = kilonet::Psoc6Doorbell<8, 9>;
        Bell::enable();
        if (Bell::is_rung()) return 1;
        while (flag() == 0) {}
        board::print("masked", device_register(0x4022110C) >> 16);
        board::print("other", device_register(0x40221140));
        return 0;
    """
    second = """
        using Bell = kilonet::Psoc6Doorbell<9, 8>;
        Bell::ring();
        if (!Bell::is_rung()) return 1;
        Bell::acknowledge();
        flag() = 1;
        return Bell::is_rung();
    """
    done = simulate(tmp_path, first, second)
    assert (done.returncode, done.stdout) == (0, "masked=256\nother=0\n")


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("return 1;", "the second core's firmware exited with failure"),
        ("return int(device_register(0x30000000));", "second core: read from unmapped address"),
        ("return int(device_register(0x40220100));", "0x40220100, which is not modelled"),
    ],
)
def test_a_failure_of_the_second_core_ends_the_run(tmp_path, second, cause):
    done = simulate(tmp_path, "while (flag() == 0) {} return 0;", second)
    assert done.returncode == 1
    assert cause in done.stderr


def test_images_that_do_not_go_together_are_refused(tmp_path):
    first = image(tmp_path, "first", "return 0;", "psoc6.ld")
    second = image(tmp_path, "second", "return 0;")
    assert "psoc6_second.ld" in execute(BIN / "kilonet-sim", first, "--second", first).stderr
    assert "one stack" in execute(BIN / "kilonet-sim", first, "--second", second).stderr
    large = "static volatile char bytes[600'000]; return bytes[0];"
    first = image(tmp_path, "first", large, "psoc6.ld")
    second = image(tmp_path, "second", large.replace("600", "1"))
    assert "both images use" in execute(BIN / "kilonet-sim", first, "--second", second).stderr
