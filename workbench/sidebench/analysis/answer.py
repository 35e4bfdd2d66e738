"""A section's answer in words: a headline, and a line on what it rests on."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Codes, Mask
from sidebench.analysis.comparison import SAME, UNKNOWN, Column
from sidebench.analysis.grid import FAMILY, Grid, parameter_phrase
from sidebench.analysis.ranking import Ranking, Reversal
from sidebench.analysis.selection import reported_changes
from sidebench.analysis.table import SIGNS, STATUSES
from sidebench.analysis.verdicts import Judgement
from sidebench.analysis.view import View
from sidebench.results.names import DEVICE, POSITIONAL, quantity
from sidebench.results.text import SEPARATOR, counted, joined, listed, sentence
from sidebench.results.units import is_speed, scale_for

SMALL_FACTOR = 1.195  # below it, a percentage reads better
OPEN_ANOTHER = "Open another result file to compare."
_LONG_NAME, _LONG_HEADLINE = 48, 110
_PLAIN_NOUN = re.compile(r"[A-Za-z ]{3,20}[^\Wsxyh\d_]")  # one whose plural only adds an s
_OUTCOMES = {"failed": "failed", "fail": "did not pass", "pass": "passed", "skipped": "skipped"}


class Answer(NamedTuple):
    headline: str
    basis: str


class Question(NamedTuple):
    """What an answer is drawn from."""

    judgement: Judgement
    matching: Mask  # the rows that match the filter
    rows: Mask  # those of them that count
    columns: Sequence[Column]
    names: Sequence[str]  # of the columns, as a sentence would have them
    view: View
    machine: str  # where all the columns were measured, if that has a name


def answer(question: Question, ranking: Ranking, before_and_after: bool) -> Answer:
    if not question.matching.any():
        return Answer("No benchmark matches", "")
    if not question.rows.any():
        return Answer("Only side figures are shown", "They count in no mean and no ranking.")
    if len(question.columns) == 1:
        headline, basis = _reported(question) or _range_of_results(question)
        return Answer(_capitalised(headline), joined([_limits_said(question), basis], " "))
    found = _changes(question) if before_and_after else None
    found = found or (_ranked(question, ranking) if ranking.scores else _unranked(question, ranking))
    judgement = question.judgement
    # Where every row has its verdict, what could not have been seen is of no interest.
    unclear = judgement.evidence.drifting & (judgement.verdicts == UNKNOWN)
    in_doubt = (unclear & question.rows[judgement.grid.row]).any()
    resolution = judgement.resolution_sentence(question.rows) if in_doubt else ""
    lacking = left_out(judgement, question.rows, question.names)
    return Answer(_capitalised(found.headline), joined([lacking, found.basis, resolution], " "))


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
    decimals = 0 if factor >= 99.95 else 1 if factor >= 1.995 else 2
    return f"{factor:,.{decimals}f}×"


def _size_of(factor: float) -> str:
    return _times(factor) if factor >= SMALL_FACTOR else f"{factor - 1:.{0 if factor >= 1.0095 else 1}%}"


def _rounded(value: float, unit: str) -> str:
    """To three digits, or a whole number."""
    divisor, unit = scale_for([value], unit)
    value /= divisor
    number = f"{value:,.0f}" if 99.95 <= abs(value) < 1e12 else f"{value:.3g}"
    return f"{number} {unit}".rstrip()


def _tally(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in counts if count)


def _capitalised(text: str) -> str:
    """Users' own names keep their letter case."""
    return sentence(text) if text.startswith(("the ", "over ", "each at ")) else text


def _are_speeds(grid: Grid, rows: Mask | Codes) -> bool:
    """Memory, scores and hours of battery life are not faster."""
    codes, signs = grid.units.codes[rows], grid.signs[rows]
    return all(
        is_speed(grid.units.labels[code], better)
        for better, sign in SIGNS.items()
        for code in np.flatnonzero(np.bincount(codes[signs == sign]))
    )


def _gain_and_loss(grid: Grid, rows: Mask | Codes) -> tuple[str, str]:
    return ("faster", "slower") if _are_speeds(grid, rows) else ("better", "worse")


def _row_name(grid: Grid, row: int) -> str:
    described = grid.describe_row(row)
    if len(described.whole_name) <= _LONG_NAME:
        return described.whole_name
    if described.label == described.family:
        return _brief(described.family)
    family = _brief(described.family) if len(grid.families.labels) > 1 else ""
    return joined([family, described.label])


