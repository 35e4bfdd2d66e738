import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sidebench.present.clipboard import rows_as_markdown, rows_as_text
from sidebench.present.formats import render
from sidebench.present.markdown import COMMENT_LIMIT, escaped
from sidebench.results.text import printable
from tests.analysis.builders import measurement, run
from tests.present.samples import AWKWARD, comparison, named_everywhere, old_and_new

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def as_html(markdown):
    return PARSER.render(markdown).replace("\N{WORD JOINER}", "")


def as_text(name):
    return html.escape(printable(name).strip()).replace("&#x27;", "'")


def test_summary_and_changes_come_first_and_the_rest_is_folded():
    visible, folded, systems = render(old_and_new(), "markdown").split("<details>")
    assert "new: 1.26× against old" in visible
    rows = [line.split(" | ")[0][2:] for line in visible.splitlines() if line.startswith("| ")]
    assert rows[2:] == ["broken", "faster", "slower"]
    assert "2.001 ±1.0% (**0.50× worse**)" in visible
    assert "| steady |" in folded
    assert "| Processor | Alpha | Beta |" in systems


def test_a_large_comparison_fits_a_comment_and_says_what_it_left_out():
    runs = [
        run(
            name,
            *(measurement(f"a_long_benchmark_name/{row}", 1.0 + slow * (row == 1999)) for row in range(2000)),
        )
        for name, slow in (("old", 0), ("new", 1))
    ]
    text = render(comparison(*runs), "markdown")
    assert COMMENT_LIMIT * 0.9 < len(text) <= COMMENT_LIMIT
    assert "name/1999 |" in text.split("<details>")[0]
    listed = text.split("<details>")[1].count("a_long_benchmark_name")
    assert f"{2000 - listed:,} more would not fit" in text


@pytest.mark.parametrize("name", AWKWARD)
def test_names_stay_text(name):
    page = as_html(render(named_everywhere(name), "markdown"))
    assert f'<td style="text-align:left">{as_text(name)}</td>' in page
    assert not any(tag in page for tag in ("<img", "<a ", "<em>", "<code>", "<int>", "</script>", "\x1b"))


@given(st.text("a1 .)_*`\\|<>&#[]()!~-+=:@$;", min_size=1, max_size=12).filter(str.strip))
def test_any_punctuation_stays_text_in_a_list_and_in_a_table(text):
    assert f"<li>{as_text(text)}</li>" in as_html(f"- {escaped(text)}")
    assert f"<td>{as_text(text)}</td>" in as_html(f"| h |\n| - |\n| {escaped(text)} |")


def test_nobody_is_mentioned_and_nothing_is_linked():
    assert not any(part in escaped("@all #12 http://x.org www.x.org") for part in ("@a", "#1", "p:", "www."))


def test_chosen_rows_copy_as_spreadsheet_cells():
    (section,) = old_and_new().sections
    chosen = [index for index, row in enumerate(section.rows) if row.name in ("faster", "gone")]
    assert rows_as_text(section, chosen).splitlines() == [
        "Benchmark\tUnit\told\tnew\tnew ratio",
        "faster\t↓ s\t4.000\t1.000\t4.00×",
        "gone\t↓ s\t7.000\t–\t",
    ]
    assert rows_as_markdown(section, chosen).splitlines()[2:] == [
        "| faster | 4 s | 1 s (4.00×) |",
        "| gone | 7 s | – |",
        "",
        "<sub>a ratio above 1× is better than old; – not run</sub>",
    ]


@pytest.mark.parametrize("name", ["=1+1", '"=1+1"'])
def test_copied_names_are_not_formulas(name):
    (section,) = comparison(run("a", measurement(name, 1.0))).sections
    assert rows_as_text(section, [0]).splitlines()[1].startswith(f"'{name}\t")


def test_a_fall_to_zero_is_among_the_changes():
    runs = [run(str(rate), measurement("x", rate, unit="FPS", better="higher")) for rate in (60.0, 0.0)]
    assert "**Changes** (1)" in render(comparison(*runs), "markdown")
