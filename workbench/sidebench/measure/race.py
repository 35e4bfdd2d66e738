"""Races commands: runs them in turns until each row is decided, or the time is up."""

import math
import shutil
import signal
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import NamedTuple

from sidebench.analysis.selection import compile_filter
from sidebench.formats.load import Loaded, load_bytes, load_path
from sidebench.measure.child import ProcessError
from sidebench.measure.commands import CommandRunner, Execution, quote_word, split_command
from sidebench.measure.machine import describe_machine, timestamp
from sidebench.measure.paired_runs import RoundLog, rows_of
from sidebench.measure.rounds import balanced_orders
from sidebench.results.errors import ReadError, SidebenchError
from sidebench.results.model import Measurement, Run
from sidebench.results.text import counted

OUTPUT = "{output}"
USUAL_SECONDS, USUAL_SECONDS_READING = 60.0, 600.0
USUAL_ROUNDS = 10  # slow commands get these even if that takes longer than usual
USUAL_TIME_LIMIT = 3600.0
_FEWEST_ROUNDS, _FEWEST_SECONDS = 6, 1.0  # before a race may call itself decided
_LOOK_GROWTH = 1.1  # a look costs time in proportion to the rounds, so looks grow rarer
_TAIL_LINES = 12
_MOST_STANDINGS = 6
_MOST_WARNINGS = 5


class RaceError(SidebenchError):
    """A command failed, hung or gave nothing to read."""


@dataclass(frozen=True, kw_only=True)
class RacePlan:
    commands: tuple[str, ...]  # the first is the baseline
    names: tuple[str, ...] = ()  # of the first so many
    prepare: tuple[str, ...] = ()  # one for all, or one each; run before every run, untimed
    read: bool = False  # take the results that the commands give, not their times
    shell: bool = True
    folder: Path = Path()
    warmup: int = 1
    rounds: int | None = None  # exactly so many
    max_time: float | None = None
    timeout: float | None = None
    threshold: float = 2.0  # percent
    gating: bool = False  # then a row is also decided once it cannot be a regression
    limits: tuple[tuple[str, float], ...] = ()  # as for the gate: a threshold for the rows that match
    metrics: tuple[str, ...] = ()  # side figures that must be decided too

    @property
    def reads(self) -> bool:
        return self.read or any(OUTPUT in command for command in self.commands)

    @property
    def seconds_allowed(self) -> float:
        usual = USUAL_SECONDS_READING if self.reads else USUAL_SECONDS
        return self.max_time or (math.inf if self.rounds else usual)

    def counts(self, row: Measurement) -> bool:
        return row.is_headline or row.metric in self.metrics

    def threshold_for(self, row: Measurement) -> float:
        name = f"{row.name} {row.metric}" if row.metric else row.name
        matching = (
            percent for pattern, percent in reversed(self.limits) if compile_filter(pattern).search(name)
        )
        return next(matching, self.threshold)

    def check(self) -> None:
        count = len(self.commands)
        if count < 2:
            raise SidebenchError("a race needs at least two commands")
        if len(self.names) > count:
            raise SidebenchError(f"there are {len(self.names)} names for {count} commands")
        if len(self.prepare) not in (0, 1, count):
            raise SidebenchError(f"give one preparing command for all, or one for each of the {count}")
        for pattern, _ in self.limits:
            compile_filter(pattern)
        for command in (*self.commands, *filter(None, self.prepare)):
            if not (command.strip() and split_command(command, self.shell)):
                raise SidebenchError("a command is empty")


class RaceProgress(NamedTuple):
    activity: str
    fraction: float  # of the most that the race may take
    standings: list[str]  # a line a row, the least certain first


