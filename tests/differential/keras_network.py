"""A Keras model under construction, and the list of steps that can add to it."""

import math

from tests.fixtures.make.cases.keras_layers import ACTIVATIONS, NEWER_ACTIVATIONS

MOST_VALUES = 400
STEPS = []


def step(*ranks, since=2):
    """Register `add(g, x)` for tensors of these ranks, or of any. It returns one or a list."""

    def register(add):
        STEPS.append((add, ranks, since))
        return add

    return register


class Network:
    """Its tensors are floats whose first axis is the batch. Outputs may be anything."""

    def __init__(self, rng, k, version):
        self.rng, self.k, self.version = rng, k, version
        self.n = k.layers
        self.inputs, self.tensors, self.outputs = [], [], []
        self.stateful = False
        self.files = ("model.keras", "model.h5")

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def number(self, low, high):
        return round(float(self.rng.uniform(low, high)), 3)

    def chance(self, share=0.5):
        return bool(self.rng.random() < share)

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def divisor(self, count):
        return self.one_of(*(d for d in range(1, count + 1) if count % d == 0))

    def newer(self, **options):
        """Return the options if Keras is new enough for them."""
        return options if self.version >= 3 else {}

    def axis(self, x):
        """Not the batch, and counted from either end."""
        return self.between(1, len(x.shape) - 1) - self.one_of(0, len(x.shape))

    def axes(self, x):
        rank = len(x.shape)
        return sorted({self.axis(x) % rank for _ in range(self.between(1, 2))})

    def activation(self):
        names = ACTIVATIONS + ((*NEWER_ACTIVATIONS, "sparsemax") if self.version >= 3 else ())
        return self.one_of(None, "relu", self.one_of(*(name for name in names if name != "glu")))

    def input(self, shape, dtype="float32", prefix="input"):
        name = f"{prefix}_{len(self.inputs)}"
        self.inputs.append(self.k.Input(shape, batch_size=1, dtype=dtype, name=name))
        return self.inputs[-1]

    def mixed(self, x, channels=None):
        """Values with no ties and none at a threshold, so that rounding decides nothing."""
        return self.n.Dense(channels or x.shape[-1])(x)

    def like(self, x):
        """Another tensor of that shape."""
        known = [y for y in self.tensors if y.shape == x.shape and y is not x]
        if known and self.chance():
            return self.one_of(*known)
        return self.mixed(x) if self.chance() else self.input(x.shape[1:])

    def grow(self, x):
        """Add a step that reads `x`, and return one of its results."""
        fitting = [
            add
            for add, ranks, since in STEPS
            if since <= self.version and (not ranks or len(x.shape) in ranks)
        ]
        result = self.one_of(*fitting)(self, x)
        results = list(result) if isinstance(result, list | tuple) else [result]
        y = results.pop(self.rng.integers(len(results)))
        self.outputs += results
        if len(y.shape) < 2 or len(y.shape) > 5 or math.prod(y.shape[1:]) > MOST_VALUES:
            self.outputs.append(y)
            return x
        self.tensors.append(y)
        return y
