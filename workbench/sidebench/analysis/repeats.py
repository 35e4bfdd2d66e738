"""Runs that repeat one experiment: noticing them, and merging them into one column."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from sidebench.analysis.evidence import FEWEST_SAMPLES
from sidebench.analysis.matching import Entries, Entry, Key
from sidebench.results.model import Measurement, Run
from sidebench.results.units import parse_unit

# These say when and by whom a run was made, not on what.
_INCIDENTAL = {"date", "time", "timestamp", "user", "load"}


def same_machines(runs: Sequence[Run], entries: dict[str, Entries]) -> tuple[tuple[str, ...], ...]:
    """Runs of one file with one system description and rows in common.

    Separate files from one machine are usually a before and an after, so they are left alone.
    """
    groups: dict[object, list[str]] = defaultdict(list)
    for run in runs:
        system = frozenset(item for item in run.system.items() if item[0].casefold() not in _INCIDENTAL)
        group = groups[run.source, system, frozenset(each.workload for each in run.measurements)]
        if system and run.measurements and (not group or entries[group[0]].keys() & entries[run.id].keys()):
            group.append(run.id)
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)


def merge_repeats(runs: Sequence[Entries]) -> Entries:
    if len(runs) == 1:
        return runs[0]
    collected: dict[Key, list[Entry]] = defaultdict(list)
    for entries in runs:
        for key, entry in entries.items():
            collected[key].append(entry)
    return {key: _merged(repeats) for key, repeats in collected.items()}


def _merged(repeats: list[Entry]) -> Entry:
    failed = [entry for entry in repeats if entry.measurement.status in ("failed", "fail")]
    valued = [entry for entry in repeats if entry.measurement.value is not None]
    first = (valued or failed or repeats)[0]
    measurement, span = _averaged(valued) if len(valued) > 1 else (first.measurement, None)
    doubts = [entry.measurement.message for entry in valued]
    if len({entry.measurement.workload for entry in valued}) > 1:
        doubts.append("the repeats did not time the same workload")
    if failed and valued:
        doubts.append(f"{len(failed)} of {len(repeats)} repeats failed")
    if any(doubts):
        measurement = replace(measurement, message="; ".join(dict.fromkeys(filter(None, doubts))))
    directions = {entry.better for entry in repeats} - {None}
    return replace(
        first,
        measurement=measurement,
        sources=tuple(source for entry in repeats for source in entry.sources),
        better=directions.pop() if len(directions) == 1 else None,
        borrowed_unit=any(entry.borrowed_unit for entry in repeats),
        span=span,
    )


def _averaged(repeats: list[Entry]) -> tuple[Measurement, float | None]:
    """Their mean in the first one's unit, and how far the largest is above the smallest."""
    base = parse_unit(repeats[0].unit).factor
    parts = [(entry.measurement, parse_unit(entry.unit).factor / base) for entry in repeats]
    values = samples = [(part.value or 0) * factor for part, factor in parts]
    # Pooled samples would hide the drift between the repeats, so they serve only where these are too few.
    if len(parts) < FEWEST_SAMPLES and all(p.sampling == "runs" and len(p.samples) > 1 for p, _ in parts):
        samples = [sample * factor for part, factor in parts for sample in part.samples]
    workloads = sorted({part.workload for part, _ in parts})
    if len(workloads) > 1:
        workloads = [workload or "unknown" for workload in workloads]
    mean = replace(
        parts[0][0],
        value=sum(values) / len(values),
        samples=samples,
        sampling="runs",
        workload=" mixed with ".join(workloads),
        **dict.fromkeys(("count", "interval", "deviation", "extremes", "change")),
        throughput=[],
        outliers={},
    )
    return mean, max(values) / min(values) - 1 if min(values) > 0 else None
