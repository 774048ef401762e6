"""Writes ONNX files that no exporter would."""

import numpy as np
from onnx import helper, numpy_helper

node = helper.make_node


def port(name, shape=(1, 4), dtype=np.float32):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def graph(nodes, inputs=None, outputs=None, **constants):
    """By default from "x" to "y"."""
    stored = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    inputs = [port("x")] if inputs is None else inputs
    return helper.make_graph(nodes, "tiny", inputs, outputs or [port("y", None)], stored)


def saved(path, whole):
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.write_bytes(model.SerializeToString())
    return path
