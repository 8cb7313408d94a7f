"""`Lanes` as a Numba type, with the ways to move it to and from flat arrays.

Nothing here checks an index: `tiles` makes every one of them.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer, infer_global
from numba.extending import lower_builtin, models, register_model

from neurosim.engines.compiled.lanes import VECTOR, WIDTH, Lanes

INDEX = ir.IntType(64)


def inlined(function: Any) -> Any:
    """A step of a kernel. Without reference counts (`_nrt`), passing it arrays costs nothing."""
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True}
    return njit(error_model="numpy", **options)(function)


class Vectors(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Vectors({count})")


@register_model(Vectors)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vectors) -> None:
        super().__init__(manager, kind, ir.ArrayType(VECTOR, kind.count))


def _unwrap(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A Numba value as an operation wants it: Lanes, a pointer, a literal count or an index."""
    if isinstance(kind, Vectors):
        return Lanes(builder, cgutils.unpack_tuple(builder, value, kind.count))
    if isinstance(kind, types.Float):
        return Lanes.filled(builder, [value])
    if isinstance(kind, types.UniTuple):
        return [
            _unwrap(context, builder, kind.dtype, each)
            for each in cgutils.unpack_tuple(builder, value, kind.count)
        ]
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    return context.cast(builder, value, kind, types.int64)


class Wrapped(NamedTuple):
    """A result that is already a Numba value."""

    value: Any


