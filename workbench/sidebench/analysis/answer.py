"""A section's answer in words: a headline, and a line on what it rests on."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Codes, Mask
from sidebench.analysis.comparison import BETTER, SAME, UNKNOWN, WORSE, Column
from sidebench.analysis.grid import FAMILY, Grid
from sidebench.analysis.ranking import Ranking, Reversal
from sidebench.analysis.selection import reported_changes
from sidebench.analysis.table import STATUSES
from sidebench.analysis.verdicts import Judgement
from sidebench.analysis.view import View
from sidebench.results.names import POSITIONAL, quantity
from sidebench.results.text import SEPARATOR, counted, listed
from sidebench.results.units import is_speed, scale_for

_LONG_NAME, _LONG_HEADLINE = 48, 110
SMALL_FACTOR = 1.195  # below it, a percentage reads better
_PLAIN_NOUN = re.compile(r"[A-Za-z ]{3,20}[^\Wsxyh\d_]")


class Answer(NamedTuple):
    headline: str
    basis: str


class Question(NamedTuple):
    """What an answer is drawn from."""

    judgement: Judgement
    rows: Mask  # those that count and match the filter
    columns: Sequence[Column]
    names: Sequence[str]  # of the columns, as a sentence would have them
    view: View
    machine: str  # where all the columns were measured, if that has a name


def answer(question: Question, ranking: Ranking, before_and_after: bool) -> Answer:
    if not question.rows.any():
        return Answer(
            "No benchmark matches" if question.view.filter or question.view.search else "No benchmark counts",
            "",
        )
    if len(question.columns) == 1:
        return _reported(question) or _lone(question)
    found = _changes(question) if before_and_after else None
    headline, basis = found or (
        _ranked(question, ranking) if ranking.scores else _unranked(question, ranking)
    )
    judgement = question.judgement
    # Where every row has its verdict, what could not have been seen is of no interest.
    unclear = (
        question.rows[judgement.grid.row] & judgement.evidence.drifting & (judgement.verdicts == UNKNOWN)
    )
    resolution = judgement.resolution_sentence(question.rows) if unclear.any() else ""
    sentences = [left_out(judgement, question.rows, question.names), basis, resolution]
    return Answer(headline, " ".join(filter(None, sentences)))


def left_out(judgement: Judgement, rows: Mask, names: Sequence[str]) -> str:
    """Says so if the baseline lacks rows that another column has a value for."""
    grid = judgement.grid
    lacking = int((rows & grid.rows_with((judgement.bases < 0) & np.isfinite(grid.values))).sum())
    if not lacking:
        return ""
    gets = "has" if lacking == 1 else "have"
    share = f"{lacking:,} of {int(rows.sum()):,} rows"
    return f"The baseline, {names[judgement.baseline]}, lacks {share}, which {gets} no ratio."


def _times(factor: float) -> str:
    """A factor of 1 or more, with no more digits than a headline needs."""
    if factor >= 1e6:
        return f"{factor:.2g}×"
    return f"{factor:,.{0 if factor >= 99.95 else 1 if factor >= 1.995 else 2}f}×"


def _by(factor: float) -> str:
    return _times(factor) if factor >= SMALL_FACTOR else f"{factor - 1:.{0 if factor >= 1.0095 else 1}%}"


def _rounded(value: float, unit: str) -> str:
    """To three digits, or a whole number."""
    divisor, unit = scale_for([value], unit)
    return f"{value / divisor:{',.0f' if 99.95 <= abs(value / divisor) < 1e12 else '.3g'}} {unit}".rstrip()


def _ahead(factor: float, name: str) -> str:
    return f"{_times(factor)} {name}" if factor >= SMALL_FACTOR else f"{_by(factor)} ahead of {name}"


def _words(grid: Grid, rows: Mask | Codes) -> tuple[str, str]:
    """For a gain and a loss. Memory and scores are not faster."""
    units = grid.units.take(np.arange(grid.size)[rows]).labels
    return ("faster", "slower") if all(map(is_speed, units)) else ("better", "worse")


def _row_name(grid: Grid, row: int) -> str:
    described = grid.describe_row(row)
    name = f"{described.name} ({described.metric})" if described.metric else described.name
    if len(name) <= _LONG_NAME:
        return name
    family = _brief(described.family) if len(grid.families.labels) > 1 else ""
    return (
        family
        if described.label == described.family
        else SEPARATOR.join(filter(None, [family, described.label]))
    )


def _brief(family: str, longest: int = _LONG_NAME) -> str:
    """A long dotted or pathed name is known by its end."""
    return family if len(family) <= longest else re.split(r"::|\.(?=[A-Za-z_]\w*$)", family)[-1]


def _phrase(parameter: str, value: str) -> str:
    """A word explains itself; a number needs its name."""
    return f"{parameter} {value}" if quantity(value) is not None and parameter not in ("", FAMILY) else value


# Several columns, ranked


def _ranked(question: Question, ranking: Ranking) -> Answer:
    grid, names, per = question.judgement.grid, question.names, question.view.per
    (first, best), (second, next_best), *rest = ranking.scores.items()
    last, worst = rest[-1] if rest else (second, next_best)
    fast = _words(grid, ranking.shared)[0] == "faster" and ranking.metric is None and not per
    scope = f" per {per}" if per else f" on {ranking.metric}" if ranking.metric else ""
    level = np.log(best / next_best) <= question.judgement.margin
    threshold, sweep = f"{question.judgement.threshold:g}%", ""
    unclear = not per and _is_noise(question.judgement, ranking.shared)
    if unclear:
        gap = _ahead(best / worst, names[last])
        headline = f"No clear winner{scope}: {names[first]} is {gap}, which may be noise"
    elif np.log(best / worst) <= question.judgement.margin:
        who = f"All {len(ranking.scores):,}" if rest else f"{names[first]} and {names[second]}"
        headline = f"{who} are level{scope}: within {threshold} overall"
        if not (rest or per) and all(wins := _wins(question.judgement, ranking)):
            lead = f"{names[first]} leads on {wins[0]:,}, {names[second]} on {wins[1]:,}"
            headline = f"{who} trade places{scope}: {lead}, level overall"
    elif level:
        gap = _ahead(next_best / worst, names[last])
        headline = f"{names[first]} and {names[second]} share the lead{scope}, {gap}"
    elif rest and not per and question.judgement.is_dead_heat(ranking.shared, first, second):
        gap = _ahead(best / next_best, names[second])
        headline = (
            f"No clear winner{scope}: {names[first]} is {gap}, which may be noise; {names[last]} is last"
        )
    elif rest:
        leads = "is fastest" if fast else f"leads{scope}"
        gaps = _ahead(best / worst, names[last]), _ahead(best / next_best, names[second])
        headline = f"{names[first]} {leads}: {', '.join(gaps)}"
    else:
        lead = f"leads {names[second]} by {_by(best / worst)}"
        if fast:
            lead = f"is {_times(best / worst)} as fast as {names[second]}"
        place = f" on {question.machine}" if question.machine else ""
        sweep = _sweep(question.judgement, ranking) if not per else ""
        headline = f"{names[first]} {lead}{scope}{place}{sweep}"
    basis = [
        _ground(question, ranking, bool(sweep)),
        _reversed(question, None if unclear else ranking.reversal),
        _not_ranked(question, ranking),
    ]
    return Answer(_capitalised(headline), " ".join(filter(None, basis)))


def _is_noise(judgement: Judgement, shared: Mask) -> bool:
    """Whether every difference from the baseline was tested, none got a verdict, and some stayed in doubt."""
    grid = judgement.grid
    cells = shared[grid.row] & (grid.column != judgement.baseline) & np.isfinite(judgement.logs)
    verdicts = judgement.verdicts[cells]
    changed = np.isin(verdicts, (BETTER, WORSE)).any()
    return bool(judgement.tested[cells].all() and not changed and (verdicts != SAME).any())


def _wins(judgement: Judgement, ranking: Ranking) -> tuple[int, int]:
    """On how many rows each of two entrants is clearly ahead, in the ranking's order."""
    grid, (winner, loser) = judgement.grid, ranking.scores
    if judgement.baseline not in ranking.scores:
        return 0, 0
    other, sign = (loser, -1) if winner == judgement.baseline else (winner, 1)
    cells = grid.in_column(other)
    gains = sign * judgement.logs[cells[ranking.shared[grid.row[cells]] & judgement.changed[cells]]]
    return int((gains > 0).sum()), int((gains < 0).sum())


