"""Sample files as people have them: each gives the result of a clean file, or names its fault."""

import io
import json
import sys
import zipfile

import numpy as np
import pytest

from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import BIN, MODELS, kilonet, model_file, refusal, succeed

DENSE = model_file("keras3_sequential")  # 3 values, 5 classes
WIDE = model_file("same_conv1d_keras")  # 64 x 6 values
TWO_INPUTS = model_file("keras3_nested")  # "second" of 5 values, "first" of 3
GRU = model_file("keras3_stream_gru")  # 4 steps of 3 values


def values(*shape):
    """Sixteenths, which every float type and four decimals hold exactly."""
    return np.random.default_rng(sum(shape)).integers(-60, 60, shape).astype(np.float32) / 16


X = values(6, 3)
Y = np.array([1, 0, 4, 2, 3, 1])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(*arrays, save=np.savez, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def savetxt(array, **options):
    file = io.StringIO()
    np.savetxt(file, array, **options)
    return file.getvalue()


def csv(row="{x}", x=X, y=Y, delimiter=","):
    """`row` places the values x, the label y, a text label and the index i."""
    lines = (
        row.format(x=",".join(f"{v:.4f}" for v in x[i].flat), y=y[i], text="abcde"[y[i]], i=i)
        for i in range(len(x))
    )
    return "".join(f"{line}\n" for line in lines).replace(",", delimiter)


def spreadsheet():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return file.getvalue()


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def command(folder, model, contents, options):
    contents = contents if isinstance(contents, list) else [contents]
    files = [f"--calibration={write(folder / f'data{i}', c)}" for i, c in enumerate(contents)]
    return ["compile", model, "--format=int8", "-o", folder / "model.hpp", *files, *options.split()]


def header(folder, content, options="", model=DENSE):
    kilonet(*command(folder, model, content, options))
    return (folder / "model.hpp").read_text()


def message(folder, content, options="", model=DENSE):
    text = refusal(*command(folder, model, content, options))
    assert str(folder / "data") in text
    return text


def cases(names, table):
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return header(tmp_path_factory.mktemp("clean"), npy(X))


def test_the_header_shows_a_lost_sample(tmp_path, clean):
    assert header(tmp_path, npy(X[1:])) != clean


SAME = {
    "float16": npy(X.astype("f2")),
    "big-endian doubles in column order": npy(np.asfortranarray(X.astype(">f8"))),
    "batch axis": npy(X[:, None]),
    "x and y": npz(x=X, y=Y),
    "compressed, one-hot": npz(X=X, Y=np.eye(5)[Y], save=np.savez_compressed),
    "one array": npz(X),
    "one array beside labels": npz(features=X, labels=Y),
    "the input's name": npz(input_layer=X, x=X + 1),
    "plain": csv(),
    "no last newline": csv().strip(),
    "header": "x,y,z\n" + csv(),
    "title and header": "Bench 3, 2024\n\nx,y,z\n" + csv(),
    "title of a sample's width": "Samples of each class\n" + csv("{y},{x}"),
    "padded title": "Rate;100;;\n" + csv("{y},{x}", delimiter=";"),
    "title above text labels": "Run 7\n" + csv("{text},{x}"),
    "units below the header": "x,y,z,label\ng,g,g,\n" + csv("{x},{y}"),
    "pandas": ",0,1,2\n" + csv("{i},{x}"),
    "pandas with a label": ",0,1,2,label\n" + csv("{i},{x},{y}"),
    "pandas, read and saved": "Unnamed: 0,x,y,z,target\n" + csv("{i},{x},{y}"),
    "counting header with a label": "label,0,1,2\n" + csv("{y},{x}"),
    "text label last": "x,y,z,activity\n" + csv("{x},{text}"),
    "savetxt": savetxt(X),
    "savetxt with comments": savetxt(np.c_[Y, X], header="6 3 1", footer="end"),
    "savetxt with names": savetxt(np.c_[X, Y], header="x y z label"),
    "tabs": csv(delimiter="\t"),
    "aligned": csv("  {x}", delimiter="   "),
    "spaces after commas": csv(delimiter=", "),
    "decimal commas": csv(delimiter=";").replace(".", ","),
    "decimal commas and spaces": csv(delimiter=" ").replace(".", ","),
    "decimal commas in quotes": csv('"{x}"', delimiter='";"').replace(".", ",").replace(";", ","),
    "Excel": "\ufeff" + csv("{x}\r"),
    "empty rows": "\n" + csv("{x}\n,,\n"),
    "trailing delimiter": csv("{y},{x},"),
    "label first": csv("{y},{x}"),
    "label last": csv("{x},{y}"),
    "one class last": csv("{x},2"),
    "label last, with a name of its own": "a,b,c,Outcome\n" + csv("{x},{y}"),
    "savetxt with the label last": savetxt(np.c_[X, Y]),
    "spaces in names": "label,Acc 0,Acc 1,Acc 2\n" + csv("{y},{x}"),
    "label named": "x,y,z,Class\n" + csv("{x},{y}"),
    "label named y": "a,b,c,y\n" + csv("{x},{y}"),
    "text label": csv("{text},{x}"),
}


@cases("content", SAME)
def test_a_file_gives_the_clean_result(tmp_path, clean, content):
    assert header(tmp_path, content) == clean


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">i2", ">u4", "i8"])
def test_integers_are_real_values(tmp_path, dtype):
    array = (abs(X * 64) if "u" in dtype else X * 16).astype(dtype)
    assert header(tmp_path, npy(array)) == header(tmp_path, npy(array.astype("f4")))


