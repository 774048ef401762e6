"""onert-micro's nnfw interface: `compile --emit nnfw`, its settings and its files."""

import ctypes as c
import struct

import numpy as np
import pytest

from tests.product import nnfw
from tests.product.circle import DENSE, Circle, f32, stored_floats
from tests.product.circle_networks import PICTURES, SEQUENCES, noise, pictures
from tests.product.nnfw import ADAM, MEMORY, X, Y, info, reference, tensor_info, with_metadata
from tests.toolchain import ROOT, SANITIZERS, WARNINGS, model_file, refusal, succeed

new = nnfw.new

WEIGHTS = PICTURES.weights()
OTHERS = {name: noise(30 + i, *w.shape) for i, (name, w) in enumerate(WEIGHTS.items())}
LAST = {name: OTHERS[name] for name in ("last_w", "last_b")}
BETAS = (0.8, 0.9, 0.01)


def test_an_application_in_c_learns_and_finds_its_weights_again(new, tmp_path):
    flags = ["-std=c99", *WARNINGS.split(), *SANITIZERS.split(), f"-I{ROOT}/include/kilonet/compat"]
    sources = [ROOT / "tests/product/nnfw_application.c", new().functions.path]
    succeed("gcc", *flags, *sources, "-o", tmp_path / "application")
    printed = succeed(tmp_path / "application", PICTURES.write(tmp_path), cwd=tmp_path).stdout
    first, learnt, from_model, from_checkpoint = map(float, printed.split())
    assert learnt < 0.02 < 1 < first
    assert from_model == from_checkpoint == learnt


def test_sessions_come_from_a_pool_and_share_nothing(new):
    first, second, third = new().start(), new().start(PICTURES.changed(OTHERS)), c.c_void_p(1)
    assert (first.functions.nnfw_create_session(c.byref(third)), third.value) == (MEMORY, None)
    first.assert_follows(reference())
    np.testing.assert_allclose(second.validate(), pictures(OTHERS, X), atol=1e-5)
    assert first.call("close_session") == nnfw.OK
    new().start().assert_follows(reference())


def test_only_the_compiled_model_loads(new):
    session = new("head")
    relu6 = [(DENSE, "flat hidden_w hidden_b", "hidden", {0: np.int8(3)})]
    operators = PICTURES.operators
    for other in (
        SEQUENCES,
        PICTURES.changed({"conv_b": OTHERS["conv_b"]}),
        PICTURES.changed({"last_w": noise(1, 5, 3)}),
        Circle(PICTURES.tensors, operators[:3] + relu6 + operators[4:], ["x"]),
        Circle(PICTURES.tensors, operators[:-1], ["x"]),
    ):
        assert "not the model" in session.error("load_model_from_file", session.given(other.file()))
    broken = PICTURES.changed({"last_b": f32([0, np.inf, 0])})
    assert "not finite" in session.error("load_model_from_file", session.given(broken.file()))
    session.do("load_model_from_file", session.given(PICTURES.changed(LAST).file(b"TFL3")))


def test_a_float_head_learns_on_an_int8_body(new):
    session, oracle = new("head").start(), reference(learn=("last",))
    for _ in range(10):
        assert session.train() == pytest.approx(oracle.train([X], Y), rel=0.05)
    found = stored_floats(session.exported("circle"))
    np.testing.assert_allclose(found["last_w"], oracle.weights["last_w"].ravel(), atol=0.02)
    assert np.array_equal(found["hidden_w"], WEIGHTS["hidden_w"].ravel())


def test_nothing_is_asked_beyond_what_is_compiled_in(new):
    session = new("head").load(with_metadata(optimiser="adam", batch=7, operators=[3, 4]))
    assert "frozen" in session.error("train_prepare")
    for fields, cause in (
        ({"last": 1}, "no chosen operator has weights"),
        ({"last": 3}, "frozen"),
        ({"last": 99}, "frozen"),
        ({"optimiser": ADAM, "adam": BETAS}, "--optimizer"),
    ):
        assert cause in session.error("train_set_traininfo", info(**fields))
    assert "frozen" in session.error("train_prepare")
    session.do("train_set_traininfo", info(last=2, batch=3)).do("train_prepare")
    assert session.shape("expected") == (3, 3)


def test_the_command_line_overrules_the_metadata(new):
    session = new("head").start(with_metadata(optimiser="adam", batch=7, loss="mse"))
    assert session.shape("expected") == (4, 3)
    assert session.train() == pytest.approx(reference(loss="mse").train([X], Y), rel=0.05)


def test_operators_that_share_a_tensor_learn_together(new):
    session = new("sequences").load(SEQUENCES)
    assert "share a tensor" in session.error("train_set_traininfo", info(last=1))
    session.do("train_set_traininfo", info(last=2)).do("train_prepare")
    assert (session.shape("input"), session.shape("input", 1)) == ((16, 1, 2), (4, 3))


