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
    rule, last = learning.rule, state.rule
    same_kind = (
        last is not None
        and (name_of(last), is_built_in(last)) == (learning.name, is_built_in(rule))
        and state.memory.keys() == set(learning.memories)
    )
    if same_kind:
        memory, steps = {name: state.memory[name] for name in learning.memories}, state.steps
    else:
        memory, steps = {name: np.zeros(len(state.values)) for name in learning.memories}, 0
    return State(state.values, state.frozen, memory, steps, rule)


def update(plan: Plan, state: State, g: Floats, learning: Learning) -> tuple[State, Floats]:
    """The state after one update, and each parameter's change. A frozen one remembers nothing."""
    steps = state.steps + 1
    change = learning.change.on_arrays(
        g, state.values, float(steps), plan.is_bias, *state.memory.values()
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
    length = float(np.hypot.reduce(g[~state.frozen], initial=0))
    return g * (limit / length) if length > limit else g
