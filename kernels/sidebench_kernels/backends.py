"""The back ends, each described by one row. None is imported until it is opened."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from sidebench_kernels.cuda import driver
from sidebench_kernels.engine import Backend
from sidebench_kernels.errors import BackendError, InputError

# What is missing, in words, and the package that would add it. Quick, and imports no heavy library.
FindMissing = Callable[[], tuple[str | None, str | None]]

SIMULATED = (
    "the CUDA simulator runs on the CPU, so its times mean nothing; unset NUMBA_ENABLE_CUDASIM to time a GPU"
)


@dataclass(frozen=True)
class BackendInfo:
    title: str
    module: str  # has open_backend(threads, device) -> Backend
    on_cpu: bool = True
    on_gpu: bool = False  # one that runs on both moves to a GPU only when a device is chosen
    find_missing: FindMissing = lambda: (None, None)
    simulated: Callable[[], bool] = lambda: False  # then it can train, slowly, but not be timed
    compile_note: str = ""  # for a wait that would otherwise look like a hang


def _needs(package: str, title: str) -> FindMissing:
    return lambda: (None, None) if find_spec(package) else (f"{title} is not installed", package)


BACKENDS = {
    "cpu": BackendInfo("Numba CPU", "cpu.backend"),
    "cuda": BackendInfo(
        "Numba CUDA",
        "cuda.backend",
        on_cpu=False,
        on_gpu=True,
        find_missing=driver.what_is_missing,
        simulated=driver.simulated,
    ),
    "numpy": BackendInfo("NumPy", "peers.numpy_backend"),
    "torch": BackendInfo(
        "PyTorch",
        "peers.torch_backend",
        on_gpu=True,
        find_missing=_needs("torch", "PyTorch"),
        compile_note="PyTorch takes a few minutes to compile a network the first time",
    ),
    "jax": BackendInfo("JAX", "peers.jax_backend", on_gpu=True, find_missing=_needs("jax", "JAX")),
}


def open_backend(name: str, threads: int | None = None, device: int | None = None) -> Backend:
    """`threads` of None chooses by the size of the work. `device` is a GPU's index; it moves a peer there."""
    if name not in BACKENDS:
        raise InputError(f"there is no back end {name!r}; choose from {', '.join(BACKENDS)}")
    if threads is not None and threads < 1:
        raise InputError(f"the number of threads must be at least 1, not {threads}")
    if reason := why_unavailable(name):
        raise BackendError(reason)
    try:
        module = import_module(f"sidebench_kernels.{BACKENDS[name].module}")
    except (ImportError, OSError) as error:
        raise BackendError(f"{BACKENDS[name].title} is installed, but does not load: {error}") from error
    backend: Backend = module.open_backend(threads, device)
    return backend


def why_unavailable(name: str) -> str | None:
    """What is missing and how to get it."""
    problem, package = BACKENDS[name].find_missing()
    return f"{problem}; {how_to_install(package)}" if package else problem


def why_untimeable(name: str) -> str | None:
    """As `why_unavailable`, but also refuses a back end that can train and whose times would mean nothing."""
    return SIMULATED if BACKENDS[name].simulated() else why_unavailable(name)


def install_command(name: str) -> str | None:
    """A command to copy that adds the back end to this very Python; None where no package would help."""
    package = BACKENDS[name].find_missing()[1]
    return _installing(package) if package else None


def how_to_install(*packages: str) -> str:
    if command := _installing(*packages):
        return f"add it with: {command}"
    return "this bundle cannot take it, so use the Python installation of sidebench"


def _installing(*packages: str) -> str | None:
    if getattr(sys, "frozen", False):
        return None
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    names = " ".join(package if package.isalnum() else f'"{package}"' for package in packages)
    if not find_spec("pip") and shutil.which("uv"):  # uv's environments have no pip
        return f"uv pip install --python {python} {names}"
    return f"{python} -m pip install {names}"


def gpu_names() -> list[str]:
    """The NVIDIA GPUs, in the order that `device` counts them."""
    return [gpu.name for gpu in driver.survey().gpus]