def test_one_sample_needs_no_axis_of_samples(tmp_path):
    assert header(tmp_path, npy(X[0])) == header(tmp_path, csv(x=X[:1]))


EITHER_END = "first column or the last"
ROW_1 = "row 1 could be a header or a sample; say which with --header-rows 1 or 0"
AMBIGUOUS = {
    "two names": ("x,class,z,target\n" + csv("{x},{y}"), '"class" or', "--label-column=Target"),
    "name between values": (
        "x,kind,y,z\n" + savetxt(np.c_[X[:, :1], Y, X[:, 1:]], delimiter=","),
        EITHER_END,
        "--label-column=kind",
    ),
    "real target": (csv("{x},{y}.5"), EITHER_END, "--label-column=last"),
    "counting header": ("0,1,2\n" + csv(), ROW_1, "--header-rows=1"),
    "counting twice": ("0,0,1,2\n" + csv("{y},{x}"), ROW_1, "--header-rows=1"),
    "counting beside text": ("kind,0,1,2\n" + csv("{text},{x}"), ROW_1, "--header-rows=1"),
    "numbers as names": ("nm,400,410,420\n" + csv("{y},{x}"), "that of row 1", "--header-rows=1"),
    "title or short sample": ("a,1.5\n" + csv("{text},{x}"), ROW_1, "--header-rows=1"),
    "value named class": ("x,class,z\n" + csv(), "with its label", "--label-column=none"),
    "index, then target": (",t,x,y,z\n" + csv("{i},{y}.5,{x}"), EITHER_END, "--label-column=first"),
}


@cases(("content", "words", "option"), AMBIGUOUS)
def test_an_ambiguity_is_named_and_an_option_settles_it(tmp_path, clean, content, words, option):
    assert words in message(tmp_path, content)
    assert header(tmp_path, content, option) == clean


FLAGS = np.array([1, 0, 0, 1, 1, 0])


