"""Writes one-layer models with awkward shapes, for benchmarks/table.py.

Needs the packages of tests/fixtures/make/requirements.txt.
"""

import argparse
from pathlib import Path

from tests.fixtures.make.graph import Graph
from tests.fixtures.make.layers import Window, conv

# Name: the input's height, width and channels; the output's channels; the window.
SHAPES = {
    "1x1": ((8, 8, 32), 16, Window((1, 1))),
    "1x1_odd_channels": ((5, 13, 33), 17, Window((1, 1))),
    "1x1_stride_2": ((17, 15, 35), 17, Window((1, 1), stride=(2, 2))),
    "3x3_odd_channels": ((9, 9, 35), 17, Window((3, 3))),
    "3x3_stride_2": ((16, 16, 32), 16, Window((3, 3), stride=(2, 2))),
    "3x3_dilation_2": ((8, 8, 32), 16, Window((3, 3), dilation=(2, 2))),
    "3x3_dilation_3_odd_channels": ((11, 6, 33), 17, Window((3, 3), dilation=(3, 3))),
    "5x5": ((8, 8, 32), 16, Window((5, 5))),
    "5x5_stride_2_odd_channels": ((17, 17, 33), 17, Window((5, 5), stride=(2, 2))),
    "1x2_odd_channels": ((1, 67, 33), 17, Window((1, 2))),
    "1x7": ((1, 64, 32), 16, Window((1, 7))),
    "7x1_dilation_4": ((64, 1, 33), 16, Window((7, 1), dilation=(4, 1))),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shapes", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, (picture, channels, window) in SHAPES.items():
        graph = Graph(name)
        output = conv(graph, graph.input((1, *picture)), channels, window)
        (folder / f"conv_{name}.tflite").write_bytes(graph.serialize([output]))


if __name__ == "__main__":
    main()
