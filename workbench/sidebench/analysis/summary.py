"""Means, wins and losses, the largest changes, and the sentences that tell them."""

from collections import Counter

import numpy as np

from sidebench.analysis.comparison import BETTER, SAME, VERDICTS, WORSE, Floats, Highlight, Mask, Mean
from sidebench.analysis.grid import FAMILY, Grouping
from sidebench.analysis.selection import reported_changes
from sidebench.analysis.verdicts import Judgement
from sidebench.results.names import value_key
from sidebench.results.text import counted
from sidebench.results.units import format_percent, format_ratio

_HIGHLIGHTS = 5
_SPLITTING_PARAMETERS = 8
_GROUPS_NAMED = 4
# Among many groups, noise alone puts one on each side of the threshold.
_TELLING_GAP = np.log(1.1)


class Summary:
    """Over the rows that match the filter. "Only changes" plays no part, as it would bias the means."""

    def __init__(self, judgement: Judgement, matching: Mask, common_rows: bool) -> None:
        self._judgement, self._grid = judgement, judgement.grid
        self._rows = matching & self._grid.counted
        if common_rows:
            self._rows &= np.isfinite(judgement.logs).all(axis=1)
        self._common_rows = common_rows
        self._logs: Floats = np.where(self._rows[:, None], judgement.logs, np.nan)
        self._known = np.isfinite(self._logs)
        everything = Grouping([""], np.zeros(len(matching), np.intp))
        logs, counts = self._mean_logs(everything)
        self.mean = _mean("", logs[0], counts[0])
        self.wins: list[int] = (self._logs > judgement.margin).sum(axis=0).tolist()
        self.losses: list[int] = (self._logs < -judgement.margin).sum(axis=0).tolist()

    def _mean_logs(self, grouping: Grouping) -> tuple[Floats, Floats]:
        """Groups × columns: the mean logarithm of the ratios, and how many there are."""
        codes, size = grouping.codes + 1, len(grouping.labels) + 1
        sums, counts = (
            np.stack([np.bincount(codes, column, size)[1:] for column in table.T], axis=1)
            for table in (np.where(self._known, self._logs, 0), self._known)
        )
        return sums / np.where(counts > 0, counts, np.nan), counts.astype(float)

    def subtotals(self, parameter: str) -> list[Mean]:
        if len(self._grid.heads) < 2:
            return []
        by_parameter = self._means(self._grid.by_parameter(parameter)) if parameter else []
        return self._means(self._grid.by_run) + sorted(by_parameter, key=lambda mean: value_key(mean.label))

    def _means(self, grouping: Grouping) -> list[Mean]:
        logs, counts = self._mean_logs(grouping)
        return [
            _mean(label, logs[i], counts[i]) for i, label in enumerate(grouping.labels) if counts[i].any()
        ]

    def highlights(self) -> list[Highlight]:
        sizes = np.where(self._known & self._judgement.changed_cells(), np.abs(self._logs), 0)
        rows = np.argsort(-sizes.max(axis=1), kind="stable")[:_HIGHLIGHTS]
        ratios, verdicts = self._judgement.ratios, self._judgement.verdicts
        return [
            Highlight(
                self._grid.rows[row], column, float(ratios[row, column]), VERDICTS[verdicts[row, column]]
            )
            for row, column in zip(rows.tolist(), sizes[rows].argmax(axis=1).tolist(), strict=True)
            if sizes[row, column]
        ]

    def sentences(self, names: list[str]) -> list[str]:
        baseline = self._judgement.baseline
        others = [column for column in range(len(names)) if column != baseline]
        splits = self._opposite_winners() if others else {}
        sentences = [self._against(column, names) + splits.get(column, "") for column in others]
        sentences += [self._reported(column, names[column]) for column in self._grid.reporting_columns]
        return [sentence for sentence in [*sentences, self._noise()] if sentence]

    def standing(self, column: int) -> str:
        shared, wins, losses = self.mean.counts[column], self.wins[column], self.losses[column]
        if shared in (wins, losses):
            return ("ahead" if wins else "behind") + f" on all {shared:,}" * (shared > 1)
        if not wins and not losses:
            return f"{'all ' * (shared > 1)}within {self._judgement.threshold:g}%"
        return ", ".join(f"{side} on {n:,}" for side, n in (("ahead", wins), ("behind", losses)) if n)

    def _against(self, column: int, names: list[str]) -> str:
        geomean, base = self.mean.geomeans[column], names[self._judgement.baseline]
        if geomean is None and not self._judgement.comparable[self._rows, column].all():
            return f"{names[column]} is not like for like with {base}, so there is no mean and no verdict."
        if geomean is None:
            return f"{names[column]} has no row that can be weighed against {base}."
        rows = counted(self.mean.counts[column], "row") + " that all share" * self._common_rows
        sentence = (
            f"{names[column]}: {format_ratio(geomean)} against {base} over {rows}, {self.standing(column)}."
        )
        verdicts = self._judgement.verdicts[
            self._known[:, column] & self._judgement.tested[:, column], column
        ]
        if not len(verdicts):
            return sentence
        better, worse, same = (int((verdicts == verdict).sum()) for verdict in (BETTER, WORSE, SAME))
        tally = {"better": better, "worse": worse, "the same": same}
        tally["undecided"] = len(verdicts) - better - worse - same
        return f"{sentence} Tested: {', '.join(f'{n:,} {word}' for word, n in tally.items() if n)}."

    def _opposite_winners(self) -> dict[int, str]:
        """For each column, the parameter that best divides the rows it wins from those it loses."""
        best: dict[int, tuple[float, str]] = {}
        for name in [*self._grid.parameters[:_SPLITTING_PARAMETERS], FAMILY]:
            grouping = self._grid.by_parameter(name)
            logs, counts = self._mean_logs(grouping)
            logs = np.where(counts > 1, logs, np.nan)  # one row is not a pattern
            margin = self._judgement.margin
            for column in np.flatnonzero((logs > margin).any(axis=0) & (logs < -margin).any(axis=0)).tolist():
                groups = np.flatnonzero(counts[:, column] > 1)
                means, sizes = logs[groups, column], counts[groups, column]
                strength = float(sizes @ (means - np.average(means, weights=sizes)) ** 2) / (len(groups) - 1)
                if np.ptp(means) > _TELLING_GAP and strength > best.get(column, (0, ""))[0]:
                    few = len(groups) <= _GROUPS_NAMED
                    named = groups if few else groups[[means.argmin(), means.argmax()]]
                    parts = [f"{grouping.labels[g]} {format_ratio(np.exp(logs[g, column]))}" for g in named]
                    listing = ", ".join(parts) if few else f"from {parts[0]} to {parts[1]}"
                    best[column] = strength, f" The winner depends on {name}: {listing}."
        return {column: sentence for column, (_, sentence) in best.items()}

    def _reported(self, column: int, name: str) -> str:
        changes = reported_changes(self._grid, column)
        reported = [(row, change) for row in np.flatnonzero(self._rows) if (change := changes[row])]
        verdicts = Counter(change.verdict for _, change in reported)
        if not reported:
            return ""
        worse, better = (
            counted(verdicts["regressed"], "regression"),
            counted(verdicts["improved"], "improvement"),
        )
        sentence = f"{name} itself reports {worse} and {better} against an earlier run"
        regressions = [(c.estimate, row) for row, c in reported if c.verdict == "regressed" and c.estimate]
        if not regressions:
            return f"{sentence}."
        estimate, row = max(regressions, key=lambda pair: abs(pair[0]))
        return f"{sentence}; the worst is {format_percent(estimate)}, in {self._grid.rows[row].name}."

    def _noise(self) -> str:
        spans = self._grid.repeat_spans[self._rows]
        known = np.sort(spans[np.isfinite(spans)]).tolist()
        if not known:
            return ""
        typical, most = (format_percent(span)[1:] for span in (known[len(known) // 2], known[-1]))
        return f"Repeats differ by {typical} typically, and {most} at most."


def _mean(label: str, logs: Floats, counts: Floats) -> Mean:
    geomeans = [ratio if count else None for ratio, count in zip(np.exp(logs).tolist(), counts, strict=True)]
    return Mean(label, geomeans, counts.astype(int).tolist())