def _brief(name: str, longest: int = _LONG_NAME) -> str:
    """A function with a long qualified name is known by its end. A command that ends in a file is not."""
    if len(name) <= longest or " " in name:
        return name
    return re.split(r"::|\.(?=[A-Za-z_]\w*$)", name)[-1]


def _phrase(parameter: str, value: str) -> str:
    if parameter in ("", FAMILY):
        return value
    # Away from its family's heading, even a parameter without a name of its own needs one.
    return f"{parameter} {value}" if quantity(value) is not None else parameter_phrase(parameter, value)


def _limits(question: Question) -> list[str]:
    """How the view narrows the results of this section."""
    grid, view = question.judgement.grid, question.view
    limits = [
        f"{_phrase(name, value)} only"
        for name, value in view.only.items()
        if (grid.table.values_of(name).codes[grid.entry] >= 0).any()
    ]
    if grid.has_choices and view.best_of not in view.only:
        limits.append(f"each at its best {view.best_of.lower()}")
    return limits


def _limits_said(question: Question) -> str:
    return _capitalised(f"{', '.join(limits)}.") if (limits := _limits(question)) else ""


# Several columns, ranked


def _ranked(question: Question, ranking: Ranking) -> Answer:
    judgement = question.judgement
    question = question._replace(names=_what_did_the_work(question, ranking))
    # The tests, and the table's ratios, are of the results and not of results per price.
    unclear = not question.view.per and _is_noise(judgement, ranking, ranking.entrants)
    sweep = "" if unclear or question.view.per else _sweep(question, ranking)
    headline = _who_leads(question, ranking, unclear) + sweep
    reversal = _reversed(question, ranking.reversal) if ranking.reversal and not unclear else ""
    coverage = _coverage(question, ranking, counted_already=bool(sweep))
    return Answer(headline, joined([coverage, reversal, _not_ranked(question, ranking)], " "))


def _what_did_the_work(question: Question, ranking: Ranking) -> list[str]:
    """A machine that goes by its graphics card is named for its processor where only that is ranked."""
    grid, names = question.judgement.grid, list(question.names)
    for index in ranking.entrants:
        if (processor := question.columns[index].processor) not in ("", question.columns[index].short):
            ranked = grid.table.descriptions.take(grid.entry[grid.in_column(index, ranking.shared)]).labels
            if all(any(value.casefold() == "cpu" for _, value in each.parameters) for each in ranked):
                names[index] = f"the {processor}"
    return names


def _on_device(question: Question, ranking: Ranking) -> str:
    """Names the device where only one of several is ranked: on another, the order may be quite different."""
    grid = question.judgement.grid
    for name in filter(DEVICE.fullmatch, grid.parameters):
        devices = grid.by_parameter(name)
        ranked, *others = set(devices.codes[ranking.shared].tolist())
        if ranked >= 0 and not others and not np.isin(devices.codes[question.rows], (ranked, -1)).all():
            return f" on {_phrase(name, devices.labels[ranked])} alone"
    return ""


def _who_leads(question: Question, ranking: Ranking, unclear: bool) -> str:
    judgement, names, per, scores = question.judgement, question.names, question.view.per, ranking.scores
    first, second, *rest = scores
    last = rest[-1] if rest else second
    on_metric = f" on {ranking.metric}" if ranking.metric else ""
    scope = on_metric + _on_device(question, ranking) + (f" per {per}" if per else "")
    leaders = [each for each in scores if np.log(scores[first] / scores[each]) <= judgement.margin]

    def gap(ahead: int, behind: int) -> str:
        factor, name = scores[ahead] / scores[behind], names[behind]
        return f"{_times(factor)} {name}" if factor >= SMALL_FACTOR else f"{_size_of(factor)} ahead of {name}"

    if unclear:
        return f"No clear winner{scope}: {names[first]} is {gap(first, last)}, which may be noise"
    if last in leaders:
        who = f"All {len(scores):,}" if rest else f"{names[first]} and {names[second]}"
        if not rest and all(wins := _wins(question, ranking)):
            lead = f"{names[first]} leads on {wins[0]:,}, {names[second]} on {wins[1]:,}"
            return f"{who} trade places{scope}: {lead}, level overall"
        return f"{who} are level{scope}: within {judgement.threshold:g}% overall"
    if second in leaders:
        return f"{listed([names[each] for each in leaders])} share the lead{scope}, {gap(leaders[-1], last)}"
    if rest and not per and _is_too_close(judgement, ranking):
        doubt = f"{names[first]} is {gap(first, second)}, which may be noise"
        return f"No clear winner{scope}: {doubt}; {names[last]} is last"
    is_race = not scope and ranking.metric is None and _are_speeds(judgement.grid, ranking.shared)
    if rest:
        leads = "is fastest" if is_race else f"leads{scope}"
        return f"{names[first]} {leads}: {gap(first, last)}, {gap(first, second)}"
    factor, place = scores[first] / scores[second], f" on {question.machine}" if question.machine else ""
    if is_race:
        return f"{names[first]} is {_times(factor)} as fast as {names[second]}{place}"
    return f"{names[first]} leads {names[second]} by {_size_of(factor)}{scope}{place}"


