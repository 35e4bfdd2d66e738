"""Reasons to doubt a recovered shear modulus.

They come from a least-squares fit of the exact solution, a wave and its reflection. The same fit gives
training its first guess of the wavelength.
"""

import math
from typing import NamedTuple

import numpy as np

from sidebench_kernels.goal import Moduli
from sidebench_kernels.model import Complexes
from sidebench_kernels.problem import Array

MAX_WAVELENGTHS = 40

_SEARCH_STEP = 0.1  # wavelengths; a peak of the spectrum is about one wide
_DECAYS = (0.0, 0.03, -0.03, 0.1, -0.1, 0.3, -0.3)  # Im k / Re k
_RIDGE = 1e-9

SIGN_CONVENTION = "time dependence exp(+iωt), so G″ > 0 in a solid that damps the wave"

_TOLERANCE = 0.03  # of |G|
_MISFIT_OF_PEAK, _MISFIT_OF_NORM = 0.05, 0.25
_PATTERN = 0.02  # of the norm
_DRIFT = 0.01  # of |G|, over the last quarter of the epochs
_MIN_WAVELENGTHS = 1.0
_MIN_POINTS_PER_WAVELENGTH = 2.5
_MIN_POSITIONS = 22  # with fewer, ten wavelengths can pass for a longer wave and leave no trace


class WaveFit(NamedTuple):
    misfit: float  # the root mean square of |exact wave − data|
    offset: float  # how far the best G lies from the given one, as a fraction of |G|
    error: float  # the standard error of G, as a fraction of |G|
    pattern: float  # the part of `misfit` that neither noise nor a better G explains


def dominant_wavelengths(s: Array, u: Complexes, counts: Array) -> float:
    """How many wavelengths the data span, to the nearest tenth."""
    most = min(MAX_WAVELENGTHS, (len(np.unique(s)) - 1) / 2)  # on a grid, shorter waves are aliases
    candidates = np.arange(_SEARCH_STEP, most, _SEARCH_STEP)
    root = np.sqrt(counts)
    explained = []
    for decay in _DECAYS:
        waves = _waves(2 * math.pi * complex(1, decay) * candidates[:, None], s) * root[:, None]
        adjoint = waves.conj().mT
        overlap = adjoint @ (root * u)[:, None]
        amplitudes = np.linalg.solve(adjoint @ waves + _RIDGE * np.eye(2), overlap)
        explained.append((overlap.conj() * amplitudes).real.sum(axis=(1, 2)))
    return float(candidates[np.max(explained, axis=0).argmax()])


def fit_waves(wave_number: complex, s: Array, u: Complexes) -> WaveFit:
    """Fits the two amplitudes at this wave number (per unit of s), then linearises in the wave number."""
    k = wave_number if wave_number.imag <= 0 else -wave_number
    waves = _waves(np.array(k), s)
    amplitudes = np.linalg.lstsq(waves, u)[0]
    misfit = u - waves @ amplitudes
    slope = (-1j * k * np.stack([s, 1 - s], axis=1) * waves) @ amplitudes  # of the fit, in log k
    slope -= waves @ np.linalg.lstsq(waves, slope)[0]
    sensitivity = max(float(np.linalg.norm(slope)), 1e-12)
    step = np.vdot(slope, misfit) / sensitivity**2
    rest = misfit - step * slope
    noise = float(np.linalg.norm(rest)) / math.sqrt(len(s) - 3)
    return WaveFit(
        misfit=float(np.linalg.norm(misfit)) / math.sqrt(len(s)),
        offset=2 * abs(step),  # G varies as 1/k², which doubles relative errors
        error=2 * noise / sensitivity,
        pattern=_shared_by_neighbours(rest),
    )


def _shared_by_neighbours(values: Complexes) -> float:
    """The root of their covariance, less three standard deviations of what independent noise would give."""
    shared = np.vdot(values[1:], values[:-1]).real
    chance = 3 * np.vdot(values, values).real / math.sqrt(2 * len(values))
    return math.sqrt(max(shared - chance, 0) / len(values))


