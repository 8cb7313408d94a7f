"""A formula as a flat list of steps, which can be compared, saved, and run on anything."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from neurosim.formulas import operations as op
from neurosim.formulas.expression import (
    Applied,
    Constant,
    Expression,
    Operand,
    Setting,
    Symbol,
    as_number,
    in_order,
)
from neurosim.formulas.operations import Opaque, Operation

T = TypeVar("T")

# Python's own operators, which take less time than a call.
INFIX = {
    op.ADD: "{0} + {1}",
    op.SUBTRACT: "{0} - {1}",
    op.MULTIPLY: "{0} * {1}",
    op.NEGATIVE: "-{0}",
    op.LESS: "{0} < {1}",
    op.LESS_EQUAL: "{0} <= {1}",
    op.WHERE: "{1} if {0} else {2}",
}


class Step(NamedTuple):
    operation: Operation
    operands: tuple[int, ...]  # the places of earlier values


class Shape(NamedTuple):
    """All of a formula but the values of its settings.

    Its values have places: first the arguments, then the settings, the constants and the steps.
    """

    arguments: tuple[str, ...]
    settings: tuple[str, ...]
    constants: tuple[float, ...]
    steps: tuple[Step, ...]
    results: tuple[int, ...]


@dataclass(frozen=True)
class Formula:
    """One or more results from some named arguments.

    >>> net = Symbol("net")
    >>> formula = Formula.of(["net"], net * net + 1)
    >>> formula.on_floats(3.0), formula.on_arrays(np.array([1.0, 2.0]))
    (10.0, array([2., 5.]))
    """

    shape: Shape
    settings: tuple[float, ...]

    @classmethod
    def of(cls, arguments: Sequence[str], *results: Operand) -> Formula:
        """The steps that give these results. What is worked out twice becomes one step."""
        roots = [as_number(result) for result in results]
        parts = in_order(roots)
        settings = {each.name: each.value for each in parts if isinstance(each, Setting)}
        constants = dict.fromkeys(each.value for each in parts if isinstance(each, Constant))
        keys = [*arguments, *((Setting, name) for name in settings), *constants]
        known: dict[Hashable, int] = {key: place for place, key in enumerate(keys)}
        places: dict[int, int] = {}
        for each in parts:
            if isinstance(each, Applied):
                step = Step(each.operation, tuple(places[id(part)] for part in each.operands))
                places[id(each)] = known.setdefault(step, len(known))
            elif isinstance(each, Setting):
                places[id(each)] = known[Setting, each.name]
            elif isinstance(each, Constant):
                places[id(each)] = known[each.value]
            elif isinstance(each, Symbol):
                places[id(each)] = known[each.name]
        shape = Shape(
            arguments=tuple(arguments),
            settings=tuple(settings),
            constants=tuple(constants),
            steps=tuple(key for key in known if isinstance(key, Step)),
            results=tuple(places[id(root)] for root in roots),
        )
        return cls(shape, tuple(settings.values()))

    def values(
        self,
        arguments: Sequence[T],
        setting: Callable[[str, float], T],
        constant: Callable[[float], T],
        apply: Callable[..., T],
    ) -> list[T]:
        """The value at every place, where `apply(operation, *operands)` does each step."""
        values = [*arguments, *map(setting, self.shape.settings, self.settings)]
        values += map(constant, self.shape.constants)
        for operation, operands in self.shape.steps:
            values.append(apply(operation, *(values[place] for place in operands)))
        return values

    def expressions(self, **given: Expression) -> list[Expression]:
        """The results as expressions again, with these in place of some of the arguments."""
        arguments = [given.get(name, Symbol(name)) for name in self.shape.arguments]
        values: list[Expression] = self.values(arguments, Setting, Constant, Applied)
        return [values[place] for place in self.shape.results]

    def expression(self, **given: Expression) -> Expression:
        """The first result."""
        return self.expressions(**given)[0]

    @cached_property
    def uses(self) -> frozenset[str]:
        """The arguments that the results depend on."""
        shape = self.shape
        places = {place for step in shape.steps for place in step.operands} | set(shape.results)
        return frozenset(name for place, name in enumerate(shape.arguments) if place in places)

    @cached_property
    def is_opaque(self) -> bool:
        """Whether it calls a Python function, which cannot be compiled, exported or saved."""
        return any(isinstance(step.operation, Opaque) for step in self.shape.steps)

    @cached_property
    def is_joint(self) -> bool:
        """Whether each output's value depends on the others', as under softmax."""
        return any(step.operation.across_outputs for step in self.shape.steps)

    @cached_property
    def on_floats(self) -> Callable[..., Any]:
        """The result for plain numbers, or a tuple of several. An overflow gives an infinity."""
        return _maker(self.shape, on_floats=True)(*self.settings, partial(_carefully, self))

    @cached_property
    def on_arrays(self) -> Callable[..., Any]:
        """The same for arrays, with the outputs along their last axis. A result that does not
        depend on the arguments may be one number."""
        return _maker(self.shape, on_floats=False)(*self.settings)

    def __call__(self, *arguments: ArrayLike) -> Any:
        """The one result, for numbers or for arrays of any shapes that go together."""
        if all(isinstance(each, int | float) for each in arguments):
            return self.on_floats(*np.array(arguments, dtype=float).tolist())
        arrays = np.broadcast_arrays(*(np.asarray(each, dtype=float) for each in arguments))
        with np.errstate(all="ignore"):
            return self.on_arrays(*arrays) + np.zeros_like(arrays[0])

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _carefully(formula: Formula, *arguments: float) -> Any:
    """Python raises an error where NumPy, like the other engines, gives an infinity or a NaN."""
    with np.errstate(all="ignore"):
        results = formula.on_arrays(*(np.array([each]) for each in arguments))
    if isinstance(results, tuple):
        return tuple(np.asarray(each).item() for each in results)
    return np.asarray(results).item()


@lru_cache(maxsize=512)
def _maker(shape: Shape, on_floats: bool) -> Callable[..., Callable[..., Any]]:
    """A function of the settings, which gives the formula as a function of its arguments.

    A line of Python for each step runs several times as fast as a loop over the steps. The text
    holds nothing but the numbers of places: no name or value from a formula ever goes into it.
    """

    def listed(places: Sequence[int]) -> str:
        return ", ".join(f"v{place}" for place in places)

    first_setting = len(shape.arguments)
    first_constant = first_setting + len(shape.settings)
    names: dict[str, Any] = {
        f"v{n}": each for n, each in enumerate(shape.constants, first_constant)
    }
    lines = []
    for n, (operation, operands) in enumerate(shape.steps, first_constant + len(shape.constants)):
        names[f"f{n}"] = operation.on_floats if on_floats else operation.on_arrays
        if operation in INFIX and (on_floats or operation is not op.WHERE):
            lines.append(f"v{n} = " + INFIX[operation].format(*(f"v{each}" for each in operands)))
        else:
            lines.append(f"v{n} = f{n}({listed(operands)})")
    lines.append(f"return {listed(shape.results)}")
    arguments = listed(range(first_setting))
    settings = [f"v{place}" for place in range(first_setting, first_constant)]
    if on_floats:
        settings.append("carefully")
        lines = ["try:", *(f" {line}" for line in lines)]
        lines += ["except (ArithmeticError, ValueError):", f" return carefully({arguments})"]
    body = "".join(f"  {line}\n" for line in lines)
    exec(f"def make({', '.join(settings)}):\n def run({arguments}):\n{body} return run", names)
    maker: Callable[..., Callable[..., Any]] = names["make"]
    return maker