def test_a_tensorinfo_states_a_shorter_batch(new):
    session = new().start().do("train_set_input", 0, X, tensor_info(3, 5, 3, 2))
    assert "counts of samples" in session.error("train", True)
    session.do("train_set_expected", 0, Y, tensor_info(3, 3))
    session.assert_follows(reference(), [X[:3]], Y[:3])


def infer(session, sample, room=3, length=12):
    """Return the output's buffer after inference. Past the sample lies what cannot be run."""
    inputs, output = np.full_like(X, np.nan), np.full(room, np.nan, f32)
    inputs[0] = sample
    session.do("train_set_input", 0, inputs, None)
    session.do("train_set_output", 0, 0, output, c.c_size_t(length)).do("train", False)
    return output


@pytest.mark.parametrize(("room", "length"), [(4, 12), (4, 3), (12, 48)])
def test_inference_takes_one_sample_and_no_labels(new, room, length):
    fresh, trained, oracle = new().load().do("train_prepare"), new().start(), reference()
    trained.assert_follows(oracle)
    for session, weights in (fresh, WEIGHTS), (trained, oracle.weights):
        output = infer(session, X[2], room, length)
        np.testing.assert_allclose(output[:3], pictures(weights, X)[2], atol=1e-5)
        assert np.isnan(output[3:]).all()
        assert session.call("train_get_loss", 0, c.byref(c.c_float())) == nnfw.STATE


def test_a_label_does_not_make_one_sample_a_batch(new):
    session = new().start()
    np.testing.assert_allclose(infer(session, X[1]), pictures(WEIGHTS, X)[1], atol=1e-5)


def test_the_shape_of_one_sample_may_describe_a_whole_batch(new):
    session = new().start().do("train_set_input", 0, X, tensor_info(1, 5, 3, 2))
    session.assert_follows(reference())
    session = new().start().do("train_set_input", 0, X, tensor_info(1, 5, 3, 2))
    session.do("train_set_expected", 0, Y, tensor_info(1, 3))
    session.assert_follows(reference(), [X[:1]], Y[:1])


def test_the_loss_of_other_samples_needs_no_training_step(new):
    session, oracle, others = new().start(), reference(), noise(24, *X.shape)
    assert session.loss() == pytest.approx(oracle.assess([X], Y), rel=1e-4)
    session.assert_follows(oracle)
    session.do("train_set_input", 0, others, None).do("train_set_expected", 0, Y, None)
    assert session.loss() == pytest.approx(oracle.assess([others], Y), rel=1e-4)
    session.assert_weights(oracle.weights)


@pytest.mark.parametrize("loss_info", [(nnfw.ENTROPY, nnfw.MEAN), (0, 0)])
def test_traininfo_keeps_the_loss_of_the_metadata(new, loss_info):
    loss, reduction = loss_info
    network = with_metadata(loss="mse", reduction="sum")
    session = new().start(network, loss=loss, reduction=reduction)
    session.assert_follows(reference(loss="mse", reduction="sum"))


def test_traininfo_keeps_the_loss_of_the_command_line(new):
    session = new("regression").start(loss=nnfw.ENTROPY)
    session.assert_follows(reference(loss="mse", learn=("last",)))


def test_an_export_changes_the_trained_bytes_alone(new):
    network = with_metadata(operators=[4])
    session = new().start(network)
    assert session.exported("circle") == network.file()
    session.train()
    exported = session.exported("circle")
    found = stored_floats(exported)
    learnt = {name: found[name].reshape(WEIGHTS[name].shape) for name in LAST}
    assert network.file() != exported == network.changed(learnt, **network.metadata).file()


def test_tensors_that_shared_a_buffer_are_exported_apart(new, tmp_path):
    zeros = dict.fromkeys(["conv_b", "last_b"], np.zeros(3, f32))
    network, oracle = PICTURES.changed(zeros), reference()
    oracle.weights |= {name: np.zeros(3) for name in zeros}
    session = new().start(network)
    session.assert_follows(oracle)
    second = new().do("load_model_from_file", session.given(session.exported("circle")))
    second.do("train_prepare").assert_weights(oracle.weights)
    np.save(tmp_path / "x.npy", X)
    nnfw.kilonet("run", "given", "--input=x.npy", "--output=y.npy", cwd=tmp_path)
    np.testing.assert_allclose(
        np.load(tmp_path / "y.npy").reshape(4, 3), session.validate(), atol=1e-5
    )


