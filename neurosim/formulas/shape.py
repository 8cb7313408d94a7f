"""The list of steps that a formula comes down to."""

from typing import NamedTuple

from neurosim.formulas.operations import Operation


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
    results: tuple[int, ...]  # their places

    @property
    def first_setting(self) -> int:
        return len(self.arguments)

    @property
    def first_constant(self) -> int:
        return self.first_setting + len(self.settings)

    @property
    def is_joint(self) -> bool:
        return any(step.operation.across_outputs for step in self.steps)

    def constants_by_place(self) -> dict[int, float]:
        return dict(enumerate(self.constants, self.first_constant))

    def steps_by_place(self) -> dict[int, Step]:
        return dict(enumerate(self.steps, self.first_constant + len(self.constants)))
