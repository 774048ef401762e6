#!/usr/bin/env python3
"""Prints modelled cycles, RAM and flash for every model under a folder, as a Markdown table.

Other options go to `kilonet profile`, as in --cxxflags=-Os or --target=cortex-m0plus.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SUFFIXES = {".tflite", ".keras", ".h5", ".onnx"}
COLUMNS = ["Model", "MACs", "Modelled cycles", "Per MAC", "RAM", "Stack", "Flash"]


def profile(kilonet: Path, model: Path, options: list[str]) -> list[str] | None:
    """Return the figures of one model, or None after printing why there are none."""
    command = [str(kilonet), "profile", str(model.absolute()), "--json", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        return None
    report = json.loads(done.stdout)
    macs, cycles = report["macs"], report["modelled_cycles"]
    sizes = [f"{report[key]:,}" for key in ("ram_bytes", "stack_bytes", "flash_bytes")]
    return [f"{macs:,}", f"{cycles:,}", f"{cycles / macs:.2f}" if macs else "", *sizes]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    built = Path(__file__).resolve().parent.parent / "build/release/bin/kilonet"
    parser.add_argument("--kilonet", type=Path, default=built, help="the compiler")
    arguments, options = parser.parse_known_args()
    if not arguments.kilonet.is_file():
        parser.error(f"{arguments.kilonet} is missing; run tools/demo to build it")
    models = sorted(path for path in arguments.folder.rglob("*") if path.suffix in SUFFIXES)
    if not models:
        parser.error(f"{arguments.folder} holds no {', '.join(sorted(SUFFIXES))} file")

    print_row(COLUMNS)
    print_row(["---", *["--:"] * (len(COLUMNS) - 1)])
    status = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = pool.map(lambda model: profile(arguments.kilonet, model, options), models)
        for model, figures in zip(models, rows, strict=True):
            print_row([str(model.relative_to(arguments.folder)), *(figures or ["failed"])])
            status |= figures is None
    return status


if __name__ == "__main__":
    sys.exit(main())