def _sweep(judgement: Judgement, ranking: Ranking) -> str:
    """Says so where the leader of two is ahead on every row."""
    grid, rows = judgement.grid, np.flatnonzero(ranking.shared)
    winner, loser = ranking.scores
    other, sign = (loser, -1) if winner == judgement.baseline else (winner, 1)
    cells = grid.in_column(other)
    if (
        len(rows) < 2
        or not (sign * judgement.logs[cells[ranking.shared[grid.row[cells]]]] > judgement.margin).all()
    ):
        return ""
    noun = "benchmark"
    for name in grid.parameters[:8]:
        codes = grid.by_parameter(name).codes[rows]
        one_each = codes.min() >= 0 and len(set(codes.tolist())) == len(rows)
        if one_each and _PLAIN_NOUN.fullmatch(name) and name != POSITIONAL:
            noun = name.lower()
    return f", ahead on both {noun}s" if len(rows) == 2 else f", ahead on all {len(rows):,} {noun}s"


def _ground(question: Question, ranking: Ranking, counted_already: bool) -> str:
    grid, view = question.judgement.grid, question.view
    families = grid.families.take(np.flatnonzero(ranking.shared)).labels
    parts = [_brief(families[0])] if len(families) == 1 and families[0] else []
    parts += [
        f"{_phrase(name, value)} only" for name, value in view.only.items() if name in grid.table.parameters
    ]
    if (
        view.best_of not in view.only
        and grid.table.choice
        and (grid.table.choice.values.codes[grid.entry] >= 0).any()
    ):
        parts.append(f"each at its best {view.best_of.lower()}")
    count, entrants = int(ranking.shared.sum()), len(ranking.scores)
    who = "both" if entrants == 2 else f"all {entrants:,}"
    if counted_already and len(parts) <= 1 and count == question.rows.sum() and not view.only:
        return ""
    if grid.pivoted and count == question.rows.sum():
        if len(parts) <= 1 and count == 1:
            return ""
        parts.append(f"over {counted(count, 'benchmark')}")
    else:
        parts.append(f"over the {counted(count, 'benchmark')} that {who} {'have' if grid.pivoted else 'ran'}")
    text = ", ".join(parts) + "."
    return text if len(families) == 1 and families[0] else text[0].upper() + text[1:]


