"""Steps that add one of Keras's layers, with random options."""

import math

from tests.differential.keras_network import step
from tests.fixtures.make.frameworks.keras import VOCABULARY

INTERPOLATIONS = ("nearest", "bilinear", "bicubic", "lanczos3", "lanczos5")
AUGMENTATIONS = (
    *("RandomBrightness", "RandomColorDegeneration", "RandomContrast", "RandomErasing"),
    *("RandomGaussianBlur", "RandomGrayscale", "RandomHue", "RandomInvert", "RandomPerspective"),
    *("RandomRotation", "RandomSaturation", "RandomSharpness", "RandomShear", "RandomZoom"),
    *("RandomElasticTransform", "Solarization"),
)


def class_for(g, name, x, suffix="", less=2):
    """The class for the rank of `x`, such as Conv2D."""
    return getattr(g.n, f"{name}{len(x.shape) - less}D{suffix}")


def _layout(g, x):
    """Return the option data_format, the sizes that a window slides over, and the channels."""
    if g.version >= 3 and g.chance(0.2):
        return {"data_format": "channels_first"}, x.shape[2:], x.shape[1]
    return {}, x.shape[1:-1], x.shape[-1]


def random_window(g, sizes, paddings=("valid", "same"), even_strides=False):
    """Keras takes strides or dilations, but not both."""
    padding, dilates = g.one_of(*paddings), g.chance(0.3)
    gaps = [g.between(1, 3) if dilates else 1 for _ in sizes]
    strides = [1 if dilates else g.between(1, 4) for _ in sizes]
    most = [min((n - 1) // gap + 1, 4) if padding == "valid" else 4 for n, gap in zip(sizes, gaps)]
    return {
        "kernel_size": [g.between(1, size) for size in most],
        "strides": strides[:1] * len(sizes) if even_strides else strides,
        "dilation_rate": gaps,
        "padding": padding,
    }


def _weighted(g):
    return {"activation": g.activation(), "use_bias": g.chance(0.7)}


@step()
def dense(g, x):
    return g.n.Dense(g.between(1, 6), **_weighted(g))(x)


@step(3, 4)
def convolution(g, x):
    layout, sizes, channels = _layout(g, x)
    groups = 1 if layout else g.one_of(1, g.divisor(channels))
    paddings = ("valid", "same", "causal") if len(sizes) == 1 else ("valid", "same")
    options = random_window(g, sizes, paddings) | layout | _weighted(g)
    return class_for(g, "Conv", x)(groups * g.between(1, 3), groups=groups, **options)(x)


@step(3, 4)
def depthwise(g, x):
    options = random_window(g, x.shape[1:-1], even_strides=True) | _weighted(g)
    options["depth_multiplier"] = g.between(1, 3)
    if g.chance():
        return class_for(g, "DepthwiseConv", x)(**options)(x)
    return class_for(g, "SeparableConv", x)(g.between(1, 4), **options)(x)


@step(3, 4)
def transposed_convolution(g, x):
    """TensorFlow has no dilation for it on a CPU."""
    options = random_window(g, [99] * (len(x.shape) - 2)) | _weighted(g) | {"dilation_rate": 1}
    if min(options["strides"]) > 1 and g.chance():
        # With "same", TensorFlow needs an output whose convolution has the input's size.
        least = [options["padding"] == "same" and size % 2 == 0 for size in options["kernel_size"]]
        pairs = zip(least, options["strides"])
        options["output_padding"] = [g.between(int(low), stride - 1) for low, stride in pairs]
    return class_for(g, "Conv", x, "Transpose")(g.between(1, 3), **options)(x)


@step(3, 4)
def pool(g, x):
    layout, sizes, _ = _layout(g, x)
    kind = g.one_of("MaxPooling", "AveragePooling")
    if g.chance(0.3):
        return class_for(g, f"Global{kind}", x)(keepdims=g.chance(), **layout)(x)
    window = [g.between(1, min(size, 3)) for size in sizes]
    strides = g.one_of(None, [g.between(1, 3) for _ in sizes])
    return class_for(g, kind, x)(window, strides, g.one_of("valid", "same"), **layout)(x)


@step(3, 4)
def border(g, x):
    layout, sizes, _ = _layout(g, x) if len(x.shape) == 4 else ({}, x.shape[1:2], 0)
    crops = g.chance()
    most = [(size - 1) // 2 if crops else 2 for size in sizes]
    cells = tuple((g.between(0, n), g.between(0, n)) for n in most)
    kind = class_for(g, "Cropping" if crops else "ZeroPadding", x)
    return kind(cells if len(cells) > 1 else cells[0], **layout)(x)


@step(3, 4)
def upsampling(g, x):
    if len(x.shape) == 3:
        return g.n.UpSampling1D(g.between(1, 3))(x)
    size = (g.between(1, 3), g.between(1, 3))
    return g.n.UpSampling2D(size, interpolation=g.one_of(*INTERPOLATIONS), **_layout(g, x)[0])(x)


def _picture_size(g, most):
    """Keras 2 fails where a crop to another aspect leaves nothing."""
    height = g.between(1, most)
    return height, g.between(1, most) if g.version >= 3 else height


@step(4)
def resizing(g, x):
    options = g.one_of({}, {"crop_to_aspect_ratio": True}, g.newer(pad_to_aspect_ratio=True))
    options |= g.newer(antialias=g.chance(), fill_value=g.number(-1, 1)) | _layout(g, x)[0]
    method = g.one_of(*INTERPOLATIONS, "area")
    return g.n.Resizing(*_picture_size(g, 9), method, **options)(x)


@step(4)
def centre_crop(g, x):
    return g.n.CenterCrop(*_picture_size(g, 6), **_layout(g, x)[0])(x)


@step(4, since=3)
def augmentation(g, x):
    """Keras cannot write some of them to a .h5 file."""
    g.files = ("model.keras",)
    makers = [
        *(lambda name=name: getattr(g.n, name)(*_factor(name)) for name in AUGMENTATIONS),
        *(g.n.RandomFlip, g.n.AugMix, g.n.CutMix, g.n.MixUp, g.n.RandAugment),
        lambda: g.n.RandomColorJitter(hue_factor=0.2),
        lambda: g.n.RandomPosterization(4),
        lambda: g.n.RandomTranslation(0.2, 0.2),
    ]
    return g.one_of(*makers)()(g.mixed(x, 3))


def _factor(name):
    return () if name == "RandomErasing" else (0.3,)


@step()
def regularisation(g, x):
    rates = [g.n.Dropout, g.n.AlphaDropout, g.n.GaussianDropout, g.n.GaussianNoise]
    if len(x.shape) > 2:
        rates.append(class_for(g, "SpatialDropout", x))
    return g.one_of(g.one_of(*rates)(0.3), g.n.ActivityRegularization(0.1), g.n.Identity())(x)


@step()
def shaping(g, x):
    size = math.prod(x.shape[1:])
    rows = g.divisor(size)
    layers = [
        g.n.Flatten(**_layout(g, x)[0]),
        g.n.Reshape((rows, -1)),
        g.n.Reshape((-1, g.divisor(size // rows), rows)),
        g.n.Permute([int(axis) + 1 for axis in g.rng.permutation(len(x.shape) - 1)]),
    ]
    return g.one_of(*layers, *[g.n.RepeatVector(3)] * 4 * (len(x.shape) == 2))(x)


@step()
def activation(g, x):
    slope, threshold = g.one_of(0.0, 0.2), g.one_of(0.0, 0.3)
    layers = [
        g.n.Activation(g.activation() or "linear"),
        g.n.ELU(g.number(0.1, 2)),
        g.n.LeakyReLU(g.number(0, 1)),
        g.n.PReLU(shared_axes=g.one_of(None, [1])),
        g.n.ReLU(g.one_of(None, 0.8), slope, threshold),
        g.n.Softmax(g.one_of(g.axis(x), g.axes(x))),
    ]
    return g.one_of(*layers)(x)


@step()
def normalisation(g, x):
    options = {"center": g.chance(), "scale": g.chance(), "epsilon": g.number(0.005, 0.2)}
    axis = g.one_of(-1, g.axis(x))
    layers = [
        g.n.BatchNormalization(axis, **options),
        g.n.LayerNormalization(g.axes(x), **options, **g.newer(rms_scaling=g.chance(0.3))),
        g.n.GroupNormalization(g.one_of(-1, g.divisor(x.shape[axis])), axis, **options),
        lambda y: g.n.UnitNormalization(g.one_of(axis, g.axes(y)))(g.mixed(y)),
        g.n.Normalization(invert=g.chance()),
        g.n.Rescaling(g.number(-2, 2), g.number(-1, 1)),
    ]
    if g.version >= 3:
        axes = g.one_of(-1, [-2, -1]) if len(x.shape) > 2 else -1
        layers.append(g.n.RMSNormalization(axes, options["epsilon"]))
    return g.one_of(*layers)(x)


@step()
def merge(g, x):
    n = g.n
    layer = g.one_of(n.Add(), n.Multiply(), n.Average(), n.Maximum(), n.Minimum(), n.Subtract())
    layer = n.Concatenate(g.axis(x)) if g.chance(0.3) else layer
    count = 1 if isinstance(layer, n.Subtract) else g.between(1, 2)
    return layer([x, *(g.like(x) for _ in range(count))])


@step(2, 3, 4)
def dot(g, x):
    axis = g.axis(x)
    other = g.one_of((x.shape[axis],), (x.shape[axis], 3))
    return g.n.Dot((axis, 1), normalize=g.chance())([g.mixed(x), g.input(other)])


@step(3)
def einsum_dense(g, x):
    steps, channels = x.shape[1:]
    equation, shape, bias = g.one_of(
        ("abc,cd->abd", (steps, 3), "d"),
        ("abc,cde->abde", (steps, 2, 3), "de"),
        ("abc,bcd->ad", (4,), "d"),
        ("abc,bcd->abd", (steps, 2), "bd"),
        ("abc,bd->adc", (2, channels), "d"),
        ("...c,cd->...d", (3,), "d"),
        ("abc,bc->acb", (channels, steps), "c"),
    )
    return g.n.EinsumDense(equation, shape, g.activation(), g.one_of(bias, None))(x)


@step(3)
def embedding(g, x):
    tokens = g.input(x.shape[1:2], g.one_of("int32", "int64", "float32"), "tokens")
    return g.n.Add()([x, g.n.Embedding(VOCABULARY, x.shape[2])(tokens)])
