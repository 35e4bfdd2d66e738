"""The inverse problem: the network fits a measured wave and learns the shear modulus that explains it."""

import cmath
import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from sidebench_kernels.diagnosis import diagnose, dominant_wavelengths, fit_waves
from sidebench_kernels.errors import InputError
from sidebench_kernels.goal import Assessment, Moduli, require_points
from sidebench_kernels.model import Complexes, Model, Problem, relative_error
from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Array, Task, Wave, as_pairs

MIN_POSITIONS = 8

# Strong enough that the network cannot afford to follow the noise, which would bias G.
_PHYSICS_WEIGHT = 1.0
_COEFFICIENT_RATE = 10.0
_FREQUENCY_RANGE = 1.3  # of the wave's own frequency
_FIRST_LAYER_GAIN = 0.2  # starts tanh in its linear range, where it adds no harmonics
_PHYSICS_POINTS, _PHYSICS_POINTS_PER_WAVELENGTH = 64, 12
_BINS, _BINS_PER_WAVELENGTH, _SEARCH_BINS = 200, 20, 512
_MISFIT_POINTS = 20_000


class MeasuredWave:
    """`points` is the number of extra, evenly spaced points at which only the physics applies."""

    def __init__(
        self,
        x: ArrayLike,
        u: ArrayLike,
        frequency: float,
        density: float = Wave.density,
        points: int | None = None,
        earlier: Problem | None = None,
    ) -> None:
        self._x, self._u = validated(x, u)
        origin, span = float(self._x[0]), float(self._x[-1] - self._x[0])
        Wave(frequency=frequency, density=density, length=span)  # refuses what is not physical
        amplitude = float(np.abs(self._u).max())
        scales = Problem(frequency=frequency, density=density, origin=origin, span=span, amplitude=amplitude)
        if not 1e-100 < scales.modulus_scale < 1e100:
            raise InputError("x, the frequency and the density are out of range; check their units")
        self._s, self._y = (self._x - origin) / span, self._u / amplitude
        self._wavelengths = dominant_wavelengths(*_binned(self._s, self._y, _SEARCH_BINS))
        elastic = complex(scales.modulus_scale / (2 * math.pi * self._wavelengths) ** 2)
        resumed = earlier is not None and _same_setting(earlier, scales)
        self.problem = replace(
            scales, shear_modulus=earlier.shear_modulus if earlier and resumed else elastic
        )
        self.task = self._task(points)

    def _task(self, points: int | None) -> Task:
        if points is None:
            points = max(_PHYSICS_POINTS, round(_PHYSICS_POINTS_PER_WAVELENGTH * self._wavelengths))
        require_points(points)
        s, y, counts = _binned(self._s, self._y, max(_BINS, round(_BINS_PER_WAVELENGTH * self._wavelengths)))
        # Held at the measurements alone, the physics would let the network bend freely between them.
        blank = np.zeros(points)
        return Task(
            np.concatenate([s, (np.arange(points) + 0.5) / points]),
            as_pairs(np.concatenate([y, blank])),
            self.problem.coefficient,
            _PHYSICS_WEIGHT,
            _COEFFICIENT_RATE,
            np.concatenate([counts * (len(s) + points) / counts.sum(), blank]),
        )

    def start(self, shape: Shape, seed: int) -> Weights:
        weights = Weights.initial(shape, seed)
        evenly = (np.arange(shape.features) + 0.5) / shape.features
        weights.frequencies[:] = _FREQUENCY_RANGE * max(self._wavelengths, 1) * evenly
        weights.matrices[0] *= _FIRST_LAYER_GAIN
        return weights

    def sample(self, points: int) -> tuple[Array, Complexes]:
        stride = math.ceil(len(self._x) / points)
        return self._x[::stride], self._u[::stride]

    def targets(self) -> tuple[Array, Complexes]:
        return self._x, self._u

    def assess(self, model: Model, moduli: Moduli) -> Assessment:
        x, u = self.sample(_MISFIT_POINTS)
        misfit = relative_error(model.predict(x), u)
        found = fit_waves(1 / cmath.sqrt(model.coefficient), self._s, self._y)
        warnings = diagnose(model.shear_modulus, moduli, found, misfit, self._wavelengths, self._s, self._y)
        return Assessment(misfit, warnings, math.hypot(found.error, found.offset) * abs(model.shear_modulus))


def _same_setting(one: Problem, other: Problem) -> bool:
    return math.isclose(one.modulus_scale, other.modulus_scale) and math.isclose(one.origin, other.origin)


def validated(x: ArrayLike, u: ArrayLike) -> tuple[Array, Complexes]:
    """Sorted by x."""
    x, u = np.asarray(x, np.float64), np.asarray(u, np.complex128)
    if x.ndim != 1 or x.shape != u.shape:
        raise InputError(f"x and u must be lists of one length, not of shapes {x.shape} and {u.shape}")
    for name, values in [("x", x), ("the displacement", u)]:
        if not (finite := np.isfinite(values)).all():
            raise InputError(f"{name} is NaN or infinite at index {finite.argmin()}")
    if (positions := len(np.unique(x))) < MIN_POSITIONS:
        raise InputError(f"too few points: {positions} distinct x, where at least {MIN_POSITIONS} are needed")
    if not u.any():
        raise InputError("the displacement is zero everywhere, so there is no wave to fit")
    order = np.argsort(x, kind="stable")
    return x[order], u[order]


def _binned(s: Array, y: Complexes, bins: int) -> tuple[Array, Complexes, Array]:
    """Means over equal intervals, and how many points each holds, so that long files cost no more to fit."""
    if len(s) <= bins:
        return s, y, np.ones(len(s))
    _, starts, counts = np.unique(np.minimum(s * bins, bins - 1).astype(int), True, return_counts=True)
    means: Complexes = np.add.reduceat(y, starts) / counts.astype(complex)
    return np.add.reduceat(s, starts) / counts, means, counts.astype(float)
