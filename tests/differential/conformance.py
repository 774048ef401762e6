"""Runs ONNX's own node cases, for each operator that `kilonet ops` lists. None may be wrong.

build/venv/bin/python -m tests.differential.conformance [PATTERN]
"""

import argparse
import os
import re
import sys
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases

from tests.differential.runner import Outcome, check
from tests.fixtures.make.recording import Case, Recording
from tests.toolchain import ROOT, kilonet

BATCH = 32
# The inputs that a model would hold as constants: weights, scales, sizes and axes.
CONSTANT_INPUTS = {
    "BlackmanWindow ConstantOfShape HammingWindow HannWindow": [0],
    "Loop": [0, 1],
    "Range": [0, 1, 2],
    "CumSum Expand OneHot Reshape Split SplitToSequence Squeeze Tile TopK Unsqueeze": [1],
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin": [1],
    "ReduceProd ReduceSum ReduceSumSquare SequenceAt Upsample": [1],
    "Conv ConvTranspose DFT DequantizeLinear Dropout QuantizeLinear": [1, 2],
    "ConvInteger Pad": [1, 3],
    "Resize STFT": [1, 2, 3],
    "GRU LSTM RNN": [1, 2, 3, 4, 7],
    "Slice": [1, 2, 3, 4],
    "QLinearMatMul": [1, 2, 4, 5, 6, 7],
    "QLinearConv": [1, 2, 3, 4, 5, 6, 7, 8],
    "SequenceInsert": [2],
}
# Its expected values are written to four places.
ROUNDED = "test_averagepool_2d_ceil_last_window_starts_on_pad"
CONSTANT_AT = {kind: at for kinds, at in CONSTANT_INPUTS.items() for kind in kinds.split()}


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def constant_names(graph):
    """Return the names whose values reach such an input."""
    names = set()
    for node in reversed(list(nodes_of(graph))):
        if names & set(node.output) and node.op_type not in ("Shape", "Size"):
            names |= set(node.input[:1] if node.op_type == "CastLike" else node.input)
        names |= {x for at, x in enumerate(node.input) if at in CONSTANT_AT.get(node.op_type, [])}
        names.discard("")
    return names


def as_array(value):
    """Return None for a sequence or a type that NumPy lacks, which no port can have."""
    if isinstance(value, onnx.TensorProto):
        value = numpy_helper.to_array(value)
    is_plain = isinstance(value, np.ndarray | np.generic) and value.dtype.isbuiltin == 1
    return np.asarray(value) if is_plain and value.dtype.kind in "biuf" else None


def recording_of(case):
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    graph, constants = model.graph, constant_names(model.graph)
    given, expected = ([as_array(value) for value in values] for values in case.data_sets[0])
    inputs = []
    for port, value in zip(list(graph.input), given, strict=True):
        if value is not None and (port.name in constants or value.size == 0):
            graph.initializer.append(numpy_helper.from_array(value, port.name))
            graph.input.remove(port)
        else:
            inputs.append(value)
    if not inputs:  # A model needs one, so a value passes through.
        for ports, values in ((graph.input, inputs), (graph.output, expected)):
            ports.append(helper.make_tensor_value_info("through", onnx.TensorProto.INT8, [1]))
            values.append(np.int8([1]))
    inputs, expected = ([x[None] for x in xs if x is not None] for xs in (inputs, expected))
    exact = all(frames.dtype.kind != "f" for frames in expected)
    compared = Case(exact=exact, tolerance=case.rtol if case.name == ROUNDED else Case.tolerance)
    return Recording({"model.onnx": model.SerializeToString()}, inputs, expected, compared)


def listed_cases():
    """Return the cases, by name, whose operators are all listed."""
    rows = (re.findall(r"[\w.]+", line) for line in kilonet("ops").splitlines())
    listed = {row[1] for row in rows if len(row) > 1 and row[0].lower() == "onnx"}
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases()
    return {
        re.sub(r"\W", "_", case.name): case
        for case in cases
        if all(node.op_type in listed for node in nodes_of(case.model.graph))
    }


def by_reason(refused):
    """Group the names by the first cause in their messages, without its names and figures."""
    groups = defaultdict(list)
    for name, message in refused.items():
        cause = message.splitlines()[:2][-1].split(": ")[-1].split(";")[0]
        groups[re.sub(r'"[^"]*"|\b\d[\dx]*\b', "_", cause)].append(name)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, default=ROOT / "build/conformance")
    given = parser.parse_args()

    cases = listed_cases().items()
    chosen = [(name, recording_of(case)) for name, case in cases if re.search(given.pattern, name)]
    batches = [dict(chosen[first : first + BATCH]) for first in range(0, len(chosen), BATCH)]
    total = Outcome()
    with ProcessPoolExecutor(given.jobs) as pool:
        for outcome in pool.map(partial(check, folder=given.keep.resolve()), batches):
            total.add(outcome)
    for reason, names in by_reason(total.refused):
        print(f"{len(names):4} refused: {reason} ({', '.join(names[:3])})")
    for name, message in total.wrong.items():
        print(f"wrong: {given.keep / name}: {message}")
    print(f"{len(total.right)} passed, {len(total.refused)} refused, {len(total.wrong)} wrong")
    return 1 if total.wrong or not total.right else 0


if __name__ == "__main__":
    sys.exit(main())
