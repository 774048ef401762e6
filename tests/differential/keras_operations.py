"""Steps that add functions of keras.ops. They leave the batch axis alone."""

import math

import numpy as np

from tests.differential.keras_network import step

SMOOTH = (
    *("abs", "absolute", "arctan", "copy", "cos", "erf", "exp", "hard_sigmoid", "hard_silu"),
    *("hard_tanh", "log_sigmoid", "negative", "relu", "relu6", "selu", "sigmoid", "silu", "sin"),
    *("softplus", "softsign", "sparse_plus", "sparse_sigmoid", "square", "stop_gradient", "tan"),
    *("tanh", "tanh_shrink", "convert_to_tensor"),
)
OF_POSITIVE = ("log", "log10", "log1p", "log2", "reciprocal", "rsqrt", "sqrt")
WITH_NUMBER = ("celu", "elu", "hard_shrink", "leaky_relu", "soft_shrink", "squareplus")
COMPARISONS = ("equal", "greater", "greater_equal", "less", "less_equal", "not_equal")
REDUCTIONS = ("amax", "amin", "logsumexp", "max", "mean", "min", "prod", "std", "sum", "var")


def operation(*ranks):
    """Register `add(g, ops, x)`."""
    return lambda add: step(*ranks, since=3)(lambda g, x: add(g, g.k.ops, x))


def _function(g, *names):
    return getattr(g.k.ops, g.one_of(*names))


def _second(g, x):
    """A tensor, a number or an array that broadcasts to `x`."""
    kind = g.between(0, 3)
    if kind == 0:
        return g.rng.uniform(-2, 2, x.shape[g.axis(x) :]).astype(np.float32)
    return g.one_of(2, g.number(-2, 2)) if kind == 1 else g.like(x)


def _truth(g, ops, x):
    if g.chance(0.3):
        return _function(g, *COMPARISONS)(ops.cast(g.mixed(x) * 3, "int32"), g.between(-1, 1))
    return _function(g, *COMPARISONS[1:5])(g.mixed(x), _second(g, x))


@operation()
def smooth_function(g, ops, x):
    return _function(g, *SMOOTH)(x)


@operation()
def function_of_positive(g, ops, x):
    positive = ops.abs(x) + 0.25
    if g.chance(0.3):
        return ops.power(positive, g.one_of(2, 3, 0.5, -1.5, ops.tanh(x)))
    return _function(g, *OF_POSITIVE)(positive)


@operation()
def function_with_options(g, ops, x):
    return g.one_of(
        lambda: _function(g, *WITH_NUMBER)(x, g.number(0.1, 2)),
        lambda: _function(g, "softmax", "log_softmax", "sparsemax")(x, g.axis(x)),
        lambda: ops.gelu(x, g.chance()),
        lambda: ops.glu(g.mixed(x, 4)),
        lambda: ops.threshold(x, 0.123, g.number(-1, 1)),
        lambda: ops.clip(x, g.one_of(-0.5, -math.inf, 0), g.one_of(0.75, math.inf)),
        lambda: ops.normalize(g.mixed(x), g.axis(x)),
        lambda: g.k.activations.relu(x, 0.1, g.one_of(None, 1.0)),
        lambda: g.n.Activation(_function(g, "gelu", "silu", "leaky_relu"))(x),
        lambda: x * _function(g, "ones_like", "zeros_like")(x) + x,
    )()


@operation()
def rounding(g, ops, x):
    y = g.mixed(x) * 3
    if g.chance():
        return _function(g, "ceil", "floor", "round", "sign")(y)
    if g.chance():
        return _function(g, "floor_divide", "mod")(y, g.one_of(0.7, -1.3))
    return ops.cast(ops.cast(y, g.one_of("int32", "int64", "bool")), "float32")


@operation()
def arithmetic(g, ops, x):
    if g.chance(0.3):
        return _function(g, "divide", "true_divide", "divide_no_nan")(_second(g, x), x * x + 0.5)
    function = _function(g, "add", "subtract", "multiply", "maximum", "minimum")
    return function(x, _second(g, x)) if g.chance() else function(_second(g, x), x)


@operation()
def whole_numbers(g, ops, x):
    whole = ops.cast(g.mixed(x) * 8, "int32")
    names = ("add", "subtract", "multiply", "maximum", "minimum", "mod", "floor_divide")
    y = g.one_of(
        lambda: _function(g, *names)(whole, g.one_of(3, -2)),
        lambda: _function(g, "abs", "negative", "sign", "square")(whole),
        lambda: _function(g, "sum", "max", "min")(whole, g.axis(x), keepdims=True),
        lambda: ops.cumsum(whole, g.axis(x)),
        lambda: ops.clip(whole, -2, 3),
    )()
    g.outputs.append(y)
    return ops.cast(y, "float32") * 0.125