def _reversed(question: Question, reversal: Reversal | None) -> str:
    if reversal is None:
        return ""
    name, what = question.names[reversal.column], _brief(_phrase(reversal.parameter, reversal.value))
    if reversal.parameter and reversal.parameter == question.view.best_of:
        processor = question.columns[reversal.column].processor
        if processor and what.casefold() == "cpu":
            name = f"the {processor}"
        return f"On {what} alone, {name} leads."
    return f"On {what or 'the main result'}, {name} leads."


def _not_ranked(question: Question, ranking: Ranking) -> str:
    absent = [name for column, name in enumerate(question.names) if column not in ranking.entrants]
    cause = (
        f"with no {'price' if question.view.per == 'price' else 'watts'}"
        if question.view.per
        else "with no comparable value"
    )
    return f"Not ranked, {cause}: {listed(absent)}." if absent else ""


def _unranked(question: Question, ranking: Ranking) -> Answer:
    judgement, grid = question.judgement, question.judgement.grid
    if len(ranking.entrants) > 1:
        count = int(ranking.shared.sum())
        shared = f"only {counted(count, 'benchmark')}" if count else "no benchmark"
        cause = f"the {len(ranking.entrants):,} columns have {shared} in common"
        return Answer(f"No ranking holds: {cause}", "Compare each with the baseline, or hide some of them.")
    if question.view.per:
        needed = "a price" if question.view.per == "price" else "watts"
        return Answer(f"No ranking per {question.view.per} yet", f"It takes {needed} for two runs or more.")
    if not judgement.comparable[question.rows[grid.row]].all():
        return Answer("No ranking holds: these are not like for like", "They did not time the same workload.")
    if not grid.signs[question.rows].any():
        return Answer("No ranking holds: the direction is unknown", "Say whether higher or lower is better.")
    return Answer("No ranking holds: too few values can be compared", _not_ranked(question, ranking))


def _capitalised(headline: str) -> str:
    """Users' own names keep their letter case."""
    return "The" + headline[3:] if headline.startswith("the ") else headline


# Before and after


def _between(low: float, high: float, gain: str, loss: str) -> str:
    by = _times if max(high, 1 / low) >= SMALL_FACTOR else _by  # both ends alike
    if low >= 1:
        return f"between {by(low)} and {by(high)} {gain}"
    if high <= 1:
        return f"between {by(1 / high)} and {by(1 / low)} {loss}"
    return f"between {by(1 / low)} {loss} and {by(high)} {gain}"


