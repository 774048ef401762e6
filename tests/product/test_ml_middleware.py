"""What Infineon's middleware and profiler example, versions 1 and 2, ask of the generated files."""

import re

import numpy as np
import pytest

from tests.product.test_ml_inference import FORMATS, NETS
from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import BIN, ROOT, WARNINGS, execute, kilonet, model_file, succeed

CLIENT = ROOT / "tests/product/ml_middleware/client.c"
VERSIONS = ["", "-DCOMPONENT_ML_IFX"]

# Pictures of 16 pixels from 0 to 255, whose class is their brightest quarter.
RANDOM = np.random.default_rng(0)
CLASSES = np.arange(100) % 4
QUARTERS = np.repeat(np.eye(4), 4, axis=1)
PIXELS = np.float32(RANDOM.integers(0, 156, (100, 16)) + 100 * QUARTERS[CLASSES])
WEIGHTS = np.float32(QUARTERS.T / 256 + RANDOM.normal(0, 1e-4, (16, 4)))


def generate(model, folder, *options):
    kilonet("compile", model, "--emit=ml-inference", "--name=NN", "-o", folder, *options)
    return folder


@pytest.fixture(scope="module")
def pixels(tmp_path_factory):
    """A third of the labels are not what the model gives."""
    folder = tmp_path_factory.mktemp("pixels")
    layers = graph([node("MatMul", ["x", "w"], ["y"])], [port("x", (1, 16))], w=WEIGHTS)
    labels = np.where(np.arange(100) % 3 == 0, 3 - CLASSES, CLASSES)
    np.savez(folder / "data.npz", x=PIXELS, y=labels)
    return generate(saved(folder / "model.onnx", layers), folder, "--data", folder / "data.npz")


def flags_for(folder, form):
    folders = [ROOT / "include", folder / "mtb_ml_models", folder / "mtb_ml_regression_data"]
    return [f"-D{FORMATS[form]}", *WARNINGS.split(), *(f"-I{path}" for path in folders)]


def run_clients(folder, form):
    """Return what each version prints. Like ModusToolbox, it compiles every source there is."""
    flags = flags_for(folder, form)
    engine = folder / "mtb_ml_models/kilonet_ml_engine.cpp"
    succeed("clang++", "-std=c++17", *flags, "-c", engine, "-o", folder / "engine.o")
    sources = [CLIENT, *folder.glob("*/*.c"), folder / "engine.o"]
    for version in VERSIONS:
        succeed("gcc", "-std=c99", *flags, *version.split(), *sources, "-lstdc++", cwd=folder)
        yield tuple(map(int, succeed(folder / "a.out").stdout.split()))


@pytest.mark.parametrize("form", FORMATS)
def test_the_regression_passes(pixels, form):
    for input_q, _, frames, agreed in run_clients(pixels, form):
        assert (input_q < 0) == (form == "int8x8")
        assert frames == 100
        assert agreed >= (100 if form == "float32" else 98)


def test_each_step_of_a_recurrent_model_has_its_own_class(tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(1).normal(size=(25, 4, 3)).astype("f"))
    generate(model_file(NETS["Gru"][1]), tmp_path, "--data", tmp_path / "x.npy")
    assert list(run_clients(tmp_path, "float32")) == [(0, 0, 100, 100)] * 2


def regress(folder, gain, offset, *options):
    """Generate y = gain * x + offset, for x from -1 to 1. Return the notes."""
    layers = [node("Gemm", ["x", "w", "b"], ["y"])]
    weights = {"w": gain * np.eye(4, dtype="f"), "b": np.full(4, offset, "f")}
    np.save(folder / "x.npy", np.random.default_rng(2).uniform(-1, 1, (100, 4)).astype("f"))
    model = saved(folder / "model.onnx", graph(layers, **weights))
    words = ["compile", model, "--emit=ml-inference", "--name=NN", "--data", folder / "x.npy"]
    return succeed(BIN / "kilonet", *words, "-o", folder, *options).stderr