@operation()
def choice(g, ops, x):
    truth = _truth(g, ops, x)
    truth = g.one_of(
        lambda: truth,
        lambda: ops.logical_not(truth),
        lambda: _function(g, "logical_and", "logical_or", "logical_xor")(truth, _truth(g, ops, x)),
        lambda: _function(g, "any", "all")(truth, g.axis(x), keepdims=True),
        lambda: ops.flip(truth, g.axis(x)),
    )()
    if g.chance(0.3):
        g.outputs.append(g.one_of(truth, ops.sum(truth, -1)))
    return ops.where(truth, x, _second(g, x)) if g.chance() else ops.cast(truth, "float32") * x


@operation()
def reduction(g, ops, x):
    axes, keep = g.one_of(g.axis(x), tuple(g.axes(x))), g.chance()
    return g.one_of(
        *[lambda: _function(g, *REDUCTIONS)(x, axes, keepdims=keep)] * 5,
        lambda: _function(g, *REDUCTIONS)(x, keepdims=True),
        lambda: ops.moments(x, g.axes(x), keep),
        lambda: ops.norm(x, g.one_of(None, 1, 2), g.axis(x), keep),
        lambda: ops.cumsum(x, g.axis(x)),
    )()


@operation()
def indices(g, ops, x):
    axis = g.axis(x)
    best = _function(g, "argmax", "argmin")(g.mixed(x), axis, keepdims=True)
    if g.chance():
        g.outputs.append(g.one_of(best, ops.cast(best, "int64")))
    listed = g.rng.integers(-x.shape[axis], x.shape[axis], g.one_of((3,), (2, 2))).astype(np.int32)
    return g.one_of(
        lambda: ops.take_along_axis(x, best, axis),
        lambda: ops.take(x, ops.ravel(ops.argmax(g.input((2, x.shape[axis])), -1)), axis),
        lambda: ops.take(x, listed, axis),
        lambda: ops.one_hot(best, x.shape[axis], axis=g.one_of(-1, 1)),
    )()


@operation(2, 3, 4)
def product(g, ops, x):
    matrix = g.rng.uniform(-1, 1, (x.shape[-1], 3)).astype(np.float32)
    if len(x.shape) == 2 or g.chance(0.3):
        return _function(g, "matmul", "dot")(x, matrix)
    return ops.matmul(x, ops.swapaxes(g.like(x), -1, -2))


@operation(3)
def einsum(g, ops, x):
    equation = g.one_of("abc,adc->abd", "abc,abc->ac", "abc,ade->acd", "...c,...c->...", "abc,abd")
    if "->" not in equation:
        return ops.expand_dims(ops.einsum(equation, x, g.like(x)), 0)
    return ops.einsum(equation, x, g.like(x))


@operation()
def reordering(g, ops, x):
    order = [0, *(int(axis) + 1 for axis in g.rng.permutation(len(x.shape) - 1))]
    return g.one_of(
        lambda: ops.transpose(x, order),
        lambda: _function(g, "swapaxes", "moveaxis")(x, g.axis(x), g.axis(x)),
        lambda: ops.reshape(x, (1, g.divisor(math.prod(x.shape[1:])), -1)),
        lambda: ops.squeeze(ops.expand_dims(ops.expand_dims(x, -1), 1), -1),
        lambda: ops.flip(x, g.axis(x)),
        lambda: ops.roll(x, g.between(-9, 9), g.axis(x)),
    )()


@operation()
def repetition(g, ops, x):
    axis = g.axis(x)
    mode = g.one_of("constant", "reflect", "symmetric")
    cells = [
        (0, 0),
        *((g.between(0, min(n - 1, 2)), g.between(0, min(n - 1, 1))) for n in x.shape[1:]),
    ]
    return g.one_of(
        lambda: ops.tile(x, [1, *(g.between(1, 2) for _ in x.shape[1:])]),
        lambda: ops.repeat(x, g.between(1, 3), axis),
        lambda: ops.broadcast_to(ops.expand_dims(x, 1), (1, 2, *x.shape[1:])),
        lambda: ops.pad(x, cells, mode, g.number(-1, 1) if mode == "constant" else None),
        lambda: _function(g, "concatenate", "stack")([x, g.like(x)], axis),
    )()


@operation()
def parts(g, ops, x):
    axis = g.axis(x)
    size = x.shape[axis]
    start = g.between(0, size - 1)
    item = g.one_of(slice(start, None, g.between(1, 2)), slice(None, None, -1), start - size)
    key = (*[slice(None)] * (axis % len(x.shape)), item, *g.one_of((), (None,), (..., None)))
    return g.one_of(
        *[lambda: x[key]] * 2,
        lambda: ops.split(x, min(g.divisor(size), 1 if size > 6 else size), axis),
        lambda: ops.split(x, [start], axis) if start > 0 else x * 2,
        lambda: ops.unstack(x, axis=axis)[:3],
        lambda: ops.slice(x, [0] * (len(x.shape) - 1) + [x.shape[-1] - 1], [*x.shape[:-1], 1]),
    )()


@operation(4)
def picture(g, ops, x):
    size = (2 * g.between(1, 3), 2 * g.between(1, 3))
    if g.chance():
        return ops.space_to_depth(ops.image.resize(x, size, g.one_of("nearest", "bilinear")), 2)
    return ops.depth_to_space(g.mixed(x, 8), 2)
