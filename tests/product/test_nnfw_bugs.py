"""Thirteen bugs of onert-micro's own nnfw functions, none of which Kilonet's have."""

import ctypes as c
import random
import struct

import numpy as np
import pytest

from tests.product import nnfw
from tests.product.circle import i8, i32, training, u8
from tests.product.circle_networks import PICTURES, SEQUENCES, Reference, noise, pictures, sequences
from tests.product.nnfw import (
    ADAM,
    ERROR,
    NULL,
    OK,
    SHORT,
    STATE,
    X,
    Y,
    info,
    reference,
    tensor_info,
    with_metadata,
)

new = nnfw.new

STEPS, STATES, CLASSES = noise(22, 16, 1, 2), noise(23, 4, 3), np.eye(4, dtype=np.float32)


def test_1_each_option_of_adam_reaches_its_own_place(new):
    adam = (0.5, 0.8, 0.05)
    new().start(optimiser=ADAM, adam=adam).assert_follows(reference(adam=adam))


def test_2_traininfo_is_obeyed_or_refused(new):
    session = new().load(with_metadata())
    assert session.call("train_set_traininfo", None) == NULL
    wrong = [{"optimiser": value} for value in (0, 3)]
    wrong += [{"batch": batch} for batch in (0, 1 << 30, 1 << 31)]
    wrong += [{"rate": rate} for rate in (0, -0.1, np.nan, np.inf)]
    wrong += [{"optimiser": ADAM, "adam": adam} for adam in ((1, 0.9, 1), (0, -1, 1), (0, 0, 0))]
    for fields in wrong:
        assert session.call("train_set_traininfo", info(**{"batch": 9} | fields)) == ERROR, fields
    assert session.do("train_prepare").shape("expected") == (4, 3)


def test_3_traininfo_replaces_what_was_loaded_until_prepare(new):
    network = with_metadata(optimiser="sgd", batch=2, operators=[4])
    session = new().start(network, optimiser=ADAM, adam=(0.9, 0.99, 0.01), last=3)
    assert session.call("train_set_traininfo", info()) == STATE
    session.assert_follows(reference(adam=(0.9, 0.99, 0.01), learn=("hidden", "last")))


def test_4_the_loss_is_the_chosen_one_from_before_the_update(new):
    session, loss = new().start(with_metadata(loss="mse"), rate=5), c.c_float(7)
    assert session.train() == pytest.approx(((pictures(PICTURES.weights(), X) - Y) ** 2).mean())
    assert session.call("train_get_loss", 1, c.byref(loss)) == ERROR
    assert loss.value == 7


def test_5_every_failure_is_returned(new, tmp_path):
    session, absent = new(), tmp_path / "absent" / "file"
    for path in absent, tmp_path:
        assert session.call("load_model_from_file", path) == ERROR
    inputs, expected = X.copy(), Y.copy()
    session.start(inputs=[inputs], expected=expected).train()
    before = session.exported("checkpoint")
    for name in "export_circle", "export_checkpoint", "import_checkpoint":
        for path in absent, tmp_path, b"", b"x" * 2000:
            assert session.call(f"train_{name}", path) == ERROR, name
    for buffer, good in (inputs, X), (expected, Y):
        buffer[-1] = np.nan
        assert "not finite" in session.error("train", True)
        assert session.call("train_get_loss", 0, c.byref(c.c_float())) == STATE
        buffer[-1] = good[-1]
    assert session.exported("checkpoint") == before


def test_6_other_metadata_is_as_good_as_none(new):
    other = {"min_runtime_version": b"1.5.0", "CIRCLE_TRAINING_2": b"x", "CIRCLE": b"y"}
    plain = new().load(PICTURES.changed(**other)).do("train_prepare")
    assert plain.shape("input") == (32, 5, 3, 2)
    both = PICTURES.changed(**other, CIRCLE_TRAINING=training(batch=5))
    assert new().load(both).do("train_prepare").shape("input") == (5, 5, 3, 2)


def test_7_a_damaged_file_is_refused(new):
    session, good = new(), with_metadata().file()
    files = [good[:length] for length in range(0, len(good) - 4, 7)]
    files.append(good.replace(b"CIR0", b"CIR1"))
    metadata = [b"", training()[:30], training().replace(b"CTR0", b"CTR1")]
    metadata += [training(slots=slots) for slots in ({3: None}, {2: u8(2)}, {2: None})]
    files += [PICTURES.changed(CIRCLE_TRAINING=data).file() for data in metadata]
    for content in files:
        assert session.call("load_model_from_file", session.given(content)) == ERROR

    rng, statuses = random.Random(1), set()
    for _ in range(500):
        damaged = bytearray(good)
        damaged[rng.randrange(len(good))] = rng.choice([0, 1, 4, 0x7F, 0xFF])
        session = new() if session.call("close_session") == OK else None
        statuses.add(session.call("load_model_from_file", session.given(damaged)))
    assert statuses == {OK, ERROR}


@pytest.mark.parametrize(
    ("operators", "learn"), [([4, 0], ("conv", "last")), ([3], ("hidden",)), ([], ("",))], ids=str
)
def test_8_the_list_of_operators_is_a_set(new, operators, learn):
    new().start(with_metadata(operators=operators)).assert_follows(reference(learn=learn))
    session = new()
    for index in 6, -1:
        path = with_metadata(operators=[*operators, index]).write(session.folder)
        assert "out of range" in session.error("load_model_from_file", path)


