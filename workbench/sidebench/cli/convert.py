"""sidebench convert: any result files as one .sidebench document."""

import argparse

from sidebench.cli.console import Status, emit, output_path
from sidebench.cli.inputs import add_paths, choices_from, read_inputs, status_of
from sidebench.results.document import encode_document, write_document

_EXAMPLES = """\
examples:
  sidebench convert old.json new.json -o both.sidebench
  cargo bench | sidebench convert - -o today.sidebench
  sidebench convert composite.xml | jq '.runs[].name'
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add_paths(parser)
    parser.add_argument(
        "-o", "--output", type=output_path, metavar="OUT", help="the file to write (default: standard output)"
    )


def run(arguments: argparse.Namespace) -> Status:
    runs = read_inputs(arguments.paths, arguments.output, choices_from(arguments))
    if arguments.output:
        write_document(arguments.output, runs, runs._view)
    else:
        emit(encode_document(runs, runs._view))
    return status_of(runs)
