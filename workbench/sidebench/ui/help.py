"""The Help menu's windows: the manual, and About."""

import platform
from contextlib import suppress
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl, qVersion
from PySide6.QtGui import QDesktopServices, QImage, QTextBlockFormat, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QTextBrowser, QWidget

from sidebench import __version__
from sidebench.desktop.associations import SUMMARY
from sidebench.ui.widgets import DetailsDialog, arrange, styled

FIRST_PAGE = "window.md"
PICTURE_WIDTH = 680
_LIBRARIES = ("PySide6-Essentials", "pyqtgraph", "numpy", "numba", "numba-cuda", "torch", "jax")


def versions() -> str:
    lines = [f"sidebench {__version__}", f"Python {platform.python_version()}", f"Qt {qVersion()}"]
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            lines.append(f"{library} {metadata.version(library)}")
    return "\n".join([*lines, platform.platform()])


def show_about(parent: QWidget) -> None:
    words = f"{SUMMARY}. Free software under the MIT licence.\nIt uses Qt and PySide6 under the GNU LGPL 3."
    DetailsDialog(parent, "About sidebench", words, versions()).show()


def show_manual(parent: QWidget, section: str = "") -> None:
    manual = parent.findChild(Manual) or Manual(parent)
    manual.show()
    manual.raise_()
    manual.follow(QUrl(f"{FIRST_PAGE}#{section}"))


class Manual(QDialog):
    """The pages of docs/, which an installation has among its resources."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("sidebench manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        installed = Path(str(files("sidebench_resources") / "manual"))
        folder = installed if installed.is_dir() else installed.parents[2] / "docs"
        self._pages = sorted(folder.glob("*.md"), key=lambda page: (page.name != FIRST_PAGE, page.name))
        self.contents = styled(QListWidget(), "side")
        self.contents.setFixedWidth(220)
        self.contents.setSpacing(3)
        self.contents.setWordWrap(True)
        for page in self._pages:
            self.contents.addItem(page.read_text(encoding="utf-8").partition("\n")[0].strip("# "))
        self.text = _PageView(folder)
        self.contents.currentRowChanged.connect(lambda row: self.text.show_page(self._pages[row]))
        self.text.anchorClicked.connect(self.follow)
        arrange(QHBoxLayout(self), self.contents, self.text)
        self.text.setFocus()
        self.resize(1000, 680)

    def follow(self, link: QUrl) -> None:
        names = [page.name for page in self._pages]
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif link.path() in names or not link.path():
            if link.path():
                self.contents.setCurrentRow(names.index(link.path()))
            self.text.scroll_to_heading(link.fragment())


class _PageView(QTextBrowser):
    def __init__(self, folder: Path) -> None:
        super().__init__(openLinks=False)
        self._folder = folder

    def show_page(self, page: Path) -> None:
        self.setMarkdown(page.read_text(encoding="utf-8"))
        self.document().setDocumentMargin(20)
        wrapping = QTextBlockFormat()
        wrapping.setNonBreakableLines(False)  # of code
        whole = QTextCursor(self.document())
        whole.select(QTextCursor.SelectionType.Document)
        whole.mergeBlockFormat(wrapping)
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                style = table.format()
                style.setBorder(0)
                style.setCellPadding(4)
                table.setFormat(style)

    def scroll_to_heading(self, anchor: str) -> None:
        """Qt's Markdown gives headings no anchors."""
        block, top = self.document().begin(), 0
        while anchor and block.isValid():
            if block.blockFormat().headingLevel() and block.text().lower().replace(" ", "-") == anchor:
                top = round(self.document().documentLayout().blockBoundingRect(block).top())
                self.setTextCursor(QTextCursor(block))
                break
            block = block.next()
        self.verticalScrollBar().setValue(top)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return None
        picture = QImage(self._folder / QUrl(name).path())
        if picture.width() <= PICTURE_WIDTH:
            return picture
        return picture.scaledToWidth(PICTURE_WIDTH, Qt.TransformationMode.SmoothTransformation)
