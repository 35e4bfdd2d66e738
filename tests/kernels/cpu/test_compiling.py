"""Each test runs in a process of its own, since the target and the cache are chosen at import."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sidebench_kernels
from sidebench_kernels.cpu.compiling import CHOSEN, INSTRUCTION_SETS, OVERRIDE, best_for

CHECK_TUNED = """
from sidebench_kernels.backends import open_backend
from sidebench_kernels.check import check_backend, check_case
from sidebench_kernels.network import Shape
from sidebench_kernels.suite import benchmarks
backend = open_backend("cpu", 2)
for points in (1, 7, 203):
    for shape in (Shape(), Shape(1, 1, 1), Shape(24, 40, 2)):
        check_backend(backend, shape, True, points)
    for row in benchmarks([1]):
        if row.tuned:
            check_case(backend, row, Shape(), points)
print(backend.describe()["Instruction set"])
"""
PRODUCTS = """
from numba import float32, int64, types
from sidebench_kernels.cpu.layers import add_weight_gradients, multiply
pointer = types.CPointer(float32)
multiply.compile((pointer, int64, int64, pointer, pointer))
add_weight_gradients.compile((pointer, pointer, int64, pointer))
print(*multiply.inspect_asm().values(), *add_weight_gradients.inspect_asm().values())
"""
AHEAD = """
from sidebench_kernels.cpu import backend, tuned
from sidebench_kernels.cpu.layers import backward_sweep
from sidebench_kernels.network import Shape
from sidebench_kernels.suite import Inputs, Operation, tuned_row
backend._compile_update()
backend._compile_backward_sweep()
tuned.train._cache.disable()
row = tuned_row(Operation.TRAINING, 5)
backend.CpuBackend(1).case(row, Inputs.of(row, Shape())).run(1)
print(len(tuned.update_part.signatures), len(backward_sweep.signatures))
"""
DISPLACEMENT = """
import numpy as np
from sidebench_kernels.cpu import small
from sidebench_kernels.problem import Wave
u = np.zeros((small.STRIP, 2), np.float32)
small.repeat_displacement(1, small.constants_of(Wave()), np.zeros(small.STRIP, np.float32), u)
print(u[0, 0], "cached" if small.repeat_displacement.stats.cache_hits else "compiled")
"""


def python(script, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [sys.executable, "-P", "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A private copy of the package, which child processes import."""
    package = Path(sidebench_kernels.__file__).parent
    shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / package.name / "cpu"


@pytest.mark.parametrize(
    ("triple", "features", "name"),
    [
        ("x86_64-unknown-linux-gnu", "+avx2,+fma,-avx512f", "AVX2"),
        ("x86_64-pc-windows-msvc", "+avx2,+avx512f,+fma", "AVX-512"),
        ("x86_64-unknown-linux-gnu", "+avx,-avx2,-fma", "portable"),
        ("arm64-apple-darwin23", "", "NEON"),
        ("aarch64-unknown-linux-gnu", "+neon,+sve", "NEON"),
        ("riscv64-unknown-linux-gnu", "", "portable"),
    ],
)
def test_the_shape_follows_the_processor(triple, features, name):
    assert best_for(triple, features).name == name


@pytest.mark.parametrize("name", [name for name in INSTRUCTION_SETS if name != CHOSEN.name])
def test_the_shapes_of_other_processors_match_the_reference(name):
    # The portable shape is for processors without FMA, so it gets none.
    target = {"NUMBA_CPU_NAME": "generic"} if name == "portable" else {}
    assert python(CHECK_TUNED, **{OVERRIDE: name}, **target).startswith(name)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 assembly")
@pytest.mark.parametrize(
    ("processor", "features", "register"),
    [("skylake-avx512", "+avx512f,+avx2,+fma", "zmm"), ("haswell", "+avx2,+fma", "ymm")],
)
def test_products_use_whole_registers_and_spill_none(processor, features, register):
    assembly = python(PRODUCTS, NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES=features)
    assert set(re.findall(r"vfmadd\d+ps.*%([xyz]mm)", assembly)) == {register}
    assert not re.findall(r"\(%rsp\).*%[xyz]mm|%[xyz]mm.*\(%rsp\)", assembly)


def test_an_unknown_shape_is_refused():
    with pytest.raises(AssertionError, match=r"BackendError: .* must be one of AVX2, .* not 'MMX'"):
        python("import sidebench_kernels.cpu.compiling", **{OVERRIDE: "MMX"})


def test_the_cache_notices_an_edit_to_an_imported_file(installed):
    assert [python(DISPLACEMENT) for _ in range(2)] == ["1.0 compiled", "1.0 cached"]
    source = installed / "elementary.py"
    source.write_bytes(source.read_bytes().replace(b"power * r + 1.0", b"power * r + 2.0"))
    assert python(DISPLACEMENT) == "2.0 compiled"


def test_the_step_uses_the_routines_that_were_compiled_ahead_of_it():
    assert python(AHEAD) == "1 1"


def test_kernels_run_with_nowhere_to_cache(installed):
    blocked = installed / "__pycache__"
    blocked.touch()  # a file where a folder should be stops even root
    assert python(DISPLACEMENT, HOME=blocked, XDG_CACHE_HOME=blocked) == "1.0 compiled"
