"""Small models of the kinds that are hard to quantise, each trained on data that is drawn here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers, ops
from numpy.typing import NDArray

Array = NDArray[Any]
Random = np.random.Generator
SAMPLES = 3000


@dataclass
class Task:
    x: Array
    y: Array
    stack: list[Any]
    loss: str = "sparse_categorical_crossentropy"
    epochs: int = 12
    # Undoes the scaling of the targets, after training.
    last: Callable[[Any], Any] = lambda values: values

    def trained(self) -> Any:
        values = first = keras.Input(self.x.shape[1:])
        for layer in self.stack:
            values = layer(values)
        model = keras.Model(first, values)
        model.compile(keras.optimizers.Adam(0.005), self.loss)
        model.fit(self.x, self.y, batch_size=64, epochs=self.epochs, verbose=0)
        return keras.Model(first, self.last(values))


def normalised(x: Array) -> Any:
    layer = layers.Normalization()
    layer.adapt(x)
    return layer


def hidden(*units: int) -> list[Any]:
    return [layers.Dense(count, "relu") for count in units]


def classes_of(features: Array, count: int, rng: Random) -> Array:
    return np.asarray((features @ rng.normal(size=(features.shape[1], count))).argmax(1))


def tones(rng: Random, steps: int, channels: int) -> tuple[Array, Array]:
    """Noisy sines of four pitches, and the index of each one's pitch."""
    pitch = rng.integers(4, size=SAMPLES)
    speed = 0.2 + 0.12 * (pitch + rng.normal(0, 0.3, SAMPLES))
    angles = speed[:, None, None] * np.arange(steps)[:, None]
    waves = np.sin(angles + rng.uniform(0, 7, (SAMPLES, 1, channels)))
    return waves + rng.normal(0, 0.6, waves.shape), pitch


def blobs(rng: Random, size: int) -> tuple[Array, Array]:
    """Pictures from 0 to 255 of one bright spot, and its place as shares of the size."""
    place = rng.uniform(0.1, 0.9, (SAMPLES, 2))
    grid = np.moveaxis(np.mgrid[:size, :size], 0, -1) / size
    spot = np.exp(-80 * np.sum((grid - place[:, None, None]) ** 2, -1, keepdims=True))
    colour = rng.uniform(80, 200, (SAMPLES, 1, 1, 3))
    return (spot * colour + rng.uniform(0, 55, (SAMPLES, size, size, 3))).round(), place


def weather(rng: Random) -> Task:
    """Pascals, degrees, percent, metres a second and volts."""
    z = rng.normal(size=(SAMPLES, 5))
    x = z * [500, 4, 12, 0.5, 0.05] + [101_300, 20, 50, 3, 3.3]
    return Task(x, classes_of(z, 4, rng), [normalised(x), *hidden(24), layers.Dense(4, "softmax")])


def inertial_windows(rng: Random) -> Task:
    """Three axes in g with gravity on one, and three in degrees a second."""
    waves, pitch = tones(rng, 48, 6)
    x = waves * [0.05, 0.05, 0.05, 200, 200, 200] + [0, 0, 1, 0, 0, 0]
    convolutions = [layers.Conv1D(12, 5, 2, "same", activation="relu") for _ in range(2)]
    pool = layers.GlobalAveragePooling1D()
    return Task(x, pitch, [normalised(x), *convolutions, pool, layers.Dense(4, "softmax")])


def log_spectrum(rng: Random) -> Task:
    z = rng.normal(size=(SAMPLES, 24))
    stack = [lambda x: ops.log(x + 1e-6), *hidden(16), layers.Dense(4, "softmax")]
    return Task(np.exp(2.2 * z), classes_of(z, 4, rng), stack)


def log_energy(rng: Random) -> Task:
    """The logarithm is inside the model, after a filter bank that learns."""
    waves, pitch = tones(rng, 64, 1)
    energy = [layers.Conv1D(8, 15), ops.square, layers.GlobalAveragePooling1D()]
    stack = [*energy, lambda x: ops.log(x + 1e-3), layers.Dense(4, "softmax")]
    return Task(waves * np.exp(rng.normal(0, 0.5, (SAMPLES, 1, 1))), pitch, stack)


def in_units(rng: Random, means: list[float], deviations: list[float]) -> Task:
    x = rng.normal(size=(SAMPLES, 8))
    y = np.tanh(x @ rng.normal(0, 0.4, (8, len(means))))
    units = layers.Normalization(mean=means, variance=np.square(deviations), invert=True)
    return Task(x, y, [*hidden(32, 16), layers.Dense(len(means))], "mse", last=units)


