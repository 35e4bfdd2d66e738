"""Finds the levels of one series of logarithms, and the steps between them.

Cuts are proposed generously, then the weakest are dropped until each that remains stands out from the noise.
A staircase that a straight line explains better is creep. Values are clipped throughout, so that a spike
weighs no more than an ordinary bad run.
"""

from functools import cache, lru_cache
from itertools import pairwise
from math import inf, log, log1p, sqrt
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Codes, Floats

LEAST_CHANGE = log(1.02)
LEAST_RUNS = 3  # at one level; fewer are a spike
LEAST_NOISE = 0.001  # keeps exact counts from dividing by zero
EVIDENCE = 13.0  # the squared z that a step needs, beside an allowance for the places that were tried
_GENEROSITY = 4.0  # how much less a proposal needs
_CLIP = 2.0  # deviations
_CREEP_MARGIN = 4.0  # of squared error, by which a line must beat a step
_SHARP = 4.5  # deviations
_LAGS = 10
_PRIOR = 30  # residuals that the assumed shape of the noise is worth, so that it prevails in a short series
_MOST_WANDER = 2.0  # that it adds to the inertia; more is better told as steps


class Shift(NamedTuple):
    """A step, or creep from `start` to `stop`. Places are indices into the series."""

    start: int  # the first value after a step
    stop: int
    size: float
    error: float  # the standard error of the size
    odds: Floats | None = None  # of a step: the chance of each place that could be `start`
    first: int = 0  # the first of those places


class Fit(NamedTuple):
    levels: Floats
    cuts: list[int]  # where a level or a slope ends
    shifts: list[Shift]  # in order


def median(values: Floats) -> float:
    """NumPy's own takes several times as long for a short array."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def deviation(residuals: Floats) -> float:
    """A standard deviation that outliers do not inflate. Unlike the MAD, it bears many equal values."""
    sizes = np.sort(np.abs(residuals))
    kept = len(sizes) - (len(sizes) + 3) // 8
    return max(float(sizes[:kept].sum()) / max(kept, 1) / 0.63, LEAST_NOISE)


def _moments(values: Floats) -> tuple[float, float]:
    """The mean and the variance, again sooner than NumPy's own."""
    mean = float(values.sum()) / len(values)
    return mean, float(values @ values) / len(values) - mean**2


def fit_levels(values: Floats, evidence: float = EVIDENCE) -> Fit:
    """`values` has no gaps. More than the usual evidence makes it a first look, which gives no shifts."""
    if len(values) < 2 * LEAST_RUNS:
        return Fit(np.full(len(values), median(values)), [], [])
    series = _Series(values, evidence)
    series.propose()
    if len(series.bounds) > 2:
        series.relocate(rough=True)
        series.prune()
        if evidence > EVIDENCE:
            return Fit(series.levels(), series.bounds[1:-1], [])
        series.relocate(rough=False)
        series.prune()
        series.find_creep()
    return Fit(series.levels(), series.bounds[1:-1], series.shifts())


