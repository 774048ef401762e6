"""Small functional models of random layers and operations, with Keras's own outputs."""

import logging
import warnings
from functools import partial

import numpy as np

from tests.differential import (  # noqa: F401 (they register steps)
    keras_layers,
    keras_nested_layers,
    keras_operations,
)
from tests.differential.keras_network import Network
from tests.fixtures.make.frameworks import keras as framework
from tests.fixtures.make.recording import Case, Recording, each_frame

FRAMES = 2
NUDGE = 1e-6
# Of an output's peak: how far a nudge to the inputs may move it.
STEADY = 3e-5
# A lower peak may be no more than what a cancellation left.
LEAST_PEAK = 1e-3


def _first_tensor(g):
    shape = [g.between(1, 7) for _ in range(g.one_of(1, 2, 2, 2, 3, 3, 3, 4))]
    shape[-1] = g.between(1, 5)
    if g.chance(0.1):
        tokens = g.input(shape[:2], g.one_of("int32", "int64", "float32", "uint8"), "tokens")
        return g.n.Embedding(framework.VOCABULARY, g.between(1, 5))(tokens)
    if g.chance(0.05):
        return g.n.Rescaling(1 / 64, -1.0)(g.input(shape, g.one_of("uint8", "int8", "int32")))
    return g.input(shape)


def _model(g):
    x = _first_tensor(g)
    g.tensors.append(x)
    for _ in range(g.between(3, 7)):
        if g.chance(0.3):
            g.outputs.append(x)
            x = g.one_of(*g.tensors)
        x = g.grow(x)
    outputs = {id(y): y for y in (*g.outputs, x) if not any(y is port for port in g.inputs)}
    return g.k.Model(g.inputs, list(outputs.values()) or g.mixed(x))


def _outputs(model, inputs):
    for layer in model.layers:
        if getattr(layer, "stateful", False):
            layer.reset_states()
    return each_frame(partial(framework.run, model), inputs)


def _is_steady(rng, model, inputs, expected):
    """Whether the outputs are sound, and the model does not amplify rounding errors."""
    if not all(np.isfinite(y).all() for y in expected):
        return False
    if any(y.dtype.kind == "f" and np.abs(y).max() < LEAST_PEAK for y in expected):
        return False
    nudged = [
        x + rng.uniform(0, NUDGE, x.shape).astype(x.dtype) if x.dtype.kind == "f" else x
        for x in inputs
    ]
    pairs = zip(_outputs(model, nudged), expected, strict=True)
    return all(np.allclose(a, b, 0, STEADY * float(np.abs(b).max())) for a, b in pairs)


def generate(rng, version=3):
    """Version 2 needs the package tf_keras."""
    warnings.filterwarnings("ignore", category=UserWarning, module=r"(tf_)?keras\.")
    while True:
        g = Network(rng, framework.load(version), version)
        for talkative in ("absl", "tensorflow"):
            logging.getLogger(talkative).setLevel(logging.ERROR)
        model = framework.randomize(rng, _model(g))
        inputs = [framework.frames_for(rng, port, FRAMES) for port in model.inputs]
        expected = _outputs(model, inputs)
        if _is_steady(rng, model, inputs, expected):
            file = g.one_of(*g.files)
            files = {file: framework.saved(model.save, file)}
            return Recording(files, inputs, expected, Case(stateful=g.stateful, exact=False))
