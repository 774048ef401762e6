"""Kilonet in ModusToolbox, Zephyr, PlatformIO, Arduino and CMSIS, whose tools are stand-ins."""

import json
import os
import re
import shutil
import zipfile
from xml.etree import ElementTree

import pytest

from tests.toolchain import (
    BIN,
    BOARD,
    CPU_FLAGS,
    FIRMWARE_FLAGS,
    LINK_FLAGS,
    M4,
    ROOT,
    WARNINGS,
    Toolchain,
    execute,
    kilonet,
    model_file,
    succeed,
)

INCLUDE = ROOT / "include"
DIGITS = ROOT / "examples/digits/digits.tflite"
SAMPLES = ROOT / "examples/psoc6/samples.csv"
VERSION = re.search(
    r"project\(kilonet[^)]*VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text()
)[1]
FIXES = {
    "GCC/Clang": "-std=gnu++17",
    "ModusToolbox": "CXXFLAGS+=-std=gnu++17",
    "Zephyr": "CONFIG_STD_CPP17=y",
    "PlatformIO": "build_unflags = -std=gnu++11 -std=gnu++14 and build_flags = -std=gnu++17",
    "Arduino": "compiler.cpp.extra_flags=-std=gnu++17 in platform.local.txt",
    "CMSIS": "language-CPP: gnu++17",
}
# Names that Arduino's cores, CMSIS, Zephyr or the PDL define as macros, with and without arguments.
CALLED_MACROS = """
    min max abs round constrain sq radians degrees bit bitRead bitSet word lowByte highByte F PSTR
    interrupts noInterrupts sei cli likely unlikely compiler_barrier BIT MIN MAX CLAMP KB ROUND_UP
"""
PLAIN_MACROS = """
    PI TWO_PI EULER HIGH LOW INPUT OUTPUT DEFAULT EXTERNAL CHANGE RISING FALLING SERIAL DISPLAY DEC
    HEX OCT BIN B0 B1 B01 B10 B11 A0 A1 D0 D1 Serial PROGMEM DWT SCB FPU MPU NVIC SysTick CoreDebug
    CRC DAC DMA FLASH GPIO IPC PERI PROFILE RTC EMPTY STRINGIFY
"""


def write(path, text):
    path.write_text(text)
    return path


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """A folder with each kind of file that the compiler emits."""
    folder = tmp_path_factory.mktemp("generated")
    kilonet("compile", DIGITS, "--emit", "c", "-o", folder)
    kilonet("compile", DIGITS, "--emit", "regression", "--data", SAMPLES, "-o", folder)
    learner = model_file("circle_layers")
    kilonet(
        "compile", learner, "--emit", "nnfw", "--name", "learner", "--train", "all", "-o", folder
    )
    model = model_file("keras3_classifier")
    options = ["--name", "NN", "--calibration", model.parent / "input_0.npy", "-o", folder]
    kilonet("compile", model, "--emit", "ml-inference", *options)
    return folder


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    """A folder with the two archives unpacked."""
    folder = tmp_path_factory.mktemp("archives")
    succeed("cmake", "-DOUTPUT=made", "-P", ROOT / "packaging/archives.cmake", cwd=folder)
    names = {
        "arduino": f"Kilonet-{VERSION}-arduino.zip",
        "cmsis": f"Kilonet.Kilonet.{VERSION}.pack",
    }
    assert {path.name for path in (folder / "made").iterdir()} == set(names.values())
    for kind, name in names.items():
        with zipfile.ZipFile(folder / "made" / name) as archive:
            archive.extractall(folder / kind)
    return folder


@pytest.mark.parametrize(
    "file",
    [
        "kilonet/kilonet.hpp",
        "kilonet/signal.hpp",
        "kilonet/training.hpp",
        "Kilonet.h",
        "digits.hpp",
        "learner.hpp",
        "digits_c.cpp",
        "digits_self_test.cpp",
        "learner_nnfw.cpp",
        "mtb_ml_models/kilonet_ml_engine.cpp",
    ],
)
def test_an_old_standard_gets_one_error_with_every_fix(tmp_path, generated, file):
    source = write(tmp_path / "main.cpp", f'#include "{file}"\nkilonet::Status status;\n')
    for compiler, standard in [("g++", 98), ("arm-none-eabi-g++", 11), ("clang++", 14)]:
        flags = [f"-std=gnu++{standard}", "-fsyntax-only", f"-I{INCLUDE}", f"-I{generated}"]
        done = execute(compiler, *flags, source)
        (message,) = re.findall("(?:error|warning): (.*)", done.stderr)
        assert done.returncode != 0
        assert "Kilonet needs C++17" in message
        assert all(f"{ecosystem}: {fix}" in message for ecosystem, fix in FIXES.items())


