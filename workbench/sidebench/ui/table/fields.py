"""The table's own columns: each run has a value, and as many of the other figures as it can fill."""

from typing import Literal, NamedTuple

from sidebench.analysis.comparison import Section

Kind = Literal[
    "name", "unit", "value", "spread", "throughput", "ratio", "p",
    "reported-change", "reported-p", "reported-verdict",
]  # fmt: skip
REPORTED: tuple[Kind, ...] = ("reported-change", "reported-p", "reported-verdict")
CAPTIONS: dict[Kind, str] = {
    "name": "Benchmark",
    "unit": "Better",
    "value": "value",
    "spread": "±",
    "throughput": "throughput",
    "ratio": "ratio",
    "p": "p",
    "reported-change": "change",
    "reported-p": "p",
    "reported-verdict": "verdict",
}
# With more runs than these, the figure is left to the details, so that the runs fit side by side.
MOST_RUNS_WITH_SPREAD = 3
MOST_RUNS_WITH_THROUGHPUT = 1
SAMPLED_ROWS = 40


class Field(NamedTuple):
    kind: Kind
    column: int = -1  # of the section

    def sort_key(self, section: Section) -> str:
        """What View.sort calls this field."""
        return "name" if self.kind == "name" else f"{self.kind}:{section.columns[max(self.column, 0)].id}"


def sampled_rows(section: Section) -> range:
    return range(0, len(section.rows), len(section.rows) // SAMPLED_ROWS + 1)


def fields_of(section: Section) -> list[Field]:
    fields = [Field("name"), Field("unit")]
    for column in range(len(section.columns)):
        fields += [Field(kind, column) for kind in _kinds(section, column)]
    # What the files report comes last, so that it does not part the runs.
    return fields + [Field(kind, column) for column in section.reporting_columns for kind in REPORTED]


def _kinds(section: Section, column: int) -> list[Kind]:
    count = len(section.columns)
    rows = sampled_rows(section) if count <= MOST_RUNS_WITH_SPREAD else ()
    cells = [cell for row in rows if (cell := section.cell(row, column))]
    has_spread = any(cell.low is not None for cell in cells)
    has_throughput = count <= MOST_RUNS_WITH_THROUGHPUT and any(cell.throughput for cell in cells)
    wanted: dict[Kind, bool] = {
        "value": True,
        "spread": has_spread,
        "throughput": has_throughput,
        "ratio": column != section.baseline,
        "p": column != section.baseline and any(cell.p is not None for cell in cells),
    }
    return [kind for kind, is_wanted in wanted.items() if is_wanted]
