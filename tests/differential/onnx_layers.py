"""Random ONNX layers. Each takes a network and a float tensor of it, and returns its result.

A layer need not suit its tensor: the network drops those that ONNX Runtime refuses.
"""

import numpy as np

from tests.fixtures.make.recording import random_weights

FUNCTIONS = "Relu LeakyRelu Sigmoid Tanh HardSigmoid HardSwish Elu Selu Softplus Softsign Abs Neg"
RARE_FUNCTIONS = "Sin Cos Atan Erf Exp Floor Ceil Round Sign Mish Gelu Sinh Cosh Shrink Celu"
REDUCTIONS = "Mean Sum Max Min Prod L1 L2 SumSquare LogSumExp"
TRANSFORMS = "half_pixel asymmetric align_corners pytorch_half_pixel"


def window(net, x):
    spatial = len(net.shape(x)) - 2
    sizes = net.integers(1, 3, spatial)
    options = {"kernel_shape": sizes, "strides": net.integers(1, 2, spatial)}
    if net.chance(0.25):
        return options | {"auto_pad": net.pick("SAME_UPPER SAME_LOWER VALID")}
    if net.chance(0.3):
        options["dilations"] = net.integers(1, 3, spatial)
    return options | {"pads": [net.integer(0, size - 1) for size in 2 * sizes]}


def weights(net, *shape):
    return random_weights(net.rng, shape, max(np.prod(shape[1:]), 1))


def bias(net, count):
    return [net.weights(count)] if net.chance(0.8) else []


def groups_of(net, channels):
    return net.pick([1, 1, channels, *(n for n in (2, 3) if channels % n == 0)])


