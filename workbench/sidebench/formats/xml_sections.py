"""Reads XML that may have prose around it, one child of the root at a time."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from sidebench.formats.limits import MAX_MEASUREMENTS, MAX_NESTING, too_deep
from sidebench.formats.reading import Reading
from sidebench.results.errors import ReadError

_MAX_ELEMENTS = 16 * MAX_MEASUREMENTS  # a result with one entry has about fifteen
_CUT_OFF = {
    errors.codes[message]
    for message in (
        errors.XML_ERROR_NO_ELEMENTS,
        errors.XML_ERROR_UNCLOSED_TOKEN,
        errors.XML_ERROR_PARTIAL_CHAR,
    )
}


class _SectionBuilder:
    """Builds the root's children one at a time, so that the whole tree is never in memory."""

    def __init__(self) -> None:
        self.finished: list[Element] = []
        self._builder = TreeBuilder()
        self._depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise too_deep()
        if self._depth == 2:
            self._builder = TreeBuilder()
        self._builder.start(tag, attributes)

    def data(self, text: str) -> None:
        self._builder.data(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._depth:
            element = self._builder.end(tag)
            if self._depth == 1:
                self.finished.append(element)


def xml_sections(text: str, root: str, reading: Reading) -> Iterator[Element]:
    if text.count("<") - text.count("</") > min(_MAX_ELEMENTS, max(MAX_MEASUREMENTS, len(text) // 12)):
        raise ReadError("the XML is beyond the limits: it has millions of elements")
    opening = re.search(rf"<\?xml |<!DOCTYPE|<!--|<{root}", text)
    start = opening.start() if opening else 0
    closing = f"</{root}>"
    end = text.rfind(closing) + len(closing) if closing in text else len(text)
    builder = _SectionBuilder()
    parser = DefusedXMLParser(target=builder, forbid_dtd=True)
    step = max(2**18, len(text) // 32)  # expat scans an unfinished token again with each piece
    try:
        for position in range(start, end, step):
            reading.progress(position / end)
            parser.feed(text[position : min(end, position + step)])
            yield from builder.finished
            builder.finished.clear()
        parser.close()
    except DefusedXmlException as error:
        raise ReadError("the XML has a document type or entities, which are refused") from error
    except ParseError as error:
        line = error.position[0] + text.count("\n", 0, start)
        cause = "is cut off" if error.code in _CUT_OFF else f"is damaged ({errors.messages[error.code]})"
        raise ReadError(f"the XML {cause} at line {line}") from error
    yield from builder.finished
