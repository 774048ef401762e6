"""What Keras does that a layer's options do not show: it runs right, or is refused."""

import numpy as np
import pytest

from tests.differential.runner import check
from tests.fixtures.make.frameworks.keras import load, record
from tests.fixtures.make.recording import FLOAT
from tests.toolchain import refusal


def model_of(k, work, shape=(4, 3), dtype="float32"):
    x = k.Input(shape, batch_size=1, dtype=dtype)
    return k.Model(x, work(k, x))


def softmax(k, x):
    return k.layers.Softmax()(x)


def doubled(k, x):
    return k.ops.cast(x, "float32") * 2.0


def with_truths(k, x):
    """Booleans share the format of uint8, but do not wrap."""
    return doubled(k, k.ops.expand_dims(k.ops.greater(x, 50), -1) * 3 - 1)


RIGHT = {
    "negative_threshold": [lambda k, x: k.activations.relu(x, threshold=-1.0)],
    "nested_cast": [lambda k, x: model_of(k, doubled, dtype="int32")(x)],
    "sequential_cast": [
        lambda k, x: k.Sequential([k.Input((4, 3), dtype="int32"), k.layers.Rescaling(2.0)])(x)
    ],
    "added_axis": [lambda k, x: model_of(k, softmax, (4, 3, 1))(x)],
    "dropped_axis": [lambda k, x: model_of(k, softmax, (4,))(x), (4, 1)],
    "bytes_and_floats": [lambda k, x: (x - 100.0) / 128, (4, 3), "uint8"],
    "bytes_and_truths": [with_truths, (4, 3), "uint8"],
}


def test_models_give_the_outputs_of_keras(tmp_path):
    def recording(arguments):
        return record(lambda k: model_of(k, *arguments), "keras3", FLOAT, np.random.default_rng(0))

    outcome = check({name: recording(arguments) for name, arguments in RIGHT.items()}, tmp_path)
    assert (len(outcome.right), outcome.refused, outcome.wrong) == (len(RIGHT), {}, {})


def own_softmax(k, x):
    class Softmax(k.layers.Layer):
        def call(self, x):
            return x * 2

    Softmax.__module__ = "__main__"
    return Softmax()(x)


def stateful_twice(k, x):
    layer = k.layers.GRU(3, stateful=True, return_sequences=True)
    return layer(layer(x))


@pytest.mark.parametrize(
    ("work", "dtype", "cause"),
    [
        (own_softmax, "float32", "Python code"),
        (stateful_twice, "float32", "called twice"),
        (lambda k, x: k.layers.Softmax(axis=None)(x), "float32", "name the axes"),
        (lambda k, x: k.layers.Rescaling(2.5, dtype="int32")(x), "float32", 'dtype "int32"'),
        (lambda k, x: k.layers.Flatten()(x) - 100, "uint8", "wraps"),
        (lambda k, x: k.layers.Add()([x, x]), "int8", "wraps"),
    ],
)
def test_what_would_differ_is_refused(tmp_path, work, dtype, cause):
    model_of(load(3), work, dtype=dtype).save(tmp_path / "model.keras")
    assert cause in refusal("inspect", tmp_path / "model.keras")