def conv(net, x):
    channels, options = net.shape(x)[1], window(net, x)
    groups = groups_of(net, channels)
    count = groups * net.integer(1, 8 if groups == 1 else 2)
    kernel = weights(net, count, channels // groups, *options["kernel_shape"])
    return net.op("Conv", x, kernel, *bias(net, count), group=groups, **options)


def transposed_conv(net, x):
    if len(net.shape(x)) > 4:
        return conv(net, x)
    channels, options = net.shape(x)[1], window(net, x)
    groups, each = groups_of(net, channels), net.integer(1, 3)
    if "pads" in options:
        options["output_padding"] = [net.integer(0, stride - 1) for stride in options["strides"]]
    else:  # ONNX Runtime gives a kernel under its stride a shorter output than the standard does.
        options["strides"] = list(map(min, options["strides"], options["kernel_shape"]))
    kernel = weights(net, channels, each, *options["kernel_shape"])
    return net.op("ConvTranspose", x, kernel, *bias(net, groups * each), group=groups, **options)


def pool(net, x):
    options = window(net, x)
    if "pads" in options:
        options["ceil_mode"] = net.integer(0, 1)
    else:  # Likewise, it pads by a negative count.
        options["strides"] = list(map(min, options["strides"], options["kernel_shape"]))
    spans = np.subtract(options["kernel_shape"], 1) * options.get("dilations", 1) + 1
    if any(spans > net.shape(x)[2:]):
        return net.op(net.pick("GlobalAveragePool GlobalMaxPool"), x)
    if net.chance(0.5):
        return net.op("MaxPool", x, **options)
    counts_padding = net.integer(0, 1)
    if counts_padding and "dilations" in options:  # The standard and the runtime differ there.
        options["ceil_mode"] = 0
    return net.op("AveragePool", x, count_include_pad=counts_padding, **options)


def dense(net, x):
    count = net.integer(1, 9)
    if net.chance(0.5):
        y = net.op("MatMul", x, weights(net, count, net.shape(x)[-1]).T)
        return net.op("Add", y, net.weights(count)) if net.chance(0.6) else y
    matrix, turned = weights(net, count, int(np.prod(net.shape(x)[1:]))), net.integer(0, 1)
    operands = net.op("Flatten", x), matrix if turned else matrix.T, *bias(net, count)
    return net.op("Gemm", *operands, transB=turned)


def activation(net, x):
    if net.chance(0.1):
        return net.op("PRelu", x, net.weights(net.shape(x)[-1]))
    if net.chance(0.3):
        return net.op("Clip", x, net.pick([0.0, -0.5]), net.pick([6.0, 0.75]))
    return net.op(net.pick(["Relu", net.pick(FUNCTIONS)]), x)


def partner(net, x):
    """Return a tensor that broadcasts to `x`: one of the network's, or a constant."""
    shape = net.shape(x)
    others = [y for y in net.tensors if y != x and net.shape(y) == shape]
    if others and net.chance(0.7):
        return net.pick(others)
    sizes = [size if net.chance(0.5) else 1 for size in shape]
    return net.weights(*sizes[net.integer(0, len(shape)) :])


def arithmetic(net, x):
    operands = [x, partner(net, x)][:: net.pick([1, -1])]
    return net.op(net.pick("Add Add Sub Mul Mul Max Min"), *operands)


def rearrange(net, x):
    shape = net.shape(x)
    if net.chance(0.5):
        return net.op("Transpose", x, perm=net.rng.permutation(len(shape)).tolist())
    if len(shape) < 4 and net.chance(0.5):
        return net.op("Unsqueeze", x, [net.axis(x)])
    return net.op("Reshape", x, [0] * net.integer(1, len(shape) - 1) + [-1])


def cut(net, x):
    axis = net.axis(x)
    size = net.shape(x)[axis]
    if net.chance(0.3):
        return net.op("Gather", x, net.integers(-size, size - 1, net.integer(1, 4)), axis=axis)
    if size > 1 and net.chance(0.3):
        first = net.integer(1, size - 1)
        return net.pick(net.multi(2, "Split", x, [first, size - first], axis=axis))
    step = net.pick([1, 1, 2, -1])
    return net.op("Slice", x, [net.integer(-size, size - 1)], [99 * step], [axis], [step])


def join(net, x):
    others = [y for y in net.tensors if net.shape(y) == net.shape(x)]
    return net.op("Concat", x, net.pick(others), axis=net.axis(x))


def pad(net, x):
    cells = [net.integer(0, min(size - 1, 2)) for size in 2 * net.shape(x)]
    mode = net.pick("constant constant edge reflect wrap")
    return net.op("Pad", x, cells, *([0.25] if net.chance(0.3) else []), mode=mode)


def resize(net, x):
    spatial = len(net.shape(x)) - 2
    options = {
        "mode": net.pick("nearest nearest linear" + " cubic" * (spatial == 2)),
        "coordinate_transformation_mode": net.pick(TRANSFORMS),
        "nearest_mode": net.pick("round_prefer_floor round_prefer_ceil floor ceil"),
    }
    scales = [1.0, 1.0, *(net.pick([0.5, 2.0, 2.0, 4.0]) for _ in range(spatial))]
    return net.op("Resize", x, "", scales, **options)


def mean(net, x):
    return net.op("GlobalAveragePool", x) if net.chance(0.5) else reduction(net, x, "Mean Sum Max")


def softmax(net, x):
    return net.op("Softmax", x, axis=net.axis(x))


def product(net, x):
    order = list(range(len(net.shape(x))))
    order[-2:] = order[:-3:-1]
    other = net.op("Tanh", x)
    return net.op("MatMul", x, net.op("Transpose", other, perm=order))


def reduction(net, x, kinds=REDUCTIONS):
    axes = sorted({net.axis(x) % len(net.shape(x)) for _ in range(2)})
    return net.op("Reduce" + net.pick(kinds), x, axes, keepdims=net.integer(0, 1))


def function(net, x):
    if net.chance(0.2):
        return net.op("Pow", net.op("Sigmoid", x), net.pick([0.5, 2.0, -1.5, partner(net, x)]))
    if net.chance(0.2):
        return net.op(net.pick("PRelu Div"), x, net.op("Exp", partner(net, x)))
    return net.op(net.pick(RARE_FUNCTIONS), x)


def normalisation(net, x):
    shape, axis = net.shape(x), net.axis(x)
    affine = [net.weights(shape[1]), net.weights(shape[1])]
    variance = net.rng.uniform(0.5, 2, shape[1])
    choices = [
        lambda: net.op("BatchNormalization", x, *affine, net.weights(shape[1]), variance),
        lambda: net.op("InstanceNormalization", x, *affine, epsilon=0.01),
        lambda: net.op(
            "GroupNormalization", x, *affine, num_groups=groups_of(net, shape[1]), epsilon=0.01
        ),
        lambda: net.op(
            "LayerNormalization", x, net.weights(*shape[axis:]), axis=axis, epsilon=0.01
        ),
        lambda: net.op("LpNormalization", x, axis=axis, p=net.integer(1, 2)),
        lambda: net.op("LRN", x, size=3, alpha=0.5),
        lambda: net.op("LogSoftmax", x, axis=axis),
    ]
    return net.pick(choices)()


def choice(net, x):
    truth = net.op(net.pick("Less Greater LessOrEqual GreaterOrEqual"), x, partner(net, x))
    if net.chance(0.5):
        truth = net.op(net.pick("And Or Xor"), net.op("Not", truth), net.op("Less", x, 0.3))
    if net.chance(0.3):
        return net.op("Cast", truth, to=1)
    return net.op("Where", truth, x, partner(net, x))


def search(net, x):
    axis = net.axis(x)
    size = net.shape(x)[axis]
    index = net.op(net.pick("ArgMax ArgMin"), x, axis=axis, select_last_index=net.integer(0, 1))
    choices = [
        lambda: net.op("GatherElements", x, index, axis=axis),
        lambda: net.op("ScatterElements", x, index, net.op("Cast", index, to=1), axis=axis),
        lambda: net.op("Gather", net.weights(size, 3), net.op("Squeeze", index, [axis])),
        lambda: net.op("OneHot", net.op("Squeeze", index, [axis]), size, [-1.0, 2.0]),
        lambda: net.multi(2, "TopK", x, [net.integer(1, size)], axis=axis)[0],
    ]
    return net.pick(choices)()


def scatter(net, x):
    shape = net.shape(x)
    axes = [
        np.sort(net.rng.permutation(size)[: net.integer(1, size)])
        for size in shape[: net.integer(1, len(shape))]
    ]
    indices = np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))
    if net.chance(0.3):
        indices = net.rng.permutation(indices)[:5]
    updates = net.op("Neg", net.op("GatherND", x, indices[::-1]))
    return net.op("ScatterND", x, indices, updates, reduction=net.pick("none none add mul max"))


