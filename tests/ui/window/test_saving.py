import errno
import os

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

Button = QMessageBox.StandardButton


def rename(user, old, new):
    user.click_run(old)
    user.keys("F2")
    user.type(f"{new}\r")
    user.until(lambda: new in user.columns())


def test_a_saved_comparison_needs_none_of_its_sources(new_window, logs, tmp_path):
    first = new_window()
    first.open(*logs)
    rename(first, "new", "after")
    first.view_menu("Baseline", "after")
    first.answer(tmp_path / "saved")
    first.keys("Ctrl+S")
    assert first.window.close()
    for log in logs:
        log.unlink()
    second = new_window()
    second.open(tmp_path / "saved.sidebench")
    assert second.text("BenchmarkParse", "old: ratio") == "0.50×"
    assert not second.window.isWindowModified()
    rename(second, "old", "before")
    second.keys("Ctrl+S")
    assert b"before" in (tmp_path / "saved.sidebench").read_bytes()
    assert not second.window.isWindowModified()


def test_closing_does_not_ask_after_a_change_of_view(user, logs):
    user.open(*logs)
    user.click_head("new: ratio")
    user.view_menu("Baseline", "new")
    rename(user, "new", "after")
    assert user.window.close()


def test_closing_asks_and_a_full_disk_loses_nothing(user, logs, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    user.open(*logs)
    logs[1].unlink()
    user.answer(Button.Cancel)
    assert not user.window.close()
    target = tmp_path / "saved.sidebench"
    target.write_text("precious")
    monkeypatch.setattr(os, "fsync", full)
    user.answer(Button.Save, target)
    assert not user.window.close()
    assert "No space left" in user.problem()
    assert target.read_text() == "precious"
    assert user.columns() == ["old", "new"]
    user.answer(Button.Discard)
    assert user.window.close()


def test_save_asks_before_it_overwrites_what_it_has_not_read(user, logs, tmp_path):
    path = tmp_path / "saved.sidebench"
    user.open(*logs)
    user.answer(path)
    user.keys("Ctrl+S")
    path.write_text("precious")
    user.answer(Button.Cancel)
    user.keys("Ctrl+S")
    assert path.read_text() == "precious"
    user.activate()
    user.answer(Button.Discard)
    user.keys("Ctrl+S")
    assert "BenchmarkParse" in path.read_text()


def test_quitting_asks_about_the_work_of_other_tabs(user, monkeypatch):
    user.keys("Ctrl+4")
    monkeypatch.setattr(user.window.tabs.train, "unsaved_work", lambda: "Training is under way.")
    user.answer(Button.Cancel)
    assert not user.window.close()
    user.answer(Button.Discard)
    assert user.window.close()


def test_exports_follow_the_view(user, logs, tmp_path):
    user.open(*logs)
    user.keys("Ctrl+F")
    user.type("parse")
    reports = {"HTML report": "html", "Markdown": "md", "CSV": "csv", "JSON": "json", "Text table": "txt"}
    for entry, suffix in (reports | {"Chart as SVG": "svg"}).items():
        user.answer(tmp_path / "out")
        user.menu("File", "Export", f"{entry}…")
        text = (tmp_path / f"out.{suffix}").read_text(encoding="utf-8")
        assert "BenchmarkParse" in text
        assert "BenchmarkSort" not in text
    for entry, suffix, magic in (("PNG", "png", b"\x89PNG"), ("PDF", "pdf", b"%PDF")):
        user.answer(tmp_path / "out")
        user.menu("File", "Export", f"Chart as {entry}…")
        assert (tmp_path / f"out.{suffix}").read_bytes().startswith(magic)
    user.menu("Edit", "Copy chart")
    assert QGuiApplication.clipboard().image().width() > 100


@pytest.mark.parametrize("entry", [("Export", "Text table…"), ("Save as…",)])
def test_an_input_is_never_overwritten(user, logs, entry):
    before = logs[0].read_bytes()
    user.open(*logs)
    user.answer(logs[0])
    user.menu("File", *entry)
    assert "is one of the inputs" in user.problem()
    assert logs[0].read_bytes() == before
