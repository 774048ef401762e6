"""Random Keras models against Keras, and what the reader makes of edited configurations."""

import json

import numpy as np
import pytest

from tests.differential.runner import check, check_seeds
from tests.fixtures.make.recording import FLOAT_STATEFUL, Recording
from tests.product.recorded import frames
from tests.product.test_importers import edited_keras, report
from tests.toolchain import kilonet, model_file, refusal


@pytest.mark.parametrize("first", [0, 16])
def test_random_models(tmp_path, first):
    outcome = check_seeds("keras", range(first, first + 16), tmp_path)
    assert (outcome.refused, outcome.wrong) == ({}, {})


def test_one_model_in_three_formats_is_one_program():
    def steps(form):
        listed = json.loads(
            kilonet("inspect", model_file(f"{form}_sequential"), "--json", "--weights")
        )
        return [[p["values"] for p in step.get("parameters", [])] for step in listed["steps"]]

    assert steps("keras2") == steps("keras3") == steps("keras3_h5") != []


def test_an_lstm_that_is_not_stateful_repeats_its_outputs(tmp_path):
    name = "keras3_recurrent"
    inputs, expected = ([x[[0, 0]] for x in frames(name, kind)] for kind in ("input", "expected"))
    files = {"model.keras": model_file(name).read_bytes()}
    twice = Recording(files, inputs, expected, FLOAT_STATEFUL)
    assert check({"twice": twice}, tmp_path).right == ["twice"]


def named(layers, kind):
    return next(layer for layer in layers if layer["class_name"] == kind)


def reference(layer):
    return {"class_name": "__keras_tensor__", "config": {"keras_history": [layer, 0, 0]}}


@pytest.mark.parametrize(
    ("kind", "options", "keywords", "cause"),
    [
        ("Embedding", {"input_dim": 3}, {}, "contradict its weights"),
        ("MultiHeadAttention", {"num_heads": 4}, {}, "contradict its weights"),
        ("MultiHeadAttention", {"num_heads": 0}, {}, "its heads"),
        ("MultiHeadAttention", {"attention_axes": [7]}, {}, "axis 7"),
        ("MultiHeadAttention", {"key_dim": 2.5}, {}, "no whole number"),
        ("MultiHeadAttention", {}, {"training": True}, 'argument "training"'),
        ("MultiHeadAttention", {}, {"query_mask": reference("tokens")}, 'argument "query_mask"'),
        ("MultiHeadAttention", {}, {"key": reference("dense")}, "cycle"),
        ("MultiHeadAttention", {}, {"key": reference("absent")}, 'no layer "absent"'),
        ("Add", {"axis": 1}, {}, 'option "axis"'),
    ],
    ids=str,
)
def test_a_contradiction_is_named(tmp_path, kind, options, keywords, cause):
    def edit(layers):
        named(layers, kind)["config"].update(options)
        named(layers, kind)["inbound_nodes"][0]["kwargs"].update(keywords)

    assert cause in refusal("inspect", edited_keras(tmp_path, "keras3_transformer", edit))


def test_a_long_chain_may_be_listed_backwards(tmp_path):
    def edit(layers):
        count = 20_000
        for index in range(count):
            source = reference(f"same_{index + 1}" if index + 1 < count else "tokens")
            config = {"name": f"same_{index}", "trainable": True}
            calls = [{"args": [source], "kwargs": {}}]
            layers.append({"class_name": "Identity", "config": config, "inbound_nodes": calls})
        named(layers, "Embedding")["inbound_nodes"][0]["args"] = [reference("same_0")]

    edited = report(edited_keras(tmp_path, "keras3_transformer", edit))
    assert len(edited["steps"]) == len(report(model_file("keras3_transformer"))["steps"])


def wrapped(layer, kind, depth):
    for _ in range(depth):
        layer = {"class_name": kind, "config": {"name": "w", "trainable": True, "layer": layer}}
    return layer


@pytest.mark.parametrize(
    ("kind", "depth", "cause"),
    [
        ("Bidirectional", 30, "give it a recurrent layer"),
        ("TimeDistributed", 40, "deep"),
        ("TimeDistributed", 200, "deep"),
    ],
)
def test_nesting_is_bounded(tmp_path, kind, depth, cause):
    def edit(layers):
        layers[-1] = wrapped(layers[-1], kind, depth)

    assert cause in refusal("inspect", edited_keras(tmp_path, "keras3_sequential", edit))


@pytest.mark.parametrize(("numbers", "decibels"), [("int8", 21), ("int16x8", 39)])
@pytest.mark.parametrize("dtype", ["int32", "float32", "uint8"])
def test_a_causal_transformer_in_integers(tmp_path, dtype, numbers, decibels):
    """Neither may the tokens be rounded, nor may the mask take up the range of the scores."""
    model = edited_keras(
        tmp_path, "keras3_transformer", lambda layers: layers[0]["config"].update(dtype=dtype)
    )
    rng = np.random.default_rng(0)
    for name in ("calibration", "data"):
        np.save(tmp_path / f"{name}.npy", rng.integers(0, 11, (100, 1, 8)).astype(dtype))
    options = ["--format", numbers, "--calibration", tmp_path / "calibration.npy"]
    assert report(model, *options)["inputs"][0]["type"] in (dtype, "float32")
    kilonet("verify", model, *options, "--data", tmp_path / "data.npy", "--min-snr", decibels)
