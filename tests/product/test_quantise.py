"""Float models in the integer formats: `--format`, `--layer-format` and `--max-loss`."""

import json
import shlex
import tempfile

import numpy as np
import pytest

from tests.product.recorded import case, changed, frames
from tests.toolchain import (
    BIN,
    M0PLUS,
    M4,
    MODELS,
    SANITIZERS,
    Toolchain,
    kilonet,
    model_file,
    refusal,
    succeed,
)

# The signal to noise that each format must reach, in dB.
FLOORS = {"int16x16": 55, "int16x8": 24, "int8x8": 15, "int8": 15}
CLASSIFIER = model_file("keras3_classifier")

# Between them these have every kind of layer.
NAMES = [
    "keras3_convolutions",
    "keras3_merges",
    "keras3_normalizations",
    "keras3_pools_and_shapes",
    "keras3_recurrent",
    "keras3_stateful",
    "keras3_uneven_channels",
    "same_resnet_onnx",
    "tflite_float_activations",
    "torch_script_conv1d_gru",
]
BUILDS = {
    "int16x16": Toolchain("gcc", M4, "-O2"),
    "int16x8": Toolchain("gcc", M4, "-Os"),
    "int8x8": Toolchain("clang", M4, "-O2"),
    "int8": Toolchain("gcc", M0PLUS, "-O1"),
}


def decibels(exact, given):
    exact, given = np.asarray(exact, float).ravel(), np.asarray(given, float).ravel()
    return 10 * np.log10(np.sum(exact**2) / max(np.sum((given - exact) ** 2), 1e-30))


def normal(path, shape, seed=0, gain=1):
    np.save(path, gain * np.random.default_rng(seed).standard_normal(shape, np.float32))
    return path


def run(model, samples, *options):
    """Return the real values of a model's only output."""
    with tempfile.TemporaryDirectory() as folder:
        kilonet("run", model, "--input", samples, "--output", f"{folder}/y.npy", "--real", *options)
        return np.load(f"{folder}/y.npy")


def steps_of(model, *options):
    return json.loads(kilonet("inspect", model, "--json", *options))["steps"]


@pytest.fixture
def calibration(tmp_path):
    return ["--calibration", normal(tmp_path / "calibration.npy", (200, 16))]


def embed(name, number_format, folder):
    """Return C++ that prints a fixture's outputs in this format, and its output ports."""
    options = [*case(name)["options"], "--format", number_format]
    options += ["--port-scales=one", "--max-loss=none"]
    options += [f"--calibration={path}" for path in sorted((MODELS / name).glob("input_*.npy"))]
    kilonet("compile", model_file(name), "-o", folder / f"{name}.hpp", "--name", name, *options)
    ports = json.loads(kilonet("inspect", model_file(name), "--json", *options))
    raw = []
    for values, port in zip(frames(name, "input"), ports["inputs"]):
        limits = np.iinfo(port["type"])
        steps = np.floor(values / port["scale"] + 0.5) + port["zero_point"]
        raw.append(steps.clip(limits.min, limits.max).astype(port["type"]))
    data = b"".join(part.tobytes() for frame in zip(*raw) for part in frame)
    stateful = str(case(name)["stateful"]).lower()
    code = f"""
        #include "{name}.hpp"
        void print_{name}() {{
          static {name}::Model<> model;
          static_assert(decltype(model)::kWeightBytes == {ports["weight_bytes"]});
          static constexpr unsigned char kFrames[] = {{{",".join(map(str, data))}}};
          testing::print_outputs(model, "{name}", kFrames, {stateful});
        }}
    """
    return code, ports["outputs"]


@pytest.mark.parametrize("number_format", FLOORS)
def test_every_layer_follows_its_framework_with_the_same_bytes_everywhere(tmp_path, number_format):
    embedded = {name: embed(name, number_format, tmp_path) for name in NAMES}
    source = tmp_path / "main.cpp"
    source.write_text(f"""
        #include "print_outputs.hpp"
        {"".join(code for code, _ in embedded.values())}
        int firmware_main() {{ {"".join(f"print_{name}();" for name in NAMES)} return 0; }}
    """)
    checks = SANITIZERS if number_format in ("int16x8", "int8") else ""
    host, device = Toolchain("clang", None, f"-O0 {checks}"), BUILDS[number_format]
    printed = host.run(host.build(source))
    assert device.run(device.build(source)) == printed

    low = {}
    for name, (_, ports) in embedded.items():
        lines = [words[1:] for words in map(str.split, printed.splitlines()) if words[0] == name]
        for index, (expected, port) in enumerate(zip(frames(name, "expected"), ports)):
            assert port["type"] == ("int16" if "int16" in number_format else "int8")
            raw = np.frombuffer(bytes.fromhex("".join(line[index] for line in lines)), port["type"])
            reached = decibels(expected, (raw.astype(float) - port["zero_point"]) * port["scale"])
            if reached < FLOORS[number_format]:
                low[name, index] = reached
    assert low == {}


