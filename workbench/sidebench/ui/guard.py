"""Keeps exceptions in Python overrides of Qt's methods from reaching Qt.

PySide leaves such an exception pending while Qt carries on, and its traceback keeps painters alive.
Either ends in a segmentation fault.
"""

import sys
import traceback
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any

from PySide6.QtCore import QObject, QRectF, QSize, Qt
from PySide6.QtWidgets import QGraphicsItem

# What Qt is told when an override fails. Those that paint or take an event return nothing.
_ANSWERS: dict[str, object] = {
    **dict.fromkeys(("event", "eventFilter", "viewportEvent"), False),
    **dict.fromkeys(("sceneEvent", "editorEvent", "helpEvent"), False),
    **dict.fromkeys(("sizeHint", "minimumSizeHint", "sectionSizeFromContents"), QSize()),
    **dict.fromkeys(("rowCount", "columnCount", "heightForWidth", "sizeHintForColumn"), 0),
    **dict.fromkeys(("paint", "paintSection", "initStyleOption", "data", "headerData"), None),
    **dict.fromkeys(("drawBackground", "drawForeground", "drawRow", "drawBranches"), None),
    "boundingRect": QRectF(),
    "flags": Qt.ItemFlag.NoItemFlags,
}


@cache
def guard_overrides() -> None:
    """From now on they go to `sys.excepthook`, in the classes that exist and in those yet to be imported."""
    for base in (QObject, QGraphicsItem):
        _guard_class(base)
        base.__init_subclass__ = classmethod(_guard_class)  # type: ignore[assignment]


def _guard_class(cls: type[object], /, **_options: object) -> None:
    own = {} if cls.__module__.startswith("PySide6") else dict(vars(cls))
    for name, method in own.items():
        is_override = name in _ANSWERS or name.endswith("Event")
        if is_override and isinstance(method, FunctionType) and not hasattr(method, "guarded"):
            setattr(cls, name, _guarded(method, _ANSWERS.get(name)))
    for subclass in cls.__subclasses__():
        _guard_class(subclass)


def _guarded(method: Callable[..., object], answer: object) -> Callable[..., object]:
    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> object:
        try:
            return method(*arguments, **keywords)
        except Exception as error:
            cause: BaseException | None = error
            while cause:  # ends the painters that the failed calls still hold
                traceback.clear_frames(cause.__traceback__)
                cause = cause.__context__
            sys.excepthook(type(error), error, error.__traceback__)
            return answer

    vars(call)["guarded"] = True
    return call
