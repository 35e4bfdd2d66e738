"""One GPU and its stream: memory, launches, CUDA graphs, timing, and its failures as messages."""

import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from sidebench_kernels.cuda.language import SIMULATED, Floats, Kernel, cuda
from sidebench_kernels.cuda.layout import groups_of
from sidebench_kernels.engine import BATCH, in_batches
from sidebench_kernels.errors import BackendError
from sidebench_kernels.problem import Array

if not SIMULATED:  # the simulator needs no extra
    from cuda.bindings import driver

_THREADS = 128
_BLOCKS_EACH = 8
_SIMULATED_PROCESSORS = 1
_SIMULATED_THREADS = 8
_SIMULATED_SHARED_BYTES = 100 * 1024


@contextmanager
def failures_as_messages() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size .* under-utilization")
            yield
    except (BackendError, MemoryError):
        raise
    except Exception as error:  # Numba, cuda.core, NVVM and the linker share no type
        if "OUT_OF_MEMORY" in str(error):
            raise BackendError("the GPU is out of memory; use fewer points or a smaller network") from error
        raise BackendError(f"CUDA failed: {str(error).strip() or type(error).__name__}") from error


class Launch(NamedTuple):
    kernel: Kernel
    blocks: int
    threads: int
    arguments: tuple[Any, ...]


class Device:
    def __init__(self, index: int) -> None:
        self.graphs_work = not SIMULATED
        if SIMULATED:
            self.processors, self.shared_bytes = _SIMULATED_PROCESSORS, _SIMULATED_SHARED_BYTES
        else:
            self.gpu = cuda.select_device(index)
            self.processors = int(self.gpu.MULTIPROCESSOR_COUNT)
            self.shared_bytes = int(self.gpu.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)
        self.stream = cuda.stream()

    def upload(self, array: Any) -> Floats:
        return cuda.to_device(np.ascontiguousarray(array, np.float32).ravel(), stream=self.stream)

    def empty(self, size: int, dtype: Any = np.float32) -> Floats:
        return cuda.device_array(size, dtype, stream=self.stream)

    def fill(self, array: Floats, values: Any) -> None:
        array.copy_to_device(np.full(array.size, values, array.dtype), stream=self.stream)

    def download(self, array: Floats) -> Array:
        values: Array = array.copy_to_host(stream=self.stream)
        self.stream.synchronize()
        return values

    def spread(self, kernel: Kernel, items: int, *arguments: Any) -> Launch:
        """For a kernel that strides over its items, so that any grid will do."""
        return Launch(kernel, *self.grid_for(items), arguments)

    def grid_for(self, items: int) -> tuple[int, int]:
        threads = _SIMULATED_THREADS if SIMULATED else _THREADS
        return min(groups_of(threads, items), _BLOCKS_EACH * self.processors), threads

    def seconds(self, work: Callable[[], None]) -> float:
        """By the host's clock between two synchronisations, as the peers are timed."""
        self.stream.synchronize()
        start = perf_counter()
        work()
        self.stream.synchronize()
        return perf_counter() - start


class Program:
    """Launches to be repeated. Making one compiles them and runs nothing; calling it only queues them."""

    def __init__(self, device: Device, launches: Sequence[Launch]) -> None:
        self._stream = device.stream
        self._launches = list(launches)
        for kernel, _, _, arguments in [] if SIMULATED else launches:
            # Unlike `specialize`, this goes through the cache. Binding now keeps loading out of a graph.
            kernel.compile(tuple(map(kernel.typeof_pyval, arguments))).bind()
        self._once: Callable[[], None] = self._launch
        self._batch: Callable[[], None] = lambda: self._launch(BATCH)
        if device.graphs_work:
            try:
                self._once, self._batch = Graph(self._stream, self._once), Graph(self._stream, self._batch)
            # A launch that is itself at fault fails again when it is made directly.
            except Exception as error:
                device.graphs_work = False
                warnings.warn(f"kernels are launched one by one, which is slower: {error}", stacklevel=1)

    def _launch(self, rounds: int = 1) -> None:
        for kernel, blocks, threads, arguments in self._launches * rounds:
            kernel[blocks, threads, self._stream](*arguments)

    def __call__(self, rounds: int = 1) -> None:
        in_batches(self._once, self._batch, rounds)


def _checked(status: Any, *results: Any) -> Any:
    if status != driver.CUresult.CUDA_SUCCESS:
        raise BackendError(f"a CUDA graph failed: {status.name}")
    return results[0] if results else None


class Graph:
    """Launches recorded once and replayed by one driver call, far quicker than Numba launches them.

    Recording runs nothing. Whatever the launches use must outlive the graph.
    """

    def __init__(self, stream: Any, launch: Callable[[], None]) -> None:
        self._stream = driver.CUstream(stream.__cuda_stream__()[1])
        # Relaxed, since Python may collect and free some other array meanwhile.
        _checked(
            *driver.cuStreamBeginCapture(
                self._stream, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
            )
        )
        try:
            launch()
        finally:
            ended = driver.cuStreamEndCapture(self._stream)
        recording = _checked(*ended)
        try:
            self._graph = _checked(*driver.cuGraphInstantiate(recording, 0))
        finally:
            driver.cuGraphDestroy(recording)
        weakref.finalize(self, driver.cuGraphExecDestroy, self._graph).atexit = False

    def __call__(self) -> None:
        _checked(*driver.cuGraphLaunch(self._graph, self._stream))
