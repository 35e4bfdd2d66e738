"""The output of `go test -bench`, as text or wrapped in the events of `-json`."""

from collections import Counter
from collections.abc import Collection
from math import isfinite

from msgspec import Struct

from sidebench.formats.limits import check_count
from sidebench.formats.logs import caption_of, numbered, sampling_of
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, headed, holds, refuse
from sidebench.formats.values import direction_of, lazy_regex, median, stored_figure, stored_unit
from sidebench.results.model import Direction, Measurement, Run, Throughput
from sidebench.results.names import split_name

TOOL = "Go"

_TIME = "ns/op"
_RATE = "MB/s"
_USUAL_UNITS = (_TIME, _RATE, "B/op", "allocs/op")
_NUMBER = r"(?:[0-9]++\.?+[0-9]*+|[-+]?+[0-9]*\.?[0-9]++(?:[eE][-+]?+[0-9]++)?+|NaN|[-+]?Inf)"
_FIGURES = rf"[0-9]++(?:[ \t]++{_NUMBER}[ \t]++[0-9.]*+[^\s0-9.]\S*+)++"  # the loop count comes first
_RESULT = lazy_regex(rf"(Benchmark(?![a-z])\S*+)[ \t]++{_FIGURES}")
# A benchmark's repeats, which are quicker to take together; or else any one line.
_PIECE = lazy_regex(rf"{_RESULT.pattern}\n(?:\1[ \t]++{_FIGURES}\n){{0,999}}+|.*+\n?")
_LATE_FIGURES = lazy_regex(_FIGURES)
_NAME = lazy_regex(r"Benchmark(?![a-z])(?:\w\S*+|(?=[-/])\S++)")
_SETTING = lazy_regex(r"([a-z][a-z0-9_-]{0,40}): ++(.{1,200})")
_FIELDS = {"cpu": "Processor", "goos": "OS", "goarch": "Architecture"}
_HEADER_KEYS = {*_FIELDS, "pkg", "commit", "branch", "toolchain"}
_LOG_LEVELS = {"panic", "error", "warning", "warn", "info", "debug", "go", "fatal"}
_PASSING_KEY = lazy_regex(r"date|(?<![a-z])(?:time|timestamp|seed|pid|port|round|iteration)\b")
# How people label the sides of a comparison. These name a run even where no benchmark comes again.
_SIDE = lazy_regex(
    r"(?i)\W{0,6}(before|after|old|new|baseline|master|main|(?:this )?(?:PR|branch|patch)|patched)\W{0,6}"
)
# What the tool, a program's log or a script that loops prints. Any other line was written by a person.
_MACHINE_LINE = lazy_regex(
    r"(?:=== [A-Z]|--- [A-Z]+:|\?\s|exit status|coverage:|testing:|(?:real|user|sys)\s+\d|make(?:\[\d+\])?:)"
    r"|\S+\.go:\d+|.{0,40}\d\d:\d\d:\d\d|\W*+$"
    r"|(?i:\W*+(?:\w+ )?(?:(?:round|iteration|repetition|trial|attempt|pass|loop) #?\d+"
    r"|run \d+ ?(?:/|of) ?\d+))"
)
_SUMMARY = "this is benchstat's summary; open the output of `go test -bench` itself"

_Key = tuple[str, str]  # package and name


class _Benchmark(Struct, gc=False):
    text: list[str] = []  # its results, a line each
    invocations: list[int] = []  # how many of them each process gave
    has_failed: bool = False


class _Block(Struct, gc=False):
    """Results with nothing but the tool's own output between them."""

    settings: dict[str, str]
    prose: tuple[str, ...]  # above it
    benchmarks: dict[_Key, _Benchmark] = {}
    caption: str = ""


class _Event(Struct, rename="pascal", gc=False):
    package: str = ""
    output: str = ""


def _read_events(text: str, reading: Reading) -> list[Run]:
    outputs: dict[str, list[str]] = {}  # packages run at once, and a result line can span two events
    for _, event in reading.json_lines(text, _Event, '{"'):
        if event:
            outputs.setdefault(event.package, []).append(event.output)
    return _read_text("\n".join(map("".join, outputs.values())), reading)


