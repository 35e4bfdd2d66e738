"""`result-file-to-text` and `show-result`, with or without their line breaks."""

import re
from collections import deque

from sidebench.formats.reading import Reading, quoted
from sidebench.formats.tools.phoronix.results import (
    DIRECTIONS,
    VERSION,
    Results,
    Test,
    split_version,
    system_fields,
)
from sidebench.formats.values import lazy_regex
from sidebench.results.model import Direction, Run

_ANCHOR = lazy_regex(r"(?:> (Higher)|< (Lower)) Is Better")
_READING = r"-?[\d.]++"
# What follows a system's name: dots, then a value with its bar, a sensor's summary or a verdict.
_ROW_END = lazy_regex(
    r" \.++ ++(?:"
    r"(?P<value>[^\s|]++) *+\|=*+"
    rf"|MIN: *+(?P<min>{_READING})[ /]++AVG: *+(?P<mean>{_READING})[ /]++MAX: *+(?P<max>{_READING})"
    r"(?: ++\|[-#X.*| ]*+)?"
    r"|(?P<verdict>(?:PASS|FAIL)(?:,(?:PASS|FAIL))*+)\b"
    r")"
)
_SYSTEM_LINE = lazy_regex(r"(?:Processor|Motherboard|Memory|OS|Kernel): ")
_DAMAGED_ROW = lazy_regex(r" \.{2,}+(?: |$)| \. | \.$|\|=")
_DECORATION = lazy_regex(r"[-|#X.*= ]++|```.*")
_PROMPT = lazy_regex(r".*\([Yy]/[Nn]\): ")

# For text that has lost its line breaks.
_LONGEST = 400  # characters of a heading or a name
_MARK = lazy_regex(f" {_ANCHOR.pattern}|{_ROW_END.pattern}")
_SYSTEM = ": Processor: "
_VERSION = lazy_regex(rf" ({VERSION})(?= |$)")
_RATE = r"(?: (?:/|[Pp]er) [^\s:]+)"
# Units of several words. A word after a colon is an option's value, and never starts one.
_LONG_UNITS = (
    r"Test Pass / Fail|Real C/S|Figure Of Merit|Geometric Mean|Activity Level|Render Ratio|Throughput FoM"
    r"|(?:Inference Time Cost|Latency) \(ms\)|Major Kernels Total Rate|Queries Per Minute, Geo Mean"
    r"|(?:\d\dp Latency|Frame Time|Hydro Cycle Time|Time To First Token"
    r"|Prompt Processing|Token Generation) - \S+"
    r"|(?:usec|us|ms|Seconds|Milliseconds|Microseconds)(?:, | - | \()[\w .%]+\)?"
    r"|(?:Benchmark|Composite|Final|Global|Overall|CPU|RAM|\w+[Mm]ark|\w+bench) Score|(?:bfs|sssp) \w+_TEPS"
    r"|(?:Total|Average|Bogo|Million|Billion|Mega|Giga|M|New|Test|CG|UE|eNb|output|total) "
    rf"(?:(?:Grid |Site )?[^\s:]+{_RATE}+|[^\s:]+/[^\s:]+|FPS|IOPS|Mflops)"
)
_UNIT = lazy_regex(rf"(?<= )(?:(?<!: )(?:{_LONG_UNITS})|[^\s:]+{_RATE}*)$")
# Without a version nothing marks where a title ends, so descriptions' usual first words must be known.
_FIRST_KEY = lazy_regex(
    r" (?:(?:Batch|Record|File|Block|Array|Data|Test|Build|Compression|Encoder|Video|Blend|Scaling"
    r"|Thread|Number|Computational|Communication|Problem|Concurrent|Input|Load|OpenCL|Neural|Disk|Sub) )?"
    r"[^\s:]+(?=: )"
    r"| Time To | Total (?:Benchmark )?Time"
)
# The shapes of the software values that can come last, and so run into the next name or heading.
_LAST_VALUE = lazy_regex(
    r"Oracle \S+|VMware(?: \d\S*)?|Xen(?: HVM| PV)?(?: domU)?(?: \d\S*)?|\S+(?: \([^)]*\))?"
)


