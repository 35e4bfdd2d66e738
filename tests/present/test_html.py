import html
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from sidebench.present.formats import render
from sidebench.results.text import printable
from tests.present.samples import AWKWARD, named_everywhere, old_and_new


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_it_has_every_part_and_loads_nothing():
    text = render(old_and_new(), "html")
    page = Page(text)
    assert {"Caveats", "Bars", "Overview", "Samples", "System differences", "Alpha", "0.50×"} <= set(
        page.texts
    )
    assert any(each.startswith("new: 1.26× against old") for each in page.texts)
    assert not [name for name, _ in page.attributes if name in ("src", "href")]
    assert not re.search(r"url\(|@import|https?:", text)


@pytest.mark.parametrize("name", AWKWARD)
def test_names_stay_text(name):
    text = render(named_everywhere(name), "html")
    page, harmless = Page(text), Page(render(named_everywhere("word"), "html"))
    # A chart writes a long name as several lines of text.
    assert sorted(tag for tag in page.tags if tag != "text") == sorted(
        t for t in harmless.tags if t != "text"
    )
    assert {name for name, _ in page.attributes} <= {name for name, _ in harmless.attributes} | {"title"}
    assert printable(name) in page.texts
    assert text.replace("\n", "").isprintable()


# Loaded as the page's parent, so that the report runs under its own security policy.
DRIVER = """<iframe src="report.html" width="390" height="800"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, seen = [];
  const look = () => seen.push([...page.querySelectorAll(".results tbody th")]
    .filter((name) => name.offsetParent).map((name) => name.textContent).join(" "));
  const ratio = [...page.querySelectorAll("button")].find((button) => button.textContent === "ratio");
  for (const _ of [1, 2, 3]) { ratio.click(); look(); }
  const input = page.querySelector("input");
  input.value = "SLOW";
  input.dispatchEvent(new Event("input"));
  look();
  seen.push(page.documentElement.scrollWidth <= 390);
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_sorts_and_filters_it_at_the_width_of_a_phone(tmp_path):
    (tmp_path / "report.html").write_text(render(old_and_new(), "html"), encoding="utf-8")
    (tmp_path / "driver.html").write_text(DRIVER)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    command = ["chromium", *options, (tmp_path / "driver.html").as_uri()]
    dump = subprocess.run(command, capture_output=True, text=True, timeout=180).stdout
    assert json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dump)[1])) == [
        "slower B/op steady faster added broken gone",
        "faster steady slower B/op added broken gone",
        "added broken faster gone slower B/op steady",
        "slower B/op",
        True,
    ]
