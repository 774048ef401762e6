"""Two small networks as .circle files, and their training by numpy, with finite differences."""

from dataclasses import dataclass

import numpy as np

from tests.product.circle import CONV, DENSE, GRU, MAX_POOL, RESHAPE, SOFTMAX, Circle, f32, i8, i32


def noise(seed, *shape):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(f32)


VALID, RELU = i8(1), i8(1)

PICTURES = Circle(
    {
        "x": (1, 5, 3, 2),
        "conv_w": noise(1, 3, 2, 2, 2),
        "conv_b": noise(2, 3),
        "conv": (1, 4, 2, 3),
        "pool": (1, 2, 1, 3),
        "shape": np.array([1, 6], i32),
        "flat": (1, 6),
        "hidden_w": noise(3, 5, 6),
        "hidden_b": noise(4, 5),
        "hidden": (1, 5),
        "last_w": noise(5, 3, 5),
        "last_b": noise(6, 3),
        "logits": (1, 3),
        "y": (1, 3),
    },
    [
        (CONV, "x conv_w conv_b", "conv", {0: VALID, 1: i32(1), 2: i32(1)}),
        (MAX_POOL, "conv", "pool", {0: VALID, 1: i32(2), 2: i32(2), 3: i32(2), 4: i32(2)}),
        (RESHAPE, "pool shape", "flat", None),
        (DENSE, "flat hidden_w hidden_b", "hidden", {0: RELU}),
        (DENSE, "hidden last_w last_b", "logits", {}),
        (SOFTMAX, "logits", "y", {0: f32(1)}),
    ],
    ["x"],
)

# Its state is an input, its dense layers share a bias, and it gives logits.
SEQUENCES = Circle(
    {
        "x": (4, 1, 2),
        "state": (1, 3),
        "gru_w": noise(7, 9, 2),
        "gru_b": noise(8, 9),
        "gru_u": noise(9, 9, 3),
        "gru_c": noise(10, 9),
        "gru": (1, 1, 3),
        "first_w": noise(11, 4, 3),
        "both_b": noise(12, 4),
        "first": (1, 4),
        "second_w": noise(13, 4, 4),
        "y": (1, 4),
    },
    [
        (GRU, "x gru_w gru_b gru_u gru_c state", "gru", {}),
        (DENSE, "gru first_w both_b", "first", {}),
        (DENSE, "first second_w both_b", "y", {}),
    ],
    ["x", "state"],
)


def softmax(y):
    return np.exp(y) / np.exp(y).sum(-1, keepdims=True)


def pictures(w, x):
    windows = np.lib.stride_tricks.sliding_window_view(x, (2, 2), (1, 2))
    conv = np.einsum("nhwcij,oijc->nhwo", windows, w["conv_w"]) + w["conv_b"]
    flat = conv.reshape(len(x), 2, 4, 3).max(2).reshape(len(x), 6)
    hidden = np.maximum(flat @ w["hidden_w"].T + w["hidden_b"], 0)
    return softmax(hidden @ w["last_w"].T + w["last_b"])


def sequences(w, x, state):
    for step in x.reshape(len(state), 4, 2).swapaxes(0, 1):
        a = np.split(step @ w["gru_w"].T + w["gru_b"], 3, 1)
        b = np.split(state @ w["gru_u"].T + w["gru_c"], 3, 1)
        keep, reset = (1 / (1 + np.exp(-a[i] - b[i])) for i in (0, 1))
        state = keep * state + (1 - keep) * np.tanh(a[2] + reset * b[2])
    return (state @ w["first_w"].T + w["both_b"]) @ w["second_w"].T + w["both_b"]


@dataclass
class Reference:
    """Trains by the formulas of Keras. The names of the tensors that learn start with `learn`."""

    forward: object
    weights: dict
    rate: float = 0.1
    adam: tuple = ()
    loss: str = "categorical"
    reduction: str = "mean"
    from_logits: bool = False
    learn: tuple = ("",)
    step: int = 0

    def __post_init__(self):
        self.weights = {name: w.astype(float) for name, w in self.weights.items()}
        self.m, self.v = ({name: 0 * w for name, w in self.weights.items()} for _ in "mv")

    def assess(self, inputs, expected):
        y = self.forward(self.weights, *inputs)
        y = softmax(y) if self.from_logits else y
        each = (
            ((y - expected) ** 2).mean(1) if self.loss == "mse" else -(expected * np.log(y)).sum(1)
        )
        return getattr(each, self.reduction)()

    def gradient(self, w, *batch):
        result = 0 * w
        for index, value in np.ndenumerate(w.copy()):
            for sign in 1, -1:
                w[index] = value + sign * 1e-6
                result[index] += sign * self.assess(*batch) / 2e-6
            w[index] = value
        return result

    def train(self, *batch):
        """Return the loss before the update."""
        loss = self.assess(*batch)
        self.step += 1
        learning = {name: w for name, w in self.weights.items() if name.startswith(self.learn)}
        for name, g in {name: self.gradient(w, *batch) for name, w in learning.items()}.items():
            if self.adam:
                beta1, beta2, epsilon = self.adam
                self.m[name] += (g - self.m[name]) * (1 - beta1)
                self.v[name] += (g * g - self.v[name]) * (1 - beta2)
                correction = np.sqrt(1 - beta2**self.step) / (1 - beta1**self.step)
                g = correction * self.m[name] / (np.sqrt(self.v[name]) + epsilon)
            self.weights[name] -= self.rate * g
        return loss
