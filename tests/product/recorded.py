"""A fixture's recorded frames as C++, and the comparison of what a program prints with them.

A fixture is a name in `tests/fixtures/models`, or the absolute path of a folder like those.
"""

import json

import numpy as np

from tests.toolchain import MODELS, kilonet, model_file

FLOAT_TOLERANCE = 1e-4


def case(name):
    path = MODELS / name / "case.json"
    given = json.loads(path.read_text()) if path.exists() else {}
    return {"options": [], "stateful": False, "exact": True, "tolerance": FLOAT_TOLERANCE} | given


def frames(name, kind):
    """Return the frames of each "input" or each "expected" output."""
    count = len(list((MODELS / name).glob(f"{kind}_*.npy")))
    return [np.load(MODELS / name / f"{kind}_{index}.npy") for index in range(count)]


def changed(model, folder, change, *options):
    """Copy a model file, with `change` applied to the weights that it holds as the graph does."""
    data = original = model.read_bytes()
    for step in json.loads(kilonet("inspect", model, "--json", "--weights", *options))["steps"]:
        for parameter in step.get("parameters", []):
            old = np.array(parameter["values"], parameter["type"])
            if len(parameter["shape"]) > 1 and old.nbytes >= 16:
                # A recurrent layer's gates may lie apart in the file.
                part = old if old.tobytes() in data else old[: len(old) // 4]
                data = data.replace(part.tobytes(), change(part).astype(old.dtype).tobytes())
    assert data != original
    path = folder / f"changed{model.suffix}"
    path.write_bytes(data)
    return path


def embed(fixture, folder, *options, name=None):
    """Compile a fixture into `folder`. Return C++ with `name::model` and `name::kFrames`."""
    name = name or fixture
    options = [*case(fixture)["options"], *options]
    kilonet("compile", model_file(fixture), "-o", folder / f"{name}.hpp", "--name", name, *options)
    data = b"".join(part.tobytes() for frame in zip(*frames(fixture, "input")) for part in frame)
    return f"""
        #include "{name}.hpp"
        namespace {name} {{
        Model<> model;
        [[maybe_unused]] constexpr unsigned char kFrames[] = {{{",".join(map(str, data))}}};
        }}
    """


def printing(fixture, name=None, model=None):
    name = name or fixture
    model = model or f"{name}::model"
    stateful = str(case(fixture)["stateful"]).lower()
    return f'testing::print_outputs({model}, "{name}", {name}::kFrames, {stateful});'


def faults(fixture, printed, name=None):
    """Describe each output of `name` that differs from the recorded one."""
    name = name or fixture
    lines = [words[1:] for words in map(str.split, printed.splitlines()) if words[:1] == [name]]
    found = []
    for index, expected in enumerate(frames(fixture, "expected")):
        data = bytes.fromhex("".join(line[index] for line in lines))
        if len(data) != expected.nbytes:
            found.append(f"{name}: output {index} has {len(data)} bytes, not {expected.nbytes}")
            continue
        got = np.frombuffer(data, expected.dtype).reshape(expected.shape)
        peak = np.abs(expected[np.isfinite(expected)].astype(float)).max(initial=0)
        limit = 0 if case(fixture)["exact"] else case(fixture)["tolerance"] * peak
        if wrong := np.count_nonzero(~np.isclose(got, expected, 0, limit, equal_nan=True)):
            found.append(f"{name}: {wrong} of {expected.size} values of output {index} differ")
    return found
