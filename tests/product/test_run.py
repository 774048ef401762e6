"""`kilonet run`, `kilonet profile` and the benchmark table."""

import json
import os
import shutil
import sys

import numpy as np
import pytest

from tests.product.recorded import frames
from tests.toolchain import BIN, MODELS, REFUSED, ROOT, execute, kilonet, model_file, refusal

NAME = "pad_before_same_conv"
MODEL = model_file(NAME)
(INPUT,) = frames(NAME, "input")
EXPECTED = frames(NAME, "expected")
PORTS = json.loads(kilonet("inspect", MODEL, "--json"))


def real(raw, port):
    return (raw.astype(np.float32) - port["zero_point"]) * np.float32(port["scale"])


def arguments(folder):
    outputs = [f"--output={folder / f'out{index}.npy'}" for index in range(len(EXPECTED))]
    return ["run", MODEL, "--input", folder / "in.npy", *outputs]


def run(folder, array, *options):
    np.save(folder / "in.npy", array)
    kilonet(*arguments(folder), *options)
    return np.load(folder / "out0.npy")


REAL_INPUT = real(INPUT, PORTS["inputs"][0])


@pytest.mark.parametrize(
    "array",
    [INPUT, INPUT.reshape(len(INPUT), -1), np.asfortranarray(REAL_INPUT), REAL_INPUT.astype(">f8")],
    ids=["raw", "flat rows", "real in column order", "big-endian doubles"],
)
def test_run_gives_the_reference_outputs(tmp_path, array):
    np.testing.assert_array_equal(run(tmp_path, array), EXPECTED[0], strict=True)


def test_run_takes_one_frame_and_gives_real_values(tmp_path):
    expected = real(EXPECTED[0][:1], PORTS["outputs"][0])
    np.testing.assert_array_equal(run(tmp_path, INPUT[0, 0], "--real"), expected, strict=True)


def test_run_with_several_inputs_and_outputs(tmp_path):
    folder = MODELS / "add_unequal_scales_relu"
    inputs = [f"--input={folder / f'input_{index}.npy'}" for index in range(2)]
    outputs = [f"--output={tmp_path / f'{index}.npy'}" for index in range(2)]
    assert "2 input(s), not 1" in refusal("run", folder / "model.tflite", inputs[0], *outputs)
    kilonet("run", folder / "model.tflite", *inputs, *outputs)
    for index, expected in enumerate(frames(folder.name, "expected")):
        np.testing.assert_array_equal(np.load(tmp_path / f"{index}.npy"), expected)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (INPUT[:, :, 1:], "its shape is"),
        (INPUT[:0], "no frame"),
        (INPUT.astype(np.int64), "it holds int64"),
        (np.array([{"a": 1}]), "plain numbers"),
    ],
)
def test_run_refuses_data_that_does_not_fit(tmp_path, array, cause):
    np.save(tmp_path / "in.npy", array)
    assert cause in refusal(*arguments(tmp_path))
    assert not (tmp_path / "out0.npy").exists()


def test_run_refuses_a_cut_file_and_a_missing_compiler(tmp_path):
    path = tmp_path / "in.npy"
    np.save(path, INPUT)
    environment = os.environ | {"CXX": "no-such-c++"}
    assert "cannot start no-such-c++" in refusal(*arguments(tmp_path), env=environment)
    path.write_bytes(path.read_bytes()[:-1])
    assert "its shape needs" in refusal(*arguments(tmp_path))


def test_profile_accounts_for_the_run():
    model = model_file("residual_block")
    m4 = json.loads(kilonet("profile", model, "--json"))
    steps = sum(step["modelled_cycles"] for step in m4["steps"])
    assert steps == pytest.approx(m4["modelled_cycles"], rel=0.02)
    assert m4["modelled_cycles"] > m4["macs"] / 2  # SMLAD's limit.
    assert 0 <= m4["ram_bytes"] - m4["stack_bytes"] - m4["scratch_bytes"] - m4["port_bytes"] < 16
    assert m4["stack_bytes"] <= 512
    assert m4["flash_bytes"] > m4["weight_bytes"]
    text = kilonet("profile", model, "--target", "cortex-m0plus", "--cxxflags=-Os")
    assert all(word in text for word in ["DepthwiseConv2D", "per MAC", "share", "cortex-m0plus"])


def test_the_benchmark_table_goes_on_after_a_failure(tmp_path):
    shutil.copy(REFUSED / "zero_scale.tflite", tmp_path / "a.tflite")
    shutil.copy(model_file("dense_per_channel"), tmp_path / "b.tflite")
    script = ROOT / "benchmarks/table.py"
    done = execute(sys.executable, script, tmp_path, "--kilonet", BIN / "kilonet")
    assert done.returncode == 1
    assert "| a.tflite | failed |\n| b.tflite | 16 |" in done.stdout
