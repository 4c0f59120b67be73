"""Hands a measure to the kernels as a numba type, so each kernel is written once and compiled for each measure.

A kernel calls `joint(measure, x, y)` and the like. While compiling, numba passes the arguments' *types* to the
functions below, and each returns the body to compile for that measure.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import NativeValue, intrinsic, models, overload, register_model, unbox

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.jit import inline
from nearsyn_spark.stages.similarity.kernel.lanes import Lanes, filled, where_present
from nearsyn_spark.stages.similarity.measures import Measure

# A type is pickled into the kernel cache, so it holds only its measure's digest.
_measures_by_digest: dict[str, Measure] = {}


class _MeasureType(types.Dummy):
    def __init__(self, digest: str, is_reversed: bool) -> None:
        self.digest = digest
        self.is_reversed = is_reversed
        super().__init__(f"Measure({digest}, {is_reversed})")

    @property
    def definition(self) -> Measure:
        return _measures_by_digest[self.digest]


# At run time the argument carries nothing: its type says it all.
register_model(_MeasureType)(models.OpaqueModel)
unbox(_MeasureType)(lambda _type, _value, unboxing: NativeValue(unboxing.context.get_dummy_value()))


class KernelMeasure:
    """A measure that kernels can take as an argument. `digest` must change whenever its code does."""

    def __init__(self, definition: Measure, digest: str, is_reversed: bool = False) -> None:
        self.definition = definition
        self.digest = digest
        self._numba_type_ = _MeasureType(digest, is_reversed)
        _measures_by_digest[digest] = definition

    def reversed(self) -> "KernelMeasure":
        """Return the measure with the roles of its two words swapped."""
        return KernelMeasure(self.definition, self.digest, is_reversed=True)


def _compile(function: Callable[..., Any]) -> Any:
    """The user may have given the function to numba already."""
    return inline(getattr(function, "py_func", function))


def check_compiles(measure: Measure, name: str) -> None:
    """Tell the user now, rather than from a worker, if numba cannot compile a part of a measure."""
    for part, operands in (("joint", 2), ("own", 1), ("finish", 3)):
        try:
            _compile(getattr(measure, part)).compile((numba.float64,) * operands)
        except (NumbaError, TypeError) as error:
            cause = next((line for line in str(error).splitlines()[1:] if line.strip()), error)
            raise UsageError(f"numba cannot compile `{part}` of the measure {name}: {cause}") from None


def _for_kernels(choose_body: Callable[..., Any]) -> Any:
    """Declare a function whose body is chosen by the types of its arguments."""

    def placeholder(*arguments: Any) -> Any:
        raise TypeError("only a kernel can call this")

    overload(placeholder, strict=False, jit_options={"forceinline": True, "error_model": "numpy"})(choose_body)
    return placeholder


@_for_kernels
def term_of_total(measure: Any, x: Any) -> Any:
    """Return what the weight x adds to its word's W."""
    function = _compile(measure.definition.own)
    return lambda measure, x: function(x)


@_for_kernels
def joint(measure: Any, x: Any, y: Any) -> Any:
    function = _compile(measure.definition.joint)
    if measure.is_reversed:
        return lambda measure, x, y: function(y, x)
    return lambda measure, x, y: function(x, y)


@_for_kernels
def finish(measure: Any, shared: Any, w_u: Any, w_v: Any) -> Any:
    function = _compile(measure.definition.finish)
    if measure.is_reversed:
        return lambda measure, shared, w_u, w_v: function(shared, w_v, w_u)
    return lambda measure, shared, w_u, w_v: function(shared, w_u, w_v)


@_for_kernels
def joint_of_lanes(measure: Any, x: Any, y: Any) -> Any:
    """Apply `joint` to lanes. One that has branches, or that lanes cannot express, is applied lane by lane."""
    if measure.definition.hints.rough_joint:
        rough_joint = _compile(measure.definition.hints.rough_joint)
        return lambda measure, x, y: rough_joint(x, y)
    try:
        _compile(measure.definition.joint).compile((x, y))
    except NumbaError:
        return lambda measure, x, y: _joint_lane_by_lane(measure, x, y)
    return lambda measure, x, y: filled((x, joint(measure, x, y)))  # `joint` may return a constant.


@_for_kernels
def is_zero_if_absent(measure: Any) -> Any:
    answer = measure.definition.hints.zero_if_absent
    return lambda measure: answer


@_for_kernels
def joint_where_shared(measure: Any, x: Any, y: Any) -> Any:
    """Apply `joint` to lanes, giving 0 where x is 0, which stands for an absent attribute."""
    hints = measure.definition.hints
    if hints.zero_if_absent or hints.rough_joint:
        return lambda measure, x, y: joint_of_lanes(measure, x, y)
    return lambda measure, x, y: where_present((x, joint_of_lanes(measure, x, y)))


@intrinsic
def _joint_lane_by_lane(_context: Any, measure: Any, x: Lanes, y: Lanes) -> Any:
    def joint_of_numbers(measure: Any, x: float, y: float) -> float:
        return joint(measure, x, y)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        signature = types.float32(measure, types.float32, types.float32)
        result = cgutils.alloca_once_value(builder, arguments[1])
        with cgutils.for_range(builder, context.get_constant(types.intp, x.width)) as loop:
            numbers = [builder.extract_element(lanes, loop.index) for lanes in arguments[1:]]
            value = context.compile_internal(builder, joint_of_numbers, signature, [arguments[0], *numbers])
            builder.store(builder.insert_element(builder.load(result), value, loop.index), result)
        return builder.load(result)

    return x(measure, x, y), generate
