"""The plain kernels: a thread takes one point through the network, with its activations in global memory.

They work through the points in batches. `scratch` is [slab][unit][stream][point of the batch], with the
slabs of the fused kernels; for gradients a second such half holds the slopes, and then the loss's terms.
"""

from functools import cache
from typing import NamedTuple

from sidebench_kernels.cuda import pointwise
from sidebench_kernels.cuda.language import ONE, ZERO, Float, Floats, Kernel, cuda, device_function, kernel
from sidebench_kernels.cuda.layout import (
    FORWARD,
    GRADIENT,
    OUTPUT_BIAS,
    RESIDUAL,
    SPARE_ROWS,
    TAIL_SUMS,
    CudaLayout,
)
from sidebench_kernels.cuda.pointwise import Jet
from sidebench_kernels.network import STREAMS


class _PointState(NamedTuple):
    layout: CudaLayout
    streams: int
    parameters: Floats
    scratch: Floats
    place: int  # in the batch
    batch: int


def scratch_floats(layout: CudaLayout, job: int) -> int:
    """For each point of a batch."""
    units = (layout.chunks + layout.depth) * layout.width
    return {FORWARD: units, RESIDUAL: STREAMS * units, GRADIENT: 2 * STREAMS * units + SPARE_ROWS}[job]


@device_function
def _units(layout: CudaLayout) -> int:
    return (layout.chunks + layout.depth) * layout.width


@device_function
def _get(point: _PointState, unit: int) -> Jet:
    at = unit * point.streams * point.batch + point.place
    if point.streams == 1:
        return point.scratch[at], ZERO, ZERO
    return point.scratch[at], point.scratch[at + point.batch], point.scratch[at + 2 * point.batch]


@device_function
def _set(point: _PointState, unit: int, jet: Jet) -> None:
    for stream in range(point.streams):
        point.scratch[(unit * point.streams + stream) * point.batch + point.place] = jet[stream]


@device_function
def _term_at(point: _PointState, row: int) -> int:
    return (2 * STREAMS * _units(point.layout) + row) * point.batch + point.place


@device_function
def _dot(point: _PointState, first: int, count: int, weights: int, stride: int) -> Jet:
    """Of that many units with weights that far apart."""
    value = slope = curvature = ZERO
    for index in range(count):
        weight, jet = point.parameters[weights + index * stride], _get(point, first + index)
        value, slope, curvature = (
            value + weight * jet[0],
            slope + weight * jet[1],
            curvature + weight * jet[2],
        )
    return value, slope, curvature


@device_function
def _forward(point: _PointState, s: Float) -> tuple[Jet, Jet]:
    """The two outputs, without their bias."""
    layout, width = point.layout, point.layout.width
    first, count = 0, layout.chunks * width
    for feature in range(count // 2):
        sin, cos = pointwise.feature_jets(layout, point.parameters, feature, s)
        _set(point, 2 * feature, sin)
        _set(point, 2 * feature + 1, cos)
    for layer in range(layout.depth):
        for unit in range(width):
            z = _dot(point, first, count, layout.squares + first * width + unit, width)
            bias = point.parameters[layout.biases + layer * width + unit]
            _set(point, first + count + unit, pointwise.tanh_jet((z[0] + bias, z[1], z[2])))
        first, count = first + count, width
    return _dot(point, first, width, layout.head, 1), _dot(point, first, width, layout.head + width, 1)


@device_function
def _outputs_of(layout: CudaLayout, unit: int) -> int:
    """The slopes of the first unit that this one feeds."""
    return _units(layout) + max(unit // layout.width + 1, layout.chunks) * layout.width


@device_function
def _backward(point: _PointState, s: Float, terms: tuple[Float, ...]) -> None:
    """A tanh unit's slopes are by its pre-activation. A feature's first is its share of its frequency's."""
    layout, width, parameters = point.layout, point.layout.width, point.parameters
    units = _units(layout)
    for row in range(SPARE_ROWS):
        point.scratch[_term_at(point, row)] = terms[row]
    for unit in range(units - 1, -1, -1):
        if unit >= units - width:
            real, imaginary = (
                parameters[layout.head + unit % width],
                parameters[layout.head + width + unit % width],
            )
            bar = real * terms[0] + imaginary * terms[1], ZERO, real * terms[6] + imaginary * terms[7]
        else:
            bar = _dot(point, _outputs_of(layout, unit), width, layout.squares + unit * width, 1)
        if unit >= layout.chunks * width:
            _set(point, units + unit, pointwise.tanh_jet_bar(_get(point, unit), bar))
        else:
            turned = (-ONE if unit & 1 else ONE) * _get(point, unit ^ 1)[0]
            slope = pointwise.frequency_slope(parameters[unit >> 1], s, _get(point, unit)[0], turned, bar)
            _set(point, units + unit, (slope, ZERO, ZERO))


@cache
def point_kernel(layout: CudaLayout, job: int) -> Kernel:
    """For the batch that starts at point `first`. `results` takes u or r; only gradients use `y`."""
    streams, floats = 1 if job == FORWARD else STREAMS, scratch_floats(layout, job)

    def each_point(
        parameters: Floats, s: Floats, y: Floats, scratch: Floats, results: Floats, first: int
    ) -> None:
        point = _PointState(layout, streams, parameters, scratch, cuda.grid(1), len(scratch) // floats)
        index = first + point.place
        if point.place >= point.batch or index >= len(s):
            return
        real, imaginary = _forward(point, s[index])
        bias = layout.tail + OUTPUT_BIAS
        u, u_ss = (real[0] + parameters[bias], imaginary[0] + parameters[bias + 1]), (real[2], imaginary[2])
        if job == GRADIENT:
            _backward(point, s[index], pointwise.loss_terms(layout, parameters, u, u_ss, y, index))
        else:
            if job == RESIDUAL:
                u = pointwise.residual(pointwise.coefficient_of(layout, parameters), u, u_ss)
            results[2 * index], results[2 * index + 1] = u

    return kernel(each_point)


@device_function
def _share(point: _PointState, index: int) -> Float:
    """One point's part of one parameter's gradient."""
    layout, width, scratch = point.layout, point.layout.width, point.scratch
    units = _units(layout)
    if index < layout.squares:
        return _get(point, units + 2 * index)[0] + _get(point, units + 2 * index + 1)[0]
    if index < layout.biases:
        unit, output = divmod(index - layout.squares, width)
        a, bar = _get(point, unit), _get(point, _outputs_of(layout, unit) + output)
        return a[0] * bar[0] + a[1] * bar[1] + a[2] * bar[2]
    if index < layout.head:
        return _get(point, units + layout.chunks * width + index - layout.biases)[0]
    if index < layout.tail:
        output, unit = divmod(index - layout.head, width)
        a = _get(point, units - width + unit)
        return a[0] * scratch[_term_at(point, output)] + a[2] * scratch[_term_at(point, TAIL_SUMS + output)]
    return scratch[_term_at(point, index - layout.tail)]


@cache
def parameter_kernel(layout: CudaLayout) -> Kernel:
    """A thread for each parameter adds the batch's `count` points to `sums`; the first batch overwrites."""
    floats = scratch_floats(layout, GRADIENT)

    def each_parameter(scratch: Floats, sums: Floats, first: int, count: int) -> None:
        batch = len(scratch) // floats
        for index in range(cuda.grid(1), layout.tail + TAIL_SUMS, cuda.gridsize(1)):
            total = ZERO
            for place in range(count):
                total += _share(_PointState(layout, STREAMS, scratch, scratch, place, batch), index)
            sums[index] = sums[index] + total if first else total

    return kernel(each_parameter)
