"""Small .circle files and onert-micro checkpoints, written from the formats and not by Kilonet."""

import struct
from dataclasses import dataclass, field

import numpy as np

CONV, DENSE, MAX_POOL, RESHAPE, SOFTMAX, QUANTIZE, GRU = 3, 9, 17, 22, 25, 114, -5
ADD, JOIN, DEPTHWISE, TRANSPOSED, MATMUL = 0, 2, 4, 67, 126
OPTION_TYPES = {ADD: 11, JOIN: 10, DEPTHWISE: 2, TRANSPOSED: 49, MATMUL: 101}
OPTION_TYPES |= {CONV: 1, MAX_POOL: 5, DENSE: 8, SOFTMAX: 9, GRU: 251}
TYPES = {"float32": 0, "int32": 2, "uint8": 3, "int8": 9}
i8, u8, i32, f32 = np.int8, np.uint8, np.int32, np.float32


def flatbuffer(root, identifier):
    """A table is a dict by slot; a vector is an array, bytes, or a list of tables."""
    data = bytearray(4) + identifier

    def link(at, value):
        data.extend(bytes(-len(data) % 4))
        start = put(value)
        data[at : at + 4] = struct.pack("<I", start - at)

    def put(value):
        start, children = len(data), []
        if isinstance(value, dict):
            slots = range(max(value, default=0) // 2 * 2 + 2)
            places = [4 + 4 * list(value).index(slot) if slot in value else 0 for slot in slots]
            size = 4 + 2 * len(slots)
            data.extend(struct.pack(f"<{size // 2}Hi", size, 4 + 4 * len(value), *places, size))
            start, children = start + size, value.values()
        elif isinstance(value, list):
            data.extend(struct.pack("<I", len(value)))
            children = value
        else:
            data.extend(struct.pack("<I", len(value)) + bytes(value) + b"\0")
        for child in children:
            data.extend((child.tobytes() if isinstance(child, np.generic) else b"").ljust(4, b"\0"))
        for index, child in enumerate(children):
            if not isinstance(child, np.generic):
                link(start + 4 + 4 * index, child)
        return start

    link(0, root)
    return bytes(data)


def stored_floats(data):
    """The floats in the buffer of each tensor of a file, by the tensor's name."""

    def word(at, kind="<I"):
        return struct.unpack_from(kind, data, at)[0]

    def place(table, slot):
        slots = table - word(table, "<i")
        offset = word(slots + 4 + 2 * slot, "<H") if 4 + 2 * slot < word(slots, "<H") else 0
        return offset and table + offset

    def vector(table, slot, size):
        head = (at := place(table, slot)) + word(at)
        return range(head + 4, head + 4 + size * word(head), size) if at else range(0)

    def tables(table, slot):
        return [at + word(at) for at in vector(table, slot, 4)]

    def content(table, slot):
        items = vector(table, slot, 1)
        return data[items.start : items.stop]

    buffers = tables(word(0), 4)
    return {
        content(tensor, 3).decode(): np.frombuffer(content(buffers[word(at)], 0), f32)
        for tensor in tables(tables(word(0), 2)[0], 0)
        if (at := place(tensor, 2))
    }


def training(optimiser="sgd", rate=0.1, adam=(0.9, 0.999, 1e-7), loss="categorical", **more):
    """The buffer of CIRCLE_TRAINING. `slots` replaces fields by number, and None drops one."""
    kind = ["sgd", "adam"].index(optimiser)
    function = ["sparse", "categorical", "mse"].index(loss)
    table = {
        1: i8(kind),
        2: u8(kind + 1),
        3: dict(enumerate(map(f32, [rate, *adam] if kind else [rate]))),
        4: i8(function),
        5: u8(function + 1),
        6: {0: u8(1)} if more.pop("from_logits", False) else {},
        7: i32(more.pop("epochs", 0)),
        8: i32(more.pop("batch", 4)),
        9: i8(["mean", "sum"].index(more.pop("reduction", "mean"))),
        10: np.array(more.pop("operators", []), i32),
    } | more.pop("slots", {})
    assert not more
    return flatbuffer({slot: value for slot, value in table.items() if value is not None}, b"CTR0")


@dataclass(frozen=True)
class Circle:
    """A tensor is its shape, or its values. Operators name their tensors."""

    tensors: dict
    operators: list  # Of kind, inputs, output and options.
    inputs: list
    metadata: dict = field(default_factory=dict)
    formats: dict = field(default_factory=dict)  # Of integer tensors: type, scales and zero point.

    def changed(self, tensors=None, **metadata):
        return Circle(self.tensors | (tensors or {}), self.operators, self.inputs, metadata)

    def weights(self):
        constants = {name: t for name, t in self.tensors.items() if isinstance(t, np.ndarray)}
        return {name: t for name, t in constants.items() if t.dtype == f32}

    def indices(self, names):
        return np.array([list(self.tensors).index(name) for name in names], i32)

    def file(self, identifier=b"CIR0"):
        return flatbuffer(self.root(identifier), identifier)

    def root(self, identifier):
        """Equal values share a buffer, as a converter leaves them."""
        contents = [b""]

        def buffer(content):
            if content not in contents:
                contents.append(content)
            return i32(contents.index(content))

        def format_of(name):
            if name not in self.formats:
                return {}
            kind, scales, zero = self.formats[name]
            return {
                1: i8(TYPES[kind]),
                4: {2: f32(scales), 3: np.full(len(scales), zero, np.int64)},
            }

        def tensor(name, given):
            if isinstance(given, tuple):
                return {0: np.array(given, i32), 3: name.encode()} | format_of(name)
            kind = i8(TYPES[given.dtype.name])
            return tensor(name, given.shape) | {1: kind, 2: buffer(given.tobytes())}

        kinds = sorted({kind for kind, *_ in self.operators})
        operators = [
            {0: i32(kinds.index(kind)), 1: self.indices(inputs.split()), 2: self.indices([output])}
            | ({3: u8(OPTION_TYPES[kind]), 4: options} if kind in OPTION_TYPES else {})
            for kind, inputs, output, options in self.operators
        ]
        tensors = [tensor(*item) for item in self.tensors.items()]
        graph = {0: tensors, 1: self.indices(self.inputs), 2: operators[-1][2], 3: operators}
        metadata = [{0: name.encode(), 1: buffer(data)} for name, data in self.metadata.items()]
        model = {0: i32(3 if identifier == b"TFL3" else 0), 1: [{0: i8(kind)} for kind in kinds]}
        return model | {2: [graph], 6: metadata, 4: [{0: content} for content in contents]}

    def write(self, folder):
        path = folder / f"model{len(list(folder.iterdir()))}.circle"
        path.write_bytes(self.file())
        return path

    def checkpoint(self, *sections, step=0, epoch=0):
        """That of onert-micro. Its sections are the weights, and with Adam m and v."""
        count = len(self.tensors)
        starts, body = [], b""
        for section in sections:
            starts.append(20 + len(body))
            offsets, floats = dict.fromkeys(self.tensors, 0), b""
            for _, inputs, _, _ in reversed(self.operators):
                for name in (name for name in inputs.split() if name in section):
                    offsets[name] = starts[-1] + 4 * count + len(floats)
                    floats += section[name].astype(f32).tobytes()
            body += struct.pack(f"<{count}I", *offsets.values()) + floats
        head = struct.pack("<HBx4I", 429, 1, *(starts[1:] or [0, 0]), 20 + len(body), count)
        return head + body + struct.pack("<2I", step, epoch)
