"""Runs that repeat one experiment: noticing them, and merging them into one column."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from sidebench.analysis.arrays import Coded, coded, distinct, groups
from sidebench.analysis.statistics import FEWEST_SAMPLES
from sidebench.analysis.table import Description, Table, status_array, value_array
from sidebench.results.model import Measurement, Run

# These say when and by whom a run was made, not on what.
_INCIDENTAL = {"date", "time", "timestamp", "user", "load"}
# How far the largest of a row's repeats may be above the smallest: in the typical row, and in any.
_CLOSE, _LOOSE = (0.05, 0.25), (0.25, 1.0)


def same_machines(runs: Sequence[Run], table: Table) -> tuple[tuple[str, ...], ...]:
    """Runs of one file with one system description, and rows in common that are not far apart.

    Separate files from one machine are usually a before and an after, so they are left alone.
    """
    found: dict[object, list[str]] = defaultdict(list)
    for run in runs:
        system = frozenset(item for item in run.system.items() if item[0].casefold() not in _INCIDENTAL)
        if not (system and run.measurements):
            continue
        entries = table.entries_of((run.id,))
        group = found[run.source, system, frozenset(table.workloads.codes[entries].tolist())]
        if not group or np.isin(table.key[entries], table.key[table.entries_of((group[0],))]).any():
            group.append(run.id)
    return tuple(tuple(group) for group in found.values() if len(group) > 1 and agree(table, group))


def agree(table: Table, runs: Sequence[str], closely: bool = False) -> bool:
    """Whether their results could be repeats: one machine also runs other flags and versions."""
    entries = np.concatenate([table.entries_of((run,)) for run in runs])
    entries = entries[(table.values[entries] > 0) & table.headlines[entries]]
    sizes = np.log(table.values[entries]) + np.log(table.factors[entries])
    firsts, rows = distinct(table.key[entries])
    least, most = sizes[firsts], sizes[firsts]
    np.minimum.at(least, rows, sizes)
    np.maximum.at(most, rows, sizes)
    spans = (most - least)[np.bincount(rows) > 1]
    typical, widest = np.log1p(_CLOSE if closely else _LOOSE)
    return not len(spans) or bool(np.sort(spans)[len(spans) // 2] <= typical and spans.max() <= widest)


def with_repeats(table: Table, repeats: Sequence[tuple[str, ...]]) -> Table:
    """The table with a further entry for each row of each group of runs."""
    if not repeats:
        return table
    size = len(table.measurements)
    parts: list[list[int]] = []
    ranges = dict(table.ranges)
    for runs in repeats:
        entries = np.concatenate([table.entries_of((run,)) for run in runs])
        start = size + len(parts)
        parts += [entries[row].tolist() for row in groups(distinct(table.key[entries])[1])]
        ranges[runs] = range(start, size + len(parts))
    merged = [_merged(table, entries) for entries in parts]
    measurements = [measurement for measurement, _ in merged]
    described, known = coded(description for _, description in merged), table.descriptions
    firsts = np.array([entries[0] for entries in parts], np.intp)
    return dataclasses.replace(
        table,
        measurements=table.measurements + measurements,
        descriptions=Coded(
            known.labels + described.labels, np.append(known.codes, described.codes + len(known.labels))
        ),
        key=np.append(table.key, table.key[firsts]),
        run=np.append(table.run, table.run[firsts]),
        values=np.append(table.values, value_array(measurements)),
        statuses=np.append(table.statuses, status_array(measurements)),
        ranges=ranges,
        parts=dict(enumerate(parts, size)),
    )


def repeat_span(table: Table, entry: int) -> float:
    """How far the largest of a merged entry's values is above the smallest; NaN without two above zero."""
    parts = [part for part in table.parts[entry] if table.measurements[part].value is not None]
    base = float(table.factors[entry])
    values = [float(table.values[part]) * (float(table.factors[part]) / base) for part in parts]
    return max(values) / min(values) - 1 if len(values) > 1 and min(values) > 0 else np.nan


def _merged(table: Table, entries: list[int]) -> tuple[Measurement, Description]:
    measurements = table.measurements
    failed = [entry for entry in entries if measurements[entry].status in ("failed", "fail")]
    valued = [entry for entry in entries if measurements[entry].value is not None]
    valued = [entry for entry in valued if not measurements[entry].void] or valued
    first = (valued or failed or entries)[0]
    measurement = measurements[first]
    if len(valued) > 1:
        base = float(table.factors[first])
        measurement = _averaged([(measurements[each], float(table.factors[each]) / base) for each in valued])
    doubts = [measurements[entry].message for entry in valued]
    if len({measurements[entry].workload for entry in valued}) > 1:
        doubts.append("the repeats did not time the same workload")
    if failed and valued:
        doubts.append(f"{len(failed)} of {len(entries)} repeats failed")
    if any(doubts):
        measurement = replace(measurement, message="; ".join(dict.fromkeys(filter(None, doubts))))
    descriptions = [table.descriptions[entry] for entry in entries]
    stated = {each.better for each in descriptions if not each.better_assumed} - {None}
    directions = stated or {each.better for each in descriptions} - {None}
    assumed = bool(directions) and not stated
    return measurement, replace(
        table.descriptions[first],
        better=directions.pop() if len(directions) == 1 else None,
        better_assumed=assumed,
        headline=any(each.headline for each in descriptions),
        workload=measurement.workload,
        borrowed_unit=any(table.borrowed_units[entry] for entry in entries),
    )


def _averaged(parts: list[tuple[Measurement, float]]) -> Measurement:
    """Their mean; each comes with its factor to the first one's unit."""
    values = samples = [(part.value or 0) * factor for part, factor in parts]
    invocations: tuple[int, ...] = ()
    # Pooled samples would hide the drift between the repeats, so they serve only where these are too few.
    if len(parts) < FEWEST_SAMPLES and all(len(part.samples) > 1 for part, _ in parts):
        samples = [sample * factor for part, factor in parts for sample in part.samples]
        if any(part.sampling == "process" for part, _ in parts):
            invocations = tuple(
                count for part, _ in parts for count in part.invocations or [len(part.samples)]
            )
    workloads = sorted({part.workload for part, _ in parts})
    if len(workloads) > 1:
        workloads = [workload or "unknown" for workload in workloads]
    return replace(
        parts[0][0],
        value=sum(values) / len(values),
        samples=samples,
        sampling="process" if invocations else "runs",
        workload=" mixed with ".join(workloads),
        **dict.fromkeys(("count", "interval", "deviation", "extremes", "change")),
        invocations=invocations,
        had_errors=any(part.had_errors for part, _ in parts),
        pairing="",
        throughput=[],
        outliers={},
    )
