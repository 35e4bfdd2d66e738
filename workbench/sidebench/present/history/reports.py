"""Histories as JSON, as a terminal's table, as Markdown and as one HTML file."""

from collections.abc import Sequence
from math import exp, expm1
from typing import Any, Literal

import numpy as np

from sidebench.analysis.history.gate import HistoryGate
from sidebench.analysis.history.model import Benchmark, Change, History, Step
from sidebench.present import markdown
from sidebench.present.history import wording
from sidebench.present.history.wording import BenchmarkText, ChangeText, StepText, heads
from sidebench.present.json_report import json_text
from sidebench.present.terminal import Screen, cell_width, left
from sidebench.results.errors import ViewError
from sidebench.results.text import counted, printable

HistoryFormat = Literal["table", "json", "markdown", "html"]
HISTORY_FORMATS: tuple[HistoryFormat, ...] = ("table", "json", "markdown", "html")
_MOST_CHANGES, _MOST_BENCHMARKS = 20, 40  # in a terminal or a comment
_MOST_CHARTS = 6
_Object = dict[str, Any]


def render_history(
    histories: Sequence[History], format: str, gate: HistoryGate | None = None, screen: Screen | None = None
) -> str:
    match format:
        case "json":
            return json_text(history_content(histories, gate))
        case "table":
            return "\n".join(_terminal(each, screen or Screen(None, False)) for each in histories)
        case "markdown":
            blocks = [] if gate is None else _gate_blocks(gate)
            return "\n\n".join(blocks + [block for each in histories for block in _markdown(each)]) + "\n"
        case "html":
            return _html(histories, gate)
    raise ViewError(f"a history has no report {format!r}; choose from {', '.join(HISTORY_FORMATS)}")


def history_content(histories: Sequence[History], gate: HistoryGate | None = None) -> _Object:
    return {"histories": [_history(each) for each in histories], "gate": gate and gate_content(gate)}


def gate_content(gate: HistoryGate) -> _Object:
    findings = [finding._asdict() for finding in gate.findings]
    figures = {"percent": gate.percent, "judged": gate.judged, "unresolved": len(gate.unresolved)}
    return {"outcome": gate.outcome, "summary": gate.summary, **figures, "findings": findings}


def _history(history: History) -> _Object:
    shared = sorted((each for each in history.changes if each.shared), key=lambda change: change.lead.run)
    return {
        "name": history.name,
        "answer": wording.answer(history),
        "runs": [
            {
                "name": point.name,
                "date": point.runs[0].date or (point.moment and point.moment.isoformat()),
                "commit": point.commit or None,
                "subject": wording.subject(point) or None,
                "repeats": len(point.runs),
            }
            for point in history.points
        ],
        "series": [_series(each) for each in history.benchmarks],
        "shared_steps": [_shared(change) for change in shared if change.lead.until is None],
        "shared_creep": [_shared(change) for change in shared if change.lead.until is not None],
        "changes": [
            {
                "kind": "step" if change.lead.until is None else "creep",
                "run": change.lead.run,
                "shared": change.shared,
                "series": [] if change.shared else [step.benchmark.name for step in change.steps],
                "ratio": float(np.median([step.ratio for step in change.steps])),
                "in_effect": bool(change.weight),
            }
            for change in history.changes
        ],
    }


def _series(benchmark: Benchmark) -> _Object:
    return {
        "name": benchmark.name,
        "unit": benchmark.unit,
        "better": benchmark.better,
        "level": benchmark.present_level,
        "noise": expm1(benchmark.noise),
        "raw_noise": expm1(benchmark.raw_noise),
        "steps": [_step(step) for step in benchmark.steps if step.until is None],
        "creep": [_step(step) for step in benchmark.steps if step.until is not None],
    }


def _step(step: Step) -> _Object:
    return {
        "run": step.run,
        **({"range": [step.earliest, step.latest]} if step.until is None else {"until": step.until}),
        "ratio": step.ratio,
        "interval": [exp(-step.size - step.margin), exp(-step.size + step.margin)],
        "recovered": step.undone is not None and step.size > 0,
        "remaining": exp(-step.remaining),
    }


def _shared(change: Change) -> _Object:
    return _step(change.lead) | {"system": {name: list(pair) for name, pair in change.differences.items()}}


