"""The back ends, each described by one row. None is imported until it is opened."""

import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from sidebench_kernels.cuda import driver
from sidebench_kernels.engine import Backend
from sidebench_kernels.errors import BackendError, InputError

SIMULATED = (
    "the CUDA simulator runs on the CPU, so its times mean nothing; unset NUMBA_ENABLE_CUDASIM to time a GPU"
)


@dataclass(frozen=True)
class BackendInfo:
    """Its functions are quick, and import no heavy library."""

    title: str
    module: str  # has open_backend(threads, device) -> Backend
    on_cpu: bool = True
    on_gpu: bool = False  # one that runs on both moves to a GPU only when a device is chosen
    library: str = ""  # the import that it needs beyond sidebench's own
    packages: Callable[[], list[str]] = list  # what to install for that
    missing_hardware: Callable[[], str | None] = lambda: None
    simulated: Callable[[], bool] = lambda: False  # then it can train, slowly, but not be timed
    compile_note: str = ""  # for a wait that would otherwise look like a hang


def _jax_packages() -> list[str]:
    """JAX has its GPU code in an extra, and for Linux only."""
    return [f"jax[cuda{driver.cuda_major()}]" if sys.platform == "linux" and gpu_names() else "jax"]


BACKENDS = {
    "cpu": BackendInfo("Numba CPU", "cpu.backend"),
    "cuda": BackendInfo(
        "Numba CUDA",
        "cuda.backend",
        on_cpu=False,
        on_gpu=True,
        library="numba_cuda",
        packages=driver.packages,
        missing_hardware=lambda: driver.survey().problem,
        simulated=driver.simulated,
    ),
    "numpy": BackendInfo("NumPy", "peers.numpy_backend"),
    "torch": BackendInfo(
        "PyTorch",
        "peers.torch_backend",
        on_gpu=True,
        library="torch",
        packages=lambda: ["torch"],
        compile_note="PyTorch takes a few minutes to compile a network the first time",
    ),
    "jax": BackendInfo("JAX", "peers.jax_backend", on_gpu=True, library="jax", packages=_jax_packages),
}


def open_backend(name: str, threads: int | None = None, device: int | None = None) -> Backend:
    """`threads` of None chooses by the size of the work. `device` is a GPU's index; it moves a peer there."""
    if name not in BACKENDS:
        raise InputError(f"there is no back end {name!r}; choose from {', '.join(BACKENDS)}")
    if threads is not None and threads < 1:
        raise InputError(f"the number of threads must be at least 1, not {threads}")
    if reason := why_unavailable(name):
        raise BackendError(reason)
    info = BACKENDS[name]
    try:
        module = import_module(f"sidebench_kernels.{info.module}")
    except (ImportError, OSError) as error:
        remedy = info.library and _pip_install(info.packages())
        advice = f" Try: {remedy}" if remedy else ""
        raise BackendError(f"{info.title} is installed, but does not load ({error}).{advice}") from error
    backend: Backend = module.open_backend(threads, device)
    return backend


def why_unavailable(name: str) -> str | None:
    """What is missing and how to get it."""
    info = BACKENDS[name]
    if info.simulated():
        return None
    problems = [info.missing_hardware()]
    if _lacks_library(info):
        problems.append(f"{info.title} is not installed; {how_to_install(info.packages())}")
    return ". Also, ".join(filter(None, problems)) or None


def why_untimeable(name: str) -> str | None:
    """As `why_unavailable`, but also refuses a back end that can train and whose times would mean nothing."""
    return SIMULATED if BACKENDS[name].simulated() else why_unavailable(name)


def install_command(name: str) -> str | None:
    """A command to copy that adds the back end to this very Python; None where no package would help."""
    info = BACKENDS[name]
    return _pip_install(info.packages()) if _lacks_library(info) else None


def _lacks_library(info: BackendInfo) -> bool:
    return bool(info.library) and not find_spec(info.library)


def how_to_install(packages: list[str]) -> str:
    if command := _pip_install(packages):
        return f"add it with: {command}"
    return "this bundle cannot take it, so use the Python installation of sidebench"


def _pip_install(packages: list[str]) -> str | None:
    if getattr(sys, "frozen", False):
        return None
    python = sys.executable.replace("pythonw.exe", "python.exe")  # the window's own Python prints nothing
    if not re.fullmatch(r"[\w/\\:.+-]+", python):
        python = f'"{python}"' if sys.platform == "win32" else shlex.quote(python)
    names = " ".join(package if package.isalnum() else f'"{package}"' for package in packages)
    if not find_spec("pip") and shutil.which("uv"):  # uv's environments have no pip
        return f"uv pip install --python {python} {names}"
    command = f"{python} -m pip install {names}"
    return command if find_spec("pip") else f"{python} -m ensurepip && {command}"


def gpu_names() -> list[str]:
    """The NVIDIA GPUs, in the order that `device` counts them."""
    return [gpu.name for gpu in driver.survey().gpus]
