"""The window's one-click offers, as the options that give them."""

import shlex

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.comparison import Comparison
from sidebench.analysis.view import View


def hints(comparer: Comparer, comparison: Comparison) -> list[tuple[str, str]]:
    """Pairs of an offer's text and its options."""
    return [(offer.text, _options(comparison, offer.view)) for offer in comparer.offers(comparison.view)]


def _options(comparison: Comparison, wanted: View) -> str:
    current = comparison.view
    names = {column.id: column.name for section in comparison.sections for column in section.columns}
    run_names = {label.run.id: label.name for label in comparison.runs if "," not in label.name}
    words = [_option("--family", family) for family in wanted.families if family not in current.families]
    if wanted.columns != current.columns:
        words.append(_option("--columns", wanted.columns))
    if wanted.baselines != current.baselines:
        words.append(_option("--baseline", wanted.baselines[0]))
    for group in wanted.repeats[len(current.repeats) :]:
        words.append(_option("--repeats", ",".join(run_names.get(run, run) for run in group)))
    if wanted.only_changes and not current.only_changes:
        words.append("--only-changes")
    if wanted.sort != current.sort:
        key, _, column = wanted.sort.partition(":")
        words.append(_option("--sort", f"{key}:{names[column]}" if len(names) > 1 else key))
        words += ["--descending"] * wanted.descending
    return " ".join(words)


def _option(option: str, value: str) -> str:
    return option + ("=" if value.startswith("-") else " ") + shlex.quote(value)
