import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # there the offscreen platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
ABSENT = "the folder of public result files is absent"


needs_links = pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege there")


def real_cases(cases, count, arguments=1):
    """Parameters listed from the shared folder. Without it, `count` cases are reported as skipped."""
    if not SHARED.is_dir():
        return [pytest.param(*[None] * arguments, marks=pytest.mark.skip(ABSENT))] * count
    assert len(cases) >= count, f"the shared folder gives {len(cases)} cases, not {count}"
    return cases


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(ABSENT)
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared):
    return shared / "corpus"


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """Keeps settings and saved runs out of the real home."""
    root = tmp_path_factory.mktemp("user")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"):
        (root / name).mkdir(mode=0o700)
        monkeypatch.setenv(name, str(root / name))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(root / "XDG_DATA_HOME"))


def pytest_terminal_summary(terminalreporter):
    if not SHARED.is_dir():
        skipped = sum(ABSENT in report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
        terminalreporter.write_line(
            f"{skipped} real-file cases were skipped: {SHARED} is absent", yellow=True
        )
