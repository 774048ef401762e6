"""Trains keywords.tflite on synthetic speech, and writes audio.hpp and recording.wav.

    python learn.py PATH_TO_KILONET

It needs espeak-ng and the packages of requirements.txt. The recording has a voice that training
never hears, and among its other words some that it never hears.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from speech import RATE, Word, record

HERE = Path(__file__).parent
FRAME, HOP, BANDS, COLUMNS = 512, 160, 40, 85
KEYWORDS = ["yes", "no", "stop"]  # Classes 1 to 3. Class 0 is all else.
OTHERS = """zero one two three four five six seven eight nine ten up down left right on off go bed
    bird cat dog happy house tree wow yet less guess mess chess yellow year yell young use now not
    new nor near knee name note low so show row though mow snow top shop step stock start still spot
    hop drop slot soft stand stay the and this that with from have will what when where time day
    light door open close music louder water coffee morning never often maybe please thanks hello
    sorry number phone home more most also both best rest west else
    says size face lots sit set""".split()
VOICES = """m1 m2 m3 m4 m5 m6 m7 m8 f1 f2 f3 f5 adam Alex Alicia Andrea Andy Annie antonio aunty
    belinda benjamin boris caleb david Denis ed edward Gene grandma grandpa gustave Hugo iven Jacky
    john klatt klatt2 klatt3 Lee linda Marco Mario max Michael Mike norbert pablo paul pedro quincy
    rob robert sandro shelby steph travis victor zac""".split()
RECORDING = "f4", "window yes garden seven stop table purple no river left".split()

Floats = NDArray[np.float32]


def label_at(end: int, words: list[Word]) -> int | None:
    """Return the class of the window that ends at this sample, or None where either would do."""
    for word in words:
        if (
            word.text in KEYWORDS
            and 0.3 * word.begin + 0.7 * word.end < end < word.end + 0.5 * RATE
        ):
            is_sure = word.end + 0.08 * RATE < end < word.end + 0.28 * RATE
            return 1 + KEYWORDS.index(word.text) if is_sure else None
    return 0


def varied(window: Floats, rng: np.random.Generator) -> Floats:
    """As if from a shorter or longer throat, through another microphone."""
    bands = np.arange(BANDS)
    places = (bands * rng.uniform(0.88, 1.12) + rng.uniform(-1, 1)).clip(0, BANDS - 1.001)
    below = places.astype(int)
    warped = window[:, below] + (window[:, below + 1] - window[:, below]) * (places - below)
    colour = np.interp(bands, np.linspace(0, BANDS, 6), rng.normal(0, 0.6, 6))
    return np.asarray(warped + colour, np.float32)


def training_set(kilonet: str, rng: np.random.Generator) -> tuple[Floats, NDArray[np.int64]]:
    """Return windows of the features that the firmware computes, and their classes."""
    with TemporaryDirectory() as folder:
        scripts = []
        for index in range(4 * len(VOICES)):
            texts = [
                str(rng.choice(KEYWORDS if rng.random() < 0.35 else OTHERS)) for _ in range(20)
            ]
            scripts.append(
                record(Path(folder, f"{index:04}.wav"), texts, VOICES[index // 4], 16, rng)
            )
        sizes = f"--preset tf --frame {FRAME} --hop {HOP} --bands {BANDS} --low 20 --high 7600"
        files = ["-o", f"{folder}/x.npz", "--header", str(HERE / "audio.hpp")]
        subprocess.run([kilonet, "features", folder, *sizes.split(), *files], check=True)
        spectrograms = np.load(f"{folder}/x.npz")["x"]

    windows, labels = [], []
    for spectrogram, words in zip(spectrograms, scripts, strict=True):
        for last in range(COLUMNS, len(spectrogram)):
            label = label_at((last - 1) * HOP + FRAME, words)
            if label is not None and rng.random() < (0.6 if label else 0.2):
                windows.append(varied(spectrogram[last - COLUMNS : last], rng))
                labels.append(label)
    return np.stack(windows), np.array(labels)


def network(batch: int | None = None) -> Any:
    """No layer pads, so that it streams. The two strides give an output for each four columns."""
    layers = [keras.Input((COLUMNS, BANDS), batch_size=batch, name="bands")]
    for stride in (2, 2, 1):
        layers.append(keras.layers.Conv1D(24, 5, stride, use_bias=False))
        layers += [keras.layers.BatchNormalization(momentum=0.9), keras.layers.ReLU()]
    layers += [keras.layers.Flatten(), keras.layers.Dropout(0.2)]
    return keras.Sequential(
        [*layers, keras.layers.Dense(1 + len(KEYWORDS), "softmax")], name="keywords"
    )


def in_int8(trained: Any, samples: Floats) -> bytes:
    model = network(batch=1)
    model.set_weights(trained.get_weights())
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample[None]] for sample in samples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def main() -> None:
    rng = np.random.default_rng(0)
    keras.utils.set_random_seed(0)
    x, y = training_set(sys.argv[1], rng)
    model = network()
    rate = keras.optimizers.schedules.CosineDecay(3e-3, 6 * len(x) // 64)
    model.compile(
        keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"]
    )
    model.fit(x, y, batch_size=64, epochs=6, verbose=2)
    (HERE / "keywords.tflite").write_bytes(in_int8(model, x[:: len(x) // 500]))

    voice, texts = RECORDING
    for word in record(HERE / "recording.wav", texts, voice, 13, np.random.default_rng(1)):
        print(f"{word.text} ends at {word.end * 1000 // RATE} ms")


if __name__ == "__main__":
    main()
