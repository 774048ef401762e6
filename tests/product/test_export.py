"""`kilonet export`."""

import hashlib
import json
import re
import shutil

import numpy as np
import pytest

from tests.product.checkpoint import Checkpoint, model_hash, newest
from tests.product.circle import DENSE, QUANTIZE, Circle
from tests.product.exports import EXPORTS, export, source_of
from tests.product.trainer_script import TRAINING
from tests.toolchain import BIN, ROOT, kilonet, model_file, refusal, succeed


@pytest.mark.parametrize("name", EXPORTS)
def test_tensorflow_lite_gives_the_trainers_outputs(tmp_path, name):
    recorded, case = np.load(TRAINING / f"{name}.npz"), EXPORTS[name]
    checkpoint = shutil.copy(TRAINING / f"{name}.checkpoint", tmp_path)
    exported, printed = export(name, checkpoint, tmp_path)
    assert hashlib.sha256(exported.read_bytes()).hexdigest() == recorded["sha256"]
    assert float(re.search(r"signal to noise is (\S+) dB", printed)[1]) > case.decibels

    # With those outputs as its targets, the trainer's loss is the power of the difference.
    (port,) = json.loads(kilonet("inspect", exported, "--json"))["outputs"]
    real = (np.float64(recorded["outputs"]) - port.get("zero_point", 0)) * port.get("scale", 1)
    model, frames = source_of(name)
    np.savez(tmp_path / "data.npz", x=frames, y=real)
    options = [*case.options, "--loss=mse", "--epochs=1", "--data", tmp_path / "data.npz"]
    table = kilonet("train", model, *options, "--optimizer=sgd", "--checkpoint", checkpoint)
    loss = float(re.search(r"^ +1 +(\S+)", table, re.MULTILINE)[1])
    assert loss < np.mean(real**2) * 10 ** (-case.decibels / 10)


def test_only_the_trained_bytes_change(tmp_path):
    checkpoint = TRAINING / "export_float.checkpoint"
    old = np.fromfile(source_of("export_float")[0], np.uint32)
    new = np.fromfile(export("export_float", checkpoint, tmp_path)[0], np.uint32)
    weights = newest(checkpoint.read_bytes()).arrays[0].view(np.uint32)
    assert np.isin(new[new != old], weights).all()
    assert np.isin(weights, new).all()


def test_integer_ranges_grow_and_need_samples(tmp_path):
    checkpoint = TRAINING / "export_int8.checkpoint"
    printed = export("export_int8", checkpoint, tmp_path)[1]
    assert "times as wide" in printed
    assert re.search(r"weights .* int8 +\d+\.\d dB", printed)
    arguments = [source_of("export_int8")[0], "--checkpoint", checkpoint, "-o", tmp_path / "out"]
    assert "add --data" in refusal("export", *arguments)


def int8_regression(folder, weights, scales, bias):
    """Four inputs, one Dense layer whose range starts at 0, and a conversion to uint8."""
    sums = np.array(scales) / 64
    tensors = {"x": (1, 4), "w": np.int8(weights), "b": np.int32(bias / sums)}
    tensors |= dict.fromkeys("hy", (1, len(bias)))
    formats = {"x": ("int8", [1 / 64], 0), "w": ("int8", scales, 0), "b": ("int32", sums, 0)}
    formats |= {"h": ("int8", [0.006], -128), "y": ("uint8", [0.006], 0)}
    operators = [(DENSE, "x w b", "h", {}), (QUANTIZE, "h", "y", {})]
    return Circle(tensors, operators, ["x"], formats=formats).write(folder)


def test_a_regression_leaves_its_old_range_and_is_exported_whole(tmp_path):
    model = int8_regression(tmp_path, [[127, 90, 60, 100]], [0.004], [0])
    x = np.random.default_rng(1).uniform(-1, 0, (50, 4)).astype(np.float32)
    np.savez(tmp_path / "data.npz", x=x, y=-2 * x.sum(1))
    files = ["--data=data.npz", "--checkpoint=file"]
    table = kilonet(
        "train", model, "--train=1", "--epochs=20", "--learning-rate=0.05", *files, cwd=tmp_path
    )
    assert float(re.search(r"^ +20 +(\S+)", table, re.MULTILINE)[1]) < 0.01
    printed = kilonet("export", model, *files, "-o", "out.circle", cwd=tmp_path)
    assert printed.count("times as wide") == 2
    assert float(re.search(r"signal to noise is (\S+) dB", printed)[1]) > 30