def unlike_outputs(rng: Random) -> Task:
    """Revolutions a minute, a duty cycle and amperes."""
    return in_units(rng, [3000, 0.4, 12], [600, 0.2, 3])


def offset_output(rng: Random) -> Task:
    """Hectopascals."""
    return in_units(rng, [1013], [4])


def autoencoder(rng: Random) -> Task:
    x = rng.normal(size=(SAMPLES, 4)) @ rng.normal(size=(4, 32)) + np.linspace(-20, -50, 32)
    stack = [normalised(x), *hidden(24), layers.Dense(6), *hidden(24), layers.Dense(32)]
    return Task(x, x + 35, stack, "mse", 25, layers.Rescaling(1, -35))


def detector(rng: Random) -> Task:
    """For each of 4 x 4 cells, a place in pixels and two scores."""
    x, place = blobs(rng, 16)
    offset = 4 * place[:, None, None] - np.moveaxis(np.mgrid[:4, :4], 0, -1)
    inside = np.all((offset >= 0) & (offset < 1), -1, keepdims=True)
    y = np.concatenate([offset.clip(0, 1), inside, inside * (place[:, None, None, :1] > 0.5)], -1)
    body = [layers.Conv2D(12, 3, 2, "same", activation="relu") for _ in range(2)]

    def heads(features: Any) -> Any:
        box, scores = (layers.Conv2D(2, 3, 1, "same", activation="sigmoid") for _ in range(2))
        task.last = lambda _: layers.Concatenate()([320 * box.output, scores.output])
        return layers.Concatenate()([box(features), scores(features)])

    task = Task(x, y, [layers.Rescaling(1 / 255), *body, heads], "binary_crossentropy")
    return task


def attention(rng: Random) -> Task:
    x, pitch = tones(rng, 24, 3)

    def block(tokens: Any) -> Any:
        attended = layers.MultiHeadAttention(2, 8)(tokens, tokens)
        tokens = layers.LayerNormalization()(tokens + attended)
        mixed = layers.Dense(16)(layers.Dense(32, "gelu")(tokens))
        return layers.LayerNormalization()(tokens + mixed)

    pool = layers.GlobalAveragePooling1D()
    return Task(x, pitch, [layers.Conv1D(16, 6, 2), block, pool, layers.Dense(4, "softmax")])


def long_memory(rng: Random, cell: Any) -> Task:
    """The mean of 100 steps. TFLite's quantiser needs the layer unrolled."""
    x = rng.normal(size=(SAMPLES, 100, 2))
    y = 10 * x[..., :1].mean(1)
    return Task(x, y, [cell(12), layers.Dense(1)], "mse", 10)


def long_gru(rng: Random) -> Task:
    return long_memory(rng, layers.GRU)


def long_lstm(rng: Random) -> Task:
    return long_memory(rng, layers.LSTM)


def depthwise(rng: Random) -> Task:
    x, place = blobs(rng, 16)
    stack = [layers.Rescaling(1 / 127.5, -1)]
    filters = [layers.Conv2D(8, 3, 2, "same")]
    for channels in (16, 24):
        filters += [layers.DepthwiseConv2D(3, padding="same"), layers.Conv2D(channels, 1)]
    for layer in filters:
        stack += [layer, layers.BatchNormalization(momentum=0.9), layers.ReLU(6)]
    stack += [layers.AveragePooling2D(4), layers.Flatten(), layers.Dense(4, "softmax")]
    return Task(x, (place > 0.5) @ [1, 2], stack, epochs=4)


def rare_event(rng: Random) -> Task:
    """One probability, which is near 0 for most samples."""
    x = rng.normal(size=(SAMPLES, 12))
    y = np.sum(x[:, :3] ** 2, 1) > 6
    return Task(x, y, [*hidden(24, 12), layers.Dense(1, "sigmoid")], "binary_crossentropy")


TASKS: dict[str, Callable[[Random], Task]] = {
    task.__name__: task
    for task in (
        weather,
        inertial_windows,
        log_spectrum,
        log_energy,
        unlike_outputs,
        offset_output,
        autoencoder,
        detector,
        attention,
        long_gru,
        long_lstm,
        depthwise,
        rare_event,
    )
}
