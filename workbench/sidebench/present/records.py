"""A comparison as flat records, for data frames. The keys are a fixed interface: add, but never rename."""

from typing import Any

import numpy as np

from sidebench.analysis.comparison import Comparison


def records(comparison: Comparison) -> list[dict[str, Any]]:
    """A record for each result. A parameter has its own name as its key, unless that is taken."""
    found = []
    for section in comparison.sections:
        for position, index in np.argwhere(section.present).tolist():
            row, cell = section.rows[position], section.cell(position, index)
            assert cell
            record = {
                "name": row.name,
                "column": section.columns[index].name,
                "value": cell.value,
                "unit": row.unit,
                "ratio": cell.ratio,
                "verdict": cell.verdict,
                "p": cell.p,
                "low": cell.low,
                "high": cell.high,
                "n": len(cell.samples),
                "status": cell.status,
                "better": row.better,
                "baseline": section.columns[section.baseline].name,
                "family": row.family,
                "metric": row.metric,
                "counted": row.parent is None and row.metric is None,
                "run": row.run,
            }
            found.append((record, row.parameters))
    names = dict.fromkeys(name for _, parameters in found for name in parameters)
    keys = {name: f"parameter: {name}" if name in found[0][0] else name for name in names}
    return [record | {key: values.get(name) for name, key in keys.items()} for record, values in found]
