"""Tells the runner's share of each value from the benchmark's own.

Most noise in a CI history is common to a run's benchmarks. That share is estimated from what the levels leave
over, and the levels from what the share leaves over, in turns. The clearest steps are taken first, so that
they do not leak into other benchmarks.

Matrices have a row per benchmark and a column per run. They hold logarithms, and NaN for a gap.
"""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Codes, Floats, Mask
from sidebench.analysis.history.steps import (
    EVIDENCE,
    LEAST_CHANGE,
    LEAST_NOISE,
    LEAST_RUNS,
    Fit,
    deviation,
    fit_levels,
    median,
)

LEAST_BENCHMARKS = 3  # of two, nobody can say which one moved
_PASSES = (2.5 * EVIDENCE, 1.3 * EVIDENCE, EVIDENCE)
_MANY = 50  # benchmarks, among which one has too little say in the runner to need much care
_SPARED = 0.15  # a change that spares this many of the benchmarks is not the runner's
_FOLLOWING = 0.3  # of the runner's noise; a benchmark that has less, such as a size, does not depend on it
_CROWD = 0.4  # of the benchmarks; if so many step at once, they may have dragged the runner along
_NEAR = 5  # runs
_WINDOW = 60  # runs on either side that measure a common change
_BENCHMARKS_PER_PATTERN = 6
_MOST_PATTERNS = 6


class Separation(NamedTuple):
    fits: list[Fit]  # of each benchmark's known values, without both of the parts below
    noise: Floats  # the runner's, in each value
    shared: Floats  # the runner's level, in each value
    runner: Floats  # by run; NaN where too few benchmarks tell


def separate(logs: Floats) -> Separation:
    known = np.isfinite(logs)
    # Voters are the benchmarks that tell of the runner, and a run is voted if it has enough of them.
    voters = known.sum(axis=1) >= 2 * LEAST_RUNS
    scatter = _deviations(_differences(logs))
    noisy = voters & (scatter > LEAST_NOISE)
    voters = noisy if noisy.sum() >= LEAST_BENCHMARKS else voters
    voted = known[voters].sum(axis=0) >= LEAST_BENCHMARKS
    if voted.sum() < 2 * LEAST_RUNS:
        alone = [fit_levels(row[mask]) for row, mask in zip(logs, known, strict=True)]
        return Separation(alone, np.zeros_like(logs), np.zeros_like(logs), np.full(len(voted), np.nan))

    runner = np.zeros(len(voted))
    for _ in range(2):  # Tukey's median polish
        residuals = logs - _medians(logs - runner)[:, None]
        runner = np.where(voted, _medians(residuals[voters].T), 0)
    following = voters & (scatter > _FOLLOWING * deviation(np.diff(runner[voted]) / sqrt(2)))
    level, slopes = _level(runner, voted), voters.astype(float)
    fits: list[Fit] = []
    is_many = voters.sum() > _MANY
    for evidence in (_PASSES[0], _PASSES[-1]) if is_many else _PASSES:
        if fits:
            left = (residuals - np.outer(following, level))[voters]
            runner = level + _mean_runner(left, runner - level, slopes[voters])
        corrected = _without_partial_changes(runner, voted, logs[following], _crowded(fits, known, voters))
        if fits:  # their levels lack what the runner had taken for its own
            residuals += np.outer(following, corrected - runner)
        runner = corrected
        level = _level(runner, voted)
        wobble, shared = (runner - level) * voted, np.outer(following, level)
        slopes = np.where(voters, _slopes(residuals - shared, wobble), 0)
        noise = np.outer(slopes, wobble)
        if fits and not is_many:
            left = (residuals - shared)[voters]
            others = _runner_of_others(left, wobble, slopes[voters]) * voted
            noise[voters] = _slopes(left, others)[:, None] * others
        if fits:
            noise[voters] += _patterns((residuals - noise - shared)[voters])
        fits = [
            fit_levels(row[mask], evidence) for row, mask in zip(logs - noise - shared, known, strict=True)
        ]
        residuals = logs.copy()
        residuals[known] -= np.concatenate([fit.levels for fit in fits])
    return Separation(fits, noise, shared, np.where(voted, runner, np.nan))


