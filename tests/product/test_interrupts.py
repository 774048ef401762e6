"""An interrupt leaves nothing behind, and a lack of room is named."""

import os
import signal
import subprocess

import pytest

from tests.toolchain import BIN, MODELS, model_file, refusal

NAME = "keras3_sequential"
VERIFY = ["verify", model_file(NAME), "--data", MODELS / NAME / "input_0.npy"]


def environment(folder, script):
    """With `script` as the C++ compiler, and an empty TMPDIR."""
    (folder / "tmp").mkdir()
    (folder / "compiler").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "compiler").chmod(0o755)
    return os.environ | {"CXX": str(folder / "compiler"), "TMPDIR": str(folder / "tmp")}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_ends_the_compiler_and_removes_its_files(tmp_path, number):
    os.mkfifo(tmp_path / "alive")
    script = f'touch "$TMPDIR/part.s"; exec 3>"{tmp_path}/alive"; echo >&3; exec sleep 600'
    with subprocess.Popen(
        ["env", "--default-signal", BIN / "kilonet", *VERIFY], env=environment(tmp_path, script)
    ) as process:
        with (tmp_path / "alive").open() as alive:
            alive.readline()
            assert list((tmp_path / "tmp").rglob("part.s"))
            process.send_signal(number)
            assert alive.read() == ""  # The pipe ends with the compiler.
        assert process.wait() == -number
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'int x;' | c++ -S -xc++ - -o /dev/full", "tmp is full; set TMPDIR"),
        ("kill -KILL $$", "by a signal (Killed)"),
        ("exit 3", "with status 3"),
    ],
)
def test_a_compiler_that_fails_has_its_cause_named(tmp_path, script, cause):
    assert cause in refusal(*VERIFY, env=environment(tmp_path, script))
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_missing_temporary_folder_is_named(tmp_path):
    assert "set TMPDIR" in refusal(*VERIFY, env=os.environ | {"TMPDIR": str(tmp_path / "none")})


def test_under_nohup_a_hang_up_spares_the_compiler(tmp_path):
    script = 'kill -HUP -$PPID; exec c++ "$@"'
    command = ["nohup", BIN / "kilonet", *VERIFY]
    env = environment(tmp_path, script)
    subprocess.run(command, env=env, start_new_session=True, capture_output=True, check=True)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_closed_standard_streams_stop_no_child():
    command = ["sh", "-c", 'exec "$@" <&- 2>&-', "sh", BIN / "kilonet", *VERIFY]
    assert b"dB" in subprocess.run(command, capture_output=True, check=True).stdout
