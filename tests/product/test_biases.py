"""Every trained layer has a bias that learns, and its own runtime gets that back from `export`."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from tflite_micro import runtime

from tests.product.checkpoint import Checkpoint, model_hash
from tests.product.circle import CONV, DENSE, DEPTHWISE, JOIN, MATMUL, TRANSPOSED, Circle, i8, i32
from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import BIN, kilonet, model_file, refusal, succeed

ROLES = ["weights", "bias", "recurrent weights", "recurrent bias"]
WINDOW = {0: i8(1), 1: i32(1), 2: i32(1)}


def values(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def table_of(model, *options):
    tensors = json.loads(kilonet("inspect", model, "--json", *options))["training"]["tensors"]
    return [[t["layer"], ROLES.index(t["role"]), int(np.prod(t["shape"]))] for t in tensors]


def biases_checkpoint(model, biases):
    """As if `--train biases` had learnt these."""
    path = model.with_suffix(".checkpoint")
    table = table_of(model, "--train=biases")
    assert sum(row[2] for row in table) == len(biases)
    path.write_bytes(bytes(Checkpoint(model_hash(model), table, np.float32([biases]))))
    return path


def last_loss(model, x, y, *options):
    np.savez(model.with_suffix(".npz"), x=x, y=y)
    files = ["--data", model.with_suffix(".npz"), "--checkpoint", model.with_suffix(".checkpoint")]
    printed = kilonet("train", model, "--epochs=10", "--learning-rate=0.05", *files, *options)
    return float(re.search(r"^ +10 +(\S+)", printed, re.MULTILINE)[1])


def tflite(folder, *parts, **more):
    path = folder / "model.tflite"
    path.write_bytes(Circle(*parts, ["x"], **more).file(b"TFL3"))
    return path


def exported(model, name, *options):
    checkpoint, path = model.with_suffix(".checkpoint"), model.with_name(name)
    kilonet("export", model, "--checkpoint", checkpoint, "-o", path, *options)
    return path


def on_micro(model, frames):
    """TFLite Micro's real outputs for real inputs."""
    interpreter = runtime.Interpreter.from_file(str(model), arena_size=1 << 16)

    def format_of(details):
        numbers = details["quantization_parameters"]
        is_float = details["dtype"] == np.float32
        return (1, 0) if is_float else (numbers["scales"][0], numbers["zero_points"][0])

    given, outputs = interpreter.get_input_details(0), []
    for x in frames:
        scale, zero = format_of(given)
        raw = x if given["dtype"] == np.float32 else np.round(x / scale + zero)
        interpreter.set_input(raw.astype(given["dtype"]).reshape(given["shape"]), 0)
        interpreter.invoke()
        scale, zero = format_of(interpreter.get_output_details(0))
        outputs.append((np.float64(interpreter.get_output(0)[0]) - zero) * scale)
    return np.array(outputs)


def test_a_dense_layer_whose_zero_bias_was_dropped_learns_an_offset(tmp_path):
    tensors = {"x": (1, 2), "w": values(1, 2), "y": (1, 1)}
    model = tflite(tmp_path, tensors, [(DENSE, "x w", "y", {})])
    x = values(100, 2)
    assert last_loss(model, x, x[:, :1] + 5, "--train=all") < 1e-3
    assert np.abs(on_micro(exported(model, "out.tflite"), x) - x[:, :1] - 5).max() < 0.05


FLOAT_LAYERS = {
    "conv": ((1, 3, 3, 2), (3, 2, 2, 2), (1, 2, 2, 3), CONV, WINDOW),
    "depthwise": ((1, 3, 3, 3), (1, 2, 2, 3), (1, 2, 2, 3), DEPTHWISE, WINDOW | {3: i32(1)}),
    "matmul": ((1, 2, 4), (1, 4, 3), (1, 2, 3), MATMUL, {}),
}


