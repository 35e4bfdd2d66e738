"""What this machine has for CUDA and what it lacks. Asks the driver through ctypes: quick, with no Numba."""

import ctypes
import os
import sys
from functools import cache
from typing import NamedTuple

_SUCCESS, _STUB_LIBRARY, _NO_DEVICE = 0, 34, 100
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # CUdevice_attribute
_NAME_BYTES = 256
_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_MANAGEMENT = "nvml.dll" if sys.platform == "win32" else "libnvidia-ml.so.1"

_NO_DRIVER = (
    "no NVIDIA driver is installed; with an NVIDIA GPU, get one from nvidia.com/drivers or your distribution"
)
_NO_GPU = "the NVIDIA driver sees no GPU; check nvidia-smi, and that CUDA_VISIBLE_DEVICES does not hide it"


class Gpu(NamedTuple):
    name: str
    capability: tuple[int, int]

    @property
    def needs_cuda_12(self) -> bool:
        return self.capability < (7, 5)  # CUDA 13 dropped Maxwell, Pascal and Volta


class Survey(NamedTuple):
    problem: str | None = None
    cuda_version: tuple[int, int] | None = None  # the newest that the driver supports
    gpus: tuple[Gpu, ...] = ()  # in the order of CUDA's device indices


@cache
def survey() -> Survey:
    try:
        driver = ctypes.CDLL(_DRIVER)
    except OSError:
        return Survey(_NO_DRIVER)
    status = driver.cuInit(0)
    if status == _STUB_LIBRARY:
        return Survey(_NO_DRIVER)
    number, count = ctypes.c_int(), ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(number))
    newest = (number.value // 1000, number.value % 1000 // 10)
    if status not in (_SUCCESS, _NO_DEVICE):
        return Survey(f"the NVIDIA driver fails to start (CUDA error {status}); check nvidia-smi", newest)
    if newest < (12, 0):
        return Survey(
            f"the NVIDIA driver supports only CUDA {newest[0]}; update it to CUDA 12 or later", newest
        )
    driver.cuDeviceGetCount(ctypes.byref(count))
    gpus = tuple(_gpu(driver, index) for index in range(count.value))
    return Survey(None if gpus else _NO_GPU, newest, gpus)


def _gpu(driver: ctypes.CDLL, index: int) -> Gpu:
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    name = ctypes.create_string_buffer(_NAME_BYTES)
    driver.cuDeviceGet(ctypes.byref(device), index)
    driver.cuDeviceGetName(name, _NAME_BYTES, device)
    driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
    driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
    return Gpu(name.value.decode(errors="replace") or f"GPU {index}", (major.value, minor.value))


def cuda_major() -> int:
    """The CUDA to install for: 13 if the driver and every card take it, and nothing here has chosen 12."""
    found = survey()
    if (found.cuda_version or (12, 0)) < (13, 0) or any(gpu.needs_cuda_12 for gpu in found.gpus):
        return 12
    return installed_cuda_major() or 13


def installed_cuda_major() -> int | None:
    """That of the bindings, which PyTorch shares with numba-cuda."""
    from importlib.metadata import PackageNotFoundError, version  # slow to import, and seldom needed

    try:
        return 12 if version("cuda-bindings").startswith("12.") else 13
    except PackageNotFoundError:
        return None


def packages() -> list[str]:
    """As the extras in pyproject.toml."""
    return [f"numba-cuda[cu{cuda_major()}]", "cuda-core<1.3"]


def simulated() -> bool:
    """Whether Numba will interpret the kernels on the CPU."""
    try:
        return int(os.environ.get("NUMBA_ENABLE_CUDASIM", "0")) != 0
    except ValueError:  # Numba ignores such a value too
        return False


def driver_description() -> str:
    """For a run's system fields, such as "550.54.15, CUDA 12.4"."""
    newest = survey().cuda_version
    parts = [_release(), newest and f"CUDA {newest[0]}.{newest[1]}"]
    return ", ".join(part for part in parts if part) or "unknown"


def _release() -> str:
    try:
        management = ctypes.CDLL(_MANAGEMENT)
    except OSError:
        return ""
    release = ctypes.create_string_buffer(_NAME_BYTES)
    if management.nvmlInit_v2() == _SUCCESS:
        management.nvmlSystemGetDriverVersion(release, _NAME_BYTES)
        management.nvmlShutdown()
    return release.value.decode(errors="replace")
