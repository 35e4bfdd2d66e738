"""A Numba type for a few rows of COLUMNS float32 values held in vector registers.

Blocks take + − × ÷ as NumPy arrays do: a number or a single row is repeated to fit. The vectors are
explicit, so their width never depends on LLVM's vectoriser or on its preference for 256 bits. Blocks are
loaded from raw pointers, which come last in this file.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from sidebench_kernels.cpu.compiling import COLUMNS, LANES, STEPS, VECTORS, intrinsic
from sidebench_kernels.problem import Array

Block: TypeAlias = Any
Pointer: TypeAlias = Any  # an address, or a contiguous array standing for that of its first element

CACHE_LINE = 64

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(cgutils.int32_t, LANES)
_FUSABLE = ("contract",)


class BlockType(types.Type):  # type: ignore[misc]
    def __init__(self, rows: int) -> None:
        self.rows = rows
        super().__init__(f"Block{rows}")


class _BlockModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: BlockType) -> None:
        super().__init__(manager, kind, ir.ArrayType(_VECTOR, kind.rows * VECTORS))


extending.register_model(BlockType)(_BlockModel)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(lanes))(lanes))


def _splat(builder: Any, number: Any) -> Any:
    vector = builder.insert_element(_VECTOR(None), number, cgutils.int32_t(0))
    return _shuffle(builder, vector, vector, [0] * LANES)


def _zip(builder: Any, first: Any, second: Any, group: int = LANES) -> list[Any]:
    """Alternates the lower halves of each group of lanes, and the upper halves."""
    lower = [lane + side for lane in range(LANES) if lane % group < group // 2 for side in (0, LANES)]
    return [_shuffle(builder, first, second, [lane + half for lane in lower]) for half in (0, group // 2)]


def _add_neighbours(builder: Any, first: Any, second: Any, count: int) -> Any:
    """Lane 0 + lane 1, lane 2 + lane 3, and so on, over `count` lanes of the two vectors joined."""
    return builder.fadd(*(_shuffle(builder, first, second, [*range(side, count, 2)]) for side in (0, 1)))


def _offset(builder: Any, pointer: Any, elements: int) -> Any:
    return builder.gep(pointer, [cgutils.intp_t(elements)], inbounds=True)


def _read(builder: Any, pointer: Any, elements: int, kind: Any = _VECTOR) -> Any:
    return builder.load(builder.bitcast(_offset(builder, pointer, elements), kind.as_pointer()), align=4)


def _write(builder: Any, pointer: Any, elements: int, vector: Any) -> None:
    builder.store(
        vector, builder.bitcast(_offset(builder, pointer, elements), vector.type.as_pointer()), align=4
    )


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _widest(*kinds: Any) -> BlockType | None:
    rows = [kind.rows for kind in kinds if isinstance(kind, BlockType)]
    return BlockType(max(rows)) if rows else None


def _each_register(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Lowers an operation on blocks and numbers to `emit(builder, *vectors)` per register."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [
            cgutils.unpack_tuple(builder, value, kind.rows * VECTORS)
            if isinstance(kind, BlockType)
            else [_splat(builder, context.cast(builder, value, kind, types.float32))]
            for kind, value in zip(signature.args, args, strict=True)
        ]
        registers = range(signature.return_type.rows * VECTORS)
        results = [emit(builder, *(each[index % len(each)] for each in operands)) for index in registers]
        return cgutils.pack_array(builder, results)

    return generate


def _define(operation: Any, instruction: str) -> None:
    extending.type_callable(operation)(lambda _: lambda left, right: _widest(left, right))
    generate = _each_register(lambda builder, *pair: getattr(builder, instruction)(*pair, flags=_FUSABLE))
    for kinds in [(BlockType, BlockType), (BlockType, types.Number), (types.Number, BlockType)]:
        extending.lower_builtin(operation, *kinds)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left·right + addend, rounded once wherever the processor can."""
    generate = _each_register(lambda builder, *vectors: _call(builder, "fmuladd", *vectors))
    return BlockType(max(getattr(kind, "rows", 1) for kind in (left, right, addend)))(
        left, right, addend
    ), generate


