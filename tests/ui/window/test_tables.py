"""People's own tables in the window: how one was read, the import dialog, and matching by hand."""

import json

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox

OK = QDialogButtonBox.StandardButton.Ok
LIBRARIES = "test,library,time (ms)\nsort,quick,10\nsort,merge,20\nhash,quick,30\nhash,merge,45\n"


def written(path, text):
    path.write_text(text)
    return path


def figures(user):
    return {
        run.name: {m.name: m.value for m in run.measurements} for run in user.window.controller.workspace.runs
    }


def choose(user, combo, text):
    QTest.mouseClick(combo, Qt.MouseButton.LeftButton)
    combo.view().setCurrentIndex(combo.model().index(combo.findText(text), 0))
    QTest.keyClick(combo.view(), Qt.Key.Key_Return)
    user.settle()


def test_a_role_is_previewed_and_then_holds_for_reloads_and_other_files(new_window, tmp_path):
    user, path = new_window(), written(tmp_path / "a.csv", LIBRARIES)
    user.open(path)
    bar = user.window.table_bar
    assert (bar.dialog, "a benchmark per “test”, “library”" in bar.line.text()) == (None, True)
    user.press("Change…")
    choose(user, bar.dialog.sheet.roles[1], "Run names")
    assert [column.name for column in bar.dialog.preview.shown.section.columns] == ["quick", "merge"]
    assert list(figures(user)) == ["a"]
    user.click(bar.dialog.buttons.button(OK))
    assert figures(user) == {"quick": {"sort": 10, "hash": 30}, "merge": {"sort": 20, "hash": 45}}
    assert "a run per “library”" in bar.line.text()

    path.write_text(LIBRARIES + "find,quick,5\n")
    user.until(lambda: figures(user).get("quick") == {"sort": 10, "hash": 30, "find": 5})
    later = new_window()
    later.open(written(tmp_path / "b.csv", "test,library,time (ms)\nsort,heap,7\n"))
    assert figures(later) == {"heap": {"sort": 7}}


def test_a_doubt_opens_the_dialog_once(new_window, tmp_path):
    user, path = new_window(), written(tmp_path / "a.csv", "test,old,new\na,1,2\nb,3,4\n,,\nFans,1,3\n")
    user.open(path)
    dialog = user.window.table_bar.dialog
    assert "'Fans' is read as a result" in dialog.doubts.text()
    cells = dialog.sheet.cells
    tick = cells.visualItemRect(cells.item(3, 0))
    user.click(cells.viewport(), QPoint(tick.left() + 10, tick.center().y()))
    user.click(dialog.buttons.button(OK))
    assert (figures(user)["new"], user.problem()) == ({"a": 2, "b": 4}, "")
    later = new_window()
    later.open(path)
    assert (later.window.table_bar.dialog, figures(later)) == (None, figures(user))


def test_pasted_text_that_needs_an_answer_opens_once_it_has_one(user):
    QGuiApplication.clipboard().setText("test;old;new\nget;1,020;980\n")
    user.keys("Ctrl+V")
    dialog = user.window.table_bar.dialog
    assert not dialog.buttons.button(OK).isEnabled()
    choose(user, dialog.decimal, "point: 1,234.5")
    user.click(dialog.buttons.button(OK))
    assert (figures(user), user.problem()) == ({"old": {"get": 1020}, "new": {"get": 980}}, "")

    user.press("Change…")
    dialog = user.window.table_bar.dialog
    QTest.keyClicks(dialog.sheet.units[1], "ms")
    user.settle()
    choose(user, dialog.sheet.directions[1], "↑ higher")
    user.click(dialog.buttons.button(OK))
    (result,) = user.window.controller.workspace.runs[0].measurements
    assert (result.value, result.unit, result.better) == (1020, "ms", "higher")


def test_one_click_turns_an_assumed_direction(user, tmp_path):
    user.open(written(tmp_path / "a.csv", "test,old (h),new (h)\nbattery,8,10\n"))
    assert user.page.section.columns[1].geomean < 1
    user.press("Turn")
    assert round(user.page.section.columns[1].geomean, 2) == 1.25


def test_runs_that_share_no_row_are_offered_their_likely_pairs(user, tmp_path):
    for name, mean in (("old", 2.0), ("new", 1.0)):
        written(
            tmp_path / f"{name}.json",
            json.dumps({"results": [{"command": f"python {name}.py", "mean": mean}]}),
        )
    user.open(tmp_path / "old.json", tmp_path / "new.json")
    assert "old and new share no benchmark" in user.summary()
    user.press("Match python")
    assert (user.columns(), user.view.same) == (["old", "new"], {"python old.py": "python new.py"})

    user.view_menu("Match benchmarks…")
    dialog = QApplication.activeModalWidget()
    choose(user, dialog.choosers["python old.py"], "no match")
    user.click(dialog.buttons.button(OK))
    assert (len(user.columns()), user.view.same) == (1, {})
