"""A plain `--format` gives a good model, and `verify` says how good. ONNX Runtime is the oracle."""

import os
import re
import shlex

import numpy as np
import pytest

from tests.product import hard_models
from tests.product.hard_models import FLOORS, about_the_mean, hard, step
from tests.toolchain import BIN, execute, kilonet, refusal, succeed

AS_ASKED = ["--max-loss", "none"]
ONE_SCALE = ["--port-scales", "one", *AS_ASKED]


def by_column(exact, given):
    return [about_the_mean(exact[:, i], given[:, i]) for i in range(exact.shape[1])]


def types_of(report):
    return {entry["output"]["type"] for entry in report["steps"]}


def widening_of(model, *options):
    note = succeed(BIN / "kilonet", "inspect", model.model, *model.options(*options)).stderr
    return shlex.split(note.partition("widened by ")[2].partition("\n")[0])


def test_each_value_of_a_regression_counts_about_its_own_mean(tmp_path):
    model = hard_models.regression(tmp_path)
    options = ["--format", "int16x16", *ONE_SCALE]
    figures = by_column(model.exact(), model.given(*options))
    assert figures[0] > figures[1] + 50
    report = model.report("verify", *options, "--data", model.unseen)
    assert report["snr_db"] == pytest.approx(figures[1], abs=0.05)
    assert report["worst_part"] == {"output": 0, "name": "value 1"}
    command = ["verify", model.model, *model.options(*options), "--data", model.unseen]
    assert execute(BIN / "kilonet", *command, "--min-snr", 40).returncode == 1


def test_the_pieces_of_a_concat_count_apart_and_the_blamed_layer_helps(tmp_path):
    model = hard_models.detector(tmp_path)
    options = ["--format", "int8", *ONE_SCALE]
    exact, given = model.exact(), model.given(*options)

    def scores(values):
        return np.moveaxis(values[:, 3:], 1, -1).reshape(-1, 2)

    report = model.report("verify", *options, "--data", model.unseen)
    assert report["snr_db"] == pytest.approx(about_the_mean(scores(exact), scores(given)), abs=0.05)
    assert report["snr_db"] < 6
    assert '"scores"' in report["loses_most"]["layer"]
    remedy = report["loses_most"]["remedy"].partition("add ")[2].split()
    assert about_the_mean(scores(exact), scores(model.given(*options, *remedy))) > 15


def test_channels_on_the_first_axis_count_alone_too(tmp_path):
    """A forecast for two sensors, by one matrix over their time steps."""
    rng = np.random.default_rng(0)
    nodes = [step("MatMul", "x w", "z"), step("Mul", "z units", "y")]
    constants = {"w": rng.normal(size=(6, 4)), "units": [[[200], [0.05]]]}
    model = hard(tmp_path, nodes, rng.normal(size=(400, 2, 6)), **constants)
    report = model.report("verify", "--format", "int8", *ONE_SCALE, "--data", model.unseen)
    assert report["snr_db"] < 3
    assert min(by_column(model.exact(), model.given("--format", "int8"))) > 24


def test_the_floor_is_held_on_samples_of_every_kind(tmp_path):
    """Every second one of 2,048 spectra has the faint bands that need a wider logarithm."""
    model = hard_models.spectrum(tmp_path)
    samples = np.random.default_rng(0).uniform(1000, 2000, (2048, 8))
    samples[1::2] = np.random.default_rng(1).uniform(0.001, 0.02, (1024, 8))
    np.save(model.calibration, samples.astype(np.float32))
    assert "log=float32" in widening_of(model, "--format", "int16x16")


def test_a_few_samples_are_no_ground_for_own_scales_above_the_floor(tmp_path):
    model = hard_models.regression(tmp_path, means=(150, 0), deviations=(0.1, 0.1))
    assert "conversions" in model.report("inspect", "--format", "int16x8")["outputs"][0]
    np.save(model.calibration, np.load(model.calibration)[:20])
    assert "conversions" not in model.report("inspect", "--format", "int16x8")["outputs"][0]


def test_a_value_that_never_varies_is_held_to_its_size(tmp_path):
    model = hard_models.regression(tmp_path, means=(0, 0.3), deviations=(30, 0))
    options = ["--format", "int8x8", *ONE_SCALE]
    error = np.mean((model.given(*options)[:, 1] - 0.3) ** 2)
    report = model.report("verify", *options, "--data", model.unseen)
    assert report["snr_db"] == pytest.approx(10 * np.log10(0.3**2 / error), abs=0.05)
    np.testing.assert_allclose(model.given("--format", "int8x8")[:, 1], 0.3, atol=0.05)


@pytest.mark.parametrize("number_format", FLOORS)
def test_raw_sensors_need_no_wider_layer(tmp_path, number_format):
    model = hard_models.sensors(tmp_path)
    options = ["--format", number_format]
    assert about_the_mean(model.exact(), model.given(*options)) > FLOORS[number_format] + 12
    assert widening_of(model, *options) == []
    assert "Sub" not in [entry["layer"] for entry in model.report("inspect", *options)["steps"]]


@pytest.mark.parametrize("options", [["int8"], ["int16x8", "--stream"]], ids=" ".join)
def test_a_normalisation_before_padding(tmp_path, options):
    model = hard_models.windows(tmp_path)
    exact = np.moveaxis(model.exact(), 1, -1).reshape(-1, 2)
    if "--stream" in options:
        np.save(model.unseen, np.moveaxis(np.load(model.unseen), 1, -1).reshape(-1, 3))
        options = [*options, "--reset-every", 8]
    given = np.moveaxis(model.given("--format", *options, *AS_ASKED), 1, -1).reshape(-1, 2)
    assert min(by_column(exact, given)) > 28


