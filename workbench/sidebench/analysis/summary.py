"""Means, wins and losses, the largest changes, and the sentences that tell them."""

from collections import Counter
from functools import cached_property
from math import isnan

import numpy as np

from sidebench.analysis.arrays import Coded, Codes, Floats, Mask, distinct, groups
from sidebench.analysis.comparison import BETTER, SAME, VERDICTS, WORSE, Highlight, Mean
from sidebench.analysis.selection import reported_changes
from sidebench.analysis.verdicts import Judgement
from sidebench.results.names import value_key
from sidebench.results.text import counted, listed
from sidebench.results.units import format_percent, format_ratio, parse_unit

_HIGHLIGHTS = 5
_GROUPS_NAMED = 4
# Among many groups, noise alone puts one on each side of the threshold.
_TELLING_GAP = np.log(1.1)


class Summary:
    """Over the rows that match the filter. "Only changes" plays no part, as it would bias the means."""

    def __init__(self, judgement: Judgement, matching: Mask, common_rows: bool) -> None:
        grid = self._grid = judgement.grid
        self._judgement, self._common_rows = judgement, common_rows
        self._width = len(grid.heads)
        weighed = np.isfinite(judgement.logs)
        self.rows: Mask = matching & grid.counted
        if common_rows:
            self.rows &= np.bincount(grid.row[weighed], minlength=grid.size) == self._width
        self._known: Mask = weighed & self.rows[grid.row]
        self._cells = np.flatnonzero(self._known)
        self.mean = self._mean("", self._cells)
        logs, columns = judgement.logs[self._cells], grid.column[self._cells]
        ahead, behind = logs > judgement.margin, logs < -judgement.margin
        self.wins: list[int] = np.bincount(columns[ahead], minlength=self._width).tolist()
        self.losses: list[int] = np.bincount(columns[behind], minlength=self._width).tolist()

    def _mean(self, label: str, cells: Codes) -> Mean:
        logs, counts = _mean_logs(self._grid.column[cells], self._judgement.logs[cells], self._width)
        geomeans = [None if isnan(ratio) else ratio for ratio in np.exp(logs).tolist()]
        return Mean(label, geomeans, counts.tolist())

    def _means(self, grouping: Coded[str]) -> list[Mean]:
        """One for each group that has a ratio."""
        codes = grouping.codes[self._grid.row[self._cells]]
        return [
            self._mean(grouping.labels[codes[group[0]]], self._cells[group])
            for group in groups(codes)
            if codes[group[0]] >= 0
        ]

    def subtotals(self, parameter: str) -> list[Mean]:
        if self._width < 2:
            return []
        by_parameter = self._means(self._grid.by_parameter(parameter)) if parameter else []
        return self._means(self._grid.by_run) + sorted(by_parameter, key=lambda mean: value_key(mean.label))

    @cached_property
    def by_metric(self) -> list[tuple[str, "Summary"]]:
        """A summary of each headline metric, where there are several."""
        grid = self._grid
        rows = np.flatnonzero(self.rows)
        firsts = rows[distinct(grid.metrics.codes[rows])[0]].tolist()
        if len(firsts) < 2 or self._width < 2:
            return []
        summaries = []
        for first in firsts:
            own = self.rows & (grid.metrics.codes == grid.metrics.codes[first])
            timed = all(parse_unit(unit).kind == "s" for unit in grid.units.take(np.flatnonzero(own)).labels)
            label = grid.metrics[first] or ("time" if timed else "main result")
            summaries.append((label, Summary(self._judgement, own, self._common_rows)))
        return summaries

    def highlights(self) -> list[Highlight]:
        grid, judgement = self._grid, self._judgement
        cells = np.flatnonzero(self._known & judgement.changed & (judgement.logs != 0))
        cells = cells[np.argsort(-np.abs(judgement.logs[cells]), kind="stable")][: _HIGHLIGHTS * self._width]
        return [
            Highlight(
                grid.describe_row(grid.row[cell]),
                int(grid.column[cell]),
                float(judgement.ratios[cell]),
                VERDICTS[judgement.verdicts[cell]],
            )
            for cell in cells[distinct(grid.row[cells])[0]][:_HIGHLIGHTS]
        ]

    def sentences(self, names: list[str]) -> list[str]:
        others = [column for column in range(len(names)) if column != self._judgement.baseline]
        parts = self.by_metric or [("", self)]
        unlike = [column for column in others if self._is_unlike(column)]
        if len(unlike) < 2:
            unlike = []
        others = [column for column in others if column not in unlike]
        sentences = [part._against(column, names, metric) for column in others for metric, part in parts]
        if unlike:  # said once for them all
            who, base = listed([names[column] for column in unlike]), names[self._judgement.baseline]
            sentences.append(f"{who} are not like for like with {base}, so there is no mean and no verdict.")
        sentences += [self._reported(column, names[column]) for column in self._grid.reporting_columns]
        sentences += [self._spread_of_repeats(), self._judgement.resolution_sentence(self.rows)]
        return [sentence for sentence in sentences if sentence]

    def standing(self, column: int) -> str:
        shared, wins, losses = self.mean.counts[column], self.wins[column], self.losses[column]
        if shared in (wins, losses):
            side = "ahead" if wins else "behind"
            return f"{side} on all {shared:,}" if shared > 1 else side
        if not wins and not losses:
            within = f"within {self._judgement.threshold:g}%"
            return f"all {within}" if shared > 1 else within
        return ", ".join(f"{side} on {n:,}" for side, n in (("ahead", wins), ("behind", losses)) if n)

    def _is_unlike(self, column: int) -> bool:
        if self.mean.geomeans[column] is not None:
            return False
        return not self._judgement.comparable[self._grid.in_column(column, self.rows)].all()

    def _against(self, column: int, names: list[str], metric: str) -> str:
        judgement, cells = self._judgement, self._grid.in_column(column)
        geomean, base = self.mean.geomeans[column], names[judgement.baseline]
        name = f"{names[column]} ({metric})" if metric else names[column]
        if self._is_unlike(column):
            return f"{name} is not like for like with {base}, so there is no mean and no verdict."
        if geomean is None:
            return f"{name} has no row that can be weighed against {base}."
        rows = counted(self.mean.counts[column], "row") + (" that all share" if self._common_rows else "")
        sentence = f"{name}: {format_ratio(geomean)} against {base} over {rows}, {self.standing(column)}."
        cells = cells[self._known[cells]]
        verdicts = judgement.verdicts[cells[judgement.tested[cells]]]
        if len(verdicts):
            better, worse, same = (int((verdicts == verdict).sum()) for verdict in (BETTER, WORSE, SAME))
            tally = {"better": better, "worse": worse, "the same": same}
            tally["undecided"] = len(verdicts) - better - worse - same
            sentence += f" Tested: {', '.join(f'{n:,} {word}' for word, n in tally.items() if n)}."
        # Noise alone puts some rows on either side.
        divided = self.wins[column] and self.losses[column] and judgement.changed[cells].any()
        return sentence + self._opposite_winners(cells) if divided else sentence

    def _opposite_winners(self, cells: Codes) -> str:
        """Names the parameter that best divides the rows that a column wins from those it loses."""
        best, sentence, margin = 0.0, "", self._judgement.margin
        for name, grouping in self._grid.groupings():
            codes = grouping.codes[self._grid.row[cells]]
            logs, counts = _mean_logs(codes[codes >= 0], self._judgement.logs[cells[codes >= 0]], 0)
            found = np.flatnonzero(counts > 1)  # one row is not a pattern
            means, sizes = logs[found], counts[found]
            if not ((means > margin).any() and (means < -margin).any() and np.ptp(means) > _TELLING_GAP):
                continue
            strength = float(sizes @ (means - np.average(means, weights=sizes)) ** 2) / (len(found) - 1)
            if strength > best:
                few = len(found) <= _GROUPS_NAMED
                named = found if few else found[[means.argmin(), means.argmax()]]
                parts = [f"{grouping.labels[group]} {format_ratio(np.exp(logs[group]))}" for group in named]
                listing = ", ".join(parts) if few else f"from {parts[0]} to {parts[1]}"
                best, sentence = strength, f" The winner depends on {name}: {listing}."
        return sentence

    def _reported(self, column: int, name: str) -> str:
        reported = reported_changes(self._grid, column, self.rows)
        if not reported:
            return ""
        verdicts = Counter(change.verdict for change in reported.values())
        worse = counted(verdicts["regressed"], "regression")
        better = counted(verdicts["improved"], "improvement")
        sentence = f"{name} itself reports {worse} and {better} against an earlier run"
        regressions = [
            (c.estimate, row) for row, c in reported.items() if c.verdict == "regressed" and c.estimate
        ]
        if not regressions:
            return f"{sentence}."
        estimate, row = max(regressions, key=lambda pair: abs(pair[0]))
        return f"{sentence}; the worst is {format_percent(estimate)}, in {self._grid.names[row]}."

    def _spread_of_repeats(self) -> str:
        spans = self._grid.repeat_spans[self.rows[self._grid.row]]
        known = np.sort(spans[np.isfinite(spans)])
        if not len(known):
            return ""
        typical, most = (format_percent(float(span))[1:] for span in (known[len(known) // 2], known[-1]))
        return f"Repeats differ by {typical} typically, and {most} at most."


def _mean_logs(codes: Codes, logs: Floats, size: int) -> tuple[Floats, Codes]:
    """For each code: the mean logarithm, and how many there are."""
    counts = np.bincount(codes, minlength=size)
    return np.bincount(codes, logs, size) / np.where(counts > 0, counts, np.nan), counts
