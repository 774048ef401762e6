"""A stream gives what its model was trained to give, and `verify` measures that."""

import json
import re

import numpy as np
import onnxruntime
import pytest

from tests.product.recorded import frames
from tests.product.test_emit_c import build_c
from tests.product.test_regression import APPLICATION
from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import ROOT, Toolchain, kilonet, model_file, refusal

STEPS = 12
HOST = Toolchain("gcc", flags="-O0")


def noise(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def slow_rnn(folder, *, convolves=False, steps=STEPS):
    """It takes 1 x 2 x steps, forgets slowly, and scores three classes at its last step."""
    layers = [node("Conv", ["x", "k"], ["c"]) if convolves else node("Identity", ["x"], ["c"])]
    layers += [
        node("Transpose", ["c"], ["t"], perm=[2, 0, 1]),
        node("RNN", ["t", "w", "r"], ["", "h"], hidden_size=3),
        node("Flatten", ["h"], ["y"]),
    ]
    constants = {"k": noise(2, 2, 3), "w": noise(1, 3, 2) / 20, "r": np.eye(3, dtype="f")[None]}
    return saved(folder / "rnn.onnx", graph(layers, [port("x", (1, 2, steps))], **constants))


def reference(model, windows):
    session = onnxruntime.InferenceSession(model)
    return np.concatenate([session.run(None, {"x": window[None]})[0] for window in windows])


def stream(model, steps, *options):
    files = [model.parent / "steps.npy", model.parent / "y.npy"]
    np.save(files[0], steps)
    kilonet("run", model, "--stream", "--input", files[0], "-o", files[1], *options)
    return np.load(files[1])


def window_ends(model, windows, *options):
    steps = windows.swapaxes(1, 2).reshape(-1, 2)
    return stream(model, steps, *options).reshape(len(windows), STEPS, -1)[:, -1]


@pytest.mark.parametrize("convolves", [False, True])
def test_each_window_starts_afresh_and_verify_scores_what_the_header_gives(tmp_path, convolves):
    model, windows = slow_rnn(tmp_path, convolves=convolves), noise(40, 2, STEPS)
    expected = reference(model, windows)
    np.savez(tmp_path / "data.npz", x=windows, y=expected.argmax(1))

    def accuracy(*options):
        words = ["verify", model, "--stream", "--data", tmp_path / "data.npz", "--json", *options]
        return json.loads(kilonet(*words))["accuracy"]

    np.testing.assert_allclose(window_ends(model, windows), expected, atol=1e-5)
    assert accuracy() == 100
    for period in ("never", 3 * STEPS):
        right = window_ends(model, windows, "--reset-every", period).argmax(1) == expected.argmax(1)
        assert not right.all()
        assert accuracy("--reset-every", period) == pytest.approx(100 * right.mean())


def test_an_open_length_runs_on(tmp_path):
    model, recording = slow_rnn(tmp_path, steps="time"), noise(1, 2, 250)
    given = stream(model, recording[0].T)[-1]
    np.testing.assert_allclose(given, reference(model, recording), atol=1e-5)


def test_calibration_on_a_recording_sees_the_resets(tmp_path):
    model, windows = slow_rnn(tmp_path), noise(9, 2, STEPS) + 1

    def constants(samples, *options):
        np.save(tmp_path / "x.npy", samples)
        options = ["--format=int16x16", "--calibration", tmp_path / "x.npy", *options]
        return json.loads(kilonet("inspect", model, "--stream", "--json", *options))["outputs"]

    steps = windows.swapaxes(1, 2).reshape(-1, 2)
    assert constants(steps) == constants(windows)


@pytest.mark.parametrize(
    ("name", "period"),
    [("tflite_float_lstm_carries_state", 4), ("keras3_stateful", 0), ("same_conv1d_keras", 64)],
)
def test_only_a_model_that_was_made_to_carry_state_runs_on(tmp_path, name, period):
    kilonet("compile", model_file(name), "--stream", "-o", tmp_path / "net.hpp")
    assert f"kResetPeriod = {period};" in (tmp_path / "net.hpp").read_text()


def spectrogram_model(folder, shape, pads=(0, 0, 0, 0)):
    layers = [node("Conv", ["x", "k"], ["c"], pads=pads), node("GlobalMaxPool", ["c"], ["y"])]
    if "time" in shape:
        layers = [node("Conv", ["x", "k"], ["y"])]
    return saved(folder / "kws.onnx", graph(layers, [port("x", shape)], k=noise(2, 1, 3, 3)))


@pytest.mark.parametrize("pads", [(0, 0, 0, 0), (0, 1, 0, 1)], ids=["valid", "padded in time"])
def test_two_axes_that_could_be_time_are_asked_about(tmp_path, pads):
    model = spectrogram_model(tmp_path, (1, 1, 5, STEPS), pads)
    assert "--time-axis 2 or --time-axis 3" in refusal("inspect", model, "--stream")


def test_the_named_axis_is_time(tmp_path):
    model, window = spectrogram_model(tmp_path, (1, 1, 5, STEPS)), noise(1, 1, 5, STEPS)
    given = stream(model, window[0, 0].T, "--time-axis=3")[-1]
    np.testing.assert_allclose(given, reference(model, window), atol=1e-5)


def test_the_open_axis_is_time(tmp_path):
    model = spectrogram_model(tmp_path, (1, 1, 5, "time"))
    report = json.loads(kilonet("inspect", model, "--stream", "--json"))
    assert report["inputs"][0]["shape"] == [1, 1, 5, 1]


def self_test(folder, samples, *options):
    model = spectrogram_model(folder, (1, 1, 5, 30))
    np.save(folder / "x.npy", samples)
    emit = ["--emit=regression", "--name=net", "-o", folder, "--data", folder / "x.npy"]
    return ["compile", model, "--stream", "--time-axis=3", *emit, *options]


def test_a_self_test_of_a_long_window_fails_without_the_weights(tmp_path):
    kilonet(*self_test(tmp_path, np.r_[np.zeros((2, 1, 5, 30)), noise(3, 1, 5, 30)]))

    def log():
        return HOST.run(build_c(tmp_path, HOST, APPLICATION, tmp_path / "net_self_test.cpp"))

    assert "#kn PASS" in log()
    header = (tmp_path / "net.hpp").read_text()
    start = header.index("kConstants = {")
    end = header.index("struct Graph", start)
    zeroed, count = re.subn(r"0x[0-9a-f]{8}\b", "0", header[start:end])
    assert count >= 18
    (tmp_path / "net.hpp").write_text(header[:start] + zeroed + header[end:])
    assert "#kn FAIL" in log()


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        (noise(2, 1, 5, 30), ["--max-samples=10"], "takes 30 steps in a row"),
        (noise(29, 5), [], "takes 30 steps in a row"),
        (np.zeros((2, 1, 5, 30)), [], "only zeros"),
    ],
    ids=["few kept", "few given", "zeros"],
)
def test_a_self_test_that_could_not_fail_is_refused(tmp_path, samples, options, cause):
    assert cause in refusal(*self_test(tmp_path, samples, *options))
    assert not (tmp_path / "net.hpp").exists()


