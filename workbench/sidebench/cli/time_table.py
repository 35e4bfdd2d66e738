"""Timing runs as a table for the terminal."""

from collections.abc import Sequence

from sidebench.present.monospace import cell_width, left, right
from sidebench.results.model import Run
from sidebench.timing.crossover import crossover
from sidebench.timing.figures import lines_by_family, used_heads

_KEY = "Time is the median; its interval has at least 95% confidence unless marked. Outliers (out) are kept."


def render_timings(runs: Sequence[Run]) -> str:
    families = lines_by_family(runs)
    heads = used_heads(families)
    table = [{head: head for head in heads}, *(line.cells for lines in families.values() for line in lines)]
    widths = {head: max(cell_width(cells.get(head, "")) for cells in table) for head in heads}

    def row(cells: dict[str, str]) -> str:
        padded = ((left if head == "Run" else right)(cells.get(head, ""), widths[head]) for head in heads)
        return "  ".join(["", *padded]).rstrip()

    text = [*_systems(runs), "", row(table[0])]
    for family, lines in families.items():
        text += [": ".join(filter(None, [family, crossover(lines, runs)[0]]))]
        text += [row(line.cells) for line in lines]
    text += ["", _KEY] + [f"Speed is against {runs[0].name}: above 1× is faster."] * ("Speed" in heads)
    return "\n".join(text) + "\n"


def _systems(runs: Sequence[Run]) -> list[str]:
    """What all runs share, then what is each one's own."""
    shared = {
        name: value
        for name, value in runs[0].system.items()
        if all(r.system.get(name) == value for r in runs)
    }
    text = [f"{name}: {value}" for name, value in shared.items()]
    for run in runs if len(runs) > 1 else []:
        own = {name: value for name, value in run.system.items() if name not in shared and name != "Back end"}
        text += [run.name, *(f"  {name}: {value}" for name, value in own.items())]
    return text