@pytest.mark.parametrize("first", ["kilonet/signal.hpp", "kilonet/training.hpp"])
def test_the_macros_of_other_libraries_do_no_harm_and_survive(tmp_path, generated, first):
    macros = [f"{name}(...)" for name in CALLED_MACROS.split()] + PLAIN_MACROS.split()
    headers = [first, "kilonet/signal.hpp", "learner.hpp", "digits_c.cpp", "digits_self_test.cpp"]
    lines = ["#include <math.h>", "#include <stdlib.h>"]  # As Arduino.h does before its macros.
    lines += [f"#define {macro} (+ + 1 +)" for macro in macros]
    lines += [f'#include "{header}"' for header in headers]
    lines += [f"#ifndef {name}\n#error {name} is lost\n#endif" for name in CALLED_MACROS.split()]
    source = write(tmp_path / "main.cpp", "\n".join(lines) + "\n")
    done = execute(*Toolchain("gcc", M4).command(), "-fsyntax-only", f"-I{generated}", source)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_manifests_have_the_projects_version():
    assert json.loads((ROOT / "props.json").read_text())["core"]["version"] == VERSION
    assert json.loads((ROOT / "library.json").read_text())["version"] == VERSION


def test_modustoolbox_discovers_one_header_and_no_source():
    ignored = [ROOT / line for line in (ROOT / ".cyignore").read_text().splitlines()]
    found = []
    for folder, children, files in os.walk(ROOT):
        here = ROOT / folder
        children[:] = [c for c in children if c[0] != "." and here / c not in ignored]
        found += [here / f for f in files if re.search(r"\.([chsSoa]|cc|cpp|cxx|hpp)$", f)]
    assert found == [INCLUDE / "Kilonet.h"]


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ("CXXFLAGS = -Wall", "-Wall -std=gnu++17"),
        ("CXXFLAGS = -std=c++20", "-std=c++20"),
        ("TOOLCHAIN = IAR", ""),
    ],
)
def test_modustoolbox_gets_the_path_and_a_standard(tmp_path, settings, flags):
    write(tmp_path / "later.mk", "all:\n\t@echo $(INCLUDES), $(CXXFLAGS)\n")
    write(
        tmp_path / "Makefile", f"INCLUDES = own\n{settings}\ninclude {ROOT}/library.mk later.mk\n"
    )
    printed = succeed("make", "-s", cwd=tmp_path, env={"PATH": os.environ["PATH"]}).stdout
    assert printed.strip() == f"own {INCLUDE}, {flags}".strip()


def test_the_psoc6_example(tmp_path):
    folder = tmp_path / "psoc6"
    made = shutil.ignore_patterns("build", "generated", "libs")
    shutil.copytree(ROOT / "examples/psoc6", folder, ignore=made)
    flags = f"{CPU_FLAGS[M4]} {FIRMWARE_FLAGS} {WARNINGS} {LINK_FLAGS} --specs=nosys.specs"
    board = f"-I{BOARD} -L{BOARD} -Tpsoc6.ld {BOARD}/startup.cpp"
    make = ["make", "-C", folder, f"KILONET={BIN / 'kilonet'}", f"KILONET_DIR={ROOT}"]
    make += [f"CY_TOOLS_PATHS={ROOT}/tests/product/modustoolbox", f"STAND_IN_FLAGS={flags} {board}"]
    succeed(*make)

    log = Toolchain(core=M4).run(folder / "digits.elf")
    assert re.findall(r"written (\d)   read \1\n", log) == list("0123456789")
    assert re.search(r"\nLayer 0: average [1-9]\d+ cycles.*frames 10 ", log)
    assert re.search(r"\nModel: average [1-9]\d+ cycles.*frames 10\n", log)
    assert "PASS" in log.splitlines()[-1]
    kilonet("verify", DIGITS, "--data", SAMPLES, "--device-log", write(tmp_path / "log.txt", log))

    assert " compile " not in succeed(*make, "project_prebuild").stdout
    (folder / "samples.csv").touch()
    assert " compile " in succeed(*make, "project_prebuild").stdout


