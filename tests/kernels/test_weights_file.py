import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidebench_kernels import InputError, Model, Shape, load_model, save_model
from sidebench_kernels.model import decode_model, encode_model
from sidebench_kernels.network import Weights

RELEASED = Path(__file__).parent / "samples" / "weights-0.1.npz"
MODEL = Model(weights=Weights.initial(Shape(3, 5, 2)), shear_modulus=900 - 3j, origin=-0.5, amplitude=1e-6)


def archive(**changes):
    arrays = {key: array for key, array in (MODEL.weights.named() | changes).items() if array is not None}
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()


def test_a_file_of_the_first_release_still_loads():
    model = load_model(RELEASED)
    assert model.weights.shape == Shape(2, 3, 1)
    assert (model.shear_modulus, model.frequency, model.density) == (3200 + 640j, 50, 1000)
    assert (model.origin, model.span, model.amplitude) == (0.02, 0.08, 2e-5)
    with np.load(RELEASED) as raw:
        angle = 2 * np.pi * raw["frequencies"].astype(float) * (0.05 - 0.02) / 0.08
        hidden = np.tanh(raw["weight_0"] @ np.r_[np.sin(angle), np.cos(angle)] + raw["bias_0"])
        expected = 2e-5 * complex(*raw["weight_1"] @ hidden + raw["bias_1"])
    assert model.predict(0.05) == pytest.approx(expected, rel=1e-9)


def test_saving_writes_the_keys_of_the_first_release():
    with np.load(RELEASED) as old, np.load(io.BytesIO(encode_model(load_model(RELEASED)))) as new:
        assert all(np.array_equal(old[key], new[key]) for key in old)


def test_a_saved_model_comes_back_exactly_under_the_name_given(tmp_path):
    save_model(MODEL, tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert encode_model(load_model(tmp_path / "model")) == encode_model(MODEL)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "model.npz"
    path.write_bytes(b"old")

    def fill_the_disk(draft, content):
        draft.write_text("half")
        raise OSError("no space")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        save_model(MODEL, path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_the_golden_file_loads_and_predicts_its_own_values(shared):
    path = shared / "design" / "pinn-golden.npz"
    with np.load(path) as golden:
        u, residual = load_model(path).fields(golden["s"] * 0.1)
        np.testing.assert_allclose(u, golden["u"] @ [1, 1j], atol=1e-9)
        np.testing.assert_allclose(residual, golden["residual"] @ [1, 1j], atol=1e-9)


def test_unknown_keys_are_ignored_even_if_pickled():
    assert decode_model(archive(notes=np.array([{}]))).weights.shape == Shape(3, 5, 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weight_1": np.ones((5, 4))}, r"weight_1 has shape \(5, 4\), but .* needs \(5, 5\)"),
        ({"frequencies": np.ones(4)}, r"weight_0 has shape \(5, 6\), but .* 4 features.* needs \(5, 8\)"),
        ({"weight_2": np.ones((3, 5))}, r"weight_2 has shape \(3, 5\), but .* 2 outputs"),
        ({"frequencies": np.ones((3, 1))}, "frequencies has shape .* one dimension"),
        ({"frequencies": np.ones(0)}, "features must be at least 1"),
        ({"bias_0": np.float32(1)}, "bias_0 has shape .* one dimension"),
        ({"bias_1": None}, "bias_1 is missing"),
        ({"weight_1": None, "bias_1": None}, "weight_1 is missing"),
        ({"frequencies": None}, "frequencies is missing"),
        ({"bias_2": np.array([0, np.nan])}, "bias_2 contains NaN"),
        ({"bias_2": np.array([0, 1e300])}, "bias_2 contains NaN or infinity"),
        ({"bias_2": np.array(["a", "b"])}, "bias_2 must hold real numbers"),
        ({"bias_2": np.array([{}, {}])}, "bias_2 .* not a plain array"),
        ({"span": 0.0}, "span must be a single positive number"),
        ({"shear_modulus": 5.0}, "shear_modulus must be two numbers"),
    ],
)
def test_bad_arrays_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        decode_model(archive(**changes))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "not a weights file"), (b"x,y\n", "not a weights file"), (archive()[:900], "cut short")],
    ids=["empty", "text", "truncated"],
)
def test_other_files_are_refused_by_name(tmp_path, content, message):
    (tmp_path / "w.npz").write_bytes(content)
    with pytest.raises(InputError, match=rf"w\.npz: .*{message}"):
        load_model(tmp_path / "w.npz")


@given(st.integers(0, len(archive()) - 1), st.integers(1, 255))
def test_a_damaged_byte_is_refused_or_harmless(position, flip):
    content = bytearray(archive())
    content[position] ^= flip
    try:
        model = decode_model(bytes(content))
    except InputError:
        return
    assert encode_model(model) == encode_model(decode_model(archive()))