def test_a_small_output_gets_a_q_that_the_middleware_converts(tmp_path):
    assert regress(tmp_path, 0.2, 0) == ""
    for form, most in ("int16x16", 15), ("int8x8", 7):
        for _, output_q, _, agreed in run_clients(tmp_path, form):
            assert output_q == most
            assert agreed >= 90


def test_a_tiny_output_keeps_its_precision(tmp_path):
    notes = regress(tmp_path, 0.01, 0)
    assert re.findall(r"in (\w+) the output needs a Q of (\d+)", notes) == [("int8x8", "13")]
    assert [output_q for _, output_q, *_ in run_clients(tmp_path, "int8x8")] == [13, 13]


def test_a_format_under_its_floor_is_left_out_and_stops_a_build(tmp_path):
    """The output is 100 +- 1, which 8 bits with no zero point hold in steps of 1."""
    assert regress(tmp_path, 1, 100, "--max-loss", "none") == ""
    assert len(list(run_clients(tmp_path, "int8x8"))) == 2

    (why,) = re.findall(r"(\w+ is left out): .* under the floor", regress(tmp_path, 1, 100))
    assert why == "int8x8 is left out"
    for name in "kilonet_ml_engine.cpp", "NN_model_all.h", "NN_ifx_model_int8x8.h":
        flags = [*flags_for(tmp_path, "int8x8"), "-E"]
        done = execute("gcc", *flags, tmp_path / "mtb_ml_models" / name)
        assert done.returncode != 0
        assert re.search(f"error.*model NN: {why}.*--max-loss none", done.stderr)
    assert all(agreed >= 95 for *_, agreed in run_clients(tmp_path, "int16x8"))


def array_of(stem):
    """The bytes of the last array of a source, whose header states their count."""
    text = re.findall(r"= \{([^}]*)\}", stem.with_suffix(".c").read_text())[-1]
    blob = bytes.fromhex(re.sub("0x|,", "", text))
    assert re.search(rf"(DATA|MODEL)_BIN_LEN {len(blob)}\n", stem.with_suffix(".h").read_text())
    return blob


@pytest.mark.parametrize(
    ("name", "code", "raw"), [("float", 1, "f4"), ("int8x8", 2, "i1"), ("int16x8", 3, "i2")]
)
def test_the_regression_data_of_version_2(pixels, name, code, raw):
    x, y = (array_of(pixels / f"mtb_ml_regression_data/NN_ifx_{s}_data_{name}") for s in "xy")
    *header, q = np.frombuffer(x[:16], np.int32)
    assert header == [code, 100, 16]
    assert np.abs(np.frombuffer(x[16:], raw) / 2.0**q - PIXELS.ravel()).max() <= 2.0 ** max(-q, 0)
    outputs = PIXELS @ WEIGHTS
    expected = outputs if name == "float" else np.eye(4)[outputs.argmax(1)]
    np.testing.assert_allclose(np.frombuffer(y, raw).reshape(-1, 4), expected, rtol=1e-5)


def test_version_2_has_the_blobs_of_version_1(pixels):
    folder = pixels / "mtb_ml_models"
    weights = (folder / "NN_model_fixed16.bin").read_bytes()
    assert array_of(folder / "NN_ifx_model_int16x16") == weights
    size = (folder / "NN_model_prms.bin").stat().st_size
    assert f"NN_MODEL_PRMS_BIN_LEN {size}\n" in (folder / "NN_ifx_model_int16x16.h").read_text()


@pytest.mark.parametrize(("version", "arrays"), zip(VERSIONS, [[], ["NN_model_bin"]], strict=True))
def test_a_named_section_gets_the_weights_once(pixels, tmp_path, version, arrays):
    flags = [*flags_for(pixels, "int8x8"), "-DCY_ML_MODEL_MEM=.cy_xip", *version.split()]
    source = pixels / "mtb_ml_models/NN_ifx_model_int8x8.c"
    succeed("arm-none-eabi-gcc", *flags, "-c", source, "-o", tmp_path / "model.o")
    symbols = succeed("arm-none-eabi-objdump", "-t", tmp_path / "model.o").stdout
    assert re.findall(r" \.cy_xip\s.* (\w+_bin)\n", symbols) == arrays
