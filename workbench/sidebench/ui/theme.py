"""The light and dark looks. Widgets that paint themselves read `colours()` and repaint on PaletteChange."""

import os
from importlib.resources import files
from string import Template
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from sidebench.ui.collector import collection_paused
from sidebench.ui.settings import settings

THEMES = ("system", "light", "dark")


class Colours(NamedTuple):
    window: str  # bars and side panels
    base: str  # tables and charts
    field: str
    stripe: str
    hover: str
    line: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    button: str  # carries white text
    tint: str
    selection: str
    better: str
    worse: str
    warning: str
    warning_tint: str
    error: str
    error_tint: str


LIGHT = Colours(
    window="#f4f5f7",
    base="#ffffff",
    field="#ffffff",
    stripe="#f7f8fa",
    hover="#ebedf1",
    line="#e3e6ea",
    border="#c9ced6",
    text="#1c2128",
    muted="#5d6673",
    faint="#98a0ab",
    accent="#1f5fc4",
    button="#2566cf",
    tint="#eef4fe",
    selection="#d7e6fc",
    better="#08786b",
    worse="#c2410c",
    warning="#8a5a00",
    warning_tint="#fff6dd",
    error="#b4232c",
    error_tint="#fdecec",
)
DARK = Colours(
    window="#20242b",
    base="#171a1f",
    field="#272c34",
    stripe="#1d2127",
    hover="#30363f",
    line="#2d323b",
    border="#444b57",
    text="#e3e6eb",
    muted="#9da6b3",
    faint="#69727f",
    accent="#7db1ff",
    button="#3572d6",
    tint="#1c2738",
    selection="#27405f",
    better="#4fd1bb",
    worse="#ff9a62",
    warning="#e8bf5f",
    warning_tint="#352d17",
    error="#ff8d8d",
    error_tint="#3b2023",
)


def is_dark() -> bool:
    return QGuiApplication.palette().window().color().lightness() < 128


def colours() -> Colours:
    return DARK if is_dark() else LIGHT


def image_path(name: str) -> str:
    return f"{_style_folder()}/{name}.svg"


def chosen_theme() -> str:
    theme = os.environ.get("SIDEBENCH_THEME") or str(settings().value("theme"))
    return theme if theme in THEMES else "system"


def choose_theme(theme: str) -> None:
    settings().setValue("theme", theme)
    apply_theme(theme)


def apply_theme(theme: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    look = DARK if theme == "dark" or (theme == "system" and system_is_dark) else LIGHT
    template = Template((files("sidebench_resources") / "style" / "window.qss").read_text(encoding="utf-8"))
    sheet = template.substitute(look._asdict(), images=_style_folder())
    if sheet != application.styleSheet():
        with collection_paused():  # Qt crashes if a widget is freed while it restyles them all
            application.setPalette(_palette(look))
            application.setStyleSheet(sheet)


def _style_folder() -> str:
    return str(files("sidebench_resources") / "style").replace(os.sep, "/")


def _palette(look: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(look.field), QColor(look.window))
    inks = (role.Text, role.WindowText, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for colour, roles in {
        look.text: inks,
        look.base: (role.Base, role.ToolTipBase),
        look.stripe: (role.AlternateBase,),
        look.selection: (role.Highlight,),
        look.muted: (role.PlaceholderText,),
        look.border: (role.Mid,),
        look.line: (role.Midlight,),
        look.accent: (role.Link, role.LinkVisited, role.Accent),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(look.faint))
    return palette