@pytest.mark.parametrize(
    ("number_format", "floor"), [("int16x8", 35), ("int8x8", 25), ("int8", 28)]
)
def test_channels_of_uneven_gain_keep_their_precision(tmp_path, number_format, floor):
    """Unless they are equalised, the quiet half of the channels has two or three steps."""
    name = "keras3_uneven_channels"
    (inputs,), (expected,) = frames(name, "input"), frames(name, "expected")
    np.save(tmp_path / "x.npy", inputs)
    options = ["--format", number_format, "--calibration", tmp_path / "x.npy"]
    assert decibels(expected, run(model_file(name), tmp_path / "x.npy", *options)) > floor


@pytest.mark.parametrize("number_format", ["int16x16", "int8"])
def test_inputs_beyond_the_range_saturate(tmp_path, calibration, number_format):
    options = ["--format", number_format, *calibration]
    port = json.loads(kilonet("inspect", CLASSIFIER, "--json", *options))["inputs"][0]
    limits = np.iinfo(port["type"])
    ends = (np.array([limits.min, limits.max]) - port["zero_point"]) * port["scale"]
    loud = np.load(normal(tmp_path / "x.npy", (100, 16), seed=1, gain=8))
    np.save(tmp_path / "x.npy", np.concatenate([loud, loud.clip(*ends)], dtype=np.float32))
    given, of_clamped = np.split(run(CLASSIFIER, tmp_path / "x.npy", *options), 2)
    np.testing.assert_array_equal(given, of_clamped)
    # A sum that wrapped would leave the classes to chance.
    exact = np.split(run(CLASSIFIER, tmp_path / "x.npy"), 2)[1]
    assert np.mean(given.argmax(-1) == exact.argmax(-1)) > 0.6


@pytest.mark.parametrize(("number_format", "floor"), [("int16x16", 58), ("int8x8", 27)])
def test_a_streamed_gru_does_not_drift(tmp_path, number_format, floor):
    model = model_file("keras3_stream_gru")
    features = frames("keras3_stream_gru", "input")[0].shape[-1]
    calibration = normal(tmp_path / "calibration.npy", (1000, features))
    steps = normal(tmp_path / "x.npy", (10_000, features), seed=1)
    exact = run(model, steps, "--stream", "--reset-every=never")
    given = run(
        model,
        steps,
        "--stream",
        "--reset-every=never",
        "--format",
        number_format,
        "--calibration",
        calibration,
    )
    first, last = (decibels(exact[part], given[part]) for part in [np.s_[:1000], np.s_[-1000:]])
    assert last > max(floor, first - 2)


def test_rare_values_do_not_set_the_range_of_eight_bits(tmp_path):
    samples = np.load(normal(tmp_path / "x.npy", (20_000, 16)))
    samples[0, 0] = 9
    np.save(tmp_path / "x.npy", samples)
    options = ["--json", "--format", "int8x8", "--calibration", tmp_path / "x.npy"]
    done = succeed(BIN / "kilonet", "inspect", CLASSIFIER, *options)
    assert 128 * json.loads(done.stdout)["inputs"][0]["scale"] in (4, 8)
    assert "note" not in done.stderr


def test_sensors_in_their_own_units(tmp_path):
    """The first layer's weights make up for channels that differ 300-fold."""
    units = np.array([1, 1, 1, 300, 300, 300], np.float32)
    divisors = iter([units, 1, 1, 1])
    model = changed(
        model_file("same_conv1d_tflite"),
        tmp_path,
        lambda old: old / np.resize(next(divisors), old.size),
    )
    samples = normal(tmp_path / "x.npy", (50, 64, 6), gain=units)
    options = ["--calibration", samples, "--format"]
    assert decibels(run(model, samples), run(model, samples, *options, "int16x8")) > 24
    assert decibels(run(model, samples), run(model, samples, *options, "int8")) > 24
    # The input's own signal to noise is high, but it loses the quiet channels.
    options += ["int16x16", "--port-scales=one", "--max-loss=none", "--json"]
    report = json.loads(kilonet("verify", model, "--data", samples, *options))
    assert report["loses_most"]["layer"] == 'input "x0"'


def test_samples_of_zeros_are_refused(tmp_path):
    options = ["--format=int8", "--calibration", normal(tmp_path / "x.npy", (9, 16), gain=0)]
    assert "0 in every sample" in refusal("inspect", CLASSIFIER, *options)


def test_a_sample_far_beyond_the_others_is_named(calibration):
    samples = np.load(calibration[1])
    samples[17, 3] = -999
    np.save(calibration[1], samples)
    done = succeed(BIN / "kilonet", "inspect", CLASSIFIER, "--format", "int8", *calibration)
    assert "sample 17 reaches 999" in done.stderr


