"""The mathematics of one unit at one point, for the plain and the fused kernels alike.

A jet is a value with its first two derivatives in s. A name ending in `_bar` is the loss's gradient by it.
"""

import math
from typing import TypeAlias

import numpy as np

from sidebench_kernels.cuda.language import (
    ONE,
    PER_PI,
    PI,
    TWO,
    ZERO,
    Float,
    Floats,
    device_function,
    quick_exp2,
    quick_reciprocal,
    sin_cos_pi,
)
from sidebench_kernels.cuda.layout import COEFFICIENT, PHYSICS_WEIGHT, SHIFT, CudaLayout

Jet: TypeAlias = tuple[Float, Float, Float]
Pair: TypeAlias = tuple[Float, Float]  # a complex number

_LOG2_E = np.float32(1 / math.log(2))


@device_function
def times(a: Pair, b: Pair) -> Pair:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@device_function
def complex_exp(real: Float, imaginary: Float) -> Pair:
    size = quick_exp2(_LOG2_E * real)
    sin, cos = sin_cos_pi(imaginary * PER_PI)
    return size * cos, size * sin


@device_function
def tanh(z: Float) -> Float:
    """Within 1e-6 in five instructions. The hardware's own tanh is too coarse."""
    return ONE - TWO * quick_reciprocal(quick_exp2(TWO * _LOG2_E * z) + ONE)


@device_function
def feature_jets(layout: CudaLayout, parameters: Floats, feature: int, s: Float) -> tuple[Jet, Jet]:
    """The sine's and the cosine's."""
    twice = TWO * parameters[feature]
    sin, cos = sin_cos_pi(twice * s)
    if feature >= layout.features:
        cos = sin  # padding: its frequency is zero, and so must its cosine be
    omega = PI * twice
    return (sin, omega * cos, -omega * omega * sin), (cos, -omega * sin, -omega * omega * cos)


@device_function
def frequency_slope(frequency: Float, s: Float, value: Float, turned: Float, bar: Jet) -> Float:
    """One feature's share. `turned` is its derivative by the angle: the cosine, or minus the sine."""
    omega = TWO * PI * frequency
    angle_bar = bar[0] * turned - omega * (bar[1] * value + omega * bar[2] * turned)
    return TWO * PI * (s * angle_bar + bar[1] * turned - TWO * omega * bar[2] * value)


@device_function
def tanh_jet(z: Jet) -> Jet:
    a = np.float32(math.tanh(z[0]))
    g = ONE - a * a
    return a, g * z[1], g * (z[2] - TWO * a * z[1] * z[1])


@device_function
def tanh_jet_bar(a: Jet, bar: Jet) -> Jet:
    """Written in the layer's outputs, which the weight gradients need anyway, so z is never kept."""
    g = ONE - a[0] * a[0]
    bend = TWO * a[0] * a[1]
    value = bar[0] * g - bar[1] * bend - TWO * bar[2] * (a[0] * a[2] + a[1] * a[1])
    return value, bar[1] * g - TWO * bar[2] * bend, bar[2] * g


@device_function
def coefficient_of(layout: CudaLayout, parameters: Floats) -> Pair:
    initial, shift = layout.task + COEFFICIENT, layout.tail + SHIFT
    return times(
        (parameters[initial], parameters[initial + 1]), complex_exp(parameters[shift], parameters[shift + 1])
    )


@device_function
def residual(coefficient: Pair, u: Pair, u_ss: Pair) -> Pair:
    stiff = times(coefficient, u_ss)
    return stiff[0] + u[0], stiff[1] + u[1]


@device_function
def loss_terms(
    layout: CudaLayout, parameters: Floats, u: Pair, u_ss: Pair, y: Floats, point: int
) -> tuple[Float, ...]:
    """A point's part of the layout's six tail sums (u_bar, the shift's slopes, the losses), then u_ss_bar.

    `y` holds the n targets, then the n weights of the data loss. A point past the end counts for nothing.
    """
    count = len(y) // 3
    share = ONE / np.float32(count) if point < count else ZERO
    at = min(point, count - 1)
    data_share = share * y[2 * count + at]
    coefficient = coefficient_of(layout, parameters)
    stiff = times(coefficient, u_ss)
    r, misfit = (stiff[0] + u[0], stiff[1] + u[1]), (u[0] - y[2 * at], u[1] - y[2 * at + 1])
    weight = share * parameters[layout.task + PHYSICS_WEIGHT]
    r_bar = weight * r[0], weight * r[1]
    shift_bar = times((stiff[0], -stiff[1]), r_bar)
    u_ss_bar = times((coefficient[0], -coefficient[1]), r_bar)
    return (
        data_share * misfit[0] + r_bar[0],
        data_share * misfit[1] + r_bar[1],
        shift_bar[0],
        shift_bar[1],
        data_share * (misfit[0] * misfit[0] + misfit[1] * misfit[1]) / TWO,
        (r_bar[0] * r[0] + r_bar[1] * r[1]) / TWO,
        u_ss_bar[0],
        u_ss_bar[1],
    )
