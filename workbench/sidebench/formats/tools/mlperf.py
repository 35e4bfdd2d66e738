"""MLPerf Inference: LoadGen's summaries, named by their place in a submission's folders."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sidebench.formats.gathering import folder_name, merged
from sidebench.formats.logs import RunSequence
from sidebench.formats.reading import Reading
from sidebench.formats.registry import Format, Reader, holds
from sidebench.formats.values import as_mapping, described, impersonal, joined, lazy_regex, to_number
from sidebench.results.model import Measurement, Run

TOOL = "MLPerf Inference"

_TITLE = "MLPerf Results Summary"
_SUMMARY = "mlperf_log_summary"
_SCENARIOS = {
    name.lower(): name for name in ("Offline", "Server", "Interactive", "SingleStream", "MultiStream")
}
_DIVISIONS = ("closed", "open", "network")
_NO_RESULT = lazy_regex(r"(?i)TEST\d\d.*|accuracy|ranging")  # audits and calibration, which look like results
# The first of these in a summary's first section is its result. Old Server runs have the scheduled rate.
_HEADLINES = [
    (r"(?:completed )?tokens per second(?: \(inferred\))?", "tok/s"),
    (r"(?:completed |scheduled )?samples per second", "samples/s"),
    (r"samples per query", "samples/query"),
    (r"[\d.]+th percentile latency \(ns\)", "ns"),
]
_SIDE_FIGURES = [
    (r"(?:completed )?samples per second", "samples/s", "samples"),
    (r"mean latency \(ns\)", "ns", "mean latency"),
    (r"99\.00 percentile latency \(ns\)", "ns", "p99 latency"),
    (r"early stopping [\d.]+th percentile estimate", "ns", "early stopping estimate"),
    (r"99\.00 percentile first token latency \(ns\)", "ns", "p99 time to first token"),
    (r"99\.00 percentile time (?:to|per) output token \(ns\)", "ns", "p99 time per output token"),
]

_Fields = dict[str, str]  # by label, in lower case


class _Place(NamedTuple):
    """DIVISION/SUBMITTER/results/SYSTEM/MODEL/SCENARIO/performance/run_1"""

    system: Path
    model: str
    scenario: str

    @property
    def submitter(self) -> Path | None:
        return self.system.parent.parent if self.system.parent.name == "results" else None


def _place_of(path: Path) -> _Place | None:
    for folder in path.parents[:3]:
        if scenario := _SCENARIOS.get(re.sub("[ _-]", "", folder.name.lower())):
            return _Place(folder.parent.parent, folder.parent.name, scenario)
        if not re.fullmatch(r"(?i)performance\w*|run_?\d+", folder.name):
            break
    return None


def _read(text: str, reading: Reading) -> list[Run]:
    place = _place_of(reading.path.absolute()) if reading.path else None
    if place:
        reading.name = place.system.name
    elif reading.path and reading.name == _SUMMARY:
        reading.name = folder_name(reading.path.parent)
    sequence = RunSequence(reading, TOOL)
    for line, first, whole in _summaries(text, reading):
        if "accuracy" in first.get("mode", "").lower():
            reading.warn(line, "skipped an accuracy run: its speed is no result")
        elif "result is" in first and (figures := _measurements(first, whole, place)):
            sequence.add(*figures)
        else:
            reading.warn(line, "skipped a summary that is damaged or cut off before its result")
    for run in sequence.runs:
        run.system, run.contender = _system(place, reading) if place else {}, True
    return sequence.runs


def _summaries(text: str, reading: Reading) -> Iterator[tuple[int, _Fields, _Fields]]:
    """Each summary's line, its first section, and all of it."""
    start, first, whole = 0, _Fields(), _Fields()
    is_first = True
    for number, line in reading.lines(text):
        if line.endswith(_TITLE):
            if start:
                yield start, first, whole
            start, first, whole, is_first = number, {}, {}, True
        elif line.endswith(("Additional Stats", "Test Parameters Used")):
            is_first = False
        elif ":" in line and len(whole) < 200:
            label, _, value = line.rpartition(":")
            whole.setdefault(label := " ".join(label.strip("* ").lower().split()), value.strip())
            if is_first:
                first.setdefault(label, value.strip())
    if start:
        yield start, first, whole


def _figure(fields: _Fields, pattern: str) -> tuple[str, float] | None:
    figures = ((label, to_number(value)) for label, value in fields.items() if re.fullmatch(pattern, label))
    return next(((label, number) for label, number in figures if number is not None), None)


