"""What sidebench exports as CSV, it reads back."""

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import View
from sidebench.formats.load import load_path
from sidebench.present.formats import file_content
from sidebench.results.identity import identified
from tests.formats.samples import GO, GOOGLE_CONSOLE, PTS_TEXT, load


def cells(runs):
    return {
        (run.name, m.name, m.family, frozenset(m.parameters.items()), m.metric): (
            m.value,
            m.unit,
            m.better,
            m.status,
        )
        for run in runs
        for m in run.measurements
    }


def test_the_csv_export_reads_back(tmp_path):
    runs = identified(run for text in (PTS_TEXT, GO, GOOGLE_CONSOLE) for run in load(text).runs)
    for run, name in zip(runs, ["=old, 1", "value", "go (ms)", "1.5"], strict=True):
        run.name = name
    (tmp_path / "out.csv").write_bytes(file_content(Comparer(runs).compare(View()), "csv"))
    loaded = load_path(tmp_path / "out.csv")
    assert (cells(loaded.runs), loaded.warnings) == (cells(runs), [])
