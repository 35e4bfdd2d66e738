"""What this machine has for CUDA and what it lacks. Asks the driver through ctypes: quick, with no Numba."""

import ctypes
import os
import sys
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

_SUCCESS, _STUB_LIBRARY, _NO_DEVICE = 0, 34, 100
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # CUdevice_attribute
_NAME_BYTES = 256
_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_MANAGEMENT = "nvml.dll" if sys.platform == "win32" else "libnvidia-ml.so.1"
_OLDEST_FOR_CUDA_13 = (7, 5)  # it dropped Maxwell, Pascal and Volta

_NO_DRIVER = (
    "no NVIDIA driver is installed; with an NVIDIA GPU, get one from nvidia.com/drivers or your distribution"
)
_NO_GPU = "the NVIDIA driver sees no GPU; check nvidia-smi, and that CUDA_VISIBLE_DEVICES does not hide it"


class Gpu(NamedTuple):
    name: str
    capability: tuple[int, int]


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
    version = (number.value // 1000, number.value % 1000 // 10)
    if status not in (_SUCCESS, _NO_DEVICE):
        return Survey(f"the NVIDIA driver fails to start (CUDA error {status}); check nvidia-smi", version)
    if version < (12, 0):
        return Survey(
            f"the NVIDIA driver supports only CUDA {version[0]}; update it to CUDA 12 or later", version
        )
    driver.cuDeviceGetCount(ctypes.byref(count))
    gpus = tuple(_gpu(driver, index) for index in range(count.value))
    return Survey(None if gpus else _NO_GPU, version, gpus)


def _gpu(driver: ctypes.CDLL, index: int) -> Gpu:
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    name = ctypes.create_string_buffer(_NAME_BYTES)
    driver.cuDeviceGet(ctypes.byref(device), index)
    driver.cuDeviceGetName(name, _NAME_BYTES, device)
    driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
    driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
    return Gpu(name.value.decode(errors="replace") or f"GPU {index}", (major.value, minor.value))


def cuda_major() -> int:
    """The newest CUDA that both the driver and every card can take."""
    found = survey()
    all_recent = all(gpu.capability >= _OLDEST_FOR_CUDA_13 for gpu in found.gpus)
    return 13 if found.cuda_version and found.cuda_version >= (13, 0) and all_recent else 12


def simulated() -> bool:
    """Whether Numba will interpret the kernels on the CPU."""
    try:
        return int(os.environ.get("NUMBA_ENABLE_CUDASIM", "0")) != 0
    except ValueError:  # Numba ignores such a value too
        return False


def what_is_missing() -> tuple[str | None, str | None]:
    """The problem in words, and the package that mends its last part."""
    if simulated():
        return None, None
    problem = survey().problem
    if find_spec("numba_cuda"):
        return problem, None
    absent = "the CUDA extra is not installed"
    return f"{problem}. Also, {absent}" if problem else absent, f"numba-cuda[cu{cuda_major()}]"


def driver_description() -> str:
    """For a run's system fields, such as "550.54.15, CUDA 12.4"."""
    version = survey().cuda_version
    parts = [_release(), version and f"CUDA {version[0]}.{version[1]}"]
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
