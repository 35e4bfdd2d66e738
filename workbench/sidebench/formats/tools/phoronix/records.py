"""composite.xml, the suite's own result file, and all three generations of `result-file-to-json`."""

import json
from typing import Any
from xml.etree.ElementTree import Element

from msgspec import Struct

from sidebench.formats.embedded_json import check_density
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.tools.phoronix.results import DIRECTIONS, Results, Test, system_fields, trial_fields
from sidebench.formats.values import as_mapping, mean
from sidebench.formats.xml_sections import xml_sections
from sidebench.results.errors import ReadError
from sidebench.results.model import Run

Text = str | int | float | None  # PHP writes text that looks like a number as one


def read_xml(text: str, reading: Reading) -> list[Run]:
    results = Results(reading)
    notes: list[str] = []
    for index, section in enumerate(xml_sections(text, "PhoronixTestSuite", reading)):
        if section.tag == "Generated":
            notes = [_child(section, "Title"), _child(section, "Description")]
        elif section.tag == "System":
            _describe(results, section)
        elif section.tag == "Result":
            _add_result(results, section, f"element {index + 1}")
        elif section.tag == "Benchmark":
            raise ReadError(
                "this is the Phoronix Test Suite's layout from before 2011, which is not supported"
            )
        elif section.tag in ("TestInformation", "SuiteInformation"):
            raise ReadError("this is the definition of a Phoronix test or suite, not a result")
    return results.runs(*notes)


def _child(element: Element, tag: str) -> str:
    return element.findtext(tag, "").strip()


def _extras(element: Element) -> dict[str, Any]:
    """What PTS has no elements for. A result is whole without it."""
    text = _child(element, "JSON")
    check_density(text)
    try:
        return as_mapping(json.loads(text)) if text else {}
    except (ValueError, RecursionError):
        return {}


def _describe(results: Results, system: Element) -> None:
    results.describe(
        _child(system, "Identifier"),
        system_fields(_child(system, "Hardware")) | system_fields(_child(system, "Software")),
        _child(system, "TimeStamp"),
        data=_extras(system),
        client_version=_child(system, "TestClientVersion"),
        notes=_child(system, "Notes"),
    )


def _add_result(results: Results, result: Element, place: str) -> None:
    results.start(
        Test(
            title=_child(result, "Title") or _child(result, "Identifier"),
            description=_child(result, "Description"),
            unit=_child(result, "Scale"),
            better=DIRECTIONS.get(_child(result, "Proportion").casefold()),
            version=_child(result, "AppVersion"),
            profile=_child(result, "Identifier"),
            arguments=_child(result, "Arguments"),
            display=_child(result, "DisplayFormat") or "BAR_GRAPH",
            annotation=_child(result, "Annotation"),
        )
    )
    for entry in result.iter("Entry"):
        extras = _extras(entry)
        lows, highs = (str(extras.get(key, "")) for key in ("min-result", "max-result"))
        fields = trial_fields(_child(entry, "RawString"), lows, highs)
        message = str(extras.get("error") or "")
        results.add(_child(entry, "Identifier"), _child(entry, "Value"), place, message=message, **fields)


class _Result(Struct, gc=False):
    results: dict[str, Any] | list[Any] = {}
    identifier: str | None = None
    test: str | None = None  # the identifier, until 10.6
    title: Text = None
    app_version: Text = None
    arguments: Text = None  # really the description, until 10.6
    description: Text = None
    scale: Text = None
    units: Text = None  # the scale, until 10.6
    proportion: str = ""
    display_format: str = ""
    annotation: Text = None


class _Entry(Struct, gc=False):
    value: float | str | None = None
    raw_values: list[float | str] = []
    all_results: str | None = None
    min_result: list[float | str] | str = []
    max_result: list[float | str] | str = []
    details: Any = None


def read_json(content: dict[str, Any], reading: Reading) -> list[Run]:
    keyed = _by_name(content.get("results"))
    results = Results(reading)
    for name, stated in _by_name(content.get("systems")).items():
        system = as_mapping(stated)
        fields = as_mapping(system.get("hardware")) | as_mapping(system.get("software"))
        extras = {key: system.get(key) for key in ("data", "client_version", "notes")}
        results.describe(name, fields, system.get("timestamp"), **extras)
    # Until 8.6 a result's key is all that names it.
    stated = [{"test": key} | result if _is_oldest(result) else result for key, result in keyed.items()]
    for result in reading.records(stated, _Result, "result"):
        results.start(test := _test(result))
        place = f"result {quoted(test.name)}"
        for name, entry in _by_name(result.results).items():
            if checked := reading.record(entry or {}, _Entry, place):
                _add_entry(results, name, checked, place)
    return results.runs(_text(content.get("title")), _text(content.get("description")))


def _is_oldest(result: object) -> bool:
    return isinstance(result, dict) and "units" in result


def _by_name(value: object) -> dict[str, Any]:
    """PHP writes a map whose keys are 0, 1, 2 as a list."""
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    return as_mapping(value)


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _test(result: _Result) -> Test:
    if result.title is None:
        profile = result.test or result.identifier or ""
        return Test(profile, _text(result.arguments), _text(result.units or result.scale), profile=profile)
    return Test(
        title=_text(result.title),
        description=_text(result.description),
        unit=_text(result.scale),
        better=DIRECTIONS.get(result.proportion.casefold()),
        version=_text(result.app_version),
        profile=result.identifier or "",
        arguments=_text(result.arguments),
        display=result.display_format,
        annotation=_text(result.annotation),
    )


def _add_entry(results: Results, system: str, entry: _Entry, place: str) -> None:
    fields = trial_fields(entry.raw_values or entry.all_results or "", entry.min_result, entry.max_result)
    if entry.details and (error := as_mapping(entry.details).get("error")):
        fields["message"] = str(error)
    value = entry.value
    if value is None:  # the export drops a zero, and keeps its trials
        value = mean(fields["samples"]) if fields.get("samples") else ""
    results.add(system, value, place, **fields)
