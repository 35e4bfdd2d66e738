"""The options that `time` and `train` share: the network's shape and the hardware."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import TypeVar

from sidebench.pinn.options import parse_count, parse_counts
from sidebench_kernels.errors import InputError
from sidebench_kernels.network import Shape

Parsed = TypeVar("Parsed")
_MOST_THREADS = 1024
_SHAPE_OPTIONS = {"features": "Fourier frequencies", "width": "units in a layer", "depth": "hidden layers"}


def _as_type(parse: Callable[[str], Parsed]) -> Callable[[str], Parsed]:
    def convert(text: str) -> Parsed:
        try:
            return parse(text)
        except InputError as error:
            raise ArgumentTypeError(str(error)) from error

    return convert


count = _as_type(parse_count)
counts = _as_type(parse_counts)
index = _as_type(lambda text: parse_count(text, least=0))


def _thread_counts(text: str) -> list[int]:
    found = counts(text)
    if found[-1] > _MOST_THREADS:
        raise ArgumentTypeError(f"{found[-1]:,} threads are too many; the limit is {_MOST_THREADS:,}")
    return found


def _thread_count(text: str) -> int:
    return _thread_counts(str(count(text)))[0]


def add_kernel_options(parser: ArgumentParser, *, sweep: bool = False) -> None:
    """Each is None unless given. With `sweep`, --threads is a list."""
    network = parser.add_argument_group("network")
    for name, default in asdict(Shape()).items():
        purpose = f"{_SHAPE_OPTIONS[name]} (default: {default})"
        network.add_argument(f"--{name}", type=count, metavar="N", help=purpose)
    threads = "CPU threads (default: chosen by the size of the work)"
    hardware = parser.add_argument_group("hardware")
    hardware.add_argument(
        "--threads",
        type=_thread_counts if sweep else _thread_count,
        action="extend" if sweep else "store",
        metavar="N",
        help=f"{threads}; 1,2,4 gives a run for each" if sweep else threads,
    )
    hardware.add_argument(
        "--device",
        type=index,
        metavar="N",
        help="the GPU to use, counted from 0; it also moves torch and jax from the CPU to that GPU",
    )


def shape_from(arguments: Namespace, default: Shape | None = None) -> Shape:
    """The options that were given, and `default` for the rest."""
    given = {name: value for name in _SHAPE_OPTIONS if (value := getattr(arguments, name)) is not None}
    return Shape(**asdict(default or Shape()) | given)
