"""A comparison as text for a terminal or a log."""

from collections.abc import Sequence

from sidebench.analysis.comparison import Comparison
from sidebench.present.sheet import NO_ROWS, Sheet, Systems, systems_of
from sidebench.present.text_table import Screen, table_lines
from sidebench.results.text import printable


def render_terminal(comparison: Comparison, screen: Screen, *, systems: bool) -> str:
    parts = []
    for section in comparison.sections:
        parts.append(_section_lines(Sheet(section), screen))
        if systems:
            parts.append(_system_lines(systems_of(comparison, section), screen))
    return "\n\n".join("\n".join(lines) for lines in parts or [[NO_ROWS]]) + "\n"


def render_hints(hints: Sequence[tuple[str, str]], screen: Screen) -> str:
    """Each hint is what it would show, and the options that give it."""
    lines = ["", screen.paint("Worth a look", "bold")] if hints else []
    for text, options in hints:
        lines += screen.paragraph(f"  {printable(text)}", indent=4)
        lines.append(f"      {printable(options)}")  # unbroken, so that it can be copied
    return "".join(f"{line}\n" for line in lines)


def _section_lines(sheet: Sheet, screen: Screen) -> list[str]:
    lines = screen.paragraph(f"{sheet.title} ({sheet.extent})", "bold")
    lines += table_lines(sheet, screen) if sheet.lines else [NO_ROWS]
    if sheet.summary or sheet.caveats:
        lines.append("")
    for sentence in sheet.summary:
        lines += screen.paragraph(sentence)
    for caveat in sheet.caveats:
        lines += screen.paragraph(f"Caveat: {caveat}", "caveat")
    return lines


def _system_lines(systems: Systems, screen: Screen) -> list[str]:
    """A list, as the values are too long to stand side by side. Runs that agree share a line."""
    lines = [screen.paint("System differences", "bold")] if systems.differing else []
    for field, values in systems.differing:
        lines += screen.paragraph(f"  {field}", indent=4)
        for value in dict.fromkeys(values):
            names = [name for name, own in zip(systems.names, values, strict=True) if own == value]
            lines += screen.paragraph(f"    {', '.join(names)}: {value}", indent=6)
    if systems.common:
        lines.append(screen.paint("The same in every run" if len(systems.names) > 1 else "System", "bold"))
    for field, value in systems.common:
        lines += screen.paragraph(f"  {field}: {value}", indent=4)
    return lines or ["These files do not describe their systems."]