def test_the_zephyr_module_gives_the_headers_and_compiles_a_model(tmp_path):
    module = dict(re.findall(r"(\w+): (.+)", (ROOT / "zephyr/module.yml").read_text()))
    (option,) = re.findall(r"^config (\w+)", (ROOT / module["kconfig"]).read_text(), re.MULTILINE)
    project = f"""
        cmake_minimum_required(VERSION 3.21)
        project(app CXX)
        add_library(zephyr_interface INTERFACE)
        function(zephyr_include_directories)
          target_include_directories(zephyr_interface INTERFACE ${{ARGV}})
        endfunction()
        set(CONFIG_{option} y)
        add_subdirectory("{ROOT / module["cmake"]}" module)
        add_executable(app main.cpp)
        target_link_libraries(app PRIVATE zephyr_interface)
        target_compile_options(app PRIVATE -std=c++17)
        kilonet_add_model(app "{DIGITS}")
    """
    write(tmp_path / "CMakeLists.txt", project)
    code = '#include "digits.hpp"\nint main() { return digits::Model<>::Output<>::kSize; }\n'
    write(tmp_path / "main.cpp", code)
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    succeed("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GNinja", env=environment)
    assert f"={BIN / 'kilonet'}\n" in (tmp_path / "build/CMakeCache.txt").read_text()
    succeed("cmake", "--build", tmp_path / "build")
    assert execute(tmp_path / "build/app").returncode == 10


def test_zephyrs_integer_types(tmp_path, generated):
    """Zephyr changes the types behind GCC's int32_t and intptr_t, but not those of their limits."""
    types = {"INT32": "int", "UINT32": "unsigned", "INTPTR": "long", "UINTPTR": "unsigned long"}
    lines = [f"#undef __{n}_TYPE__\n#define __{n}_TYPE__ {to}" for n, to in types.items()]
    files = ["kilonet/signal.hpp", "digits_self_test.cpp", "learner_nnfw.cpp"]
    lines += [f'#include "{file}"' for file in files]
    lines += ["static_assert(std::is_same_v<std::int32_t, int>);"]
    source = write(tmp_path / "main.cpp", "\n".join(lines) + "\n")
    done = execute(*Toolchain("gcc", M4).command(), "-fsyntax-only", f"-I{generated}", source)
    assert (done.returncode, done.stderr) == (0, "")


def test_platformio_gets_the_headers_and_builds_nothing():
    manifest = json.loads((ROOT / "library.json").read_text())
    headers = ROOT / manifest["build"]["includeDir"]
    assert all((headers / name).is_file() for name in manifest["headers"])
    assert headers in [ROOT / name for name in manifest["export"]["include"]]
    assert {path.suffix for path in files_in(ROOT / manifest["build"]["srcDir"])} == {".h", ".hpp"}


def test_the_arduino_library_and_its_sketch(tmp_path, archives):
    (library,) = (archives / "arduino").iterdir()
    text = (library / "library.properties").read_text()
    properties = dict(re.findall(r"^(\w+)=(.+)", text, re.MULTILINE))
    assert {"author", "maintainer", "sentence", "paragraph", "url"} < properties.keys()
    assert (properties["name"], properties["version"]) == (library.name, VERSION)
    assert (library / "src" / properties["includes"]).is_file()
    assert files_in(library / "src") == files_in(INCLUDE)

    core = f"""
        #include <stddef.h>
        #include <stdint.h>
        #include "board.hpp"
        #define A0 14
        struct {{
          void begin(long) {{}}
          void println(const char* text) {{ board::print(text); board::print(" "); }}
        }} Serial;
        const int kVoltages[] = {{1000, 1005, 998, 1001, 0, 100, 200, 300, 900, 880, 700, 650}};
        const int* voltage = kVoltages;
        int analogRead(int) {{ return *voltage++; }}
        void delay(long) {{}}
        #include "{library}/examples/Trend/Trend.ino"
        int firmware_main() {{ setup(); loop(); loop(); loop(); return 0; }}
    """
    toolchain = Toolchain("gcc", M4, "-Os")
    program = toolchain.build(write(tmp_path / "main.cpp", core))
    assert toolchain.run(program) == "steady rising falling "


def test_the_cmsis_pack(archives):
    pack = archives / "cmsis"
    (description,) = pack.glob("*.pdsc")
    package = ElementTree.parse(description).getroot()
    assert description.stem == f"{package.findtext('vendor')}.{package.findtext('name')}"
    assert package.find("releases/release").get("version") == VERSION
    assert package.find("components/component").get("Cversion") == VERSION
    assert (pack / package.findtext("license")).is_file()
    files = {file.get("category"): pack / file.get("name") for file in package.iter("file")}
    assert files["header"].is_file()
    assert files_in(files["include"]) == files_in(INCLUDE)
