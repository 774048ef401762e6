"""A file that passes a limit of docs/limits.md, or makes no sense, is refused by name."""

import io
import json
import zipfile

import flatbuffers
import h5py
import numpy as np
import pytest
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import Toolchain, kilonet, model_file, refusal, succeed

MIB = 1 << 20


def onnx(nodes, inputs=None, **constants):
    return lambda path: saved(path, graph(nodes, inputs, **constants))


def loop(rounds, depth=1, source="x", result="y"):
    """Loops within each other, around one Relu."""
    inner = f"in{depth}", f"out{depth}"
    work = loop(rounds, depth - 1, *inner) if depth > 1 else node("Relu", inner[:1], inner[1:])
    counter, going = port(f"round{depth}", [], np.int64), port(f"going{depth}", [], bool)
    body = graph([work], [counter, going, port(inner[0])], [going, port(inner[1])])
    count = np.array(rounds)
    body.initializer.extend(graph([], **{f"rounds{depth - 1}": count}).initializer)
    return node("Loop", [f"rounds{depth}", "", source], [result], body=body)


def edited_tflite(change):
    def write(path):
        model = schema.ModelT.InitFromPackedBuf(model_file("residual_block").read_bytes())
        change(model, model.subgraphs[0])
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())

    return write


def with_scale(scale):
    def change(_, subgraph):
        subgraph.tensors[subgraph.operators[0].outputs[0]].quantization.scale = [scale]

    return edited_tflite(change)


def read_last_output_first(_, subgraph):
    subgraph.operators[0].inputs = [subgraph.outputs[0], *subgraph.operators[0].inputs[1:]]


def call_itself(model, subgraph):
    model.operatorCodes.append(schema.OperatorCodeT())
    model.operatorCodes[-1].builtinCode = schema.BuiltinOperator.WHILE
    layer = schema.OperatorT()
    layer.opcodeIndex = len(model.operatorCodes) - 1
    layer.inputs, layer.outputs = subgraph.inputs, subgraph.outputs
    layer.builtinOptionsType = schema.BuiltinOptions.WhileOptions
    layer.builtinOptions = schema.WhileOptionsT()
    subgraph.operators = [layer]


def read_one_buffer_often(model, subgraph):
    model.operatorCodes.append(schema.OperatorCodeT())
    model.operatorCodes[-1].builtinCode = schema.BuiltinOperator.ABS
    model.buffers.append(schema.BufferT())
    model.buffers[-1].data = np.zeros(4 << 16, np.uint8)
    for _ in range(1000):
        stored, result, layer = schema.TensorT(), schema.TensorT(), schema.OperatorT()
        stored.buffer, stored.shape = len(model.buffers) - 1, [1 << 16]
        layer.opcodeIndex = len(model.operatorCodes) - 1
        layer.inputs, layer.outputs = [len(subgraph.tensors)], [len(subgraph.tensors) + 1]
        subgraph.tensors += [stored, result]
        subgraph.operators.append(layer)


def edited_keras(member, change):
    def write(path):
        source = zipfile.ZipFile(model_file("keras3_sequential"))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in source.namelist():
                content = source.read(name)
                archive.writestr(name, change(content) if name == member else content)

    return write


def nested_models(config):
    model = json.loads(config)
    for _ in range(40):
        model = {"class_name": "Sequential", "config": {"name": "outer", "layers": [model]}}
    return json.dumps(model)


def with_empty_datasets(shape):
    """HDF5 stores no byte of a dataset that was never written."""

    def change(weights):
        with h5py.File(content := io.BytesIO(weights), "r+") as file:
            names = []
            file.visit(names.append)
            for name in (name for name in names if isinstance(file[name], h5py.Dataset)):
                del file[name]
                file.create_dataset(name, shape, np.float32)
        return content.getvalue()

    return edited_keras("model.weights.h5", change)


def overlong_hdf5_string(path):
    """The first object of the global heap gets a size that HDF5 1.10 copies unchecked."""
    content = bytearray(model_file("keras3_h5_sequential").read_bytes())
    content[content.index(b"GCOL") + 27] = 0x7F
    path.write_bytes(content)


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(129 * MIB)


def chain(kind, count, first="x"):
    names = [first, *map(str, range(count - 1)), "y"]
    return [node(kind, names[i : i + 1], names[i + 1 : i + 2]) for i in range(count)]


