"""Names a section's rows, folds side figures under their headlines, and puts them in reading order."""

from collections import defaultdict
from collections.abc import Mapping

from sidebench.analysis.comparison import Row
from sidebench.analysis.matching import Entry, Key, unnumbered
from sidebench.analysis.restatements import holds_throughout
from sidebench.results.names import POSITIONAL, natural_key, quantity, value_key

SWITCHES = ("yes", "no", "true", "false", "on", "off", "none", "")

Table = Mapping[Key, list[Entry | None]]


def arrange_rows(table: Table, owners: Mapping[str, str], pivoted: bool) -> list[tuple[Key, Row]]:
    """`owners` names the runs, in order, where the run is part of the row."""
    entries = {key: [entry for entry in cells if entry is not None] for key, cells in table.items()}
    folds = _folds(table)
    parameters = {key: _parameters(key, found[0]) for key, found in entries.items()}
    names = _names(entries, parameters, pivoted)
    # A run with values in only one column has nothing to compare, so its rows come last.
    comparing = {key.owner for key, found in entries.items() if len(found) > 1}
    places = {owner: place + len(owners) * (owner not in comparing) for place, owner in enumerate(owners)}
    families = {family: natural_key(family) for family in {key.family for key in table}}

    def reading_order(key: Key) -> tuple[object, ...]:
        values = [value_key(value) for value in parameters[key].values()]
        place = places.get(key.owner, 0)
        return families[key.family], key.family, place, values, key.name, key.variant, key.occurrence

    folded = defaultdict(list)
    for key, (parent, _) in folds.items():
        folded[parent].append(key)
    return [
        (key, _row(key, names[key], parameters[key], entries[key], owners.get(key.owner), folds.get(key)))
        for top in sorted((key for key in table if key not in folds), key=reading_order)
        for key in (top, *folded.get(top, ()))
    ]


def _folds(table: Table) -> dict[Key, tuple[Key, str]]:
    """The parent of each row that folds, and why. A parent is never folded itself."""
    claims = {}
    for key, cells in table.items():
        if relations := [entry.restates for entry in cells if entry is not None and entry.restates]:
            parent = key._replace(kind=relations[0].kind)
            if parent in table and holds_throughout(relations[0], table[parent], cells):
                claims[key] = parent, f"the same result: {relations[0].words}"
    folds = {key: claim for key, claim in claims.items() if claim[0] not in claims}
    if side_figures := [key for key in table if key.metric is not None]:
        tops = [key for key in table if key.metric is None and key not in folds]
        headlines = {key._replace(kind=""): key for key in reversed(tops)}
        for key in side_figures:
            if headline := headlines.get(key._replace(metric=None, kind="")):
                folds[key] = headline, ""
    return folds


def _parameters(key: Key, entry: Entry) -> dict[str, str]:
    """Those of the key, in the file's order."""
    stated = entry.measurement.parameters
    if len(stated) == len(key.parameters):
        return stated
    return {name: value for name, value in stated.items() if (name, value) in key.parameters}


def _names(
    entries: dict[Key, list[Entry]], parameters: dict[Key, dict[str, str]], pivoted: bool
) -> dict[Key, str]:
    """The file's own names, with the parameters added where only those tell two rows apart."""
    if pivoted:
        return {key: key.name or _name(key.family, parameters[key]) for key in entries}
    names = {key: unnumbered(found[0].measurement)[0] for key, found in entries.items()}
    first: dict[str, Key] = {}
    clashes = {
        name for key, name in names.items() if first.setdefault(name, key).parameters != key.parameters
    }
    return names | {key: _name(name, parameters[key]) for key, name in names.items() if name in clashes}


def _row(
    key: Key,
    name: str,
    parameters: dict[str, str],
    entries: list[Entry],
    run: str | None,
    fold: tuple[Key, str] | None,
) -> Row:
    suffix = f" ({key.variant})" * bool(key.variant) + f" #{key.occurrence}" * (key.occurrence > 1)
    unit = next((entry.unit for entry in entries if entry.unit), "")
    words = [key.name] if key.name else [_phrase(*each) for each in parameters.items()] or [key.family]
    label = " · ".join(filter(None, [run, *words, key.metric])) + suffix
    directions = {entry.better for entry in entries} - {None}
    return Row(
        id=key.id,
        name=(": ".join(filter(None, [run, name])) or key.metric or "result") + suffix,
        family=key.family,
        label=(key.metric or unit) if fold else label or "result",
        parameters=parameters,
        metric=key.metric,
        unit=unit,
        better=directions.pop() if len(directions) == 1 else None,
        run=run,
        parent=fold[0].id if fold else None,
        note=fold[1] if fold else "",
    )


def _name(family: str, parameters: dict[str, str]) -> str:
    return " - ".join(filter(None, [family, *(f"{name}: {value}" for name, value in parameters.items())]))


def _phrase(name: str, value: str) -> str:
    """A word explains itself; a number or a switch needs its name."""
    bare = quantity(value) is not None or value.casefold() in SWITCHES
    return f"{name} {value}" if bare and not name.startswith(POSITIONAL) else value
