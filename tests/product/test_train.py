"""--train and its options, and `kilonet train`."""

import json
import re

import numpy as np
import pytest

from tests.product.checkpoint import newest
from tests.toolchain import BIN, M4, MODELS, ROOT, Toolchain, execute, kilonet, model_file, refusal

MODEL = model_file("keras3_classifier")  # 16 inputs, the layers first, second and classes.
DIGITS = ROOT / "examples/digits/digits.tflite"
CALIBRATION = ["--calibration", MODELS / "keras3_classifier/input_0.npy"]


def training_of(model, *options):
    return json.loads(kilonet("inspect", model, "--json", *options))["training"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--train 1", "classes:w classes:b"),
        ("--train 2 --biases-only", "second:b classes:b"),
        ("--train first --train classes", "first:w first:b classes:w classes:b"),
        ("--train 1..1", "second:w second:b"),
        ("--train biases", "first:b second:b classes:b"),
    ],
)
def test_the_layers_that_learn(options, expected):
    tensors = training_of(MODEL, *options.split())["tensors"]
    assert " ".join(f"{tensor['name']}:{tensor['role'][0]}" for tensor in tensors) == expected


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--train 4", 1, "from 1 to 3"),
        ("--train third", 1, "third"),
        ("--train metadata", 1, "no metadata"),
        ("--train 1 --train biases", 1, "--train biases stands alone"),
        ("--train 1 --learning-rate 0", 1, "--learning-rate must be above 0"),
        ("--train 1 --learning-rate nan", 1, "--learning-rate must be above 0"),
        ("--train 1 --optimizer adam --momentum 0.5", 1, "--momentum is for SGD"),
        ("--train 1 --loss mse --from-logits", 1, "--from-logits is for a cross-entropy"),
        ("--train 1 --stream", 2, "--train excludes --stream"),
        ("--train 1 --emit c", 2, "--train excludes --emit c"),
        ("--loss mse", 2, "no use without --train"),
    ],
)
def test_unsuitable_options(tmp_path, options, status, message):
    arguments = ["compile", MODEL, "-o", tmp_path / "net.hpp", *options.split()]
    assert message in refusal(*arguments, status=status)


def test_inspect_states_the_bytes_of_a_trainer(tmp_path):
    cases = [
        (DIGITS, "--train=1"),
        (DIGITS, "--train=all", "--optimizer=sgd"),
        (DIGITS, "--train=biases", "--momentum=0.5", "--keep-io=false"),
        (MODEL, "--train=1", "--format=int8", *CALIBRATION),
    ]
    source = ""
    for index, case in enumerate(cases):
        kilonet("compile", *case, "-o", tmp_path / f"net{index}.hpp", "--name", f"net{index}")
        stated = training_of(*case)
        assert f"{stated['ram_bytes']:,}  bytes of RAM" in kilonet("inspect", *case)
        source += f"""
            #include "net{index}.hpp"
            static_assert(sizeof(net{index}::Trainer<>) == {stated["ram_bytes"]});
            static_assert(net{index}::Trainer<>::kStorageBytes == {stated["storage_bytes"]});
        """
    (tmp_path / "main.cpp").write_text(source + "int firmware_main() { return 0; }")
    assert Toolchain(core=M4).build(tmp_path / "main.cpp").exists()


def test_profile_sets_training_beside_inference():
    profile = json.loads(kilonet("profile", DIGITS, "--train=1", "--json"))
    cycles = profile["modelled_cycles"]
    assert min(cycles["learn"], cycles["update"]) > 2170  # The trained weights.
    assert profile["ram_bytes"] - profile["inference_ram_bytes"] > 4 * 4 * 2170
    assert cycles["run"] > cycles["inference"] / 2


def test_a_trainer_beyond_the_simulator_is_not_profiled():
    large = [model_file("keras3_open_time"), "--input-shape=1,200000,3"]
    assert "the simulator has 1 MiB" in refusal("profile", *large, "--train=all")


