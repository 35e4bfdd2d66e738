"""Tells a Linux desktop how to know result files by their content."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sidebench.formats.registry import formats
from sidebench.results.document import SUFFIX

DOCUMENT_TYPE = "application/x-sidebench"
RESULTS_TYPE = "application/x-sidebench-results"

# Desktops look no further into a file than this.
_SNIFFED_BYTES = 4000
# With the usual weight of 50, every file with such a name would become ours.
_SHARED_NAMES = {"*.json": "10", "*.txt": "10", "*.xml": "10", "*.log": "10"}


def mime_package() -> bytes:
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