@intrinsic
def sqrt(_: Any, block: Any) -> Any:
    return block(block), _each_register(lambda builder, vector: _call(builder, "sqrt", vector))


@intrinsic
def clip(_: Any, block: Any, low: Any, high: Any) -> Any:
    """NaN stays NaN."""

    def emit(builder: Any, vector: Any, low: Any, high: Any) -> Any:
        vector = builder.select(builder.fcmp_ordered(">", low, vector), low, vector)
        return builder.select(builder.fcmp_ordered("<", high, vector), high, vector)

    return block(block, low, high), _each_register(emit)


@intrinsic
def shift_bits(_: Any, block: Any, places: Any) -> Any:
    """Shifts each value's bit pattern to the left."""

    def emit(builder: Any, vector: Any, _: Any) -> Any:
        shift = _INTEGERS([places.literal_value] * LANES)
        return builder.bitcast(builder.shl(builder.bitcast(vector, _INTEGERS), shift), _VECTOR)

    return block(block, places), _each_register(emit)


@intrinsic
def xor_bits(_: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, *pair: Any) -> Any:
        return builder.bitcast(builder.xor(*(builder.bitcast(each, _INTEGERS) for each in pair)), _VECTOR)

    return left(left, right), _each_register(emit)


@intrinsic
def swap_pairs(_: Any, block: Any) -> Any:
    """Exchanges the real and imaginary parts of complex numbers."""
    lanes = [lane ^ 1 for lane in range(LANES)]
    return block(block), _each_register(lambda builder, vector: _shuffle(builder, vector, vector, lanes))


@intrinsic
def full(_: Any, rows: Any, number: Any) -> Any:
    return BlockType(rows.literal_value)(rows, number), _each_register(lambda builder, _, vector: vector)


@intrinsic
def interleave(_: Any, even: Any, odd: Any) -> Any:
    """Twice the rows, with values taken from the two blocks in turn."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(*(cgutils.unpack_tuple(builder, each, even.rows * VECTORS) for each in args), strict=True)
        return cgutils.pack_array(builder, [half for pair in pairs for half in _zip(builder, *pair)])

    return BlockType(2 * even.rows)(even, odd), generate


@intrinsic
def sum_rows(_: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = cgutils.unpack_tuple(builder, args[0], block.rows * VECTORS)
        sums = vectors[:VECTORS]
        for index, vector in enumerate(vectors[VECTORS:]):
            sums[index % VECTORS] = builder.fadd(sums[index % VECTORS], vector)
        return cgutils.pack_array(builder, sums)

    return BlockType(1)(block), generate


@intrinsic
def total(_: Any, block: Any) -> Any:
    """The sum of all its values."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, *others = cgutils.unpack_tuple(builder, args[0], block.rows * VECTORS)
        for other in others:
            vector = builder.fadd(vector, other)
        while (half := vector.type.count // 2) >= 1:
            halves = (_shuffle(builder, vector, vector, [*range(first, first + half)]) for first in (0, half))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, cgutils.int32_t(0))

    return types.float32(block), generate


@intrinsic
def store_totals(_: Any, base: Any, offset: Any, even: Any, odd: Any) -> Any:
    """Stores the sum of each row, taking rows from the two blocks in turn. They share the shuffles."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        blocks = [cgutils.unpack_tuple(builder, each, even.rows * VECTORS) for each in args[2:]]
        rows = [
            each[first : first + VECTORS]
            for first in range(0, even.rows * VECTORS, VECTORS)
            for each in blocks
        ]
        vectors = [reduce(builder.fadd, row) for row in rows]
        while len(vectors) * vectors[0].type.count > len(rows):  # each pass halves the lanes of a row
            if len(vectors) > 1:
                pairs, count = zip(vectors[::2], vectors[1::2], strict=True), 2 * LANES
            else:
                pairs, count = zip(vectors, vectors, strict=True), vectors[0].type.count
            vectors = [_add_neighbours(builder, *pair, count) for pair in pairs]
        for index, vector in enumerate(vectors):
            _write(builder, address(context, builder, signature, args), index * LANES, vector)

    return types.void(base, types.intp, even, odd), generate


@intrinsic
def load(_: Any, base: Any, offset: Any, rows: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, signature, args)
        offsets = range(0, rows.literal_value * COLUMNS, LANES)
        return cgutils.pack_array(builder, [_read(builder, start, each) for each in offsets])

    return BlockType(rows.literal_value)(base, types.intp, rows), generate


@intrinsic
def load_column(_: Any, base: Any, offset: Any, rows: Any) -> Any:
    """Row i repeats base[offset + i]."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, signature, args)
        numbers = [builder.load(_offset(builder, start, row)) for row in range(rows.literal_value)]
        return cgutils.pack_array(
            builder, [_splat(builder, each) for each in numbers for _ in range(VECTORS)]
        )

    return BlockType(rows.literal_value)(base, types.intp, rows), generate


