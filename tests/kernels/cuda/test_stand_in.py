"""The real host path and the real PTX, run on the CPU by the stand-in for the driver in the shared folder."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from platform import machine

import numpy as np
import pytest

from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Wave
from sidebench_kernels.reference import ReferenceEngine

pytestmark = pytest.mark.skipif(
    not (
        find_spec("numba_cuda") and shutil.which("gcc") and (sys.platform, machine()) == ("linux", "x86_64")
    ),
    reason="needs a CUDA extra, and gcc on Linux for x86-64",
)

EPOCHS, POINTS = 18, 50  # a whole graph of steps, and then single ones
TRAINING = f"""
import json
import sidebench_kernels as pinn
from numba.cuda import dispatcher
compiled, compile = [], dispatcher._Kernel.__init__
dispatcher._Kernel.__init__ = lambda *given, **options: compiled.append(1) or compile(*given, **options)
settings = pinn.Settings(backend="cuda", epochs={EPOCHS}, schedule="constant")
losses = pinn.train(pinn.Wave(), points={POINTS}, settings=settings).losses
print(json.dumps([losses.tolist(), len(compiled)]))
"""
GRADIENTS = """
from sidebench_kernels.cuda.backend import check_tiling
from sidebench_kernels.cuda.device import Device
from sidebench_kernels.cuda.layout import GRADIENT, layout_of, tilings
from sidebench_kernels.network import Shape
for tiling in tilings(layout_of(Shape()), GRADIENT):
    check_tiling(Device(0), Shape(), tiling)
"""


@pytest.fixture(scope="module")
def python(shared, tmp_path_factory):
    stand_in = shared / "tools" / "cuda-stand-in" / "run"
    if not stand_in.exists():
        pytest.skip("the shared folder has no stand-in")
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
        "PYTHONPATH": str(Path(sys.modules["sidebench_kernels"].__file__).parents[1]),
    }

    def run(*arguments):
        command = [sys.executable, stand_in, sys.executable, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def output_of(done):
    assert done.returncode == 0, done.stderr
    assert " 0 NOT executed" in done.stderr
    assert "one by one" not in done.stderr
    return done.stdout


@pytest.mark.xdist_group("stand-in")  # they share compiled kernels
def test_training_follows_the_reference_and_a_second_process_compiles_nothing(python):
    (first, compiled), (second, again) = (json.loads(output_of(python("-c", TRAINING))) for _ in range(2))
    exact = ReferenceEngine(Weights.initial(Shape()), Wave().task(POINTS)).train(np.full(EPOCHS, 1e-3))
    np.testing.assert_allclose(first, exact, rtol=1e-3)
    assert second == first
    assert (compiled, again) == (2, 0)  # the gradients and Adam, and nothing only to check it


@pytest.mark.xdist_group("stand-in")
def test_every_tile_size_has_the_reference_gradients(python):
    output_of(python("-c", GRADIENTS))