@lru_cache(maxsize=512)
def _windows(count: int) -> tuple[Codes, Codes, Floats, Floats]:
    """Stretches that could differ from the rest: their ends, their weight, and the cost of trying them."""
    stops = np.arange(LEAST_RUNS, count - LEAST_RUNS + 1)
    starts, ends, width = [np.zeros_like(stops)], [stops], LEAST_RUNS
    while width <= count - 2 * LEAST_RUNS:
        starts.append(np.arange(LEAST_RUNS, count - LEAST_RUNS - width + 1, max(1, width // 4)))
        ends.append(starts[-1] + width)
        width = width * 3 // 2
    start, end = np.concatenate(starts), np.concatenate(ends)
    costs = np.where(start > 0, 2 * np.log(count / (end - start)) + 4, 0)
    return start, end, count / ((end - start) * (count - end + start)), costs


class _Series:
    """Values, cut into stretches. A span is a cut between its two neighbours: (start, cut, stop)."""

    def __init__(self, values: Floats, evidence: float) -> None:
        self.values, self.evidence = values, evidence
        self.noise = deviation(np.diff(values) / sqrt(2))
        self.bounds = [0, len(values)]
        self.inertia = 1.0  # how much more a mean varies than that of independent runs would
        self.ramps: dict[tuple[int, int], Floats] = {}  # the stretches that creep
        self._flats: dict[tuple[int, int], float] = {}
        self._strengths: dict[tuple[int, int, int], float] = {}

    def propose(self) -> None:
        """Binary segmentation, which may also cut a stretch out of the middle."""
        pending = [(0, len(self.values))]
        while pending:
            start, stop = pending.pop()
            if stop - start < 2 * LEAST_RUNS:
                continue
            scores = self._clipped(self.values[start:stop] - self._flat(start, stop), 1.5 * _CLIP)
            jumps = scores[1:] - scores[:-1]
            variance = max(float(jumps @ jumps) / (2 * len(jumps)), (self.noise / 3) ** 2)
            sums = np.zeros(len(scores) + 1)
            (scores - scores.sum() / len(scores)).cumsum(out=sums[1:])
            starts, ends, weights, costs = _windows(stop - start)
            gains = (sums[ends] - sums[starts]) ** 2 * weights / variance - costs
            best = int(gains.argmax())
            size = abs(sums[ends[best]] - sums[starts[best]]) * weights[best]
            if gains[best] > self.evidence - _GENEROSITY and size > min(LEAST_CHANGE / 2, self.noise):
                cuts = [start + int(end) for end in (starts[best], ends[best]) if end]
                self.bounds = sorted([*self.bounds, *cuts])
                pending += pairwise([start, *cuts, stop])

    def prune(self) -> None:
        """Dropping a cut shows more of the noise's slow part, which may then explain another."""
        bounds, count = self.bounds, 0
        while len(bounds) not in (2, count):
            count, self.inertia = len(bounds), self._inertia()
            strengths = [self._strength(*span) for span in self._spans()]
            while strengths and (least := min(strengths)) < self.inertia:
                place = strengths.index(least)
                del bounds[place + 1], strengths[place]
                for neighbour in range(max(place - 1, 0), min(place + 1, len(strengths))):
                    strengths[neighbour] = self._strength(*bounds[neighbour : neighbour + 3])

    def relocate(self, *, rough: bool) -> None:
        """Moves each cut to the median of its odds."""
        for place in range(1, len(self.bounds) - 1):
            start, cut, stop = self.bounds[place - 1 : place + 2]
            middle = start + 1 + int(self._odds(start, cut, stop, rough=rough).cumsum().searchsorted(0.5))
            self.bounds[place] = min(max(middle, start + LEAST_RUNS), stop - LEAST_RUNS)

    def find_creep(self) -> None:
        self._tilt_stretches()
        self._join_stairs()

    def _tilt_stretches(self) -> None:
        """Creep looks like slow noise, and so may have lost all its cuts."""
        gains = {}
        for ends in pairwise(self.bounds):
            if ends[1] - ends[0] >= 4 * LEAST_RUNS:
                flat, ramp = self._piece(*ends), self._ramp(*ends)
                gain = (self._loss(ends[0], flat) - self._loss(ends[0], ramp)) / (2 * self.evidence)
                if gain > 1 and abs(ramp[-1] - ramp[0]) >= LEAST_CHANGE:
                    self.ramps[ends], gains[ends] = ramp, gain
        self.inertia = self._inertia()
        self.ramps = {ends: ramp for ends, ramp in self.ramps.items() if gains[ends] > self.inertia}

    def _join_stairs(self) -> None:
        """Drops the cuts across which one line fits better than two stretches."""
        rises = np.sign(
            [self._flat(cut, stop) - self._flat(start, cut) for start, cut, stop in self._spans()]
        )
        alike = np.flatnonzero(rises[1:] == rises[:-1]).tolist()
        stairs = {self.bounds[place + offset] for place in alike for offset in (1, 2)}

        @cache
        def merit(start: int, cut: int, stop: int) -> float:
            if stop - start < 4 * LEAST_RUNS or self._is_sharp(start, cut, stop):
                return 0.0
            parts = np.concatenate([self._piece(start, cut), self._piece(cut, stop)])
            gain = (self._loss(start, parts) - self._loss(start, self._ramp(start, stop))) / self.inertia
            # A lone step has the benefit of the doubt. One beside creep has to prove itself.
            if self._sloped(start, cut, stop):
                return gain + self.evidence
            return gain if cut in stairs else gain - _CREEP_MARGIN

        while (merits := [merit(*span) for span in self._spans()]) and max(merits) > 0:
            place = 1 + merits.index(max(merits))
            del self.bounds[place]
            start, stop = self.bounds[place - 1 : place + 1]
            self.ramps[start, stop] = self._ramp(start, stop)

    def levels(self) -> Floats:
        return np.concatenate([self._piece(*ends) for ends in pairwise(self.bounds)])

    def shifts(self) -> list[Shift]:
        levels, variances, found = self.levels(), {}, []
        for start, stop in pairwise(self.bounds) if self.ramps or len(self.bounds) > 2 else ():
            noise = max(self.noise, deviation(self.values[start:stop] - levels[start:stop]))
            # The end of a line is known half as well as its middle.
            weight = 4 if (start, stop) in self.ramps else 1
            variances[start, stop] = weight * self.inertia * noise**2 / (stop - start)
        for start, cut, stop in self._spans():
            size = float(levels[cut] - levels[cut - 1])
            error = sqrt(variances[start, cut] + variances[cut, stop])
            is_bend = self._sloped(start, cut, stop) and size**2 < 3 * self.evidence * error**2
            if not is_bend or self._is_sharp(start, cut, stop):
                found.append(Shift(cut, cut, size, error, self._odds(start, cut, stop), start + 1))
        for start, stop in self.ramps.keys() & pairwise(self.bounds):
            size = float(levels[stop - 1] - levels[start])
            found.append(Shift(start, stop - 1, size, sqrt(3 * variances[start, stop])))
        return sorted((each for each in found if abs(each.size) >= LEAST_CHANGE), key=lambda each: each[:2])

    def _strength(self, start: int, cut: int, stop: int) -> float:
        """The most inertia under which a cut would stay."""
        if (span := (start, cut, stop)) not in self._strengths:
            tried = 2 * log(len(self.values) / min(cut - start, stop - cut))
            found = self._squared_z(*span) / (self.evidence + tried)
            self._strengths[span] = inf if found >= 1 and self._is_sharp(*span) else found
        return self._strengths[span]

    def _spans(self) -> list[tuple[int, int, int]]:
        """Each cut, between its neighbours."""
        return list(zip(self.bounds, self.bounds[1:], self.bounds[2:], strict=False))

    def _sloped(self, start: int, cut: int, stop: int) -> bool:
        return (start, cut) in self.ramps or (cut, stop) in self.ramps

    def _is_sharp(self, start: int, cut: int, stop: int) -> bool:
        """Whether the runs next to the cut lie so far apart that no wander or creep explains it."""
        before, after = (
            self.values[side].tolist()
            for side in (slice(cut - LEAST_RUNS, cut), slice(cut, cut + LEAST_RUNS))
        )
        gap: float = max(min(after) - max(before), min(before) - max(after))
        if gap < max(_SHARP * self.noise, LEAST_CHANGE):
            return False
        nearby = self.values[max(start, cut - _LAGS) : min(stop, cut + _LAGS)]
        return gap > _SHARP * deviation(np.diff(nearby) / sqrt(2))

    def _clipped(self, residuals: Floats, reach: float = _CLIP) -> Floats:
        return np.minimum(np.maximum(residuals, -reach * self.noise), reach * self.noise)

    def _flat(self, start: int, stop: int) -> float:
        if (start, stop) not in self._flats:
            values = self.values[start:stop]
            middle = median(values)
            self._flats[start, stop] = middle + float(self._clipped(values - middle).sum()) / len(values)
        return self._flats[start, stop]

    def _ramp(self, start: int, stop: int) -> Floats:
        values, count = self.values[start:stop], stop - start
        places, half = np.arange(count) - (count - 1) / 2, count // 2
        ramp = places * (median(values[-half:]) - median(values[:half])) / (count - half)
        ramp += median(values - ramp)
        residuals = self._clipped(values - ramp)
        ramp += residuals.mean() + places * (places @ residuals) / (places @ places)
        return ramp

    def _piece(self, start: int, stop: int) -> Floats:
        ramp = self.ramps.get((start, stop))
        return np.full(stop - start, self._flat(start, stop)) if ramp is None else ramp

    def _loss(self, start: int, fitted: Floats) -> float:
        """Huber's, in squared deviations."""
        residuals = self.values[start : start + len(fitted)] - fitted
        clipped = self._clipped(residuals)
        return float(clipped @ (2 * residuals - clipped)) / self.noise**2

    def _squared_z(self, start: int, cut: int, stop: int) -> float:
        """Of the difference between two stretches, if the runs were independent."""
        before, after = self._flat(start, cut), self._flat(cut, stop)
        if abs(after - before) < LEAST_CHANGE:
            return 0.0
        scores = self._clipped(self.values[start:stop] - (before + after) / 2)
        short, long = sorted([scores[: cut - start], scores[cut - start :]], key=len)
        (mean, own), (other_mean, other) = _moments(short), _moments(long)
        freedom, difference = len(scores) - 2, mean - other_mean
        pooled = max((own * len(short) + other * len(long)) / freedom, (self.noise / 3) ** 2)
        squared_t = difference**2 / (max(pooled, own) / len(short) + pooled / len(long))
        squared = freedom * log1p(squared_t / freedom)
        # Where noise often reaches the other level, as on two kinds of runner, a few in a row prove little.
        if strays := np.count_nonzero(long * difference > 0):
            return min(squared, 2 * len(short) * log(len(long) / strays))
        return squared

    def _inertia(self) -> float:
        """From the correlation of neighbours, or from a slow wander under the scatter, whichever is more."""
        residuals = self._clipped(self.values - self.levels())
        residuals -= residuals.mean()
        count, total = len(residuals), float(residuals @ residuals)
        if total < count * LEAST_NOISE**2:
            return 1.0
        lags = range(1, min(_LAGS, count // 10 + 1) + 1)
        correlations = [float(residuals[lag:] @ residuals[:-lag]) / total for lag in lags]
        # Each fitted level hides some correlation, and chance adds some. The factors were set on real noise.
        hidden = (len(self.bounds) - 1) / count
        near = min(max(correlations[0] * (1 + 6 * hidden) - 0.5 / sqrt(count), 0), 0.9)
        wander = 1 + 2 * sum(correlations) - 0.5 * sqrt(len(lags) / count)
        wander /= max(1 - 6 * len(lags) * hidden, 0.4)
        by_neighbours = (1 + near) / (1 - near)
        return min(max(by_neighbours, wander), by_neighbours + _MOST_WANDER)

    def _odds(self, start: int, cut: int, stop: int, *, rough: bool = False) -> Floats:
        """Of each place after `start`, by how well each value fits the level before and the level after.

        Real noise is lopsided or has two peaks, so its density is counted from the residuals. Student's t
        with 4 degrees supplies the tails, and is all that a rough answer needs.
        """
        before, after = self._piece(start, cut), self._piece(cut, stop)
        values, scale = self.values[start:stop], self.noise * sqrt(self.inertia)
        distances = values[:-1] - np.array([[before[-1]], [after[0]]])
        spread = 1 + (distances / (1.7 * scale)) ** 2
        density = _PRIOR / (spread * spread * np.sqrt(spread))
        if not rough:
            residuals, near = np.sort(values - np.concatenate([before, after])), 0.4 * scale
            density += residuals.searchsorted(distances + near) - residuals.searchsorted(distances - near)
        likelihood = np.log(density[0] / density[1]).cumsum()
        odds: Floats = np.exp(likelihood - likelihood.max())
        odds /= odds.sum()
        return odds