FILLED = node("ConstantOfShape", ["shape"], ["filled"])
ADD_FILLED = node("Add", ["x", "filled"], ["y"])
RELU = node("Relu", ["x"], ["y"])
CASES = {
    "large_file": (sparse_file, "over 128 MiB"),
    "endless_file": (lambda path: path.symlink_to("/dev/zero"), "over 128 MiB"),
    "large_input": (onnx([RELU], [port("x", [1, 4097, 4096])]), "more than 16,777,216 elements"),
    "overflowing_shape": (onnx([RELU], [port("x", [1 << 16] * 4)]), "more than 16,777,216"),
    "size_beyond_32_bits": (onnx([RELU], [port("x", [1, (1 << 32) + 4])]), "4294967300 is no size"),
    "high_rank": (onnx([RELU], [port("x", [1] * 17)]), "over 16 dimensions"),
    "large_constant": (onnx([FILLED, ADD_FILLED], shape=[1 << 22, 4]), "constants take over"),
    "many_constants": (
        onnx([FILLED, *chain("Abs", 100, "filled")], shape=[1 << 20]),
        "constants take over",
    ),
    "long_folding": (
        onnx([FILLED, node("MatMul", ["filled"] * 2, ["y"])], shape=[1024, 1024]),
        "constants take over",
    ),
    "long_loop": (onnx([loop(1 << 40)], rounds1=1 << 40), "over 4,096 rounds"),
    "loops_in_loops": (onnx([loop(4000, 3)], rounds3=4000), "over 300,000"),
    "many_faults": (
        onnx([node("Unknown", ["x"], [str(i)]) for i in range(1000)]),
        "over 200 layers cannot be compiled",
    ),
    "onnx_cycle": (onnx([node("Add", ["x", "z"], ["y"]), node("Abs", ["y"], ["z"])]), "cycle"),
    "index_out_of_range": (onnx([node("Gather", ["x", "at"], ["y"], axis=1)], at=[4]), "index 4"),
    "axis_out_of_range": (onnx([node("Softmax", ["x"], ["y"], axis=2)]), "no axis 2"),
    **{
        f"onnx_scale_{scale}": (
            onnx(
                [
                    node("QuantizeLinear", ["x", "s"], ["q"]),
                    node("DequantizeLinear", ["q", "s"], ["y"]),
                ],
                s=np.float32(scale),
            ),
            "scale",
        )
        for scale in (0, np.nan)
    },
    "tflite_scale_0": (with_scale(0), "scale"),
    "tflite_scale_nan": (with_scale(np.nan), "scale is nan"),
    "tflite_cycle": (edited_tflite(read_last_output_first), "cycle"),
    "subgraph_calls_itself": (edited_tflite(call_itself), "calls itself"),
    "shared_buffer": (edited_tflite(read_one_buffer_often), "constants take over"),
    "large_member": (
        edited_keras("model.weights.h5", lambda _: bytes(129 * MIB)),
        "unpacks to over 128 MiB",
    ),
    "large_configuration": (
        edited_keras("config.json", lambda _: b"[" + b"0," * 9 * MIB),
        "unpacks to over 16 MiB",
    ),
    "deep_json": (edited_keras("config.json", lambda _: b"[" * MIB), "over 256 deep"),
    "deep_models": (edited_keras("config.json", nested_models), "over 32 deep"),
    "hdf5_that_crashes": (overlong_hdf5_string, "damaged"),
    "large_dataset": (with_empty_datasets([1 << 20] * 2), "more than 16,777,216 elements"),
    "empty_datasets": (with_empty_datasets([2048, 2048]), "constants take over"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_bad_model_is_refused_by_name(tmp_path, case):
    write, cause = CASES[case]
    write(tmp_path / "model")
    assert cause in refusal("inspect", "model", cwd=tmp_path)


def npy(shape):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"1" * 17 * MIB, "line 1 is over 16 MiB long", id="long_line"),
        pytest.param(npy((1 << 40, 1 << 40)), "overflow", id="overflowing_shape"),
        pytest.param(npy("(" + "1" * 2000), "damaged", id="endless_shape"),
    ],
)
def test_bad_samples_are_refused_by_name(tmp_path, content, cause):
    (tmp_path / "samples").write_bytes(content)
    model = saved(tmp_path / "model", graph([RELU]))
    assert cause in refusal("verify", model, "--data", tmp_path / "samples")


def test_weights_that_many_layers_share_count_once(tmp_path):
    layers = chain("MatMul", 200)
    for layer in layers:
        layer.input.append("weights")
    whole = graph(layers, [port("x", [1, 256])], weights=np.eye(256, dtype=np.float32))
    report = json.loads(kilonet("inspect", saved(tmp_path / "model", whole), "--json"))
    assert report["macs"] == 200 * 256 * 256
    assert report["weight_bytes"] < 2 * 4 * 256 * 256


def test_the_header_of_a_long_convolution_builds(tmp_path):
    whole = graph(
        [node("Conv", ["x", "taps"], ["y"], pads=[1, 1])],
        [port("x", [1, 1, 300_000])],
        taps=np.ones((2, 1, 3), np.float32),
    )
    kilonet("compile", saved(tmp_path / "net", whole), "-o", tmp_path / "net.hpp")
    (tmp_path / "main.cpp").write_text('#include "net.hpp"\nnet::Model<> model;\n')
    succeed(*Toolchain().command(), "-fsyntax-only", tmp_path / "main.cpp")
