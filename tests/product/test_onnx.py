"""ONNX: its own node cases, random models, the layers that quantised models get, and bad files."""

import json

import numpy as np
import onnxruntime
import pytest
from onnx import AttributeProto, helper, parser

from tests.differential.conformance import listed_cases, recording_of
from tests.differential.runner import check, check_seeds
from tests.fixtures.make.recording import Recording, each_frame, random_frames
from tests.product.tiny_onnx import graph, node
from tests.toolchain import kilonet, model_file, refusal

WEIGHTED = {"Conv1D", "Conv2D", "Dense", "DepthwiseConv2D", "MatMul"}


def steps(model):
    """Layer by layer."""
    return json.loads(kilonet("inspect", model, "--json", "--keep-layers"))["steps"]


def written(folder, text):
    path = folder / "model.onnx"
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21, "own" : 1]> {text}')
    path.write_bytes(model.SerializeToString())
    return path


def test_a_share_of_the_node_cases_passes(tmp_path):
    """Those with a port or a constant of a type that we lack are refused, and few others."""
    cases = sorted(listed_cases().items())[::16]
    outcome = check({name: recording_of(case) for name, case in cases}, tmp_path)
    assert outcome.wrong == {}
    others = [message for message in outcome.refused.values() if "type" not in message]
    assert len(outcome.right) > 0.65 * len(cases) and len(others) < 0.08 * len(cases), others


def test_random_models_give_the_outputs_of_onnx_runtime(tmp_path):
    outcome = check_seeds("onnx", range(24), tmp_path)
    assert (len(outcome.right), outcome.refused, outcome.wrong) == (24, {}, {})


@pytest.mark.parametrize("name", ["qdq", "qdq_int16", "qdq_trained", "qoperator"])
def test_quantised_layers_compute_in_integers(name):
    """Floats remain only in conversions, and in a softmax whose scale is not the kernel's."""
    found = steps(model_file(f"onnx_{name}"))
    in_float = {step["layer"] for step in found if step["output"]["type"] == "float32"}
    assert in_float <= {"Div", "Map", "Dequantise", "Copy", "Softmax"}
    assert WEIGHTED & {step["layer"] for step in found}


def test_a_block_of_constant_indices_needs_no_table():
    assert {step["layer"] for step in steps(model_file("onnx_cache_update"))} <= {"Copy", "Concat"}


LOOP = "y = Loop({count}, , x) <body = g (i, c, v) => (c, w) {{ w = Relu(v) }}>"
BAD_MODELS = {
    "nest": 'y = own.F(x) } <domain: "own", opset_import: ["own" : 1]> F (x) => (y) { y = own.F(x)',
    "rounds": "n = Constant<value_int = 1000000>() " + LOOP.format(count="n"),
    "before the model runs": "n = ArgMax<keepdims = 0>(x) " + LOOP.format(count="n"),
    "scale is 0": "s = Constant<value_float = 0.0>() y = QuantizeLinear(x, s)",
    "no index 4": "i = Constant<value = int64[1, 1] {4}>() u = ReduceMax(x) y = ScatterND(x, i, u)",
    "cycle": "y = Relu(z) z = Relu(y)",
    "alpha is -1": "y = Celu<alpha = -1.0>(x)",
    "ends early": "n = Constant<value_int = 3>() "
    "y = Loop(n, , x) <body = g (i, c, v) => (d, w) { d = Not(c) w = Relu(v) }>",
}


@pytest.mark.parametrize("words", BAD_MODELS)
def test_a_bad_model_is_refused_by_its_cause(tmp_path, words):
    model = written(tmp_path, f"bad (float[4] x) => (float[4] y) {{ {BAD_MODELS[words]} }}")
    assert words in refusal("inspect", model)


