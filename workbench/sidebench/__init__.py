"""Benchmark results side by side: which is faster, by how much, and whether to believe it.

    runs = sidebench.read("old.json", "new.json")
    sidebench.compare(runs, baseline="old").gate(5).outcome

Only the names in `__all__` are public; the modules are private. Each name is imported on first use, so that
importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sidebench.api import ComparisonResult, GateResult, HistoryResult, RunList, compare, history, read
    from sidebench.results.errors import ReadError, SidebenchError, ViewError, WriteError
    from sidebench.results.model import Measurement, Run

__version__ = "0.2.0"
__all__ = [
    "ComparisonResult",
    "GateResult",
    "HistoryResult",
    "Measurement",
    "ReadError",
    "Run",
    "RunList",
    "SidebenchError",
    "ViewError",
    "WriteError",
    "__version__",
    "compare",
    "history",
    "read",
]

if not TYPE_CHECKING:  # a type checker should still notice a misspelt name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("sidebench.api"), name)


def __dir__() -> list[str]:
    return __all__
