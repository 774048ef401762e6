""".circle files: their GRU, and their metadata as the defaults of --train."""

import re

import numpy as np
import pytest

from tests.product.circle import GRU, Circle, i8, i32, training
from tests.product.circle_networks import PICTURES, SEQUENCES
from tests.toolchain import kilonet, refusal


def compiled(folder, network, *options):
    """Return the header's options by name, and the layers that learn."""
    kilonet("compile", network.write(folder), "-o", folder / "net.hpp", *options)
    header = (folder / "net.hpp").read_text()
    lines = re.findall(r"([\w.+-]+),  // (\w+)", header.split("kOptions = {")[1].split("}")[0])
    layers = set(map(int, re.findall(r"\{(\d+), ::kilonet::TensorRole", header)))
    return {name: float(v[:-1]) if v[-1] in "Ff" else v for v, name in lines}, layers


def test_the_metadata_gives_the_defaults_and_flags_overrule_it(tmp_path):
    settings = {"loss": "sparse", "from_logits": True, "reduction": "sum", "batch": 7}
    metadata = training("adam", 0.25, (0.5, 0.75, 0.125), operators=[2, 1], **settings)
    network = SEQUENCES.changed(other=b"?", CIRCLE_TRAINING=metadata)
    defaults = {
        "optimiser": "kAdam",
        "loss": "kSparseCrossEntropy",
        "from_logits": "true",
        "reduction": "kSum",
        "batch_size": "7",
        "learning_rate": 0.25,
        "momentum": 0.9,
        "beta1": 0.5,
        "beta2": 0.75,
        "epsilon": 0.125,
    }
    assert compiled(tmp_path, network, "--train=metadata") == (defaults, {1, 2})
    flags = ["--train=all", "--optimizer=sgd", "--loss=mse", "--batch-size=2"]
    changes = {"optimiser": "kSgd", "loss": "kMeanSquaredError", "from_logits": "false"}
    assert compiled(tmp_path, network, *flags) == (
        defaults | changes | {"batch_size": "2"},
        {0, 1, 2},
    )


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        (training()[:30], "is damaged"),
        (training(batch=0), "out of range"),
        (training(operators=[6]), "out of range"),
        (training(operators=[]), "no metadata in the file names layers"),
        (training(operators=[1, 5]), "no weights"),
    ],
    ids=["cut", "batch", "operator", "empty", "weightless"],
)
def test_bad_metadata_stops_training_but_not_inference(tmp_path, metadata, cause):
    model = PICTURES.changed(CIRCLE_TRAINING=metadata).write(tmp_path)
    assert cause in refusal("inspect", model, "--train=metadata")
    kilonet("inspect", model)


@pytest.mark.parametrize(
    ("kind", "options", "tensors", "cause"),
    [
        (-2, {}, {}, "INSTANCE_NORM"),
        (-7, {}, {}, "operator -7"),
        (GRU, {0: i8(1)}, {}, "other than TANH"),
        (GRU, {}, {"x": (4, 2, 2)}, "its state is for 1 sequence(s), and its input has 2"),
        (GRU, {}, {"x": (4, 2)}, "no batch of sequences"),
        (GRU, {}, {"gru_c": np.zeros(9, i32)}, "int32"),
        (GRU, {}, {"gru_w": np.zeros((9, 3), np.float32)}, "GRU"),
        (GRU, {}, {"gru_u": np.zeros(9, np.float32)}, "GRU"),
    ],
    ids=str,
)
def test_an_operator_that_is_refused(tmp_path, kind, options, tensors, cause):
    _, inputs, output, _ = SEQUENCES.operators[0]
    network = Circle(SEQUENCES.tensors | tensors, [(kind, inputs, output, options)], ["x", "state"])
    assert cause in refusal("inspect", network.write(tmp_path))


def test_a_cut_file(tmp_path):
    (tmp_path / "cut.circle").write_bytes(PICTURES.file()[:-40])
    assert "circle file is cut short" in refusal("inspect", tmp_path / "cut.circle")
