"""Uses an installed sidebench, away from the checkout, as new users would.

python packaging/check_install.py FOLDER   (a virtual environment, or an unpacked bundle)
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import chdir
from datetime import date, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = [
    "bin/sidebench",
    "Scripts/sidebench.exe",
    "sidebench",
    "sidebench.exe",
    "Contents/MacOS/sidebench",
]
# Of the user's variables, only those that a program needs in order to start at all.
INHERITED = ("PATH", "SYSTEMROOT", "TEMP", "USERPROFILE")
HOMES = ("HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")


class Installation:
    """Runs its programs in the current folder, which is their home too."""

    def __init__(self, folder: Path) -> None:
        self.program = next(path for name in PROGRAMS if (path := folder / name).is_file())
        self.python = shutil.which("python", path=self.program.parent)  # a bundle has none
        self.examples = sorted(next(folder.rglob("sidebench_resources/examples")).glob("*.sidebench"))
        self._environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self._environment |= dict.fromkeys(HOMES, str(Path.cwd())) | {"LANG": "C.UTF-8"}

    def __call__(self, *arguments: object, status: int = 0, program: str | None = None) -> str:
        command = [str(word) for word in (program or self.program, *arguments)]
        print(*(Path(word).name if Path(word).is_absolute() else word for word in command), flush=True)
        done = subprocess.run(command, env=self._environment, stdout=subprocess.PIPE, encoding="utf-8")
        assert done.returncode == status, f"the status is {done.returncode}, not {status}:\n{done.stdout}"
        return done.stdout

    def sections(self, *arguments: object) -> list[dict]:
        return json.loads(self("compare", *arguments, "--format", "json"))["sections"]


def choose_hardware(sidebench: Installation) -> None:
    assert [len(section["rows"]) for section in sidebench.sections(*sidebench.examples)] == [36, 24, 32]
    view = [*sidebench.examples[:2], "--auto"]
    prices = ["--price", "RTX 4060 Ti (Ryzen 9 9950X)=400", "--price", "RTX 3090 (Core i7-13700K)=800"]
    assert "3090" in sidebench.sections(*view)[0]["ranking"][0]["name"]
    assert "4060" in sidebench.sections(*view, *prices, "--per", "price")[0]["ranking"][0]["name"]

    sidebench("compare", *view, "-o", "report.html")
    assert all(tag in Path("report.html").read_bytes() for tag in (b"<table", b"<svg"))
    sidebench("chart", *view, "--kind", "overview", "-o", "chart.png")
    sidebench(*sidebench.examples, "--screenshot", "window.png")
    assert all(Path(name).stat().st_size > 20_000 for name in ("window.png", "chart.png"))


def race_two_programs(sidebench: Installation) -> None:
    commands = [f'"{sys.executable}" -I -S -c "import time; time.sleep({pause})"' for pause in (0.3, 0)]
    sidebench("race", *commands, "--name", "old", "--name", "new", "--rounds", 6, "-o", "race.sidebench")
    assert sidebench.sections("race.sidebench")[0]["rows"][0]["cells"][1]["ratio"] > 1.1
    assert "| wall time" in sidebench("compare", "race.sidebench", "--format", "markdown")


def find_the_commit(sidebench: Installation) -> None:
    noise = random.Random(0)
    lines = ["date,commit,benchmark,time (ms)"]
    for day in range(40):
        for name in ("parse", "sort", "hash", "copy", "write"):
            slowdown = 1.25 if name == "sort" and day >= 25 else 1
            time = 10 * slowdown * noise.gauss(1, 0.005)
            lines.append(f"{date(2025, 1, 1) + timedelta(day)},c0ffee{day:02},{name},{time:.3f}")
    Path("nightly.csv").write_text("\n".join(lines))
    assert "c0ffee25" in sidebench("history", "nightly.csv", "--fail-on-regression", 5)
    Path("that-day.csv").write_text("\n".join(lines[: 1 + 26 * 5]))
    sidebench("history", "that-day.csv", "--fail-on-regression", 5, status=1)


def go_from_a_workbook_to_python(sidebench: Installation) -> None:
    for suffix in (".xls", ".ods", ".xlsx"):
        workbook = ROOT / f"tests/formats/libreoffice{suffix}"
        rows = [row for section in sidebench.sections(workbook) for row in section["rows"]]
        assert any(cell and cell["value"] for row in rows for cell in row["cells"])
    sidebench("compare", workbook, "-o", "report.xlsx")
    assert "xl/workbook.xml" in zipfile.ZipFile("report.xlsx").namelist()
    if sidebench.python:
        script = "import sys, sidebench; print(len(sidebench.compare(sys.argv[1]).to_records()))"
        results = sum(cell is not None for row in rows for cell in row["cells"])
        assert int(sidebench("-c", script, workbook, program=sidebench.python)) == results


def time_and_train(sidebench: Installation) -> None:
    sidebench("time", "--score", "-o", "score.sidebench")
    (run,) = json.loads(Path("score.sidebench").read_bytes())["runs"]
    assert min(each["value"] for each in run["measurements"]) > 0  # a busy machine gets times, but no score
    losses = json.loads(sidebench("train", "--epochs", 200, "--json", "--save", "weights.npz"))["losses"]
    assert losses[-1] < losses[0] and Path("weights.npz").is_file()


def open_the_first_releases_files(sidebench: Installation) -> None:
    for document in (
        ROOT / "tests/formats/version-1.sidebench",
        ROOT / "tests/golden/inputs/saved-view.sidebench",
    ):
        sidebench("convert", document, "-o", "again.sidebench")
        assert holds(json.loads(Path("again.sidebench").read_bytes()), json.loads(document.read_bytes()))
    weights = ROOT / "tests/kernels/samples/weights-0.1.npz"
    result = json.loads(sidebench("train", "--weights", weights, "--epochs", 1, "--json"))
    assert result["shear_modulus"] == [3200, 640]


def holds(whole: object, part: object) -> bool:
    """Whether `whole` has all of `part`, where a field may have been left out for being empty."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(holds(whole[key], value) if key in whole else not value for key, value in part.items())
    if isinstance(whole, list) and isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def register(sidebench: Installation) -> None:
    if sys.platform == "linux":  # elsewhere it would change the real user's associations
        sidebench("desktop", "install")
        assert list(Path().rglob("apps/sidebench.svg"))


CHECKS = [
    choose_hardware,
    race_two_programs,
    find_the_commit,
    go_from_a_workbook_to_python,
    time_and_train,
    open_the_first_releases_files,
    register,
]

if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        installation = Installation(folder)
        for check in CHECKS:
            check(installation)
    print("the installation works")
