"""Whole numbers, conditions, loops and variables that write LLVM code rather than computing.

A kernel is a Python function that is run once, on these. `for i in loop(...)` and
`with when(...)` run their bodies once, and become a loop and a branch in the machine code.
Python's own `for` and `if` are settled while the kernel is written, and cost nothing later.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, Self, TypeAlias, TypeVar


class Function:
    """The LLVM function that is being written."""

    def __init__(self) -> None:
        self.variables: list[str] = []
        self.lines: list[str] = []
        self.declarations: set[str] = set()
        self.names = 0

    def new_name(self) -> str:
        self.names += 1
        return f"%v{self.names}"


current: ContextVar[Function] = ContextVar("the function that is being written")


def do(instruction: str) -> None:
    current.get().lines.append(instruction)


def result_of(instruction: str) -> str:
    name = current.get().new_name()
    do(f"{name} = {instruction}")
    return name


def call_library(name: str, returns: str, *arguments: Register) -> str:
    """Call one of LLVM's functions, or one of the C library's."""
    types = ", ".join(argument.type for argument in arguments)
    current.get().declarations.add(f"declare {returns} @{name}({types})")
    return result_of(f"call {returns} @{name}({', '.join(map(str, arguments))})")


class Register:
    """A value that is known only when the code runs."""

    def __init__(self, type: str, name: str) -> None:
        self.type = type
        self.name = name

    def renamed(self, name: str) -> Self:
        """Another value of the same kind."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), name=name)
        return other

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def __bool__(self) -> bool:
        raise TypeError("this is known only when the kernel runs: use `with when(...)`")


R = TypeVar("R", bound=Register)


class Condition(Register):
    """True or false in each lane of a vector or, with no lanes, for a branch."""

    def __init__(self, lanes: int, name: str) -> None:
        super().__init__(f"<{lanes} x i1>" if lanes else "i1", name)
        self.lanes = lanes

    def spread(self, lanes: int) -> Condition:
        if lanes <= self.lanes:
            return self
        first = f"<{lanes} x i32> zeroinitializer"
        return Condition(lanes, result_of(f"shufflevector {self}, {self}, {first}"))

    def __and__(self, other: Condition) -> Condition:
        a, b = self.spread(other.lanes), other.spread(self.lanes)
        return a.renamed(result_of(f"and {a}, {b.name}"))

    def __or__(self, other: Condition) -> Condition:
        a, b = self.spread(other.lanes), other.spread(self.lanes)
        return a.renamed(result_of(f"or {a}, {b.name}"))

    def __invert__(self) -> Condition:
        true = "splat (i1 true)" if self.lanes else "true"
        return self.renamed(result_of(f"xor {self}, {true}"))


def choose(condition: Condition, yes: R, no: R) -> R:
    return yes.renamed(result_of(f"select {condition}, {yes}, {no}"))


IntLike: TypeAlias = "Int | int"


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[[Int, IntLike], Int]:
    def method(self: Int, other: IntLike) -> Int:
        a, b = (whole(other), self) if reflected else (self, whole(other))
        return Int(result_of(f"{instruction} {a}, {b.name}"))

    return method


def _comparison(kind: str) -> Callable[[Int, IntLike], Condition]:
    def method(self: Int, other: IntLike) -> Condition:
        return Condition(0, result_of(f"icmp {kind} {self}, {whole(other).name}"))

    return method


class Int(Register):
    """A whole number. // and % are for those that are not negative, or for powers of 2."""

    def __init__(self, name: str) -> None:
        super().__init__("i64", name)

    __add__ = __radd__ = _arithmetic("add")
    __sub__ = _arithmetic("sub")
    __rsub__ = _arithmetic("sub", reflected=True)
    __mul__ = __rmul__ = _arithmetic("mul")
    __floordiv__ = _arithmetic("udiv")
    __mod__ = _arithmetic("urem")
    __lt__ = _comparison("slt")
    __le__ = _comparison("sle")
    __gt__ = _comparison("sgt")
    __ge__ = _comparison("sge")
    __eq__ = _comparison("eq")  # type: ignore[assignment]
    __ne__ = _comparison("ne")  # type: ignore[assignment]


def whole(value: IntLike) -> Int:
    return value if isinstance(value, Int) else Int(str(int(value)))


def smaller(a: IntLike, b: IntLike) -> Int:
    return choose(whole(a) < b, whole(a), whole(b))


class Variable(Generic[R]):
    """What a loop or a branch changes. LLVM keeps it in a register."""

    def __init__(self, first: R) -> None:
        function = current.get()
        self.like = first
        self.address = function.new_name()
        function.variables.append(f"{self.address} = alloca {first.type}")
        self.value = first

    @property
    def value(self) -> R:
        return self.like.renamed(result_of(f"load {self.like.type}, ptr {self.address}"))

    @value.setter
    def value(self, value: R) -> None:
        do(f"store {value}, ptr {self.address}")


def _new_labels(count: int) -> list[str]:
    return [current.get().new_name() for _ in range(count)]


def _put(label: str) -> None:
    do(f"{label.removeprefix('%')}:")


def _go_to(label: str) -> None:
    do(f"br label {label}")


@contextmanager
def when(condition: Condition, rarely: bool = False) -> Iterator[None]:
    """As `if`."""
    body, after = _new_labels(2)
    odds = ', !prof !{!"branch_weights", i32 1, i32 100000}' if rarely else ""
    do(f"br {condition}, label {body}, label {after}{odds}")
    _put(body)
    yield
    _go_to(after)
    _put(after)


def either(condition: Condition) -> Iterator[bool]:
    """`for holds in either(...)` writes its body twice, once for True and once for False."""
    yes, no, after = _new_labels(3)
    do(f"br {condition}, label {yes}, label {no}")
    _put(yes)
    yield True
    _go_to(after)
    _put(no)
    yield False
    _go_to(after)
    _put(after)


@contextmanager
def as_long_as(condition: Callable[[], Condition]) -> Iterator[None]:
    """As `while`."""
    test, body, after = _new_labels(3)
    _go_to(test)
    _put(test)
    do(f"br {condition()}, label {body}, label {after}")
    _put(body)
    yield
    _go_to(test)
    _put(after)


def loop(start: IntLike, stop: IntLike, step: IntLike = 1) -> Iterator[Int]:
    """As `range`, counting upwards."""
    counter = Variable(whole(start))
    with as_long_as(lambda: counter.value < stop):
        i = counter.value
        yield i
        counter.value = i + step
