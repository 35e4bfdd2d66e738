"""Any runs under any view give a comparison that loses nothing and that every report can show."""

import json
import math
import random
import re

import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.gate import check_gate
from sidebench.analysis.selection import SORT_KEYS
from sidebench.analysis.view import EVERY_ROW, Assumption, View
from sidebench.formats.load import load_bytes
from sidebench.present.formats import FORMATS, encoded, render
from sidebench.results.document import encode_document
from sidebench.results.identity import identified
from sidebench.results.model import Change, Interval, Throughput
from sidebench.results.units import parse_unit
from tests.analysis.builders import measurement, run

pytestmark = pytest.mark.filterwarnings("error")

ODD = [0.0, -1.0, 1e308, -1e308, 1e-320, 1e-160, 1e160, math.nan, math.inf]
NAMES = [
    "a/1",
    "a/2",
    "a/3",
    "a/k=x/1",
    "a/k=y/1",
    "a/1/b",
    "a/b/1",
    "b/a",
    "b::a",
    "b",
    "b #2",
    "<b>|\x1b",
    "=1",
]
UNITS = ["s", "s", "s", "ms", "h", "ps", "MB/s", "GiB/s", "ops/s", ""]


def any_measurement(dice):
    def number():
        return dice.choice(ODD) if dice.random() < 0.12 else dice.choice([1.0, 2.0, dice.uniform(0.5, 9)])

    options = {
        "unit": dice.choice(UNITS),
        "better": dice.choice(["higher", None]),
        "metric": dice.choice(["CPU time", "B/op"]),
        "status": dice.choice(["failed", "skipped", "pass", "fail", "series"]),
        "samples": [number() for _ in range(dice.choice([1, 2, 3, 5, 12, 30]))],
        "sampling": "process",
        "count": dice.choice([-1, 0, 1, 2, 10, 10**400]),
        "interval": Interval(number(), number(), dice.choice([0.95, 0.999, 0.0, 1 - 1e-16, 95.0])),
        "deviation": number(),
        "throughput": [Throughput(number(), "B/s")],
        "change": Change(dice.choice([None, -1.0, 1e308, 0.1]), verdict=dice.choice(["regressed", None])),
        "version": dice.choice("12"),
        "workload": dice.choice("vw"),
        "message": "a doubt",
        "parameters": dice.choice([{}, {"k": "z"}]),
    }
    often = ("unit", "samples", "deviation", "count")
    fields = {
        name: value for name, value in options.items() if dice.random() < (0.5 if name in often else 0.12)
    }
    return measurement(dice.choice(NAMES), number(), **fields)


def any_runs(dice):
    common = [any_measurement(dice) for _ in range(dice.randrange(6))]
    return identified(
        run(
            dice.choice(["old", "new", "x", "unit"]),
            *common,
            *(any_measurement(dice) for _ in range(dice.randrange(14))),
            source=dice.choice(["one.json", "two.json"]),
            date=dice.choice(["", "2024-01-01", "0001-01-01T00:00+14:00", "soon"]),
            system=dice.choice([{}, {"Processor": "p"}, {"Processor": "q"}]),
        )
        for _ in range(dice.randint(1, 5))
    )


def any_view(dice, runs):
    ids = [each.id for each in runs]
    options = {
        "columns": dice.choice(["k", "input"]),
        "families": dice.choice([("a", "b"), ("a/b", "b/a"), ("b",)]),
        "baselines": (dice.choice([*ids, "2", "y", "b"]),),
        "filter": dice.choice(["[[a]", "CPU", "none"]),
        "only_changes": True,
        "threshold": dice.choice([0.0, 50.0, 1e308]),
        "hidden": (dice.choice(ids),),
        "order": (dice.choice(ids),),
        "by_date": True,
        "label_by": dice.choice(["Processor", "auto"]),
        "repeats": (tuple(dice.sample(ids, min(len(ids), dice.randint(2, 3)))),),
        "subtotals": dice.choice(["k", "family"]),
        "common_rows": True,
        "sort": dice.choice(["name", *SORT_KEYS]) + dice.choice(["", "", f":{ids[0]}"]),
        "descending": True,
        "best_of": dice.choice(["k", "input"]),
        "only": dice.choice([{"k": "x"}, {"input": "1"}]),
        "search": dice.choice(["a 1", "CPU"]),
        "per": "price",
        "prices": {ids[0]: 3.0, ids[-1]: 1e300},
        "assumptions": {EVERY_ROW: Assumption("ms", "lower")},
    }
    return View(**{name: value for name, value in options.items() if dice.random() < 0.25})


