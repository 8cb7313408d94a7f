"""Vectors of floats, and the arrays that they come from and go to.

Nothing here checks an index: `layout` makes every one of them.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from neurosim.engines.compiled.code import (
    Condition,
    Int,
    IntLike,
    Register,
    call_library,
    choose,
    do,
    result_of,
    whole,
)

Number: TypeAlias = "Vector | float"
Record = TypeVar("Record", bound=tuple[Int, ...])

FLOAT_BYTES = 8
CACHE_LINE = 8  # floats


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[[Vector, Number], Vector]:
    def method(self: Vector, other: Number) -> Vector:
        a, b = alike(other, self) if reflected else alike(self, other)
        return a.renamed(result_of(f"{instruction} contract {a}, {b.name}"))  # a * b + c may fuse

    return method


def _comparison(kind: str) -> Callable[[Vector, Number], Condition]:
    def method(self: Vector, other: Number) -> Condition:
        a, b = alike(self, other)
        return Condition(a.lanes, result_of(f"fcmp {kind} {a}, {b.name}"))

    return method


class Vector(Register):
    """Some floats, one to a lane. A vector of one lane is a plain number, and goes with any."""

    def __init__(self, lanes: int, name: str) -> None:
        super().__init__(f"<{lanes} x double>", name)
        self.lanes = lanes

    __add__ = __radd__ = _arithmetic("fadd")
    __sub__ = _arithmetic("fsub")
    __rsub__ = _arithmetic("fsub", reflected=True)
    __mul__ = __rmul__ = _arithmetic("fmul")
    __truediv__ = _arithmetic("fdiv")
    __rtruediv__ = _arithmetic("fdiv", reflected=True)
    __lt__ = _comparison("olt")
    __le__ = _comparison("ole")
    __gt__ = _comparison("ogt")
    __ge__ = _comparison("oge")
    __eq__ = _comparison("oeq")  # type: ignore[assignment]
    __ne__ = _comparison("une")  # type: ignore[assignment]

    def __neg__(self) -> Vector:
        return self.renamed(result_of(f"fneg {self}"))

    def __abs__(self) -> Vector:
        return intrinsic("fabs", self)

    def spread(self, lanes: int) -> Vector:
        """A plain number, in every one of so many lanes."""
        return self if self.lanes == lanes else shuffled(self, self, [0] * lanes)

    def lane(self, n: int) -> Vector:
        return shuffled(self, self, [n])

    def total(self) -> Vector:
        """The sum of the lanes."""
        return self.across(Vector.__add__)

    def across(self, combine: Callable[[Vector, Vector], Vector]) -> Vector:
        """One number from all the lanes, by combining the two halves until one lane is left."""
        left = self
        while left.lanes > 1:
            half = left.lanes // 2
            low, high = range(half), range(half, 2 * half)
            left = combine(shuffled(left, left, low), shuffled(left, left, high))
        return left

    def bits(self, instruction: str, operand: Vector | int) -> Vector:
        """An operation on whole numbers, done to the floats' bits."""
        integers = f"<{self.lanes} x i64>"
        if isinstance(operand, Vector):
            other = result_of(f"bitcast {operand} to {integers}")
        else:
            other = f"splat (i64 {operand})"
        own = result_of(f"bitcast {self} to {integers}")
        done = result_of(f"{instruction} {integers} {own}, {other}")
        return self.renamed(result_of(f"bitcast {integers} {done} to {self.type}"))

    def only(self, mask: Vector) -> Vector:
        """0 in the lanes where the mask has no bits. Elsewhere it has all of them."""
        return self.bits("and", mask)


def constant(value: float, lanes: int = 1) -> Vector:
    return Vector(lanes, f"splat (double 0x{struct.pack('>d', value).hex()})")


def alike(*numbers: Number) -> list[Vector]:
    """The same numbers, all with as many lanes as the widest."""
    lanes = max((each.lanes for each in numbers if isinstance(each, Vector)), default=1)
    return [n.spread(lanes) if isinstance(n, Vector) else constant(n, lanes) for n in numbers]


def where(condition: Condition, yes: Number, no: Number) -> Vector:
    yes, no, _ = alike(yes, no, constant(0, condition.lanes))
    return choose(condition.spread(yes.lanes), yes, no)


def any_lane(condition: Condition) -> Condition:
    bits = f"i{condition.lanes}"
    packed = result_of(f"bitcast {condition} to {bits}")
    return Condition(0, result_of(f"icmp ne {bits} {packed}, 0"))


