"""Moving `Lanes` between arrays and registers. Only kernels call these, and no index is checked.

Each function is given the types of its arguments. It returns its signature, and a function that emits its instructions.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from nearsyn_spark.stages.similarity.lanes import FLOAT, INT, Lanes, splat

FLOAT_BYTES = 4  # An address need be aligned only to this.
SQUARE = 8  # The side of the square that `transpose_square` copies.


def _first_cell(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return context.make_array(array_type)(context, builder, array).data


def _vector_at(builder: Any, first_cell: Any, index: Any, width: int, element: Any = FLOAT) -> Any:
    """Emit the address of a cell, as that of a vector."""
    return builder.bitcast(builder.gep(first_cell, [index]), ir.VectorType(element, width).as_pointer())


@intrinsic(prefer_literal=True)
def load(_context: Any, array: Any, index: Any, width: Any) -> Any:
    """Return array[index : index + width]. The width must be a constant."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_cell = _first_cell(context, builder, array, arguments[0])
        return builder.load(_vector_at(builder, first_cell, arguments[1], width.literal_value), align=FLOAT_BYTES)

    return Lanes(width.literal_value)(array, types.int64, width), generate


@intrinsic(prefer_literal=True)
def load_panel(_context: Any, panel: Any, index: Any, width: Any) -> Any:
    """Do as `load`, but take an array of uint16 as the upper halves of floats, lane i beside lane i + width / 2."""
    lanes = width.literal_value
    half = lanes // 2

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_cell = _first_cell(context, builder, panel, arguments[0])
        if panel.dtype == types.float32:
            return builder.load(_vector_at(builder, first_cell, arguments[1], lanes), align=FLOAT_BYTES)
        pairs = builder.load(_vector_at(builder, first_cell, arguments[1], half, INT), align=FLOAT_BYTES)
        early_lanes = builder.shl(pairs, splat(builder, INT(16), half))
        late_lanes = builder.and_(pairs, splat(builder, INT(-1 << 16), half))
        end_to_end = builder.shuffle_vector(early_lanes, late_lanes, ir.VectorType(INT, lanes)(list(range(lanes))))
        return builder.bitcast(end_to_end, ir.VectorType(FLOAT, lanes))

    return Lanes(lanes)(panel, types.int64, width), generate


@intrinsic
def store(_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Set array[index : index + width] = lanes."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_cell = _first_cell(context, builder, array, arguments[0])
        builder.store(arguments[2], _vector_at(builder, first_cell, arguments[1], lanes.width), align=FLOAT_BYTES)

    return types.void(array, types.int64, lanes), generate


def _swap_bit(builder: Any, rows: list[Any], bit: int) -> list[Any]:
    """Emit a square in which this bit of each value's row number is swapped with the same bit of its column number."""
    # A shuffle of two rows numbers the second one's lanes from SQUARE on.
    where_clear = [SQUARE + lane - bit if lane & bit else lane for lane in range(SQUARE)]
    where_set = [SQUARE + lane if lane & bit else lane + bit for lane in range(SQUARE)]
    swapped = []
    for row in range(SQUARE):
        picks = ir.VectorType(INT, SQUARE)(where_set if row & bit else where_clear)
        swapped.append(builder.shuffle_vector(rows[row & ~bit], rows[row | bit], picks))
    return swapped


@intrinsic
def transpose_square(
    _context: Any,
    source: Any,
    source_start: Any,
    source_stride: Any,
    target: Any,
    target_start: Any,
    target_stride: Any,
) -> Any:
    """Set target[start + i·stride + j] = source[start + j·stride + i], for i and j below SQUARE."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def row_addresses(array_type: Any, array: Any, start: Any, stride: Any) -> list[Any]:
            first_cell = _first_cell(context, builder, array_type, array)
            starts = [builder.add(start, builder.mul(stride, stride.type(row))) for row in range(SQUARE)]
            return [_vector_at(builder, first_cell, row_start, SQUARE) for row_start in starts]

        rows = [builder.load(address, align=FLOAT_BYTES) for address in row_addresses(source, *arguments[:3])]
        for bit in (1, 2, 4):
            rows = _swap_bit(builder, rows, bit)
        for row, address in zip(rows, row_addresses(target, *arguments[3:]), strict=True):
            builder.store(row, address, align=FLOAT_BYTES)

    return types.void(source, types.int64, types.int64, target, types.int64, types.int64), generate


@intrinsic
def scatter_add(_context: Any, target: Any, places: Any, start: Any, lanes: Any) -> Any:
    """Do target[places[start + i]] += lanes[i]. Of lanes with the same place, only the first counts.

    All loads come before all stores: a processor that may not speculate past a store would wait at each one.
    """

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_target = _first_cell(context, builder, target, arguments[0])
        first_place = builder.gep(_first_cell(context, builder, places, arguments[1]), [arguments[2]])
        cells = []
        for lane in range(lanes.width):
            place = builder.load(builder.gep(first_place, [INT(lane)]))
            cells.append(builder.gep(first_target, [builder.zext(place, ir.IntType(64))]))
        totals = []
        for lane, cell in enumerate(cells):
            totals.append(builder.fadd(builder.load(cell), builder.extract_element(arguments[3], INT(lane))))
        for lane in reversed(range(lanes.width)):
            builder.store(totals[lane], cells[lane])

    return types.void(target, places, types.int64, lanes), generate