class Race:
    """One thread calls `run`. Any other may call `kill` and `runs` meanwhile."""

    def __init__(self, plan: RacePlan) -> None:
        plan.check()
        self.plan = plan
        self.names = _distinct_names(plan)
        self.ending = ""  # why it stopped by itself, as a sentence
        self._log = RoundLog(len(plan.commands))
        self._invoker = _Invoker(plan, self.names)
        self._date, self._system = timestamp(), describe_machine({})
        self._cut_short = False
        self._started = 0.0
        self._standings: list[str] = []

    @property
    def rounds(self) -> int:
        return self._log.rounds

    def run(self, on_progress: Callable[[RaceProgress], object] = lambda _: None) -> None:
        """Raises RaceError. Whatever ends it, no process is left and the finished rounds are kept."""
        self._started = monotonic()
        try:
            with suppress(_Killed), self._invoker.opened():
                self._warm_up(on_progress)
                self._measure(on_progress)
        except (ProcessError, OSError) as error:
            raise RaceError(f"the race cannot go on: {error}") from error
        finally:
            self._cut_short = not self.ending

    def kill(self) -> None:
        self._invoker.kill()

    def runs(self) -> list[Run]:
        """A run for each command, once the first round has ended."""
        return [self._run(*each) for each in enumerate(self._log.measurements())] if self.rounds else []

    def _run(self, command: int, rows: list[Measurement]) -> Run:
        tool, warnings = self._invoker.first_read.get(command), list(self._invoker.warnings[command])
        if self._cut_short and command:
            warnings.append(f"The race was cut short after {counted(self.rounds, 'round')}")
        for row in rows if tool is None else []:
            row.sampling = "process"  # against runs from outside the race, they share the machine's state
        return Run(
            id=f"{self._log.token}-{command + 1}",
            name=self.names[command],
            source="sidebench race",
            format=f"sidebench race of {tool.format}" if tool and tool.format else "sidebench race",
            date=self._date,
            notes=f"Measured in turns: {self.plan.commands[command]}",
            warnings=warnings,
            system=(tool.system if tool else {}) | self._system,
            measurements=rows,
        )

    def _warm_up(self, on_progress: Callable[[RaceProgress], object]) -> None:
        for done in range(1, self.plan.warmup + 1):
            for command, name in enumerate(self.names):
                on_progress(self._progress(f"warming up: {name}"))
                self._invoker.invoke(command, "while warming up")
            if self.plan.max_time and self._elapsed() * (done + 1) / done > self.plan.max_time / 2:
                return  # or little would be left for measuring

    def _measure(self, on_progress: Callable[[RaceProgress], object]) -> None:
        began, looked, commands = self._elapsed(), 0, range(len(self.names))
        for number, order in enumerate(balanced_orders(commands), 1):
            results = {}
            for command in order:
                on_progress(self._progress(f"round {number:,}: {self.names[command]}"))
                results[command] = self._invoker.invoke(command, f"in round {number:,}")
            self._log.add([results[command] for command in commands])
            if number == 1 and not self._log.all_share_a_row_with_the_first():
                raise RaceError("the commands give no benchmark of the same name, so nothing can be compared")
            spent = self._elapsed() - began
            limit = self._limit_reached(spent / number)
            self._log.planned_end = bool(limit)
            if limit or number >= looked * _LOOK_GROWTH:
                looked = number
                self._look(limit, number >= _FEWEST_ROUNDS and spent >= _FEWEST_SECONDS)
            if self.ending:
                return

    def _elapsed(self) -> float:
        return monotonic() - self._started

    def _limit_reached(self, seconds_a_round: float) -> str:
        if self.rounds == self.plan.rounds:
            return "Finished"
        is_due = self._elapsed() + seconds_a_round > self.plan.seconds_allowed
        return "Out of time" if is_due and (self.plan.max_time or self.rounds >= USUAL_ROUNDS) else ""

    def _progress(self, activity: str) -> RaceProgress:
        fraction = self._elapsed() / self.plan.seconds_allowed
        if self.plan.rounds:
            fraction = max(fraction, self.rounds / self.plan.rounds)
        elif not self.plan.max_time:
            fraction = min(fraction, self.rounds / USUAL_ROUNDS)
        return RaceProgress(activity, min(fraction, 1.0), self._standings)

    def _look(self, limit: str, has_run_enough: bool) -> None:
        """Brings the standings up to date, and ends the race if it is decided or at its limit."""
        plan, standings = self.plan, self._log.standings(self.plan.counts)
        rows = math.ceil(len(standings) / (len(self.names) - 1))
        judged = [
            (each.is_decided(plan.threshold_for(each.row), plan.gating, rows), each) for each in standings
        ]
        judged.sort(key=lambda pair: (pair[0], -pair[1].width))
        undecided = sum(not decided for decided, _ in judged)
        self._standings = [
            f"{self.names[each.command]}: {each.describe()}{', decided' if decided else ''}"
            for decided, each in judged[:_MOST_STANDINGS]
            if each.describe()
        ] + ([f"{undecided:,} of {len(judged):,} rows undecided"] if len(judged) > _MOST_STANDINGS else [])
        if not limit and (undecided or plan.rounds or not has_run_enough):
            return
        extent = f"after {counted(self.rounds, 'round')} in {self._elapsed():,.1f} s"
        basis = "the gate's limits" if plan.limits else f"a threshold of {plan.threshold:g}%"
        if undecided:
            share = f"{undecided:,} of {counted(len(judged), 'row')}"
            self.ending = f"{limit} {extent}, with {share} undecided at {basis}"
        elif judged:
            self.ending = f"Decided {extent}, at {basis}"
        else:
            self.ending = f"Stopped {extent}, as no row has a ratio to decide"