def test_a_channel_of_tiny_weights_keeps_its_bias(tmp_path):
    weights, scales = np.array([[127, 90, 60, 100], [1, 0, -1, 0]]), [2**-8, 2**-24]
    model = int8_regression(tmp_path, weights, scales, [0, 0.5])
    learnt = np.append(weights.T * scales, [0, 0.5])
    checkpoint = Checkpoint(model_hash(model), [[0, 0, 8], [0, 1, 2]], learnt[None])
    (tmp_path / "file").write_bytes(bytes(checkpoint))
    np.save(tmp_path / "x.npy", np.full((1, 4), 0.5))
    kilonet("export", model, "--checkpoint=file", "--data=x.npy", "-o", "out.circle", cwd=tmp_path)
    assert (tmp_path / "out.circle").read_bytes() == model.read_bytes()


def counting_checkpoint(model, path):
    """Its weights count up from 0."""
    tensors = json.loads(kilonet("inspect", model, "--train=all", "--json"))["training"]["tensors"]
    roles = ["weights", "bias", "recurrent weights", "recurrent bias"]
    table = [[t["layer"], roles.index(t["role"]), np.prod(t["shape"])] for t in tensors]
    weights = np.arange(sum(row[2] for row in table))
    path.write_bytes(bytes(Checkpoint(model_hash(model), table, weights[None])))
    return path


def test_keras_gets_arrays_for_set_weights(tmp_path):
    model = TRAINING / "tagger.keras"
    checkpoint = counting_checkpoint(model, tmp_path / "file")
    kilonet("export", model, "--checkpoint", checkpoint, "-o", tmp_path / "out.npz")
    arrays = dict(np.load(tmp_path / "out.npz"))
    kernel, bias, recurrent, recurrent_bias, dense, dense_bias = np.split(
        np.arange(111), [24, 36, 84, 96, 108]
    )
    assert {name: array.tolist() for name, array in arrays.items()} == {
        "gru/0": kernel.reshape(2, 12).tolist(),
        "gru/1": recurrent.reshape(4, 12).tolist(),
        "gru/2": [bias.tolist(), recurrent_bias.tolist()],
        "dense/0": dense.reshape(4, 3).tolist(),
        "dense/1": dense_bias.tolist(),
    }


def test_onnx_gets_its_initialisers_in_their_own_order(tmp_path):
    model = model_file("same_conv1d_onnx")
    checkpoint = counting_checkpoint(model, tmp_path / "file")
    kilonet("export", model, "--checkpoint", checkpoint, "-o", tmp_path / "out.npz")
    arrays = np.load(tmp_path / "out.npz")
    assert all(name.encode() in model.read_bytes() for name in arrays)
    first = next(iter(arrays.values()))
    assert np.array_equal(first, np.arange(240).reshape(5, 6, 8).transpose(2, 1, 0))


def test_computed_weights_come_with_a_note(tmp_path):
    model = model_file("torch_dynamo_weight_norm")
    checkpoint = counting_checkpoint(model, tmp_path / "file")
    arguments = ["export", model, "--checkpoint", checkpoint, "-o", tmp_path / "out.npz"]
    assert "the model computes the weights of" in succeed(BIN / "kilonet", *arguments).stderr
    assert "drop --data" in refusal(*arguments, "--data", model.with_name("input_0.npy"))


@pytest.mark.parametrize(
    ("model", "output", "message"),
    [
        (TRAINING / "tagger.keras", "out.keras", "exported as .npz"),
        (ROOT / "examples/digits/digits.tflite", "out.circle", "exported as .tflite"),
        (TRAINING / "tagger.keras", "file", "already uses the file"),
    ],
)
def test_an_unsuitable_output_is_refused(tmp_path, model, output, message):
    checkpoint = counting_checkpoint(model, tmp_path / "file")
    assert message in refusal("export", model, "--checkpoint", checkpoint, "-o", tmp_path / output)