def test_9_all_of_the_metadata_counts(new):
    session = new("sequences")
    for slots in {8: i32(0)}, {8: i32(-1)}, {7: i32(-1)}, {1: i8(2)}, {4: i8(3)}, {9: i8(2)}:
        path = with_metadata(SEQUENCES, slots=slots).write(session.folder)
        assert "out of range" in session.error("load_model_from_file", path)
    settings = {"rate": 0.05, "adam": (0.6, 0.7, 0.02), "reduction": "sum", "from_logits": True}
    network = with_metadata(SEQUENCES, optimiser="adam", **settings)
    session.start(network, [STEPS, STATES], CLASSES)
    oracle = Reference(sequences, SEQUENCES.weights(), **settings)
    session.assert_follows(oracle, [STEPS, STATES], CLASSES)

    labels = Y.argmax(1).astype(np.float32)
    session = new().start(with_metadata(loss="sparse"), expected=labels)
    assert session.shape("expected") == (4, 1)
    session.assert_follows(reference())
    labels[2] = 3
    assert "target" in session.error("train", True)
    session = new().start(with_metadata(from_logits=True, slots={6: {0: u8(1)}}))
    session.assert_follows(reference())


def test_10_steps_are_counted_and_epochs_are_not_made_up(new):
    session = new().start(batch=2)
    session.do(
        "train_import_checkpoint",
        session.given(PICTURES.checkpoint(PICTURES.weights(), step=10, epoch=3)),
    )
    for _ in range(5):
        session.train()
    assert struct.unpack_from("<2I", session.exported("checkpoint"), 28) == (15, 3)


def test_11_validation_takes_every_sample_and_input_and_changes_nothing(new):
    session = new("sequences").start(
        SEQUENCES, [STEPS, STATES], CLASSES, optimiser=ADAM, adam=(0.9, 0.9, 0.1)
    )
    assert session.call("train", False) == STATE
    oracle = Reference(sequences, SEQUENCES.weights(), adam=(0.9, 0.9, 0.1), from_logits=True)
    session.assert_follows(oracle, [STEPS, STATES], CLASSES)
    before = session.exported("checkpoint")
    outputs = sequences(oracle.weights, STEPS, STATES)
    np.testing.assert_allclose(session.validate(), outputs, atol=1e-4)
    assert session.train(False) == pytest.approx(oracle.assess([STEPS, STATES], CLASSES), rel=1e-4)
    assert session.exported("checkpoint") == before


def test_12_buffers_are_checked(new):
    session, room = new().start(), np.zeros(13, np.float32)
    size = c.c_size_t(48)
    assert session.call("train_set_output", 1, 0, room, size) == ERROR
    assert session.call("train_set_output", 0, 1, room, size) == ERROR
    assert session.call("train_set_output", 0, 0, None, size) == NULL
    assert session.call("train_set_output", 0, 0, room, c.c_size_t(11)) == SHORT
    assert session.call("train", False) == STATE
    session.do("train_set_output", 0, 0, room, size).train(False)
    assert list(room > 0) == [True] * 12 + [False]

    for port, values in ("input", X), ("expected", Y):
        name, (batch, *rest), other = f"train_set_{port}", values.shape, 1 - values
        assert session.call(name, 1, other, None) == ERROR
        assert session.call(name, 0, None, None) == NULL
        assert "aligned" in session.error(name, 0, other.ravel().view(np.uint8)[1:], None)
        shapes = [(0, *rest), (-4, *rest), (5, *rest), (batch, *rest, 1), (batch, 9, *rest[1:])]
        for wrong in tensor_info(batch, *rest, dtype=1), *(tensor_info(*dims) for dims in shapes):
            assert "tensorinfo" in session.error(name, 0, other, wrong)
        assert session.call(f"train_{port}_tensorinfo", 1, tensor_info()) == ERROR
    session.assert_follows(reference())


def test_13_every_call_checks_its_session_its_pointers_and_its_turn(new, tmp_path):
    session, path = new(), PICTURES.write(tmp_path)
    # The stages in which it may come, and its arguments. The last index is of a needed pointer.
    calls = {
        "load_model_from_file": ("created", [path], 0),
        "train_set_traininfo": ("loaded", [info()], 0),
        "train_prepare": ("loaded", [], None),
        "train_import_checkpoint": ("loaded prepared", [path], 0),
        "train_input_tensorinfo": ("prepared", [0, tensor_info()], 1),
        "train_expected_tensorinfo": ("prepared", [0, tensor_info()], 1),
        "train_set_input": ("prepared", [0, X, None], 1),
        "train_set_expected": ("prepared", [0, Y, None], 1),
        "train_set_output": ("prepared", [0, 0, Y.copy(), c.c_size_t(48)], 2),
        "train": ("prepared", [True], None),
        "train_get_loss": ("prepared", [0, c.byref(c.c_float())], 1),
        "train_export_circle": ("prepared", [tmp_path / "out"], 0),
        "train_export_checkpoint": ("prepared", [tmp_path / "out"], 0),
        "close_session": ("created loaded prepared", [], None),
    }
    turns = {
        "created": "load_model_from_file",
        "loaded": "train_prepare",
        "prepared": "close_session",
    }
    for stage in [*turns, "closed"]:
        for name, (stages, arguments, pointer) in calls.items():
            if stage not in stages:
                assert session.call(name, *arguments) == STATE, (stage, name)
            elif pointer is not None:
                nulled = [None if i == pointer else given for i, given in enumerate(arguments)]
                assert session.call(name, *nulled) == NULL, (stage, name)
        if stage == "prepared":
            assert session.call("train", True) == STATE
            assert (session.shape("input"), session.shape("expected")) == ((32, 5, 3, 2), (32, 3))
        if stage in turns:
            assert session.call(turns[stage], *calls[turns[stage]][1]) == OK
    session.handle = None
    assert {session.call(name, *arguments) for name, (_, arguments, _) in calls.items()} == {NULL}
    assert session.functions.nnfw_create_session(None) == NULL
    assert list(tmp_path.iterdir()) == [path]