class _Invoker:
    """Runs a command of the plan once, and gives one sample of each of its rows."""

    def __init__(self, plan: RacePlan, names: list[str]) -> None:
        self.first_read: dict[int, Run] = {}  # by command, for what its tool says of itself
        self.warnings: list[list[str]] = [[] for _ in names]
        self._plan, self._names = plan, names
        self._killed = False
        self._runner: CommandRunner | None = None
        self._output = Path()

    @contextmanager
    def opened(self) -> Iterator[None]:
        with (
            TemporaryDirectory(prefix="sidebench-", ignore_cleanup_errors=True) as scratch,
            closing(CommandRunner(self._plan.folder.absolute())) as self._runner,
        ):
            self._output = Path(scratch) / "run" / "output"
            yield

    def kill(self) -> None:
        self._killed = True
        if self._runner:
            self._runner.kill()

    def invoke(self, command: int, when: str) -> list[Measurement]:
        plan, name, line = self._plan, self._names[command], self._plan.commands[command]
        subject = f"{when}, `{line}`" if name.startswith(line) else f"{when}, {name} (`{line}`)"
        if OUTPUT in line:
            shutil.rmtree(self._output.parent, ignore_errors=True)  # or old results could be read again
            self._output.parent.mkdir()
        if plan.prepare and (prepare := plan.prepare[command % len(plan.prepare)]):
            self._execute(prepare, f"{when}, the preparing command `{prepare}`")
        done = self._execute(line, subject, keep_output=plan.reads and OUTPUT not in line)
        if not plan.reads:
            return _timing_rows(done)
        try:
            loaded = self._load_written() if OUTPUT in line else load_bytes(done.output, "standard output")
        except ReadError as error:
            cause = self._plain(str(error))
            raise RaceError(f"{subject} gave no results ({cause}){_end_of_output(done)}") from error
        self.first_read.setdefault(command, loaded.runs[0])
        doubts = [*loaded.errors, *loaded.warnings, *(each for run in loaded.runs for each in run.warnings)]
        distinct = dict.fromkeys([*self.warnings[command], *map(self._plain, doubts)])
        self.warnings[command] = list(distinct)[:_MOST_WARNINGS]
        return rows_of(loaded.runs)

    def _execute(self, line: str, subject: str, keep_output: bool = False) -> Execution:
        plan = self._plan
        words = split_command(line.replace(OUTPUT, quote_word(str(self._output))), plan.shell)
        limit = plan.timeout or plan.max_time or USUAL_TIME_LIMIT
        done = self._runner.run(words, limit, keep_output) if self._runner and not self._killed else None
        if done is None:
            raise _Killed
        if done.status == 0:
            return done
        if done.status is None:
            allowed = "the whole race" if plan.max_time and not plan.timeout else "one run"
            fate = f"timed out: it was still running after {limit:g} s, the time allowed for {allowed}"
        elif done.status < 0:
            fate = f"was ended by signal {-done.status} ({signal.strsignal(-done.status)})"
        else:
            fate = f"failed with status {done.status}"
        raise RaceError(f"{subject} {fate}{_end_of_output(done)}")

    def _load_written(self) -> Loaded:
        written = sorted(self._output.parent.glob("*"))  # the command may have added a suffix
        if not written:
            raise ReadError(f"it wrote nothing to {OUTPUT}")
        return load_path(written[0])

    def _plain(self, message: str) -> str:
        return message.replace(str(self._output), OUTPUT)


class _Killed(Exception):
    pass


def _distinct_names(plan: RacePlan) -> list[str]:
    given = dict(enumerate(plan.names))
    names = [given.get(index) or command for index, command in enumerate(plan.commands)]
    return [f"{name} ({index})" if names.count(name) > 1 else name for index, name in enumerate(names, 1)]


def _timing_rows(done: Execution) -> list[Measurement]:
    figures = [
        (None, "s", done.seconds),
        ("CPU time", "s", done.cpu_seconds),
        ("peak memory", "MiB", done.peak_bytes and done.peak_bytes / 2**20),
    ]
    return [
        Measurement(
            name="wall time", family="wall time", metric=metric, unit=unit, better="lower", value=value
        )
        for metric, unit, value in figures
        if value is not None
    ]


def _end_of_output(done: Execution) -> str:
    lines = done.tail.decode(errors="replace").strip().splitlines()[-_TAIL_LINES:]
    if not lines:
        return ". It printed nothing."
    return ". The end of its output:" + "".join(f"\n  {line.expandtabs()}" for line in lines)
