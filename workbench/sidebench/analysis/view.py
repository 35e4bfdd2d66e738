"""What the user chose to see. It is stored in .sidebench documents: never rename a field."""

import sys
from typing import Annotated, Any

import msgspec

from sidebench.results.errors import ReadError
from sidebench.results.model import Direction

EVERY_ROW = "*"


class Assumption(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the user says of a row whose file is silent. It never overrides the file."""

    unit: str = ""
    better: Direction | None = None


class View(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Runs and columns are referred to by id or by displayed name; references to absent ones are ignored."""

    columns: str = ""  # a parameter whose values are the columns; "" for a column per run
    families: tuple[str, ...] = ()  # or else these families, groups or functions
    baselines: tuple[str, ...] = ()  # each section takes the first of these that it has
    filter: str = ""  # a regular expression, searched in row names whatever their case
    only_changes: bool = False
    threshold: Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)] = 2.0  # percent
    hidden: tuple[str, ...] = ()
    order: tuple[str, ...] = ()  # these runs come first
    by_date: bool = False  # the other runs follow oldest first, not in the order of opening
    names: dict[str, str] = {}  # run → its new name
    label_by: str = ""  # a system field that names the runs
    where: dict[str, str] = {}  # system field → text that it must contain
    repeats: tuple[tuple[str, ...], ...] = ()  # groups of runs that become one column
    subtotals: str = ""  # a parameter
    common_rows: bool = False  # take means over the rows that all columns share
    # "" groups by family. Else "name", or a key of selection.SORT_KEYS, alone or as KEY:COLUMN.
    sort: str = ""
    descending: bool = False
    assumptions: dict[str, Assumption] = {}  # row id, or EVERY_ROW

    def changed(self, **fields: Any) -> "View":
        return msgspec.structs.replace(self, **fields)

    def with_baseline(self, column: str) -> "View":
        return self.changed(baselines=(column, *(other for other in self.baselines if other != column)))

    def to_stored(self) -> dict[str, Any]:
        stored: dict[str, Any] = msgspec.to_builtins(self)
        return stored

    @staticmethod
    def from_stored(stored: dict[str, Any] | None) -> "View":
        try:
            return msgspec.convert(stored or {}, View)
        except msgspec.ValidationError as error:
            raise ReadError(f"the saved view is damaged: {error}") from error
