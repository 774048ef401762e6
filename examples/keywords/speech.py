"""Synthetic speech from eSpeak NG: recordings of single words with pauses, over a little noise."""

import io
import subprocess
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE = 16000
ACCENTS = ["en-gb", "en-us", "en-gb-x-rp", "en-gb-scotland", "en-029", "en-us-nyc"]


@dataclass(frozen=True)
class Word:
    """Its first sample in the recording, and the one after its last."""

    text: str
    begin: int
    end: int


def spoken(text: str, voice: str, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return a word at RATE with the peak 1, without the silence around it."""
    manner = ["-s", str(rng.integers(130, 190)), "-p", str(rng.integers(25, 75))]
    command = ["espeak-ng", "--stdout", "-v", voice, *manner, "--", text]
    with wave.open(
        io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)
    ) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
        count = len(samples) * RATE // file.getframerate()
    resampled = np.fft.irfft(np.fft.rfft(samples), count)
    resampled /= np.abs(resampled).max()
    loud = np.flatnonzero(np.abs(resampled) > 0.02)
    return resampled[loud[0] : loud[-1]]


def record(
    path: Path, texts: list[str], voice: str, seconds: int, rng: np.random.Generator
) -> list[Word]:
    """Write a WAV file with as many of `texts` as fit, and return where they lie."""
    sound = rng.normal(0, 10 ** rng.uniform(-4, -2.2), seconds * RATE)
    accented = f"{rng.choice(ACCENTS)}+{voice}"
    words: list[Word] = []
    begin = RATE
    for text in texts:
        samples = spoken(text, accented, rng) * rng.uniform(0.1, 0.8)
        if begin + len(samples) + RATE // 2 > len(sound):
            break
        sound[begin : begin + len(samples)] += samples
        words.append(Word(text, begin, begin + len(samples)))
        begin = words[-1].end + int(rng.uniform(0.25, 0.8) * RATE)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.round(sound * 32767).astype(np.int16).tobytes())
    return words
