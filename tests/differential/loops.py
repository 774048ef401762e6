"""ONNX loops with random bodies, and recurrent cells as loose operators in every usual form."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tests.fixtures.make.frameworks.onnx import run
from tests.fixtures.make.recording import Recording, random_frames, random_weights


class Scope:
    """The nodes of a graph. Its constants are Constant nodes, as a body may have them."""

    def __init__(self, rng, prefix):
        self.rng, self.prefix, self.nodes = rng, prefix, []

    def multi(self, count, op, *inputs, **attributes):
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        outputs = [f"{self.prefix}{len(self.nodes)}_{index}" for index in range(count)]
        self.nodes.append(helper.make_node(op, names, outputs, **attributes))
        return outputs

    def __call__(self, op, *inputs, **attributes):
        return self.multi(1, op, *inputs, **attributes)[0]

    def constant(self, value):
        data = np.asarray(value)
        data = data.astype(np.float32) if data.dtype.kind == "f" else data
        return self("Constant", value=numpy_helper.from_array(data))

    def either_order(self, op, a, b):
        return self(op, a, b) if self.rng.integers(2) else self(op, b, a)

    def graph(self, inputs, outputs):
        results = [port(self("Identity", y), kind) for y, kind in outputs]
        return helper.make_graph(self.nodes, self.prefix, inputs, results)


def port(name, kind=TensorProto.FLOAT, shape=None):
    return helper.make_tensor_value_info(name, kind, shape)


def pick(rng, items):
    return items[rng.integers(len(items))]


def random_body(rng, batch, width, carried):
    """Return what makes a round from the scope, its input and the carried values."""
    recipe = [
        (rng.integers(7), rng.integers(99, size=2), random_weights(rng, (width, width), width))
        for _ in range(rng.integers(1, 6))
    ]
    choices = rng.integers(99, size=carried + 2)

    def one_round(s, x, states):
        values = [*states, x]
        for kind, (first, second), weights in recipe:
            a, b = values[first % len(values)], values[second % len(values)]
            if kind < 3:
                values.append(s("Tanh", s(("Add", "Mul", "Sub")[kind], a, b)))
            elif kind < 5:
                values.append(s("Add", s("MatMul", a, weights), x))
            elif kind == 5:
                values.append(s("Reshape", s("Reshape", a, [-1]), [batch, width]))
            else:
                values.append(s("Slice", s("Concat", a, b, axis=0), [1], [batch + 1]))
        # Any value may be carried or listed, so states also swap and pass through.
        chosen = [values[-1 - choice % len(values)] for choice in choices]
        return [values[-1], *chosen[1:carried]], chosen[carried:]

    return one_round


def random_cell(rng, width, is_lstm):
    gates = 4 if is_lstm else 3
    own, recalled = (random_weights(rng, (width, gates * width), width) for _ in range(2))
    biases = [random_weights(rng, (gates * width,)) * rng.integers(2) for _ in range(2)]
    form, joins, resets_first, is_hard = rng.integers((4, 2, 2, 2))

    def one_round(s, x, states):
        def gate(value):
            return s("HardSigmoid" if is_hard else "Sigmoid", value)

        def split(value):
            return s.multi(gates, "Split", value, axis=1)

        h = states[0]
        fresh = s("Add", s("MatMul", x, own), biases[0])
        old = s("Gemm", h, recalled, biases[1])
        if is_lstm:
            both = s("Gemm", s("Concat", x, h, axis=1), np.vstack([own, recalled]), biases[0])
            i, f, g, o = split(both if joins else s.either_order("Add", fresh, old))
            learnt = s.either_order("Mul", gate(i), s("Tanh", g))
            c = s.either_order("Add", s.either_order("Mul", gate(f), states[1]), learnt)
            h = s.either_order("Mul", gate(o), s("Tanh", c))
            return [h, c], [h, c if form == 0 else h]
        (xr, xz, xn), (hr, hz, hn) = split(fresh), split(old)
        r, z = gate(s("Add", xr, hr)), gate(s("Add", xz, hz))
        reset = (
            s("MatMul", s("Mul", r, h), recalled[:, -width:]) if resets_first else s("Mul", r, hn)
        )
        n = s("Tanh", s.either_order("Add", xn, reset))
        a, b = (h, n) if form % 2 else (n, h)
        if form < 2:
            h = s.either_order("Add", s.either_order("Mul", z, a), s("Mul", s("Sub", 1.0, z), b))
        else:
            h = s.either_order("Add", b, s.either_order("Mul", z, s("Sub", a, b)))
        return [h], [h, h]

    return one_round


def as_loop(s, one_round, steps, states, backward):
    body = Scope(s.rng, f"body{len(s.nodes)}_")
    names = [f"{body.prefix}{name}" for name in ("time", "go", *range(len(states)))]
    time = body("Sub", steps["count"] - 1, names[0]) if backward else names[0]
    x = body("Gather", steps["name"], time)
    if s.rng.integers(4) == 0:
        x = body("Add", x, body("Gather", random_weights(s.rng, (steps["count"], 1)), time))
    after, listed = one_round(body, x, names[2:])
    inputs = [
        port(names[0], TensorProto.INT64, []),
        port(names[1], TensorProto.BOOL, []),
        *map(port, names[2:]),
    ]
    outputs = [(names[1], TensorProto.BOOL), *((y, TensorProto.FLOAT) for y in after + listed)]
    graph = body.graph(inputs, outputs)
    return s.multi(len(after) + 2, "Loop", steps["count"], True, *states, body=graph)


def unrolled(s, one_round, steps, states, backward):
    lists = [], []
    for time in range(steps["count"])[:: -1 if backward else 1]:
        states, listed = one_round(s, s("Gather", steps["name"], time), states)
        for items, item in zip(lists, listed, strict=True):
            items.append(s("Unsqueeze", item, [0]))
    return [*states, *(s("Concat", *items, axis=0) for items in lists)]


def generate(rng):
    count, batch, width = (int(size) for size in rng.integers((1, 1, 2), (10, 3, 5)))
    s = Scope(rng, "main")
    shapes = {"x": (count, batch, width), "start": (batch, width)}
    steps = {"name": "x", "count": count}
    outputs = [s("Neg", "start")]
    for _ in range(rng.integers(1, 3)):
        kind = rng.integers(4)
        carried = kind + 1 if kind < 2 else int(rng.integers(1, 4))
        one_round = (
            random_cell(rng, width, kind == 1)
            if kind < 2
            else random_body(rng, batch, width, carried)
        )
        starts = ["start", np.zeros((batch, width)), random_weights(rng, (batch, width))]
        states = [
            start if isinstance(start, str) else s.constant(start)
            for start in (pick(rng, starts) for _ in range(carried))
        ]
        results = pick(rng, [as_loop, as_loop, unrolled])(
            s, one_round, steps, states, rng.integers(3) == 0
        )
        outputs += [y for y in results if rng.integers(2)]
        steps = {"name": results[-1], "count": count}
    outputs.append(results[0])
    inputs = [port(name, shape=shape) for name, shape in shapes.items()]
    graph = s.graph(inputs, [(y, TensorProto.FLOAT) for y in outputs])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    frames = [random_frames(rng, shape, 2) for shape in shapes.values()]
    return Recording({"model.onnx": model.SerializeToString()}, frames, run(model, frames))
