"""Prints the worst part's signal to noise on unseen samples, beside TFLite's own quantiser.

    build/venv/bin/python -m benchmarks.quality [--calibration N] [--seed N] [MODEL...]

The models are trained once, and kept in build/quality. The exit status is 1 if a target is missed.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ROOT = Path(__file__).resolve().parent.parent
FLOORS = {"int16x16": 40, "int16x8": 24, "int8x8": 12, "int8": 12}
# In dB, how far a figure may lie under its floor, and under TFLite's.
UNDER_FLOOR = 2
UNDER_TFLITE = {"int16x8": 3, "int8": 1}
UNSEEN = 500
# The channels that count together. In any other model each is a part of its own.
PROBABILITIES = {
    "weather": [0, 1, 2, 3],
    "inertial_windows": [0, 1, 2, 3],
    "log_spectrum": [0, 1, 2, 3],
    "log_energy": [0, 1, 2, 3],
    "unlike_outputs": [],
    "offset_output": [],
    "autoencoder": [],
    "detector": [2, 3],
    "attention": [0, 1, 2, 3],
    "long_gru": [],
    "long_lstm": [],
    "depthwise": [0, 1, 2, 3],
    "rare_event": [0],
}


def worst_part(exact: Array, given: Array, together: list[int]) -> float:
    exact = exact.reshape(-1, exact.shape[-1]).astype(float)
    signal, noise = exact.var(0), np.mean((given.reshape(exact.shape) - exact) ** 2, 0)
    parts = [[channel] for channel in range(len(signal)) if channel not in together]
    return min(
        float(10 * np.log10(signal[part].sum() / noise[part].sum()))
        for part in [*parts, together]
        if part
    )


def tflite_outputs(model: Any, calibration: Array, unseen: Array, number_format: str) -> Array:
    """With float ports, and float for any operator that TFLite cannot quantise."""
    import keras
    import tensorflow as tf

    def unrolled(layer: Any) -> Any:
        if isinstance(layer, keras.layers.RNN):
            layer.unroll = True
        return layer

    first = keras.Input(batch_shape=(1, *calibration.shape[1:]))
    single = keras.models.clone_model(model, first, unrolled)
    converter = tf.lite.TFLiteConverter.from_keras_model(single)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample[None]] for sample in calibration)
    if number_format == "int16x8":
        sets = tf.lite.OpsSet
        wide = sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        converter.target_spec.supported_ops = [wide, sets.TFLITE_BUILTINS]
    interpreter = tf.lite.Interpreter(
        model_content=converter.convert(),
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    outputs = []
    for sample in unseen:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample[None])
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
    return np.array(outputs)


def prepare(name: str, seed: int, samples: int, folder: Path) -> None:
    """Train a model, and keep its outputs in Keras and in TFLite."""
    import keras

    from benchmarks.quality_models import TASKS

    keras.utils.set_random_seed(seed)
    task = TASKS[name](np.random.default_rng(seed))
    task.x = task.x.astype(np.float32)
    unseen, task.x, task.y = task.x[:UNSEEN], task.x[UNSEEN:], task.y[UNSEEN:]
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "../model.keras").exists():
        task.trained().save(folder / "../model.keras")
    model = keras.saving.load_model(folder / "../model.keras")
    np.save(folder / "calibration.npy", task.x[:samples])
    np.save(folder / "unseen.npy", unseen)
    outputs = {"float32": model.predict(unseen, verbose=0)}
    for number_format in UNDER_TFLITE:
        try:
            outputs[number_format] = tflite_outputs(model, task.x[:samples], unseen, number_format)
        except RuntimeError as error:
            print(f"TFLite cannot run {name} in {number_format}: {error}", file=sys.stderr)
    np.savez(folder / "references.npz", **outputs)


def kilonet_outputs(kilonet: Path, folder: Path, number_format: str) -> tuple[Array, int]:
    """Also return the count of layers that were widened."""
    command = f"run ../model.keras --format {number_format} --calibration calibration.npy"
    command += " --input unseen.npy --real -o given.npy"
    done = subprocess.run(
        [kilonet, *command.split()], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(done.stderr)
    return np.load(folder / "given.npy"), len(re.findall("--layer-format", done.stderr))


def row_of(name: str, kilonet: Path, folder: Path, misses: list[str]) -> list[str]:
    references = np.load(folder / "references.npz")
    row = [name]
    for number_format, floor in FLOORS.items():
        given, widened = kilonet_outputs(kilonet, folder, number_format)
        ours = worst_part(references["float32"], given, PROBABILITIES[name])
        row.append(f"{ours:.1f}" + (f" ({widened})" if widened else ""))
        least: float = floor - UNDER_FLOOR
        if number_format in references:
            peer = worst_part(references["float32"], references[number_format], PROBABILITIES[name])
            least = max(least, peer - UNDER_TFLITE[number_format])
            row.append(f"{peer:.1f}")
        elif number_format in UNDER_TFLITE:
            row.append("fails")
        if ours < least:
            misses.append(f"{name} has {ours:.1f} dB in {number_format}, under {least:.1f}")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(PROBABILITIES))
    parser.add_argument("--kilonet", type=Path, default=ROOT / "build/release/bin/kilonet")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--calibration", type=int, default=300, help="the count of samples")
    arguments = parser.parse_args()
    kept = ROOT / f"build/quality/{arguments.seed}"
    folders = {name: kept / name / str(arguments.calibration) for name in arguments.models}
    for name, folder in folders.items():
        if not (folder / "references.npz").exists():
            prepare(name, arguments.seed, arguments.calibration, folder)
    print("| Model | `int16x16` | `int16x8` | TFLite 16x8 | `int8x8` | `int8` | TFLite int8 |")
    print("| --- |" + 6 * " --: |")
    misses: list[str] = []
    for name, folder in folders.items():
        row = row_of(name, arguments.kilonet.resolve(), folder, misses)
        print(f"| {' | '.join(row)} |", flush=True)
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
