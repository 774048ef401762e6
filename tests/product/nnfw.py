"""Four builds of `--emit nnfw` as shared libraries, and their sessions as Python calls them."""

import ctypes as c
import functools
from pathlib import Path

import numpy as np
import pytest

from tests.product.circle import stored_floats, training
from tests.product.circle_networks import PICTURES, SEQUENCES, Reference, noise, pictures
from tests.toolchain import ROOT, Toolchain, kilonet, succeed

OK, ERROR, NULL, STATE, MEMORY, SHORT = range(6)
SGD, ADAM = 1, 2
ENTROPY, MEAN = 2, 1

TOOLCHAIN = Toolchain("gcc", None, "-O0 -fPIC -fsanitize=undefined -fno-sanitize-recover=all")
BUILDS = {
    "pictures": (PICTURES, "--train all"),
    "head": (PICTURES, "--train 1 --optimizer sgd --batch-size 4 --format int8"),
    "regression": (PICTURES, "--train 1 --loss mse"),
    "sequences": (SEQUENCES, "--train all --from-logits"),
}

X = noise(20, 4, 5, 3, 2)
Y = np.eye(3, dtype=np.float32)[[0, 2, 1, 2]]


class Info(c.Structure):
    _fields_ = (
        ("rate", c.c_float),
        *((name, c.c_uint32) for name in ("batch", "loss", "reduction", "optimiser", "last")),
        ("adam", c.c_float * 3),
    )


def info(**fields):
    plain = {"rate": 0.1, "batch": 4, "loss": ENTROPY, "reduction": MEAN, "optimiser": SGD}
    return c.byref(Info(**plain | fields))


def tensor_info(*dims, dtype=0):
    return (c.c_int32 * 8)(dtype, len(dims), *dims)


def with_metadata(network=PICTURES, **settings):
    return network.changed(CIRCLE_TRAINING=training(**settings))


def reference(**settings):
    return Reference(pictures, PICTURES.weights(), **settings)


@functools.cache
def library(name, root):
    network, options = BUILDS[name]
    folder = root / f"nnfw_{name}"
    folder.mkdir()
    if "--format" in options:
        np.save(folder / "x.npy", np.concatenate([X, noise(21, 60, 5, 3, 2)]))
        options += " --calibration x.npy"
    model = network.write(folder)
    kilonet("compile", model, "--emit=nnfw", "--name", name, "-o.", *options.split(), cwd=folder)
    source = ROOT / "tests/product/host_nnfw.cpp" if name == "pictures" else f"{name}_nnfw.cpp"
    flags = ["-I.", "-shared", "-DKILONET_NNFW_SESSIONS=2", f"-o{name}.so"]
    succeed(*TOOLCHAIN.command(), *flags, source, cwd=folder)
    functions = c.CDLL(folder / f"{name}.so")
    functions.kilonet_nnfw_reason.restype = c.c_char_p
    functions.path = folder / f"{name}.so"
    return functions


class Session:
    def __init__(self, functions, folder):
        self.functions, self.folder = functions, folder
        self.handle, self.buffers = c.c_void_p(), []
        assert functions.nnfw_create_session(c.byref(self.handle)) == OK

    def call(self, name, *arguments):
        """Return the status of nnfw_<name>."""

        def passed(value):
            if isinstance(value, np.ndarray):
                self.buffers.append(value)
                return c.c_void_p(value.ctypes.data)
            return bytes(value) if isinstance(value, Path) else value

        return getattr(self.functions, f"nnfw_{name}")(self.handle, *map(passed, arguments))

    def reason(self):
        return self.functions.kilonet_nnfw_reason(self.handle).decode()

    def do(self, name, *arguments):
        assert (self.call(name, *arguments), self.reason()) == (OK, "")
        return self

    def error(self, name, *arguments):
        """Return why a call gives NNFW_STATUS_ERROR."""
        assert self.call(name, *arguments) == ERROR
        return self.reason()

    def load(self, network=PICTURES):
        return self.do("load_model_from_file", network.write(self.folder))

    def start(self, network=PICTURES, inputs=(X,), expected=Y, **fields):
        """Prepare for a batch: by the file's metadata if it has some, and else by `fields`."""
        self.load(network)
        if fields or "CIRCLE_TRAINING" not in network.metadata:
            self.do("train_set_traininfo", info(**fields))
        self.do("train_prepare")
        for index, values in enumerate(inputs):
            self.do("train_set_input", index, values, None)
        return self.do("train_set_expected", 0, expected, None)

    def shape(self, port, index=0):
        found = tensor_info(dtype=9)
        self.do(f"train_{port}_tensorinfo", index, found)
        assert found[0] == 0
        return tuple(found[2 : 2 + found[1]])

    def train(self, updates=True):
        """Return the loss."""
        return self.do("train", c.c_bool(updates)).loss()

    def loss(self):
        loss = c.c_float(1e9)
        self.do("train_get_loss", 0, c.byref(loss))
        return loss.value

    def validate(self):
        """Return the outputs."""
        outputs = np.full(self.shape("expected"), np.nan, np.float32)
        self.do("train_set_output", 0, 0, outputs, c.c_size_t(outputs.nbytes)).train(False)
        return outputs

    def exported(self, kind):
        self.do(f"train_export_{kind}", self.folder / "exported")
        return (self.folder / "exported").read_bytes()

    def given(self, content):
        (self.folder / "given").write_bytes(content)
        return self.folder / "given"

    def assert_weights(self, weights):
        found = stored_floats(self.exported("circle"))
        for name, values in weights.items():
            np.testing.assert_allclose(found[name], values.ravel(), atol=2e-5, err_msg=name)

    def assert_follows(self, oracle, inputs=(X,), expected=Y):
        for _ in range(3):
            assert self.train() == pytest.approx(oracle.train(inputs, expected), rel=1e-4)
        self.assert_weights(oracle.weights)


@pytest.fixture
def new(tmp_path, tmp_path_factory):
    """Creates sessions, and closes them after the test."""
    sessions = []

    def create(name="pictures"):
        sessions.append(Session(library(name, tmp_path_factory.getbasetemp()), tmp_path))
        return sessions[-1]

    yield create
    for session in sessions:
        session.call("close_session")
