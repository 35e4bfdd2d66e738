import subprocess
import sys

from PySide6.QtGui import QImage

from sidebench.analysis.palette import colour
from sidebench.cli.main import main
from sidebench.ui.comparing.chart_slot import ChartSlot
from tests.ui.window.driver import go_log


def test_a_screenshot_waits_for_standard_input_and_the_chart(tmp_path):
    picture = tmp_path / "window.png"
    command = [sys.executable, "-m", "sidebench", "-", "--screenshot", picture]
    done = subprocess.run(command, input=go_log(Parse=5, Sort=7), text=True, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    image = QImage(picture)
    chart = [image.pixelColor(x, y).name() for x in range(800, 1280, 5) for y in range(150, 720, 5)]
    assert chart.count(colour(0)) > 100


def test_a_screenshot_with_an_unreadable_input_exits_2(qapp, tmp_path, capsys):
    (tmp_path / "good.txt").write_text(go_log(Parse=5))
    paths = [str(tmp_path / name) for name in ("good.txt", "absent.txt")]
    assert main([*paths, "--screenshot", str(tmp_path / "window.png")]) == 2
    assert "absent.txt" in capsys.readouterr().err
    assert QImage(tmp_path / "window.png").width() == 1280


def test_a_screenshot_never_overwrites_an_input(tmp_path):
    path = tmp_path / "log.png"
    path.write_text(go_log(Parse=5))
    assert main([str(path), "--screenshot", str(path)]) == 2
    assert path.read_text() == go_log(Parse=5)


def test_a_fault_while_drawing_exits_4(qapp, tmp_path, monkeypatch):
    monkeypatch.setattr(ChartSlot, "panel", lambda slot: 1 / 0)
    (tmp_path / "log.txt").write_text(go_log(Parse=5))
    assert main([str(tmp_path / "log.txt"), "--screenshot", str(tmp_path / "window.png")]) == 4
    assert not (tmp_path / "window.png").exists()


def test_the_first_screen_imports_nothing_heavy():
    script = (
        "import sys; from sidebench.ui import application, main_window;"
        "a = application.create_application(); w = main_window.MainWindow(); w.show(); a.processEvents();"
        "print(sorted({'numpy', 'pyqtgraph', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "[]\n"
