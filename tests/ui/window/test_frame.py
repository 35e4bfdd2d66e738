"""The bar of tabs, and Help."""

from PySide6.QtCore import QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sidebench.ui.help import Manual
from tests.ui.window.driver import LEFT, PLAIN


def pick(user, text):
    menu = QApplication.activePopupWidget()
    (action,) = [each for each in menu.actions() if each.text().replace("&", "") == text]
    QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(action).center())
    user.settle()


def test_the_files_menu_hides_and_closes_a_file(user, logs):
    user.open(*logs)
    user.press("2 files")
    pick(user, "old.txt")
    assert user.columns() == ["new"]
    user.window.controller.undo()
    user.press("2 files")
    pick(user, "Close")
    user.until(lambda: QApplication.activePopupWidget().title() == "&Close")
    pick(user, "new.txt")
    assert (user.columns(), user.window.top_bar.files.text()) == (["old"], "1 file ▾")


def test_runs_banners_and_links_stay_behind_on_a_tab_without_results(user, logs, tmp_path):
    user.open(*logs, tmp_path / "absent.txt")
    user.keys("F9")
    window, titles = user.window, user.window.top_bar.titles
    parts = (window.sidebar, window.notices.problems, window.top_bar.files)
    assert all(part.isVisible() for part in parts)
    user.click(titles, titles.tabRect(2).center())
    assert window.tabs.kernels.isVisible()
    assert not any(part.isVisible() for part in parts)
    user.keys("Ctrl+1")
    assert all(part.isVisible() for part in parts)
    assert titles.currentIndex() == 0


def test_an_error_comes_into_sight_from_another_tab(user, logs, tmp_path):
    user.open(*logs)
    user.keys("Ctrl+2")
    user.open(tmp_path / "absent.txt")
    assert "absent.txt" in user.problem()


def test_help_shows_the_keys_and_follows_the_manuals_links(user):
    user.menu("Help", "Keys")
    manual = user.window.findChild(Manual)
    assert manual.text.textCursor().block().text() == "Keys"
    assert manual.text.verticalScrollBar().value() > 0
    manual.text.anchorClicked.emit(QUrl("formats.md"))
    assert "Criterion" in manual.text.toPlainText()
    assert manual.text.toPlainText().startswith(manual.contents.currentItem().text())
