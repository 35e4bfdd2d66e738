"""The network's shape and parameters: learnable Fourier features, tanh layers, two linear outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from sidebench_kernels.errors import InputError
from sidebench_kernels.problem import Array

OUTPUTS = 2
STREAMS = 3  # that pass through each layer: the value, and its two derivatives in s
FREQUENCY_DEVIATION = 2.0

LEARNING_RATE = 1e-3
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8
# Where a gradient vanishes, its moments would decay into denormals, which are many times slower.
# Adding and removing the first rounds a tiny mean to zero; the second is a floor under the square.
# Both are far below EPSILON's effect.
FLUSH, FLOOR = 1e-18, 1e-30


@dataclass(frozen=True)
class Shape:
    features: int = 64
    width: int = 64
    depth: int = 4

    def __post_init__(self) -> None:
        for name in ("features", "width", "depth"):
            if getattr(self, name) < 1:
                raise InputError(f"the network's {name} must be at least 1, not {getattr(self, name)}")

    def __str__(self) -> str:
        return f"{self.features} features, width {self.width}, depth {self.depth}"

    @property
    def layers(self) -> list[tuple[int, int]]:
        """Each linear layer's inputs and outputs."""
        return list(pairwise([2 * self.features, *[self.width] * self.depth, OUTPUTS]))

    @property
    def forward_flops(self) -> int:
        """Per point, counting the matrix products alone."""
        return sum(2 * inputs * outputs for inputs, outputs in self.layers)


@dataclass(frozen=True)
class Weights:
    """A network's parameters, or the gradients of a loss with respect to them."""

    frequencies: Array
    matrices: list[Array]  # (outputs, inputs) each
    biases: list[Array]

    @staticmethod
    def initial(shape: Shape, seed: int = 0) -> "Weights":
        """Glorot-uniform, rounded to float32 so that every back end starts from the same numbers."""
        random = np.random.default_rng(seed)
        frequencies = random.normal(0, FREQUENCY_DEVIATION, shape.features)
        matrices = [random.uniform(-1, 1, (out, inp)) * np.sqrt(6 / (inp + out)) for inp, out in shape.layers]
        biases: list[Array] = [np.zeros(out) for _, out in shape.layers]
        return Weights(frequencies, matrices, biases).astype(np.float32)

    @staticmethod
    def from_arrays(arrays: Sequence[Array]) -> "Weights":
        """The inverse of `named().values()`."""
        return Weights(arrays[0], list(arrays[1::2]), list(arrays[2::2]))

    @property
    def shape(self) -> Shape:
        return Shape(len(self.frequencies), len(self.biases[0]), len(self.matrices) - 1)

    def named(self) -> dict[str, Array]:
        """The arrays under their keys in a weights file."""
        arrays = {"frequencies": self.frequencies}
        for index, (matrix, bias) in enumerate(zip(self.matrices, self.biases, strict=True)):
            arrays |= {f"weight_{index}": matrix, f"bias_{index}": bias}
        return arrays

    def astype(self, dtype: DTypeLike) -> "Weights":
        """Always a copy."""
        return Weights.from_arrays([np.array(array, dtype, order="C") for array in self.named().values()])
