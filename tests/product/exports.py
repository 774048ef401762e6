"""The models whose exports were recorded in TensorFlow Lite."""

from dataclasses import dataclass

import numpy as np

from tests.toolchain import MODELS, kilonet, model_file


@dataclass
class Export:
    fixture: str
    options: list
    is_float: bool
    decibels: float  # At least so near the trainer's outputs.


EXPORTS = {
    "export_float": Export("same_conv1d_tflite", ["--train=2"], True, 100),
    "export_float16": Export("tflite_float_float16_weights", ["--train=biases"], True, 50),
    "export_int8": Export("residual_block", ["--train=all", "--learning-rate=0.01"], False, 28),
    "export_int8_biases": Export(
        "residual_block", ["--train=biases", "--learning-rate=0.1"], False, 28
    ),
    "export_int16": Export("tflite_int16_converted", ["--train=2", "--learning-rate=1"], False, 35),
}


def source_of(name):
    fixture = EXPORTS[name].fixture
    return model_file(fixture), np.load(MODELS / fixture / "input_0.npy")


def export(name, checkpoint, folder):
    """Return the file, and what the command printed."""
    model, output = source_of(name)[0], folder / "exported.tflite"
    data = ["--data", model.with_name("input_0.npy")]
    return output, kilonet("export", model, "--checkpoint", checkpoint, "-o", output, *data)
