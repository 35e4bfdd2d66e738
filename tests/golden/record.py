"""What release 0.1.0 printed, which later versions may add to but must keep.

    python tests/golden/record.py [NAME...]

rewrites the named files of `expected/`, or all, with the sidebench that Python imports. Do that only to
correct a wrong result or to reword a sentence, and read the difference before you commit it.
"""

import argparse
import io
import json
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import partial
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

import sidebench_kernels
from sidebench.cli.main import main

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = Path(__file__).parent / "expected"

REVISIONS = ["before.sidebench", "after.sidebench"]
VIEWS = {
    "revisions": REVISIONS,
    "repeats": ["machines.sidebench", "--repeats", "auto", "--subtotals", "Device", "--systems"],
    "saved-view": ["saved-view.sidebench"],
}
MORE_VIEWS = {
    "machines": ["machines.sidebench", "--where", "Processor=Birch", "--by-date", "--filter", "GPU"],
    "families": [*REVISIONS, "--family", "sort", "--family", "sort_parallel", "--sort", "ratio"],
    "assumed": [*REVISIONS, "--baseline", "after", "--better", "score=higher", "--only-changes"],
}
GATES = {
    "failed": [*REVISIONS, "--fail-on-regression", "5"],
    "passed": [*REVISIONS, "--fail-on-regression", "5", "--allow-missing", "--filter", "1000|removed"],
    "undecided": ["machines.sidebench", "--fail-on-regression", "5"],
}
REPORTS = {"txt": "table", "md": "markdown", "csv": "csv", "json": "json"}
TOOL_FILES = ["go.txt", "criterion.log", "hyperfine.json", "google.json", "table.csv"]
COMMANDS = ["", "compare", "chart", "convert", "time", "train", "desktop"]
# The wording of a workload decides whether two timings are like for like.
FIXED_IN_TIMINGS = {"format", "version", "family", "workload", "unit", "better", "sampling"}


def sidebench(*arguments):
    out = io.TextIOWrapper(io.BytesIO(), "utf-8")
    plain = mock.patch.dict("os.environ", COLUMNS="", FORCE_COLOR="")
    with chdir(INPUTS), plain, redirect_stdout(out), redirect_stderr(io.StringIO()):
        status = main(arguments)
    out.flush()
    return status, out.buffer.getvalue().decode()


def output(*arguments):
    status, text = sidebench(*arguments)
    assert status == 0
    return text


def as_json(content):
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


class PageText(HTMLParser):
    """A line for each heading, paragraph, list item and table row. Drawings and scripts are left out."""

    def __init__(self):
        super().__init__()
        self.text, self.hidden = "", 0

    def handle_starttag(self, tag, attributes):
        self.hidden += tag in ("script", "style", "svg", "figure")
        if not self.hidden and tag in ("h1", "h2", "h3", "p", "li", "tr", "div", "summary", "label"):
            self.text += "\n"
        elif not self.hidden and tag in ("td", "th"):
            self.text += " | "

    def handle_endtag(self, tag):
        self.hidden -= tag in ("script", "style", "svg", "figure")

    def handle_data(self, data):
        if not self.hidden:
            self.text += data.replace("\n", " ")


def page_text(arguments):
    page = PageText()
    page.feed(output("compare", *arguments, "--format", "html"))
    lines = [" ".join(line.split()) for line in page.text.splitlines()]
    unpinned = ("Charts", "Each chart", "Made with sidebench")
    return "".join(f"{line}\n" for line in lines if line and not line.startswith(unpinned))


def gate(arguments):
    status, text = sidebench("compare", *arguments, "--format", "json")
    return as_json({"status": status, "gate": json.loads(text)["gate"]})


def ids():
    found = {}
    for name in TOOL_FILES:
        report = json.loads(output("compare", name, "--format", "json"))
        rows = [row for section in report["sections"] for row in section["rows"]]
        found[name] = {
            "runs": {run["id"]: run["name"] for run in report["runs"]},
            "rows": {row["id"]: [row["name"], row["metric"]] for row in rows},
        }
    return as_json(found)


def flags():
    found = {}
    for command in COMMANDS:
        with mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help:
            with suppress(SystemExit):
                sidebench(*command.split(), "--help")
            parser = print_help.call_args.args[0]
        found[f"sidebench {command}".strip()] = {
            name: {
                "values": action.nargs,
                # Since Python 3.12, a positional that may be empty no longer counts as required.
                "required": action.required or (action.nargs == "*" and not action.option_strings),
                "choices": dict.fromkeys(action.choices or (), True),
            }
            for action in parser._actions
            for name in action.option_strings or [action.dest]
        }
    return as_json(found)


def shape(content, field=""):
    """The types in place of the values, which differ from one timing to the next."""
    if field in FIXED_IN_TIMINGS:
        return content
    if isinstance(content, dict) and field not in ("system", "details", "outliers"):
        # Whether these appear depends on the machine's load.
        passing = ("outliers", "message") + (("warnings",) if "measurements" in content else ())
        return {name: shape(value, name) for name, value in content.items() if name not in passing}
    if isinstance(content, list) and field != "warnings":
        return [shape(item) for item in (content if field == "measurements" else content[:1])]
    return type(content).__name__


def time_shape():
    options = ["--backend", "numpy", "--quick", "--filter", "calculate_k|single_step_fully", "--points", "3"]
    return as_json(shape(json.loads(output("time", *options, "--width", "8", "--format", "json"))))


def train_shape():
    options = ["--features", "4", "--width", "4", "--depth", "1", "--epochs", "3", "--backend", "numpy"]
    return as_json(shape(json.loads(output("train", *options, "--json"))))


def history_shape():
    report = output("history", "nightly.csv", "--format", "json", "--fail-on-regression", "5")
    return as_json(shape(json.loads(report)))


GOLDENS = {
    **{
        f"{view}.{suffix}": partial(output, "compare", *arguments, "--format", format)
        for view, arguments in VIEWS.items()
        for suffix, format in REPORTS.items()
    },
    **{f"{view}.html.txt": partial(page_text, arguments) for view, arguments in VIEWS.items()},
    **{
        f"{view}.json": partial(output, "compare", *arguments, "--format", "json")
        for view, arguments in MORE_VIEWS.items()
    },
    **{f"gate-{outcome}.json": partial(gate, arguments) for outcome, arguments in GATES.items()},
    "document.json": partial(output, "convert", "saved-view.sidebench", "after.sidebench"),
    "history-shape.json": history_shape,
    "ids.json": ids,
    "flags.json": flags,
    "time-shape.json": time_shape,
    "time-names.txt": partial(output, "time", "--list"),
    "train-shape.json": train_shape,
    "kernel-exports.json": lambda: as_json(dict.fromkeys(sidebench_kernels.__all__, True)),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or GOLDENS:
        (EXPECTED / name).write_bytes(GOLDENS[name]().encode())
