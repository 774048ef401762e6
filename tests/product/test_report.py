"""`kilonet report`, as headless Chromium shows its page."""

import html
import itertools
import json
import os
import re
import shutil

import pytest

from tests.toolchain import MODELS, kilonet, model_file, refusal, succeed

RESIDUAL = model_file("residual_block")
FLOAT = [
    model_file("keras3_classifier"),
    "--format=int8",
    f"--calibration={MODELS / 'keras3_classifier/input_0.npy'}",
]
# Too large for the simulator, so nothing is built.
LARGE = [model_file("keras3_open_time"), "--input-shape=1,200000,3"]
WIDTHS = (340, 1100)

# A page can run no script, so one that frames it reads what it shows.
VIEWER = """<script>
const iframes = () => [...document.querySelectorAll('iframe')];
onload = () => document.body.textContent = JSON.stringify(iframes().map(frame => {
  const page = frame.contentDocument;
  const all = (selector, read) => [...page.querySelectorAll(selector)].map(read);
  const text = node => node.textContent.replaceAll('\\xa0', ' ');
  const rows = id => all(`#${id} tbody tr`, row => [...row.cells].map(text));
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    tags: all('*', node => node.localName),
    attributes: all('*', node => node.getAttributeNames()).flat(),
    dead_links: all('a', a => a.getAttribute('href')).filter(id => !page.querySelector(id)),
    heading: all('h1', text)[0], figures: all('dd b', text), notices: all('.notice', text),
    parts: rows('parts'), cycles: rows('cycles'), errors: rows('error'),
    names: all('li .name', text), stages: all('li b', text),
    edges: all('.edge', edge => [0, edge.getTotalLength()].map(
      length => Math.round(edge.getPointAtLength(length).y))),
    dots_off_rows: all('.node', (dot, i) => {
      const [a, b] = [dot, page.getElementById('stage' + i)].map(n => n.getBoundingClientRect());
      return Math.abs(a.top + a.bottom - b.top - b.bottom) / 2;
    }),
    boxes: all('#memory rect', box => [text(box),
      ...['x', 'y', 'width', 'height'].map(side => parseFloat(box.getAttribute(side)))]),
  };
}));
</script>"""


def with_worse_names(folder):
    model = model_file("awkward_tensor_names").read_bytes()
    for old, new in {
        b"in \"double\" and 'single' quotes": b"'\"><img src=x onerror=f()>&lt  ",
        b"*/ outside a comment /*": b"\xff\xc0\xbc\xed\xa0\x80"
        + "\u202e\0</li>🙂ab温".encode()[:-1],
    }.items():
        assert len(old) == len(new) and old in model
        model = model.replace(old, new)
    path = folder / "<i>&amp;.tflite"
    path.write_bytes(model)
    return path


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """What each page shows, by its name and the screen's width."""
    folder = tmp_path_factory.mktemp("report")
    commands = {
        "residual": [RESIDUAL],
        "float": FLOAT,
        "medium": [LARGE[0], "--input-shape=1,11000,3", "--keep-io=false"],
        "large": LARGE,
        "names": [
            with_worse_names(folder),
            f"--data={MODELS / 'awkward_tensor_names/input_0.npy'}",
        ],
    }
    for name, command in commands.items():
        kilonet("report", *command, "-o", folder / f"{name}.html")
        (folder / f"{name}.html").read_bytes().decode("utf-8")
    views = list(itertools.product(commands, WIDTHS))
    frames = "".join(f"<iframe src={name}.html width={width}></iframe>" for name, width in views)
    (folder / "viewer.html").write_text(VIEWER + frames)
    shown = succeed(
        "chromium",
        "--headless",
        "--no-sandbox",  # Containers run tests as root.
        "--disable-gpu",
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={folder / 'profile'}",
        "--dump-dom",
        (folder / "viewer.html").as_uri(),
    ).stdout
    found = json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.DOTALL)[1]))
    return dict(zip(views, found, strict=True))


def wide(pages, name):
    return pages[name, WIDTHS[-1]]


