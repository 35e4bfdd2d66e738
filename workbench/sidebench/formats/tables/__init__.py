"""CSV and TSV files: the exports of known tools, and anybody's own table."""

from sidebench.formats.registry import Format

FORMAT = Format(name="Table")
