"""Small ONNX models that one scale for each tensor serves badly, with their samples."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import kilonet

FLOORS = {"int16x16": 40, "int16x8": 24, "int8x8": 12, "int8": 12}


def about_the_mean(exact, given):
    """The signal to noise of columns that count together, each about its own mean."""
    exact = np.asarray(exact, float).reshape(len(exact), -1)
    noise = np.mean((np.reshape(given, exact.shape) - exact) ** 2, 0)
    return 10 * np.log10(exact.var(0).sum() / noise.sum())


@dataclass
class Hard:
    model: Path
    calibration: Path
    unseen: Path

    def exact(self):
        session = onnxruntime.InferenceSession(self.model)
        return np.array([session.run(None, {"x": x[None]})[0][0] for x in np.load(self.unseen)])

    def options(self, *more):
        return [*more, "--calibration", self.calibration]

    def given(self, *options):
        out = self.model.with_name("y.npy")
        kilonet(
            "run", self.model, "--input", self.unseen, "--real", "-o", out, *self.options(*options)
        )
        return np.load(out)[:, 0]

    def report(self, verb, *options):
        return json.loads(kilonet(verb, self.model, "--json", *self.options(*options)))


def hard(folder, nodes, samples, **constants):
    """The first 300 samples calibrate, and the rest are unseen."""
    folder.mkdir(exist_ok=True)
    constants = {name: np.asarray(value, np.float32) for name, value in constants.items()}
    whole = graph(nodes, [port("x", (1, *samples.shape[1:]))], **constants)
    np.save(folder / "calibration.npy", samples[:300].astype(np.float32))
    np.save(folder / "unseen.npy", samples[300:].astype(np.float32))
    model = saved(folder / "model.onnx", whole)
    return Hard(model, folder / "calibration.npy", folder / "unseen.npy")


def step(kind, inputs, output, **attributes):
    return node(kind, inputs.split(), [output], name=output, **attributes)


def perceptron(source, result, rng, sizes):
    nodes = [
        step("MatMul", f"{source} w1", "hidden"),
        step("Relu", "hidden", "relu"),
        step("MatMul", "relu w2", result),
    ]
    weights = [
        rng.normal(0, 1.5 / np.sqrt(rows), (rows, columns))
        for rows, columns in zip(sizes, sizes[1:])
    ]
    return nodes, dict(zip(["w1", "w2"], weights))


def sensors(folder, seed=0):
    """Pascals, degrees and volts, to three classes."""
    rng = np.random.default_rng(seed)
    mean, deviation = np.array([101_300 + 40 * seed, 20, 3.3]), np.array([500, 4, 0.05])
    nodes, weights = perceptron("z", "logits", rng, [3, 12, 3])
    nodes = [step("Sub", "x mean", "centred"), step("Div", "centred deviation", "z"), *nodes]
    nodes += [step("Softmax", "logits", "y")]
    samples = mean + deviation * rng.normal(size=(500, 3))
    return hard(folder, nodes, samples, mean=mean, deviation=deviation, **weights)


def windows(folder):
    """Channels first, normalised before a convolution that pads with zeros."""
    rng = np.random.default_rng(0)
    mean, deviation = np.array([[[1], [0], [900]]]), np.array([[[0.01], [200], [5]]])
    nodes = [
        step("Sub", "x mean", "centred"),
        step("Div", "centred deviation", "z"),
        step("Conv", "z w", "y", pads=[2, 0]),
    ]
    samples = mean + deviation * rng.normal(size=(400, 3, 8))
    return hard(
        folder, nodes, samples, mean=mean, deviation=deviation, w=rng.normal(size=(2, 3, 3))
    )


def spectrum(folder):
    """The logarithm of energies that span six decades."""
    rng = np.random.default_rng(0)
    nodes, weights = perceptron("log", "logits", rng, [8, 12, 3])
    nodes = [step("Add", "x tiny", "floor"), step("Log", "floor", "log"), *nodes]
    nodes += [step("Softmax", "logits", "y")]
    return hard(folder, nodes, np.exp(2.4 * rng.normal(size=(500, 8))), tiny=1e-6, **weights)


def regression(folder, means=(2000, 0.5, 1013), deviations=(300, 0.1, 3), seed=0):
    rng = np.random.default_rng(seed)
    nodes, weights = perceptron("x", "z", rng, [4, 12, len(means)])
    nodes += [step("Mul", "z deviations", "scaled"), step("Add", "scaled means", "y")]
    samples = rng.uniform(-2, 2, (500, 4))
    return hard(folder, nodes, samples, means=means, deviations=deviations, **weights)


def detector(folder):
    """For each cell, channels first: two places in pixels, a size, and two scores."""
    rng = np.random.default_rng(0)
    nodes = [
        step("Conv", "x for_places", "place_logits"),
        step("Sigmoid", "place_logits", "places"),
        step("Mul", "places pixels", "boxes"),
        step("Conv", "x for_sizes", "sizes"),
        step("Softplus", "sizes", "positive"),
        step("Conv", "x for_scores prior", "score_logits"),
        step("Sigmoid", "score_logits", "scores"),
        step("Concat", "boxes positive scores", "y", axis=1),
    ]
    heads = {"for_places": (2, 0.4), "for_sizes": (1, 30), "for_scores": (2, 0.4)}
    weights = {name: rng.normal(0, size, (count, 6, 1, 1)) for name, (count, size) in heads.items()}
    samples = rng.normal(size=(350, 6, 3, 3))
    return hard(folder, nodes, samples, pixels=320, prior=[-3, -3], **weights)


def slow_memory(folder, kind, steps=400):
    """A recurrent layer whose state forgets a four-hundredth in each step."""
    rng, units = np.random.default_rng(0), 4
    biases = {"GRU": [6, 0, 0], "LSTM": [-6, 2, 6, 0]}[kind]
    gates = len(biases)
    nodes = [
        step("Transpose", "x", "time_first", perm=[1, 0, 2]),
        node(kind, ["time_first", "w", "r", "b"], ["", "last"], hidden_size=units),
        step("Flatten", "last", "y"),
    ]
    constants = {
        "w": rng.normal(0, 0.5, (1, gates * units, 2)),
        "r": rng.normal(0, 0.2, (1, gates * units, units)),
        "b": [np.concatenate([np.repeat(biases, units), np.zeros(gates * units)])],
    }
    samples = rng.normal(size=(330, steps, 2)) + rng.normal(0, 0.3, (330, 1, 2))
    return hard(folder, nodes, samples, **constants)
