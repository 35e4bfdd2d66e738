"""Every kernel compiles and assembles for real cards. This needs the cuda12 extra, and no GPU."""

import re
import subprocess
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest

from sidebench_kernels.cuda.driver import simulated

PTXAS = next(Path(sysconfig.get_path("purelib")).glob("nvidia/cuda_nvcc/bin/ptxas*"), None)
if PTXAS is None or simulated():
    pytest.skip("needs the cuda12 extra, with the simulator off", allow_module_level=True)
pytest.importorskip("numba_cuda")

from numba import cuda  # noqa: E402
from numba.cuda import dispatcher, types  # noqa: E402

from sidebench_kernels.cuda import adam, fused, plain, small  # noqa: E402
from sidebench_kernels.cuda.layout import (  # noqa: E402
    FORWARD,
    GRADIENT,
    RESIDUAL,
    layout_of,
    resident_blocks,
    tilings,
)
from sidebench_kernels.network import Shape  # noqa: E402

JOBS = {"forward": FORWARD, "residual": RESIDUAL, "gradient": GRADIENT}
NOT_FLOATS = {"clock": types.int64[::1], "first": types.int64, "count": types.int64, "rounds": types.int64}
DEFAULT = layout_of(Shape())
SHARED_KB = {75: 64, 86: 100, 89: 100, 90: 228, 120: 100}  # of a multiprocessor, by architecture
TILINGS = {f"{name} of {each.points}": each for name, job in JOBS.items() for each in tilings(DEFAULT, job)}
KERNELS = {
    **{f"plain {name}": plain.point_kernel(DEFAULT, job) for name, job in JOBS.items()},
    "plain sums": plain.parameter_kernel(DEFAULT),
    "adam": adam.adam_kernel(DEFAULT),
    **{
        name: value
        for name, value in vars(small).items()
        if isinstance(value, dispatcher.CUDADispatcher) and not value.targetoptions["device"]
    },
}


@pytest.fixture
def assemble(monkeypatch, tmp_path):
    def run(kernel, architecture):
        capability = divmod(architecture, 10)
        # Device functions ask the current device what to compile for.
        monkeypatch.setattr(
            dispatcher, "get_current_device", lambda: SimpleNamespace(compute_capability=capability)
        )
        signature = tuple(
            NOT_FLOATS.get(name, types.float32[::1]) for name in list(kernel.py_func.__annotations__)[:-1]
        )
        bounds = kernel.targetoptions["launch_bounds"]
        ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=capability, launch_bounds=bounds)
        (tmp_path / "kernel.ptx").write_text(ptx)
        command = [PTXAS, "-v", f"-arch=sm_{architecture}", "kernel.ptx", "-o", "kernel.cubin"]
        report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
        assert f".target sm_{architecture}" in ptx
        assert ".f64" not in ptx
        assert "tanh.approx" not in ptx
        assert re.findall(r"(\d+) bytes (?:stack frame|spill stores|spill loads)", report) == ["0"] * 3
        return ptx

    return run


def fused_for(layout, tiling, architecture):
    return fused.fused_kernel(layout, tiling, resident_blocks(tiling, 1024 * SHARED_KB[architecture]))


@pytest.mark.parametrize("architecture", SHARED_KB)
@pytest.mark.parametrize("name", TILINGS)
def test_fused_kernels_keep_their_unrolled_products_in_registers(assemble, name, architecture):
    ptx = assemble(fused_for(DEFAULT, TILINGS[name], architecture), architecture)
    assert max(block.count("fma.rn.f32") for block in re.split(r"\bbra\b", ptx)) >= 384


# These leave registers to spare, so the oldest and the newest compiler back end stand for the rest.
@pytest.mark.parametrize("architecture", [75, 120])
@pytest.mark.parametrize("name", KERNELS)
def test_other_kernels_assemble_in_registers_and_single_precision(assemble, name, architecture):
    assemble(KERNELS[name], architecture)


@pytest.mark.parametrize("architecture", SHARED_KB)
def test_the_peak_loop_is_all_but_only_multiplications(assemble, architecture):
    loop = max(re.split(r"\$L__BB\w+:", assemble(small.multiply_add, architecture)), key=len)
    assert loop.count("fma.rn.f32") > 0.99 * loop.count(";")


@pytest.mark.parametrize("architecture", [86, 120])
@pytest.mark.parametrize("shape", [Shape(1, 1, 1), Shape(24, 40, 2), Shape(64, 512, 3)], ids=str)
def test_other_shapes_keep_their_vector_loads_and_their_registers(assemble, shape, architecture):
    layout = layout_of(shape)
    ptx = assemble(fused_for(layout, tilings(layout, GRADIENT)[-1], architecture), architecture)
    assert re.search(r"ld\.shared\.v4\.[fb]32", ptx)
    assert re.search(r"ld\.global\.v4\.[fb]32", ptx)
