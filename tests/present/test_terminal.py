import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from sidebench.present.formats import render
from sidebench.present.terminal import wrapped
from sidebench.results.text import printable
from tests.analysis.builders import load, measurement, run
from tests.present.samples import AWKWARD, comparison, named_everywhere, old_and_new


def line_of(name, text):
    return next(line.split() for line in text.splitlines()[1:] if line.lstrip().startswith(f"{name} "))


def test_a_row_shows_direction_unit_values_ratio_and_verdict():
    text = render(old_and_new(), "table")
    assert line_of("slower", text)[1:] == [
        "↓",
        "µs",
        "1.000",
        "±1.0%",
        "2.001",
        "±1.0%",
        "0.50×",
        "worse",
        "p<0.001",
    ]
    assert line_of("faster", text)[1:] == ["↓", "s", "4.000", "1.000", "4.00×"]
    assert line_of("gone", text)[3:] == ["7.000", "–"]
    assert line_of("added", text)[3:] == ["–", "9.000"]
    assert line_of("Geometric mean", text)[2:] == ["of", "3", "1.26×"]


def test_a_failure_has_its_cause_in_a_note():
    text = render(old_and_new(), "table")
    assert line_of("broken", text)[-2:] == ["failed", "[1]"]
    assert "\n[1] out of memory\n" in text


def test_a_lone_run_has_no_ratios_but_shows_what_its_file_reports(corpus):
    text = render(comparison(*load(corpus / "core", "pinn-criterion.txt")), "table")
    assert "×" not in text.partition("───")[2]
    assert "reported by the file" in text
    assert line_of("forward_pass_optimized/lffn_mlp_workspace/100000", text)[-3:-1] == [
        "+21,105%",
        "regressed",
    ]


def test_kinds_of_spread_are_told_apart():
    runs = [run("a", measurement("x", [1.0, 1.1, 1.2]), measurement("y", 1.0, deviation=0.25))]
    text = render(comparison(*runs), "table")
    assert line_of("y", text)[-1] == "±25.0%a"
    assert "±a one standard deviation; ±b range of the samples" in text


def test_another_workload_is_marked():
    runs = run("a", measurement("x", 1.0, workload="small")), run("b", measurement("x", 2.0))
    assert "[1] not like for like" in render(comparison(*runs), "table")


@pytest.mark.parametrize("width", [40, 60, 80, 132])
def test_many_columns_and_wide_names_fit_with_every_number_whole(width):
    names = ["行列の積" * 12, "x" * 150, "group/short/1", "group/short/2"]
    values = [[10_000 + 1_000 * column + row for row in range(4)] for column in range(12)]
    runs = [
        run(
            f"実行 {column} with a long name",
            *(measurement(n, v, unit="ops") for n, v in zip(names, row, strict=True)),
        )
        for column, row in enumerate(values)
    ]
    text = render(comparison(*runs), "table", width=width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert all(f"{value:,}" in text for row in values for value in row)


def test_wide_characters_keep_the_numbers_aligned():
    text = render(comparison(run("a", measurement("行列", 1.0), measurement("abcdef", 2.0))), "table")
    assert len({cell_len(line) for line in text.splitlines() if line.endswith(".000")}) == 1


@given(st.text("ab /·行", max_size=60), st.integers(6, 30))
def test_wrapping_loses_nothing(text, width):
    lines = wrapped(text, width, indent=2)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(cell_len(line.strip()) <= width for line in lines)


def test_colour_adds_nothing_but_colour():
    plain, coloured = (render(old_and_new(), "table", width=100, colour=on) for on in (False, True))
    assert "\x1b" not in plain
    assert "\x1b[31mworse" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured).split() == plain.split()


@pytest.mark.parametrize("name", AWKWARD)
def test_names_stay_text(name):
    text = render(named_everywhere(name), "table", systems=True)
    assert f"\n{printable(name)} " in text
    assert text.replace("\n", "").isprintable()


def test_systems_list_differences_first():
    text = render(old_and_new(), "table", systems=True)
    assert text.endswith("Processor\n    old: Alpha\n    new: Beta\nThe same in every run\n  OS: Linux\n")
