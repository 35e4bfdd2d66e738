"""A comparison for scripts. The field names are a fixed interface: add, but never rename."""

import json
import re
from math import isfinite
from typing import Any

import msgspec

from sidebench.analysis.comparison import Cell, Column, Comparison, Mean, Row, RunLabel, Section
from sidebench.analysis.gate import Gate
from sidebench.analysis.systems import system_fields
from sidebench.results.model import Change

_Object = dict[str, Any]


def json_content(comparison: Comparison, gate: Gate | None = None) -> _Object:
    """What the JSON report holds, as plain lists and dicts."""
    shown = [label for label in comparison.runs if label.shown]
    fields = system_fields([label.run for label in shown])
    return {
        "sections": [_section(section) for section in comparison.sections],
        "runs": [_run(label) for label in shown],
        "system_differences": [field.name for field in fields if field.differs],
        "title": comparison.title,
        "threshold": comparison.view.threshold,
        "gate": gate_object(gate) if gate else None,
    }


def render_json(comparison: Comparison, gate: Gate | None) -> str:
    return json_text(json_content(comparison, gate))


def json_text(content: _Object) -> str:
    # json copes with a file name that is not valid Unicode; msgspec indents many times faster.
    compact = json.dumps(content, allow_nan=False, ensure_ascii=False).encode(errors="replace")
    text = msgspec.json.format(compact).decode()
    # Escapes suit any stream, and keep control characters from a terminal.
    return re.sub(r"[^\n -~]+", lambda found: json.dumps(found[0])[1:-1], text) + "\n"


def _number(value: float | None) -> float | None:
    return value if value is not None and isfinite(value) else None


def _run(label: RunLabel) -> _Object:
    run = label.run
    return {
        "id": run.id,
        "name": label.name,
        "source": run.source,
        "format": run.format,
        "date": run.date or None,
        "system": dict(run.system),
    }


def _section(section: Section) -> _Object:
    section.require_grid()
    return {
        "id": section.id,
        "title": section.title,
        "answer": f"{section.answer}. {section.basis}".rstrip(),
        "ranking": [
            {"column": rank.column, "name": section.columns[rank.column].name, "score": rank.score}
            for rank in section.ranking
        ],
        "baseline": section.baseline,
        "summary": list(section.summary),
        "caveats": list(section.caveats),
        "columns": [_column(column) for column in section.columns],
        "metrics": list(map(_mean, section.metrics)),
        "subtotals": list(map(_mean, section.subtotals)),
        "highlights": [
            {"row": top.row.id, "column": top.column, "ratio": _number(top.ratio), "verdict": top.verdict}
            for top in section.highlights
        ],
        "total_rows": section.total_rows,
        "rows": list(map(_row, section.rows, section.cells(range(len(section.rows))))),
    }


def _mean(mean: Mean) -> _Object:
    return {"label": mean.label, "geomeans": list(map(_number, mean.geomeans)), "shared": list(mean.counts)}


def _column(column: Column) -> _Object:
    return {
        "id": column.id,
        "name": column.name,
        "hardware": column.hardware,
        "runs": [run.id for run in column.runs],
        "geomean": _number(column.geomean),
        "shared": column.shared,
        "wins": column.wins,
        "losses": column.losses,
        "price": column.price,
        "watts": column.watts,
    }


def _row(row: Row, cells: list[Cell | None]) -> _Object:
    return {
        "id": row.id,
        "name": row.name,
        "family": row.family,
        "parameters": dict(row.parameters),
        "metric": row.metric,
        "headline": row.headline,
        "parent": row.parent,
        "note": row.note,
        "run": row.run,
        "unit": row.unit,
        "better": row.better,
        "cells": [_cell(cell) if cell else None for cell in cells],
    }


def _cell(cell: Cell) -> _Object:
    spread = {"kind": cell.spread, "low": _number(cell.low), "high": _number(cell.high)}
    return {
        "value": _number(cell.value),
        "ratio": _number(cell.ratio),
        "ratio_interval": list(map(_number, cell.ratio_interval)) if cell.ratio_interval else None,
        "p": _number(cell.p),
        "verdict": cell.verdict,
        "changed": cell.changed,
        "reason": cell.reason,
        "test": cell.test or None,
        "significant": cell.significant,
        "like_for_like": cell.like_for_like,
        "chosen": cell.chosen or None,
        "status": cell.status,
        "message": cell.message,
        "n": len(cell.samples),
        "spread": None if cell.low is None else spread,
        "throughput": [{"value": _number(rate.value), "unit": rate.unit} for rate in cell.throughput],
        "reported": _reported(cell.reported) if cell.reported else None,
    }


def _reported(change: Change) -> _Object:
    return {
        "change": change.estimate,
        "low": change.low,
        "high": change.high,
        "p": change.p,
        "verdict": change.verdict,
    }


def gate_object(gate: Gate) -> _Object:
    findings = [
        {
            "kind": finding.kind,
            "row": finding.row.id,
            "name": finding.name,
            "column": finding.column.name,
            "detail": finding.detail,
            "trips": finding.trips,
        }
        for finding in gate.findings
    ]
    return {
        "outcome": gate.outcome,
        "summary": gate.summary,
        "percent": gate.percent,
        "judged": gate.judged,
        "baselines": list(gate.baselines),
        "omissions": list(gate.omissions),
        "unresolved": len(gate.unresolved),
        "findings": findings,
    }
