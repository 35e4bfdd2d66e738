import cmath
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.synthetic_waves import Sample, random_sample
from sidebench_kernels import InputError, Settings, Shape, invert
from sidebench_kernels.diagnosis import fit_waves
from sidebench_kernels.inverse import MeasuredWave
from sidebench_kernels.training import Trainer

QUICK = Settings(shape=Shape(16, 16, 2), epochs=1000)


def warnings_for(x, u, settings=QUICK):
    return " ".join(invert(x, u, frequency=60, settings=settings).warnings)


@pytest.mark.parametrize(
    "sample",
    [
        Sample(500 + 50j, wavelengths=10, points=40, uneven=True, origin=-0.2, amplitude=5e-6),
        Sample(20_000 + 0j, wavelengths=2, points=60, reflection=1j),
    ],
    ids=["soft, sparse and shuffled", "stiff, undamped and standing"],
)
def test_the_defaults_recover_the_modulus_without_a_warning(sample):
    result = invert(*sample.measure(), frequency=60)
    assert result.model.shear_modulus == pytest.approx(sample.modulus, rel=0.01)
    assert result.warnings == []


def test_the_network_learns_the_damping_of_a_long_file():
    sample = Sample(4000 + 3000j, wavelengths=5, points=5000, uneven=True, amplitude=1e-6)
    x, u = sample.measure()
    trainer = Trainer(MeasuredWave(x, u, 60), QUICK)
    result = trainer.run()
    assert trainer.moduli[0][1].imag == 0
    assert len(trainer.goal.task.s) < 300
    assert result.model.shear_modulus == pytest.approx(sample.modulus, rel=0.02)
    assert np.abs(result.model.predict(x) - u).max() < 0.07e-6
    resumed = MeasuredWave(x, u, 60, earlier=result.model)
    assert resumed.problem.shear_modulus == result.model.shear_modulus


@pytest.mark.parametrize("seed", range(12))
def test_the_start_has_the_wavelength_of_the_data(seed):
    sample = random_sample(seed)
    start = MeasuredWave(*sample.measure(), sample.frequency).problem.shear_modulus
    assert start**-0.5 == pytest.approx((sample.modulus**-0.5).real, rel=0.15)


def test_the_standard_error_matches_the_scatter_over_noise():
    audits = []
    for seed in range(200):
        x, u = Sample(seed=seed, reflection=0.5).measure()
        audits.append(fit_waves(120 * np.pi * cmath.sqrt(1040 / (2500 + 500j)) * x[-1], x / x[-1], u))
    _, offsets, errors, patterns = np.transpose(audits)
    assert patterns.max() < 0.003
    assert np.sqrt(np.mean(offsets**2)) == pytest.approx(errors.mean(), rel=0.15)


def test_the_opposite_convention_gives_a_negative_loss_modulus_and_says_so():
    x, u = Sample().measure()
    result = invert(x, u.conj(), frequency=60, settings=QUICK)
    assert result.model.shear_modulus == pytest.approx(2500 - 500j, rel=0.02)
    assert [warning[:14] for warning in result.warnings] == ["G″ is negative"]


def test_a_wave_travelling_the_other_way_has_the_same_modulus():
    x, u = Sample().measure()
    result = invert(-x, u, frequency=60, settings=QUICK)
    assert result.model.shear_modulus == pytest.approx(2500 + 500j, rel=0.02)
    assert result.warnings == []


@pytest.mark.parametrize("kind", ["noise", "two materials", "offset"])
def test_what_is_not_one_wave_is_a_poor_fit(kind):
    x, u = Sample(2500 + 100j).measure()
    u = {
        "noise": Sample(noise=10).measure()[1],
        "two materials": np.exp(-1j * np.where(x < 0.05, 240 * x, 12 + 400 * (x - 0.05))),
        "offset": u + 0.3,
    }[kind]
    assert "the fit is poor" in warnings_for(x, u)


@pytest.mark.parametrize("epochs", [1, 30])
def test_too_few_epochs_leave_the_modulus_unsettled(epochs):
    assert "G has not settled" in warnings_for(*Sample().measure(), replace(QUICK, epochs=epochs))


def test_part_of_a_wave_is_too_little():
    x, u = Sample(wavelengths=0.3).measure()
    assert "cover too little of a wave" in warnings_for(x, u)
    assert "cover too little of a wave" in warnings_for(x, np.ones(len(x)), replace(QUICK, epochs=50))


def test_a_wave_lost_in_noise_is_uncertain():
    assert "G is uncertain" in warnings_for(*Sample(2000 + 2000j, 8, points=40, noise=0.03).measure())


def test_coarse_sampling_is_noticed():
    sample = Sample(wavelengths=9, points=21)
    assert "points per wavelength" in warnings_for(*sample.measure(), replace(QUICK, epochs=5))


def test_repeated_readings_on_a_grid_do_not_start_from_an_alias():
    x = np.repeat(np.linspace(0, 0.25, 30), 10)
    for seed in range(5):
        u = np.exp(-240j * x) + np.random.default_rng(seed).normal(0, 0.01, len(x))
        start = MeasuredWave(x, u, 60).problem.shear_modulus
        assert start == pytest.approx(1040 * (120 * np.pi / 240) ** 2, rel=0.02)


def test_an_alias_that_fits_perfectly_is_still_doubted():
    assert "only 13 positions" in warnings_for(*Sample(2500 + 0j, wavelengths=10, points=13).measure())


def test_a_spreading_wave_is_not_taken_for_a_damped_one():
    x, u = Sample(3000 + 300j, wavelengths=3).measure()
    assert "smooth pattern" in warnings_for(x, u / np.sqrt(1 + 3 * x / x.max()))


def test_divergence_keeps_a_usable_modulus():
    result = invert(*Sample().measure(), frequency=60, settings=replace(QUICK, learning_rate=500))
    assert result.diverged
    assert 2000 < abs(result.model.shear_modulus) < 3000


@pytest.mark.parametrize(
    ("x", "u", "options", "message"),
    [
        (range(5), [1] * 5, {}, "too few points: 5 distinct x"),
        ([1] * 20, [1] * 20, {}, "too few points: 1 distinct x"),
        (range(9), [1] * 8, {}, "lists of one length"),
        (range(9), [1, np.nan] + [1] * 7, {}, "displacement is NaN or infinite at index 1"),
        (range(9), [0] * 9, {}, "zero everywhere"),
        (range(9), [1] * 9, {"frequency": 0}, "frequency must be a positive number"),
        (range(9), [1] * 9, {"density": -1}, "density must be a positive number"),
        (range(9), [1] * 9, {"frequency": 1e200}, "out of range"),
    ],
)
def test_bad_measurements_are_named(x, u, options, message):
    with pytest.raises(InputError, match=message):
        invert(x, u, **{"frequency": 60} | options)
