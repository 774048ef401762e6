"""`kilonet verify` against figures worked out here from `kilonet run`."""

import json

import numpy as np
import pytest

from tests.product.hard_models import about_the_mean
from tests.product.test_quantise import CLASSIFIER, decibels, normal, run
from tests.toolchain import BIN, MODELS, execute, kilonet, model_file, refusal


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A folder of samples, of which a quarter have another label than the float model gives."""
    folder = tmp_path_factory.mktemp("data")
    normal(folder / "calibration.npy", (200, 16))
    samples = normal(folder / "x.npy", (400, 16), seed=1)
    np.save(folder / "exact.npy", run(CLASSIFIER, samples)[:, 0])
    labels = np.load(folder / "exact.npy").argmax(-1)
    labels[:100] = (labels[:100] + 1) % 4
    np.savez(folder / "data.npz", x=np.load(samples), y=labels)
    return folder


def command(data, number_format="int8x8", samples="data.npz"):
    options = ["--format", number_format, "--calibration", data / "calibration.npy"]
    return ["verify", CLASSIFIER, "--data", data / samples, *options]


def test_the_figures_are_those_of_the_generated_code(data):
    report = json.loads(kilonet(*command(data), "--json", "--min-snr=15", "--max-drop=5"))
    exact, given = np.load(data / "exact.npy"), run(CLASSIFIER, data / "x.npy", *command(data)[4:])
    classes = given[:, 0].argmax(-1)
    assert report["snr_db"] == pytest.approx(about_the_mean(exact, given), abs=0.01)
    assert report["float_accuracy"] == 75
    assert report["accuracy"] == pytest.approx(
        100 * np.mean(classes == np.load(data / "data.npz")["y"])
    )
    assert report["agreement"] == pytest.approx(100 * np.mean(classes == exact.argmax(-1)))

    samples, port = np.load(data / "x.npy"), report["layers"][0]
    steps = samples / port["output"]["scale"]
    rounded = np.floor(steps + 0.5).clip(-128, 127)
    assert port["own_snr_db"] == pytest.approx(decibels(steps, rounded), abs=0.01)
    assert port["saturated"] == pytest.approx(np.mean((steps < -129) | (steps > 128)))
    assert report["layers"][-1]["snr_db"] == pytest.approx(decibels(exact, given), abs=0.01)


def test_it_names_the_layer_that_loses_most_and_the_remedy_helps(data):
    narrowed = [*command(data, "int16x16"), "--layer-format", "second=int8x8", "--json"]
    before = json.loads(kilonet(*narrowed))
    assert '"second"' in before["loses_most"]["layer"]
    assert before["loses_most"]["remedy"] == "add --layer-format second=int16x8"
    after = json.loads(kilonet(*narrowed, *before["loses_most"]["remedy"].split()[1:]))
    assert after["snr_db"] > before["snr_db"] + 3


def test_a_missed_threshold_fails_after_the_report(data):
    normal(data / "loud.npy", (400, 16), gain=6)
    np.save(data / "labels.npy", np.zeros(400))
    limits = ["--min-snr=60", "--min-accuracy=90", "--min-agreement=99.9"]
    arguments = [*command(data, samples="loud.npy"), "--labels", data / "labels.npy", *limits]
    done = execute(BIN / "kilonet", *arguments)
    assert done.returncode == 1
    assert all(f"{what} is" in done.stderr for what in ["signal to noise", "accuracy", "agreement"])
    assert "most of that is saturation" in done.stdout


def test_labels_that_cannot_give_an_accuracy(data):
    assert "give no accuracy" in refusal(*command(data, samples="x.npy"), "--min-accuracy=50")
    np.save(data / "from_one.npy", 1 + np.arange(400) % 4)
    message = refusal(*command(data), "--labels", data / "from_one.npy")
    assert "sample 3" in message
    assert "classes are 0 to 3" in message


def test_all_formats_in_one_table(data):
    rows = {
        row["format"]: row
        for row in json.loads(kilonet(*command(data, "all"), "--json"))["formats"]
    }
    assert list(rows) == ["float32", "int16x16", "int16x8", "int8x8", "int8"]
    by_width = [rows[name] for name in ["float32", "int16x16", "int16x8", "int8x8"]]
    assert [row["snr_db"] for row in by_width] == sorted(
        (r["snr_db"] for r in by_width), reverse=True
    )
    profile = json.loads(kilonet("profile", CLASSIFIER, *command(data)[4:], "--json"))
    assert all(
        rows["int8x8"][key] == profile[key]
        for key in ["modelled_cycles", "ram_bytes", "flash_bytes"]
    )


@pytest.mark.parametrize("name", ["residual_block", "tflite_int8_lstm_four_steps"])
def test_a_model_that_came_quantised_is_compared_with_its_real_weights(name):
    report = json.loads(
        kilonet("verify", model_file(name), "--data", MODELS / name / "input_0.npy", "--json")
    )
    assert report["layers"][0]["own_snr_db"] > 100
    assert 10 < report["snr_db"] < 60
    assert "float model" in report["loses_most"]["remedy"]