def cells_of(comparison):
    return [
        (row, cell)
        for section in comparison.sections
        for index, row in enumerate(section.rows)
        for column in range(len(section.columns))
        if (cell := section.cell(index, column))
    ]


@pytest.fixture(params=range(4))
def cases(request):
    dice = random.Random(request.param)
    return [(runs := any_runs(dice), any_view(dice, runs)) for _ in range(15)]


def test_every_report_renders(cases):
    for runs, view in cases:
        comparer = Comparer(runs)
        comparison = comparer.compare(view)
        gate = check_gate(comparison, 5)
        reports = {
            format: render(comparison, format, width=60, systems=True, gate=gate) for format in FORMATS
        }
        assert not any(
            "\x1b" in text or re.search(r"(?<!value is )(?<!value is -)\b(nan|inf)\b", text)
            for text in reports.values()
        )
        ids = [row["id"] for section in json.loads(reports["json"])["sections"] for row in section["rows"]]
        assert len(set(ids)) == len(ids)
        for offer in (*comparer.hints(view), *comparer.ways(view)):
            assert all(section.answer for section in comparer.compare(offer.view).sections)


def test_each_measurement_is_in_exactly_one_cell(cases):
    for runs, view in cases:
        whole = view.changed(filter="", search="", only={}, best_of="", only_changes=False, families=())
        comparison = Comparer(runs).compare(whole)
        placed = [
            (owner.id, id(source)) for _, cell in cells_of(comparison) for owner, source in cell.sources
        ]
        shown = [label.run for label in comparison.runs if label.shown]
        wanted = {(each.id, id(source)) for each in shown for source in each.measurements}
        assert len(set(placed)) == len(placed)
        left_out = [c for section in comparison.sections for c in section.caveats if "are left out" in c]
        assert len(wanted) == len(placed) or left_out


def test_values_and_ratios_follow_from_the_files(cases):
    for runs, view in cases:
        for section in Comparer(runs).compare(view.changed(repeats=())).sections:
            for index, row in enumerate(section.rows):
                cells = [section.cell(index, column) for column in range(len(section.columns))]
                for cell in (cell for cell in cells if cell and cell.ratio):
                    base = cells[section.baseline]
                    sources = [each.sources[0][1] for each in (cell, base)]
                    own, other = (
                        math.log(each.value) + math.log(parse_unit(each.unit).factor) for each in sources
                    )
                    gain = own - other if row.better == "higher" else other - own
                    if all(each.unit for each in sources) and max(abs(own), abs(other)) < 300:
                        assert math.log(cell.ratio) == pytest.approx(gain, abs=1e-9)
                    assert cell.verdict != ("worse" if cell.ratio > 1 else "better")
                    assert cell.p is None or 0 <= cell.p <= 1
                    assert (cell.p is None) == (not cell.test)


def test_a_saved_comparison_reopens_as_it_was(cases):
    for runs, view in cases:
        loaded = load_bytes(encode_document(runs, view.to_stored()), "saved.sidebench")
        reopened = Comparer(loaded.runs).compare(View.from_stored(loaded.view))
        assert render(reopened, "json") == render(Comparer(runs).compare(view), "json")


def test_csv_reads_back_with_every_value(cases):
    for runs, view in cases:
        comparison = Comparer(runs).compare(view)
        values = sorted(cell.value for _, cell in cells_of(comparison) if cell.value is not None)
        if values:
            loaded = load_bytes(encoded(render(comparison, "csv"), "csv"), "export.csv")
            read = [each.value for one in loaded.runs for each in one.measurements if each.value is not None]
            assert sorted(read) == values