def _is_noise(judgement: Judgement, ranking: Ranking, columns: Sequence[int]) -> bool:
    """Whether these columns were all tested against one of them, with nothing significant and some doubt."""
    if judgement.baseline not in columns:
        return False
    others = [column for column in columns if column != judgement.baseline]
    cells = np.concatenate([judgement.grid.in_column(column, ranking.shared) for column in others])
    inconclusive = judgement.tested[cells] & ~judgement.significant[cells]
    return bool(inconclusive.all() and (judgement.verdicts[cells] != SAME).any())


def _is_too_close(judgement: Judgement, ranking: Ranking) -> bool:
    """Whether noise could explain what sets the first two apart, in every row."""
    first, second, *_ = ranking.scores
    evidence = judgement.evidence
    if evidence.intervals:
        return judgement.is_dead_heat(ranking.shared, first, second)
    if judgement.baseline in (first, second):
        return _is_noise(judgement, ranking, [first, second])
    # They were tested against a third, and not each other, so the noise in those tests sets the bar.
    cells = np.array([judgement.grid.in_column(column, ranking.shared) for column in (first, second)])
    noise = np.maximum(evidence.drift[cells], evidence.arms[cells]).max(axis=0)
    return bool((np.abs(ranking.leads) <= noise).all())


def _wins(question: Question, ranking: Ranking) -> tuple[int, int]:
    """On how many rows each of two entrants is clearly ahead, in the ranking's order."""
    judgement = question.judgement
    clear = np.abs(ranking.leads) > judgement.margin
    if judgement.baseline in ranking.scores and not question.view.per:
        (other,) = ranking.scores.keys() - {judgement.baseline}
        clear &= judgement.changed[judgement.grid.in_column(other, ranking.shared)]
    return int((ranking.leads[clear] > 0).sum()), int((ranking.leads[clear] < 0).sum())


def _sweep(question: Question, ranking: Ranking) -> str:
    """Says so where the leader of two is ahead on every row."""
    grid, rows = question.judgement.grid, np.flatnonzero(ranking.shared)
    if len(ranking.scores) > 2 or len(rows) < 2 or not (ranking.leads > question.judgement.margin).all():
        return ""
    noun = "benchmark"
    for name, grouping in grid.groupings():
        if name not in (POSITIONAL, FAMILY) and _PLAIN_NOUN.fullmatch(name):
            codes = grouping.codes[rows]
            if codes.min() >= 0 and np.bincount(codes).max() == 1:  # a value of its own for each row
                noun = name.lower()
    return f", ahead on both {noun}s" if len(rows) == 2 else f", ahead on all {len(rows):,} {noun}s"


def _coverage(question: Question, ranking: Ranking, *, counted_already: bool) -> str:
    """Which results the ranking is over. Nothing, if that is all of them and the headline shows how many."""
    grid = question.judgement.grid
    count, entrants = int(ranking.shared.sum()), len(ranking.scores)
    limits, is_whole = _limits(question), count == question.rows.sum()
    if is_whole and not limits and (counted_already or (grid.pivoted and count == 1)):
        return ""
    is_filtered = (grid.counted & ~question.rows).any()
    rows = counted(ranking.attempted, "matching benchmark" if is_filtered else "benchmark")
    if not (grid.pivoted and is_whole):
        who = "both" if entrants == 2 else f"all {entrants:,}"
        rows = f"the {rows} that {who} {'have' if grid.pivoted else 'ran'}"
    if count < ranking.attempted:
        rows = f"{count:,} of {rows}; the rest cannot be compared"
    families = grid.families.take(np.flatnonzero(ranking.shared)).labels
    family = _brief(families[0]) if len(families) == 1 else ""
    return _capitalised(joined([family, *limits, f"over {rows}."], ", "))


