"""What console logs share: benchmarks that come round again, captions, and tables drawn with bars."""

import re
from collections.abc import Iterable, Sequence

from sidebench.formats.reading import Reading
from sidebench.formats.values import lazy_regex
from sidebench.results.model import Measurement, Run, Sampling

_CARGO_PROGRAM = lazy_regex(r"Running (?:unittests |benches[/\\]).{0,500}?([\w.-]{1,200})-[0-9a-f]{16}\b")
_BAR = lazy_regex(r"(?<!\\)\|")
_LONGEST_CAPTION = 60


class RunSequence:
    """Cuts a log into runs wherever a benchmark comes round again."""

    def __init__(self, reading: Reading, tool: str) -> None:
        self.runs: list[Run] = []
        self._reading = reading
        self._tool = tool
        self._program = ""
        self._seen: set[tuple[str, str]] = set()

    def notice(self, line: str) -> None:
        """Follows which of cargo's bench programs is running: two of them may use one name in one run."""
        if started := _CARGO_PROGRAM.match(line):
            self._program = started[1]

    def add(self, measurement: Measurement, *side_figures: Measurement) -> None:
        self._reading.count(1 + len(side_figures))
        key = (self._program, measurement.name)
        if not self.runs or key in self._seen:
            self._seen.clear()
            name = numbered(self._reading.name, len(self.runs))
            self.runs.append(Run(name=name, format=self._tool, measurements=[]))
        self._seen.add(key)
        self.runs[-1].measurements += [measurement, *side_figures]


def runs_of_blocks(blocks: Iterable[Run], name: str, *, one_system: bool = False) -> list[Run]:
    """Like RunSequence, for whole tables that come named by their captions.

    A block that repeats a benchmark starts a run, and any other continues one. With `one_system`, a block
    from another system starts a run too. The captions name the runs if they tell all of them apart.
    """
    runs: list[Run] = []
    seen: set[str] = set()
    for block in blocks:
        if not (names := {each.name for each in block.measurements}):
            continue
        if runs and seen.isdisjoint(names) and not (one_system and block.system not in ({}, runs[-1].system)):
            runs[-1].measurements += block.measurements
            runs[-1].rivals = False
            seen |= names
        else:
            runs.append(block)
            seen = names
    if not len({run.name for run in runs if run.name}) == len(runs) > 1:
        for index, run in enumerate(runs):
            run.name = numbered(name, index)
    return runs


def numbered(name: str, index: int) -> str:
    """The first run keeps the plain name, and so its id, while the log grows."""
    return f"{name} ({index + 1})" if index else name


def caption_of(prose: Sequence[str]) -> str:
    """What the text above a block of results calls it: its last heading or label, or else its last line."""
    labels = [line for line in prose if line.startswith(("#", "**", "<summary")) or line.endswith(":")]
    short = [line for line in labels if len(line) <= _LONGEST_CAPTION]
    line = re.sub(r"</?\w+>", "", (short or labels or prose or [""])[-1][:1000])
    caption = " ".join(line.strip("#*_=-/>$:`. ").replace("`", "").split())
    return caption if len(caption) <= _LONGEST_CAPTION else caption[: _LONGEST_CAPTION - 1] + "…"


def sampling_of(invocations: Sequence[int]) -> tuple[Sampling, tuple[int, ...]]:
    """A measurement's `sampling` and `invocations`, from how many samples each process gave."""
    if max(invocations, default=1) == 1:
        return "runs", ()
    return "process", tuple(invocations) if len(invocations) > 1 else ()


def bar_cells(line: str) -> list[str]:
    """The cells of a stripped row of a Markdown table, with or without its outer bars."""
    inner = line.removeprefix("|").removesuffix("|")
    cells = [cell.replace("\\|", "|") for cell in _BAR.split(inner)] if "\\" in inner else inner.split("|")
    return list(map(str.strip, cells))
