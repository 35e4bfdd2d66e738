"""What timing and training share: counts as users type them, the choice of hardware, and starting a job."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sidebench.measure.child import Child
from sidebench.measure.machine import describe_machine
from sidebench.results.errors import SidebenchError
from sidebench_kernels.backends import BACKENDS
from sidebench_kernels.engine import Backend
from sidebench_kernels.errors import BackendError, InputError

OUT_OF_MEMORY = "out of memory; try fewer points or a smaller network"
_COUNT = re.compile(r"(\d[\d_]{0,14})(k|m|e\d)?", re.IGNORECASE)
_SUFFIXES = {"": 1, "k": 1000, "m": 1_000_000} | {f"e{power}": 10**power for power in range(10)}


def parse_count(text: str, least: int = 1) -> int:
    """A whole number such as 200, 10k, 1M or 1e5."""
    found = _COUNT.fullmatch(text.strip())
    value = int(found[1].replace("_", "")) * _SUFFIXES[(found[2] or "").lower()] if found else None
    if value is None or value < least:
        raise InputError(f"{text!r} is not a whole number of at least {least}")
    return value


def parse_counts(text: str) -> list[int]:
    """Counts set apart by commas or spaces, in rising order and each once."""
    if re.search(r"\d,0", text):
        raise InputError(f"in {text!r} a comma sets two numbers apart; write a thousand as 1000 or 1k")
    return sorted({parse_count(word) for word in text.replace(",", " ").split() or [text]})


def can_use_gpu(backends: Iterable[str]) -> bool:
    return any(BACKENDS[name].on_gpu for name in backends)


def require_gpu_user(device: int | None, backends: Iterable[str]) -> None:
    if device is not None and not can_use_gpu(backends):
        *others, last = (name for name, backend in BACKENDS.items() if backend.on_gpu)
        raise SidebenchError(
            f"a GPU was chosen, but only the {', '.join(others)} and {last} back ends can use one"
        )


def compiling_note(backends: Iterable[str]) -> str:
    """For a wait that would otherwise look like a hang."""
    return "\n".join(filter(None, (BACKENDS[name].compile_note for name in dict.fromkeys(backends))))


def describe_system(backend: Backend) -> dict[str, str]:
    fields = backend.describe().items()
    return describe_machine({"Graphics" if name == "GPU" else name: value for name, value in fields})


def start_job(job: str, request: object) -> Child:
    return Child(job, request, expected=(InputError, SidebenchError, BackendError))


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise BackendError(OUT_OF_MEMORY) from error