@pytest.mark.parametrize(
    ("names", "columns", "words"),
    [
        ("sex,a,b,kind", [FLAGS, X[:, 1:], Y], EITHER_END),
        ("", [FLAGS, X[:, 1:], 0 * Y], EITHER_END),
        ("a,sex,b,kind", [X[:, 0], FLAGS, X[:, 2], Y], '"kind" or "sex"'),
        ("time,a,b,door", [20 * np.arange(6), X[:, 1:], FLAGS], "a time in the first"),
    ],
    ids=["a flag first", "one class", "a flag between", "a time"],
)
def test_a_value_that_looks_like_a_label_is_asked_about(tmp_path, names, columns, words):
    table = np.column_stack(columns)
    content = savetxt(table, delimiter=",", header=names, comments="")
    assert words in message(tmp_path, content)
    option = f"--label-column={names.split(',')[-1] or 'last'}"
    assert header(tmp_path, content, option) == header(tmp_path, npy(table[:, :3]))


@pytest.mark.parametrize(
    ("table", "label"),
    [
        (np.c_[Y, 40 * Y[::-1], 0 * Y, 0 * Y], 0),
        (np.c_[Y, FLAGS, FLAGS, 255 - Y], 0),
        (np.c_[500 + Y, FLAGS, FLAGS, Y], 3),
    ],
    ids=["a picture with a margin", "a picture", "counts"],
)
def test_whole_numbers_that_are_no_classes_are_values(tmp_path, table, label):
    assert header(tmp_path, savetxt(table)) == header(tmp_path, npy(np.delete(table, label, 1)))


def test_a_regression_may_have_its_target_at_either_end(tmp_path):
    layers = graph([node("MatMul", ["x", "w"], ["y"])], [port("x", (1, 3))], w=values(3, 1))
    model = saved(tmp_path / "regression.onnx", layers)
    assert EITHER_END in message(tmp_path, savetxt(np.c_[FLAGS, X]), model=model)


def test_a_name_that_no_column_has(tmp_path):
    content = "a,b,c,kind\n" + csv("{x},{y}")
    assert 'names a column "knid"' in message(tmp_path, content, "--label-column=knid")


def test_a_sample_may_count_up(tmp_path):
    expected = header(tmp_path, npy(np.r_[[[0, 1, 2]], X]))
    assert header(tmp_path, "0,1,2\n" + csv(), "--header-rows=0") == expected


BAD = {
    "empty": ("", "row 1: the file ends"),
    "only a header": ("x,y,z\n", "row 2: the file ends"),
    "too wide": (csv("{x},{x}"), "row 1: it has 6 columns, but a sample has 3"),
    "short row": (csv() + "\n1,2\n", "row 8: it has 2 columns"),
    "NaN": (csv() + "1,nan,2\n", 'row 7: column 2 holds "nan"'),
    "too large": (csv() + "1,2,1e39\n", "row 7: column 3"),
    "missing values first": ("x,y,z\n,,1.5\n" + csv(), "row 2: column 1"),
    "NA first": ("NA,NA,NA\n" + csv(), 'row 1: column 1 holds "NA"'),
    "bad numbers first": ("1.234,5;2.345,6;7\n" + csv(delimiter=";"), "row 1: column 1"),
    "missing label": (csv("{y},{x}") + "NA,1,2,3\n", 'row 7: its label "NA"'),
    "missing column": ("label,x,y,z\n" + csv("{y},{x},", X[:, :2]), "row 2: it has 3 columns"),
    "empty last column": (csv("{y},{x},", X[:, :2]), "its last one empty"),
    "no label at either end": ("512,3,7,11\n498,4,9,0\n", EITHER_END),
    "commas for both": (csv().replace(".", ","), "if some commas are decimal"),
    "two marks": ("1.5;2,5;3\n", "either mark could be decimal"),
    "thousands": ('7,8,9\n"1,234",5,6\n', 'row 2: "1,234" could'),
    "UTF-16": (csv().encode("utf-16"), "save it as CSV in UTF-8"),
    "spreadsheet": (spreadsheet(), "save it as CSV"),
    "empty array": (npy(X[:0]), "it is empty"),
    "transposed": (npy(X.T), "its shape is (3, 6)"),
    "NaN in an array": (npy(np.r_[X, [[0, np.nan, 0]]]), "sample 6"),
    "cut array": (npy(X)[:-1], "cut short in sample 5"),
    "two arrays": (npy(X) + npy(X), "more than its shape says"),
    "complex": (npy(X.astype(complex)), "plain numbers"),
    "ambiguous keys": (npz(x_train=X, x_test=X), '"x_test", "x_train"'),
    "few labels": (npz(x=X, y=Y[:4]), '"y.npy": it ends after 4 rows'),
    "cut archive": (npz(x=X)[:-30], "cut short or damaged"),
}


