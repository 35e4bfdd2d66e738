"""The manual's examples, run as they are written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from sidebench import Measurement, Run
from sidebench.analysis.view import View

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}
WITH_ADDITIONS = """
import sys
from sidebench.formats import tools
from sidebench.present.charts import kinds
tools.__path__.append("tools")
kinds.__path__.append("kinds")
from sidebench.cli.main import main
sys.exit(main(["compare", "old.log", "new.log", "-o", "report.html"]))
"""


def test_every_option_is_described(sidebench):
    options = set(re.findall(r"--[a-z][a-z-]+", sidebench("compare", "--help").out))
    missing = {option for option in options if option not in PAGES["command-line.md"]}
    assert missing <= {"--help", "--version", "--output"}


@pytest.mark.parametrize("shape", [Run, Measurement, View])
def test_every_stored_field_is_described(shape):
    fields = [name for name in shape.__struct_encode_fields__ if not name.startswith("$")]
    assert [name for name in fields if f"`{name}`" not in PAGES["schemas.md"]] == []


def test_the_example_document_loads(compared, tmp_path):
    example = re.search(r"```json\n(.*?)```", PAGES["schemas.md"], re.S)[1]
    (path := tmp_path / "example.sidebench").write_text(example)
    (row,) = compared(path)[0]["rows"]
    assert (row["family"], row["cells"][0]["n"]) == ("sort", 3)


def test_a_format_and_a_chart_kind_each_take_one_file(tmp_path):
    for path, code in re.findall(r"```python\n# \S*/(\w+/\w+\.py)\n(.*?)```", PAGES["architecture.md"], re.S):
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text(code)
    (tmp_path / "old.log").write_text("lap sort took 20 ms\n")
    (tmp_path / "new.log").write_text("lap sort took 10 ms\n")
    subprocess.run([sys.executable, "-c", WITH_ADDITIONS], cwd=tmp_path, check=True)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "2.00×" in report and "Rows ahead of the baseline" in report


def test_every_link_between_pages_leads_somewhere():
    def anchors(text):
        return {
            re.sub(r"[^\w -]", "", head).lower().replace(" ", "-")
            for head in re.findall(r"(?m)^#+ (.*)", text)
        }

    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target.read_text(encoding="utf-8"))):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
