"""`--emit regression` and `verify --device-log`, with logs as serial ports give them."""

import functools
import json
import os
import re
import struct

import numpy as np
import pytest

from tests.product.test_emit_c import build_c
from tests.toolchain import (
    BIN,
    M4,
    MODELS,
    SANITIZERS,
    Toolchain,
    execute,
    kilonet,
    model_file,
    refusal,
)

HOST, BOARD = Toolchain("gcc", flags=f"-O0 {SANITIZERS}"), Toolchain("gcc", M4, "-Ofast")

APPLICATION = """
    #include "net_self_test.h"
    int application(void) {
      const int silent = net_self_test(NULL);
      const int wrong = net_self_test(print);
      print(wrong != silent ? "unsteady\\n" : wrong == 0 ? "returned 0\\n" : "returned more\\n");
      return 0;
    }
"""

# Stands for $CXX, and builds each model once, since every `verify` asks for it again.
BUILD_ONCE = """#!/bin/sh
for word; do [ "$last" = -o ] && program=$word; last=$word; done
kept="$0.$(cksum < "${program%/*}/net.hpp" | tr ' ' .)"
[ -e "$kept" ] || { c++ "$@" -O0 && cp "$program" "$kept"; } && cp "$kept" "$program"
"""


class Bench:
    """A fixture's self-test."""

    def __init__(self, folder, fixture, *options):
        self.folder, self.model = folder, model_file(fixture)
        self.data = folder / "samples.npy"
        self.options = [*options, "--data", self.data]
        compiler = folder / "compiler"
        compiler.write_text(BUILD_ONCE)
        compiler.chmod(0o755)
        self.environment = os.environ | {"CXX": str(compiler)}

    def emit(self, samples, *options):
        np.save(self.data, samples.astype(np.float32))
        emit = ["--emit", "regression", "--name", "net", "-o", self.folder]
        kilonet("compile", self.model, *emit, *self.options, *options, env=self.environment)
        self.header = (self.folder / "net.hpp").read_text()
        return self

    @functools.cache  # noqa: B019
    def log(self, toolchain, damaged=None):
        """What it prints, perhaps with one word in the weights of a layer overwritten."""
        header = self.header
        if damaged:
            start = header.index("weights\n", header.index(f"{{  // {damaged}\n"))
            header = header[:start] + re.sub(r"0x\w+", "0x4040407f", header[start:], count=1)
        (self.folder / "net.hpp").write_text(header)
        source = self.folder / "net_self_test.cpp"
        return toolchain.run(build_c(self.folder, toolchain, APPLICATION, source))

    def verify(self, log, *options):
        path = self.folder / "serial.txt"
        path.write_bytes(log.encode("latin-1"))
        command = ["verify", self.model, *self.options, "--device-log", path, *options]
        return execute(BIN / "kilonet", *command, env=self.environment)

    def passes(self, log, *options):
        done = self.verify(log, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def fails(self, log, *options):
        done = self.verify(log, *options)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stderr


def noise(*shape):
    return np.random.default_rng(1).normal(size=shape)


@pytest.fixture(scope="module")
def integers(tmp_path_factory):
    shape = np.load(MODELS / "residual_block/input_0.npy").shape[1:]
    bench = Bench(tmp_path_factory.mktemp("integers"), "residual_block")
    return bench.emit(noise(5, *shape), "--max-samples", 3)


@pytest.fixture(scope="module")
def floats(tmp_path_factory):
    """Two windows of four steps: the state carries, and is reset between them."""
    width = np.load(MODELS / "keras3_stream_gru/input_0.npy").shape[-1]
    bench = Bench(tmp_path_factory.mktemp("floats"), "keras3_stream_gru", "--stream")
    return bench.emit(noise(2, 4, width))


def without(log, start):
    """The log less its first line that starts so."""
    cut, count = re.subn(f"(?m)^#kn {start}.*\n", "", log, count=1)
    assert count == 1
    return cut


def with_first_float(log, start, change):
    """Change the first value of the line that starts so, as a board would print it."""
    line, bits = re.search(rf"(#kn floats {start} (\w{{8}}).*) \*", log).groups()
    (value,) = struct.unpack(">f", bytes.fromhex(bits))
    changed = line.replace(bits, struct.pack(">f", change(value)).hex(), 1)
    checksum = functools.reduce(
        lambda hashed, byte: (hashed ^ byte) * 0x01000193 % 2**32, changed.encode(), 0x811C9DC5
    )
    return re.sub(re.escape(line) + ".*", f"{changed} *{checksum:08x}", log)


@pytest.mark.parametrize("toolchain", [HOST, BOARD], ids=str)
def test_a_sound_integer_model_passes(integers, toolchain):
    log = integers.log(toolchain)
    assert "#kn PASS" in log and "returned 0" in log
    assert "matches this machine; samples: 3," in integers.passes(log)


@pytest.mark.parametrize("toolchain", [HOST, BOARD], ids=str)
def test_a_damaged_weight_names_its_layer(integers, toolchain):
    log = integers.log(toolchain, "conv2d_1")
    assert "#kn FAIL" in log and "returned more" in log
    assert re.search(r"layer 1 \(CONV_2D .* is the first to differ", integers.fails(log))


def test_floats_with_state(floats):
    assert "returned 0" in floats.log(BOARD)
    assert "samples: 8," in floats.passes(floats.log(BOARD))
    log = floats.log(BOARD, "dense_1")
    assert "returned more" in log
    assert re.search(r"layer 1 \(Dense .* first to differ, in sample 0: value", floats.fails(log))


def test_the_tolerance_of_floats(floats):
    log = floats.log(BOARD)
    words = " ".join(re.findall(r"#kn floats \d+ 1 \d+ (.*) \*", log))
    limit = 1e-4 * np.abs(np.frombuffer(bytes.fromhex(words), ">f4")).max()
    floats.passes(with_first_float(log, "5 1 0", lambda value: value + 0.9 * limit))
    for change in (lambda value: value - 1.1 * limit, lambda _: np.nan, lambda _: np.inf):
        assert "in sample 5: value 0 is" in floats.fails(with_first_float(log, "5 1 0", change))


def test_a_noisy_port(integers):
    def noisy(log):
        lines = [f"[12:00:{i:02}] \x1b[0m{line}\r\n" for i, line in enumerate(log.splitlines())]
        lines[3] = lines[3].replace("sum", "s\x00u\xffm")
        lines[5] += "app: #kn is *not ours\r\n"
        return "\xfe\x00boot v1 #k" + "".join(lines)

    integers.passes(noisy(integers.log(BOARD)))
    assert "layer 1 " in integers.fails(noisy(integers.log(BOARD, "conv2d_1")))


def test_a_log_that_is_not_whole_never_passes(integers):
    log, bad = integers.log(BOARD), integers.log(BOARD, "conv2d_1")
    for text, message in [
        ("", "no line of a self-test"),
        ("boot\r\n#kn PASS\r\n", "no line of a self-test"),
        (log[: log.index("#kn sum 1 2") + 15], r"cut short at layer 1 .* in sample 1"),
        (without(log, "PASS"), "cut short before its result"),
        (without(log, "begin"), "first line is lost"),
        (without(log, "sum 2 1"), r"layer 0 .* in sample 2 is lost or damaged"),
        (log.replace("sum 2 1 ", "sum 2 1 7"), "lost or damaged"),
        (without(log, "sum 0 1") + without(log, "begin"), "run 2 of 2: its first line"),
        (bad[: bad.index("#kn sum 1 0")], "layer 1 .* is the first to differ"),
        (without(bad, "sum 0 1"), "layer 1 .* may not be the first"),
    ]:
        assert re.search(message, integers.fails(text)), message


def test_several_runs(integers, floats):
    log, bad = integers.log(BOARD), integers.log(BOARD, "conv2d_1")
    half = len(log) // 2
    printed = integers.passes(log[half:] + floats.log(BOARD) + log + log[:half])
    assert re.search("(?s)first line.*another model.*run 3 of 4: the board match.*short", printed)
    assert "run 2 of 3: layer 1 " in integers.fails(log + bad + log)
    assert "reports wrong outputs" in integers.fails(log + without(bad, "begin"))
    report = json.loads(integers.verify(log + bad, "--json").stdout)
    assert not report["passes"]
    assert [run["verdict"] for run in report["runs"]] == ["matches", "differs"]
    assert report["runs"][1]["layer"]["layer"] == "Conv2D"


def test_a_log_of_something_else(integers, floats):
    log = integers.log(BOARD)
    assert "another model file" in floats.fails(log)
    assert "other options" in integers.fails(log, "--keep-io=false")
    integers.passes(log, "--name", "other", "--weights-section", ".external")
    samples = np.load(integers.data)
    try:
        for other in (samples[::-1], samples[:2]):
            np.save(integers.data, other)
            assert "other samples" in integers.fails(log)
    finally:
        np.save(integers.data, samples)


def test_missing_and_idle_options(integers, tmp_path):
    model = integers.model
    assert "add --data" in refusal("compile", model, "--emit", "regression", "-o", tmp_path)
    assert "add the --data" in refusal("verify", model, "--device-log", tmp_path / "log")
    assert "without --device-log" in integers.fails("", "--min-snr", 30)