def _changes(question: Question) -> Answer | None:
    judgement, grid = question.judgement, question.judgement.grid
    column = 0 if judgement.baseline else 1
    new, old = question.names[column], question.names[judgement.baseline]
    own = grid.in_column(column)
    own = own[question.rows[grid.row[own]]]
    cells = own[np.isfinite(judgement.logs[own])]
    if not len(cells):
        return None
    logs, changed, tested = judgement.logs[cells], judgement.changed[cells], judgement.tested[cells]
    gain, loss = _words(grid, grid.row[cells])
    level = (judgement.verdicts[cells] == SAME) | (~tested & ~changed)
    failures = np.isin(grid.statuses, (STATUSES.index("failed"), STATUSES.index("fail")))
    base = grid.in_column(judgement.baseline)
    base = base[question.rows[grid.row[base]] & np.isfinite(grid.values[base])]
    tally = {
        gain: (changed & (logs > 0)).sum(),
        loss: (changed & (logs < 0)).sum(),
        "the same": level.sum(),
        "unclear": (~changed & ~level).sum(),
        "failed": failures[own].sum(),
        "changed, with no ratio": (
            judgement.changed[own] & np.isnan(judgement.logs[own]) & ~failures[own]
        ).sum(),
        "missing": np.isin(grid.row[base], grid.row[own], invert=True).sum(),
    }

    def change(cell: int) -> str:
        ratio = float(judgement.ratios[cell])
        better, worse = _words(grid, grid.row[[cell]])
        return f"{_by(max(ratio, 1 / ratio))} {better if ratio > 1 else worse}"

    basis = []
    if judgement.pending:
        return Answer(_capitalised(f"{new} against {old}"), "Testing the differences…")
    if sum(tally.values()) > 1:
        quiet = tally["unclear"] and sum(tally.values()) == tally["unclear"] + tally["the same"]
        headline = f"No clear change from {old} to {new}: " if quiet else f"{new} against {old}: "
        headline += ", ".join(f"{n:,} {word}" for word, n in tally.items() if n)
        if sum(tally.values()) in (tally[gain], tally[loss]):  # all went one way, so their mean is fair
            headline += f", by {_by(float(np.exp(abs(logs.mean()))))} overall"
        if changed.any():
            largest = int(cells[np.argmax(np.abs(logs) * changed)])
            basis.append(f"Largest: {_row_name(grid, grid.row[largest])}, {change(largest)}.")
            worst = int(cells[np.argmin(logs * changed)])
            if tally[loss] and worst != largest:
                basis.append(f"Worst: {_row_name(grid, grid.row[worst])}, {change(worst)}.")
    elif changed[0]:
        headline = f"{new} is {change(cells[0])} than {old}"
    elif level[0]:
        headline = f"{new} is the same as {old}, within {judgement.threshold:g}%"
    else:
        headline = f"No clear change: {new} is {change(cells[0])} than {old}, which may be noise"
    if rounds := judgement.rounds_in_turns(cells):
        ends = judgement.ratio_interval(int(cells[0])) if len(cells) == 1 else None
        span = f": {_between(*ends, gain, loss)}, with 95% confidence" if ends and ends[0] < ends[1] else ""
        basis.append(f"Measured in turns over {rounds:,} rounds{span}.")
    if untested := int((~tested).sum()):
        which = "Judged" if untested == len(cells) else f"{untested:,} of them judged"
        basis.append(f"{which} by size alone: there are too few samples for a test.")
    return Answer(_capitalised(headline), " ".join(basis))


# One column


