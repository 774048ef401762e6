"""A constant that would make a model's results NaN is refused, by the layer's name."""

import json

import numpy as np
import onnxruntime
import pytest

from tests.product.circle import DENSE, Circle
from tests.product.tiny_onnx import graph, node, saved
from tests.toolchain import kilonet, refusal

ONES = np.ones(4, np.float32)
NEGATIVE = np.float32([1, -1, 1, 1])
ROOT = node("Sqrt", ["c"], ["root"])
SPOILT = {
    "stored": ([node("Add", ["x", "c"], ["y"], "spoilt")], {"c": np.float32([0, np.nan, 0, 0])}),
    "clipped": (
        [ROOT, node("Clip", ["root", "low"], ["d"]), node("Div", ["x", "d"], ["y"], "spoilt")],
        {"c": NEGATIVE, "low": np.float32(0.1)},
    ),
    "greatest": (
        [ROOT, node("Max", ["root", "low"], ["d"]), node("Mul", ["x", "d"], ["y"], "spoilt")],
        {"c": NEGATIVE, "low": ONES},
    ),
    "variance": (
        [node("BatchNormalization", ["x", "one", "one", "one", "c"], ["y"], "spoilt")],
        {"c": NEGATIVE, "one": ONES},
    ),
    "option": ([node("LeakyRelu", ["x"], ["y"], "spoilt", alpha=np.nan)], {}),
    "infinite weights": (
        [node("MatMul", ["x", "w"], ["y"], "spoilt")],
        {"w": np.float32([[np.inf]] * 4)},
    ),
}


def gives_nan(model):
    x = np.float32([[1, -1, 2, -2]])
    return np.isnan(onnxruntime.InferenceSession(model).run(None, {"x": x})[0]).any()


@pytest.mark.parametrize("name", SPOILT)
def test_what_gives_nan_in_onnx_runtime_is_refused(tmp_path, name):
    nodes, constants = SPOILT[name]
    model = saved(tmp_path / "model.onnx", graph(nodes, **constants))
    assert gives_nan(model)
    message = refusal("inspect", model)
    assert '"spoilt"): ' in message
    assert "NaN" in message


@pytest.mark.parametrize(
    "nodes",
    [
        [node("IsNaN", ["root"], ["bad"]), node("Where", ["bad", "c", "root"], ["d"])],
        [node("Gather", ["root", "first"], ["d"])],
        [node("Identity", ["c"], ["d"]), node("Add", ["x", "root"], ["unused"])],
    ],
    ids=["replaced", "left out", "unused"],
)
def test_a_nan_that_reaches_no_output_is_no_fault(tmp_path, nodes):
    whole = [ROOT, *nodes, node("Add", ["x", "d"], ["y"])]
    model = saved(tmp_path / "model.onnx", graph(whole, c=NEGATIVE, first=np.int64([0])))
    assert not gives_nan(model)
    assert len(json.loads(kilonet("inspect", model, "--json"))["steps"]) == 1


def test_a_tflite_weight_that_is_nan_is_refused(tmp_path):
    tensors = {"x": (1, 2), "w": np.float32([[1, np.nan]]), "y": (1, 1)}
    model = Circle(tensors, [(DENSE, "x w", "y", {})], ["x"]).write(tmp_path)
    assert 'layer 0 (FULLY_CONNECTED "y"): its constant "w" is NaN' in refusal("inspect", model)
