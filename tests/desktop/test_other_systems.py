"""What is generated for Windows and macOS, as far as any system can check it."""

import platform
import plistlib
import subprocess
import sys
from contextlib import nullcontext

import pytest

from sidebench import __version__
from sidebench.desktop import associations, macos, windows
from sidebench.results.errors import SidebenchError


class Registry:
    """The part of winreg that is used."""

    HKEY_CURRENT_USER, REG_SZ = "HKCU", 1

    def __init__(self):
        self.keys = {"Software": {}, r"Software\Classes": {}}

    def CreateKey(self, _root, path):
        parts = path.split("\\")
        for depth in range(1, len(parts) + 1):
            self.keys.setdefault("\\".join(parts[:depth]), {})
        return nullcontext(path)

    def OpenKey(self, _root, path):
        if path not in self.keys:
            raise FileNotFoundError(path)
        return nullcontext(path)

    def SetValueEx(self, key, name, _reserved, _kind, value):
        self.keys[key][name] = value

    def QueryValueEx(self, key, name):
        if name not in self.keys[key]:
            raise FileNotFoundError(name)
        return self.keys[key][name], self.REG_SZ

    def QueryInfoKey(self, key):
        return sum(other.startswith(key + "\\") for other in self.keys), len(self.keys[key]), 0

    def DeleteValue(self, key, name):
        del self.keys[key][name]

    def DeleteKey(self, _root, path):
        del self.keys[path]


def test_windows_owns_only_its_suffix_and_leaves_no_trace(monkeypatch, tmp_path):
    registry = Registry()
    monkeypatch.setitem(sys.modules, "winreg", registry)
    (tmp_path / "my env").mkdir()
    (tmp_path / "my env/pythonw.exe").touch()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "my env/python.exe"))
    with registry.CreateKey(None, r"Software\Classes\.txt") as key:
        registry.SetValueEx(key, "", 0, 1, "txtfile")
    before = {path: dict(values) for path, values in registry.keys.items()}

    windows.install()
    classes = {path.removeprefix("Software\\Classes\\"): values for path, values in registry.keys.items()}
    assert windows.is_installed()
    assert classes[r"sidebench.results\shell\open\command"][""].endswith('pythonw.exe" -P -m sidebench "%1"')
    assert (classes[".sidebench"], classes[".txt"]) == ({"": "sidebench.results"}, {"": "txtfile"})
    assert classes[r".json\OpenWithProgids"] == {"sidebench.results": ""}

    windows.uninstall()
    assert (registry.keys, windows.is_installed()) == (before, False)


@pytest.fixture
def mac_bundle(monkeypatch, tmp_path):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    return tmp_path / "Applications/sidebench.app"


@pytest.mark.skipif(sys.platform == "win32", reason="runs a shell script")
def test_the_mac_launcher_declares_its_types_and_starts_sidebench(mac_bundle):
    macos.install()
    information = plistlib.loads((mac_bundle / "Contents/Info.plist").read_bytes())
    assert [kind["LSHandlerRank"] for kind in information["CFBundleDocumentTypes"]] == ["Owner", "Alternate"]
    assert information["LSArchitecturePriority"] == [platform.machine()]
    launcher = mac_bundle / "Contents/MacOS" / information["CFBundleExecutable"]
    assert __version__ in subprocess.check_output([launcher, "--version"], text=True)
    assert macos.is_installed()
    macos.uninstall()
    assert not mac_bundle.exists()


def test_another_mac_application_of_that_name_is_left_alone(mac_bundle):
    mac_bundle.mkdir(parents=True)
    with pytest.raises(SidebenchError, match="left as it is"):
        macos.install()
    macos.uninstall()
    assert mac_bundle.exists()


@pytest.mark.parametrize(("suffix", "start"), [(".svg", b"<svg"), (".ico", b"\0\0\1\0"), (".icns", b"icns")])
def test_each_system_has_its_icon(suffix, start):
    assert associations.icon_file(suffix).read_bytes().startswith(start)