def test_an_export_may_replace_the_loaded_file_but_not_follow_a_change(new, tmp_path):
    session, oracle = new().start(), reference()
    (path,) = tmp_path.iterdir()
    for _ in range(2):
        session.assert_follows(oracle)
        session.do("train_export_circle", path)
        assert path.read_bytes() == session.exported("circle")
    second = new().do("load_model_from_file", path).do("train_prepare")
    path.write_bytes(SEQUENCES.file())
    before = sorted(tmp_path.iterdir())
    assert "has changed" in second.error("train_export_circle", tmp_path / "new")
    (tmp_path / "exported.part/taken").mkdir(parents=True)
    old = (tmp_path / "exported").read_bytes()
    assert "cannot be written" in session.error("train_export_checkpoint", tmp_path / "exported")
    assert (tmp_path / "exported").read_bytes() == old
    assert sorted(tmp_path.iterdir()) == sorted([*before, tmp_path / "exported.part"])


def test_a_checkpoint_goes_on_as_an_unbroken_run(new):
    unbroken, resumed = (new().start(optimiser=ADAM, adam=BETAS) for _ in range(2))
    unbroken.train()
    saved = unbroken.exported("checkpoint")
    for wrong in b"", saved[:100], saved[:200] + b"?" + saved[201:], PICTURES.file():
        resumed.error("train_import_checkpoint", resumed.given(wrong))
    head = new("head").load()
    assert "another model" in head.error("train_import_checkpoint", head.given(saved))
    resumed.assert_weights(WEIGHTS)
    resumed.do("train_import_checkpoint", resumed.given(saved))
    assert [resumed.train() for _ in range(3)] == [unbroken.train() for _ in range(3)]
    assert resumed.exported("checkpoint") == unbroken.exported("checkpoint")


def test_onert_micros_checkpoint_brings_weights_moments_and_step(new):
    oracle = reference(adam=BETAS)
    for _ in range(2):
        oracle.train([X], Y)
    content = PICTURES.checkpoint(oracle.weights, oracle.m, oracle.v, step=2)
    session = new().start(optimiser=ADAM, adam=BETAS)
    session.do("train_import_checkpoint", session.given(content)).assert_follows(oracle)

    # What it leaves out returns to the file's values.
    session.do("train_import_checkpoint", session.given(PICTURES.checkpoint(LAST)))
    session.assert_weights(WEIGHTS | LAST)

    head = new("head").load()
    assert "frozen" in head.error("train_import_checkpoint", head.given(content))
    content = PICTURES.checkpoint(WEIGHTS | LAST, oracle.m, oracle.v, step=2)
    head.do("train_import_checkpoint", head.given(content)).do("train_prepare")
    head.assert_weights(WEIGHTS | LAST)

    # It has two copies of the shared bias.
    halved = {name: w / 2 for name, w in SEQUENCES.weights().items()}
    shared = new("sequences").load(SEQUENCES).do("train_prepare")
    shared.do("train_import_checkpoint", shared.given(SEQUENCES.checkpoint(halved)))
    shared.assert_weights(halved)


def test_a_wrong_checkpoint_of_onert_micros_changes_nothing(new):
    squares = {name: w * w for name, w in OTHERS.items()}
    good = PICTURES.checkpoint(OTHERS, OTHERS, squares)
    wrong = [good[:length] for length in range(0, len(good), 13)]
    wrong += [good + b"\0", good[:2] + b"\2" + good[3:], SEQUENCES.checkpoint(SEQUENCES.weights())]
    wrong += [
        PICTURES.checkpoint(OTHERS, OTHERS, OTHERS),
        PICTURES.checkpoint(OTHERS, LAST, squares),
    ]
    for bias in [1, 2], [1, 2, 3, 4], [1, np.nan, 3]:
        wrong.append(PICTURES.checkpoint(OTHERS | {"conv_b": f32(bias)}))
    for at in range(4, 20 + 4 * len(PICTURES.tensors), 4):
        for change in 4, 1 << 31:
            moved = struct.pack("<I", struct.unpack_from("<I", good, at)[0] + change)
            wrong.append(good[:at] + moved + good[at + 4 :])
    session = new().start()
    session.train()
    before = session.exported("checkpoint")
    for content in wrong:
        session.error("train_import_checkpoint", session.given(content))
    assert session.exported("checkpoint") == before


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("circle_layers", "", "add --train"),
        ("keras3_classifier", "--train 1", ".circle and .tflite"),
        ("keras_open_batch", "--train 1", "one float32 tensor"),
        ("tflite_float_float16_weights", "--train 1", "one float32 tensor"),
        ("tflite_float_lstm_carries_state", "--train 1", "add --stateless"),
    ],
)
def test_a_model_that_nnfw_cannot_serve(tmp_path, name, options, cause):
    arguments = [model_file(name), "--emit=nnfw", "-o", tmp_path / "out", *options.split()]
    assert cause in refusal("compile", *arguments)
    assert not list(tmp_path.iterdir())
