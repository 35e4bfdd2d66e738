"""The public Python API, which the command line calls too. It prints nothing: doubts travel as data."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.gate import Outcome, check_gate
from sidebench.analysis.options import KEYWORDS, apply_options, parse_options
from sidebench.analysis.view import EVERY_ROW, Assumption, View
from sidebench.analysis.view import percent as parse_percent
from sidebench.formats.load import Loaded, TableChoices, load_path
from sidebench.present.formats import FORMATS, FileFormat, Format, file_content, render
from sidebench.results.document import as_if_read, write_document
from sidebench.results.errors import ReadError, SidebenchError, ViewError, WriteError
from sidebench.results.files import refuse_overwriting
from sidebench.results.identity import identified
from sidebench.results.model import Direction, Measurement, Run
from sidebench.results.text import printable

if TYPE_CHECKING:
    from sidebench.analysis.history.gate import HistoryGate
    from sidebench.formats.tables.layout import Table

# The package takes these from here too.
__all__ = ["Measurement", "ReadError", "Run", "SidebenchError", "ViewError", "WriteError"]

PathName: TypeAlias = str | os.PathLike[str]
_Word: TypeAlias = PathName | float | Run
OptionValue: TypeAlias = _Word | Iterable[_Word | Iterable[_Word]] | Mapping[str, _Word] | None


class RunList(list[Run]):
    """Runs, with what there is to say about reading them."""

    def __init__(self, runs: Iterable[Run] = ()) -> None:
        super().__init__(runs)
        self.warnings: list[str] = []  # such as rows that were left out
        self.errors: list[str] = []  # the files of a folder that could not be read
        self._files: list[Path] = []  # all that was read or tried
        self._view: dict[str, Any] | None = None  # the first that a document brought
        self._tables: list[Table] = []  # how plain tables were read
        self._by_path: dict[str, list[str]] = {}  # the ids of the runs behind each path, as it was given

    def __repr__(self) -> str:
        return f"<RunList of {[run.name for run in self]}>"  # a run's own would list every sample

    def __add__(self, other: Iterable[Run]) -> "RunList":  # type: ignore[override]
        return concatenated([self, _every_run(other, None)])


_Runs: TypeAlias = PathName | Run | Iterable[PathName | Run | RunList]


def run_list(loaded: Loaded, path: str) -> RunList:
    runs = RunList(loaded.runs)
    runs.warnings, runs.errors = list(loaded.warnings), list(loaded.errors)
    runs._files = loaded.paths
    runs._tables = loaded.tables
    runs._by_path[path] = [run.id for run in runs]
    try:
        View.from_stored(loaded.view)
        runs._view = loaded.view
    except ReadError as damage:
        runs.errors.append(f"{path}: {damage}")
    return runs


def concatenated(parts: Iterable[RunList]) -> RunList:
    """One list, in which every run has an id of its own."""
    parts = list(parts)
    whole = RunList(identified(run for part in parts for run in part))
    given = iter(whole)
    for part in parts:
        ids = {run.id: next(given).id for run in part}
        for path, own in part._by_path.items():
            whole._by_path.setdefault(path, []).extend(ids[run] for run in own if run in ids)
        whole.warnings += part.warnings
        whole.errors += part.errors
        whole._tables += part._tables
        whole._files += part._files
        if part._view and whole._view:
            path = next(iter(part._by_path))
            whole.warnings.append(f"{path}: its saved view is not used, as an earlier document has one")
        whole._view = whole._view or part._view
    return whole


def read(*paths: PathName, roles: Mapping[str, str] | None = None, decimal: str | None = None) -> RunList:
    """The runs in result files and folders, in any format that sidebench knows.

    For plain tables, `roles` gives columns their roles as `--as` does, and `decimal` is "point" or "comma".
    Raises ReadError for a path that gives no results, or a role that cannot be used.
    """
    return _every_run(paths, table_choices(roles, decimal))


def table_choices(roles: Mapping[str, str] | None, decimal: str | None) -> TableChoices:
    if not roles and decimal is None:
        return None
    from sidebench.formats.tables.layout import choices_for_all

    return choices_for_all(roles, decimal)


def check_roles(runs: RunList, choices: TableChoices) -> None:
    for chosen in (choices or {}).values():
        chosen.check(runs._tables)


def read_path(path: PathName, choices: TableChoices) -> RunList:
    name = os.fspath(path)
    if not name:  # an unset variable, which Path would take for the current folder
        raise ReadError("an empty argument names no file")
    return run_list(load_path(Path(name).expanduser(), choices=choices), name)


def _as_run_list(item: PathName | Run | RunList, choices: TableChoices) -> RunList:
    if isinstance(item, RunList):
        return item
    if isinstance(item, Run):
        return RunList([item if item.id else as_if_read(item)])  # reading gives every run an id
    return read_path(item, choices)


def _every_run(runs: _Runs, choices: TableChoices) -> RunList:
    items = [runs] if isinstance(runs, str | os.PathLike | Run | RunList) else runs
    every = concatenated(_as_run_list(each, choices) for each in items)
    check_roles(every, choices)
    return every


def compare(
    runs: _Runs,
    /,
    *,
    auto: bool = False,
    ignore_saved_view: bool = False,
    roles: Mapping[str, str] | None = None,
    decimal: str | None = None,
    **options: OptionValue,
) -> "ComparisonResult":
    """Compares runs, or the runs in files and folders.

    Raises ReadError as `read` does, and ViewError for an option that cannot be used. The options are those
    of `sidebench compare`. They change a document's saved view or else, with `auto`, the view that the window
    would choose. One marked * also takes a list or, in place of KEY=VALUE, a dict.
    `roles` and `decimal` are as for `read`.
    """
    parsed = parse_options(options)
    every = _every_run(runs, table_choices(roles, decimal))
    if not every:
        raise ReadError("there are no runs to compare")
    return ComparisonResult(every, parsed, None if ignore_saved_view else every._view, auto)


compare.__doc__ = (compare.__doc__ or "") + "".join(
    f"\n    {name}{' *' if keyword.kind in (tuple, dict) else ''}: {keyword.option.help}"
    for name, keyword in KEYWORDS.items()
)


@dataclass(frozen=True)
class GateResult:
    """Whether a comparison, or the newest run of a history, may pass a CI job."""

    outcome: Outcome
    summary: str
    findings: list[dict[str, Any]] = field(repr=False)  # as in the JSON report
    _gate: Any = field(repr=False, compare=False)

    def __bool__(self) -> bool:
        """True only if it passed, so that `assert comparison.gate(5)` cannot pass by accident."""
        return self.outcome == "passed"


class ComparisonResult:
    """What `compare` returns. In a notebook it displays itself."""

    def __init__(
        self, runs: RunList, options: Mapping[str, Any], saved: dict[str, Any] | None, auto: bool
    ) -> None:
        self._runs, self._options, self._saved = runs, options, saved
        self._comparer = Comparer(runs)
        chosen = auto and not saved
        start = self._comparer.best_view() if chosen else View.from_stored(saved)
        # A baseline chosen for showing, or saved for one input of several, could turn the gate round.
        self._suits_gate = not chosen and not (saved and len(runs._by_path) > 1)
        self._comparison = self._comparer.compare(self._view_from(start))

    def _view_from(self, start: View) -> View:
        return apply_options(self._options, start, self._comparer, self._runs, self._runs._by_path)

    @property
    def warnings(self) -> list[str]:
        """What went wrong in reading, such as rows left out."""
        return [*self._runs.errors, *self._runs.warnings]

    def to_dict(self) -> dict[str, Any]:
        """What `sidebench compare --format json` prints."""
        from sidebench.present.json_report import json_content

        return json_content(self._comparison)

    def to_records(self) -> list[dict[str, Any]]:
        """A flat dict for each result, all with the same keys: `pandas.DataFrame(c.to_records())`."""
        from sidebench.present.notebook import records

        return records(self._comparison)

    def gate(
        self,
        percent: float,
        *,
        allow_missing: bool = False,
        limits: Mapping[str, float] | None = None,
        metrics: str | Iterable[str] = (),
    ) -> GateResult:
        """Holds every column against the baseline, as `--fail-on-regression` does.

        `limits` gives the rows that match a pattern their own percentage; the last match holds. `metrics`
        names side figures to hold too. Raises ViewError for a bad percentage or pattern.
        """
        from sidebench.present.json_report import gate_object

        comparison = self._comparison
        view = comparison.view if self._suits_gate else self._view_from(View())
        view = view.changed(only_changes=False)
        if view != comparison.view:
            comparison = self._comparer.compare(view)
        gate = check_gate(
            comparison,
            _percent(percent),
            allow_missing=allow_missing,
            limits=[(pattern, _percent(limit)) for pattern, limit in (limits or {}).items()],
            metrics=[metrics] if isinstance(metrics, str) else list(metrics),
            from_one_path=len(self._runs._by_path) == 1,
        )
        if self._runs.errors:
            gate.faults.insert(0, "an input could not be read")
        return GateResult(gate.outcome, gate.summary, gate_object(gate)["findings"], gate)

    @overload
    def report(self, format: Literal["xlsx"], *, gate: GateResult | None = None) -> bytes: ...
    @overload
    def report(self, format: Format = ..., *, gate: GateResult | None = None, systems: bool = ...) -> str: ...
    def report(
        self, format: FileFormat = "table", *, gate: GateResult | None = None, systems: bool = False
    ) -> str | bytes:
        """The text of a report, or the bytes of a workbook.

        JSON, Markdown and HTML show the `gate`; the table lists the `systems`.
        Raises ViewError for an unknown format.
        """
        if format == "xlsx":
            return file_content(self._comparison, format, gate=None if gate is None else gate._gate)
        if format not in FORMATS:
            raise ViewError(f"there is no report {format!r}; choose from {', '.join(FORMATS)}, xlsx")
        return render(self._comparison, format, systems=systems, gate=None if gate is None else gate._gate)

    def save(self, path: PathName) -> None:
        """Writes every run, and this view, as a .sidebench document.

        Raises WriteError, and then leaves the file as it was.
        """
        output = Path(path).expanduser()
        refuse_overwriting(output, self._runs._files)
        unknown = {name: v for name, v in (self._saved or {}).items() if name not in View.__struct_fields__}
        write_document(output, self._runs, unknown | self._comparison.view.to_stored())

    def _repr_html_(self) -> str:
        from sidebench.present.notebook import notebook_html

        return notebook_html(self._comparison, self.warnings)

    def __repr__(self) -> str:
        sections = self._comparison.sections
        lines = [f"{each.title}: {each.answer}. {each.basis}".rstrip() for each in sections]
        return "\n".join(map(printable, [*lines, *(f"Warning: {warning}" for warning in self.warnings)]))

    def __str__(self) -> str:
        return self.report() + "".join(f"Warning: {printable(warning)}\n" for warning in self.warnings)


def history(
    runs: _Runs,
    /,
    *,
    better: Direction | None = None,
    roles: Mapping[str, str] | None = None,
    decimal: str | None = None,
) -> "HistoryResult":
    """Finds the steps and the creep in a sequence of runs, or in the runs of files and folders.

    `better` is "higher" or "lower", for results whose file does not say. The rest is as for `read`.
    Raises ReadError as `read` does, or if no benchmark has a value above zero.
    """
    if better not in (None, "higher", "lower"):
        raise ViewError(f"better: {better!r} is neither higher nor lower")
    every = _every_run(runs, table_choices(roles, decimal))
    view = View.from_stored(every._view)
    if better:
        view = view.changed(assumptions=view.assumptions | {EVERY_ROW: Assumption(better=better)})
    return HistoryResult(every, view)


class HistoryResult:
    """What `history` returns."""

    def __init__(self, runs: RunList, view: View) -> None:
        from sidebench.analysis.history.finding import find_histories

        self._errors, self._histories = runs.errors, find_histories(runs, view)
        self.warnings = [*runs.errors, *runs.warnings]  # what went wrong in reading
        if not self._histories:
            raise ReadError("there is no history, as no benchmark has a value above zero")

    def to_dict(self) -> dict[str, Any]:
        """What `sidebench history --format json` prints."""
        from sidebench.present.history.reports import history_content

        return history_content(self._histories)

    def gate(self, percent: float) -> GateResult:
        """Holds the newest run against the present level, as `--fail-on-regression` does."""
        gate = self._check(_percent(percent))
        return GateResult(gate.outcome, gate.summary, [each._asdict() for each in gate.findings], gate)

    def _check(self, percent: float) -> "HistoryGate":
        from sidebench.analysis.history.gate import check_newest

        gate = check_newest(self._histories, percent)
        if self._errors:
            gate.faults.insert(0, "an input could not be read")
        return gate

    def report(self, format: str = "table", *, gate: GateResult | None = None) -> str:
        """As "table", "json", "markdown" or "html", or else ViewError. All but the table show the `gate`."""
        from sidebench.present.history.reports import render_history

        return render_history(self._histories, format, None if gate is None else gate._gate)

    def __repr__(self) -> str:
        from sidebench.present.history.wording import answer

        return "\n".join(
            printable(": ".join(filter(None, [each.name, answer(each)]))) for each in self._histories
        )

    def __str__(self) -> str:
        return self.report() + "".join(f"Warning: {printable(warning)}\n" for warning in self.warnings)


def _percent(value: float) -> float:
    try:
        return parse_percent(str(value))
    except ValueError as error:
        raise ViewError(str(error)) from None