@pytest.mark.parametrize("number_format", FLOORS)
def test_unlike_outputs_get_scales_of_their_own(tmp_path, number_format):
    model = hard_models.regression(tmp_path)
    given = model.given("--format", number_format, *AS_ASKED)
    assert min(by_column(model.exact(), given)) > FLOORS[number_format] + 12


@pytest.mark.parametrize("number_format", ["int8", "int8x8"])
def test_boxes_and_scores_share_a_concat(tmp_path, number_format):
    model = hard_models.detector(tmp_path)
    exact, given = model.exact(), model.given("--format", number_format, *AS_ASKED)
    assert given.shape == exact.shape
    assert min(by_column(exact, given)) > 20


def test_max_loss_holds_for_each_value_on_unseen_samples(tmp_path):
    model = hard_models.regression(tmp_path)
    # In 8 bits the output would keep this bound on the samples, and saturate on louder ones.
    np.save(model.unseen, 1.3 * np.load(model.unseen))
    options = ["--max-loss", "36dB", "--layer-format", "hidden=int16x16"]
    assert min(by_column(model.exact(), model.given(*options))) > 36


@pytest.mark.parametrize("number_format", ["int16x8", "int8"])
def test_only_the_layers_that_need_it_are_widened(tmp_path, number_format):
    model, options = hard_models.spectrum(tmp_path), ["--format", number_format]
    assert about_the_mean(model.exact(), model.given(*options)) > FLOORS[number_format] + 10
    widening = widening_of(model, *options)
    assert widening[1::2] == ["floor=float32", "log=float32"]
    assert "float32" not in types_of(model.report("inspect", *options, *AS_ASKED))

    command = ["compile", model.model, "-o", tmp_path / "net.hpp", *model.options(*options)]
    kilonet(*command, env={**os.environ, "PATH": "", "CXX": "false"})
    kilonet(*command, *widening, "--check")


def test_a_floor_that_the_layers_as_given_cannot_reach_is_refused(tmp_path):
    model = hard_models.spectrum(tmp_path)
    options = model.options("--format", "int8", "--layer-format", "log=int8")
    message = refusal("inspect", model.model, *options)
    assert re.search(r'output "y" .* under the floor of 12 dB.*--max-loss none', message)


def test_with_one_scale_wider_layers_reach_the_floor(tmp_path):
    model, options = hard_models.sensors(tmp_path), ["--format", "int8", "--port-scales", "one"]
    assert about_the_mean(model.exact(), model.given(*options)) > 12
    assert "conversions" not in model.report("inspect", *options)["inputs"][0]


def test_a_port_that_is_widened_to_floats_holds_real_values(tmp_path):
    for model in hard_models.sensors(tmp_path / "in"), hard_models.regression(tmp_path / "out"):
        options = ["--format", "int8", "--port-scales", "own"]
        options += [f"--layer-format={name}=float32" for name in ("hidden", "z", "y")]
        report = model.report("inspect", *options)
        assert [*report["inputs"][0], *report["outputs"][0]].count("conversions") == 0
        assert min(by_column(model.exact(), model.given(*options))) > 25


def test_a_class_index_is_judged_by_its_scores(tmp_path):
    """Close scores flip a few classes in any format, which is no reason for float."""
    rng = np.random.default_rng(0)
    nodes = [step("MatMul", "x w", "scores"), step("ArgMax", "scores", "class", axis=1)]
    nodes += [step("Cast", "class", "y", to=1)]
    model = hard(tmp_path, nodes, rng.normal(size=(301, 6)), w=1 + rng.normal(0, 0.05, (6, 9)))
    assert widening_of(model, "--format", "int8") == []


@pytest.mark.parametrize(("kind", "least"), [("Log", 60), ("Sqrt", 75), ("Reciprocal", 45)])
def test_a_function_that_is_steep_at_zero_is_precise_in_16_bits(tmp_path, kind, least):
    samples = np.round(np.exp(np.random.default_rng(0).uniform(0, 9, (400, 16))))
    model = hard(tmp_path, [step(kind, "x", "y")], samples)
    assert about_the_mean(model.exact(), model.given("--format", "int16x16", *ONE_SCALE)) > least


@pytest.mark.parametrize("kind", ["GRU", "LSTM"])
def test_a_slow_state_gathers_no_bias(tmp_path, kind):
    model = hard_models.slow_memory(tmp_path, kind)
    assert about_the_mean(model.exact(), model.given("--format", "int16x16", *ONE_SCALE)) > 50


def test_pack_holds_the_bound_of_the_header(tmp_path):
    deployed = hard_models.regression(tmp_path / "old", (0, 0), (1, 1))
    # Its second value is so quiet that the output's one scale leaves it few steps.
    quiet = hard_models.regression(tmp_path / "new", (0, 0), (1, 0.01))
    header, file = tmp_path / "net.hpp", tmp_path / "net.bin"
    for bound, passes in [(["--max-loss", "20dB"], False), ([], False), (AS_ASKED, True)]:
        options = deployed.options("--format", "int8", *bound)
        kilonet("compile", deployed.model, "--updatable", "-o", header, *options)
        done = execute(
            BIN / "kilonet", "pack", quiet.model, "--for", header, "-o", file, *quiet.options()
        )
        assert (done.returncode == 0, file.exists()) == (passes, passes)
        assert ("misses the header's bound" in done.stderr) != passes
    quiet.unseen = quiet.calibration
    true = min(by_column(quiet.exact(), quiet.given("--format", "int8", *ONE_SCALE)))
    assert float(re.search(r"about (\S+) dB", done.stderr)[1]) == pytest.approx(true, abs=0.3)
