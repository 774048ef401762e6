"""`kilonet features` on files and folders as people have them."""

import struct

import numpy as np
import pytest

from tests.product.test_signal import CASES, PCM, RECORDED, assert_matches, write_wav
from tests.toolchain import ROOT, kilonet, refusal

USUAL = CASES[0].split()
EXPECTED = RECORDED[CASES[0]]


def features(folder, *arguments):
    kilonet("features", *arguments, *USUAL, "-o", folder / "out.npz")
    return np.load(folder / "out.npz")


def test_folders_are_classes(tmp_path):
    data = tmp_path / "data"
    for name, clip in [('yes"/b.WAV', 0), ('yes"/a.wav', 1), ("no/anna/c.wav", 3)]:
        write_wav(data / name, PCM[clip])
    for stray in ("README.md", "no/._c.wav", "no/notes.txt"):
        (data / stray).write_text("not sound")
    found = features(tmp_path, data, "--header", tmp_path / "audio.hpp")
    assert_matches(found["x"], EXPECTED[[3, 1, 0]], False)
    assert found["y"].tolist() == [0, 1, 1]
    assert '"no",\n    "yes\\"",' in (tmp_path / "audio.hpp").read_text()


def data_set(folder, **parts):
    for part, classes in parts.items():
        for name in classes.split():
            write_wav(folder / part / name / "a.wav", PCM[0])


def test_a_class_has_one_number_in_each_part_of_a_data_set(tmp_path):
    data_set(tmp_path, train="no stop yes", test="no yes", birds="crow gull owl")
    (tmp_path / "test").rename(tmp_path / "held out")
    data_set(tmp_path / "elsewhere", more="go yes")
    header = tmp_path / "audio.hpp"
    assert features(tmp_path, tmp_path / "train")["y"].tolist() == [0, 1, 2]
    assert features(tmp_path, tmp_path / "held out", "--header", header)["y"].tolist() == [0, 2]
    assert '"no",\n    "stop",\n    "yes",' in header.read_text()
    listed = features(tmp_path, tmp_path / "elsewhere/more", "--classes", "no,stop,yes,go")
    assert listed["y"].tolist() == [2, 3]


def test_several_parts_at_once(tmp_path):
    data_set(tmp_path, train="no stop yes", test="no yes")
    assert features(tmp_path, tmp_path / "train", tmp_path / "test")["y"].tolist() == [
        0,
        0,
        1,
        2,
        2,
    ]


def test_classes_or_speakers_are_asked_about(tmp_path):
    data = tmp_path / "data"
    data_set(data, no="anna bob cem", yes="anna")
    command = ["features", data, *USUAL, "-o", tmp_path / "out.npz"]
    assert "list them by --classes" in refusal(*command)
    assert features(tmp_path, data, "--classes=yes,no")["y"].tolist() == [0, 1, 1, 1]
    assert features(tmp_path, data, "--classes=bob,anna,cem")["y"].tolist() == [0, 1, 1, 2]
    assert "does not list it" in refusal(*command, "--classes=yes")
    assert "twice" in refusal(*command, "--classes=no,yes,no", status=2)


def test_any_width_and_equal_channels_give_the_same(tmp_path):
    clip = PCM[0]
    floats = (clip / 32768).astype("<f4").tobytes()
    layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, 3, 1, 16000, 64000, 4, 32)
    body = b"WAVE" + layout + b"data" + struct.pack("<I", len(floats)) + floats
    (tmp_path / "float.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    files = [
        write_wav(tmp_path / "plain.wav", clip),
        write_wav(tmp_path / "wide.wav", clip, width=3),
        write_wav(tmp_path / "two channels.wav", np.stack([clip, clip], 1)),
        tmp_path / "float.wav",
    ]
    found = features(tmp_path, *files)
    assert list(found) == ["x"]
    assert len({each.tobytes() for each in found["x"]}) == 1


def test_a_channel_padding_fixed_point_and_time_last(tmp_path):
    stereo = write_wav(tmp_path / "a.wav", np.stack([PCM[4], PCM[0]], 1))
    options = ["--channel", "1", "--samples", "4000", "--fixed-point", "--time", "last"]
    found = features(tmp_path, stereo, *options)["x"].transpose(0, 2, 1)
    assert_matches(found[:, : EXPECTED.shape[1]], EXPECTED[:1], True)
    assert found[0, -1] == pytest.approx(np.log(1e-6), abs=1e-3)


def test_calibration_and_verify_read_it(tmp_path):
    example = ROOT / "examples/keywords"
    for name in ("a/1.wav", "b/1.wav"):
        write_wav(tmp_path / "data" / name, PCM[0])
    features(tmp_path, tmp_path / "data", "--samples", 512 + 84 * 160)
    assert "accuracy" in kilonet(
        "verify", example / "keywords.tflite", "--data", tmp_path / "out.npz"
    )


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({"a.wav": (PCM[0], 44100)}, [], "a.wav: its sample rate is 44100 Hz, not 16000 Hz"),
        ({"a.wav": (PCM[:2].T,)}, [], "its 2 channels differ"),
        ({"a.wav": (PCM[0],)}, ["--channel=1"], "it has 1 channel"),
        ({"a.wav": (PCM[0],), "b.wav": (PCM[0][:999],)}, [], "b.wav: it has 999 samples"),
        ({"a.wav": (PCM[0][:511],)}, [], "too few for a frame"),
        ({"a.wav": (PCM[0],), "yes/b.wav": (PCM[0],)}, [], 'beside the class "yes"'),
        ({"no/a.txt": None, "yes/b.wav": (PCM[0],)}, [], "no: it holds no sound file"),
        ({"a.wav": (PCM[0],), "b.m4a": None}, [], "b.m4a: it cannot be read as sound"),
        ({"a.wav": None}, [], "a.wav: it cannot be read as sound"),
        ({"a.wav": (PCM[0],)}, ["--rate=8000"], "at most 4000 Hz"),
        ({"a.wav": (PCM[0],)}, ["--fft=256"], "a --frame from 2 up to --fft"),
        ({"a.wav": (PCM[0],)}, ["--fft=514"], "no prime factor over 13"),
        ({"a.wav": (PCM[0],)}, ["--floor=0"], "a --floor from"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tmp_path, files, options, cause):
    for name, content in files.items():
        path = write_wav(tmp_path / "data" / name, *(content or [[0]]))
        if content is None:
            path.write_text("not sound")
    assert cause in refusal(
        "features", tmp_path / "data", *USUAL, *options, "-o", tmp_path / "out.npz"
    )
    assert not (tmp_path / "out.npz").exists()


def test_a_file_that_is_cut_short(tmp_path):
    path = write_wav(tmp_path / "a.wav", PCM[0])
    path.write_bytes(path.read_bytes()[:3001])
    assert "cut short" in refusal("features", path, *USUAL, "-o", tmp_path / "out.npz")


def test_a_range_counts_decibels_under_any_logarithm(tmp_path):
    found = features(tmp_path, write_wav(tmp_path / "a.wav", PCM[1]), "--top-db", "40")["x"]
    assert np.ptp(found) == pytest.approx(np.log(1e4), abs=1e-4)


def test_no_recording_is_overwritten(tmp_path):
    path = write_wav(tmp_path / "a.wav", PCM[0])
    before = path.read_bytes()
    refusal("features", tmp_path, *USUAL, "-o", path)
    assert path.read_bytes() == before