def _read_text(text: str, reading: Reading) -> list[Run]:
    log = _Log(reading)
    log.read(text)
    runs = _joined(log.blocks)
    # Runs are told apart by the settings and captions in which they differ.
    varying = [key for key in log.settings if len({run.settings.get(key) for run in runs}) > 1]
    varying = [key for key in varying if not _PASSING_KEY.search(key)]
    by_settings = len({_identity(run.settings) for run in runs}) == len(runs)
    by_caption = len({run.caption for run in runs}) > 1
    names: Counter[str] = Counter()
    result = []
    for run in runs:
        parts = [run.settings[key] for key in varying if key in run.settings]
        if by_caption and run.caption and (not by_settings or _SIDE.fullmatch(run.caption)):
            parts.append(run.caption)
        name = ", ".join(parts) or reading.name
        measurements = _measurements(run.benchmarks, log.directions, reading)
        system = {_FIELDS.get(key, key): value for key, value in run.settings.items()}
        result.append(
            Run(name=numbered(name, names[name]), format=TOOL, system=system, measurements=measurements)
        )
        names[name] += 1
    return result


class _Log:
    def __init__(self, reading: Reading) -> None:
        self.blocks: list[_Block] = []
        self.settings: dict[str, str] = {}
        self.directions: dict[str, Direction] = {}
        self._reading = reading
        self._block: _Block | None = None
        self._package = ""
        self._last = ""  # the name of the last result, while its process goes on
        self._unfinished = ""  # a name whose figures the program's own output pushed to a later line
        self._prose: list[str] = []  # since the last result
        self._is_interrupted = False  # whether that is set off from the results, as a program's output is not
        self._is_in_header = True

    def read(self, text: str) -> None:
        number, above = 1, 0
        for index, piece in enumerate(_PIECE.finditer(text)):
            if index % 4096 == 0:
                self._reading.progress(piece.start() / max(len(text), 1))
            lines, name = piece.group(0, 1)
            if not lines.strip():
                number += 1
                continue
            if name:
                self._is_interrupted |= number > above + 1
                number += self._add(name, lines)
            else:
                self._take_line(number, lines, follows_gap=number > above + 1)
                number += 1
            above = number - 1

    def _take_line(self, number: int, whole: str, follows_gap: bool) -> None:
        line = whole.strip()
        if not whole.endswith("\n") and _ends_in_part_of_a_unit(line):
            self._reading.warn(number, f"skipped the damaged or cut-off result {quoted(line)}")
        elif result := _RESULT.fullmatch(line):
            self._is_interrupted |= follows_gap
            self._add(result[1], f"{line}\n")
        else:
            self._is_interrupted |= follows_gap and not self._unfinished
            self._take_other(number, line)

    def _take_other(self, number: int, line: str) -> None:
        if name := _NAME.match(line):
            words = line[name.end() :].split(maxsplit=2)
            self._unfinished = name[0]
            if len(words) > 1 and words[0].isdigit():
                self._reading.warn(number, f"skipped the damaged or cut-off result {quoted(line)}")
                self._unfinished = ""
            elif words[:2] == ["---", "FAIL:"] or words[:1] == ["panic:"]:
                self._benchmark(name[0]).has_failed = True
        elif self._unfinished and "/op" in line and _LATE_FIGURES.fullmatch(line):
            self._add(self._unfinished, f"{self._unfinished} {line}\n")
        elif line.startswith("--- FAIL: Benchmark"):
            self._benchmark(line.split(maxsplit=3)[2]).has_failed = True
        elif line.startswith("Unit ") and {"better=higher", "better=lower"} & set(
            words := line.split(maxsplit=20)
        ):
            self.directions[words[1]] = "higher" if "better=higher" in words else "lower"
        elif line.startswith(("PASS", "FAIL", "ok ", "ok\t", "```", "~~~")):
            self._end_process()
        elif _MACHINE_LINE.match(line) and not _SETTING.fullmatch(line):
            pass
        elif setting := _SETTING.fullmatch(line):
            self._take_setting(setting[1], setting[2])
        elif not self._unfinished or _SIDE.fullmatch(line):
            self._prose = [*self._prose[-9:], line]
            self._is_interrupted |= line[0] in "#*" or line.endswith(":") or bool(_SIDE.fullmatch(line))

    def _end_process(self) -> None:
        self._is_in_header = self._is_interrupted = True
        self._last = self._unfinished = ""

    def _take_setting(self, key: str, value: str) -> None:
        if key in _HEADER_KEYS:
            self._end_process()
        if key == "pkg":
            self._package, self._block = value, None
        elif key in _LOG_LEVELS or self.settings.get(key) == value:
            return
        # Among results, a new key is more likely the program's own output.
        elif key in self.settings or (self._is_in_header and len(self.settings) < 50):
            self.settings[key] = value
            self._block, self._last = None, ""
        elif not self._unfinished and not _PASSING_KEY.search(key):
            self._prose = [*self._prose[-9:], f"{key}: {value}"]

    def _benchmark(self, name: str) -> _Benchmark:
        key = (self._package, name)
        if self._block is None or (
            self._prose and (self._is_interrupted or (name != self._last and key in self._block.benchmarks))
        ):
            self._block, self._last = _Block(dict(self.settings), tuple(self._prose)), ""
            self.blocks.append(self._block)
        if self._prose:
            self._prose = []
        self._unfinished, self._is_in_header, self._is_interrupted = "", False, False
        if not (benchmark := self._block.benchmarks.get(key)):
            benchmark = self._block.benchmarks[key] = _Benchmark()
            check_count(len(self._block.benchmarks))
        return benchmark

    def _add(self, name: str, lines: str) -> int:
        """Returns how many results the lines hold."""
        benchmark, count = self._benchmark(name), lines.count("\n")
        if name != self._last:  # -count repeats a benchmark before it goes on to the next
            benchmark.invocations.append(0)
            self._last = name
        benchmark.invocations[-1] += count
        benchmark.text.append(lines)
        return count