def _reversed(question: Question, reversal: Reversal) -> str:
    name, what = question.names[reversal.column], _brief(_phrase(reversal.parameter, reversal.value))
    if reversal.parameter and reversal.parameter == question.view.best_of:
        processor = question.columns[reversal.column].processor
        if processor and what.casefold() == "cpu":
            name = f"the {processor}"
        return f"On {what} alone, {name} leads."
    return f"On {what or 'the main result'}, {name} leads."


def _unpriced(question: Question) -> list[int]:
    """The columns that lack the figure which the ranking is per."""
    per = question.view.per
    return [index for index, column in enumerate(question.columns) if per and not column.cost(per)]


def _not_ranked(question: Question, ranking: Ranking) -> str:
    unpriced = _unpriced(question)
    causes = {
        "price" if question.view.per == "price" else "watts": unpriced,
        "comparable value": sorted(set(range(len(question.names))) - {*ranking.entrants, *unpriced}),
    }
    return " ".join(
        f"Not ranked, with no {cause}: {listed([question.names[column] for column in columns])}."
        for cause, columns in causes.items()
        if columns
    )


def _unranked(question: Question, ranking: Ranking) -> Answer:
    judgement, grid, per = question.judgement, question.judgement.grid, question.view.per
    unlike = not judgement.comparable[question.rows[grid.row]].all()
    is_unlike_pair = unlike and len(question.columns) == 2 and not ranking.shared.any()
    if len(ranking.entrants) > 1 and not is_unlike_pair:
        count = int(ranking.shared.sum())
        noun = "benchmark" if count == ranking.attempted else "comparable benchmark"
        shared = f"only {counted(count, noun)}" if count else f"no {noun}"
        cause = f"the {len(ranking.entrants):,} columns have {shared} in common"
        advice = "Compare each with the baseline, or hide some of them." if len(question.columns) > 2 else ""
        return Answer(f"No ranking holds: {cause}", joined([_not_ranked(question, ranking), advice], " "))
    if len(question.columns) - len(_unpriced(question)) < 2:
        needed = "a price" if per == "price" else "watts"
        return Answer(f"No ranking per {per} yet", f"It takes {needed} for two runs or more.")
    if unlike:
        return Answer("No ranking holds: these are not like for like", "They did not time the same workload.")
    if not grid.signs[question.rows].any():
        return Answer("No ranking holds: the direction is unknown", "Say whether higher or lower is better.")
    return Answer("No ranking holds: too few values can be compared", _not_ranked(question, ranking))


# Before and after


def _between(low: float, high: float, gain: str, loss: str) -> str:
    by = _times if max(high, 1 / low) >= SMALL_FACTOR else _size_of  # both ends alike
    if low >= 1:
        return f"between {by(low)} and {by(high)} {gain}"
    if high <= 1:
        return f"between {by(1 / high)} and {by(1 / low)} {loss}"
    return f"between {by(1 / low)} {loss} and {by(high)} {gain}"


