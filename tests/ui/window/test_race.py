import sys

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell")


def start(user, folder, *commands):
    user.menu("File", "Race commands…")
    strip = user.window.tabs.racing
    for field, text in [
        (strip.dialog.folder, str(folder)),
        *zip(strip.dialog.commands, commands, strict=False),
    ]:
        field.selectAll()
        QTest.keyClicks(field, text)
    QTest.keyClick(strip.dialog.commands[0], Qt.Key.Key_Return)
    return strip


def samples(user):
    return [len(run.measurements[0].samples) for run in user.window.controller.workspace.runs]


def stuck_in_round(number):
    return f"echo >> turns; [ $(wc -l < turns) -le {number} ] || {{ echo $$ > pid; exec sleep 60; }}"


def test_rounds_stream_in_and_cancel_keeps_them(user, tmp_path):
    strip = start(user, tmp_path, "true", stuck_in_round(4))
    user.until(
        lambda: samples(user) == [3, 3] and (tmp_path / "pid").exists() and "Round 4" in strip.label.text()
    )
    user.settle()
    assert user.page.section.rows[0].name == "wall time"
    command = psutil.Process(int((tmp_path / "pid").read_text()))
    user.click(strip.cancel_button)
    user.until(lambda: strip.race is None and (not command.is_running() or command.status() == "zombie"))
    assert strip.outcome.text() == "Cancelled after 3 rounds."
    assert len(user.window.controller.workspace.unsaved_runs) == 2
    user.window.controller.undo()
    assert samples(user) == []


def test_a_race_ends_by_itself_and_the_next_takes_its_place(user, tmp_path):
    for first, total in [(100, 2), (300, 4)]:
        user.menu("File", "Race commands…")
        user.window.tabs.racing.dialog.measure.setCurrentIndex(1)
        strip = start(user, tmp_path, *(f"echo BenchmarkSort 1 {time} ns/op" for time in (first, 200)))
        user.until(lambda strip=strip, total=total: strip.race is None and len(samples(user)) == total)
        user.settle()
        assert strip.outcome.text().startswith("Decided after")
        assert user.page.section.ratios[0].tolist() == pytest.approx([1, first / 200])
        assert user.page.section.columns[1].name == "echo BenchmarkSort 1 200 ns/op"


def test_taking_the_runs_back_ends_the_race(user, tmp_path):
    strip = start(user, tmp_path, "true", stuck_in_round(2))
    user.until(lambda: samples(user))
    user.window.controller.undo()
    user.until(lambda: strip.race is None)
    assert samples(user) == []


def test_mistakes_and_failures_are_explained(user, tmp_path):
    strip = start(user, tmp_path, "true")
    assert strip.dialog.isVisible()
    assert strip.dialog.problem.text() == "A race needs at least two commands"
    start(user, tmp_path, "true", "echo '<b>why'; exit 3")
    user.until(strip.outcome.isVisible)
    assert strip.outcome.text().endswith("failed with status 3. The end of its output:\n  <b>why")
    user.press("Race again")
    assert strip.dialog.isVisible()
    assert strip.dialog.commands[0].text() == "true"