@intrinsic
def store(_: Any, base: Any, offset: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = address(context, builder, signature, args)
        for index, vector in enumerate(cgutils.unpack_tuple(builder, args[2], block.rows * VECTORS)):
            _write(builder, start, index * LANES, vector)

    return types.void(base, types.intp, block), generate


@intrinsic
def add_products(_: Any, sums: Any, left: Any, row_stride: Any, step_stride: Any, right: Any) -> Any:
    """The micro-kernel: sums[i] + Σ left[i·row_stride + k·step_stride] · right's row k, for k < STEPS."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        registers = cgutils.unpack_tuple(builder, args[0], sums.rows * VECTORS)
        for step in range(STEPS):
            factors = [_read(builder, args[4], step * COLUMNS + lane) for lane in range(0, COLUMNS, LANES)]
            for row in range(sums.rows):
                place = row * row_stride.literal_value + step * step_stride.literal_value
                number = _splat(builder, builder.load(_offset(builder, args[1], place)))
                for index, factor in enumerate(factors, row * VECTORS):
                    registers[index] = _call(builder, "fmuladd", number, factor, registers[index])
        return cgutils.pack_array(builder, registers)

    return sums(sums, left, row_stride, step_stride, right), generate


@intrinsic
def transpose(_: Any, source: Any, target: Any) -> Any:
    """Copies LANES rows of four values into four rows of LANES. Both arrays have rows of COLUMNS.

    Loads put each four in place, so that no shuffle has to cross a 128-bit boundary, which is slow.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        four = ir.VectorType(ir.FloatType(), 4)
        rows = [_read(builder, args[0], row * COLUMNS, four) for row in range(LANES)]
        while len(rows) > 4:
            joined = list(range(2 * rows[0].type.count))
            rows = [_shuffle(builder, rows[i], rows[i + 4], joined) for i in range(len(rows)) if i % 8 < 4]
        for _ in range(2):
            rows = [*_zip(builder, rows[0], rows[2], 4), *_zip(builder, rows[1], rows[3], 4)]
        for row, vector in enumerate(rows):
            _write(builder, args[1], row * COLUMNS, vector)

    return types.void(source, target), generate


def aligned_zeros(*shape: int) -> Array:
    """In float32, starting on a cache line."""
    size = 4 * int(np.prod(shape))
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(np.float32).reshape(shape)


def padded(values: Array, multiple: int) -> Array:
    """An aligned copy, with zeros appended so that a kernel may read whole vectors."""
    copy = aligned_zeros(len(values) + -len(values) % multiple, *values.shape[1:])
    copy[: len(values)] = values
    return copy


def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of the element that an intrinsic's first two arguments name: a pointer and an offset."""
    kind, base = signature.args[0], args[0]
    if isinstance(kind, types.Array):
        base = context.make_array(kind)(context, builder, base).data
    return builder.gep(base, [args[1]], inbounds=True)


@intrinsic
def at(_: Any, base: Any, offset: Any) -> Any:
    """The pointer to base[offset]."""
    return types.CPointer(base.dtype)(base, types.intp), address


@intrinsic
def forget_memory(_: Any, base: Any, offset: Any) -> Any:
    """The optimiser must assume that this reads and rewrites all memory, so it cannot fold a loop over it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = address(context, builder, signature, args)
        builder.asm(ir.FunctionType(ir.VoidType(), [pointer.type]), "", "r,~{memory}", [pointer], True)

    return types.void(base, types.intp), generate
