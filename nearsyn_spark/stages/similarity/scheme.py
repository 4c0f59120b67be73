"""Hands a measure to the kernels as a numba type, so each kernel is written once and compiled for each measure."""

from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import NativeValue, intrinsic, models, overload, register_model, unbox

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.jit import inline
from nearsyn_spark.stages.similarity.lanes import Lanes, filled, where_present
from nearsyn_spark.stages.similarity.measures import Measure

_measures: dict[str, Measure] = {}


class SchemeType(types.Dummy):
    def __init__(self, digest: str, reversed: bool) -> None:
        self.digest, self.reversed = digest, reversed
        super().__init__(f"Scheme({digest}, {reversed})")


register_model(SchemeType)(models.OpaqueModel)
unbox(SchemeType)(lambda _kind, _value, unboxing: NativeValue(unboxing.context.get_dummy_value()))


class Scheme:
    """A measure for kernels. `digest` names its code; `reversed` swaps the roles of the two words."""

    def __init__(self, measure: Measure, digest: str, reversed: bool = False) -> None:
        self.measure, self.digest = measure, digest
        self._numba_type_ = SchemeType(digest, reversed)
        _measures[digest] = measure

    def reversed(self) -> "Scheme":
        return Scheme(self.measure, self.digest, True)


def _compiled(function: Callable[..., Any]) -> Any:
    return inline(getattr(function, "py_func", function))


def check_compiles(measure: Measure, name: str) -> None:
    for part, operands in (("joint", 2), ("own", 1), ("finish", 3)):
        try:
            _compiled(getattr(measure, part)).compile((numba.float64,) * operands)
        except (NumbaError, TypeError) as error:
            cause = next((line for line in str(error).splitlines()[1:] if line.strip()), error)
            raise UsageError(f"numba cannot compile `{part}` of the measure {name}: {cause}") from None


def _in_kernels(choose: Callable[..., Any]) -> Any:
    """Declare a function whose body `choose` picks from the types of its arguments."""

    def placeholder(*arguments: Any) -> Any:
        raise TypeError("only a kernel can call this")

    overload(placeholder, strict=False, jit_options={"forceinline": True, "error_model": "numpy"})(choose)
    return placeholder


@_in_kernels
def own(scheme: Any, x: Any) -> Any:
    function = _compiled(_measures[scheme.digest].own)
    return lambda scheme, x: function(x)


@_in_kernels
def joint(scheme: Any, x: Any, y: Any) -> Any:
    function = _compiled(_measures[scheme.digest].joint)
    return (lambda scheme, x, y: function(y, x)) if scheme.reversed else (lambda scheme, x, y: function(x, y))


@_in_kernels
def finish(scheme: Any, shared: Any, w_u: Any, w_v: Any) -> Any:
    function = _compiled(_measures[scheme.digest].finish)
    if scheme.reversed:
        return lambda scheme, shared, w_u, w_v: function(shared, w_v, w_u)
    return lambda scheme, shared, w_u, w_v: function(shared, w_u, w_v)


@_in_kernels
def joint_of_lanes(scheme: Any, x: Any, y: Any) -> Any:
    """Works on any `joint`: one with branches, or that lanes cannot express, is applied lane by lane."""
    if rough := _measures[scheme.digest].hints.rough_joint:
        quick = _compiled(rough)
        return lambda scheme, x, y: quick(x, y)
    function = _compiled(_measures[scheme.digest].joint)
    try:
        function.compile((x, x))
    except NumbaError:
        return lambda scheme, x, y: lane_by_lane(scheme, x, y)
    return lambda scheme, x, y: filled((x, joint(scheme, x, y)))


@_in_kernels
def is_zero_if_absent(scheme: Any) -> Any:
    answer = _measures[scheme.digest].hints.zero_if_absent
    return lambda scheme: answer


@_in_kernels
def joint_where_shared(scheme: Any, x: Any, y: Any) -> Any:
    """For lanes `x` in which 0 stands for an absent attribute."""
    hints = _measures[scheme.digest].hints
    if hints.zero_if_absent or hints.rough_joint:
        return lambda scheme, x, y: joint_of_lanes(scheme, x, y)
    return lambda scheme, x, y: where_present((x, joint_of_lanes(scheme, x, y)))


@intrinsic
def lane_by_lane(_context: Any, scheme: Any, x: Lanes, y: Lanes) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        signature = types.float32(scheme, types.float32, types.float32)
        result = cgutils.alloca_once_value(builder, arguments[1])
        with cgutils.for_range(builder, context.get_constant(types.intp, x.width)) as loop:
            pair = [builder.extract_element(lanes, loop.index) for lanes in arguments[1:]]
            value = context.compile_internal(builder, lambda s, x, y: joint(s, x, y), signature, [arguments[0], *pair])
            builder.store(builder.insert_element(builder.load(result), value, loop.index), result)
        return builder.load(result)

    return x(scheme, x, y), generate
