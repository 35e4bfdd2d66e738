"""The one wording of a history: its answer, and the cells of its two tables."""

from collections.abc import Iterable, Sequence
from math import expm1, inf
from typing import NamedTuple

import numpy as np

from sidebench.analysis.history.gate import check_newest
from sidebench.analysis.history.model import Benchmark, Change, History, Step
from sidebench.analysis.history.sequences import Point
from sidebench.analysis.history.steps import LEAST_RUNS
from sidebench.results.text import SEPARATOR, counted, listed
from sidebench.results.units import format_value, is_speed

_NOTABLE = 5.0  # percent, for the newest run
_LONGEST_NAME = 60  # of a benchmark that the answer names


class ChangeText(NamedTuple):
    change: str
    benchmarks: str
    date: str
    commit: str  # or the range, as git takes it
    now: str
    subject: str


class BenchmarkText(NamedTuple):
    benchmark: str
    level: str
    noise: str
    changes: str


class StepText(NamedTuple):
    benchmark: str
    before: str
    after: str
    change: str
    interval: str


def heads(row: type[ChangeText | BenchmarkText | StepText]) -> list[str]:
    return [name.capitalize() for name in row._fields]


def answer(history: History) -> str:
    runs = counted(len(history.points), "run")
    if not any(map(_is_long, history.benchmarks)):
        return f"Too short for a history: no benchmark has the {2 * LEAST_RUNS} runs that a step needs"
    if _has_regression(history):
        first = history.changes[0]
        return "; ".join(filter(None, [_sentence(history, first), "" if first.shared else _cause(first)]))
    if newest := _of_newest(history):
        return newest
    if not history.changes:
        return f"No step or creep in {runs}"
    if not (first := history.changes[0]).weight:
        return f"No change is still in effect after {runs}"
    all_clear = (
        f"Nothing has become {_words(history, first.lead)[1]}. " if first.lead.benchmark.better else ""
    )
    return all_clear + _sentence(history, first)


def _is_long(benchmark: Benchmark) -> bool:
    return bool(np.isfinite(benchmark.logs).sum() >= 2 * LEAST_RUNS)


def _has_regression(history: History) -> bool:
    return bool(history.changes) and history.changes[0].lead.remaining > 0


def _of_newest(history: History) -> str:
    """A regression in the last run or two is no step yet, but must not go unsaid."""
    worse = [each.name for each in check_newest([history], _NOTABLE).findings if each.kind == "regressed"]
    whom = (
        worse[0] if len(worse) == 1 and len(worse[0]) <= _LONGEST_NAME else counted(len(worse), "benchmark")
    )
    return f"The newest run, {history.points[-1].label}, is worse than usual in {whom}" if worse else ""


def _sentence(history: History, change: Change) -> str:
    steps, lead = change.in_effect, change.lead
    point, amount = history.points[lead.run], _amounts(history, steps, [step.remaining for step in steps])
    since = f"Since {day(point, history)}, " if point.moment else ""
    who = point.label + (" or a run near it" if lead.earliest < lead.latest else "")
    who = who.replace(" a run near", " a commit near") if point.commit else who
    name = lead.benchmark.name
    whom = name if len(steps) == 1 and len(name) <= _LONGEST_NAME else counted(len(steps), "benchmark")
    if lead.until is not None:
        have = "has" if len(steps) == 1 and not change.shared else "have"
        return f"{since or f'Since {point.label}, '}{whom} {have} crept {amount}"
    if change.shared:
        when = f"Since {day(point, history)} ({point.label})" if point.moment and point.commit else since[:-2]
        return f"{when or f'Since {point.label}'}, all benchmarks are {amount}: {_cause(change)}"
    if not point.commit:  # a day's run is not a culprit
        about = "about " if lead.earliest < lead.latest else ""
        verb = "are" if steps[1:] else "is"
        return f"Since {about}{day(point, history) or point.label}, {whom} {verb} {amount}"
    return f"{since}{who} has made {whom} {amount}"


