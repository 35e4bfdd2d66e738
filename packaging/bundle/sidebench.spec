# PyInstaller's recipe; build.py runs it.
import sys
from importlib.resources import files
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

from sidebench import __version__
from sidebench.desktop.macos import file_types
from sidebench.desktop.associations import icon_file


def modules_of(package):
    """Commands, readers, jobs and back ends are imported by name, which PyInstaller cannot follow."""
    root = Path(str(files(package)))
    paths = (path.relative_to(root.parent).with_suffix("") for path in root.rglob("*.py"))
    return [".".join(path.parts).removesuffix(".__init__") for path in paths if path.name != "__main__"]


analysis = Analysis(
    ["entry.py"],
    hiddenimports=[*modules_of("sidebench"), *modules_of("sidebench_kernels"), "sidebench_resources"],
    datas=collect_data_files("sidebench_resources") + copy_metadata("sidebench", recursive=True) + [("../../docs", "sidebench_resources/manual")],
    # readline is under the GPL, and nothing here reads a terminal line.
    excludes=["tkinter", "readline", "setuptools"],
    # Numba's cache is keyed on the kernels' source files.
    module_collection_mode={"sidebench_kernels": "py"},
)
archive = PYZ(analysis.pure)
icon = {"win32": str(icon_file(".ico")), "darwin": str(icon_file(".icns"))}.get(sys.platform)
# Windows needs a twin without a console for double-clicks.
consoles = {"sidebench": sys.platform != "darwin"} | ({"sidebenchw": False} if sys.platform == "win32" else {})
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="sidebench")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="sidebench.app",
        icon=icon,
        bundle_identifier="org.sidebench.sidebench",
        version=__version__,
        info_plist=file_types(),
    )
Path(workpath, "binaries.txt").write_text("\n".join(source for _, source, _ in analysis.binaries))