def _ends_in_part_of_a_unit(line: str) -> bool:
    *words, last = line.rsplit(maxsplit=2)
    is_figure = len(words) == 2 and words[1][-1].isdigit()
    return is_figure and last not in _USUAL_UNITS and any(unit.startswith(last) for unit in _USUAL_UNITS)


def _identity(settings: dict[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset(item for item in settings.items() if not _PASSING_KEY.search(item[0]))


def _joined(blocks: list[_Block]) -> list[_Block]:
    """The runs. Output appended again adds samples, as in benchstat, unless other words stand above it."""
    runs: list[_Block] = []
    by_prose: dict[object, _Block] = {}
    by_caption: dict[object, _Block] = {}
    last: _Block | None = None
    prose: tuple[str, ...] = ()
    for block in blocks:
        prose = block.prose or prose
        sides = [side[1] for line in prose if (side := _SIDE.fullmatch(line))]
        block.caption = sides[-1] if sides else caption_of(prose)
        identity = _identity(block.settings)
        namesake = by_caption.get((identity, block.caption))
        run = by_prose.get((identity, prose))
        if namesake and _is_apart(namesake, block):
            run = namesake
        elif last and not (namesake or (sides and block.prose)) and _continues(last, block):
            run = last
            run.settings |= block.settings
        if run:
            _pool(run, block)
        else:
            if namesake:
                by_prose.clear()  # a second "Before" starts a second comparison
            runs.append(run := block)
            by_caption[identity, block.caption] = run
        last = by_prose[identity, prose] = run
    return runs


def _is_apart(run: _Block, block: _Block) -> bool:
    return run.benchmarks.keys().isdisjoint(block.benchmarks)


def _continues(run: _Block, block: _Block) -> bool:
    """Whether the block only brings further benchmarks. A package's TestMain may print like a setting."""
    changed = {key for key, _ in _identity(run.settings) - _identity(block.settings)}
    is_next_package = next(reversed(run.benchmarks))[0] != next(iter(block.benchmarks))[0]
    return (not changed or (is_next_package and not changed & _HEADER_KEYS)) and _is_apart(run, block)


def _pool(run: _Block, block: _Block) -> None:
    for key, later in block.benchmarks.items():
        if (known := run.benchmarks.setdefault(key, later)) is not later:
            known.text += later.text
            known.invocations += later.invocations
            known.has_failed |= later.has_failed


def _split_suffix(name: str) -> tuple[str, str]:
    stem, dash, digits = name.rpartition("-")
    return (stem, digits) if dash and digits.isdigit() and len(digits) < 6 else (name, "")


def _processor_counts(names: Collection[str]) -> set[str]:
    """Which of the names' endings count processors. One processor adds none, and `size-10` is no count."""
    split = [_split_suffix(name) for name in names]
    suffixes = {suffix for _, suffix in split}
    if "" in suffixes:
        uses = Counter(stem for stem, _ in split)
        return {suffix for stem, suffix in split if stem in names or ("/" not in stem and uses[stem] > 1)}
    # Only a sub-benchmark's name can hold a dash, and there a number of its own follows a word.
    words = {stem.rpartition("/")[2] if "/" in stem else "" for stem, _ in split}
    are_sizes = all(word[-1:].isalpha() and "=" not in word for word in words)
    are_usual = len(words) > 1 and suffixes <= {str(2**power) for power in range(1, 8)}
    return suffixes if len(suffixes) == 1 or not are_sizes or are_usual else set()


def _measurements(
    benchmarks: dict[_Key, _Benchmark], directions: dict[str, Direction], reading: Reading
) -> list[Measurement]:
    packages = Counter(name for _, name in benchmarks)
    counts = _processor_counts({name for (_, name), benchmark in benchmarks.items() if benchmark.text})
    stems = {}
    for name in packages:
        stem, suffix = _split_suffix(name)
        stems[name] = (stem, suffix) if suffix in counts else (name, "")
    variants = Counter((package, stems[name][0]) for (package, name), each in benchmarks.items() if each.text)
    measurements = []
    for (package, name), benchmark in benchmarks.items():
        stem, suffix = stems[name]
        family, parameters = split_name(stem)
        if variants[package, stem] > 1:
            parameters["-N"] = suffix or "1"
        if package and packages[name] > 1:
            name, family = f"{package}.{name}", f"{package}.{family}"
        measurements += reading.counted(_figures_of(benchmark, name, family, parameters, directions))
    return measurements


def _columns(text: str, count: int) -> dict[str, list[str]]:
    """The figures under each unit, from `count` lines."""
    words = text.split()
    width = len(words) // count
    # Nearly always, every line has the same name and units in the same places.
    if all(words[place::width] == [words[place]] * count for place in (0, *range(3, width, 2))):
        return {words[place]: words[place - 1 :: width] for place in range(3, width, 2)}
    columns: dict[str, list[str]] = {}
    for line in map(str.split, text.split("\n")):
        for figure, unit in zip(line[2::2], line[3::2], strict=True):
            columns.setdefault(unit, []).append(figure)
    return columns


def _summary(figures: list[str], stated: str) -> tuple[float, str, list[float]]:
    """The median, its stored unit, and the samples in that."""
    unit, divisor = stored_unit(stated)
    if divisor == 1 and figures.count(figures[0]) == len(figures):  # as allocations mostly are
        return (value := float(figures[0])), unit, [value] * len(figures)
    values = list(map(float, figures))
    return stored_figure(median(values), stated)[0], unit, [value / divisor for value in values]


def _figures_of(
    benchmark: _Benchmark,
    name: str,
    family: str,
    parameters: dict[str, str],
    directions: dict[str, Direction],
) -> list[Measurement]:
    count = sum(benchmark.invocations)
    columns = _columns("".join(benchmark.text), count) if count else {_TIME: []}
    headline = _TIME if _TIME in columns else next(iter(columns))
    rates = columns.pop(_RATE, None) if headline == _TIME else None
    sampling, invocations = sampling_of(benchmark.invocations)
    measurements = []
    for stated, figures in ({headline: columns[headline]} | columns).items():
        value, unit, samples = _summary(figures, stated)
        measurements.append(
            Measurement(
                name=name,
                family=family,
                parameters=parameters,
                metric=None if stated == headline else stated,
                unit=unit,
                better=directions.get(stated) or direction_of(stated),
                value=value,
                samples=samples,
                sampling=sampling,
                invocations=invocations if len(figures) == count else (),
            )
        )
    if rates and isfinite(rate := _summary(rates, _RATE)[0] * 1e6):
        measurements[0].throughput = [Throughput(rate, "B/s")]
    for each in measurements if benchmark.has_failed else ():
        each.message, each.had_errors = "the benchmark failed", bool(count)
    return measurements


FORMAT = Format(
    name=TOOL,
    whole=[Reader(holds('"Action":', r'"Action": ?"output"'), _read_events)],
    logs=[
        Reader(
            holds(
                "Benchmark",
                r"Benchmark(?<!\SBenchmark)\S*+[ \t]++\d++[ \t]++[\d.e+-]++ ++(?![nuµm]?s(?!\S))[^\d\s]",
            ),
            _read_text,
        )
    ],
    exports=[Reader(headed("", "ci", "sec/op"), refuse(_SUMMARY))],
    advice={"sec/op": _SUMMARY, "old time/op": _SUMMARY},
    magic=[("goos: ", "goarch: ", "\nBenchmark"), ("Benchmark", "\t", " ns/op")],
)
