"""Gathers the licences of everything in the bundle. It runs in the environment that was bundled.

python licences.py OUTPUT_FOLDER LIST_OF_BUNDLED_BINARIES FOLDER_WITH_GNU_TEXTS
"""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

LEGAL = re.compile(r"licen[cs]e|copying|notice|authors|/sboms/", re.IGNORECASE)
NOTICE = """\
sidebench is under the MIT licence. This bundle also holds the software listed below, each under its own
licence; the texts are in the folders beside this file.

Qt, PySide6 and Shiboken6 are used, unchanged, under the GNU Lesser General Public License, version 3
(GNU/LGPL-3, which builds on GNU/GPL-3). They are separate shared libraries in the bundle's PySide6 and
shiboken6 folders, and you may replace them with compatible builds. Their source is at
https://download.qt.io/official_releases/ .

The sboms folders list the third-party code that is compiled into a package, such as Qt or python-calamine.

"""


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def python_packages(output: Path) -> list[str]:
    copy_of_python = (Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt"))
    copy(next(filter(Path.exists, copy_of_python)), output / "Python/LICENSE.txt")
    listed = [f"Python {sys.version.split()[0]}"]
    for package in metadata.distributions():
        if package.name not in ("pip", "setuptools"):
            listed.append(f"{package.name} {package.version}")
            for file in package.files or []:
                if file.parts[0].endswith(".dist-info") and LEGAL.search(file.as_posix()):
                    copy(Path(file.locate()), output.joinpath(package.name, *file.parts[1:]))
    return listed


def system_libraries(output: Path, binaries: list[str]) -> list[str]:
    """Those that PyInstaller took from a Debian-like system."""
    if not shutil.which("dpkg-query"):
        return []
    patterns = [
        f"*/{Path(path).name}" for path in binaries if not path.startswith((sys.prefix, sys.base_prefix))
    ]
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    packages = sorted({line.partition(":")[0] for line in owners.splitlines()})
    for package in packages:
        if (notice := Path("/usr/share/doc", package, "copyright")).exists():
            copy(notice, output / "system" / package)
    return packages


if __name__ == "__main__":
    output, binaries, gnu_texts = map(Path, sys.argv[1:])
    shutil.copytree(gnu_texts, output / "GNU", dirs_exist_ok=True)
    listed = python_packages(output) + system_libraries(output, binaries.read_text().splitlines())
    (output / "README.txt").write_text(NOTICE + "\n".join(sorted(listed, key=str.casefold)) + "\n")