def read(text: str, reading: Reading) -> list[Run]:
    anchors = text.count(" Is Better")
    if "\n" not in text.strip() or 2 * len(re.findall(r" Is Better[ \t]*+(?:\n|\Z)", text)) <= anchors:
        return _read_collapsed(text, reading)
    page = _Page(reading)
    for number, line in reading.lines(text):
        page.take(number, line)
    return page.finish()


class _Page:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._results = Results(reading)
        self._pending: deque[tuple[int, str]] = deque(maxlen=3)  # lines whose meaning the next will settle
        self._notes: list[str] = []
        self._system = ""
        self._in_test = False

    def take(self, number: int, line: str) -> None:
        if anchor := _ANCHOR.search(line):
            better = DIRECTIONS[(anchor[1] or anchor[2]).lower()]
            self._start_test(number, line[: anchor.start()].strip(), better)
        elif row := _ROW_END.search(line):
            if len(self._pending) > 1:  # a test without a direction has only a unit above its rows
                self._start_test(*self._pending.pop(), None)
            self._take_row(number, line, row)
        elif _DECORATION.fullmatch(line) or (_SYSTEM_LINE.match(line) and self._take_system(line)):
            pass
        elif self._in_test and not self._pending and _DAMAGED_ROW.search(line):
            self._reading.skip_row(number, line)
        else:
            self._pending.append((number, line))

    def finish(self) -> list[Run]:
        return self._results.runs(*self._notes)

    def _take_row(self, number: int, line: str, row: re.Match[str]) -> None:
        if self._pending and self._pending[-1][0] == number - 1 and self._in_test:
            self._reading.warn(number - 1, f"skipped {quoted(self._pending[-1][1])}: it is not a row")
        self._pending.clear()
        if self._in_test:
            _add_row(self._results, line[: row.start()], row, number)
        else:
            self._reading.warn(number, f"skipped {quoted(line)}: no test's heading comes before it")

    def _take_system(self, line: str) -> bool:
        if self._pending and self._pending[-1][1].endswith(":"):
            self._system = self._pending.pop()[1][:-1]
            notes = [_PROMPT.sub("", note[-2000:], 1) for _, note in self._pending]
            self._notes = self._notes or notes[-2:]
            self._pending.clear()
        if self._pending or not self._system:
            return False  # a test's description can start like a system's
        self._results.describe(self._system, system_fields(line))
        return True

    def _start_test(self, number: int, unit: str, better: Direction | None) -> None:
        self._system = ""
        self._in_test = bool(self._pending)
        if not self._pending:
            return
        last, heading = self._pending.pop()
        description = ""
        # An empty description is an empty line, unless the copy put one between all lines.
        if self._pending and (number - last == 1 or last - self._pending[-1][0] <= number - last):
            heading, description = self._pending.pop()[1], heading
        self._pending.clear()
        title, version = split_version(heading)
        self._results.start(Test(title, description, unit, better, version))


def _add_row(results: Results, system: str, row: re.Match[str], place: int | str) -> None:
    if row["mean"] is None:
        results.add(system, row["value"] or row["verdict"], place)
    else:
        results.add_summary(system, {"Least": row["min"], "Mean": row["mean"], "Most": row["max"]}, place)


def _read_collapsed(text: str, reading: Reading) -> list[Run]:
    """The export as copied from a web page, with every run of white space collapsed."""
    text = " ".join(text.split())
    first = _MARK.search(text)
    if not first:
        return []
    header = text[: first.start()]
    names = _possible_names(header)
    blocks = _blocks(text, names, reading)
    results = Results(reading)
    used = {name for _, _, rows in blocks for name, _ in rows}
    titles = {_test(heading, None).title for heading, _, _ in blocks[1:]}
    notes, first_heading = _read_header(blocks[0][0], used, titles, results)
    for index, (heading, better, rows) in enumerate(blocks):
        results.start(_test(heading if index else first_heading, better))
        for name, row in rows:
            _add_row(results, name, row, f"result {index + 1}")
    return results.runs(notes)


Block = tuple[str, Direction | None, list[tuple[str, re.Match[str]]]]


def _endings(text: str) -> list[str]:
    """Every ending that starts at a word, longest first."""
    words = text[-_LONGEST:].split(" ")[-20:]
    return [" ".join(words[start:]) for start in range(len(words))]