def _waves(k: Complexes, s: Array) -> Complexes:
    """The waves entering from either end. k and −k span the same pair: take the one that cannot overflow."""
    k = np.where(k.imag > 0, -k, k)
    return np.stack([np.exp(-1j * k * s), np.exp(-1j * k * (1 - s))], axis=-1)


def diagnose(
    modulus: complex, moduli: Moduli, fit: WaveFit, misfit: float, wavelengths: float, s: Array, y: Complexes
) -> list[str]:
    """`misfit` is the network's relative error; `y` has a largest magnitude of 1."""
    doubts = [
        _poor_fit(modulus, fit, misfit, y),
        _too_little(fit, wavelengths, len(np.unique(s))),
        _unsettled(modulus, moduli, fit),
        _negative_loss(modulus, fit),
    ]
    return [doubt for doubt in doubts if doubt]


def _poor_fit(modulus: complex, fit: WaveFit, misfit: float, y: Complexes) -> str | None:
    # The network can follow data that are no wave, so an exact wave of this G has to fit them too.
    size = float(np.sqrt(np.mean(np.abs(y) ** 2)))
    worst = max(misfit, fit.misfit / size)
    if modulus.real <= 0:
        return "the fit is poor: G′ is not positive, so these data do not look like a travelling shear wave"
    if worst > min(_MISFIT_OF_NORM, _MISFIT_OF_PEAK / size):
        return (
            f"the fit is poor: a wave with this G misses the data by {worst:.0%}. They may be noisy, or not "
            "one shear wave in a uniform solid, or training may need more epochs"
        )
    if fit.pattern > _PATTERN * size:
        return (
            f"the fit is poor: the data depart from a plane wave by {fit.pattern / size:.0%} in a smooth "
            "pattern, which the uncertainty leaves out. A wave that spreads from a small source does so "
            "(G″ then comes out too high), as do an offset and an uneven solid"
        )
    return None


def _too_little(fit: WaveFit, wavelengths: float, positions: int) -> str | None:
    if wavelengths < _MIN_WAVELENGTHS:
        return (
            f"the data cover too little of a wave to tell G: about {wavelengths:.1f} wavelengths. "
            "Measure over a longer distance, or at a higher frequency"
        )
    if positions < _MIN_POINTS_PER_WAVELENGTH * wavelengths:
        return (
            f"there are only {positions / wavelengths:.1f} points per wavelength, "
            "so a shorter wave could fit as well; measure at closer positions"
        )
    if positions < _MIN_POSITIONS:
        return (
            f"there are only {positions} positions, so G holds only if the wave is known to be longer than "
            "two of their steps; a shorter one could give the same data"
        )
    if 2 * fit.error > _TOLERANCE:
        return (
            f"G is uncertain by {min(2 * fit.error, 1):.0%} or so: "
            "too little of the wave stands above the noise to tell it more closely"
        )
    return None


def _unsettled(modulus: complex, moduli: Moduli, fit: WaveFit) -> str | None:
    last_quarter = max(index for index, (epoch, _) in enumerate(moduli) if epoch <= 0.75 * moduli[-1][0])
    drift = max(abs(earlier / modulus - 1) for _, earlier in moduli[last_quarter:])
    if drift > _DRIFT:
        return f"G has not settled: it moved by {drift:.1%} in the last quarter of training; use more epochs"
    # A decaying rate brings G to rest wherever it happens to be.
    if fit.offset > max(_TOLERANCE / 2, 2 * fit.error):
        return f"G has not settled: an exact wave fits best some {fit.offset:.1%} away; use more epochs"
    return None


def _negative_loss(modulus: complex, fit: WaveFit) -> str | None:
    # An undamped solid comes out a hair below zero half of the time.
    if modulus.imag >= -min(max(2 * fit.error, 0.003), _TOLERANCE) * abs(modulus):
        return None
    return (
        "G″ is negative, which no passive solid has. The data probably use the time convention exp(−iωt); "
        "if so, G′ stands and G″ only changes sign. A wave shorter than two steps in x looks the same, "
        "and then G′ is wrong too"
    )
