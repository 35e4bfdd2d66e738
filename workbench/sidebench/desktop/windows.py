"""File types in the current user's part of the Windows registry."""

import ctypes
import subprocess
from contextlib import suppress
from importlib import import_module
from typing import Any

from sidebench.desktop.associations import icon_file, launch_command
from sidebench.results.document import SUFFIX

EFFECT = ".sidebench documents now open with a double-click, and result files through Open With."

_CLASSES = r"Software\Classes"
_PROGRAM_ID = "sidebench.results"
_PROGRAM = rf"{_CLASSES}\{_PROGRAM_ID}"
_COMMAND = rf"{_PROGRAM}\shell\open\command"
_SHARED_SUFFIXES = (".json", ".txt", ".xml", ".log", ".csv")
_ASSOCIATIONS_CHANGED = 0x08000000


def registry_values() -> dict[tuple[str, str], str]:
    """By key and value name. Windows goes by suffix alone, so only our own gets us as its default."""
    return {
        (_COMMAND, ""): f'{subprocess.list2cmdline(launch_command())} "%1"',
        (rf"{_PROGRAM}\shell\open", "FriendlyAppName"): "sidebench",
        (rf"{_PROGRAM}\DefaultIcon", ""): str(icon_file(".ico")),
        (_PROGRAM, ""): "Benchmark results",
        (rf"{_CLASSES}\{SUFFIX}", ""): _PROGRAM_ID,
        **{(rf"{_CLASSES}\{suffix}\OpenWithProgids", _PROGRAM_ID): "" for suffix in _SHARED_SUFFIXES},
    }


def is_installed() -> bool:
    return _read(_COMMAND, "") == registry_values()[_COMMAND, ""]


def install() -> None:
    registry = _registry()
    for (path, name), value in registry_values().items():
        with registry.CreateKey(registry.HKEY_CURRENT_USER, path) as key:
            registry.SetValueEx(key, name, 0, registry.REG_SZ, value)
    _tell_explorer()


def uninstall() -> None:
    registry = _registry()
    for (path, name), value in registry_values().items():
        found = _read(path, name)
        if found is not None and (found == value or path.startswith(_PROGRAM)):
            with registry.CreateKey(registry.HKEY_CURRENT_USER, path) as key:
                registry.DeleteValue(key, name)
            _delete_empty_keys(path)
    _tell_explorer()


def _registry() -> Any:
    return import_module("winreg")


def _read(path: str, name: str) -> object:
    registry = _registry()
    with suppress(OSError), registry.OpenKey(registry.HKEY_CURRENT_USER, path) as key:
        return registry.QueryValueEx(key, name)[0]
    return None


def _delete_empty_keys(path: str) -> None:
    registry = _registry()
    while path != _CLASSES:
        with registry.OpenKey(registry.HKEY_CURRENT_USER, path) as key:
            if any(registry.QueryInfoKey(key)[:2]):
                return
        registry.DeleteKey(registry.HKEY_CURRENT_USER, path)
        path = path.rpartition("\\")[0]


def _tell_explorer() -> None:
    if libraries := getattr(ctypes, "windll", None):
        libraries.shell32.SHChangeNotify(_ASSOCIATIONS_CHANGED, 0, None, None)