def test_rounding_by_the_samples_beats_the_nearest_weights(tmp_path):
    """Inputs that move together, around a mean, let one weight make up for another."""
    rng = np.random.default_rng(0)
    samples = 1 + rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 16))
    np.save(tmp_path / "x.npy", samples + 0.01 * rng.normal(size=samples.shape))
    options = ["--format", "int16x8", "--calibration", tmp_path / "x.npy"]
    report = json.loads(kilonet("inspect", CLASSIFIER, "--json", "--weights", *options))
    weights, bias = report["steps"][0]["parameters"]
    exact, exact_bias = (
        np.array(p["values"]) for p in steps_of(CLASSIFIER, "--weights")[0]["parameters"]
    )
    exact, raw = exact.reshape(-1, 16), np.reshape(weights["values"], (-1, 16))
    # Each row has a gain of its own, which is nearly the ratio of the two.
    steps = (np.sum(exact * exact, 1) / np.sum(raw * exact, 1))[:, None]
    wanted = samples @ exact.T + exact_bias
    chosen = samples @ (raw * steps).T + bias["values"] * steps.T * report["inputs"][0]["scale"]
    nearest = samples @ (np.round(exact / steps) * steps).T + exact_bias
    assert decibels(wanted, chosen) > decibels(wanted, nearest) + 2


def test_logits_and_state_have_16_bits_in_a_format_of_8(calibration):
    steps = steps_of(CLASSIFIER, "--format", "int8x8", *calibration)
    assert [step["output"]["type"] for step in steps if step["macs"]] == ["int8", "int8", "int16"]
    name = "keras3_stream_gru"
    options = [
        *case(name)["options"],
        "--format=int8",
        "--calibration",
        MODELS / name / "input_0.npy",
    ]
    grus = [step for step in steps_of(model_file(name), *options) if step["layer"] == "Gru"]
    assert {step["output"]["type"] for step in grus} == {"int16"}


def test_layers_take_their_own_formats(tmp_path, calibration):
    options = ["--format=int8", "--layer-format", "first=float32", "--layer-format", "1=int16x16"]
    options += calibration
    layers = [step for step in steps_of(CLASSIFIER, "--weights", *options) if step["macs"]]
    assert [step["parameters"][0]["type"] for step in layers] == ["float32", "int16", "int8"]
    samples = normal(tmp_path / "x.npy", (200, 16), seed=1)
    assert decibels(run(CLASSIFIER, samples), run(CLASSIFIER, samples, *options)) > 30


def test_max_loss_widens_no_more_than_it_must(tmp_path, calibration):
    header = tmp_path / "net.hpp"
    command = ["compile", CLASSIFIER, "-o", header, *calibration]
    note = succeed(BIN / "kilonet", *command, "--max-loss", "40dB").stderr
    chosen = shlex.split(note.split("chose ")[1].splitlines()[0])
    assert "--layer-format" in chosen
    assert "float32" not in note
    kilonet(*command, *chosen, "--check")
    exact = run(CLASSIFIER, calibration[1])
    assert decibels(exact, run(CLASSIFIER, calibration[1], *chosen, *calibration)) >= 40
    assert succeed(BIN / "kilonet", *command, "--max-loss", "20").stderr.endswith("--format int8\n")


def test_what_cannot_be_quantised(tmp_path, calibration):
    command = ["inspect", CLASSIFIER, "--format", "int8"]
    assert "--calibration" in refusal(*command, status=2)
    assert "--format" in refusal("inspect", CLASSIFIER, *calibration, status=2)
    for option in ["--layer-format=first", "--layer-format=first=int4", "--max-loss=some"]:
        assert option.split("=")[0] in refusal(*command, *calibration, option, status=2)
    assert '"third"' in refusal(*command, *calibration, "--layer-format=third=int8")
    assert "already quantised" in refusal(
        "inspect", model_file("max_pool"), *command[2:], *calibration
    )
    huge = normal(tmp_path / "huge.npy", (4, 16), gain=1e12)
    assert "beyond any Q format" in refusal(*command[:3], "int16x8", "--calibration", huge)
    assert "already uses" in refusal("compile", *command[1:], *calibration, "-o", calibration[1])


def test_a_threshold_that_calibration_never_passed(tmp_path):
    np.save(tmp_path / "calm.npy", np.linspace(-1, 0.45, 800, dtype=np.float32).reshape(100, 8))
    np.save(tmp_path / "x.npy", np.float32([[0, 1] * 4]))
    options = ["--format", "int16x16", "--calibration", tmp_path / "calm.npy"]
    found = run(model_file("onnx_alarm"), tmp_path / "x.npy", *options)
    np.testing.assert_allclose(found.ravel(), [10, 1, 12, 3, 14, 5, 16, 7], atol=0.01)