def _reported(question: Question) -> Answer | None:
    """The file's own comparison with an earlier run."""
    grid = question.judgement.grid
    changes = {
        row: each for row, each in reported_changes(grid, 0).items() if question.rows[row] and each.verdict
    }
    if not changes:
        return None
    gain, loss = _words(grid, np.array(list(changes)))
    factors: dict[str, list[tuple[float, int]]] = {"regressed": [], "improved": []}
    for row, change in changes.items():
        if change.verdict in factors:
            factor = 1 + change.estimate if change.estimate and change.estimate > -1 else 1
            factors[change.verdict].append((max(factor, 1 / factor), row))
    worse, better = factors.values()
    rest = len(changes) - len(worse) - len(better)
    counts = ((len(worse), loss), (len(better), gain), (rest, "unchanged"))
    tally = ", ".join(f"{n:,} {word}" for n, word in counts if n)
    basis = f"The file's own comparison with the run before it: {tally}."
    if not (worse or better):
        return Answer("Nothing changed since the run before", basis)
    (factor, row), word = (max(worse), loss) if worse else (max(better), gain)
    name, count = _row_name(grid, row), len(worse or better)
    by = f" {_by(factor)}" if factor > 1 else ""
    if count == 1:
        return Answer(f"{name} got{by} {word}", basis)
    return Answer(f"{count:,} benchmarks got {word}; most of all {name},{by} {word}", basis)


def _lone(question: Question) -> Answer:
    grid, name = question.judgement.grid, question.names[0]
    cells = np.flatnonzero(question.rows[grid.row])
    void = grid.table.voids[grid.entry]
    valued = cells[np.isfinite(grid.values[cells]) & ~void[cells]]
    outcomes = [("failed", "failed"), ("fail", "did not pass"), ("pass", "passed"), ("skipped", "skipped")]
    counts = [
        (int((grid.statuses[cells] == STATUSES.index(status)).sum()), word) for status, word in outcomes
    ]
    counts.append((int(void[cells].sum()), "not valid"))
    counts.append((int(grid.table.with_errors[grid.entry[cells]].sum()), "with errors"))
    others = ", ".join(f"{n:,} {word}" for n, word in counts if n)
    basis = "Open another result file to compare."
    if len(valued):  # of several metrics, the first
        valued = valued[grid.metrics.codes[grid.row[valued]] == grid.metrics.codes[grid.row[valued[0]]]]
    rows = grid.row[valued]

    def figure(cell: int) -> str:
        return _rounded(float(grid.values[cell]), grid.units[grid.row[cell]])

    if 0 < len(valued) <= 2 and not others:
        names = [_row_name(grid, row) for row in rows]
        ends = [_brief(each, _LONG_NAME * 3 // 4) for each in names]
        names = ends if len(set(ends)) == 2 else names
        each = "; ".join(f"{own}: {figure(cell)}" for own, cell in zip(names, valued, strict=True))
        if len(valued) == 1 or len(each) <= _LONG_HEADLINE:
            return Answer(each, basis)
    headline = f"{name}: {counted(len(cells), 'result')}"
    if len(valued) > 1 and len(grid.units.take(rows).labels) == 1:
        # A value that the file doubts, such as that of a loop optimised away, is no end of the range.
        doubted = grid.table.with_message[grid.entry[valued]]
        sound = valued[~doubted] if (~doubted).sum() > 1 else valued
        least, most = sound[[grid.values[sound].argmin(), grid.values[sound].argmax()]]
        # Unrelated functions are not set against each other, so the ends are named only within a family.
        if len(grid.families.take(rows).labels) == 1:
            family = _brief(grid.families[rows[0]])
            place = f" on {question.machine}" if family and question.machine else ""
            headline = f"{family or name}{place}: {counted(len(cells), 'result')}"
            basis = f"{_ends(grid, int(grid.row[least]), int(grid.row[most]))} {basis}"
        low, high = figure(least), figure(most)
        if low.partition(" ")[2] == high.partition(" ")[2]:  # the unit is said once
            low = low.partition(" ")[0]
        headline += f", from {low} to {high}"
        if len(sound) < len(valued):
            headline += f" but for {len(valued) - len(sound):,} in doubt"
    return Answer(_capitalised(f"{headline}; {others}" if others else headline), basis)


def _ends(grid: Grid, least: int, most: int) -> str:
    """Names the rows with the least and the greatest value, the better one first."""
    constant = {
        values.labels[0] for name in grid.parameters if len((values := grid.by_parameter(name)).labels) == 1
    }

    def label(row: int) -> str:
        parts = grid.describe_row(row).label.split(SEPARATOR)
        return SEPARATOR.join([part for part in parts if part not in constant] or parts)

    if not (sign := grid.signs[least]):
        return f"Lowest: {label(least)}. Highest: {label(most)}."
    best, worst = (most, least) if sign > 0 else (least, most)
    first, last = ("Fastest", "Slowest") if is_speed(grid.units[best]) else ("Best", "Worst")
    return f"{first}: {label(best)}. {last}: {label(worst)}."
