"""Infineon's Cy_ML interface: `compile --emit ml-inference`, and a C application on its files."""

import re

import numpy as np
import pytest

from tests.product.recorded import frames
from tests.toolchain import (
    BIN,
    M4,
    MODELS,
    ROOT,
    SANITIZERS,
    Toolchain,
    kilonet,
    model_file,
    refusal,
    succeed,
)

SOURCES = ROOT / "tests/product/ml_inference"
# By the name of the C++ type: the key, and the fixture.
NETS = {
    "Perceptron": ("NN", "keras3_classifier"),
    "Conv1d": ("CONV1D", "same_conv1d_keras"),
    "Conv2d": ("CONV2D", "keras3_uneven_channels"),
    "Gru": ("GRU", "keras3_stream_gru"),
}
FORMATS = {
    "float32": "COMPONENT_ML_FLOAT32",
    "int16x16": "COMPONENT_ML_INT16x16",
    "int16x8": "COMPONENT_ML_INT16x8",
    "int8x8": "COMPONENT_ML_INT8x8",
}
PERCEPTRON = NETS["Perceptron"][1]
(SAMPLES,) = frames(PERCEPTRON, "input")


def samples_of(name):
    return MODELS / name / "input_0.npy"


def command(name, folder, *options, key="NN"):
    emit = ["--emit", "ml-inference", "--name", key]
    return ["compile", model_file(name), *emit, "-o", folder, *options]


def arrays(path):
    """The bytes of each array that a C header defines, in its order."""
    found = re.findall(
        r"(\w+)\[\][^{]*\{([^}]*)\};\nunsigned int \1_len = (\d+);", path.read_text()
    )
    blobs = [(name, bytes.fromhex(re.sub("0x|,", "", text))) for name, text, _ in found]
    assert [len(blob) for _, blob in blobs] == [int(length) for *_, length in found]
    return blobs


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mtb_ml_gen")
    for key, name in NETS.values():
        kilonet(*command(name, folder, "--calibration", samples_of(name), key=key))
    return folder / "mtb_ml_models"


@pytest.fixture(scope="module")
def absent_parameters(tmp_path_factory):
    """Those of a model that the engine does not have."""
    folder, name = tmp_path_factory.mktemp("absent"), "keras3_sequential"
    kilonet(*command(name, folder, "--calibration", samples_of(name)))
    return (folder / "mtb_ml_models/NN_model_prms.bin").read_bytes()


def build_application(toolchain, folder, form, absent_parameters):
    """The engine and the C++ interface share a file, so that each kernel is compiled once."""
    types = [f"using {net} = {key}_{form}::Model<>;" for net, (key, _) in NETS.items()]
    absent = ",".join(map(str, absent_parameters))
    (folder / "main.cpp").write_text(f"""
        #include "kilonet_ml_engine.cpp"
        {"".join(types)}
        #include "ml_inference/reference.hpp"
        extern "C" const unsigned char kAbsentParameters[] = {{{absent}}};
        extern "C" const unsigned kParameterBytes = sizeof kAbsentParameters;
    """)
    cxx_only = ["-std=c++17", "-fno-rtti"]
    driver, *flags = (word for word in toolchain.command() if word not in cxx_only)
    c_compiler = driver.replace("clang++", "clang").replace("g++", "gcc")
    sources = sorted(SOURCES.glob("*.c"))
    succeed(c_compiler, *flags, "-std=c11", "-c", *sources, cwd=folder)
    return toolchain.build(folder / "main.cpp", *(folder / f"{s.stem}.o" for s in sources))


def check_profiles(texts, names):
    """Two frames ran, in which the clock went 10 and 40 cycles from one reading to the next."""

    def summary(subject, times=1):
        return f"{subject}: average {25 * times} cycles, peak {40 * times} in frame 1, frames 2"

    by_layer = [f"{summary(f'Layer {i}')} ({name})" for i, name in enumerate(names)]
    by_layer.append(summary("Model", len(names)))
    layer_frames, model_frames = [], []
    for frame, cycles in enumerate([10, 40]):
        for i, name in enumerate(names):
            layer_frames.append(f"Frame {frame}, layer {i}: {cycles} cycles ({name})")
        layer_frames.append(f"Frame {frame}, model: {cycles * len(names)} cycles")
        model_frames.append(f"Frame {frame}, model: {cycles} cycles")
    by_model = [summary("Model")]
    wanted = [[], by_layer, layer_frames + by_layer, by_model, model_frames + by_model]
    assert texts == ["".join(f"PROFILE_INFO, {line}\n" for line in lines) for lines in wanted]


