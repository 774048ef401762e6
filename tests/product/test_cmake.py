"""kilonet_add_model in a project that uses Kilonet as a subdirectory."""

import shutil

import numpy as np
import onnx
import pytest

from tests.product.tiny_onnx import graph, node, saved
from tests.toolchain import BIN, M4, ROOT, build_example, execute, kilonet, model_file, succeed

COMPILER = f"-DKILONET_COMPILER={BIN / 'kilonet'}"


def project(folder, call):
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(app LANGUAGES CXX)
        add_subdirectory("{ROOT}" kilonet)
        add_executable(app main.cpp)
        {call}
    """)
    (folder / "main.cpp").write_text("""
        #include "wake_word.hpp"
        int main() { return wake_word::Model<>::Input<>::kSize; }
    """)
    return ["cmake", "-S", folder, "-B", folder / "build", COMPILER]


def test_the_header_follows_the_model(tmp_path):
    folder = tmp_path / "my app"
    configure = project(folder, "kilonet_add_model(app wake-word.tflite OPTIONS --target portable)")
    shutil.copyfile(model_file("dense_per_channel"), folder / "wake-word.tflite")
    succeed(*configure)
    build = ["cmake", "--build", folder / "build"]
    assert "Compiling the model" in succeed(*build).stdout
    assert execute(folder / "build/app").returncode == 4
    assert "for portable" in next(folder.rglob("wake_word.hpp")).read_text()
    assert "Compiling the model" not in succeed(*build).stdout

    shutil.copyfile(model_file("uint8_at_both_ends"), folder / "wake-word.tflite")
    succeed(*build)
    assert execute(folder / "build/app").returncode == 12


def test_the_header_follows_a_file_that_an_option_names(tmp_path):
    folder = tmp_path / "app"
    call = "kilonet_add_model(app m.keras NAME wake_word OPTIONS --format int8 --calibration=x.npy)"
    configure = project(folder, call)
    shutil.copyfile(model_file("keras3_classifier"), folder / "m.keras")
    headers = set()
    for gain in (1, 9):
        np.save(folder / "x.npy", gain * np.random.default_rng(0).random((20, 16)))
        succeed(*configure)
        succeed("cmake", "--build", folder / "build", "--target", "app_wake_word_header")
        headers.add(next(folder.rglob("wake_word.hpp")).read_text())
    assert len(headers) == 2


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_header_follows_each_file_that_was_read(tmp_path, generator):
    folder = tmp_path / "my app"
    call = "kilonet_add_model(app m.onnx NAME wake_word OPTIONS --config net.toml)"
    configure = project(folder, call)
    layers = graph([node("MatMul", ["x", "w"], ["y"])], w=np.eye(4, dtype="f"))
    model = onnx.load(saved(folder / "m.onnx", layers))
    onnx.save(
        model, folder / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0
    )
    (folder / "net.toml").write_text('format = "int8"\ncalibration = "x 1.npy"\n')
    np.save(folder / "x 1.npy", np.eye(4))
    succeed(*configure, "-G", generator)

    def build():
        done = succeed("cmake", "--build", folder / "build", "--target", "app_wake_word_header")
        return "Compiling the model" in done.stdout, next(folder.rglob("wake_word.hpp")).read_text()

    headers = [build()[1]]
    assert build() == (False, headers[0])
    np.arange(16, dtype="f").tofile(folder / "m.data")
    headers.append(build()[1])
    np.save(folder / "x 1.npy", 9 * np.eye(4))
    headers.append(build()[1])
    (folder / "net.toml").write_text('format = "float32"\n')
    headers.append(build()[1])
    assert len(set(headers)) == 4


def test_a_depfile_lists_what_was_written_and_read(tmp_path):
    shutil.copyfile(model_file("keras3_sequential"), tmp_path / "a $#.keras")
    kilonet("compile", "a $#.keras", "--emit=c", "-o", "out", "--depfile=net.d", cwd=tmp_path)
    written, read = (tmp_path / "net.d").read_text().split(": \\\n")
    assert sorted(written.split()) == sorted(map(str, (tmp_path / "out").iterdir()))
    assert read == f"  {tmp_path}/a\\ $$\\#.keras\n"


def test_a_stray_argument_is_refused(tmp_path):
    done = execute(*project(tmp_path / "app", "kilonet_add_model(app a.tflite --target portable)"))
    assert done.returncode != 0
    assert "cannot use '--target;portable'" in done.stderr


def test_the_example_cross_compiles_and_reads_every_digit(tmp_path):
    build_example("digits", tmp_path, M4)
    printed = succeed(BIN / "kilonet-sim", tmp_path / "digits.elf").stdout
    assert all(f"written {digit}   read {digit}" in printed for digit in range(10))