def _level(runner: Floats, voted: Mask) -> Floats:
    """The runner's level at every run. It stays as it was where too few benchmarks tell."""
    latest: Codes = np.maximum(np.cumsum(voted) - 1, 0)
    return fit_levels(runner[voted]).levels[latest]


def _differences(rows: Floats) -> Floats:
    """From each value to the next that is known. A step spoils only one of them."""
    places = np.maximum.accumulate(np.where(np.isfinite(rows), np.arange(rows.shape[1]), 0), axis=1)
    return (rows[:, 1:] - np.take_along_axis(rows, places, axis=1)[:, :-1]) / sqrt(2)


def _medians(rows: Floats) -> Floats:
    ordered, counts = np.sort(rows, axis=1), np.isfinite(rows).sum(axis=1)
    middles = np.column_stack([np.maximum(counts - 1, 0) // 2, counts // 2])
    medians: Floats = np.take_along_axis(ordered, middles, axis=1).sum(axis=1) / 2
    return medians


def _deviations(rows: Floats) -> Floats:
    return np.array([deviation(row[np.isfinite(row)]) for row in rows])


def _filled(rows: Floats) -> Floats:
    return np.where(np.isfinite(rows), rows, 0)


def _weights(residuals: Floats) -> Floats:
    """Less for a noisy benchmark and for an outlier; none for a gap."""
    noise = _deviations(residuals)
    noise = np.maximum(noise, median(noise) / 2)  # or the quietest would become the runner
    return _filled(1 / (noise[:, None] ** 2 + residuals**2 / 3))


def _slopes(residuals: Floats, runner: Floats) -> Floats:
    """A robust regression of each benchmark's differences on the runner's."""
    own = _differences(residuals)
    common = _filled(_differences(np.where(np.isfinite(residuals), runner, np.nan)))
    slopes = np.ones(len(own))
    for _ in range(2):
        weighted = _weights(own - slopes[:, None] * common) * common
        # The added 1 draws a slope that little is known of towards 1.
        slopes = ((weighted * _filled(own)).sum(axis=1) + 1) / ((weighted * common).sum(axis=1) + 1)
    return slopes


def _mean_runner(residuals: Floats, runner: Floats, slopes: Floats) -> Floats:
    """More exact than the median, now that the steps are out."""
    left = residuals - np.outer(slopes, runner)
    weighted = _weights(left) * slopes[:, None]
    correction: Floats = (weighted * _filled(left)).sum(axis=0) / (slopes @ weighted + 1)
    return runner + correction


def _runner_of_others(residuals: Floats, runner: Floats, slopes: Floats) -> Floats:
    """For each benchmark. Among few, its own say in the runner would pass for something that they share."""
    weighted = _weights(residuals - np.outer(slopes, runner)) * slopes[:, None]
    votes, weights = weighted * _filled(residuals), weighted * slopes[:, None]
    others: Floats = (votes.sum(axis=0) - votes) / (weights.sum(axis=0) - weights + 1)
    return others


def _patterns(residuals: Floats) -> Floats:
    """What else moves together, as benchmarks do that suffer on one kind of processor, or share a job."""
    shares, noise = np.zeros_like(residuals), _deviations(residuals)[:, None]
    scores = _filled(residuals / noise).clip(-30, 30)
    jumps = np.diff(scores)
    jumps /= np.maximum(np.linalg.norm(jumps, axis=1, keepdims=True), 1e-9)
    count, runs = jumps.shape
    # The principal components, from whichever side of the matrix is shorter.
    strengths, vectors = np.linalg.eigh(jumps @ jumps.T if count <= runs else jumps.T @ jumps)
    by_chance = (1 + sqrt(1.5 * count / runs)) ** 2  # Marchenko and Pastur's edge, for differences
    kept = min(int((strengths > by_chance).sum()), count // _BENCHMARKS_PER_PATTERN, runs // 10)
    if not (kept := min(kept, _MOST_PATTERNS)):
        return shares
    patterns = vectors[:, -kept:] if count <= runs else jumps @ vectors[:, -kept:] / strengths[-kept:] ** 0.5
    common = patterns.T @ scores
    for row, known in enumerate(np.isfinite(residuals)):
        others = (common - np.outer(patterns[row], scores[row]))[:, known]  # it must not predict itself
        moves = np.diff(others)
        slopes = np.linalg.solve(moves @ moves.T + 20 * np.eye(kept), moves @ np.diff(scores[row, known]))
        shares[row, known] = slopes @ others
    return shares * noise


def _crowded(fits: list[Fit], known: Mask, voters: Mask) -> list[int]:
    """The runs at which many benchmarks step."""
    counts = np.zeros(known.shape[1])
    for row in np.flatnonzero(voters).tolist() if fits else ():
        counts[np.flatnonzero(known[row])[fits[row].cuts]] += 1
    return np.flatnonzero(counts > _CROWD * known[voters].sum(axis=0)).tolist()


def _without_partial_changes(runner: Floats, voted: Mask, logs: Floats, suspects: list[int]) -> Floats:
    """A commit that slows most benchmarks moves their median. The runner must follow those that it spared."""
    fit = fit_levels(runner[voted])
    own = logs - np.where(voted, runner, np.nan)
    jumps = _differences(own)
    noise, own_noise = deviation(runner[voted] - fit.levels), _deviations(jumps)
    # The benchmarks know a change's place better than the runner, which is noisier.
    unrest = np.append(0, np.log1p(_filled(jumps / own_noise[:, None]) ** 2 / 3).sum(axis=0))
    nearby = (slice(max(cut - _NEAR, 0), cut + _NEAR + 1) for cut in np.flatnonzero(voted)[fit.cuts].tolist())
    cuts = [side.start + int(unrest[side].argmax()) for side in nearby]
    cuts = [cut for cut in cuts if all(abs(cut - each) > LEAST_RUNS for each in suspects)]
    for before, after, shape in _common_changes(fit, voted, sorted(cuts + suspects)):
        sides = [runner[side][voted[side]] for side in (before, after)]
        if min(map(len, sides)) < LEAST_RUNS:
            continue
        moves = _medians(own[:, after]) - _medians(own[:, before])
        known = np.isfinite(moves)
        if not known.any():
            continue
        reach = 3 * sqrt(sum(1 / len(side) for side in sides))  # of noise, in deviations
        totals = np.abs(moves + median(sides[1]) - median(sides[0]))
        still = min(max(1.5 * reach * noise, LEAST_CHANGE), float(np.quantile(totals[known], 0.75)) / 2)
        spared = (totals < still) & (np.abs(moves) > reach * own_noise)
        if np.count_nonzero(spared) >= _SPARED * np.count_nonzero(known):
            runner = runner + median(moves[spared]) * shape * voted
    return runner


def _common_changes(fit: Fit, voted: Mask, cuts: list[int]) -> Iterator[tuple[slice, slice, Floats]]:
    """The runs before and after each, and its course, which is 1 higher in the second than in the first."""
    runs, every = np.flatnonzero(voted), np.arange(len(voted))
    for start, cut, stop in zip([0, *cuts], cuts, [*cuts[1:], len(voted)], strict=False):
        yield (
            slice(max(start, cut - _WINDOW), cut),
            slice(cut, min(stop, cut + _WINDOW)),
            (every >= cut).astype(np.float64),
        )
    for creep in (each for each in fit.shifts if each.stop > each.start):
        start, stop = int(runs[creep.start]), int(runs[creep.stop]) + 1
        third = (stop - start) // 3
        yield (
            slice(start, start + third),
            slice(stop - third, stop),
            np.interp(every, [start, stop], [0, 1.5]),
        )
