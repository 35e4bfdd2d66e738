"""A physics-informed network for a 1-D shear wave, with CPU and CUDA kernels.

Only the names in `__all__` are public; the modules are private. Each name is imported on first use, so that
importing the package costs nothing, and Numba loads only when a back end is opened.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sidebench_kernels.errors import BackendError, InputError
    from sidebench_kernels.model import Model, load_model, save_model
    from sidebench_kernels.network import Shape
    from sidebench_kernels.problem import Wave
    from sidebench_kernels.training import Result, Settings, invert, train

__all__ = [
    "BackendError",
    "InputError",
    "Model",
    "Result",
    "Settings",
    "Shape",
    "Wave",
    "invert",
    "load_model",
    "save_model",
    "train",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        for module in ("errors", "problem", "network", "model", "training"):  # the lightest first
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
