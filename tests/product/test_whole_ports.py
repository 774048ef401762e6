"""Inputs and outputs of int32, int64 and booleans, through the verbs that take or give values."""

import json

import numpy as np
import pytest

from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import ROOT, WARNINGS, Toolchain, kilonet, refusal, succeed

INPUTS = {
    "wide": np.array([[1, -2, 100_000_001], [7, 0, -5]], np.int64),
    "narrow": np.array([[3, 4, -5], [0, 70_000, 1]], np.int32),
    "flags": np.array([[True, False, True], [False, True, True]]),
}
OUTPUTS = {
    "doubled": 2 * INPUTS["wide"],
    "chosen": np.where(INPUTS["flags"], INPUTS["narrow"], 9).astype(np.int32),
    "positive": INPUTS["wide"] > 0,
}


@pytest.fixture
def model(tmp_path):
    layers = [
        node("Add", ["wide", "wide"], ["doubled"]),
        node("Where", ["flags", "narrow", "nine"], ["chosen"]),
        node("Greater", ["wide", "zero"], ["positive"]),
    ]
    ports = [
        [port(name, [1, 3], values.dtype) for name, values in side.items()]
        for side in (INPUTS, OUTPUTS)
    ]
    np.savez(tmp_path / "samples.npz", **INPUTS)
    return saved(tmp_path / "net.onnx", graph(layers, *ports, nine=np.int32(9), zero=np.int64(0)))


def run_options(folder, inputs):
    for name, values in inputs.items():
        np.save(folder / name, values)
        yield from ("--input", folder / f"{name}.npy")
    for name in OUTPUTS:
        yield from ("--output", folder / f"{name}.npy")


def test_run_takes_whole_numbers_of_any_width(model, tmp_path):
    inputs = {**INPUTS, "narrow": INPUTS["narrow"].astype(np.int64)}
    kilonet("run", model, *run_options(tmp_path, inputs), "--dump-layers", tmp_path / "layers")
    for name, expected in OUTPUTS.items():
        given = np.load(tmp_path / f"{name}.npy")
        assert given.itemsize == expected.itemsize
        np.testing.assert_array_equal(given[:, 0], expected)


def test_run_refuses_what_32_bits_cannot_hold(model, tmp_path):
    inputs = {**INPUTS, "wide": INPUTS["wide"] << 31}
    assert "it holds 2147483648" in refusal("run", model, *run_options(tmp_path, inputs))


def test_verify_finds_no_noise(model, tmp_path):
    kilonet("verify", model, "--data", tmp_path / "samples.npz", "--min-snr", 190)


def test_the_page_and_the_profile_take_them(model, tmp_path):
    kilonet("report", model, "--data", tmp_path / "samples.npz", "-o", tmp_path / "page.html")
    assert "int64" in (tmp_path / "page.html").read_text()
    assert json.loads(kilonet("profile", model, "--json"))["modelled_cycles"] > 0


APPLICATION = """#include <stdio.h>
#include "net_c.h"
#include "net_self_test.h"
static net_model model;
static void ignore(const char* line) { (void)line; }
int main(void) {
  const float flags[] = {1, 0, 1};
  for (int i = 0; i < 3; ++i) {
    net_input0(&model)[i] = 100000001 * (1 - i);
    net_input1(&model)[i] = -i;
  }
  net_set_input2(&model, flags, 3);
  net_run(&model);
  for (int i = 0; i < 3; ++i)
    printf("%ld %d %d,", net_output0(&model)[i], net_output1(&model)[i], net_output2(&model)[i]);
  return net_self_test(ignore);
}
"""


def test_the_c_interface_and_the_self_test_have_their_types(model, tmp_path):
    kilonet("compile", model, "--emit", "c", "-o", tmp_path)
    samples = ["--data", tmp_path / "samples.npz"]
    kilonet("compile", model, "--emit", "regression", *samples, "-o", tmp_path)
    (tmp_path / "main.c").write_text(APPLICATION)
    succeed("gcc", "-std=c99", *WARNINGS.split(), f"-I{ROOT}/include", "-c", "main.c", cwd=tmp_path)
    succeed(*Toolchain().command(), "main.o", "net_c.cpp", "net_self_test.cpp", cwd=tmp_path)
    assert succeed("./a.out", cwd=tmp_path).stdout == "200000002 0 1,0 9 0,-200000002 -2 0,"
