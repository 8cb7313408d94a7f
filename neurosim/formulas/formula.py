"""A formula as a flat list of steps, which can be compared, saved, and run on anything."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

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
from neurosim.formulas.operations import Opaque, Value
from neurosim.formulas.python_code import function_maker
from neurosim.formulas.shape import Shape as Shape
from neurosim.formulas.shape import Step as Step

T = TypeVar("T")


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
        # Two activations of one family have settings of the same name, so the value counts too.
        settings = dict.fromkeys(
            (each.name, each.value) for each in parts if isinstance(each, Setting)
        )
        constants = dict.fromkeys(each.value for each in parts if isinstance(each, Constant))
        leaves = [*arguments, *settings, *constants]
        known: dict[Hashable, int] = {leaf: place for place, leaf in enumerate(leaves)}
        places: dict[int, int] = {}  # by id, since == on expressions builds another one
        for each in parts:
            if isinstance(each, Applied):
                step = Step(each.operation, tuple(places[id(part)] for part in each.operands))
                places[id(each)] = known.setdefault(step, len(known))
            elif isinstance(each, Setting):
                places[id(each)] = known[each.name, each.value]
            elif isinstance(each, Constant):
                places[id(each)] = known[each.value]
            elif isinstance(each, Symbol):
                places[id(each)] = known[each.name]
        shape = Shape(
            arguments=tuple(arguments),
            settings=tuple(name for name, _ in settings),
            constants=tuple(constants),
            steps=tuple(key for key in known if isinstance(key, Step)),
            results=tuple(places[id(root)] for root in roots),
        )
        return cls(shape, tuple(value for _, value in settings))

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
        read = set(self.shape.results)
        for step in self.shape.steps:
            read.update(step.operands)
        return frozenset(name for place, name in enumerate(self.shape.arguments) if place in read)

    @cached_property
    def is_opaque(self) -> bool:
        """Whether it calls a Python function, which cannot be compiled, exported or saved."""
        return any(isinstance(step.operation, Opaque) for step in self.shape.steps)

    @cached_property
    def is_joint(self) -> bool:
        """Whether each output's value depends on the others', as under softmax."""
        return self.shape.is_joint

    @cached_property
    def on_floats(self) -> Callable[..., Value]:
        """The result for plain numbers, or a tuple of several. An overflow gives an infinity."""
        make = function_maker(self.shape, on_floats=True)
        return make(*self.settings, partial(_carefully, self))

    @cached_property
    def on_arrays(self) -> Callable[..., Value]:
        """The same for arrays of floats, with the outputs along their last axis. A result that
        does not depend on the arguments may be one number."""
        make = function_maker(self.shape, on_floats=False)
        return make(*self.settings)

    def __call__(self, *arguments: ArrayLike) -> Value:
        """The one result, for numbers or for arrays of any shapes that go together."""
        if all(isinstance(each, int | float) for each in arguments):
            return self.on_floats(*np.array(arguments, dtype=float).tolist())
        arrays = np.broadcast_arrays(*(np.asarray(each, dtype=float) for each in arguments))
        with np.errstate(all="ignore"):
            return self.on_arrays(*arrays) + np.zeros_like(arrays[0])

    def __getstate__(self) -> dict[str, object]:
        """Without the cached functions, which cannot be pickled."""
        return {"shape": self.shape, "settings": self.settings}


def _carefully(formula: Formula, *arguments: float) -> Value:
    """Python raises an error where NumPy, like the other engines, gives an infinity or a NaN."""
    with np.errstate(all="ignore"):
        results = formula.on_arrays(*(np.array([each]) for each in arguments))
    if isinstance(results, tuple):
        return tuple(np.asarray(each).item() for each in results)
    return np.asarray(results).item()
