"""Steps that add layers which hold other layers or cells: attention, recurrence and wrappers."""

from tests.differential.keras_layers import (
    activation,
    class_for,
    convolution,
    dense,
    normalisation,
    pool,
    random_window,
    shaping,
)
from tests.differential.keras_network import step


def _attention_call(g, x):
    """Return the value and perhaps a key, and the keywords of the call."""
    value = x if g.chance() else g.input((g.between(1, 5), x.shape[2]))
    keywords = {"use_causal_mask": g.chance(), "return_attention_scores": g.chance(0.3)}
    return [value, g.like(value)] if g.chance(0.3) else [value], keywords


def _flat(result):
    if not isinstance(result, list | tuple):
        return [result]
    return [y for part in result for y in _flat(part)]


def _without_scores(g, result):
    """They become an output, since Keras states a wrong shape for some."""
    y, *scores = _flat(result)
    g.outputs += scores
    return y


@step(3)
def attention(g, x):
    others, keywords = _attention_call(g, x)
    scored = g.n.Attention(g.chance(), g.one_of("dot", "concat"))
    layer = g.one_of(scored, g.n.AdditiveAttention(g.chance()))
    return _without_scores(g, layer([x, *others], **keywords))


@step(3)
def attention_with_heads(g, x):
    others, keywords = _attention_call(g, x)
    if g.chance(0.3):
        keywords["attention_mask"] = g.input((x.shape[1], others[0].shape[1]), "bool")
    options = {"use_bias": g.chance(0.7), "dropout": g.one_of(0.0, 0.1)}
    options |= g.newer(use_gate=g.chance(0.2), sliding_window=g.one_of(None, None, 2))
    heads, depth = g.between(1, 4), g.between(1, 4)
    if g.version >= 3 and g.chance(0.4):
        layer = g.n.GroupQueryAttention(depth, heads, g.divisor(heads), **options)
    else:
        options["output_shape"] = g.one_of(None, (3,), (2, 2))
        layer = g.n.MultiHeadAttention(heads, depth, g.one_of(None, 2), **options)
    return _without_scores(g, layer(x, *others, **keywords))


@step(4)
def attention_over_picture(g, x):
    axes = g.one_of(None, (1,), (2,), (2, 1))
    layer = g.n.MultiHeadAttention(g.between(1, 2), 2, attention_axes=axes)
    return _without_scores(g, layer(x, g.like(x), return_attention_scores=g.chance(0.3)))


def _cell(g, suffix=""):
    """Return the class and the options of a recurrent layer, or of its cell."""
    name = g.one_of("GRU", "LSTM", "SimpleRNN")
    options = {"units": g.between(1, 4), "activation": g.one_of("tanh", "tanh", "relu")}
    if name != "SimpleRNN":
        options["recurrent_activation"] = g.one_of("sigmoid", "hard_sigmoid")
    if name == "GRU":
        options["reset_after"] = g.chance()
    return getattr(g.n, name + suffix), options | {"use_bias": g.chance(0.8)}


def _direction(g):
    return {key: g.chance(0.4) for key in ("return_sequences", "return_state", "go_backwards")}


@step(3)
def recurrent(g, x):
    kind, options = _cell(g)
    stateful = g.chance(0.2)
    g.stateful |= stateful
    layer = kind(**options, **_direction(g), stateful=stateful)
    if stateful or g.chance(0.7):
        return layer(x)
    states = [g.input((options["units"],)) for _ in range(2 if kind is g.n.LSTM else 1)]
    return layer(x, initial_state=states)


@step(3)
def recurrent_wrapper(g, x):
    cells = [kind(**options) for kind, options in (_cell(g, "Cell") for _ in range(2))]
    kind, options = _cell(g)
    if g.chance(0.6):
        return _flat(g.n.RNN(g.one_of(cells[0], cells), **_direction(g))(x))
    forward = _direction(g) | g.newer(go_backwards=False)
    half = g.one_of(kind(**options, **forward), g.n.RNN(cells[1], **forward))
    layer = g.n.Bidirectional(half, g.one_of("concat", "sum", "mul", "ave", None))
    return _flat(layer(x))


@step(4, 5)
def convolving_lstm(g, x):
    options = random_window(g, x.shape[2:-1]) | _direction(g) | {"use_bias": g.chance()}
    return class_for(g, "ConvLSTM", x, less=3)(g.between(1, 2), **options)(x)


def _submodel(g, shape):
    """A model of one input and one output, from steps that add no ports."""
    x = y = g.k.Input(shape)
    steps = [dense, normalisation, activation, shaping]
    for _ in range(2):
        y = g.one_of(*steps, *([convolution, pool] if len(y.shape) in (3, 4) else []))(g, y)
    return g.k.Model(x, y * 0.5 if g.chance(0.3) else y)


@step(3, 4, 5)
def time_distributed(g, x):
    layers = [g.n.Dense(3), g.n.LayerNormalization(), _submodel(g, x.shape[2:])]
    if len(x.shape) == 4:
        layers += [g.n.GRU(2), g.n.Conv1DTranspose(2, 3, 2), g.n.GlobalMaxPooling1D()]
    return g.n.TimeDistributed(g.one_of(*layers))(x)


@step()
def nested_and_shared(g, x):
    model = _submodel(g, x.shape[1:])
    return [model(x), model(g.like(x))] if g.chance() else model(x)
