"""Counts false verdicts between real measurements of unchanged code, and prints a Markdown table.

The files are named TOOL-STATE-NUMBER.*, and consecutive numbers were measured one after the other.
"""

import argparse
import re
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

import sidebench

NOISE = Path(__file__).resolve().parents[2] / "shared" / "noise"
SLOWDOWN = 3
GATE = 5


def slowed(run: sidebench.Run, name: str) -> sidebench.Run:
    def scaled(each: sidebench.Measurement) -> sidebench.Measurement:
        return replace(each, value=each.value * SLOWDOWN, samples=[s * SLOWDOWN for s in each.samples])

    return replace(
        run, measurements=[scaled(m) if m.name == name and m.value else m for m in run.measurements]
    )


def verdicts(comparison: sidebench.ComparisonResult) -> dict[str, str]:
    records = comparison.to_records()
    return {r["name"]: r["verdict"] for r in records if r["counted"] and r["column"] != r["baseline"]}


def rates(pairs: list[tuple[sidebench.Run, sidebench.Run]], planted: int) -> str:
    """In each pair, `planted` of the rows take their turn at being the slow one."""
    false, found, failed = [], [], 0
    for turn, (old, new) in enumerate(pairs):
        comparison = sidebench.compare([old, new])
        called = verdicts(comparison)
        false += [verdict in ("better", "worse") for verdict in called.values()]
        failed += comparison.gate(GATE).outcome == "failed"
        for name in {list(called)[(turn + step * 7) % len(called)] for step in range(planted)}:
            found.append(verdicts(sidebench.compare([old, slowed(new, name)]))[name] == "worse")
    return f"{fmean(false):.1%} | {failed} of {len(pairs)} | {fmean(found):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=NOISE)
    groups: dict[str, dict[int, sidebench.Run]] = defaultdict(dict)
    for path in sorted(parser.parse_args().folder.iterdir()):
        if named := re.match(r"(\w+)-(\w+)-(\d+)\.", path.name):
            (groups[f"{named[1]}, {named[2]}"][int(named[3])],) = sidebench.read(path)
    figures = f"rows called changed | a {GATE}% gate fails | one row {SLOWDOWN}× slower is found"
    print(f"| files | consecutive: {figures} | any two: {figures} |\n|---|{'--:|' * 6}")
    for name, runs in groups.items():
        consecutive = [(runs[number], runs[number + 1]) for number in runs if number + 1 in runs]
        every = list(combinations(runs.values(), 2))
        print(f"| {name} | {rates(consecutive, 20)} | {rates(every, 1)} |", flush=True)


if __name__ == "__main__":
    main()