RESUME = """
    #include <cstdio>
    #include "net.hpp"
    net::Model<> model;
    net::Model<>::State saved;
    const unsigned char kSaved[] = {SAVED};
    const float kSteps[][net::Model<>::Input<>::kSize] = STEPS;
    int firmware_main() {
      static_assert(sizeof saved == sizeof kSaved);
      __builtin_memcpy(&saved, kSaved, sizeof saved);
      if (model.restore_state(saved) != kilonet::Status::kOk) return 1;
      for (const auto& step : kSteps) {
        model.set_input(step);
        model.run();
      }
      for (const float value : model.output()) std::printf("%.9g ", double{value});
      return 0;
    }
"""


@pytest.mark.parametrize(
    ("name", "done", "steps", "frame"),
    [("keras3_stream_gru", 2, 4, -1), ("keras3_chain_with_gru", 13, 21, 0)],
)
def test_a_state_that_version_0_1_saved_within_a_window_goes_on(tmp_path, name, done, steps, frame):
    kilonet("compile", model_file(name), "--stream", "--name=net", "-o", tmp_path / "net.hpp")
    state = (ROOT / f"tests/fixtures/states/{name}.bin").read_bytes()
    (inputs,) = frames(name, "input")
    rest = inputs.reshape(-1, inputs.shape[-1])[done:steps]
    rows = ",".join("{" + ",".join(f"{float(v).hex()}F" for v in row) + "}" for row in rest)
    source = RESUME.replace("SAVED", ",".join(map(str, state))).replace("STEPS", f"{{{rows}}}")
    (tmp_path / "main.cpp").write_text(source)
    given = np.array(HOST.run(HOST.build(tmp_path / "main.cpp")).split(), float)
    np.testing.assert_allclose(given, frames(name, "expected")[0][frame].ravel(), atol=1e-5)
