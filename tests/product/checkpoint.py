"""Reads and writes checkpoints, from docs/checkpoints.md alone."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

ROW = 512
HEAD = struct.Struct("<4sIIIQIIIIII")


def model_hash(path):
    value = 0xCBF29CE484222325
    for byte in path.read_bytes():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


@dataclass
class Checkpoint:
    model: int
    tensors: list  # Of (layer, role, count).
    arrays: np.ndarray  # A row for each, the weights first.
    counts: tuple = (0, 0, 0, 0)  # The optimiser, the step, the epoch and the pending samples.
    sequence: int = 1
    version: int = 1

    def __bytes__(self):
        rest = np.uint32(self.tensors).tobytes() + np.float32(self.arrays).tobytes()
        sizes = len(self.tensors), np.shape(self.arrays)[1]
        first = b"KNCP", self.version, HEAD.size + len(rest) + 4, self.sequence, self.model
        data = HEAD.pack(*first, *self.counts, *sizes) + rest
        data += struct.pack("<I", zlib.crc32(data))
        return data + bytes(-len(data) % ROW)


def newest(data):
    found = []
    for start in range(0, len(data), ROW):
        magic, version, size, sequence, model, *counts, tensors, values = HEAD.unpack_from(
            data, start
        )
        whole = data[start : start + size]
        if magic == b"KNCP" and struct.pack("<I", zlib.crc32(whole[:-4])) == whole[-4:]:
            table = np.frombuffer(whole, np.uint32, 3 * tensors, HEAD.size).reshape(-1, 3)
            arrays = np.frombuffer(whole[HEAD.size + table.nbytes : -4], np.float32)
            rows = arrays.reshape(-1, values)
            found.append(Checkpoint(model, table.tolist(), rows, tuple(counts), sequence, version))
    return max(found, key=lambda checkpoint: checkpoint.sequence)
