"""The Phoronix Test Suite's result file and its exports."""

import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from sidebench.formats.embedded_json import starts_as_json
from sidebench.formats.registry import Format, Reader, holds, lists
from sidebench.formats.values import as_mapping


def _later(module: str, function: str) -> Callable[..., Any]:
    """A function whose module is imported only when a file needs it."""
    return lambda *arguments: getattr(import_module(f"{__name__}.{module}"), function)(*arguments)


def _is_xml(text: str) -> object:
    tag = "<PhoronixTestSuite"
    return tag in text and not starts_as_json(text) and re.search(rf"{tag}[\s>/]", text)


def _is_json(content: object) -> bool:
    top = as_mapping(content)
    has_systems = "title" in top and lists(top.get("systems"), "hardware")
    return has_systems or lists(top.get("results"), "scale", "units", "display_format")


def _parts_and_logs(files: list[Path]) -> Iterator[Path]:
    """All that lies beside and below a composite.xml, which has it whole."""
    if results := {path.parent for path in files if path.name == "composite.xml"}:
        for path in files:
            if not results.isdisjoint(path.parents[1:] if path.name == "composite.xml" else path.parents):
                yield path


FORMAT = Format(
    name="Phoronix Test Suite",
    whole=[Reader(_is_xml, _later("records", "read_xml"))],
    json=[Reader(_is_json, _later("records", "read_json"))],
    logs=[Reader(holds("er Is Better", r"[<>] (?:Low|High)er Is Better"), _later("text", "read"))],
    exports=[
        Reader(_later("csv_exports", "is_raw"), _later("csv_exports", "read_raw")),
        Reader(_later("csv_exports", "is_summary"), _later("csv_exports", "read_summary")),
    ],
    claim=_parts_and_logs,
    advice=dict.fromkeys(
        ["Estimated Trial Run Count", "Started Run 1 @"],
        "this is what the Phoronix Test Suite prints while it runs; open the result's composite.xml,"
        " or export it with result-file-to-json",
    ),
    magic=[
        ("<PhoronixTestSuite>", "<Generated>"),
        ('"title"', '"last_modified"', '"systems"'),
        ('"title"', '"results"', '"test"', '"arguments"', '"units"'),
        ('"title"', '"results"', '"pts\\/', '"units"'),
        (" Is Better", " |="),
        ("Processor: ", ", Motherboard: ", ", Kernel: "),
    ],
)
