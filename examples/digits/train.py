"""Train the digit classifier, and write digits.tflite and samples.hpp beside this script.

The images are scikit-learn's copy of "Optical Recognition of Handwritten Digits" by E. Alpaydin
and C. Kaynak, UCI Machine Learning Repository, CC BY 4.0.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tflite_micro.python.tflite_micro import runtime

Images = NDArray[np.uint8]
Labels = NDArray[np.int64]

HERE = Path(__file__).parent
SEED = 0
EPOCHS = 60
MAX_PIXEL = 16

SAMPLES_HEADER = """\
// One held-out image of each digit, written by train.py.
//
// From "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak, UCI Machine
// Learning Repository, under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/).
#pragma once

#include <cstdint>

namespace samples {

struct Sample {
  int label;
  std::uint8_t pixels[64];  // 8 rows of 8, each 0 to 16. The model's real input is pixel / 16.
};

// clang-format off
inline constexpr Sample kSamples[] = {
"""
SAMPLES_FOOTER = """\
};
// clang-format on

}  // namespace samples
"""


def real_input(images: Images) -> NDArray[np.float32]:
    return (images.reshape(-1, 8, 8, 1) / MAX_PIXEL).astype(np.float32)


def train(images: Images, labels: Labels) -> keras.Model:
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input((8, 8, 1), name="image"),
            layers.Conv2D(16, 3, padding="same", activation="relu", name="edges"),
            layers.DepthwiseConv2D(3, activation="relu", name="strokes"),
            layers.Conv2D(24, 1, activation="relu", name="mix"),
            layers.MaxPooling2D(2, name="pool"),
            layers.Flatten(name="flatten"),
            layers.Dropout(0.25, name="dropout"),
            layers.Dense(10, name="scores"),
            layers.Softmax(name="probabilities"),
        ],
        name="digits",
    )
    model.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(real_input(images), labels, batch_size=32, epochs=EPOCHS, verbose=0)
    return model


def convert(model: keras.Model, calibration: Images) -> bytes:
    """Quantize `model` to int8 throughout, for one image at a time."""
    image = keras.Input((8, 8, 1), batch_size=1, name="image")
    converter = tf.lite.TFLiteConverter.from_keras_model(
        keras.Model(image, model(image), name="classifier")
    )
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([real_input(one)] for one in calibration)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.int8
    converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def predict(flatbuffer: bytes, images: Images) -> Labels:
    """Classify `images` with TensorFlow Lite Micro."""
    interpreter = runtime.Interpreter.from_bytes(flatbuffer, arena_size=1 << 16)
    quantization = interpreter.get_input_details(0)["quantization_parameters"]
    scale, zero_point = quantization["scales"][0], quantization["zero_points"][0]
    predictions = []
    for image in images:
        steps = np.floor(real_input(image) / scale + 0.5) + zero_point
        interpreter.set_input(steps.clip(-128, 127).astype(np.int8), 0)
        interpreter.invoke()
        predictions.append(interpreter.get_output(0).argmax())
    return np.array(predictions, np.int64)


def samples_source(images: Images, labels: Labels) -> str:
    entries = []
    for image, label in zip(images, labels, strict=True):
        rows = [", ".join(f"{pixel:2}" for pixel in row) for row in image.reshape(8, 8)]
        entries.append(f"    {{{label}, {{" + ",\n         ".join(rows) + "}},\n")
    return SAMPLES_HEADER + "".join(entries) + SAMPLES_FOOTER


def main() -> None:
    keras.utils.set_random_seed(SEED)
    tf.config.experimental.enable_op_determinism()

    images, labels = load_digits(return_X_y=True)
    train_images, test_images, train_labels, test_labels = train_test_split(
        images.astype(np.uint8), labels, test_size=0.2, random_state=SEED, stratify=labels
    )
    model = train(train_images, train_labels)
    flatbuffer = convert(model, train_images)
    firsts = [test_labels.tolist().index(digit) for digit in range(10)]
    (HERE / "digits.tflite").write_bytes(flatbuffer)
    (HERE / "samples.hpp").write_text(samples_source(test_images[firsts], test_labels[firsts]))

    predictions = predict(flatbuffer, test_images)
    correct, total = int((predictions == test_labels).sum()), len(test_labels)
    print(f"{model.count_params()} parameters, {len(flatbuffer)} bytes")
    print(f"Held-out accuracy: {correct}/{total} ({correct / total:.1%})")
    print("Predictions for the samples of 0 to 9:", *predictions[firsts])


if __name__ == "__main__":
    main()
