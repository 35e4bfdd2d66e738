"""A network with the physical problem that gives its numbers their units, and its .npz weights file."""

import io
import math
import os
import re
import secrets
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import chain
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from sidebench_kernels import reference
from sidebench_kernels.errors import InputError
from sidebench_kernels.network import OUTPUTS, Weights
from sidebench_kernels.problem import Array, Wave

Complexes = NDArray[np.complexfloating[Any, Any]]

_BATCH = 4096  # points evaluated at once, to bound memory


@dataclass(frozen=True, kw_only=True)
class Problem:
    """In SI units. The network maps s = (x − origin) / span to u / amplitude."""

    shear_modulus: complex = Wave.shear_modulus
    frequency: float = Wave.frequency
    density: float = Wave.density
    origin: float = 0.0
    span: float = Wave.length
    amplitude: float = 1.0

    @property
    def modulus_scale(self) -> float:
        """G divided by the residual's coefficient."""
        speed = 2 * math.pi * self.frequency * self.span
        return self.density * speed * speed

    @property
    def coefficient(self) -> complex:
        return self.shear_modulus / self.modulus_scale


@dataclass(frozen=True, kw_only=True)
class Model(Problem):
    """A network's weights and the problem they were trained on."""

    weights: Weights

    @staticmethod
    def of(weights: Weights, problem: Problem) -> "Model":
        stated: dict[str, Any] = vars(problem) | {"weights": weights}
        return Model(**stated)

    def predict(self, x: ArrayLike) -> Complexes:
        """The complex displacement at x, in metres."""
        weights = self.weights.astype(np.float64)
        pairs = [reference.forward(weights, s) for s in self._batches(x)]
        return self.amplitude * as_complex(np.concatenate(pairs)).reshape(np.shape(x))

    def fields(self, x: ArrayLike, dtype: DTypeLike = np.float64) -> tuple[Complexes, Complexes]:
        """The displacement at x, and the wave equation's residual as a fraction of the amplitude."""
        weights = self.weights.astype(dtype)
        outputs = [reference.streams(weights, s.astype(dtype))[1][-1] for s in self._batches(x)]
        u, _, u_ss = np.concatenate(outputs, axis=1, dtype=np.float64)
        residual = reference.residual_of(u, u_ss, self.coefficient)
        return self.amplitude * as_complex(u).reshape(np.shape(x)), as_complex(residual).reshape(np.shape(x))

    def _batches(self, x: ArrayLike) -> list[Array]:
        s = (np.asarray(x, np.float64).ravel() - self.origin) / self.span
        return np.array_split(s, len(s) // _BATCH + 1)


def as_complex(pairs: Array) -> Complexes:
    return pairs[:, 0] + 1j * pairs[:, 1]


def relative_error(found: Complexes, exact: Complexes) -> float:
    """In the L2 norm."""
    scale = np.abs(exact).max()  # keeps the squares of tiny amplitudes from underflowing
    return float(np.linalg.norm((found - exact) / scale) / np.linalg.norm(exact / scale))


_LAYER_KEY = re.compile(r"(?:weight|bias)_(\d{1,4})")
_SCALARS = [field.name for field in fields(Problem) if field.name != "shear_modulus"]
_DAMAGE = (
    ValueError,
    EOFError,
    OSError,
    MemoryError,
    RuntimeError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def encode_model(model: Model) -> bytes:
    arrays: dict[str, Any] = {name: float(getattr(model, name)) for name in _SCALARS}
    arrays["shear_modulus"] = np.array([model.shear_modulus.real, model.shear_modulus.imag], np.float64)
    arrays |= model.weights.named()
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Writes a weights file. If that fails, whatever was at `path` is unchanged."""
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.npz")
    try:
        draft.write_bytes(encode_model(model))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Reads a weights file. Whatever it omits of its problem takes the default wave's value."""
    try:
        return decode_model(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def decode_model(content: bytes) -> Model:
    if not content.startswith(b"PK"):
        raise InputError("this is not a weights file, which is a NumPy .npz archive")
    try:
        archive = np.load(io.BytesIO(content), allow_pickle=False)
    except _DAMAGE as error:
        raise InputError(f"the archive is damaged or cut short ({error})") from error
    with archive:
        return Model.of(_weights(archive), _problem(archive))


def _weights(archive: Mapping[str, Any]) -> Weights:
    last = max([1, *(int(match[1]) for key in archive if (match := _LAYER_KEY.fullmatch(key)))])
    keys = ["frequencies", *chain(*((f"weight_{i}", f"bias_{i}") for i in range(last + 1)))]
    weights = Weights.from_arrays([_numbers(archive, key) for key in keys])
    if weights.frequencies.ndim != 1 or weights.biases[0].ndim != 1:
        key = "frequencies" if weights.frequencies.ndim != 1 else "bias_0"
        raise InputError(f"{key} has shape {archive[key].shape}, but must have one dimension")
    shape = weights.shape
    for index, (inputs, outputs) in enumerate(shape.layers):
        for key, needed in [(f"weight_{index}", (outputs, inputs)), (f"bias_{index}", (outputs,))]:
            if (found := weights.named()[key].shape) != needed:
                raise InputError(
                    f"{key} has shape {found}, but a network of {shape} and {OUTPUTS} outputs needs {needed}"
                )
    return weights.astype(np.float32)


def _problem(archive: Mapping[str, Any]) -> Problem:
    stated: dict[str, Any] = {}
    for key in filter(archive.__contains__, _SCALARS):
        value = _numbers(archive, key, np.float64)
        if value.size != 1 or (key != "origin" and value.item() <= 0):
            raise InputError(f"{key} must be a single {'' if key == 'origin' else 'positive '}number")
        stated[key] = value.item()
    if "shear_modulus" in archive:
        parts = _numbers(archive, "shear_modulus", np.float64)
        if parts.shape != (2,) or not parts.any():
            raise InputError("shear_modulus must be two numbers, G′ and G″, and not zero")
        stated["shear_modulus"] = complex(*parts)
    return Problem(**stated)


def _numbers(archive: Mapping[str, Any], key: str, dtype: type[np.floating[Any]] = np.float32) -> Array:
    if key not in archive:
        raise InputError(f"the array {key} is missing")
    try:
        array = np.asarray(archive[key])
    except _DAMAGE as error:
        raise InputError(f"{key} is damaged, or is not a plain array of numbers ({error})") from error
    if array.dtype.kind not in "fiu":
        raise InputError(f"{key} must hold real numbers, not {array.dtype.name}")
    with np.errstate(over="ignore"):
        numbers = array.astype(dtype)
    if not np.isfinite(numbers).all():
        raise InputError(f"{key} contains NaN or infinity")
    return numbers