def _tables(history: History) -> list[tuple[list[str], list[Sequence[str]], str]]:
    """The heads and rows of each, without empty columns, and what they leave out."""
    changes = [wording.change_text(history, each) for each in history.changes[:_MOST_CHANGES]]
    rows = [wording.benchmark_text(history, each) for each in wording.by_interest(history)[:_MOST_BENCHMARKS]]
    tables: list[tuple[list[str], list[Sequence[str]], str]] = []
    for names, texts, more in (
        (heads(ChangeText), changes, counted(len(history.changes) - len(changes), "more change")),
        (heads(BenchmarkText), rows, counted(len(history.benchmarks) - len(rows), "more benchmark")),
    ):
        if used := [column for column in range(len(names)) if any(text[column] for text in texts)]:
            head, *body = ([row[column] for column in used] for row in (names, *texts))
            tables.append(
                (head, [*body], "" if more[0] == "0" else f"The HTML and JSON reports have {more}.")
            )
    return tables


def _terminal(history: History, screen: Screen) -> str:
    lines = screen.paragraph(printable(history.name), "dim", 0) if history.name else []
    lines += screen.paragraph(printable(wording.answer(history)), "bold", 0)
    lines += screen.paragraph(printable(wording.basis(history)), "dim", 0)
    for head, body, more in _tables(history):
        cells = [list(map(printable, row)) for row in (head, *body)]
        widths = [max(map(cell_width, column)) for column in zip(*cells, strict=True)]
        _narrow(widths, screen.width)
        rows = [
            "  ".join(left(_cut(text, width), width) for text, width in zip(row, widths, strict=True))
            for row in cells
        ]
        tones = [wording.tone(each) for each in history.changes] if head[0] == "Change" else [""] * len(body)
        lines += ["", screen.paint(rows[0].rstrip(), "bold"), "  ".join("─" * width for width in widths)]
        lines += [screen.paint(row.rstrip(), tone) for row, tone in zip(rows[1:], tones, strict=False)]
        lines += screen.paragraph(more, "dim", 0) if more else []
    return "\n".join(lines) + "\n"


def _narrow(widths: list[int], room: int | None) -> None:
    """The widest columns give way, which are those of names and subjects."""
    while room and sum(widths) + 2 * len(widths) > room and max(widths) > 20:
        widths[widths.index(max(widths))] -= 1


def _cut(text: str, width: int) -> str:
    """Prose loses its end. A name loses its middle, since names often differ only at their ends."""
    shown, kept = text, width
    while cell_width(shown) > width:
        kept -= 1
        tail = 0 if text.count(" ") > 2 else kept // 2
        shown = f"{text[: kept - tail]}…{text[len(text) - tail :]}"
    return shown


def _gate_blocks(gate: HistoryGate) -> list[str]:
    findings = markdown.bullets(finding.text for finding in gate.findings[:_MOST_BENCHMARKS])
    more = markdown.left_out(gate.findings, _MOST_BENCHMARKS)
    return list(filter(None, [f"**{markdown.escaped(gate.summary)}**", findings, more]))


def _markdown(history: History) -> list[str]:
    escaped = markdown.escaped
    blocks = [f"### {escaped(history.name or 'History')}", f"**{escaped(wording.answer(history))}**"]
    blocks.append(escaped(wording.basis(history)))
    for head, body, more in _tables(history):
        table = [
            markdown.grid(head, [":--"] * len(head), (map(escaped, row) for row in body)),
            *filter(None, [more]),
        ]
        blocks += (
            table
            if head[0] == "Change"
            else markdown.folded(f"All results ({len(history.benchmarks):,})", *table)
        )
    return blocks


def _html(histories: Sequence[History], gate: HistoryGate | None) -> str:
    from sidebench.present.charts.layout import ChartLayout
    from sidebench.present.charts.svg import inline_svg
    from sidebench.present.history.chart import history_figure, sparkline
    from sidebench.present.html_report import render_page

    def drawings(history: History, benchmarks: list[Benchmark]) -> dict[str, str]:
        ways = {"measured": False} | ({"without the runner": True} if history.runner else {})
        return {
            way: inline_svg(ChartLayout(history_figure(history, benchmarks, own)))
            for way, own in ways.items()
        }

    return render_page(
        "history.html",
        ["charts.js"],
        histories=histories,
        gate=gate,
        words=wording,
        heads={"change": heads(ChangeText), "step": heads(StepText), "benchmark": heads(BenchmarkText)},
        drawings=drawings,
        sparkline=sparkline,
        most_charts=_MOST_CHARTS,
    )