def intrinsic(name: str, *operands: Vector) -> Vector:
    first = operands[0]
    return first.renamed(call_library(f"llvm.{name}.v{first.lanes}f64", first.type, *operands))


def shuffled(a: Vector, b: Vector, lanes: Sequence[int]) -> Vector:
    """These lanes of a and b, where b's are numbered after a's."""
    order = ", ".join(f"i32 {lane}" for lane in lanes)
    return Vector(len(lanes), result_of(f"shufflevector {a}, {b}, <{len(lanes)} x i32> <{order}>"))


def from_scalars(names: Sequence[str]) -> Vector:
    vector = Vector(len(names), "poison")
    for lane, name in enumerate(names):
        vector = vector.renamed(result_of(f"insertelement {vector}, double {name}, i32 {lane}"))
    return vector


def as_float(number: Int) -> Vector:
    return from_scalars([result_of(f"sitofp {number} to double")])


def totals(vectors: list[Vector]) -> Vector:
    """From as many vectors as they have lanes: the vector whose lane n is the total of the nth.

    Each round adds lanes that lie `step` apart, and so fits two vectors' sums into one.
    """
    lanes = vectors[0].lanes
    step = 1
    while len(vectors) > 1:
        kept = [lanes + n if n & step else n for n in range(lanes)]
        moved = [lanes + n - step if n & step else n + step for n in range(lanes)]
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [shuffled(a, b, kept) + shuffled(a, b, moved) for a, b in pairs]
        step *= 2
    return vectors[0]


def added(vectors: Sequence[Vector]) -> Vector:
    """Their sum, in pairs, so that few additions wait for each other."""
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    return added(vectors[:half]) + added(vectors[half:])


class Array(Register):
    """Where an array starts. Adding a number to it gives the array from that place on."""

    def __init__(self, name: str, element: str = "double") -> None:
        super().__init__("ptr", name)
        self.element = element

    def __add__(self, offset: IntLike) -> Array:
        return self.renamed(result_of(f"getelementptr {self.element}, {self}, {whole(offset)}"))

    def __getitem__(self, index: IntLike) -> Int:
        """One of an array of whole numbers."""
        value = result_of(f"load {self.element}, {self + index}")
        if self.element == "i32":
            value = result_of(f"sext i32 {value} to i64")
        return Int(value)

    def __setitem__(self, index: IntLike, value: Int) -> None:
        do(f"store {value}, {self + index}")

    def record(self, kind: type[Record], row: IntLike = 0) -> Record:
        """A row of a table of whole numbers, whose columns are the fields of a NamedTuple."""
        make: Callable[..., Record] = kind
        count = len(kind.__annotations__)
        start = self + whole(row) * count
        return make(*(start[column] for column in range(count)))

    def load(self, index: IntLike, lanes: int = 1) -> Vector:
        return Vector(lanes, result_of(f"load <{lanes} x double>, {self + index}, align 8"))

    def load_some(self, index: IntLike, count: Int, lanes: int) -> Vector:
        """Only the first `count` lanes are read. The others are 0."""
        numbers = Vector(lanes, f"<{', '.join(f'double {n}.0' for n in range(lanes))}>")
        zeros = constant(0, lanes)
        start = self + index
        alignment = Register("i32", str(FLOAT_BYTES))
        wanted = numbers < as_float(count)
        function = f"llvm.masked.load.v{lanes}f64.p0"
        return zeros.renamed(call_library(function, zeros.type, start, alignment, wanted, zeros))

    def store(self, index: IntLike, vector: Vector) -> None:
        do(f"store {vector}, {self + index}, align 8")

    def add(self, index: IntLike, vector: Vector) -> None:
        self.store(index, self.load(index, vector.lanes) + vector)

    def gather(self, indices: Array, lanes: int) -> Vector:
        """The vector whose lane n is self[indices[n]]."""
        return from_scalars([result_of(f"load double, {self + indices[n]}") for n in range(lanes)])

    def scatter_add(self, indices: Array, vector: Vector) -> None:
        """self[indices[n]] += lane n."""
        for n in range(vector.lanes):
            self.add(indices[n], vector.lane(n))

    def aligned(self) -> Array:
        """From the start of the next cache line. An array needs that much room to spare."""
        address = Int(result_of(f"ptrtoint {self} to i64"))
        return self + (0 - address) % (CACHE_LINE * FLOAT_BYTES) // FLOAT_BYTES
