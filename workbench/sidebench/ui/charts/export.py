"""Charts as files and on the clipboard. PNG and PDF are drawn from the SVG, so all three agree."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QGuiApplication, QImage, QImageWriter, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from sidebench.present.charts.figure import as_csv
from sidebench.present.charts.layout import ChartLayout
from sidebench.present.charts.svg import svg_document
from sidebench.results.errors import SidebenchError, WriteError
from sidebench.results.files import write_atomically
from sidebench.results.text import printable
from sidebench.ui.settings import last_folder
from sidebench.ui.widgets import ask_where_to_save, tooltip

_DPI = 96
_TALLEST_IMAGE = 32_000  # pixels; Qt paints no further
_TALLEST_PAGE = 14_400  # points; PDF readers open no more
_KINDS = {"PNG": ".png", "SVG": ".svg", "PDF": ".pdf", "Its data as CSV": ".csv"}


def export(pages: Sequence[ChartLayout], path: Path) -> None:
    """Writes the charts one below another; in a PDF, each on a page."""
    match path.suffix.lower():
        case ".png":
            content = _buffered(lambda buffer: QImageWriter(buffer, b"png").write(_image(pages)))
        case ".pdf":
            content = _buffered(lambda buffer: _write_pdf(pages, buffer))
        case ".svg":
            content = svg_document(pages).encode()
        case ".csv":
            content = as_csv([page.figure for page in pages]).encode()
        case _:
            raise WriteError(f"cannot tell the format of {path}: end its name with .png, .svg, .pdf or .csv")
    write_atomically(path, content)


def _image(pages: Sequence[ChartLayout]) -> QImage:
    width, height = round(pages[0].width), round(sum(page.height for page in pages))
    scale = min(2, _TALLEST_IMAGE // height)
    if not scale:
        raise WriteError("the charts are too tall for one image: filter the rows, or write SVG or PDF")
    picture = QImage(width * scale, height * scale, QImage.Format.Format_RGB32)
    with QPainter(picture) as painter:
        QSvgRenderer(svg_document(pages).encode()).render(painter)
    return picture


def copy(pages: Sequence[ChartLayout]) -> None:
    QGuiApplication.clipboard().setImage(_image(pages))


def add_export_actions(
    menu: QMenu, owner: QWidget, page: Callable[[], ChartLayout], check: Callable[[Path], None]
) -> None:
    def reporting(action: Callable[[], None]) -> Callable[[], None]:
        def act() -> None:
            try:
                action()
            except SidebenchError as error:
                QMessageBox.warning(owner, "sidebench", tooltip(f"{error}. Nothing was changed."))

        return act

    def copy_data() -> None:
        QGuiApplication.clipboard().setText(as_csv([page().figure]))

    def save() -> None:
        if path := ask_where_to_save(owner, "Export the chart", _KINDS, Path(last_folder(), "chart")):
            check(path)
            export([page()], path)

    menu.addAction("&Copy chart", reporting(lambda: copy([page()])))
    menu.addAction("Copy its data as CS&V", copy_data)
    menu.addAction("&Export…", reporting(save))


def _buffered(write: Callable[[QBuffer], object]) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    write(buffer)
    return bytes(buffer.data().data())


def _write_pdf(pages: Sequence[ChartLayout], buffer: QBuffer) -> None:
    writer = QPdfWriter(buffer)
    writer.setResolution(_DPI)
    writer.setTitle(printable("; ".join(page.figure.title for page in pages)))
    writer.setCreator("sidebench")
    painter = QPainter()
    for page in pages:
        points = QSizeF(page.width, page.height) * 72 / _DPI
        scale = min(1.0, _TALLEST_PAGE / points.height())
        exactly = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(QPageSize(points * scale, QPageSize.Unit.Point, "", exactly))
        writer.setPageMargins(QMarginsF())
        if painter.isActive():
            writer.newPage()
        else:
            painter.begin(writer)
        bounds = QRectF(0, 0, page.width * scale, page.height * scale)
        QSvgRenderer(svg_document([page]).encode()).render(painter, bounds)
    painter.end()
