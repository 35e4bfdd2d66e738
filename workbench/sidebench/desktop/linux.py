"""The launcher, icon and file types of a freedesktop.org desktop."""

import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from platformdirs import user_data_path

from sidebench.desktop.associations import SUMMARY, icon_file, launch_command
from sidebench.results.document import SUFFIX
from sidebench.results.errors import SidebenchError
from sidebench.results.files import write_atomically

EFFECT = "Result files and .sidebench documents now open in sidebench with a double-click."
DOCUMENT_TYPE = "application/x-sidebench"
RESULTS_TYPE = "application/x-sidebench-results"

# Desktops look no further into a file than this.
_SNIFFED_BYTES = 4000
# With the usual weight of 50, every file with such a name would become ours.
_SHARED_NAMES = {f"*.{suffix}": "10" for suffix in ("json", "jsonl", "txt", "xml", "log", "md", "csv", "js")}
_ENTRY = "applications/sidebench.desktop"
_TYPES = "mime/packages/sidebench.xml"
_ICON = "icons/hicolor/scalable/apps/sidebench.svg"
# program: its package, the folder that it indexes, and the files that it writes there
_INDEXERS = {
    "update-mime-database": (
        "shared-mime-info",
        "mime",
        "XMLnamespaces aliases generic-icons globs globs2 icons magic mime.cache subclasses treemagic types "
        "version",
    ),
    "update-desktop-database": ("desktop-file-utils", "applications", "mimeinfo.cache"),
}


def is_installed() -> bool:
    """False too if the entry starts an installation that has since moved."""
    try:
        return (user_data_path() / _ENTRY).read_bytes() == desktop_entry(launch_command())
    except OSError:
        return False


def install() -> None:
    if missing := [package for program, (package, _, _) in _INDEXERS.items() if not shutil.which(program)]:
        raise SidebenchError(f"file associations need the system packages {' and '.join(missing)}")
    contents = {_TYPES: mime_package(), _ICON: icon_file(".svg").read_bytes()}
    for name, content in (contents | {_ENTRY: desktop_entry(launch_command())}).items():
        path = user_data_path() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    _reindex()


def uninstall() -> None:
    home = user_data_path()
    present = [name for name in (_ENTRY, _TYPES, _ICON) if (home / name).exists()]
    if not present:
        return
    for name in present:
        (home / name).unlink()
    _reindex()
    for _, folder, indexes in _INDEXERS.values():
        files = [path for path in (home / folder).rglob("*") if not path.is_dir()]
        if all(path.name in indexes.split() for path in files):  # nothing is left to index
            for path in files:
                path.unlink()
    for name in (*present, f"mime/{DOCUMENT_TYPE}"):
        for folder_left in Path(name).parents[:-1]:
            with suppress(OSError):  # it holds other programs' files
                (home / folder_left).rmdir()


def desktop_entry(command: list[str]) -> bytes:
    fields = {
        "Type": "Application",
        "Name": "sidebench",
        "Comment": SUMMARY,
        "Exec": " ".join([*map(_quoted, command), "%F"]),
        "Icon": "sidebench",
        "Terminal": "false",
        "Categories": "Development;Profiling;",
        # Listing text/plain or application/json would make us the default program for all such files.
        "MimeType": f"{DOCUMENT_TYPE};{RESULTS_TYPE};",
        "StartupWMClass": "sidebench",
    }
    lines = ["[Desktop Entry]", *(f"{key}={value}" for key, value in fields.items()), ""]
    return "\n".join(lines).encode(errors="surrogateescape")


def mime_package() -> bytes:
    """Tells the desktop how to know result files by their content."""
    from sidebench.formats.registry import formats  # late: the first screen imports this module

    root = Element("mime-info", xmlns="http://www.freedesktop.org/standards/shared-mime-info")
    _declare(root, DOCUMENT_TYPE, "sidebench comparison", "application/json", {f"*{SUFFIX}": "50"})
    results = _declare(root, RESULTS_TYPE, "Benchmark results", "text/plain", _SHARED_NAMES)
    magic = SubElement(results, "magic", priority="60")
    for strings in (strings for each in formats() for strings in each.magic):
        parent = magic
        for string in strings:  # nested matches must all hold
            value = string.encode("unicode_escape").decode()
            parent = SubElement(parent, "match", type="string", offset=f"0:{_SNIFFED_BYTES}", value=value)
    indent(root)
    content: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return content


def _declare(root: Element, name: str, comment: str, parent: str, globs: dict[str, str]) -> Element:
    declaration = SubElement(root, "mime-type", type=name)
    SubElement(declaration, "comment").text = comment
    SubElement(declaration, "sub-class-of", type=parent)
    SubElement(declaration, "icon", name="sidebench")
    for pattern, weight in globs.items():
        SubElement(declaration, "glob", pattern=pattern, weight=weight)
    return declaration


def _quoted(argument: str) -> str:
    """Escaped once as an argument, and again as the value of a key."""
    inner = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + inner.replace("\\", "\\\\").replace("%", "%%") + '"'


def _reindex() -> None:
    for program, (_, folder, _) in _INDEXERS.items():
        if shutil.which(program) and (user_data_path() / folder).is_dir():
            done = subprocess.run([program, user_data_path() / folder], capture_output=True, text=True)
            if done.returncode:
                raise SidebenchError(f"{program} failed: {done.stderr.strip()}")
