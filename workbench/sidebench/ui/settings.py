"""What the window remembers between starts."""

from pathlib import Path

from platformdirs import user_config_path
from PySide6.QtCore import QSettings

RECENT_LIMIT = 10


def settings() -> QSettings:
    path = user_config_path("sidebench", appauthor=False) / "window.ini"
    return QSettings(str(path), QSettings.Format.IniFormat)


def recent_files() -> list[str]:
    stored = settings().value("recent", [], list)
    return [path for path in stored if isinstance(path, str) and path] if isinstance(stored, list) else []


def remember_file(path: str) -> None:
    others = [other for other in recent_files() if other != path]
    settings().setValue("recent", [path, *others][:RECENT_LIMIT])


def forget_files() -> None:
    settings().remove("recent")


def last_folder() -> str:
    return str(settings().value("folder", ""))


def remember_folder(folder: Path) -> None:
    settings().setValue("folder", str(folder))
