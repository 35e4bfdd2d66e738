from PySide6.QtCore import QRect, Qt
from PySide6.QtTest import QTest

from sidebench.results.document import write_document
from sidebench.results.model import Measurement, Run
from sidebench.ui.systems import CELL_PADDING


def test_every_edit_of_the_runs_can_be_undone_and_redone(user, logs):
    user.open(*logs)
    states = [user.columns()]

    def now(columns):
        user.until(lambda: user.columns() == columns)
        states.append(columns)

    user.click_run("new")
    user.keys("F2")
    user.type("after\r")
    now(["old", "after"])
    user.keys("Alt+Up")
    now(["after", "old"])
    user.click_run("old", Qt.KeyboardModifier.ControlModifier)
    user.menu("Runs", "Treat as repeats")
    now(["after + old"])
    user.menu("Runs", "Separate the repeats")
    now(["after", "old"])
    user.click_run("old", box=True)
    now(["after"])
    user.click_run("old", box=True)
    now(["after", "old"])
    user.click_run("after")
    user.keys("Del")
    now(["old"])
    for columns in reversed(states[:-1]):
        user.keys("Ctrl+Z")
        assert user.columns() == columns
    user.keys("Ctrl+Y")
    assert user.columns() == states[1]


def test_removing_the_last_run_returns_to_the_first_screen(user, logs):
    user.open(logs[0])
    user.click_run("old")
    user.keys("Del")
    assert "Open examples" in user.buttons()
    user.keys("Ctrl+Z")
    assert user.columns() == ["old"]


def test_hiding_every_run_leaves_a_way_back(user, logs):
    user.open(logs[0])
    user.click_run("old", box=True)
    user.press("Hidden runs")
    assert user.columns() == ["old"]


def test_runs_are_ordered_by_date(user, tmp_path):
    rows = [Measurement(name="x", unit="s", better="lower", value=1.0)]
    runs = [Run(name=day, date=f"2024-01-{day}", measurements=rows) for day in ("20", "03", "11")]
    write_document(tmp_path / "days.sidebench", runs)
    user.open(tmp_path / "days.sidebench")
    user.menu("Runs", "Order by date")
    assert user.runs() == user.columns() == ["03", "11", "20"]


def test_systems_lead_with_hardware_and_versions_and_name_and_filter_the_runs(user, core):
    user.window.resize(1280, 720)
    user.open(core["ryzen"], core["i7"], core["epyc"])
    user.keys("Ctrl+2")
    systems = user.window.tabs.systems

    def fields():
        return [systems.table.verticalHeaderItem(row).text() for row in range(systems.table.rowCount())]

    assert fields()[:4] == ["Processor", "Graphics", "Memory", "PyTorch"]
    assert [systems.table.item(3, column).text() for column in range(3)] == ["2.2.1", "2.1", "2.1"]
    assert "Audio" not in fields()
    user.press("Audio, monitor and security")
    assert "Audio" in fields()
    assert systems.table.horizontalHeaderItem(2).text() == "a, b, c"
    QTest.keyClicks(systems.text, "amd")
    assert user.columns() == ["ptRun2", "a", "b", "c"]
    user.choose(systems.label_by, "OS")
    assert user.columns()[0] == "Ubuntu 24.04"
    user.keys("Ctrl+1")
    user.press("Processor: amd")
    assert len(user.columns()) == 5


def test_a_run_keeps_its_colour_when_another_is_closed(user, logs):
    user.open(*logs)
    colour = user.page.section.columns[1].colour
    user.click_run("old")
    user.keys("Delete")
    assert [(column.name, column.colour) for column in user.page.section.columns] == [("new", colour)]


def test_systems_rows_are_tall_enough_for_their_wrapped_text(user, core):
    user.open(*core.values())
    user.keys("Ctrl+2")
    table = user.window.tabs.systems.table
    for width in range(1100, 1400, 30):
        user.window.resize(width, 720)
        user.settle()
        room = QRect(0, 0, table.columnWidth(0) - CELL_PADDING - 6, 1000)
        for row in range(3):
            texts = [table.item(row, column).text() for column in range(table.columnCount())]
            needed = [
                table.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text) for text in texts
            ]
            assert max(each.height() for each in needed) <= table.rowHeight(row)
