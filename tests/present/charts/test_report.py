import html
import json
import os
import re
import shutil
import subprocess

import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import ChartSettings, View
from sidebench.present.charts.svg import report_charts
from sidebench.present.formats import render
from sidebench.results.identity import identified
from tests.analysis.builders import measurement, run

RUNS = identified(
    run(name, *(measurement(f"sort/n={n}", [n * time, n * time]) for n in (1, 2)))
    for name, time in (("old", 2.0), ("<b>new", 1.0))
)
# Loaded as the page's parent, so that the report runs under its own security policy.
DRIVER = """<iframe src="report.html" width="1100" height="3000"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document;
  [...page.querySelectorAll(".charts label")].find((label) => label.textContent === "Scaling").click();
  const shown = [...page.querySelectorAll(".charts figure")].filter((figure) => figure.offsetParent);
  const box = shown[0].getBoundingClientRect(), at = {clientX: box.left + 800, clientY: box.top + 250};
  const move = new PointerEvent("pointermove", {...at, bubbles: true});
  page.elementFromPoint(at.clientX, at.clientY).dispatchEvent(move);
  const loaded = frames[0].performance.getEntriesByType("resource").length;
  const seen = [shown.length, page.querySelector(".read-out").innerText, loaded];
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


def test_a_report_has_every_kind_and_leads_with_the_chosen_one():
    view = View().with_chart(ChartSettings(runs=(RUNS[0].id,), kind="samples"))
    (section,) = Comparer(RUNS).compare(view).sections
    assert list(report_charts(section, view)) == ["samples", "bars", "scaling", "overview", "ranking"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_switches_kinds_and_reads_every_series_on_hover(tmp_path):
    (tmp_path / "report.html").write_text(render(Comparer(RUNS).compare(View()), "html"), encoding="utf-8")
    (tmp_path / "driver.html").write_text(DRIVER)
    options = ["--headless", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    options += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    options += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = ["chromium", *options, (tmp_path / "driver.html").as_uri()]
    dump = subprocess.run(command, capture_output=True, text=True, timeout=180).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dump)[1]))
    assert seen == [1, "n 2\nold: 4.000 s\n<b>new: 2.000 s", 0]