def _changes(question: Question) -> Answer | None:
    """None where nothing has a ratio and nothing went wrong."""
    judgement, grid = question.judgement, question.judgement.grid
    column = 0 if judgement.baseline else 1
    new, old = question.names[column], question.names[judgement.baseline]
    cells, others = _comparable_cells(question, column)
    if not (len(cells) or others["failed"] or others["with errors"]):
        return None
    if judgement.pending:
        return Answer(f"{new} against {old}", "Testing the differences…")
    logs, changed, tested = judgement.logs[cells], judgement.changed[cells], judgement.tested[cells]
    gain, loss = _gain_and_loss(grid, grid.row[cells])
    level = (judgement.verdicts[cells] == SAME) | (~tested & ~changed)
    tally = {
        gain: (changed & (logs > 0)).sum(),
        loss: (changed & (logs < 0)).sum(),
        "the same": level.sum() + others.pop("the same"),
        "unclear": (~changed & ~level).sum(),
        **others,
    }
    total = sum(tally.values())

    def change(cell: int) -> str:
        ratio = float(judgement.ratios[cell])
        better, worse = _gain_and_loss(grid, grid.row[[cell]])
        return f"{_size_of(max(ratio, 1 / ratio))} {better if ratio > 1 else worse}"

    basis = [_limits_said(question)]
    if total > 1 or not len(cells):
        quiet = tally["unclear"] and total == tally["unclear"] + tally["the same"]
        headline = f"No clear change from {old} to {new}: " if quiet else f"{new} against {old}: "
        headline += _tally(tally.items())
        # A mean is fair where all went one way, and are of one metric.
        if total in (tally[gain], tally[loss]) and not np.ptp(grid.metrics.codes[grid.row[cells]]):
            headline += f", by {_size_of(float(np.exp(abs(logs.mean()))))} overall"
        if tally[gain] or tally[loss]:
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
        doubt = "is under the threshold" if judgement.significant[cells[0]] else "may be noise"
        headline = f"No clear change: {new} is {change(cells[0])} than {old}, which {doubt}"
    if rounds := judgement.rounds_in_turns(cells):
        ends = judgement.ratio_interval(int(cells[0])) if len(cells) == 1 else None
        span = f": {_between(*ends, gain, loss)}, with 95% confidence" if ends and ends[0] < ends[1] else ""
        basis.append(f"Measured in turns over {rounds:,} rounds{span}.")
    if untested := int((~tested).sum()):
        which = "Judged" if untested == len(cells) else f"{untested:,} of them judged"
        basis.append(f"{which} by size alone: there are too few samples for a test.")
    return Answer(headline, joined(basis, " "))


def _comparable_cells(question: Question, column: int) -> tuple[Codes, dict[str, int]]:
    """A column's cells with a ratio that can be trusted; and how many of the other rows went each way."""
    judgement, grid, table = question.judgement, question.judgement.grid, question.judgement.grid.table
    own, in_baseline = (grid.in_column(each, question.rows) for each in (column, judgement.baseline))
    valued = in_baseline[np.isfinite(grid.values[in_baseline])]
    failed = grid.failures[own]
    paired = own[~failed & (judgement.bases[own] >= 0)]
    entries, base_entries = grid.entry[paired], grid.entry[judgement.bases[paired]]
    # A crash is often quick, so errors on one side only are neither a gain nor a loss.
    erring = table.with_errors[entries] != table.with_errors[base_entries]
    unlike = ~erring & (~judgement.comparable[paired] | table.voids[entries] | table.voids[base_entries])
    sound = paired[~erring & ~unlike]
    has_ratio = np.isfinite(judgement.logs[sound])
    rest = sound[~has_ratio]
    others = {
        "the same": (np.isfinite(grid.values[rest]) & ~judgement.changed[rest]).sum(),
        "failed": failed.sum(),
        "with errors": erring.sum(),
        "not comparable": unlike.sum(),
        "changed, with no ratio": judgement.changed[rest].sum(),
        "missing": np.isin(grid.row[valued], grid.row[own], invert=True).sum(),
    }
    return sound[has_ratio], others


# One column


def _reported(question: Question) -> Answer | None:
    """The file's own comparison with an earlier run."""
    grid = question.judgement.grid
    changes = {row: each for row, each in reported_changes(grid, 0, question.rows).items() if each.verdict}
    if not changes:
        return None
    gain, loss = _gain_and_loss(grid, np.array(list(changes)))
    factors: dict[str, list[tuple[float, int]]] = {"regressed": [], "improved": []}
    for row, change in changes.items():
        if change.verdict in factors:
            factor = 1 + change.estimate if change.estimate and change.estimate > -1 else 1
            factors[change.verdict].append((max(factor, 1 / factor), row))
    worse, better = factors.values()
    rest = len(changes) - len(worse) - len(better)
    tally = _tally([(loss, len(worse)), (gain, len(better)), ("unchanged", rest)])
    basis = f"The file's own comparison with the run before it: {tally}."
    failures = int(grid.failures[question.rows[grid.row]].sum())
    failed = f"; {failures:,} failed" if failures else ""
    if not (worse or better):
        return Answer(f"No change is reported since the run before{failed}", basis)
    (factor, row), word = (max(worse), loss) if worse else (max(better), gain)
    name, count = _row_name(grid, row), len(worse or better)
    by = f" {_size_of(factor)}" if factor > 1 else ""
    if count == 1:
        return Answer(f"{name} got{by} {word}{failed}", basis)
    return Answer(f"{count:,} benchmarks got {word}; most of all {name},{by} {word}{failed}", basis)


