"""Prints how the compiler's time and memory grow with a model, as a Markdown table.

From an int8 picture model it derives one with ten times the weights and one with ten times the
layers. It adds a recurrent network that is written out step by step. Times are the processor's.
"""

import argparse
import copy
import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

from benchmarks.table import print_row

ROOT = Path(__file__).resolve().parent.parent
BUILD = "arm-none-eabi-g++ -std=c++17 -O2 -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -c"
COLUMNS = ["Model", "Layers", "Weights", "Scratch", "Compile s", "MiB", "Build s", "MiB"]
PROGRAM = '#include "net.hpp"\nnet::Model<> model;\nvoid run() { model.run(); }\n'
MOST_BUILT_LAYERS = 1000


def constants_of(model: Any, operator: Any) -> list[Any]:
    tensors = (model.subgraphs[0].tensors[index] for index in operator.inputs if index >= 0)
    return [tensor for tensor in tensors if model.buffers[tensor.buffer].data is not None]


def refill(model: Any, tensor: Any) -> None:
    """Give a constant a buffer of random values, so that no channel is dead and none repeats."""
    tensor.buffer = len(model.buffers)
    dtype = np.int8 if tensor.type == schema.TensorType.INT8 else np.int32
    values = np.random.default_rng(tensor.buffer).integers(-127, 128, math.prod(tensor.shape))
    model.buffers.append(schema.BufferT())
    model.buffers[-1].data = values.astype(dtype).view(np.uint8)
    scaling = tensor.quantization
    if len(scaling.scale) > 1:
        count = tensor.shape[scaling.quantizedDimension if len(tensor.shape) > 1 else 0]
        scaling.scale = np.full(count, max(scaling.scale))
        scaling.zeroPoint = np.zeros(count, np.int64)


def is_weight(tensor: Any) -> bool:
    return tensor.quantization is not None and tensor.quantization.scale is not None


def widen(model: Any, times: float) -> None:
    """Multiply each count of channels, but those of the ports, by the root of `times`."""
    graph = model.subgraphs[0]
    kept = {1, *(graph.tensors[index].shape[-1] for index in [*graph.inputs, *graph.outputs])}

    def widened(shape: Any) -> list[int]:
        sizes = [int(size) for size in shape]
        for axis in {0, len(sizes) - 1}:
            if sizes[axis] > 0 and sizes[axis] not in kept:
                sizes[axis] = 4 * round(sizes[axis] * math.sqrt(times) / 4)
        return sizes

    for tensor in graph.tensors:
        buffer = model.buffers[tensor.buffer]
        if not is_weight(tensor):  # The sizes of a RESHAPE.
            buffer.data = np.array(widened(buffer.data.view(np.int32)), np.int32).view(np.uint8)
            continue
        tensor.shape, tensor.shapeSignature = widened(tensor.shape), None
        if buffer.data is not None:
            refill(model, tensor)


def deepen(model: Any, times: int) -> None:
    """Repeat the layers with weights that keep their input's shape."""
    graph = model.subgraphs[0]

    def can_repeat(layer: Any) -> bool:
        before, after = graph.tensors[layer.inputs[0]], graph.tensors[layer.outputs[0]]
        return list(before.shape) == list(after.shape) and bool(constants_of(model, layer))

    def add_like(index: int) -> int:
        graph.tensors.append(copy.deepcopy(graph.tensors[index]))
        return len(graph.tensors) - 1

    layers, graph.operators = graph.operators, []
    copies = round((times - 1) * len(layers) / sum(map(can_repeat, layers)))
    for layer in layers:
        for _ in range(copies if can_repeat(layer) else 0):
            twin = copy.deepcopy(layer)
            twin.inputs = [layer.inputs[0], *map(add_like, layer.inputs[1:])]
            twin.outputs = [add_like(layer.outputs[0])]
            layer.inputs = [twin.outputs[0], *layer.inputs[1:]]
            for tensor in constants_of(model, twin):
                refill(model, tensor)
            graph.operators.append(twin)
        graph.operators.append(layer)


def derived(path: Path, weights: float, layers: int) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    widen(model, weights)
    deepen(model, layers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def unrolled(steps: int, units: int = 16) -> bytes:
    """Ten operators a step, in a cell that is none of the library's. All steps are the output."""
    nodes: list[Any] = []

    def add(kind: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(onnx.helper.make_node(kind, inputs, [f"t{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    random = np.random.default_rng(0)
    constants = {name: random.normal(size=(units, units)).astype(np.float32) for name in "abc"}
    constants["bias"] = random.normal(size=(1, units)).astype(np.float32)
    states = ["bias"]
    for step in range(steps):
        constants[f"at{step}"] = np.array([step])
        x = add("Gather", "x", f"at{step}")
        gate = add("Sigmoid", add("Add", add("MatMul", x, "a"), add("MatMul", states[-1], "b")))
        fresh = add("Tanh", add("Add", add("MatMul", x, "c"), "bias"))
        states.append(add("Sub", add("Mul", gate, fresh), states[-1]))
    inputs, outputs = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [steps, units])]
        for name in ("x", add("Concat", *states[1:], axis=0))
    ]
    stored = [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = onnx.helper.make_graph(nodes, "unrolled", inputs, outputs, stored)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())


def models(path: Path) -> Iterator[tuple[str, bytes]]:
    yield "Its architecture", derived(path, 1, 1)
    yield "Ten times the weights", derived(path, 10, 1)
    yield "Ten times the layers", derived(path, 1, 10)
    for steps in (50, 500, 5000):
        yield f"{10 * steps:,} loose operators", unrolled(steps)


def measured(folder: Path, *command: str | Path) -> list[str]:
    """The seconds and the peak MiB. GNU time keeps this program's memory out of the figure."""
    subprocess.run(["time", "-f", "%U %S %M", "-o", folder / "usage", *command], check=True)
    user, system, kibibytes = map(float, (folder / "usage").read_text().split())
    return [f"{user + system:.2f}", f"{kibibytes / 1024:,.0f}"]


def figures(kilonet: Path, folder: Path) -> list[str]:
    model, source = folder / "net", folder / "main.cpp"
    report = json.loads(subprocess.check_output([kilonet, "inspect", model, "--json"]))
    layers = {source["index"] for step in report["steps"] for source in step["sources"]}
    sizes = [len(layers), report["weight_bytes"], report["scratch_bytes"]]
    row = [f"{size:,}" for size in sizes]
    row += measured(folder, kilonet, "compile", model, "-o", folder / "net.hpp")
    if sizes[0] > MOST_BUILT_LAYERS:
        return [*row, "", ""]
    source.write_text(PROGRAM)
    return row + measured(folder, *BUILD.split(), f"-I{ROOT}/include", source, "-o", os.devnull)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("model", type=Path, help="a chain of int8 layers, as a .tflite file")
    parser.add_argument("--kilonet", type=Path, default=ROOT / "build/release/bin/kilonet")
    arguments = parser.parse_args()
    print_row(COLUMNS)
    print_row(["---", *["--:"] * (len(COLUMNS) - 1)])
    with tempfile.TemporaryDirectory() as folder:
        for name, model in models(arguments.model):
            Path(folder, "net").write_bytes(model)
            print_row([name, *figures(arguments.kilonet, Path(folder))])


if __name__ == "__main__":
    main()
