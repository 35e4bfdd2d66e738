"""Rust's `#[bench]`, the bencher crate, and Criterion's `--output-format bencher`."""

import re

from sidebench.formats.logs import RunSequence
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, holds
from sidebench.formats.values import direction_of, lazy_regex, stored_figure
from sidebench.results.model import Measurement, Run, Throughput
from sidebench.results.names import split_name

TOOL = "libtest"

_NUMBER = r"(?:\d{1,3}(?:,\d{3})++|\d++)(?:\.\d++)?"
_FIGURES = lazy_regex(rf"bench: *+({_NUMBER}) ([\w/]++) \(\+/- *+({_NUMBER})\)(?: = ({_NUMBER}) MB/s)?")
# With --quiet, a letter for each test that came before stands at the start of the line.
_TEST = lazy_regex(r"[.iF]*+test (.+?) \.\.\.(.*)|[.iF]*?(\S++) --- (FAILED)")
_PROGRAM = lazy_regex(r"^ *running \d+ tests?", re.MULTILINE)


def _read(text: str, reading: Reading) -> list[Run]:
    sequence = RunSequence(reading, TOOL)
    # `cargo bench` runs no tests, so where one passed, a failure is a test's too.
    testing = iter([" ... ok" in output for output in _PROGRAM.split(text)])
    is_testing = next(testing)
    name = ""
    for number, line in reading.lines(text):
        rest = line
        # Other output can land between a name and its figures.
        if test := _TEST.match(line):
            name, rest = (test[1] or test[3]).strip(), (test[2] or test[4] or "").strip()
            if rest == "FAILED" and not is_testing:
                sequence.add(_failure(name))
            if rest in ("ok", "ignored", "FAILED") or rest.startswith("ignored,"):
                name = ""
        elif _PROGRAM.match(line):
            is_testing = next(testing, False)
        else:
            sequence.notice(line)
        if name and (figures := _FIGURES.search(rest)):
            sequence.add(_measurement(name, figures))
            name = ""
        elif rest.startswith("bench:"):
            reading.warn(number, f"skipped the damaged or cut-off result {quoted(line)}")
            name = ""
    return sequence.runs


def _failure(name: str) -> Measurement:
    family, parameters = split_name(name)
    return Measurement(
        name=name,
        family=family,
        parameters=parameters,
        unit="s",
        better="lower",
        value=None,
        message="the benchmark failed",
    )


def _measurement(name: str, figures: re.Match[str]) -> Measurement:
    value, unit = stored_figure(float(figures[1].replace(",", "")), figures[2])
    family, parameters = split_name(name)
    return Measurement(
        name=name,
        family=family,
        parameters=parameters,
        unit=unit,
        better=direction_of(figures[2]),
        value=value,
        sampling="process",
        throughput=[Throughput(float(figures[4].replace(",", "")) * 1e6, "B/s")] if figures[4] else [],
        # libtest prints a range here and Criterion a deviation, and the line does not say which.
        details={"+/-": f"{figures[3]} {figures[2]}"},
    )


FORMAT = Format(
    name=TOOL,
    logs=[Reader(holds("bench:", r"bench: *+\d[\d,.]*+ \S++ \(\+/-"), _read)],
    advice={'"type": "bench"': "this is libtest's JSON; run it without --format json"},
    magic=[("... bench: ", " ns/iter")],
)
