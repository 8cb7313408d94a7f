"""A formula as a Python function, for the engines that need no compiler.

A line of Python for each step runs several times as fast as a loop over the steps. The text
holds nothing but the numbers of places: no name or value from a formula ever goes into it.
For rate * exp(net), on arrays, it is:

    def make(v1):
        def run(v0):
            v2 = f2(v0)
            v3 = v1 * v2
            return v3
        return run
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TypeAlias, cast

from neurosim.formulas import operations as op
from neurosim.formulas.operations import Value
from neurosim.formulas.shape import Shape, Step

Maker: TypeAlias = Callable[..., Callable[..., Value]]

# Python's own operators, which take less time than a call.
INFIX_ON_ARRAYS = {
    op.ADD: "{0} + {1}",
    op.SUBTRACT: "{0} - {1}",
    op.MULTIPLY: "{0} * {1}",
    op.NEGATIVE: "-{0}",
    op.LESS: "{0} < {1}",
    op.LESS_EQUAL: "{0} <= {1}",
}
INFIX_ON_FLOATS = INFIX_ON_ARRAYS | {op.WHERE: "{1} if {0} else {2}"}


@lru_cache(maxsize=512)
def function_maker(shape: Shape, on_floats: bool) -> Maker:
    """A function of the settings, which gives the formula as a function of its arguments.

    On floats, it takes one more thing after the settings: what to call instead, should Python's
    arithmetic raise an error.
    """
    names: dict[str, object] = {}
    for place, constant in shape.constants_by_place().items():
        names[f"v{place}"] = constant
    lines = []
    for place, step in shape.steps_by_place().items():
        names[f"f{place}"] = step.operation.on_floats if on_floats else step.operation.on_arrays
        lines.append(_line(place, step, on_floats))
    lines.append(f"return {', '.join(_variables(shape.results))}")

    arguments = ", ".join(_variables(range(shape.first_setting)))
    settings = _variables(range(shape.first_setting, shape.first_constant))
    if on_floats:
        settings.append("carefully")
        lines = [
            *_block("try", lines),
            *_block("except (ArithmeticError, ValueError)", [f"return carefully({arguments})"]),
        ]
    run = _block(f"def run({arguments})", lines)
    make = _block(f"def make({', '.join(settings)})", [*run, "return run"])
    exec("\n".join(make), names)
    return cast(Maker, names["make"])


def _line(place: int, step: Step, on_floats: bool) -> str:
    infix = INFIX_ON_FLOATS if on_floats else INFIX_ON_ARRAYS
    operands = _variables(step.operands)
    if step.operation in infix:
        return f"v{place} = {infix[step.operation].format(*operands)}"
    return f"v{place} = f{place}({', '.join(operands)})"


def _variables(places: Iterable[int]) -> list[str]:
    return [f"v{place}" for place in places]


def _block(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}:", *(f"    {line}" for line in lines)]
