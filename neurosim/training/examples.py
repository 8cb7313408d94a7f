"""The user's inputs and targets, read as signals and checked against the network and the rule."""

from typing import Any, NamedTuple

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas.learning import Learning
from neurosim.model.coding import Coding
from neurosim.model.plan import Plan
from neurosim.model.wiring import Wiring
from neurosim.patterns.coder import Coder, input_coder, output_coder
from neurosim.training import suitability


class Examples(NamedTuple):
    inputs: Floats
    targets: Floats  # zeros, for a rule that takes none


class Reader:
    """Columns that come with names, for neurons that know none, are from then on taken by name.
    The network learns of that only through `remember`, so that a refusal changes nothing."""

    def __init__(self, wiring: Wiring, learning: Learning, inputs: Any, targets: Any) -> None:
        self.wiring, self.learning, self.plan = wiring, learning, wiring.plan
        suitability.check_rule(wiring.snapshot(), learning)
        self.new: dict[str, Coding] = {}
        self.inputs = self._coder(wiring.structure.derived(input_coder), inputs)
        self.targets = self._coder(wiring.structure.derived(output_coder), targets)

    def _coder(self, coder: Coder, data: Any) -> Coder:
        codings = coder.new_codings(data)
        self.new |= codings
        return Coder(coder.what, codings) if codings else coder

    def remember(self) -> None:
        if self.new:
            self.wiring.recode(self.new)

    def table(self, inputs: Any, targets: Any) -> Examples:
        x, _ = self.inputs.encode(inputs, table=True)
        if not self._takes_targets(targets):
            return _without_targets(self.plan, x)
        t, _ = self.targets.encode(targets, table=True)
        if len(x) != len(t) or not len(x):
            raise InvalidValueError(
                f"there are {checks.count(len(x), 'row')} of inputs and {len(t):,} of targets: "
                "give one or more patterns, with a row of each"
            )
        suitability.check_targets(self.plan, t, self.learning)
        return Examples(x, t)

    def pattern(self, x: Any, target: Any) -> Examples:
        """Exactly one, as a table of one row."""
        inputs = self.inputs.pattern(x)[None]
        if not self._takes_targets(target):
            return _without_targets(self.plan, inputs)
        targets = self.targets.pattern(target)[None]
        suitability.check_targets(self.plan, targets, self.learning)
        return Examples(inputs, targets)

    def held_out(self, validation: Any) -> Examples:
        if not (isinstance(validation, tuple | list) and len(validation) == 2):
            raise InvalidTypeError("validation must be a pair: (inputs, targets)")
        try:
            return self.table(*validation)
        except InvalidValueError as error:
            raise InvalidValueError(f"in the validation rows, {error}") from None

    def _takes_targets(self, targets: Any) -> bool:
        name = self.learning.name
        if self.learning.needs_targets and targets is None:
            raise InvalidValueError(f"{name} needs targets, and they are None")
        if not self.learning.needs_targets and targets is not None:
            raise InvalidValueError(
                f"{name} asks for neither t nor delta, so it takes no targets: pass None"
            )
        return self.learning.needs_targets


def _without_targets(plan: Plan, inputs: Floats) -> Examples:
    if not len(inputs):
        raise InvalidValueError("there are 0 rows of inputs: give one or more patterns")
    return Examples(inputs, np.zeros((len(inputs), len(plan.outputs))))
