"""Prints the README's picture, docs/results.svg, from the first table of docs/benchmarks.md."""

from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs/benchmarks.md"
MODELS = {
    "kws_ref_model.tflite": "Keyword spotting",
    "vww_96_int8.tflite": "Visual wake words",
    "pretrainedResnet_quant.tflite": "Image classification",
    "ad01_int8.tflite": "Anomaly detection",
}
# A panel's title, its column of the table, its unit, and its decimals.
PANELS = [
    ("Modelled cycles, millions", 3, 1e6, 2),
    ("RAM with the stack, KiB", 4, 1024, 1),
    ("Flash, KiB", 6, 1024, 0),
]
LEFT, PANEL, BAR, TOP, ROW = 150, 200, 135, 66, 26


def text(x: float, y: int, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y}" font-weight="{weight}">{words}</text>'


def shapes() -> Iterator[str]:
    rows = [
        [cell.strip(" `") for cell in line.split("|")[1:]] for line in PAGE.read_text().splitlines()
    ]
    figures = [next(row for row in rows if row[:1] == [model]) for model in MODELS]
    yield text(12, 22, "MLPerf Tiny in int8, on a simulated Cortex-M4F. Shorter is better.", "bold")
    for row, label in enumerate(MODELS.values()):
        yield text(12, TOP + ROW * row + 13, label)
    for panel, (title, column, unit, decimals) in enumerate(PANELS):
        x = LEFT + PANEL * panel
        values = [int(row[column].replace(",", "")) / unit for row in figures]
        yield text(x, TOP - 12, title)
        for row, value in enumerate(values):
            y, width = TOP + ROW * row, BAR * value / max(values)
            yield f'<rect x="{x}" y="{y}" width="{width:.1f}" height="17" fill="#2a6f97"/>'
            yield text(x + width + 6, y + 13, f"{value:.{decimals}f}")


def main() -> None:
    size = f'width="{LEFT + PANEL * len(PANELS)}" height="{TOP + ROW * len(MODELS) + 6}"'
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    print(f'<rect {size} fill="white"/>', *shapes(), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