def logged(text):
    """The start of each line of a log, and its real values."""
    lines = [re.fullmatch(r"(.*?)(?:, q (-?\d+))?, output:(.*)", s) for s in text.splitlines()]
    return [(m[1], np.array(m[3].split(), float) / 2 ** int(m[2] or 0)) for m in lines]


@pytest.fixture(scope="module")
def output_for_zeros(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zeros")
    np.save(folder / "in.npy", np.zeros(16, np.float32))
    kilonet("run", model_file(PERCEPTRON), "--input", folder / "in.npy", "-o", folder / "out.npy")
    return np.load(folder / "out.npy").ravel()


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("core", [None, M4])
def test_a_c_application(tmp_path, models, absent_parameters, output_for_zeros, core, form):
    flags = "-O1" if core else f"-O0 {SANITIZERS if form == 'int16x8' else ''}"
    compiler = "clang" if core is None and form in ("float32", "int8x8") else "gcc"
    toolchain = Toolchain(compiler, core, f"{flags} -I{models} -D{FORMATS[form]}")
    printed = toolchain.run(build_application(toolchain, tmp_path, form, absent_parameters))
    faults, *profiles, model_log, layer_log, console, end = printed.split("setting\n")
    assert (faults, end) == ("", "done\n")

    header = (models / f"NN_model_{form}.hpp").read_text()
    names = re.findall(r'"(.*)"', re.search(r"kStepNames\[\] = \{([^}]*)\}", header)[1])
    check_profiles(profiles, names)
    on_host = "PROFILE_INFO, Model: average 7 cycles, peak 7 in frame 0, frames 1\n"
    assert console == ("" if core else on_host)

    outputs, layers = logged(model_log), logged(layer_log)
    assert [start for start, _ in outputs] == ["Frame 0", "Frame 1"]
    starts = [f"Frame {frame}, layer {i}" for frame in range(2) for i in range(len(names))]
    assert [start for start, _ in layers] == starts
    assert len(layers[0][1]) == 24
    for _, values in [*outputs, layers[-1]]:
        assert values == pytest.approx(output_for_zeros, abs=1e-6 if form == "float32" else 0.03)


def test_logs_need_no_clock_and_their_floats_read_back(tmp_path):
    (tmp_path / "main.cpp").write_text('#include "host_ml_log.cpp"')
    toolchain = Toolchain(flags="-O0")
    words = toolchain.run(toolchain.build(tmp_path / "main.cpp")).split()
    assert len(words) == 2 * 512 * 5
    floats = np.array(words[::2], np.uint32).view(np.float32)
    assert np.array_equal(np.array(words[1::2], np.float32), floats, equal_nan=True)


def test_the_engine_holds_no_weights_and_no_variables(tmp_path, models):
    compiler = Toolchain("gcc", M4, "-O1 -DCOMPONENT_ML_INT8x8").command()
    succeed(*compiler, "-c", models / "kilonet_ml_engine.cpp", "-o", tmp_path / "engine.o")
    symbols = succeed("arm-none-eabi-nm", "-C", tmp_path / "engine.o").stdout
    assert " T Cy_ML_Model_Inference\n" in symbols
    assert re.findall(r"^.{8} [BbDd] .*|.*kConstants|_GLOBAL__sub_I", symbols, re.MULTILINE) == []


def test_the_weights_lie_in_ram_or_in_the_named_section(tmp_path, models):
    for flags, section in [("", r"\.data\S*"), ("-DCY_ML_MODEL_MEM=.cy_xip", r"\.cy_xip")]:
        compiler = ["arm-none-eabi-gcc", "-DCOMPONENT_ML_INT16x8", *flags.split(), "-xc", "-c"]
        succeed(*compiler, models / "NN_model_all.h", "-o", tmp_path / "model.o")
        symbols = succeed("arm-none-eabi-objdump", "-t", tmp_path / "model.o").stdout
        assert re.findall(rf" {section}\s.* (\w+_bin)\n", symbols) == ["NN_model_fixed8_bin"]


def test_the_arrays_are_the_bin_files(models):
    folders = ["", "", "", "COMPONENT_ML_INT8x8", "COMPONENT_ML_INT16x8"]
    stems = [f"NN_model_{kind}" for kind in ["prms", "flt", "fixed16", "fixed8", "fixed8"]]
    assert arrays(models / "NN_model_all.h") == [
        (f"{stem}_bin", (models / folder / f"{stem}.bin").read_bytes())
        for folder, stem in zip(folders, stems, strict=True)
    ]


def test_the_headers_are_those_of_the_cpp_interface(models):
    key, name = NETS["Gru"]
    options = ["--stream", "--reset-every=never", "--keep-io=false", "--format", "int16x8"]
    options += ["--calibration", samples_of(name)]
    header = models / f"{key}_model_int16x8.hpp"
    kilonet(
        "compile", model_file(name), *options, "--name", f"{key}_int16x8", "-o", header, "--check"
    )


def regression_data(folder):
    paths = (folder / "mtb_ml_regression_data").glob("NN_[xy]_data_*.h")
    return {name: blob for path in paths for name, blob in arrays(path)}


def test_regression_data(tmp_path):
    np.savez(tmp_path / "data.npz", x=SAMPLES * 64)
    kilonet(*command(PERCEPTRON, tmp_path, "--data", tmp_path / "data.npz", "--max-samples", 5))
    blobs = regression_data(tmp_path)
    values = SAMPLES[:5].ravel() * 64
    assert blobs.pop("NN_x_data_flt_bin")[:-8] == np.int32([5, 16]).tobytes() + values.tobytes()
    for kind, raw in [("fixed16", np.int16), ("fixed8", np.int8)]:
        blob = blobs.pop(f"NN_x_data_{kind}_bin")
        count, size, q = np.frombuffer(blob[:12], np.int32)
        assert (count, size) == (5, 16)
        assert (q < 0) == (raw == np.int8)
        rounded = np.clip(np.floor(values * 2.0**q + 0.5), np.iinfo(raw).min, np.iinfo(raw).max)
        assert np.array_equal(np.frombuffer(blob[12:-8], raw), rounded)
    assert blobs["NN_y_data_flt_bin"] == blobs["NN_y_data_fixed_bin"]


def test_regression_data_has_the_classes_of_the_float_model(tmp_path):
    classes = frames(PERCEPTRON, "expected")[0].argmax(2).ravel()
    np.savez(tmp_path / "data.npz", x=SAMPLES, y=3 - classes)
    kilonet(*command(PERCEPTRON, tmp_path, "--data", tmp_path / "data.npz"))
    rows = np.frombuffer(regression_data(tmp_path)["NN_y_data_flt_bin"], np.int32).reshape(-1, 4)
    assert np.array_equal(rows, np.eye(4)[classes])


def test_regression_data_of_a_recurrent_model_has_a_frame_for_each_step(tmp_path):
    windows = np.linspace(-1, 1, 3 * 4 * 3, dtype=np.float32).reshape(3, 4, 3)
    np.savez(tmp_path / "data.npz", x=windows, y=[2, 0, 1])
    kilonet(*command(NETS["Gru"][1], tmp_path, "--data", tmp_path / "data.npz", "--max-samples", 2))
    blobs = regression_data(tmp_path)
    assert blobs["NN_x_data_flt_bin"][:-8] == np.int32([8, 3]).tobytes() + windows[:2].tobytes()
    assert len(blobs["NN_y_data_flt_bin"]) == 8 * 3 * 4


def test_a_model_that_cannot_stream_takes_whole_windows(tmp_path):
    name = "torch_dynamo_conv1d_gru"
    words = command(name, tmp_path, "--calibration", samples_of(name))
    assert "pads the window in time" in refusal(*words, "--stream")
    assert "takes a whole window" in succeed(BIN / "kilonet", *words).stderr
    assert (
        "NN_MODEL_INPUT_DATA_SIZE 27\n" in (tmp_path / "mtb_ml_models/NN_model_all.h").read_text()
    )


@pytest.mark.parametrize(
    ("name", "options", "remedy"),
    [
        (PERCEPTRON, "--format int8x8", "drop --format"),
        (PERCEPTRON, "--layer-format first=float32", "drop --layer-format"),
        (PERCEPTRON, "--max-loss 1", "drop --max-loss"),
        (PERCEPTRON, "--weights-section .a", "CY_ML_MODEL_MEM"),
        (PERCEPTRON, "--max-samples 3", "only with --data"),
        ("keras3_stream_gru", "--reset-every 3", "Cy_ML_Rnn_State_Control"),
        ("keras3_stream_gru", "--reset-every never", "Cy_ML_Rnn_State_Control"),
        ("keras3_open_time", "--stream", "--input-shape"),
        ("keras3_chain_with_gru", "--stream", "ring buffers"),
        ("keras3_stateful", "", "3 output(s)"),
        ("residual_block", "", "already quantised"),
        (PERCEPTRON, "--updatable", "drop --updatable"),
    ],
)
def test_refusals(tmp_path, name, options, remedy):
    words = command(name, tmp_path, "--calibration", samples_of(name), *options.split())
    assert remedy in refusal(*words)
    assert list(tmp_path.iterdir()) == []


def test_samples_are_needed(tmp_path):
    assert "add --calibration" in refusal(*command(PERCEPTRON, tmp_path))
