"""What Keras does that a layer's options do not show: it runs right, or is refused."""

import json

import numpy as np
import pytest

from tests.differential.runner import check
from tests.fixtures.make.frameworks.keras import load, record
from tests.fixtures.make.recording import FLOAT
from tests.product.test_biases import biases_checkpoint, exported, values
from tests.toolchain import kilonet, refusal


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


def difference(k, ports=list):
    """A model whose inputs are not in the order of their names."""
    gyro, accel = k.Input((4, 3), name="gyro"), k.Input((4, 3), name="accel")
    inputs = [gyro, accel] if ports is list else {"p": accel, "q": gyro}
    return k.Model(inputs, gyro - accel)


def by_keys(k, x):
    return k.Sequential([k.Model(x, {"gyro": x * 3, "accel": x * x}), difference(k)])(x)


def normalised(axis, mean):
    return lambda k, x: k.layers.Normalization(axis, mean=mean, variance=np.square(mean))(x)


RIGHT = {
    "dict_for_a_list": [lambda k, x: difference(k)({"gyro": x * 3, "accel": x * x})],
    "dict_with_more": [lambda k, x: difference(k, dict)({"a": x + 1, "p": x * 3, "q": x * x})],
    "dict_in_a_sequential": [by_keys],
    "mean_of_two_axes": [normalised((2, 1), np.arange(1.0, 13).reshape(4, 3))],
    "mean_of_the_last": [normalised((1, 2), np.arange(1.0, 4))],
    "mean_of_the_first": [normalised((1, 2), np.arange(1.0, 5)[:, None])],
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


def variance_of(value):
    return lambda k, x: k.layers.Normalization(
        mean=[0, 0, 0], variance=[1, value, 1], name="spoilt"
    )(x)


def stateful_twice(k, x):
    layer = k.layers.GRU(3, stateful=True, return_sequences=True)
    return layer(layer(x))


@pytest.mark.parametrize(
    ("work", "dtype", "cause"),
    [
        (own_softmax, "float32", "Python code"),
        (variance_of(-1), "float32", '"spoilt"): its constant "spoilt" is NaN'),
        (variance_of(np.nan), "float32", '"spoilt"): its constant "spoilt" is NaN'),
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


@pytest.mark.parametrize("name", ["Softmax", "Attention", "LeakyReLU", "Dropout", "Dense"])
def test_a_users_class_in_an_h5_file_is_not_taken_for_that_of_keras(tmp_path, name):
    k = load(3)
    own = type(name, (k.layers.Layer,), {"call": lambda _, x: x * 2})
    model_of(k, lambda _, x: own()(x)).save(tmp_path / "model.h5")
    assert "Python code" in refusal("inspect", tmp_path / "model.h5")


def test_the_keys_of_a_dict_name_the_ports_too(tmp_path):
    difference(load(3), dict).save(tmp_path / "model.keras")
    listed = json.loads(
        kilonet("inspect", tmp_path / "model.keras", "--json", "--input-shape=q=2,4,3")
    )
    assert {port["name"]: port["shape"][0] for port in listed["inputs"]} == {"accel": 1, "gyro": 2}


def test_layers_without_a_bias_learn_one_that_keras_can_take(tmp_path):
    k = load(3)

    def network(bias):
        layers = [
            k.Input((4, 3)),
            k.layers.SeparableConv1D(2, 2, use_bias=bias, activation="tanh", name="separable"),
            k.layers.GRU(2, use_bias=bias, name="gru"),
            k.layers.Dense(2, use_bias=False, name="dense"),
            k.layers.BatchNormalization(name="norm", gamma_initializer="uniform"),
        ]
        return k.Sequential(layers)

    plain, biased = network(bias=False), network(bias=True)
    plain.save(tmp_path / "model.keras")
    learnt = values(16)
    biases_checkpoint(tmp_path / "model.keras", learnt)
    arrays = dict(np.load(exported(tmp_path / "model.keras", "out.npz")))
    assert list(arrays) == ["separable/2", "gru/2", "norm/1"]
    assert np.array_equal(np.append(arrays["separable/2"], arrays["gru/2"]), learnt[:14])
    for old, new in zip(plain.layers, biased.layers, strict=True):
        weights = dict(enumerate(old.get_weights()))
        new.set_weights(
            [arrays.get(f"{new.name}/{i}", weights.get(i)) for i in range(len(new.weights))]
        )
    norm, sums = plain.get_layer("norm"), values(5, 2)
    np.testing.assert_allclose(biased.get_layer("norm")(sums), norm(sums + learnt[14:]), atol=1e-6)
