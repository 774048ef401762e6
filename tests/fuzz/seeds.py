"""The files that each fuzz target starts from, beside those in inputs/."""

import io
import json
import struct
import zipfile

import h5py
import numpy as np
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

from tests.toolchain import MODELS

FIXTURES = MODELS.parent


def fixtures(*suffixes):
    return [path.read_bytes() for path in sorted(FIXTURES.rglob("*")) if path.suffix in suffixes]


def keras():
    for path in sorted(MODELS.glob("*/model.*")):
        if path.suffix == ".keras":
            config = zipfile.ZipFile(path).read("config.json")
        elif path.suffix == ".h5":
            config = h5py.File(path).attrs["model_config"]
        else:
            continue
        yield json.dumps({"fixture": path.parent.name, "config": json.loads(config)}).encode()


def samples():
    def saved(save, *arrays, **named):
        save(file := io.BytesIO(), *arrays, **named)
        return file.getvalue()

    values = np.arange(12)
    for dtype in ("<f4", ">f8", "f2", "i1", "i8", "u2", "?"):
        for shape in ((3, 4), (3, 2, 2), (2, 2, 3), (12,)):
            yield saved(np.save, values.reshape(shape).astype(dtype))
    yield saved(np.save, values.reshape(4, 3).T)
    yield saved(np.savez, x=values.reshape(3, 4), y=np.eye(3))
    yield saved(np.savez_compressed, a=values[:2], b=values.reshape(2, 2, 3))
    yield b"0.5,1,2,3\n4,5,6,-7e1\n"
    yield b"\xef\xbb\xbfA title\r\n,a,b,c,d,label\r\n0,1.5,2,3,4,cat\r\n1,1,2,3,4,dog\r\n"
    yield b'# x;y\n1;"0,5";1,25;3;4\n0;1;2;3;4;\n'
    yield b"0 1\n1,5 2\n"


def onerts_checkpoint(sections):
    """All that the first tensor with data holds, as the weights and as each moment."""
    model = schema.ModelT.InitFromPackedBuf((FIXTURES / "checkpoints/model.tflite").read_bytes())
    data = [model.buffers[tensor.buffer].data for tensor in model.subgraphs[0].tensors]
    first = next(index for index, values in enumerate(data) if values is not None)
    body, starts = b"", []
    for _ in range(sections):
        starts.append(20 + len(body))
        offsets = np.zeros(len(data), "<u4")
        offsets[first] = starts[-1] + offsets.nbytes
        body += offsets.tobytes() + bytes(len(data[first]))
    moments = starts[1:] or [0, 0]
    return struct.pack("<HH4I", 429, 1, *moments, 20 + len(body), len(data)) + body + bytes(8)


def library():
    yield from fixtures(".checkpoint", ".circle")
    yield from sorted(fixtures(".tflite"), key=len)[:20]
    yield from map(onerts_checkpoint, (1, 3))
    yield struct.pack("<4s3I2Q", b"KNWT", 0, 1, 16, 1, 2) + bytes(16)


SEEDS = {
    "tflite": lambda: fixtures(".tflite", ".circle"),
    "onnx": lambda: fixtures(".onnx"),
    "keras": keras,
    "samples": samples,
    "text": list,
    "library": library,
}
