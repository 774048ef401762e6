"""Checkpoints that Kilonet 0.1.0 wrote for a model whose layers have more biases today.

The model has three Dense layers. The first two share one bias of zeros, and the last has none.
"""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.product.checkpoint import newest
from tests.product.test_biases import on_micro, values
from tests.toolchain import ROOT, SANITIZERS, Toolchain, kilonet, refusal, succeed

STORED = ROOT / "tests/fixtures/checkpoints"
MODEL = STORED / "few_biases.tflite"
CHECKPOINT = STORED / "few_biases.checkpoint"
OLD = newest(CHECKPOINT.read_bytes())
TABLE = [[0, 0, 12], [0, 1, 4], [1, 0, 16], [1, 1, 4], [2, 0, 24], [2, 1, 6]]

# Its storage is as small as may be, and the second save is larger than a slot of 0.1.0.
FIRMWARE = """
    #include <cstdio>
    #include <cstring>
    #include "net.hpp"
    net::Trainer<> trainer;
    alignas(512) unsigned char flash[net::Trainer<>::kStorageBytes];
    alignas(512) unsigned char before[sizeof flash];
    int rows_left;

    bool write_row(std::uintptr_t address, const std::uint32_t* words) {
      std::memcpy(reinterpret_cast<void*>(address), words, rows_left > 0 ? 512 : 100);
      return rows_left-- > 0;
    }

    /// Cuts the power in each row in turn, and prints the flash after each try.
    void save_with_cuts(const kilonet::FlashRows& storage) {
      kilonet::Status status = kilonet::Status::kStorageFailed;
      for (int rows = 0; status == kilonet::Status::kStorageFailed; ++rows) {
        std::memcpy(flash, before, sizeof flash);
        rows_left = rows;
        status = trainer.save(storage);
        for (const unsigned char byte : flash) std::printf("%02x", byte);
        std::printf(status == kilonet::Status::kOk ? "\\n" : " ");
      }
    }

    int firmware_main() {
      std::FILE* const file = std::fopen("file", "rb");
      if (std::fread(before, 1, sizeof before, file) == 0 || std::fclose(file) != 0) return 1;
      std::memcpy(flash, before, sizeof flash);
      const kilonet::FlashRows storage(flash, sizeof flash, write_row);
      if (trainer.load(storage) != kilonet::Status::kOk) return 2;
      save_with_cuts(storage);
      trainer.run();
      trainer.learn(0);
      save_with_cuts(storage);
      return 0;
    }
"""


def test_a_device_takes_it_whole_and_saves_beside_it(tmp_path):
    assert (OLD.tensors, OLD.counts[0]) == ([TABLE[i] for i in (0, 1, 2, 4)], 2)
    shutil.copy(CHECKPOINT, tmp_path / "file")
    kilonet(
        "compile", MODEL, "--train=all", "--batch-size=2", "-o", tmp_path / "net.hpp", "--name=net"
    )
    (tmp_path / "main.cpp").write_text(FIRMWARE)
    program = Toolchain(flags=f"-O0 {SANITIZERS}").build(tmp_path / "main.cpp")
    plain, pending = (
        [newest(bytes.fromhex(flash)) for flash in line.split()]
        for line in succeed(program, cwd=tmp_path).stdout.splitlines()
    )
    first, shared, second, last = np.split(OLD.arrays, [12, 16, 32], axis=1)
    expected = np.hstack([first, shared, second, shared, last, np.zeros((3, 6))])
    assert (plain[-1].tensors, plain[-1].counts) == (TABLE, OLD.counts)
    assert np.array_equal(plain[-1].arrays, expected)
    assert np.array_equal(pending[-1].arrays[[0, 2, 3]], expected)
    for tries in plain, pending:
        whole = {bytes(replace(each, sequence=0)) for each in (OLD, tries[-1])}
        assert {bytes(replace(each, sequence=0)) for each in tries} == whole


def test_export_gives_the_model_that_was_learnt(tmp_path):
    kilonet("export", MODEL, "--checkpoint", CHECKPOINT, "-o", tmp_path / "out.tflite")
    first, shared, second, last = np.split(OLD.arrays[0], [12, 16, 32])
    x = values(5, 3)
    hidden = (x @ first.reshape(3, 4) + shared) @ second.reshape(4, 4) + shared
    found = on_micro(tmp_path / "out.tflite", x)
    np.testing.assert_allclose(found, hidden @ last.reshape(4, 6), atol=1e-5)


def test_a_lone_bias_is_exported_for_all_who_shared_it(tmp_path):
    checkpoint = STORED / "few_biases_only.checkpoint"
    (shared,) = newest(checkpoint.read_bytes()).arrays[:1]
    kilonet("export", MODEL, "--checkpoint", checkpoint, "-o", tmp_path / "out.npz")
    assert {name: list(array) for name, array in np.load(tmp_path / "out.npz").items()} == {
        "zeros": list(shared)
    }


@pytest.mark.parametrize("layers", ["biases", "2"])
def test_it_is_not_taken_for_one_of_other_layers(tmp_path, layers):
    shutil.copy(CHECKPOINT, tmp_path / "file")
    np.savez(tmp_path / "data.npz", x=values(2, 3), y=values(2, 6))
    options = ["--train", layers, "--epochs=1", "--data=data.npz", "--checkpoint=file"]
    assert "of other layers" in refusal("train", MODEL, *options, cwd=tmp_path)