@pytest.mark.parametrize("name", FLOAT_LAYERS)
def test_a_tflite_file_gets_a_place_for_the_bias(tmp_path, name):
    given, weights, result, kind, options = FLOAT_LAYERS[name]
    tensors = {"x": given, "w": values(*weights), "y": result}
    model = tflite(tmp_path, tensors, [(kind, "x w", "y", options)])
    biases_checkpoint(model, [1, -2, 3])
    x = values(4, *given)
    growth = on_micro(exported(model, "out.tflite"), x) - on_micro(model, x)
    np.testing.assert_allclose(growth, np.broadcast_to([1, -2, 3], growth.shape), atol=1e-5)


def test_a_transposed_convolution_has_one_bias_for_all_phases(tmp_path):
    tensors = {"x": (1, 2, 2, 2), "w": values(2, 2, 2, 2), "y": (1, 4, 4, 2)}
    tensors["size"] = np.int32(tensors["y"])
    model = tflite(
        tmp_path, tensors, [(TRANSPOSED, "size w x", "y", WINDOW | {1: i32(2), 2: i32(2)})]
    )
    x = values(50, 2, 2, 2)
    before = on_micro(model, x)
    # Rows want 1 and 3 in turn, so the best bias is 2.
    wanted = before + np.array([1, 3, 1, 3])[:, None, None]
    assert abs(last_loss(model, x, wanted, "--train=biases", "--optimizer=sgd") - 1) < 0.01
    assert np.abs(on_micro(exported(model, "out.tflite"), x) - before - 2).max() < 0.01


def with_joined_zeros(folder):
    tensors = {"x": (1, 2), "v": values(2, 2), "w": -values(2, 2), "zeros": np.float32([0, 0])}
    operators = [(DENSE, "x v zeros", "h", {}), (DENSE, "h w zeros", "y", {})]
    return tflite(folder, tensors | dict.fromkeys("hy", (1, 2)), operators), tensors


def test_zero_biases_that_a_converter_joined_learn_apart(tmp_path):
    model, tensors = with_joined_zeros(tmp_path)
    biases_checkpoint(model, [1, 2, 3, 4])
    x = values(4, 2)
    expected = (x @ tensors["v"].T + [1, 2]) @ tensors["w"].T + [3, 4]
    np.testing.assert_allclose(on_micro(exported(model, "out.tflite"), x), expected, atol=1e-5)


def test_a_frozen_layer_keeps_the_zeros_that_it_shares(tmp_path):
    model, tensors = with_joined_zeros(tmp_path)
    table = table_of(model, "--train=1")
    learnt = np.append(tensors["w"].T, [3, 4])
    checkpoint = Checkpoint(model_hash(model), table, learnt[None])
    model.with_suffix(".checkpoint").write_bytes(bytes(checkpoint))
    x = values(4, 2)
    expected = x @ tensors["v"].T @ tensors["w"].T + [3, 4]
    np.testing.assert_allclose(on_micro(exported(model, "out.tflite"), x), expected, atol=1e-5)


WEIGHTS = np.int8([[127, -60], [30, 127]])
INT8 = {"x": ("int8", [1 / 127], 0), "w": ("int8", [1 / 127], 0), "y": ("int8", [2 / 127], 0)}


@pytest.mark.parametrize("kind", [DENSE, MATMUL])
def test_an_int8_layer_gets_a_bias_and_the_range_for_it(tmp_path, kind):
    tensors = {"x": (1, 2), "w": WEIGHTS if kind == DENSE else WEIGHTS.T.copy(), "y": (1, 2)}
    model = tflite(tmp_path, tensors, [(kind, "x w", "y", {})], formats=INT8)
    checkpoint = biases_checkpoint(model, [5, 4])
    output = tmp_path / "out.tflite"
    assert "add --data" in refusal("export", model, "--checkpoint", checkpoint, "-o", output)
    assert not output.exists()
    x = values(100, 2)
    np.save(tmp_path / "x.npy", x)
    found = on_micro(exported(model, output.name, "--data", tmp_path / "x.npy"), x)
    assert np.abs(found - x @ WEIGHTS.T / 127 - [5, 4]).max() < 0.08


