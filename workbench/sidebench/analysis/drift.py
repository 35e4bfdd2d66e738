"""Learns from two columns how far a machine's own speed may have moved between their invocations.

The samples of one invocation are consecutive and share the machine's state, so a test finds almost any two
invocations different. Only a change beyond the drift is the code's. Each row is a short look at one machine,
so the rows are read together, in two ways:

- Within an invocation. The machine can do between invocations what it was seen to do during one. A row's
  *wander* is the range of the medians of its consecutive blocks of samples.
- Between them. A state may outlast a whole invocation, and then leaves no wander but moves most rows. So the
  changes of the rows at large are taken for noise, but only as far as brief *bursts* show such a state to
  exist. On a quiet machine, a change to every row therefore stays a change.

All figures are logarithms. benchmarks/verdicts.py measures the rates that the constants give on real noise.
"""

import math
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Floats

# For one row, which says little of the machine. It shrinks as rows are added.
FLOOR = math.log(1.1)
RESTLESS = math.log(1.25)
_FULL_ROW = 10  # samples; a row with fewer teaches less
# What was seen is a sample, and the next excursion may be larger.
_HEADROOM = 1.5
_NORMAL_TAIL = 2.5  # 99% of normal errors lie within 2.25 times what 75% do, and our quartile is rough
_ODD_ONE_OUT = 8  # times the wander of most rows
# Few bursts last a whole block, so blocks show only a part of their height.
_STATE_PER_BURST = 5
_JITTER = 0.075  # bursts up to this are found on quiet machines too
_USUAL_STATE, _LARGEST_STATE = math.log(2.2), math.log(3)
_FEWEST_FOR_CROWD = 4
# Where nothing shows the drift: a machine that is noisy within a run also drifts more between runs.
_DRIFT_PER_ARM = 3
_BURST_PER_DEVIATION = 2


class Movement(NamedTuple):
    """How one side's samples moved, an item per row."""

    wander: Floats  # NaN where the file lists no samples
    bursts: Floats
    weights: Floats  # how many rows' worth each has to teach


def movement_of(logs: Floats) -> Movement:
    """Takes a row of samples, in the order measured, for each benchmark."""
    count = logs.shape[1]
    fifth = max(1, count // 5)
    return Movement(
        wander=_block_range(logs, fifth),
        bursts=_block_range(logs, max(min(fifth, 3), count // 20)),
        weights=np.full(len(logs), min(1.0, count / _FULL_ROW)),
    )


def movement_from(deviations: Floats) -> Movement:
    """For a file that lists no samples. Takes their relative deviations, or NaN."""
    unknown = np.full(len(deviations), np.nan)
    return Movement(unknown, _BURST_PER_DEVIATION * deviations, unknown)


def _block_range(logs: Floats, size: int) -> Floats:
    """Medians let a lone outlier pass, which moves no benchmark's value either."""
    blocks = np.sort(logs[:, logs.shape[1] % size :].reshape(len(logs), -1, size))
    medians = (blocks[..., (size - 1) // 2] + blocks[..., size // 2]) / 2
    spans: Floats = medians.max(axis=1) - medians.min(axis=1)
    return spans


def drift_between(old: Movement, new: Movement, changes: Floats, arms: Floats) -> Floats:
    """The size that each row's change must exceed. `arms` are half the 95% intervals of the changes."""
    own = np.maximum(old.wander, new.wander)
    listed = np.isfinite(own)
    # A benchmark may be noisy by nature, on both sides, and one such must not silence the others.
    both = np.minimum(old.wander, new.wander)
    usual_rows = ~(both > _ODD_ONE_OUT * _quantile(both, 0.5))
    machine = _HEADROOM * _quantile(np.append(old.wander[usual_rows], new.wander[usual_rows]), 0.9)
    floor = FLOOR / math.sqrt(max(1.0, np.minimum(old.weights, new.weights)[listed].sum()))
    assumed = FLOOR + _DRIFT_PER_ARM * arms
    within = np.where(listed, np.maximum(own, machine) + floor, assumed)
    bursts = max(_quantile(old.bursts, 0.9), _quantile(new.bursts, 0.9))
    state = _STATE_PER_BURST * (bursts - _JITTER)
    if len(changes) < _FEWEST_FOR_CROWD:  # too few to show whether such a state came
        return np.maximum(within, min(state, _USUAL_STATE))
    plausible = min(max(state, _quantile(assumed, 0.5)), _LARGEST_STATE)
    # A change beyond the plausible is real, and says nothing of the noise.
    usual = _quantile(np.where(changes <= plausible, changes, 0), 0.75)
    # Small scatter has the tails of a normal distribution, whereas a change of state has a sharp edge.
    crowd = min(_NORMAL_TAIL * usual, _HEADROOM * usual + FLOOR / 2)
    return np.maximum(within, min(crowd, plausible))


def _quantile(values: Floats, share: float) -> float:
    """Of those that are known, or 0. np.quantile would import numpy.ma, which slows every start."""
    known = np.sort(values[np.isfinite(values)])
    return float(np.interp(share * (len(known) - 1), np.arange(len(known)), known)) if len(known) else 0.0
