"""Texts as integer codes, and the few array operations that a sparse table needs."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

_Label = TypeVar("_Label", bound=Hashable)
_Array = TypeVar("_Array", bound=NDArray[Any])
# NumPy holds the interpreter while it converts a list, so long ones go in parts and the window keeps moving.
CHUNK = 2**14


@dataclass(frozen=True)
class Coded(Generic[_Label]):
    """A long list with few distinct items: `labels[codes[i]]` is its item i."""

    labels: list[_Label]
    codes: Codes

    def __getitem__(self, index: int) -> _Label:
        return self.labels[int(self.codes[index])]

    def ranks(self, key: Callable[[_Label], Any]) -> Codes:
        """Each item's place when the labels are sorted."""
        keys = [key(label) for label in self.labels]
        return inverse(np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp))[self.codes]

    def grouped_by(self, name: Callable[[_Label], str | None]) -> "Coded[str]":
        """Each item's name, with the code −1 where it has none."""
        known: dict[str, int] = {}
        names = map(name, self.labels)
        codes = [-1 if each is None else known.setdefault(each, len(known)) for each in names]
        return Coded(list(known), np.array(codes, np.intp)[self.codes])

    def tolist(self) -> list[_Label]:
        return pick(self.labels, self.codes)

    def take(self, indices: Codes) -> "Coded[_Label]":
        """Those items, with only their labels, in order of appearance."""
        codes = self.codes[indices]
        firsts, recoded = distinct(codes)
        return Coded([self.labels[code] for code in codes[firsts].tolist()], recoded)


def coded(items: Iterable[_Label]) -> Coded[_Label]:
    """Labels come in order of appearance."""
    labels: dict[_Label, int] = {}
    codes = np.fromiter((labels.setdefault(item, len(labels)) for item in items), np.intp)
    return Coded(list(labels), codes)


def distinct(codes: Codes) -> tuple[Codes, Codes]:
    """Where each distinct code first appears, in that order; and each code's number in that order."""
    _, firsts, numbers = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], inverse(order)[numbers]


def inverse(order: Codes) -> Codes:
    """The place of each index in `order`."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def groups(codes: Codes) -> list[Codes]:
    """The positions that hold each code, by ascending code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(codes) else []


def compact(array: _Array) -> _Array:
    """Where all items are equal, as they often are, a read-only array that takes no room."""
    is_uniform = len(array) and (array == array[0]).all()
    return cast("_Array", np.broadcast_to(array[0], len(array))) if is_uniform else array


def chunks(indices: Codes, size: int = CHUNK) -> list[Codes]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


def pick(items: Sequence[Any], indices: Codes) -> list[Any]:
    return [items[index] for index in indices.tolist()]
