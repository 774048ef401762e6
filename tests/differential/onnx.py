"""Random ONNX models, float and quantised, with ONNX Runtime as their oracle."""

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as failures

from tests.differential import onnx_layers
from tests.fixtures.make.frameworks import onnx_quantiser
from tests.fixtures.make.frameworks.onnx import Builder, run
from tests.fixtures.make.recording import Case, Recording, random_frames

MOST_VALUES = 1500
# What a layer that does not suit its input ends in.
UNSUITED = (
    IndexError,
    ValueError,
    onnx.shape_inference.InferenceError,
    failures.Fail,
    failures.InvalidArgument,
    failures.NotImplemented,
    failures.RuntimeException,
)

onnxruntime.set_default_logger_severity(4)


class Network(Builder):
    """A graph that knows the values of its float tensors."""

    def __init__(self, rng):
        super().__init__("random", 21)
        self.rng = rng
        self.tensors = {}
        self.frames = []
        shape = [
            self.pick([1, 1, 1, 2]),
            *self.integers(2, 8, self.pick([1, 1, 2, 2, 2, 3, 3, 3, 3, 4])),
        ]
        for index in range(self.pick([1, 1, 2])):
            self.frames.append(random_frames(rng, shape))
            self.tensors[self.input(f"x{index}", shape)] = self.frames[-1]

    def chance(self, share):
        return self.rng.random() < share

    def integer(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def integers(self, low, high, count):
        return [self.integer(low, high) for _ in range(count)]

    def pick(self, choices):
        choices = choices.split() if isinstance(choices, str) else choices
        return choices[self.integer(0, len(choices) - 1)]

    def shape(self, x):
        return list(self.tensors[x].shape[1:])

    def axis(self, x):
        rank = len(self.shape(x))
        return self.integer(-rank, rank - 1)

    def attempt(self, layer, x):
        """Add a layer if its result is small, varied, and not upset by the rounding of floats."""
        nodes, constants = len(self.nodes), len(self.initializers)
        try:
            y = layer(self, x)
            nudged = [x + self.rng.normal(0, 1e-6, x.shape).astype(x.dtype) for x in self.frames]
            twice = [np.concatenate(pair) for pair in zip(self.frames, nudged, strict=True)]
            values, others = np.split(run(self.model([y]), twice)[0], 2)
            peak = np.abs(values).max()
            is_steady = 0.05 < peak < 100 and np.abs(values - others).max() < 3e-5 * peak
            is_varied = values.std(axis=0).max() > 0.01 * peak
            if is_steady and is_varied and 2 < values.ndim < 7 and values[0].size <= MOST_VALUES:
                self.tensors[y] = values
                return
        except UNSUITED:
            pass
        del self.nodes[nodes:], self.initializers[constants:]

    def grow(self, layers, count):
        """Return the model. Each tensor that nothing reads is an output, and perhaps one more."""
        while len(self.tensors) < len(self.inputs) + count:
            names = list(self.tensors)
            self.attempt(self.pick(layers), names[-1] if self.chance(0.75) else self.pick(names))
        read = {name for node in self.nodes for name in node.input}
        made = list(self.tensors)[len(self.inputs) :]
        return self.model([y for y in made if y not in read or self.chance(0.1)])


def quantised(net):
    """Integer kernels round otherwise than the oracle, but by less than the quantising costs."""
    model = net.grow(onnx_layers.QUANTISABLE, net.integer(1, 5))
    form = net.pick("QDQ QDQ QDQ QOperator")
    activations = net.pick("int8 int8 uint8 uint8" + " int16" * (form == "QDQ"))
    weights = "uint8" if activations == "uint8" and net.chance(0.2) else "int8"
    scheme = onnx_quantiser.Scheme(form, activations, weights, net.chance(0.5), net.chance(0.2))
    try:
        rounded = onnx_quantiser.quantise(model, net.frames, scheme)
        expected = run(rounded, net.frames)
    except (*UNSUITED, failures.InvalidGraph, AssertionError):
        return None
    pairs = zip(expected, run(model, net.frames), strict=True)
    noise = max(np.abs(found - real).max() / np.abs(real).max() for found, real in pairs)
    tolerance = float(1.5 * noise + 2.02 / np.iinfo(activations).max)
    if tolerance > 0.08:
        return None
    case = Case(exact=False, tolerance=tolerance)
    return Recording({"model.onnx": rounded.SerializeToString()}, net.frames, expected, case)


def generate(rng):
    if rng.random() < 0.4:
        while (recording := quantised(Network(rng))) is None:
            pass
        return recording
    net = Network(rng)
    model = net.grow(onnx_layers.ALL, net.integer(2, 8))
    return Recording({"model.onnx": model.SerializeToString()}, net.frames, run(model, net.frames))
