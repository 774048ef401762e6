"""Random TFLite models. TFLite Micro is the oracle, and desktop TFLite's reference kernels for the
types and operators that it lacks."""

from tests.fixtures.make.drawn.draw import Draw

ON_MICRO = ["float32"] * 4 + ["int8"] * 8 + ["int16"] * 4
ON_DESKTOP = ["uint8"] * 4 + ["float32", "int8", "int16"]
# These come more often, since most kernels and plans are theirs.
USUAL = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV", "ADD")


def generate(rng):
    kinds = [(kind, False) for kind in ON_MICRO] + [(kind, True) for kind in ON_DESKTOP]
    draw = Draw(rng, *kinds[rng.integers(len(kinds))])
    choices = draw.choices()
    choices += [op for op in choices if op.name in USUAL] * 3
    for _ in range(draw.number(3, 8)):
        while not draw.attempt(draw.one_of(*choices)):
            pass
    return draw.recording()
