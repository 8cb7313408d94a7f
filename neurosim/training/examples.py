"""The user's inputs and targets, read as signals and checked against the network and the rule."""

from typing import Any, NamedTuple

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats, Ints
from neurosim.errors import InvalidTypeError, InvalidValueError, TooLargeError
from neurosim.formulas.learning import Learning
from neurosim.model.coding import Coding
from neurosim.model.plan import Plan
from neurosim.model.wiring import Wiring
from neurosim.patterns import sequences
from neurosim.patterns.coder import Coder, input_coder, output_coder
from neurosim.training import suitability

MAX_STEPS, MAX_SIGNALS = 100_000, 20_000_000


class Examples(NamedTuple):
    """Signals, with a row for each pattern or, in sequences, for each step."""

    inputs: Floats
    targets: Floats  # zeros, for a rule that takes none; NaN at a step that has none
    starts: Ints | None = None  # for sequences: the row at which each starts, and then the end
    last_only: bool = False  # each sequence has a target for its last step alone

    @property
    def patterns(self) -> int:
        return len(self.inputs) if self.starts is None else len(self.starts) - 1


def check_length(plan: Plan, steps: int) -> None:
    """Going back through time needs every step's signals."""
    if steps > MAX_STEPS or steps * plan.size > MAX_SIGNALS:
        raise TooLargeError(
            f"going back through {steps:,} steps of {plan.size:,} neurons is past the limit of "
            f"{MAX_STEPS:,} steps and {MAX_SIGNALS:,} signals: train with truncate="
        )


class Reader:
    """Columns that come with names, for neurons that know none, are from then on taken by name.
    The network learns of that only through `remember`, so that a refusal changes nothing."""

    def __init__(
        self, wiring: Wiring, learning: Learning, inputs: Any = None, targets: Any = None
    ) -> None:
        """`inputs` and `targets` are looked at here only for the names of their columns."""
        self.wiring = wiring
        self.learning = learning
        self.plan = wiring.plan
        suitability.check_rule(wiring.snapshot(), learning)
        self.new: dict[str, Coding] = {}
        if self.plan.is_recurrent and sequences.are_several(inputs) and len(inputs):
            inputs = next(iter(inputs))
            targets = next(iter(targets), None) if isinstance(targets, list | tuple) else None
        self.inputs = self._coder(wiring.derived(input_coder), inputs)
        self.targets = self._coder(wiring.derived(output_coder), targets)

    def _coder(self, coder: Coder, data: Any) -> Coder:
        codings = coder.new_codings(data)
        self.new |= codings
        return Coder(coder.what, codings) if codings else coder

    def remember(self) -> None:
        if self.new:
            self.wiring.recode(self.new)

    def _sequences(self, inputs: Any, targets: Any) -> Examples:
        x = sequences.read_inputs(self.inputs, inputs)
        shape = len(x.rows), len(self.plan.outputs)
        if not self._takes_targets(targets):
            return Examples(x.rows, np.zeros(shape), x.starts)
        t, steps = sequences.read_targets(self.targets, targets, x)
        suitability.check_targets(self.plan, t, self.learning)
        every_step = np.full(shape, np.nan)
        every_step[steps] = t
        return Examples(x.rows, every_step, x.starts, last_only=len(t) == len(x.lengths))

    def table(self, inputs: Any, targets: Any) -> Examples:
        """One or more patterns."""
        if self.plan.is_recurrent:
            return self._sequences(inputs, targets)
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
        """Exactly one, as a table of one row or, with delays, a row for each step."""
        if self.plan.is_recurrent:
            if sequences.are_several(x):
                raise InvalidValueError("expected one sequence: predict and train take several")
            examples = self._sequences(x, target)
            check_length(self.plan, len(examples.inputs))
            return examples
        inputs = self.inputs.pattern(x)[None]
        if not self._takes_targets(target):
            return _without_targets(self.plan, inputs)
        targets = self.targets.pattern(target)[None]
        suitability.check_targets(self.plan, targets, self.learning)
        return Examples(inputs, targets)

    def held_out(self, validation: object) -> Examples:
        if not (isinstance(validation, tuple | list) and len(validation) == 2):
            raise InvalidTypeError("validation must be a pair: (inputs, targets)")
        try:
            return self.table(*validation)
        except InvalidValueError as error:
            raise InvalidValueError(f"in the validation rows, {error}") from None

    def _takes_targets(self, targets: object) -> bool:
        """Whether the rule does. It is an error if `targets` says otherwise."""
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