def blocks(net, x):
    if net.chance(0.5):
        return net.op("SpaceToDepth", x, blocksize=2)
    return net.op("DepthToSpace", x, blocksize=2, mode=net.pick("DCR CRD"))


def along_axis(net, x):
    rank = len(net.shape(x))
    choices = [
        lambda: net.op(
            "CumSum", x, net.axis(x), exclusive=net.integer(0, 1), reverse=net.integer(0, 1)
        ),
        lambda: net.op("Trilu", x, net.integer(-1, 1), upper=net.integer(0, 1)),
        lambda: net.op("Tile", x, net.integers(1, 2, rank)),
        lambda: net.op("Einsum", x, net.op("Tanh", x), equation="...ij,...kj->...ki"),
    ]
    return net.pick(choices)()


def recurrent(net, x):
    _, _, features = net.shape(x)
    kind, gates = net.pick([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    units, direction = net.integer(1, 4), net.pick("forward reverse bidirectional")
    ways, sums = 1 + (direction == "bidirectional"), gates * units
    options = {"linear_before_reset": net.integer(0, 1)} if kind == "GRU" else {}
    operands = (
        net.weights(ways, sums, features),
        net.weights(ways, sums, units),
        net.weights(ways, 2 * sums),
    )
    return net.pick(
        net.multi(2, kind, x, *operands, hidden_size=units, direction=direction, **options)
    )


# Those that quantisers handle. Common ones come more than once.
QUANTISABLE = [
    *(conv, conv, conv, dense, dense, activation, activation, arithmetic, arithmetic, pool, pool),
    *(transposed_conv, rearrange, cut, join, pad, resize, mean, softmax, product),
]
ALL = [
    *QUANTISABLE,
    *(reduction, function, normalisation, normalisation, choice, search, scatter, blocks),
    *(along_axis, recurrent),
]