def _range_of_results(question: Question) -> Answer:
    grid, name = question.judgement.grid, question.names[0]
    cells = np.flatnonzero(question.rows[grid.row])
    void = grid.table.voids[grid.entry[cells]]
    counts = {word: (grid.statuses[cells] == STATUSES.index(each)).sum() for each, word in _OUTCOMES.items()}
    counts |= {"not valid": void.sum(), "with errors": grid.table.with_errors[grid.entry[cells]].sum()}
    others = _tally(counts.items())
    valued = cells[np.isfinite(grid.values[cells]) & ~void]
    metrics = grid.metrics.codes[grid.row[valued]]
    valued = valued[metrics == metrics[:1]]  # of several metrics, the first
    rows = grid.row[valued]
    if 0 < len(valued) <= 2 and not others:
        names = [_row_name(grid, row) for row in rows]
        ends = [_brief(each, _LONG_NAME * 3 // 4) for each in names]
        names = ends if len(set(ends)) == 2 else names
        each = "; ".join(f"{own}: {_figure(grid, cell)}" for own, cell in zip(names, valued, strict=True))
        if len(set(names)) == len(names) and (len(names) == 1 or len(each) <= _LONG_HEADLINE):
            return Answer(each, OPEN_ANOTHER)
    extent, ends_named = counted(len(cells), "result"), ""
    if len(valued) > 1 and len(grid.units.take(rows).labels) == 1:
        # A value that the file doubts, such as that of a loop optimised away, is no end of the range.
        doubted = (grid.table.with_message | grid.table.with_errors)[grid.entry[valued]]
        has_sound_ends = (~doubted).sum() > 1
        sound = valued[~doubted] if has_sound_ends else valued
        least, most = sound[[grid.values[sound].argmin(), grid.values[sound].argmax()]]
        metric = (grid.metrics[rows[0]] or "the main one") + " " if len(valued) < len(metrics) else ""
        extent += f", {metric}{_range(grid, least, most)}"
        if len(sound) < len(valued):
            extent += f" but for {len(valued) - len(sound):,} in doubt"
        # Unrelated functions are not set against each other, so the ends are named only within a family.
        if len(grid.families.take(grid.row[cells]).labels) == 1:
            if family := _brief(grid.families[rows[0]]):
                name = f"{family} on {question.machine}" if question.machine else family
            if has_sound_ends and least != most:
                ends_named = _ends(grid, int(grid.row[least]), int(grid.row[most]))
    headline = f"{name}: {extent}; {others}" if others else f"{name}: {extent}"
    return Answer(headline, joined([ends_named, OPEN_ANOTHER], " "))


def _figure(grid: Grid, cell: int) -> str:
    return _rounded(float(grid.values[cell]), grid.units[grid.row[cell]])


def _range(grid: Grid, least: int, most: int) -> str:
    low, high = _figure(grid, least), _figure(grid, most)
    if low == high:
        return f"at {low} each"
    number, _, unit = low.partition(" ")
    return f"from {number if unit == high.partition(' ')[2] else low} to {high}"


def _ends(grid: Grid, least: int, most: int) -> str:
    """Names the rows with the least and the greatest value, the better one first."""
    values = (grid.by_parameter(name).labels for name in grid.parameters)
    constant = {each[0] for each in values if len(each) == 1} | {grid.metrics[least]}

    def label(row: int) -> str:
        parts = grid.describe_row(row).label.split(SEPARATOR)
        return SEPARATOR.join([part for part in parts if part not in constant] or parts)

    sign = grid.signs[least]
    if not sign or sign != grid.signs[most]:
        return f"Lowest: {label(least)}. Highest: {label(most)}."
    best, worst = (most, least) if sign > 0 else (least, most)
    first, last = ("Fastest", "Slowest") if _are_speeds(grid, np.array([best])) else ("Best", "Worst")
    return f"{first}: {label(best)}. {last}: {label(worst)}."
