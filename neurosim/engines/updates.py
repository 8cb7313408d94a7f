"""From the corrections to the new weights, on the engines that run in NumPy."""

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.learning import Learning
from neurosim.formulas.rule import name_of
from neurosim.formulas.rules import is_built_in
from neurosim.model.plan import Plan
from neurosim.model.storage import State


def ready_for(learning: Learning, state: State) -> State:
    """The state from which this rule starts. Another kind of rule starts with a fresh memory."""
    if _goes_on(learning, state):
        memory = {name: state.memory[name] for name in learning.memories}
        steps = state.steps
    else:
        memory = {name: np.zeros(len(state.values)) for name in learning.memories}
        steps = 0
    return State(state.values, state.frozen, memory, steps, learning.rule)


def _goes_on(learning: Learning, state: State) -> bool:
    """Whether the same kind of rule trained last, though perhaps with other settings."""
    return (
        state.rule is not None
        and name_of(state.rule) == learning.name
        and is_built_in(state.rule) == is_built_in(learning.rule)
        and state.memory.keys() == set(learning.memories)
    )


def update(plan: Plan, state: State, g: Floats, learning: Learning) -> tuple[State, Floats]:
    """The state after one update, and each parameter's change. A frozen one remembers nothing."""
    steps = state.steps + 1
    # To NumPy, True + True is True. Converting takes time, so it is done only where it is needed.
    is_bias = plan.is_bias.astype(float) if "is_bias" in learning.change.uses else None
    change = learning.change.on_arrays(
        g, state.values, float(steps), is_bias, *state.memory.values()
    )
    memory = {}
    if state.memory:
        change, *remembered = change
        for name, values in zip(state.memory, remembered, strict=True):
            memory[name] = np.where(state.frozen, 0.0, values)
    change = np.where(state.frozen, 0.0, change)
    return State(state.values + change, state.frozen, memory, steps, state.rule), change


def clipped(g: Floats, state: State, limit: float | None) -> Floats:
    """Scaled down, if its length over the parameters that can change is past the limit."""
    if limit is None:
        return g
    length = float(np.hypot.reduce(g[~state.frozen], initial=0))  # where squares might overflow
    return g * (limit / length) if length > limit else g
