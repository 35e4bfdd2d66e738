"""Everything in the golden files is still there. New fields, columns and lines are allowed."""

import csv
import io
import json
import sys

import pytest

import sidebench_kernels
from tests.golden.record import EXPECTED, GOLDENS, INPUTS

SENTENCES = ("summary", "caveats")


def in_order(released, today):
    """The released lines that today's lack, or hold in another order."""
    lost, position = [], 0
    for line in released:
        if line in today[position:]:
            position = today.index(line, position) + 1
        else:
            lost.append(line)
    return lost


def losses(released, today, path=""):
    """Where decoded JSON has lost or changed something."""
    if isinstance(released, dict) and isinstance(today, dict):
        for name, value in released.items():
            yield from losses(value, today[name], f"{path}.{name}") if name in today else [f"{path}.{name}"]
    elif isinstance(released, list) and isinstance(today, list) and path.endswith(SENTENCES):
        yield from (f"{path}: {sentence}" for sentence in in_order(released, today))
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, pair in enumerate(zip(released, today, strict=True)):
            yield from losses(*pair, f"{path}[{index}]")
    elif isinstance(released, float) and isinstance(today, float):
        if today != pytest.approx(released, rel=1e-9, abs=0):
            yield f"{path}: {released!r} became {today!r}"
    elif released != today or type(released) is not type(today):
        yield f"{path}: {released!r} became {today!r}"


def csv_cells(text):
    def decoded(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    rows = csv.DictReader(io.StringIO(text))
    return [{name: decoded(cell) for name, cell in row.items()} for row in rows]


@pytest.mark.parametrize("name", GOLDENS)
def test_the_released_output_is_kept(name):
    released, today = (EXPECTED / name).read_bytes().decode(), GOLDENS[name]()
    if name.endswith(".json"):
        assert list(losses(json.loads(released), json.loads(today))) == []
    elif name.endswith(".csv"):
        assert today.startswith(released.splitlines()[0])
        assert list(losses(csv_cells(released), csv_cells(today))) == []
    else:
        if sys.platform == "win32" and name == "saved-view.txt":  # its hint is quoted for cmd
            released = released.replace("'", '"')
        assert in_order(released.splitlines(), today.splitlines()) == [], today


def test_the_saved_view_has_all_18_fields_and_keeps_them():
    stored = json.loads((INPUTS / "saved-view.sidebench").read_bytes())["view"]
    assert len(stored) == 18
    assert json.loads(GOLDENS["document.json"]())["view"] == stored


def test_every_exported_kernel_name_resolves():
    names = json.loads((EXPECTED / "kernel-exports.json").read_bytes())
    assert [getattr(sidebench_kernels, name).__name__ for name in names] == list(names)


@pytest.mark.parametrize(
    "today", [{"b": [1.0]}, {"a": []}, {"a": [1.001]}, {"a": [None]}, {"a": [1.0, 1.0]}, {"a": ["1.0"]}]
)
def test_a_renamed_field_or_another_value_is_noticed(today):
    assert list(losses({"a": [1.0]}, today))
    assert not list(losses({"a": [1.0]}, {"a": [1.0], "new": today}))