@pytest.fixture
def task(tmp_path):
    """The class is the greatest of the first four inputs."""
    x = np.random.default_rng(1).normal(size=(300, 16)).astype(np.float32)
    y = x[:, :4].argmax(1)
    np.savez(tmp_path / "train.npz", x=x[:200], y=y[:200])
    np.savez(tmp_path / "test.npz", x=x[200:], y=y[200:])
    return x[:200], y[:200]


def train(folder, *options):
    """Return the numbers of each epoch's row, and all that it printed."""
    printed = kilonet("train", MODEL, "--learning-rate=0.01", *options, cwd=folder)
    rows = re.findall(r"^ +\d+  +[\d.]+ .*%$", printed, re.MULTILINE)
    return np.float64([row.replace("%", "").split() for row in rows]), printed


def test_it_learns_and_goes_on_as_if_unbroken(tmp_path, task):
    options = ["--train=all", "--batch-size=7", "--data=train.npz", "--validation=test.npz"]
    rows, printed = train(tmp_path, *options, "--epochs=8", "--checkpoint=whole")
    assert rows[:, 0].tolist() == list(range(9))
    assert rows[0, 4] < 50 < 75 < rows[-1, 4]
    assert printed.count("*") == 9
    train(tmp_path, *options, "--epochs=3", "--checkpoint=parts")
    later, _ = train(tmp_path, *options, "--epochs=5", "--checkpoint=parts", "--target=portable")
    assert np.array_equal(later[1:], rows[4:])
    whole, parts = (newest((tmp_path / name).read_bytes()) for name in ["whole", "parts"])
    assert bytes(whole) == bytes(parts)

    before = (tmp_path / "whole").read_bytes()
    other = ["--train=1", "--data=train.npz", "--epochs=1", "--checkpoint=whole"]
    assert "of other layers" in refusal("train", MODEL, *other, cwd=tmp_path)
    assert (tmp_path / "whole").read_bytes() == before


def test_labels_in_any_form_give_the_same(tmp_path, task):
    x, y = task
    np.savetxt(tmp_path / "rows.csv", np.column_stack([y, x]), "%.9g", ",")
    np.savetxt(tmp_path / "hot.csv", np.eye(4)[y], "%d", ",")
    np.save(tmp_path / "x.npy", x)
    forms = ["--data=rows.csv --loss=sparse", "--data=x.npy --labels=hot.csv"]
    first, second = (train(tmp_path, "--train=1", "--epochs=2", *f.split())[0] for f in forms)
    assert first.shape == (3, 3)
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"y": [0, 4]}, "sample 1: its label does not suit the model; give a class from 0 to 3"),
        ({"y": [[0, 0, 0, 255]] * 2}, "outside 0 to 1"),
        ({"y": [[0, 0, 0, 0]] * 2}, "its label is all zeros"),
        ({}, "it has no label"),
    ],
)
def test_unsuitable_labels(tmp_path, labels, message):
    np.savez(tmp_path / "data.npz", x=np.zeros((2, 16)), **labels)
    options = ["--train=1", "--epochs=1", "--data=data.npz", "--checkpoint=file"]
    assert message in refusal("train", MODEL, *options, cwd=tmp_path)
    assert not (tmp_path / "file").exists()


def test_a_run_that_diverges_stops(tmp_path, task):
    model = model_file("keras_open_batch")
    np.savez(tmp_path / "data.npz", x=task[0][:, :12], y=task[0][:, :5])
    options = ["--train=1", "--epochs=9", "--optimizer=sgd", "--learning-rate=1e4"]
    done = execute(BIN / "kilonet", "train", model, *options, "--data", tmp_path / "data.npz")
    assert done.returncode == 1
    assert "epoch 1: the loss or a gradient is not finite; lower --learning-rate" in done.stderr


def test_another_file_is_not_taken_for_a_checkpoint(tmp_path, task):
    (tmp_path / "notes").write_text("my notes")
    options = ["--train=1", "--epochs=1", "--data=train.npz", "--checkpoint=notes"]
    assert "is no checkpoint" in refusal("train", MODEL, *options, cwd=tmp_path)
    assert (tmp_path / "notes").read_text() == "my notes"
