"""Each compiler, core, float ABI and standard builds the headers, and QEMU runs the result."""

import pytest

from tests.product.recorded import embed, faults, printing
from tests.toolchain import GCC_10, M0PLUS, M3, M4, M7, M33, Toolchain, run_on_qemu, succeed

# Convolutions and sums in int8 and int16, and a GRU in float.
MODELS = ["residual_block", "depthwise_6_channels", "tflite_int16_conv", "torch_script_conv1d_gru"]
BOARDS = {
    M0PLUS: ("microbit", "microbit.ld"),
    M3: ("mps2-an385", "mps2_an386.ld"),
    M4: ("mps2-an386", "mps2_an386.ld"),
    M7: ("mps2-an500", "mps2_an386.ld"),
    M33: ("mps2-an505", "mps2_an521_first.ld"),
}
CORES = [(core, "soft") for core in BOARDS] + [(core, "hard") for core in (M4, M7, M33)]
STANDARDS = ["-std=c++17", "-std=c++20"]
EVERY_HEADER = "".join(f"#include <kilonet/{n}.hpp>\n" for n in ("kilonet", "signal", "training"))


def program(folder, target):
    source = folder / "main.cpp"
    source.write_text(f"""
        {EVERY_HEADER}
        #include "print_outputs.hpp"
        {"".join(embed(name, folder, "--target", target) for name in MODELS)}
        int firmware_main() {{ {"".join(map(printing, MODELS))} return 0; }}
    """)
    return source


def wrong_outputs(printed):
    return [fault for name in MODELS for fault in faults(name, printed)]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(("core", "abi"), CORES)
def test_a_core(tmp_path, compiler, core, abi):
    """One standard is run and the other only compiled. Each core gets both from some compiler."""
    run, compiled = STANDARDS[:: 1 if (compiler == "gcc") == (abi == "soft") else -1]
    source = program(tmp_path, M0PLUS if core in (M0PLUS, M3) else M4)
    board, script = BOARDS[core]
    toolchain = Toolchain(compiler, core, f"-Os -mfloat-abi={abi} {run}")
    assert wrong_outputs(run_on_qemu(toolchain.build(source, script=script), board=board)) == []
    succeed(*toolchain.command(), compiled, "-fsyntax-only", source)


@pytest.mark.parametrize("standard", STANDARDS)
@pytest.mark.parametrize("compiler", ["gcc", "clang", "gcc10"])
def test_the_host(tmp_path, compiler, standard):
    if compiler == "gcc10" and not GCC_10.exists():
        pytest.skip("tools/setup installs GCC 10 only where micromamba is on the PATH")
    toolchain = Toolchain(compiler, None, f"-O1 {standard}")
    assert wrong_outputs(toolchain.run(toolchain.build(program(tmp_path, M4)))) == []