def _possible_names(header: str) -> set[str]:
    """The header gives the right edge of each system's name, and the rows give the left."""
    return {ending for before in header.split(_SYSTEM)[:-1] for ending in _endings(before)}


def _blocks(text: str, names: set[str], reading: Reading) -> list[Block]:
    blocks: list[Block] = []
    position = 0
    for mark in _MARK.finditer(text):
        gap, position = text[position : mark.start()].strip(), mark.end()
        reading.progress(position / len(text))
        if direction := mark[1] or mark[2]:
            blocks.append((gap, DIRECTIONS[direction.lower()], []))
            continue
        name = gap if gap in names else next((ending for ending in _endings(gap) if ending in names), gap)
        heading = gap.removesuffix(name).strip()
        if not blocks or (heading and " ." not in heading):
            blocks.append((heading, None, []))  # a test without a direction
        elif heading:
            reading.warn(f"result {len(blocks)}", f"skipped the damaged row {quoted(heading)}")
        blocks[-1][2].append((name, mark))
    if " ." in text[position:]:
        reading.warn(f"result {len(blocks)}", "the last row is cut off")
    return blocks


def _read_header(header: str, used: set[str], titles: set[str], results: Results) -> tuple[str, str]:
    """Describes the systems. Returns the text before them, and the first test's heading."""
    *befores, last = header.split(_SYSTEM)
    if not befores:
        return "", header[-_LONGEST:]
    names = []
    for index, before in enumerate(befores):
        known = next((ending for ending in _endings(before) if ending in used), "")
        names.append(known or _unused_name(before, index))
    texts = [before.removesuffix(name).strip() for before, name in zip(befores, names, strict=True)]
    heading = _first_heading(last, titles)
    for name, text in zip(names, [*texts[1:], last.removesuffix(heading)], strict=True):
        results.describe(name, system_fields("Processor: " + text.replace(" OS: ", ", OS: ", 1)))
    return texts[0], heading


def _unused_name(before: str, index: int) -> str:
    """The name of a system that has no rows."""
    rest = _after_software(before) if index else before.rpartition(". ")[2]
    return rest if 0 < len(rest) <= 80 else before.rpartition(" ")[2]


def _after_software(text: str) -> str:
    fields = list(
        re.finditer(r"(?:, (?:File-System|Screen Resolution|System Layer|Compiler|Kernel)| OS): ", text)
    )
    value = _LAST_VALUE.match(text, fields[-1].end()) if fields else None
    return text[value.end() :].strip() if value else ""


def _first_heading(text: str, titles: set[str]) -> str:
    guess = _after_software(text) or text[-_LONGEST:]
    start = len(text) - len(guess)
    # A title that later tests share settles it, if it starts about where the guess does.
    left = max(0, start - 40)
    places = (text.find(f" {title} ", left, start + 40 + _LONGEST) for title in titles)
    found = [
        at for at in places if 0 <= at <= start + 40 and ": " not in text[min(at, start) : max(at, start)]
    ]
    return text[min(found) + 1 :] if found else guess


def _test(heading: str, better: Direction | None) -> Test:
    """Splits `title version description unit`, of which only the title is certain to be there."""
    heading = heading[-_LONGEST:]
    found = _UNIT.search(heading, max(0, len(heading) - 60))
    rest, unit = (heading[: found.start()].strip(), found[0]) if found else (heading, "")
    # Options are joined by " - ", so of two colons before the first of those, one belongs to the title.
    lead = rest.partition(" - ")[0]
    key = _FIRST_KEY.search(rest, lead.find(": ") + 1 if lead.count(": ") > 1 else 0)
    edge = key.start() if key else len(rest)
    ends = [word.end() for word in _VERSION.finditer(rest[:edge])]
    splits = [(end, *split_version(rest[:end])) for end in ends]
    # In `Quake 4 1.4.2` the version is the word with a dot.
    for end, title, version in sorted(splits, key=lambda split: "." not in split[2] and "-" not in split[2]):
        if version:
            return Test(title, rest[end:].strip(), unit, better, version)
    return Test(rest[:edge], rest[edge:].strip(), unit, better)