def _wrap(builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(value, Wrapped):
        return value.value
    if isinstance(kind, types.UniTuple):
        return cgutils.pack_array(builder, [_wrap(builder, kind.dtype, each) for each in value])
    if not isinstance(kind, Vectors):
        return value
    lanes = Lanes(builder, [])
    padded = lanes.map(lambda a, _: a, value, Lanes(builder, [None] * kind.count))
    return cgutils.pack_array(builder, padded.vectors)


def _widest(*kinds: Any) -> Vectors:
    return Vectors(max(kind.count for kind in kinds if isinstance(kind, Vectors)))


def operation(returns: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, result type, *arguments)` callable in a kernel, where it is inlined."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def name(*arguments: Any) -> None:
            raise TypeError(f"{emit.__name__} runs only inside a kernel")

        _register(name, returns, emit, types.VarArg(types.Any))
        return name

    return decorate


def _register(
    key: Any, returns: Callable[..., Any], emit: Callable[..., Any], *pattern: Any
) -> None:
    class Template(AbstractTemplate):  # type: ignore[misc]
        prefer_literal = True

        def generic(self, kinds: Any, keywords: Any) -> Any:
            result = returns(*kinds)
            return result and result(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = [
            _unwrap(context, builder, *pair) for pair in zip(signature.args, values, strict=True)
        ]
        result = _wrap(builder, signature.return_type, emit(builder, signature.return_type, *given))
        return context.get_dummy_value() if result is None else result

    Template.key = key
    infer_global(key, types.Function(infer(Template)))
    lower_builtin(key, *pattern)(lower)


def _register_operator(function: Any, in_place: Any) -> None:
    def returns(*kinds: Any) -> Any:
        return _widest(*kinds) if any(isinstance(kind, Vectors) for kind in kinds) else None

    for key in (function, in_place):
        _register(key, returns, lambda builder, kind, a, b: function(a, b), Vectors, types.Any)


for _name in ("add", "sub", "mul", "truediv"):
    _register_operator(getattr(operator, _name), getattr(operator, f"i{_name}"))


def formula(*choices: Callable[..., Any], results: int = 1) -> Any:
    """Compile Python formulas. In a kernel, `f(n, *arguments)` applies the nth of them."""

    def returns(which: Any, *kinds: Any) -> Any:
        return _widest(*kinds) if results == 1 else types.UniTuple(_widest(*kinds), results)

    def emit(builder: Any, kind: Any, which: Any, *arguments: Any) -> Any:
        cases = [builder.append_basic_block() for _ in choices]
        end, switch, outcomes = builder.append_basic_block(), builder.switch(which, cases[0]), []
        for n, (choice, case) in enumerate(zip(choices, cases, strict=True)):
            switch.add_case(INDEX(n), case)
            builder.position_at_end(case)
            outcomes.append((_wrap(builder, kind, choice(*arguments)), case))
            builder.branch(end)
        builder.position_at_end(end)
        merged = builder.phi(outcomes[0][0].type)
        for outcome in outcomes:
            merged.add_incoming(*outcome)
        return Wrapped(merged)

    return operation(returns)(emit)


# Memory. These take `count` vectors, each `stride` floats after the one before.


def _addresses(builder: Any, array: Any, start: Any, stride: Any, count: int) -> list[Any]:
    first = builder.gep(array, [start], inbounds=True)
    return [
        builder.gep(first, [builder.mul(stride, INDEX(n))], inbounds=True) for n in range(count)
    ]


def _counted(*kinds: Any) -> Any:
    return Vectors(kinds[-1].literal_value) if isinstance(kinds[-1], types.IntegerLiteral) else None


@operation(_counted)
def load(builder: Any, kind: Vectors, array: Any, start: Any, count: Any) -> Lanes:
    """Consecutive vectors."""
    places = _addresses(builder, array, start, INDEX(WIDTH), kind.count)
    return Lanes(
        builder, [builder.load(builder.bitcast(p, VECTOR.as_pointer()), align=8) for p in places]
    )


@operation(lambda *kinds: types.none)
def store(builder: Any, kind: Any, array: Any, start: Any, stride: Any, lanes: Lanes) -> None:
    places = _addresses(builder, array, start, stride, len(lanes.vectors))
    for place, vector in zip(places, lanes.vectors, strict=True):
        builder.store(vector, builder.bitcast(place, VECTOR.as_pointer()), align=8)


@operation(_counted)
def spread(builder: Any, kind: Vectors, array: Any, start: Any, stride: Any, count: Any) -> Lanes:
    """Single floats, each copied to all the lanes of a vector."""
    places = _addresses(builder, array, start, stride, kind.count)
    return Lanes.filled(builder, [builder.load(place) for place in places])


def _indices(builder: Any, indices: Any, at: Any) -> list[Any]:
    return [builder.load(place) for place in _addresses(builder, indices, at, INDEX(1), WIDTH)]


@operation(_counted)
def gather(
    builder: Any,
    kind: Vectors,
    array: Any,
    start: Any,
    stride: Any,
    indices: Any,
    at: Any,
    count: Any,
) -> Lanes:
    """Vectors whose lane n is array[start + indices[at + n]]."""
    offsets, vectors = _indices(builder, indices, at), []
    for row in _addresses(builder, array, start, stride, kind.count):
        vector = ir.Constant(VECTOR, ir.Undefined)
        for lane, offset in enumerate(offsets):
            vector = builder.insert_element(
                vector, builder.load(builder.gep(row, [offset])), INDEX(lane)
            )
        vectors.append(vector)
    return Lanes(builder, vectors)


@operation(lambda *kinds: types.none)
def scatter_add(
    builder: Any, kind: Any, array: Any, start: Any, indices: Any, at: Any, lanes: Lanes
) -> None:
    """array[start + indices[at + n]] += lane n."""
    for lane, offset in enumerate(_indices(builder, indices, at)):
        place = builder.gep(builder.gep(array, [start]), [offset])
        share = builder.extract_element(lanes.vectors[0], INDEX(lane))
        builder.store(builder.fadd(builder.load(place), share), place)


@operation(lambda *kinds: types.none)
def prefetch(builder: Any, kind: Any, array: Any, at: Any) -> None:
    """Ask for a float to be brought into the nearest cache. It may be past the array's end."""
    small, address = ir.IntType(32), builder.bitcast(builder.gep(array, [at]), cgutils.voidptr_t)
    signature = ir.FunctionType(ir.VoidType(), [address.type, small, small, small])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [address, small(0), small(3), small(1)])


@operation(_counted)
def zeros(builder: Any, kind: Vectors, count: Any) -> float:
    return 0.0


# Across lanes


def _shuffled(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), order))


@operation(lambda kind: Vectors(1))
def add_up(builder: Any, kind: Vectors, lanes: Lanes) -> Any:
    """The sum of four vectors, lane by lane."""
    a, b, c, d = (Lanes(builder, [vector]) for vector in lanes.vectors)
    return (a + b) + (c + d)


@operation(lambda kind: Vectors(1))
def totals(builder: Any, kind: Vectors, lanes: Lanes) -> Lanes:
    """The vector whose lane n is the total of the nth of four vectors."""

    def halve(a: Any, b: Any, one: list[int], other: list[int]) -> Any:
        return builder.fadd(_shuffled(builder, a, b, one), _shuffled(builder, a, b, other))

    a, b, c, d = lanes.vectors
    pairs = [halve(x, y, [0, 4, 2, 6], [1, 5, 3, 7]) for x, y in ((a, b), (c, d))]
    return Lanes(builder, [halve(pairs[0], pairs[1], [0, 1, 6, 7], [2, 3, 4, 5])])


@operation(lambda kind: Vectors(WIDTH))
def apart(builder: Any, kind: Vectors, lanes: Lanes) -> Lanes:
    """Four vectors, each filled with one lane of this one."""
    (vector,) = lanes.vectors
    return Lanes(builder, [_shuffled(builder, vector, vector, [n] * WIDTH) for n in range(WIDTH)])


@operation(lambda kind: types.UniTuple(types.float64, WIDTH))
def floats(builder: Any, kind: Any, lanes: Lanes) -> list[Any]:
    """A vector's four numbers."""
    return [builder.extract_element(lanes.vectors[0], INDEX(lane)) for lane in range(WIDTH)]


@operation(lambda kind: types.boolean)
def is_zero(builder: Any, kind: Any, lanes: Any) -> Any:
    flags = builder.bitcast((lanes == 0.0).vectors[0], ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", flags, ir.IntType(WIDTH)(-1))


# Counters that threads share


@operation(lambda *kinds: types.int64)
def count_up(builder: Any, kind: Any, array: Any, at: Any) -> Any:
    """Add 1, and return the value from before."""
    return builder.atomic_rmw("add", builder.gep(array, [at]), INDEX(1), "acq_rel")


@operation(lambda *kinds: types.int64)
def raise_to(builder: Any, kind: Any, array: Any, at: Any, least: Any) -> Any:
    """Make it at least this, and return the value from before."""
    return builder.atomic_rmw("max", builder.gep(array, [at]), least, "acq_rel")


@operation(lambda *kinds: types.int64)
def peek(builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.load_atomic(builder.gep(array, [at]), "acquire", 8)
