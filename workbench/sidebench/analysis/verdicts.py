"""Turns ratios and evidence into verdicts."""

import math

import numpy as np

from sidebench.analysis.comparison import BETTER, SAME, UNKNOWN, WORSE, Mask
from sidebench.analysis.evidence import LEVEL, Evidence, Method
from sidebench.analysis.grid import Grid

# Samples from one process miss the drift between runs, which often reaches several percent.
ONE_PROCESS_PERCENT = 10.0
# A machine that is noisy within a run also drifts more between runs.
_DRIFT_PER_ARM = 3


def margin_of(percent: float) -> float:
    """The logarithm that a ratio must exceed. Rounding must not carry a change of just that size over it."""
    return math.log1p(percent / 100) + 1e-12


class Judgement:
    """One grid against one baseline and threshold. Every array is rows × columns."""

    def __init__(self, grid: Grid, baseline: int, threshold: float, evidence: Evidence | None) -> None:
        self.grid, self.baseline, self.threshold = grid, baseline, threshold
        self.pending = evidence is None
        self.evidence = evidence = evidence or Evidence.none(grid.values.shape)
        self.ratios = grid.ratios(baseline)
        self.comparable = grid.comparable(baseline)
        self.logs = np.where(self.comparable, np.log(self.ratios), np.nan)
        self.margin = margin_of(threshold)
        size = np.abs(self.logs)
        self.large: Mask = size > self.margin
        self.tested: Mask = evidence.methods != Method.NONE
        self.detected: Mask = evidence.corrected <= LEVEL
        self.opposed: Mask = evidence.tendency * grid.signs[:, None] * self.logs < 0
        drift = math.log1p(ONE_PROCESS_PERCENT / 100) + _DRIFT_PER_ARM * evidence.arms
        beyond_drift = np.minimum(size, evidence.sizes) > drift
        self.significant: Mask = self.detected & ~self.opposed & (beyond_drift | ~evidence.one_process)
        changed = self.significant & self.large
        same = (evidence.sizes + evidence.arms <= self.margin) & ~self.large & ~(self.detected & self.opposed)
        choices = [changed & (self.logs > 0), changed, same]
        self.verdicts = np.select(choices, [BETTER, WORSE, SAME], UNKNOWN).astype(np.int8)

    def changed_cells(self) -> Mask:
        """A verdict of change; or, where no test is possible, a large difference or another outcome."""
        grid, base = self.grid, [self.baseline]
        both = grid.present & grid.present[:, base]
        values, base_values = grid.values, grid.values[:, base]
        with np.errstate(over="ignore", invalid="ignore"):
            apart = np.abs(values - base_values) > self.threshold / 100 * np.abs(base_values)
        without_ratio = np.isnan(self.ratios) & self.comparable & apart
        other_outcome = both & (grid.statuses != grid.statuses[:, base])
        changed: Mask = (self.large & (self.significant | ~self.tested)) | without_ratio | other_outcome
        return changed
