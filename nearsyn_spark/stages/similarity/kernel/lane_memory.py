"""Moving `Lanes` between arrays and registers. Only kernels call these, and no index is checked.

Each function is given the types of its arguments. It returns its signature, and a function that emits its instructions.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from nearsyn_spark.stages.similarity.kernel.lanes import FLOAT, INT, Lanes, splat

FLOAT_BYTES = 4  # An address need be aligned only to this.


def first_cell_of(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return context.make_array(array_type)(context, builder, array).data


def vector_at(builder: Any, first_cell: Any, index: Any, width: int, element: Any = FLOAT) -> Any:
    """Emit the address of a cell, as that of a vector."""
    return builder.bitcast(builder.gep(first_cell, [index]), ir.VectorType(element, width).as_pointer())


def _posting_at(context: Any, builder: Any, postings_type: Any, postings: Any, index: Any) -> Any:
    """Emit the address of a posting, which takes two cells."""
    return builder.gep(first_cell_of(context, builder, postings_type, postings), [builder.add(index, index)])


@intrinsic(prefer_literal=True)
def zeros(_context: Any, width: Any) -> Any:
    """Return lanes that are all 0. The width must be a constant."""
    return Lanes(width.literal_value)(width), lambda *_: ir.VectorType(FLOAT, width.literal_value)(None)


@intrinsic(prefer_literal=True)
def load_postings(_context: Any, postings: Any, start: Any, width: Any) -> Any:
    """Return the weights of postings[start : start + width]. A posting is a place and then a weight's bits."""
    lanes = width.literal_value

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_cell = _posting_at(context, builder, postings, *arguments[:2])
        if postings.dtype == types.uint32:
            cells = builder.load(vector_at(builder, first_cell, INT(0), 2 * lanes), align=FLOAT_BYTES)
            return builder.shuffle_vector(cells, cells, ir.VectorType(INT, lanes)(list(range(1, 2 * lanes, 2))))
        pairs = builder.load(vector_at(builder, first_cell, INT(0), lanes, INT), align=FLOAT_BYTES)
        return builder.bitcast(builder.and_(pairs, splat(builder, INT(-1 << 16), lanes)), ir.VectorType(FLOAT, lanes))

    return Lanes(lanes)(postings, types.int64, width), generate


@intrinsic(prefer_literal=True)
def load_panel(_context: Any, panel: Any, index: Any, width: Any) -> Any:
    """Return panel[index : index + width] as floats. Of their upper halves, lane i lies beside lane i + width / 2."""
    lanes = width.literal_value
    half = lanes // 2

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_cell = first_cell_of(context, builder, panel, arguments[0])
        if panel.dtype == types.uint32:
            return builder.load(vector_at(builder, first_cell, arguments[1], lanes), align=FLOAT_BYTES)
        pairs = builder.load(vector_at(builder, first_cell, arguments[1], half, INT), align=FLOAT_BYTES)
        early_lanes = builder.shl(pairs, splat(builder, INT(16), half))
        late_lanes = builder.and_(pairs, splat(builder, INT(-1 << 16), half))
        end_to_end = builder.shuffle_vector(early_lanes, late_lanes, ir.VectorType(INT, lanes)(list(range(lanes))))
        return builder.bitcast(end_to_end, ir.VectorType(FLOAT, lanes))

    return Lanes(lanes)(panel, types.int64, width), generate


@intrinsic
def store(_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Set array[index : index + width] = lanes."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_cell = first_cell_of(context, builder, array, arguments[0])
        builder.store(arguments[2], vector_at(builder, first_cell, arguments[1], lanes.width), align=FLOAT_BYTES)

    return types.void(array, types.int64, lanes), generate


@intrinsic
def scatter_add(_context: Any, target: Any, postings: Any, start: Any, lanes: Any) -> Any:
    """Do target[the place of postings[start + i]] += lanes[i]. Of lanes with the same place, only the first counts.

    All loads come before all stores: a processor that may not speculate past a store would wait at each one.
    """
    place_bytes = postings.dtype.bitwidth // 8

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first_target = first_cell_of(context, builder, target, arguments[0])
        first_place = _posting_at(context, builder, postings, *arguments[1:3])
        cells = []
        for lane in range(lanes.width):
            # Plain loads would be merged into one by LLVM, and taking that vector apart is slower.
            place = builder.load_atomic(builder.gep(first_place, [INT(2 * lane)]), "monotonic", place_bytes)
            cells.append(builder.gep(first_target, [builder.zext(place, ir.IntType(64))]))
        totals = []
        for lane, cell in enumerate(cells):
            totals.append(builder.fadd(builder.load(cell), builder.extract_element(arguments[3], INT(lane))))
        for lane in reversed(range(lanes.width)):
            builder.store(totals[lane], cells[lane])

    return types.void(target, postings, types.int64, lanes), generate
