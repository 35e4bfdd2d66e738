"""What a timing comes to: its score in words, and its place among earlier and reference runs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Literal, NamedTuple

from sidebench.formats.load import load_path
from sidebench.measure.storage import saved_files
from sidebench.pinn.findings import crossovers
from sidebench.pinn.plan import SCORED_POINTS, run_name
from sidebench.pinn.score import (
    Score,
    at_best_size,
    comparable_score,
    format_rate,
    score_of,
    share_of_peak,
    was_busy,
    why_unscored,
)
from sidebench.results.document import SUFFIX
from sidebench.results.errors import ReadError
from sidebench.results.model import Run
from sidebench.results.text import listed, sentence

Origin = Literal["now", "earlier", "reference"]
_MOST_FILES = 100
# A run's samples come from one process, so its interval misses what changes from one process to the next.
_LEVEL = 1.05


class Standing(NamedTuple):
    """An entry of the ranking."""

    run: Run
    origin: Origin
    score: Score

    @property
    def name(self) -> str:
        return name_of(self.run)

    @property
    def detail(self) -> str:
        if self.origin != "reference":
            return "this run" if self.origin == "now" else f"your run of {moment_of(self.run)}"
        system = self.run.system
        cores = system.get("Processor", "").rpartition("(")[2].rstrip(")").lower()
        parts = [
            "reference",
            "" if "Graphics" in system else cores,
            f"version {system.get('sidebench', '?')}",
        ]
        return ", ".join(filter(None, parts))


class Conclusion(NamedTuple):
    headline: str  # without a full stop
    sentences: list[str]
    ranking: list[Standing]  # best first; empty without a comparable score


def name_of(run: Run) -> str:
    """Release 0.1.0 named a run for its back end alone."""
    return run_name(run.system) if run.name == run.system.get("Back end") else run.name


def moment_of(run: Run) -> str:
    try:
        return f"{datetime.fromisoformat(run.date).astimezone():%d %b %H:%M}".lstrip("0")
    except ValueError:
        return "unknown date"


def saved_timings() -> Iterator[tuple[Path, list[Run]]]:
    """Newest first."""
    for path in saved_files()[:_MOST_FILES]:
        with suppress(ReadError):  # opening that file tells what is wrong with it
            if runs := load_path(path).runs:
                yield path, runs


def reference_runs() -> list[Run]:
    folder = Path(str(files("sidebench_resources") / "references"))
    return [run for path in sorted(folder.glob(f"*{SUFFIX}")) for run in load_path(path).runs]


def so_far(runs: Sequence[Run]) -> str:
    """A headline for a timing that is under way; "" until it has all the rows of a score."""
    scored = [Standing(run, "now", score) for run in runs if (score := score_of(run))]
    if not scored:
        return ""
    leader = max(scored, key=lambda each: each.score.value)
    return f"{leader.name}, so far: {_figures(leader)}"


def conclude(runs: Sequence[Run], earlier: Sequence[Run], references: Sequence[Run]) -> Conclusion:
    """`earlier` has the newest first."""
    own = _best_first(_standings(runs, "now"))
    if not own:
        return _without_score(runs)
    leader, *others = own
    past, bundled = _standings(earlier, "earlier"), _standings(references, "reference")
    scaling = _scaling(own)
    sentences = [
        _parts(leader.score),
        "" if scaling else _against_others(leader, others),
        _against_earlier(leader, past),
        _against_references(leader, bundled),
        scaling,
        *_best_sizes(own),
        *crossovers(runs),
        *(f"{name_of(run)} has no score: {reason}." for run in runs if (reason := why_unscored(run))),
    ]
    ranking = _best_first([*own, *_worth_ranking(leader, past, own), *bundled])
    return Conclusion(f"{leader.name} scores {_figures(leader)}", list(filter(None, sentences)), ranking)


def _standings(runs: Iterable[Run], origin: Origin) -> list[Standing]:
    return [Standing(run, origin, score) for run in runs if (score := comparable_score(run))]


def _best_first(standings: Iterable[Standing]) -> list[Standing]:
    return sorted(standings, key=lambda each: -each.score.value)


def _worth_ranking(leader: Standing, past: list[Standing], own: list[Standing]) -> list[Standing]:
    """The leader's last and best runs, and the last of each set-up that was not timed now."""
    latest = {each.name: each for each in reversed(past)}
    rerun = {each.name for each in own} - {leader.name}
    kept = [each for name, each in latest.items() if name not in rerun]
    best = _best_first(each for each in past if each.name == leader.name)[:1]
    return kept + [each for each in best if each is not latest[leader.name]]


