"""A small application bundle that declares our file types to macOS and starts this installation."""

import platform
import plistlib
import shlex
import shutil
import subprocess
from pathlib import Path

from sidebench import __version__
from sidebench.desktop.associations import icon_file, launch_command
from sidebench.results.document import SUFFIX
from sidebench.results.errors import SidebenchError

EFFECT = ".sidebench documents now open with a double-click, and result files through Open With."

_DOCUMENT_TYPE = "org.sidebench.document"
_LAUNCHER_ID = "org.sidebench.launcher"
_REGISTER = Path(
    "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister"
)


def file_types() -> dict[str, object]:
    """The part of Info.plist that the launcher and the stand-alone bundle share."""
    shared = ["public.json", "public.plain-text", "public.xml", "public.comma-separated-values-text"]
    return {
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": name,
                "CFBundleTypeRole": role,
                "LSHandlerRank": rank,
                "LSItemContentTypes": types,
            }
            for name, role, rank, types in [
                ("sidebench comparison", "Editor", "Owner", [_DOCUMENT_TYPE]),
                ("Benchmark results", "Viewer", "Alternate", shared),
            ]
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": _DOCUMENT_TYPE,
                "UTTypeConformsTo": ["public.json"],
                "UTTypeTagSpecification": {"public.filename-extension": [SUFFIX.removeprefix(".")]},
            }
        ],
    }


def is_installed() -> bool:
    return _is_ours() and (_bundle() / "Contents/MacOS/sidebench").read_text(encoding="utf-8") == _script()


def install() -> None:
    if _bundle().exists() and not _is_ours():
        raise SidebenchError(f"{_bundle()} exists and was not made by this command; it is left as it is")
    information = file_types() | {
        "CFBundleIdentifier": _LAUNCHER_ID,
        "CFBundleName": "sidebench",
        "CFBundleExecutable": "sidebench",
        "CFBundleIconFile": "sidebench.icns",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": __version__,
        # A script has no architecture of its own, and Apple Silicon would ask for Rosetta to run it.
        "LSArchitecturePriority": [platform.machine()],
        "NSHighResolutionCapable": True,
    }
    contents = {
        "Info.plist": plistlib.dumps(information),
        "MacOS/sidebench": _script().encode(),
        "Resources/sidebench.icns": icon_file(".icns").read_bytes(),
    }
    for name, content in contents.items():
        path = _bundle() / "Contents" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    (_bundle() / "Contents/MacOS/sidebench").chmod(0o755)
    _tell_finder("-f")


def uninstall() -> None:
    if _is_ours():
        _tell_finder("-u")
        shutil.rmtree(_bundle())


def _bundle() -> Path:
    return Path.home() / "Applications/sidebench.app"


def _script() -> str:
    return f'#!/bin/sh\nexec {shlex.join(launch_command())} "$@"\n'


def _is_ours() -> bool:
    information = _bundle() / "Contents/Info.plist"
    return information.is_file() and _LAUNCHER_ID.encode() in information.read_bytes()


def _tell_finder(option: str) -> None:
    if _REGISTER.exists():
        subprocess.run([_REGISTER, option, _bundle()], capture_output=True)
