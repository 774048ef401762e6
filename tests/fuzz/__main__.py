"""Builds the fuzz targets, seeds them from the fixtures, and runs each for some time.

What a run learns stays in build/fuzz/corpus/, and what it finds goes to build/fuzz/findings/.
"""

import argparse
import subprocess
import sys

from tests.fuzz.seeds import SEEDS
from tests.toolchain import ROOT

BUILD = ROOT / "build/fuzz"


def fuzz(target, seconds):
    """Return whether the target found nothing."""
    corpus, findings = BUILD / "corpus" / target, BUILD / "findings"
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for index, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed{index}").write_bytes(seed)
    log = BUILD / f"{target}.log"
    options = [f"-max_total_time={seconds}", "-timeout=30", "-close_fd_mask=2"]
    options += ["-print_final_stats=1", f"-artifact_prefix={findings}/{target}-"]
    kept = (ROOT / "tests/fuzz/inputs").glob(target)
    with log.open("w") as output:
        command = [BUILD / f"bin/fuzz_{target}", *options, corpus, *kept]
        status = subprocess.run(command, stderr=output, check=False).returncode
    last = log.read_text(errors="replace").rpartition("\n#")[2].partition("\n")[2]
    print(f"{target}: {last}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--target", action="append", choices=SEEDS, help="by default all")
    arguments = parser.parse_args()
    targets = arguments.target or list(SEEDS)
    subprocess.run(["cmake", "--preset", "fuzz", "--log-level=WARNING"], cwd=ROOT, check=True)
    programs = [f"fuzz_{target}" for target in targets]
    subprocess.run(["cmake", "--build", BUILD, "--target", *programs], check=True)
    return sum(not fuzz(target, arguments.seconds) for target in targets)


if __name__ == "__main__":
    sys.exit(main())
