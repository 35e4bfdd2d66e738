"""Registers sidebench with the current user's desktop, and takes that back."""

import sys
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Protocol

from sidebench.results.errors import SidebenchError

SUMMARY = "Benchmark results side by side"


class Desktop(Protocol):
    EFFECT: str  # what double-clicking does once installed

    def install(self) -> None: ...

    def uninstall(self) -> None: ...

    def is_installed(self) -> bool: ...


def launch_command() -> list[str]:
    """How the desktop starts this very installation."""
    program = Path(sys.executable)
    frozen = getattr(sys, "frozen", False)
    # On Windows these twins open no console.
    windowed = program.with_name("sidebenchw.exe" if frozen else "pythonw.exe")
    return [str(windowed if windowed.exists() else program), *([] if frozen else ["-P", "-m", "sidebench"])]


def icon_file(suffix: str) -> Path:
    return Path(str(files("sidebench_resources") / "icon" / f"sidebench{suffix}"))


def _desktop() -> Desktop:
    name = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    desktop: Desktop = import_module(f"sidebench.desktop.{name}")
    return desktop


def is_installed() -> bool:
    return _desktop().is_installed()


def set_installed(wanted: bool) -> str:
    """Returns a sentence on what was done."""
    desktop = _desktop()
    try:
        if wanted:
            desktop.install()
            return desktop.EFFECT
        desktop.uninstall()
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise SidebenchError(f"cannot change the file associations: {error.strerror}{place}") from error
    return "The launcher, icon and file associations are removed."
