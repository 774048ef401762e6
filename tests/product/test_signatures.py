"""The signatures of a TFLite file: which one runs, and the names that it gives the ports."""

import json

import numpy as np
import pytest

from tests.product.checkpoint import Checkpoint, newest
from tests.product.circle import ADD, DENSE, Circle, flatbuffer, i32
from tests.toolchain import kilonet, model_file, refusal

TENSORS = {
    "first:0": (1, 1),
    "second:0": (1, 1),
    "twice": np.float32([[2]]),
    "thrice": np.float32([[3]]),
    "Call:1": (1, 1),
    "Call:0": (1, 1),
}


def root_of(weights):
    """Call:1 is a multiple of the first input, and Call:0 is that plus the second."""
    operators = [
        (DENSE, f"first:0 {weights}", "Call:1", {}),
        (ADD, "Call:1 second:0", "Call:0", {}),
    ]
    circle = Circle(TENSORS, operators, ["first:0", "second:0"])
    root = circle.root(b"TFL3")
    root[2][0][2] = circle.indices(["Call:1", "Call:0"])
    return root


def signed(folder, keys=("embed", "serving_default"), inputs=("speed", "load"), name="model"):
    """The first signature triples, and the second doubles. Names come sorted."""

    def names(**places):
        return [{0: key.encode(), 1: i32(place)} for key, place in sorted(places.items())]

    root = root_of("thrice")
    root[2] += root_of("twice")[2]
    ports = {0: names(**dict(zip(inputs, (0, 1), strict=True))), 1: names(tilt=4, angle=5)}
    root[7] = [ports | {2: key.encode(), 4: i32(index)} for index, key in enumerate(keys)]
    path = folder / f"{name}.tflite"
    path.write_bytes(flatbuffer(root, b"TFL3"))
    return path


def port_names(model, *options):
    listed = json.loads(kilonet("inspect", model, "--json", *options))
    return [port["name"] for port in listed["inputs"] + listed["outputs"]]


def test_ports_have_the_signatures_names_in_the_files_order(tmp_path):
    assert port_names(signed(tmp_path)) == ["speed", "load", "tilt", "angle"]
    assert port_names(signed(tmp_path, ["only"])) == ["speed", "load", "tilt", "angle"]
    assert port_names(signed(tmp_path, [])) == ["first:0", "second:0", "Call:1", "Call:0"]


def outputs_of(model, count, *options):
    """For the inputs 5 and 1."""
    paths = [model.with_name(f"{name}.npy") for name in ["five", "one", *range(count)]]
    np.save(paths[0], [[5.0]])
    np.save(paths[1], [[1.0]])
    files = [f"--{'input' if i < 2 else 'output'}={path}" for i, path in enumerate(paths)]
    kilonet("run", model, *files, *options)
    return [np.load(path).item() for path in paths[2:]]


def test_the_default_signature_runs_unless_another_is_chosen(tmp_path):
    assert outputs_of(signed(tmp_path), 2) == [10, 11]
    assert outputs_of(signed(tmp_path), 2, "--signature=embed") == [15, 16]


@pytest.mark.parametrize("keys", [["load", "speed"], ["second:0", "first:0"]])
def test_arrays_take_either_name(tmp_path, keys):
    np.savez(tmp_path / "in.npz", **dict(zip(keys, [[[-1], [1]], [[-50], [50]]], strict=True)))
    options = ["--json", "--format=int8", "--max-loss=none", "--calibration", tmp_path / "in.npz"]
    speed, load = json.loads(kilonet("inspect", signed(tmp_path), *options))["inputs"]
    assert speed["scale"] == pytest.approx(50 * load["scale"], rel=0.05)


@pytest.mark.parametrize(("output", "given"), [("angle", "load"), ("Call:0", "second:0")])
def test_options_take_either_name(tmp_path, output, given):
    options = [f"--state={output}={given}", f"--input-shape={given}=1,1"]
    assert port_names(signed(tmp_path), *options) == ["speed", "tilt"]


def test_pack_checks_the_order_by_either_name(tmp_path):
    def pack(model, header):
        return ["pack", model, "--for", header, "-o", tmp_path / "weights.bin"]

    model, header = signed(tmp_path, ["embed", "other"]), tmp_path / "net.hpp"
    kilonet("compile", model, "--signature=other", "--updatable", "-o", header)
    kilonet(*pack(model, header))
    swapped = signed(tmp_path, ["embed", "other"], ["load", "speed"], "swapped")
    assert "another place" in refusal(*pack(swapped, header))

    root = root_of("twice")
    root[2][0][1] = np.int32([1, 0])
    (tmp_path / "plain.tflite").write_bytes(flatbuffer(root, b"TFL3"))
    kilonet("compile", tmp_path / "plain.tflite", "--updatable", "-o", header)
    assert "another place" in refusal(*pack(signed(tmp_path), header))


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        (["embed", "classify"], [], '"embed", "classify", and none is "serving_default"'),
        (["embed"], ["--signature=other"], 'no signature "other"; give --signature one of "embed"'),
        ([], ["--signature=embed"], "it has no signatures"),
        (["a", "b", "serving_default"], [], "subgraph 2, but there are 2"),
    ],
)
def test_a_signature_that_is_missing_or_unsure_is_refused(tmp_path, keys, options, message):
    assert message in refusal("inspect", signed(tmp_path, keys), *options)


@pytest.mark.parametrize("name", ["keras3_classifier", "same_conv1d_onnx"])
def test_other_formats_have_none(name):
    assert "only TFLite" in refusal("inspect", model_file(name), "--signature=serving_default")


def test_a_checkpoint_belongs_to_its_signature(tmp_path):
    root = root_of("thrice")
    root[2] += root_of("twice")[2]
    for graph in root[2]:
        graph[2] = np.int32([5])
    root[7] = [{2: b"embed"}, {2: b"serving_default", 4: i32(1)}]
    (tmp_path / "model.tflite").write_bytes(flatbuffer(root, b"TFL3"))
    np.savez(tmp_path / "data.npz", arr_0=[[1.0]], arr_1=[[0.0]], y=[[0.0]])
    files = ["model.tflite", "--checkpoint=file"]
    kilonet("train", *files, "--train=all", "--epochs=1", "--data=data.npz", cwd=tmp_path)
    first = newest((tmp_path / "file").read_bytes())
    (tmp_path / "file").write_bytes(bytes(Checkpoint(first.model, first.tensors, [[7, 0.5]])))
    other = ["-o", "out.tflite", "--signature=embed"]
    assert "of another model" in refusal("export", *files, *other, cwd=tmp_path)

    kilonet("export", *files, "-o", "out.tflite", cwd=tmp_path)
    assert outputs_of(tmp_path / "out.tflite", 1) == [7 * 5 + 0.5 + 1]
    assert outputs_of(tmp_path / "out.tflite", 1, "--signature=embed") == [3 * 5 + 1]