def test_each_page_fits_the_screen_and_needs_nothing_else(pages):
    for view, page in pages.items():
        assert page["overflow"] == 0, view
        assert max(page["dots_off_rows"]) < 2, view
        assert not page["dead_links"], view
        assert not {"script", "link", "img", "iframe"} & set(page["tags"]), view
        assert not [name for name in page["attributes"] if name.startswith(("on", "src"))], view


def test_names_stay_text(pages):
    page = wide(pages, "names")
    assert page["heading"] == "<i>&amp;.tflite"
    assert page["names"][:3] == [
        "'\"><img src=x onerror=f()>&lt  ",
        r"\xff\xc0\xbc\xed\xa0\x80\xe2\x80\xae\x00</li>🙂ab\xe6\xb8",
        r'all "of" \ them\x0a*/ é ??/',
    ]
    assert len(page["errors"]) == 3


def test_cycles_and_sizes_are_those_of_profile(pages):
    page = wide(pages, "residual")
    profile = json.loads(kilonet("profile", RESIDUAL, "--json"))
    steps = sorted(profile["steps"], key=lambda step: -step["modelled_cycles"])
    assert [(row[0].split()[1], row[1]) for row in page["cycles"]] == [
        (step["layer"], f"{step['modelled_cycles']:,}") for step in steps
    ]
    assert page["figures"] == [
        f"{profile['modelled_cycles']:,}",
        f"{profile['ram_bytes'] / 1024:.1f} KiB",
        f"{profile['flash_bytes'] / 1024:.1f} KiB",
    ]
    assert [row[1] for row in page["parts"]] == ["fits"] * 6


def test_a_skipped_tensor_has_an_edge_and_stays_in_memory(pages):
    page = wide(pages, "residual")
    (add,) = (i for i, stage in enumerate(page["stages"]) if stage.endswith("Add"))
    skipped, branch = sorted(source for source, reader in page["edges"] if reader == add)
    assert (skipped, branch) == (add - 4, add - 1)
    (box,) = (box for box in page["boxes"] if box[0].startswith(page["stages"][skipped] + ":"))
    columns = len(page["stages"])
    assert [box[1], box[3]] == pytest.approx([100 * skipped / columns, 500 / columns], abs=0.01)
    assert all(y >= 0 and y + height < 100.01 for _, _, y, _, height in page["boxes"])


def test_errors_are_those_of_verify(pages):
    data = FLOAT[-1].replace("--calibration", "--data")
    layers = json.loads(kilonet("verify", *FLOAT, data, "--json"))["layers"]
    assert [row[1:3] for row in wide(pages, "float")["errors"]] == [
        [f"{layer[key]:.1f} dB".replace("200.0 dB", "exact") for key in ("own_snr_db", "snr_db")]
        for layer in sorted(layers, key=lambda layer: layer["own_snr_db"])
    ]


def test_without_samples_it_says_how_to_get_the_error(pages):
    assert "--data DATA" in wide(pages, "residual")["notices"][-1]
    assert "--calibration DATA" in wide(pages, "large")["notices"][-1]


def test_a_part_with_too_little_sram_is_ruled_out(pages):
    page = wide(pages, "medium")
    assert 128 < float(page["figures"][1].removesuffix(" KiB")) < 250
    assert [row[0] for row in page["parts"] if row[1] != "fits"] == ["CY8C6xx4", "CY8C6xx6"]


def test_a_model_too_large_to_simulate_fits_no_part(pages):
    page = wide(pages, "large")
    assert "too large for the simulator" in page["notices"][0]
    assert [row[1] for row in page["parts"]] == ["no"] * 6
    assert page["parts"][0][2].endswith("over 128 KiB")


def test_the_same_model_gives_the_same_page(tmp_path):
    kilonet("report", *LARGE, "-o", tmp_path / "first.html")
    moved = shutil.copy(LARGE[0], tmp_path)
    kilonet("report", moved, *LARGE[1:], "-o", "second.html", cwd=tmp_path)
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "second.html").read_bytes()


def test_a_failure_leaves_files_as_they_were(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("old")
    no_compiler = {**os.environ, "PATH": str(tmp_path)}
    assert "arm-none-eabi-g++" in refusal("report", RESIDUAL, "-o", page, env=no_compiler)
    assert "already uses" in refusal("report", RESIDUAL, "--data", page, "-o", page)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