def _without_score(runs: Sequence[Run]) -> Conclusion:
    run = max(runs, key=_best_rate)
    name, reason, score = name_of(run), why_unscored(run), score_of(run)
    if score is None:
        rate = _best_rate(run)
        headline = f"{name} reaches up to {format_rate(rate)} GFLOP/s" if rate else f"{name} was timed"
        return Conclusion(headline, [f"There is no score: {reason}.", *crossovers(runs)], [])
    reached = f"{name} reached {format_rate(score.value)} GFLOP/s, which compares with no other run."
    if was_busy(run):
        headline, _, cause = reason.partition(": ")
        sentences = [f"{sentence(cause)}. {reached}", "Close what else is running, and time it again."]
        return Conclusion(f"No score: {headline}", sentences, [])
    return Conclusion(f"No score: {reason}", [reached], [])


def _best_rate(run: Run) -> float:
    """In GFLOP/s."""
    rates = (rate.value for each in run.measurements for rate in each.throughput if rate.unit == "flop/s")
    return max(rates, default=0.0) / 1e9


def _figures(standing: Standing) -> str:
    share = share_of_peak(standing.run, standing.score)
    return f"{format_rate(standing.score.value)} GFLOP/s" + (f", {share:.0%} of its peak" if share else "")


def _parts(score: Score) -> str:
    rates = listed([f"{name.lower()} {format_rate(rate)}" for name, rate in score.rates.items()])
    return f"That is the geometric mean of {rates} at {SCORED_POINTS:,} points ({score.interval})."


def _best_sizes(own: list[Standing]) -> Iterator[str]:
    for each in own:
        if best := at_best_size(each.run):
            yield f"At its best size, {best.points:,} points, {each.name} scores {best}."


def _against(score: Score, other: Score) -> str:
    """Words that go between the two names."""
    slower, faster = sorted([score, other], key=lambda each: each.value)
    factor = faster.value / slower.value
    overlap = slower.ends and faster.ends and slower.ends[1] >= faster.ends[0]
    if factor < _LEVEL:
        return "level with"
    if overlap:
        return "within the noise of"
    if faster is score:
        return f"{factor:.1f}× as fast as" if factor >= 1.5 else f"{factor - 1:.0%} ahead of"
    return f"{1 - 1 / factor:.0%} behind" if factor < 2 else f"{factor:.1f}× slower than"


def _scaling(own: list[Standing]) -> str:
    """For one back end at several thread counts."""
    threads = {int(text): each for each in own if (text := each.run.system.get("Threads", "")).isdecimal()}
    setups = {each.name.rpartition(", ")[0] for each in own}
    if len(threads) < max(len(own), 2) or len(setups) > 1:
        return ""
    fewest, most = min(threads), max(threads)
    gain = threads[most].score.value / threads[fewest].score.value
    return f"{most} threads are {gain:.2f}× as fast as {fewest}, where {most / fewest:.3g}× would be perfect."


def _against_others(leader: Standing, others: list[Standing]) -> str:
    gaps = [f"{_against(leader.score, each.score)} {each.name}" for each in others]
    return f"It is {listed(gaps, most=5)}." if gaps else ""


def _against_earlier(leader: Standing, past: list[Standing]) -> str:
    last = next((each for each in past if each.name == leader.name), None)
    if last is None:
        return ""
    return f"It is {_against(leader.score, last.score)} your last run, of {moment_of(last.run)}."


def _against_references(leader: Standing, references: list[Standing]) -> str:
    if not references:
        return ""
    value = leader.score.value
    nearest = min(references, key=lambda each: max(each.score.value / value, value / each.score.value))
    which = "the nearest reference" if len(references) > 1 else "the reference"
    return f"It is {_against(leader.score, nearest.score)} {which}, {nearest.name}."