def joined_with(folder, other):
    """The trained layer's output is joined to `other`, so they have one range."""
    tensors = {"x": (1, 2), "v": WEIGHTS, "w": WEIGHTS.T.copy(), "h": (1, 2), "k": (1, 2)}
    formats = INT8 | dict.fromkeys(["h", "k", "y", other], INT8["y"]) | {"v": INT8["w"]}
    operators = [
        (DENSE, "x v", "h", {}),
        (DENSE, "h w", "k", {}),
        (JOIN, f"{other} k", "y", {0: i32(1)}),
    ]
    model = tflite(folder, tensors | {"y": (1, 4)}, operators, formats=formats)
    checkpoint = Checkpoint(model_hash(model), [[1, 1, 2]], np.float32([[5, 4]]))
    model.with_suffix(".checkpoint").write_bytes(bytes(checkpoint))
    np.save(folder / "x.npy", values(100, 2))
    return model


def test_a_range_that_a_frozen_layer_shares_grows_too(tmp_path):
    model, x = joined_with(tmp_path, "h"), values(100, 2)
    found = on_micro(exported(model, "out.tflite", "--data", tmp_path / "x.npy"), x)
    hidden = x @ WEIGHTS.T / 127
    assert np.abs(found - np.hstack([hidden, hidden @ WEIGHTS / 127 + [5, 4]])).max() < 0.08


def test_a_range_that_the_input_shares_is_refused(tmp_path):
    model = joined_with(tmp_path, "x")
    files = ["--checkpoint=model.checkpoint", "--data=x.npy", "-o", "out.tflite"]
    assert 'with the input "x"' in refusal("export", model, *files, cwd=tmp_path)


W, C = values(4, 3), values(3)
STATISTICS = {"gain": C + 2, "c": C, "mean": -C, "variance": C + 3}
# The nodes, their constants, and what the layer's sums are multiplied by.
LATER_SUMS = {
    "gemm": ([node("Gemm", ["x", "w", "c"], ["y"], alpha=2.0, beta=0.5)], {"c": C}, 2),
    "gemm with a row": ([node("Gemm", ["x", "w", "c"], ["y"], beta=-3.0)], {"c": C[None]}, 1),
    "scaled": (
        [
            node("MatMul", ["x", "w"], ["p"]),
            node("Mul", ["gain", "p"], ["q"]),
            node("Add", ["c", "q"], ["y"]),
        ],
        {"gain": C + 2, "c": C},
        C + 2,
    ),
    "normalised": (
        [node("MatMul", ["x", "w"], ["p"]), node("BatchNormalization", ["p", *STATISTICS], ["y"])],
        STATISTICS,
        (C + 2) / np.sqrt(C + 3 + 1e-5),
    ),
}


def on_onnx_runtime(path, frames):
    session = onnxruntime.InferenceSession(path)
    return np.array([session.run(None, {"x": x[None]})[0][0] for x in frames])


@pytest.mark.parametrize("name", LATER_SUMS)
def test_onnx_gets_the_bias_in_its_own_constant(tmp_path, name):
    nodes, constants, gain = LATER_SUMS[name]
    model = saved(tmp_path / "model.onnx", graph(nodes, w=W, **constants))
    biases_checkpoint(model, [1, -2, 3])
    arrays = dict(np.load(exported(model, "out.npz")))
    assert {key: array.shape for key, array in arrays.items()} == {"c": constants["c"].shape}
    again = saved(tmp_path / "again.onnx", graph(nodes, w=W, **constants | arrays))
    x = values(4, 4)
    expected = on_onnx_runtime(model, x) + gain * np.array([1, -2, 3])
    np.testing.assert_allclose(on_onnx_runtime(again, x), expected, atol=1e-5)


