"""Any name of a layer, a tensor or a file stays text: in C, C++, JSON, HTML and commands."""

import json
import os
import shutil
from html.parser import HTMLParser

import flatbuffers
import numpy as np
import pytest
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import BIN, MODELS, ROOT, WARNINGS, Toolchain, kilonet, refusal, succeed

TEXT = "-\"'\\\n#error {0} %s */ ??/\r</script><blink a='> $(touch ran) `touch ran` ../é \x1b[2J"
NAME = TEXT.encode() + b"\xff\xc3\0\\"
FILE = os.fsdecode(NAME.replace(b"/", b"").replace(b"\0", b"")) + ".tflite"
SAMPLES = ["--data", "x.npy", "--labels", "y.npy"]


@pytest.fixture
def call(tmp_path):
    """Runs a verb on a model whose file and tensors have such names."""
    source = MODELS / "circle_layers"
    model = schema.ModelT.InitFromPackedBuf((source / "model.circle").read_bytes())
    for index, tensor in enumerate(model.subgraphs[0].tensors):
        tensor.name = NAME * (index + 1)
    model.version = 3
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    (tmp_path / FILE).write_bytes(builder.Output())
    shutil.copy(source / "input_0.npy", tmp_path / "x.npy")
    np.save(tmp_path / "y.npy", np.zeros(len(np.load(tmp_path / "x.npy")), int))
    (tmp_path / FILE[:-7]).mkdir()
    environment = {**os.environ, "TMPDIR": f"./{FILE[:-7]}"}

    def run(*arguments):
        printed = kilonet(*arguments, "--", FILE, cwd=tmp_path, env=environment)
        assert all(line.isprintable() for line in printed.split("\n"))
        return printed

    yield run
    assert not list(tmp_path.rglob("ran"))


def test_the_header_keeps_each_byte(call, tmp_path):
    call("compile", "-o", "net.hpp", "--name", "net", "--updatable")
    assert (tmp_path / "net.hpp").read_bytes().isascii()
    (tmp_path / "main.cpp").write_text(
        '#include <cstdio>\n#include "net.hpp"\nint main() {\n'
        f"  std::fwrite(net::Model<>::Input<>::kName, 1, {len(NAME)}, stderr);\n}}\n"
    )
    succeed(*Toolchain(flags="-trigraphs").command(), "main.cpp", cwd=tmp_path)
    assert succeed("./a.out", cwd=tmp_path).stderr == NAME.decode(errors="replace").replace(
        "\r", "\n"
    )
    call("pack", "--for", "net.hpp", "-o", "net.weights")


@pytest.mark.parametrize(
    "options",
    [
        ["c"],
        ["regression", "--data", "x.npy"],
        ["ml-inference", "--data", "x.npy"],
        ["nnfw", "--train", "1"],
    ],
    ids=lambda options: options[0],
)
def test_each_interface_builds(call, tmp_path, options):
    call("compile", "-o", "out", "--emit", *options)
    flags = ["-fsyntax-only", "-trigraphs", "-DCOMPONENT_ML_INT8x8", *WARNINGS.split()]
    flags += [f"-I{ROOT}/include", f"-I{ROOT}/include/kilonet/compat"]
    files = [path for path in (tmp_path / "out").rglob("*") if path.suffix in (".h", ".cpp")]
    assert files
    for path in files:
        assert path.read_bytes().isascii()
        language = ["-xc", "-std=c99", "-include", "stdint.h"] if path.suffix == ".h" else []
        succeed("gcc", *(language or ["-std=c++17"]), *flags, path)


@pytest.mark.parametrize(
    "arguments",
    [
        ["inspect"],
        ["inspect", "--train", "all"],
        ["inspect", "--offload", "all"],
        ["verify", "--format", "int8", *SAMPLES],
        ["profile"],
    ],
    ids=" ".join,
)
def test_reports_are_printable_and_their_json_is_whole(call, arguments):
    call(*arguments)
    assert json.dumps(TEXT)[1:-1] in json.dumps(json.loads(call(*arguments, "--json")))


def test_the_page_gets_no_markup(call, tmp_path):
    call("report", "-o", "page.html", "--format", "int8", *SAMPLES)
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page.html").read_text())
    assert not tags & {"blink", "script", "#error"}
    assert any("</script><blink a='>" in text for text in texts)


def test_dumped_layers_stay_in_their_folder(call, tmp_path):
    call("run", "--input", "x.npy", "-o", "out.npy", "--dump-layers", "layers")
    layers = json.loads((tmp_path / "layers/layers.json").read_text())
    assert all(TEXT in layer["sources"][0] for layer in layers)
    names = {path.name for path in (tmp_path / "layers").iterdir()}
    assert names == {"layers.json", *(layer["file"] for layer in layers)}


def test_what_was_learnt_is_exported(call, tmp_path):
    call("train", "--train", "1", *SAMPLES, "--epochs", 1, "--checkpoint", "learnt")
    call("export", "--checkpoint", "learnt", "-o", "learnt.npz")
    assert len(dict(np.load(tmp_path / "learnt.npz"))) == 2


def test_a_suggested_option_can_be_pasted_into_a_shell(tmp_path):
    whole = graph([node("Relu", [TEXT], ["y"])], [port(TEXT, [1, "steps"])])
    option = refusal("inspect", saved(tmp_path / "model.onnx", whole)).split("give N in ")[1]
    command = f'"$0" inspect model.onnx {option.replace(",N", ",7")}'
    assert "1x7" in succeed("bash", "-c", command, BIN / "kilonet", cwd=tmp_path).stdout
    assert not (tmp_path / "ran").exists()


def test_a_refusal_does_not_steer_the_terminal():
    assert "?[2J.tflite: cannot read it" in refusal("inspect", "\x1b[2J.tflite")