def test_integer_ports_keep_their_type_and_tell_their_scale(tmp_path):
    model = written(
        tmp_path,
        """
        ports (uint8[1, 4] x) => (uint8[1, 4] y)
        <float s = {0.5}, uint8 z = {100}, float t = {0.25}, uint8 u = {3}> {
            real = DequantizeLinear(x, s, z)
            rectified = Relu(real)
            y = QuantizeLinear(rectified, t, u)
        }
    """,
    )
    shown = kilonet("inspect", model)
    assert "scale 0.5, zero point 100" in shown and "scale 0.25, zero point 3" in shown
    np.save(tmp_path / "x.npy", np.uint8([[0, 100, 107, 255]]))
    kilonet("run", model, "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy")
    assert np.load(tmp_path / "y.npy").ravel().tolist() == [3, 3, 17, 255]


RANGE = "r = Range(a, b, c) s = Sub(r, a) f = Cast<to = 1>(s) t = ReduceSum(f) y = Add(x, t)"
POOL = 'y = {}<auto_pad = "{}", ceil_mode = 1, kernel_shape = [{}], strides = [3]>(x)'
CORNERS = {
    "long_range": ("int64 a = {20000000}, int64 b = {20000003}, int64 c = {1}", RANGE),
    "float_range": ("float a = {0}, float b = {0.3}, float c = {0.1}", RANGE),
    "large_extreme": (
        "int64[3] c = {20000000, 20000001, 7}",
        "i = ArgMax(c) f = Cast<to = 1>(i) y = Add(x, f)",
    ),
    "valid_maximum": ("", POOL.format("MaxPool", "VALID", 3)),
    "valid_average": ("", POOL.format("AveragePool", "VALID", 3)),
    "same_average": ("", POOL.format("AveragePool", "SAME_UPPER", 4)),
    "half": (
        "float[5] c = {2049, 2051, -3000.7, 0.1, 1e-7}",
        "h = Cast<to = 10>(c) f = Cast<to = 1>(h) d = Div(f, c) e = Sub(f, c) y = Sum(x, d, e)",
    ),
}


def test_corner_cases_give_the_outputs_of_onnx_runtime(tmp_path):
    def recording(constants, nodes):
        ports = "(float[1, 2, 5] x) => (float[1, 2, n] y)"
        model = written(tmp_path, f"g {ports} {constants and f'<{constants}>'} {{ {nodes} }}")
        session = onnxruntime.InferenceSession(model)
        inputs = [random_frames(np.random.default_rng(0), (1, 2, 5))]
        expected = each_frame(lambda x: session.run(None, {"x": x}), inputs)
        return Recording({model.name: model.read_bytes()}, inputs, expected)

    outcome = check({name: recording(*case) for name, case in CORNERS.items()}, tmp_path)
    assert (len(outcome.right), outcome.refused, outcome.wrong) == (len(CORNERS), {}, {})


def test_a_function_has_its_overload_and_its_defaults(tmp_path):
    """Both fields are newer than some schemas that Kilonet is built with."""

    def leak(overload, slope):
        body = node("LeakyRelu", ["a"], ["b"])
        body.attribute.append(helper.make_attribute_ref("alpha", AttributeProto.FLOAT))
        body.attribute[0].ref_attr_name = "slope"
        defaults = [helper.make_attribute("slope", slope)]
        return helper.make_function(
            "own", "Leak", ["a"], ["b"], [body], opsets, None, defaults, overload=overload
        )

    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("own", 1)]
    whole = graph([node("Leak", ["x"], ["y"], domain="own", overload="steep")])
    functions = [leak("gentle", 0.25), leak("steep", 3.0)]
    model = helper.make_model(whole, opset_imports=opsets, functions=functions, ir_version=10)
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    np.save(tmp_path / "x.npy", np.float32([[-1, -2, 1, 2]]))
    kilonet("run", "model.onnx", "--input=x.npy", "-o", "y.npy", cwd=tmp_path)
    assert np.load(tmp_path / "y.npy").ravel().tolist() == [-3, -6, 1, 2]