def test_a_gemm_with_alpha_and_beta_learns_an_offset(tmp_path):
    nodes, constants, _ = LATER_SUMS["gemm"]
    model = saved(tmp_path / "model.onnx", graph(nodes, w=W, **constants))
    x = values(100, 4)
    assert last_loss(model, x, x[:, :3] + 5, "--train=all") < 1e-2
    again = saved(tmp_path / "again.onnx", graph(nodes, **np.load(exported(model, "out.npz"))))
    assert np.abs(on_onnx_runtime(again, x) - x[:, :3] - 5).max() < 0.2


def test_a_computed_constant_is_exported_as_its_new_result(tmp_path):
    nodes = [
        node("MatMul", ["x", "w"], ["p"]),
        node("Neg", ["c"], ["b"]),
        node("Add", ["p", "b"], ["y"], "sum"),
    ]
    model = saved(tmp_path / "model.onnx", graph(nodes, w=W, c=C))
    biases_checkpoint(model, [1, -2, 3])
    np.testing.assert_allclose(np.load(exported(model, "out.npz"))["sum/bias"], [1, -2, 3] - C)


def test_a_grouped_convolution_gets_one_bias(tmp_path):
    nodes = [node("Conv", ["x", "w"], ["y"], "conv", group=2)]
    model = saved(tmp_path / "model.onnx", graph(nodes, [port("x", (1, 4, 3))], w=values(4, 2, 2)))
    files = ["--checkpoint", biases_checkpoint(model, [1, 2, 3, 4]), "-o", tmp_path / "out.npz"]
    assert 'load "conv/bias"' in succeed(BIN / "kilonet", "export", model, *files).stderr
    assert np.load(tmp_path / "out.npz")["conv/bias"].tolist() == [1, 2, 3, 4]


def test_a_gru_without_biases_learns_as_one_with_zeros(tmp_path):
    def learnt(name, **bias):
        gru = node(
            "GRU", ["x", "w", "r", *bias], ["", "y"], "gru", hidden_size=2, direction="reverse"
        )
        whole = graph([gru], [port("x", (3, 1, 4))], w=values(1, 6, 4), r=values(1, 6, 2), **bias)
        model = saved(tmp_path / f"{name}.onnx", whole)
        last_loss(model, values(10, 3, 1, 4), values(10, 2), "--train=all")
        return np.load(exported(model, f"{name}_out.npz"))

    without, zeros = learnt("without"), learnt("zeros", b=np.zeros((1, 12), np.float32))
    assert zeros["b"].all()
    assert np.array_equal(without["gru/bias"], zeros["b"])


def test_the_matrix_of_a_resizing_is_not_trained(tmp_path):
    nodes = [
        node("Conv", ["x", "w"], ["h"]),
        node("Resize", ["h", "", "scales"], ["y"], mode="cubic"),
    ]
    constants = {"w": values(2, 2, 1, 1), "scales": np.float32([1, 1, 2, 2])}
    model = saved(tmp_path / "model.onnx", graph(nodes, [port("x", (1, 2, 4, 4))], **constants))
    assert table_of(model, "--train=1") == table_of(model, "--train=all") == [[0, 0, 4], [0, 1, 2]]


def test_a_loop_learns_and_is_exported_in_every_round(tmp_path):
    source = model_file("while_simple_rnn")
    model = Path(shutil.copy(source, tmp_path))
    x, y = (np.load(source.with_name(f"{kind}_0.npy")) for kind in ("input", "expected"))
    assert last_loss(model, x, np.full_like(y, 0.5), "--train=all") < 0.1
    learnt = exported(model, "out.tflite")
    kilonet("run", learnt, "--input", source.with_name("input_0.npy"), "-o", tmp_path / "y.npy")

    # With those outputs as its targets, the trainer's loss is the power of the difference.
    np.savez(tmp_path / "same.npz", x=x, y=np.load(tmp_path / "y.npy"))
    files = ["--data=same.npz", "--checkpoint=model.checkpoint"]
    printed = kilonet("train", model, "--train=all", "--epochs=1", *files, cwd=tmp_path)
    assert float(re.search(r"^ +10 +(\S+)", printed, re.MULTILINE)[1]) < 1e-10
