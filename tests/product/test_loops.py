"""What becomes of loops, variables and layers that an exporter has spelt out."""

import json

import numpy as np
import pytest

from tests.differential.runner import check_seeds
from tests.product.recorded import frames
from tests.product.test_importers import layers, report
from tests.product.test_quantise import decibels, run
from tests.toolchain import MODELS, REFUSED, kilonet, model_file, refusal


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("while_gru_and_lstm", ["Gru", "Lstm", "Lstm", "Gru"]),
        ("while_stateful_gru", ["GruResetBefore"]),
        ("unrolled_gru_and_lstm", ["Gru", "Lstm"]),
        ("space_to_batch_float", ["Conv1D", "Conv1D"]),
        ("space_to_batch_int8", ["Conv2D"]),
    ],
)
def test_it_becomes_our_layers(name, expected):
    found = layers(name)
    assert [layer for layer in found if layer not in ("Copy", "Concat")] == expected
    assert "Copy" not in found or "gru" in name


def test_other_loops_stay_loops():
    assert layers("while_simple_rnn").count("Repeat") == 2
    assert layers("while_int8") == layers("while_int8_long")
    assert (
        report(model_file("while_int8_long"))["macs"]
        > 10 * report(model_file("while_int8"))["macs"] - 200
    )


def test_a_loop_gives_the_same_unrolled(tmp_path):
    name = "while_int8"
    outputs = [f"--output={tmp_path}/{index}.npy" for index in range(2)]
    kilonet(
        "run", model_file(name), "--keep-layers", "--input", MODELS / name / "input_0.npy", *outputs
    )
    assert "Repeat" not in kilonet("inspect", model_file(name), "--keep-layers")
    for index, expected in enumerate(frames(name, "expected")):
        np.testing.assert_array_equal(np.load(tmp_path / f"{index}.npy"), expected)


@pytest.mark.parametrize("name", ["while_gru_and_lstm", "while_simple_rnn"])
def test_a_float_loop_can_be_quantised(name):
    inputs = MODELS / name / "input_0.npy"
    found = run(model_file(name), inputs, "--format", "int16x16", "--calibration", inputs)
    assert decibels(frames(name, "expected")[0], found) > 50


def test_a_recognised_layer_streams():
    ports = report(model_file("unrolled_gru_and_lstm"), "--stream")["inputs"]
    assert ports[0]["shape"] == [1, 1, 3]


def test_only_the_variable_that_changes_is_state():
    assert (
        json.loads(kilonet("inspect", model_file("variables_int8"), "--json"))["state_bytes"] == 16
    )


def test_a_page_shows_a_loop(tmp_path):
    kilonet("report", model_file("while_int8"), "-o", tmp_path / "page.html")
    assert "WHILE" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("while_open_count", "depends on the model's inputs"),
        ("subgraph_cycle", "calls itself in a cycle"),
    ],
)
def test_refusals(name, cause):
    assert cause in refusal("inspect", REFUSED / f"{name}.tflite")


def test_random_loops_and_cells(tmp_path):
    outcome = check_seeds("loops", range(16), tmp_path)
    assert (outcome.refused, outcome.wrong) == ({}, {})