def _cause(change: Change, room: float = _LONGEST_NAME) -> str:
    """What else could explain it than the commit."""
    differences = [f"{name} {old} → {new}" for name, (old, new) in change.differences.items()]
    if len(listed(differences)) > room:
        differences = list(change.differences)
    if differences:
        return f"the system changed{'' if change.shared else ' too'} ({listed(differences)})"
    return "the machine, or a change that touches everything" if change.shared else ""


def basis(history: History) -> str:
    first, last = history.points[0], history.points[-1]
    runs = sum(len(point.runs) for point in history.points)
    extent = counted(runs, "run") + (
        f" of {len(history.points):,} commits" if runs > len(history.points) else ""
    )
    ends = [
        day(end, history, with_year=True) if first.moment and last.moment else end.label
        for end in (first, last)
    ]
    text = f"{counted(len(history.benchmarks), 'benchmark')} in {extent}, {' to '.join(dict.fromkeys(ends))}."
    if not (long := list(filter(_is_long, history.benchmarks))):
        return text
    own, raw = np.median([[each.noise, each.raw_noise] for each in long], axis=0).tolist()
    text += f" A run's noise is typically {_percent(raw)}"
    text += f", or {_percent(own)} without the runner's share." if own < 0.7 * raw else "."
    newest, held = _of_newest(history), sum(bool(change.weight) for change in history.changes)
    if held > 1 or (held and newest):
        text += f" {counted(held, 'change')} {'is' if held == 1 else 'are'} still in effect."
    if newest:
        text += (
            f" {newest}." if _has_regression(history) else f" It takes {LEAST_RUNS} such runs to make a step."
        )
    return text


def day(point: Point, history: History, with_year: bool = False) -> str:
    if not (moment := point.moment):
        return ""
    newest = history.points[-1].moment
    with_year = with_year or not newest or newest.year != moment.year
    return f"{moment.day} {moment:%b}" + (f" {moment.year}" if with_year else "")


def place(point: Point) -> str:
    """Its date and its commit, as far as it has them."""
    date = f"{point.moment:%Y-%m-%d}" if point.moment else ""
    return point.label if date in point.label else f"{date} {point.label}"


def subject(point: Point) -> str:
    return point.runs[0].subject


def _words(history: History, step: Step) -> tuple[str, str]:
    """For a gain and a loss."""
    own = [step.benchmark] if step.benchmark is not history.runner else history.benchmarks
    if not any(each.better for each in own):
        return "higher", "lower"
    speeds = sum(is_speed(each.unit, each.better) for each in own)
    return ("faster", "slower") if 2 * speeds > len(own) else ("better", "worse")


def _percent(size: float) -> str:
    share = expm1(abs(size))
    return (
        f"{share + 1:,.{1 if share < 9 else 0}f}×" if share >= 1 else f"{share:.{1 if share < 0.095 else 0}%}"
    )


def _amounts(history: History, steps: Sequence[Step], sizes: Iterable[float]) -> str:
    """Such as "25% slower", or "5.0% to 40% slower" where they are far apart."""
    sizes = sorted(sizes, key=abs)
    words = {_words(history, step)[sizes[0] > 0] for step in steps}
    word = words.pop() if len(words) == 1 else ("better", "worse")[sizes[0] > 0]
    if abs(sizes[-1]) < 1.3 * abs(sizes[0]):
        return f"{_percent(float(np.median(sizes)))} {word}"
    return f"{_percent(sizes[0])} to {_percent(sizes[-1])} {word}"


def amount(history: History, step: Step) -> str:
    return _amounts(history, [step], [step.size])


def tone(change: Change) -> str:
    """The name of its colour."""
    if not (change.weight and change.lead.benchmark.better):
        return "muted"
    return "worse" if change.lead.size > 0 else "better"