@cases(("content", "words"), BAD)
def test_a_fault_is_named(tmp_path, content, words):
    assert words in message(tmp_path, content)


def test_several_inputs(tmp_path):
    second = values(6, 5)
    expected = header(tmp_path, [npy(second), npy(X)], model=TWO_INPUTS)
    for content in npz(first=X, second=second, y=Y), npz(second, X), csv(x=np.c_[second, X]):
        assert header(tmp_path, content, model=TWO_INPUTS) == expected
    for content, words in [
        (npy(second), "a .npy file for each"),
        ([npy(second), npy(X[:5])], "ends after 5 rows"),
        (npz(a=second, b=X), 'the input "second"'),
    ]:
        assert words in message(tmp_path, content, model=TWO_INPUTS)


def test_a_streamed_model_takes_steps_or_windows(tmp_path):
    def streamed(content):
        return header(tmp_path, content, "--stream", GRU)

    windows = values(6, 4, 3)
    steps = windows.reshape(-1, 3)
    by_window, by_step = streamed(npy(windows)), streamed(npy(steps))
    assert streamed(npy(windows.reshape(6, -1))) == by_window
    assert streamed(csv("{y},{x}", windows)) == by_window
    assert streamed(savetxt(steps)) == by_step
    assert "(6, 3, 4)" in message(tmp_path, npy(windows.swapaxes(1, 2)), "--stream", GRU)


@pytest.mark.parametrize("other_end", [[10, 20, 30], [0.25, 0.5, 0.75]])
def test_a_flag_is_not_taken_for_the_label(tmp_path, other_end):
    rows = np.arange(30)
    table = np.c_[rows % 2, np.sin(rows), np.cos(rows), np.resize(other_end, 30)]
    assert EITHER_END in message(tmp_path, savetxt(table))


def test_labels_reach_verify(tmp_path):
    x = np.load(MODELS / "keras3_sequential/input_0.npy")
    y = np.load(MODELS / "keras3_sequential/expected_0.npy").reshape(4, 5).argmax(1)
    y[0] = (y[0] + 1) % 5
    pandas = ",0\n" + "".join(f"{i},{label}\n" for i, label in enumerate(y))
    for content, options in [
        (npz(x=x, y=np.eye(5)[y]), []),
        (",x,y,z,label\n" + csv("{i},{x},{y}", x, y), []),
        (npy(x), ["--labels", write(tmp_path / "labels.csv", pandas)]),
    ]:
        data = write(tmp_path / "data", content)
        report = json.loads(kilonet("verify", DENSE, "--data", data, "--json", *options))
        assert (report["runs"], report["accuracy"]) == (4, 75)


# A child's peak starts at its parent's size, so the parent is a bare interpreter.
PEAK = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2][2])"


@pytest.mark.parametrize("kind", ["npy", "npz", "csv"])
def test_memory_does_not_grow_with_the_samples(tmp_path, kind):
    def peak_kib(count):
        x = np.ones((count, 64, 6), np.float32)
        content = {
            "npy": lambda: npy(x),
            "npz": lambda: npz(x=x, save=np.savez_compressed),
            "csv": lambda: ("1.5," * 384 + "\n") * count,
        }[kind]()
        arguments = command(tmp_path, WIDE, content, "")
        peak = int(
            succeed(sys.executable, "-Sc", PEAK, BIN / "kilonet", *arguments).stdout.split()[-1]
        )
        (tmp_path / "model.hpp").unlink()  # Fails unless the compiler succeeded.
        return peak

    # 2,000 samples are 3,000 KiB as floats.
    assert peak_kib(2100) - peak_kib(100) < 1500
