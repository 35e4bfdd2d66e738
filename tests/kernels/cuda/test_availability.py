import ctypes
import subprocess
import sys
from unittest.mock import Mock

import pytest

from sidebench_kernels import backends
from sidebench_kernels.cuda import driver
from sidebench_kernels.errors import BackendError


class StandInDriver:
    def __init__(self, status=0, version=12040, names=(), capability=(8, 6)):
        self.cuInit = lambda flags: status
        self.cuDriverGetVersion = lambda number: setattr(number._obj, "value", version)
        self.cuDeviceGetCount = lambda count: setattr(count._obj, "value", len(names))
        self.cuDeviceGet = lambda device, index: setattr(device._obj, "value", index)
        self.cuDeviceGetName = lambda name, size, device: setattr(name, "value", names[device.value].encode())
        self.cuDeviceGetAttribute = lambda part, which, device: setattr(
            part._obj, "value", capability[which - 75]
        )


@pytest.fixture
def machine(monkeypatch):
    def arrange(library, extra=True, bindings=None):
        def load(name):
            if library is None or "cuda" not in name:
                raise OSError(name)
            return library

        monkeypatch.setattr(ctypes, "CDLL", load)
        monkeypatch.setattr(backends, "find_spec", lambda name: name == "pip" or extra)
        monkeypatch.setattr(driver, "installed_cuda_major", lambda: bindings)
        monkeypatch.delenv("NUMBA_ENABLE_CUDASIM", raising=False)
        driver.survey.cache_clear()

    yield arrange
    driver.survey.cache_clear()


@pytest.mark.parametrize(
    ("library", "extra", "message"),
    [
        (None, True, "^no NVIDIA driver is installed[^.]*nvidia.com/drivers or your distribution$"),
        (None, False, r"no NVIDIA driver.*Numba CUDA is not installed.*pip install .*numba-cuda\[cu12\]"),
        (StandInDriver(status=100), True, "sees no GPU"),
        (StandInDriver(status=803), True, r"fails to start \(CUDA error 803\)"),
        (StandInDriver(version=11080, names=["A"]), True, "supports only CUDA 11"),
        (StandInDriver(version=13000, names=["A"]), False, r"^Numba CUDA.*numba-cuda\[cu13\]"),
        (StandInDriver(version=13000, names=["Pascal"], capability=(6, 1)), False, r"numba-cuda\[cu12\]"),
        (StandInDriver(version=13000, names=["Volta"], capability=(7, 0)), False, r"numba-cuda\[cu12\]"),
    ],
)
def test_what_is_missing_is_named_and_nothing_stands_in(machine, library, extra, message):
    machine(library, extra)
    with pytest.raises(BackendError, match=message):
        backends.open_backend("cuda")


def test_gpus_are_listed_in_order(machine):
    machine(StandInDriver(names=["First", "Second"]))
    assert backends.why_untimeable("cuda") is None
    assert backends.gpu_names() == ["First", "Second"]
    assert driver.driver_description() == "CUDA 12.4"


def test_the_simulator_may_train_but_not_be_timed(machine, monkeypatch):
    machine(None, extra=False)
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")
    assert backends.why_unavailable("cuda") is None
    assert "simulator" in backends.why_untimeable("cuda")


def test_a_bundle_does_not_suggest_pip(machine, monkeypatch):
    machine(StandInDriver(names=["A"]), extra=False)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert backends.why_unavailable("cuda").endswith("use the Python installation of sidebench")


def test_the_command_to_copy_suits_an_environment_made_by_uv(machine, monkeypatch):
    machine(StandInDriver(names=["A"]), extra=False)
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    monkeypatch.setattr(backends.shutil, "which", lambda name: name)
    assert (
        backends.install_command("cuda")
        == """uv pip install --python '/my tools/python' "numba-cuda[cu12]" "cuda-core<1.3\""""
    )
    assert backends.install_command("cpu") is None


def test_the_advice_keeps_to_the_cuda_that_pytorch_has_installed(machine):
    machine(StandInDriver(version=13000, names=["A"]), extra=False, bindings=12)
    assert "numba-cuda[cu12]" in backends.install_command("cuda")


def test_an_extra_that_does_not_load_is_a_message_with_a_remedy(machine, monkeypatch):
    machine(StandInDriver(names=["A"]))
    fault = ImportError("cuda.core 1.3.1 requires cuda-bindings >= 12.9.8")
    monkeypatch.setattr(backends, "import_module", Mock(side_effect=fault))
    with pytest.raises(
        BackendError, match=r'does not load \(cuda.core 1.3.1 .* pip install .* "cuda-core<1.3"'
    ):
        backends.open_backend("cuda")


def test_asking_imports_no_heavy_library():
    code = (
        "import sys; from sidebench_kernels.backends import *; [*map(why_untimeable, BACKENDS)]; gpu_names();"
        "print({'numba', 'torch', 'jax'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