def _measurements(first: _Fields, whole: _Fields, place: _Place | None) -> list[Measurement]:
    headlines = ((found, unit) for pattern, unit in _HEADLINES if (found := _figure(first, pattern)))
    if not (headline := next(headlines, None)) or first["result is"] not in ("VALID", "INVALID"):
        return []
    (label, value), unit = headline
    # A file in the folder Interactive says Server.
    scenario = place.scenario if place else first.get("scenario", "").replace(" ", "") or "MLPerf"
    family, parameters = (place.model, {"scenario": scenario}) if place else (scenario, {})

    def measurement(value: float, unit: str, metric: str | None, message: str = "") -> Measurement:
        return Measurement(
            name=f"{family}/{scenario}" if parameters else family,
            family=family,
            parameters=parameters,
            metric=metric,
            unit="s" if unit == "ns" else unit,
            better="lower" if unit == "ns" else "higher",
            value=value / 1e9 if unit == "ns" else value,
            void=bool(message),
            message=message,
            details={} if metric else {"Result": label},
        )

    if first["result is"] == "INVALID":
        unmet = [key.removesuffix(" satisfied") for key, answer in first.items() if answer.upper() == "NO"]
        causes = f" (not met: {', '.join(unmet)})" if unmet else ""
        return [measurement(value, unit, None, f"LoadGen calls the result INVALID{causes}")]
    measurements = [measurement(value, unit, None)]
    for pattern, side_unit, metric in _SIDE_FIGURES:
        is_queueing = side_unit == "ns" and scenario == "Offline"
        if (side := _figure(whole, pattern)) and side[0] != label and not is_queueing:
            measurements.append(measurement(side[1], side_unit, metric))
    return measurements


def _system(place: _Place, reading: Reading) -> dict[str, str]:
    if not (submitter := place.submitter):
        return {}
    stated = as_mapping(reading.disk.sibling(submitter / "systems" / f"{place.system.name}.json"))
    accelerator, count = stated.get("accelerator_model_name"), stated.get("accelerators_per_node")
    has_accelerator = accelerator not in (None, "", "N/A") and str(count) != "0"
    fields = {
        "Submitter": submitter.name,
        "Division": submitter.parent.name if submitter.parent.name in _DIVISIONS else None,
        "System": stated.get("system_name"),
        "Graphics": joined(count and f"{count} x", accelerator) if has_accelerator else None,
        "Nodes": stated.get("number_of_nodes"),
        "Processor": stated.get("host_processor_model_name"),
        "Memory": stated.get("host_memory_capacity"),
        "OS": stated.get("operating_system"),
        "Framework": stated.get("framework"),
    }
    return {key: impersonal(value) for key, value in described(fields).items()}


def _all_but_results(files: list[Path]) -> list[Path]:
    """A submission's code, logs, audits and descriptions of systems."""
    summaries = [path for path in files if path.name.startswith(_SUMMARY)]
    results = {path for path in summaries if not any(map(_NO_RESULT.fullmatch, path.parts[-4:-1]))}
    if not results:
        return []
    submissions = set()
    for place in filter(None, (_place_of(path.absolute()) for path in results)):
        top = place.submitter or place.system
        submissions.add(top.parent.parent if top.parent.name in _DIVISIONS else top)
    return [
        path
        for path in files
        if path not in results
        and (
            path.name.startswith("mlperf_log_")
            or path.suffix == ".conf"
            or not submissions.isdisjoint(path.absolute().parents)
        )
    ]


def _by_system(runs: list[Run], folder: Path) -> list[Run]:
    systems: dict[object, list[Run]] = defaultdict(list)
    for index, run in enumerate(runs):
        place = _place_of(Path(run.source).absolute())
        systems[place.system if place else index].append(run)
    labels = [key for key in ("Submitter", "Division") if len({run.system.get(key) for run in runs}) > 1]
    return [
        merged(parts, joined(*(parts[0].system.get(key) for key in labels), parts[0].name))
        for parts in systems.values()
    ]


FORMAT = Format(
    name=TOOL,
    logs=[Reader(holds(_TITLE, rf"{_TITLE}\s++=+\s++SUT name|{_TITLE}(?s:.{{0,300}})Scenario *:"), _read)],
    claim=_all_but_results,
    gather=_by_system,
    advice={":::MLLOG": f"this is MLPerf's detailed log; open {_SUMMARY}.txt, or the submission's folder"},
    magic=[(_TITLE, "SUT name", "Result is")],
)
