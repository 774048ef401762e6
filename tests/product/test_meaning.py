"""An array means the same in every command: real values, unless it is said to be raw."""

import json

import numpy as np
import pytest

from tests.product.recorded import frames
from tests.product.tiny_onnx import graph, node, saved
from tests.toolchain import kilonet, model_file, refusal

RANDOM = np.random.default_rng(3)
WEIGHTS = RANDOM.normal(size=(4, 3)).astype("f")
COUNTS = RANDOM.integers(-2000, 2000, (50, 4))  # As from a converter of 12 bits.


@pytest.fixture
def model(tmp_path):
    return saved(tmp_path / "m.onnx", graph([node("MatMul", ["x", "w"], ["y"])], w=WEIGHTS))


def stored(folder, name, array):
    np.save(folder / f"{name}.npy", array)
    return folder / f"{name}.npy"


def run(folder, model, array, *options):
    kilonet("run", model, "--input", stored(folder, "in", array), "-o", folder / "y.npy", *options)
    return np.load(folder / "y.npy").reshape(len(array), -1)


def verify(folder, model, array, *options):
    data = stored(folder, "data", array)
    return json.loads(kilonet("verify", model, "--data", data, "--json", *options))


@pytest.mark.parametrize(
    ("number_format", "array"),
    [
        ("int16x16", COUNTS.astype("i2")),
        ("int8", (COUNTS // 40).astype("i1")),
        ("float32", COUNTS),
    ],
    ids=["int16", "int8", "float32"],
)
def test_integers_are_real_for_a_float_model(tmp_path, model, number_format, array):
    options = ["--format", number_format, "--calibration", stored(tmp_path, "x", array), "--real"]
    expected = array @ WEIGHTS
    given = run(tmp_path, model, array, *options)
    np.testing.assert_allclose(given, expected, atol=0.02 * abs(expected).max())


def test_raw_says_otherwise(tmp_path, model):
    options = ["--format=int16x16", "--calibration", stored(tmp_path, "x", COUNTS)]
    scale = json.loads(kilonet("inspect", model, "--json", *options))["inputs"][0]["scale"]
    raw = (COUNTS / scale).astype("i2")
    assert scale < 1
    given = run(tmp_path, model, raw, "--raw", "--real", *options)
    np.testing.assert_allclose(given, COUNTS @ WEIGHTS, atol=2)
    real = verify(tmp_path, model, COUNTS, *options)
    assert verify(tmp_path, model, raw, "--raw", *options) == real


@pytest.mark.parametrize(("value", "shown"), [(0.5, "0.5"), (128, "128")])
def test_what_is_no_raw_value_is_refused(tmp_path, model, value, shown):
    options = ["--format=int8", "--calibration", stored(tmp_path, "x", COUNTS), "--raw"]
    bad = stored(tmp_path, "bad", np.full((2, 4), value))
    for words in (["run", "--input", bad, "-o", tmp_path / "y.npy"], ["verify", "--data", bad]):
        message = refusal(*words, model, *options)
        assert f"it holds {shown}," in message and "from -128 to 127" in message


def test_raw_needs_scales(tmp_path, model):
    data = ["--data", stored(tmp_path, "x", COUNTS), "--raw"]
    assert "inputs are floats" in refusal("verify", model, *data)
    assert "add --calibration" in refusal("verify", model, "--format=int8", *data, status=2)


def test_a_quantised_file_takes_raw_values_of_any_type_by_the_option(tmp_path):
    name = "residual_block"
    (raw,), (expected,) = frames(name, "input"), frames(name, "expected")
    given = run(tmp_path, model_file(name), raw.astype(int), "--raw")
    np.testing.assert_array_equal(given, expected.reshape(given.shape))
    by_type = verify(tmp_path, model_file(name), raw)
    assert verify(tmp_path, model_file(name), raw.astype(float), "--raw") == by_type


def test_labelled_samples_are_independent(tmp_path):
    model = model_file("tflite_float_lstm_carries_state")
    x = RANDOM.normal(size=(200, 4, 3)).astype("f") * 3
    labels = run(tmp_path, model, x, "--stateless").argmax(1)
    carried = 100 * np.mean(run(tmp_path, model, x).argmax(1) == labels)
    assert carried < 100
    option = ["--labels", stored(tmp_path, "labels", labels)]
    assert verify(tmp_path, model, x, *option)["accuracy"] == 100
    as_recording = verify(tmp_path, model, x, *option, "--reset-every=never")
    assert as_recording["accuracy"] == pytest.approx(carried)