def state(history: History, step: Step) -> str:
    if step.undone is not None:
        return f"{'recovered' if step.size > 0 else 'undone'} at {history.points[step.undone].label}"
    if step.recovery:
        return "a recovery"
    if not step.remaining:
        return "no longer measured"
    return "in effect" if step.remaining == step.size else f"{_percent(step.remaining)} in effect"


def commits(history: History, step: Step) -> str:
    points = history.points
    if step.until is not None:
        return f"{points[step.run].label}..{points[step.until].label}"
    if step.earliest == step.latest:
        return points[step.run].label
    if points[step.run].commit:
        return f"{points[step.earliest - 1].label}..{points[step.latest].label}"
    return f"{points[step.earliest].label} to {points[step.latest].label}"


def change_text(history: History, change: Change) -> ChangeText:
    lead, steps = change.lead, change.steps
    point, held = history.points[lead.run], len(change.in_effect)
    states = {state(history, step) for step in steps}
    now = "in effect" if held == len(steps) else f"in effect in {held:,}" if held else "no longer in effect"
    likeliest = f"likeliest {point.label}" if lead.earliest < lead.latest else ""
    about = [likeliest, _cause(change, inf), subject(point) if lead.until is None else ""]
    return ChangeText(
        ("creep, " if lead.until is not None else "")
        + _amounts(history, steps, [step.size for step in steps]),
        lead.benchmark.name if len(steps) == 1 else counted(len(steps), "benchmark"),
        day(point, history, with_year=True),
        commits(history, lead),
        states.pop() if len(states) == 1 else now,
        SEPARATOR.join(filter(None, about)),
    )


def step_text(history: History, step: Step) -> StepText:
    benchmark = step.benchmark
    values = benchmark.values(np.array([step.before, step.before + step.size])).tolist()
    before, after = (
        "" if benchmark is history.runner else format_value(each, benchmark.unit) for each in values
    )
    low, high = abs(step.size) - step.margin, abs(step.size) + step.margin
    return StepText(
        benchmark.name,
        before,
        after,
        amount(history, step),
        f"{'−' if low < 0 else ''}{_percent(low)} to {_percent(high)}",
    )


def benchmark_text(history: History, benchmark: Benchmark) -> BenchmarkText:
    held = [step for step in benchmark.steps if step.remaining]
    words = [
        _amounts(history, [step], [step.remaining])
        + (" by creep" if step.until is not None else f" since {history.points[step.run].label}")
        for step in held[-2:]
    ]
    if more := len(benchmark.steps) - len(words):
        words.append(f"{more:,} more" if words else f"{more:,}, none in effect")
    if not benchmark.is_current:
        words = [f"last measured at {history.points[benchmark.last].label}"]
    return BenchmarkText(
        benchmark.name,
        format_value(benchmark.present_level, benchmark.unit),
        _percent(benchmark.noise) if _is_long(benchmark) else "",
        ", ".join(words),
    )


def steps_of(history: History, change: Change) -> list[Step]:
    """Its own steps, then the other benchmarks before and after it."""
    lead, own = change.lead, {step.benchmark for step in change.steps}

    def across(benchmark: Benchmark) -> Step | None:
        alike = (step for step in benchmark.steps if (step.until is None) == (lead.until is None))
        first, last = lead.earliest, lead.until or lead.latest
        meeting = [step for step in alike if step.earliest <= last and first <= (step.until or step.latest)]
        return meeting[0] if meeting and not change.shared else history.step_across(benchmark, lead)

    others = list(filter(None, (across(each) for each in history.benchmarks if each not in own)))
    others.sort(key=lambda step: -abs(step.size) if change.shared or step in step.benchmark.steps else 0)
    return [*change.steps, *others]


def by_interest(history: History) -> list[Benchmark]:
    """Those with the leading changes first."""
    changed = [step.benchmark for change in history.changes if not change.shared for step in change.steps]
    return list(dict.fromkeys([*changed, *history.benchmarks]))
