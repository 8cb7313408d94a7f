"""What an entry in the catalogue is."""

from collections.abc import Callable
from typing import NamedTuple

from neurosim.mistakes.replay import Hook, Replay
from neurosim.model.plan import Link

Hooks = dict[str, Hook]


class Mistake(NamedTuple):
    """What is wrong, how to mend it, and the forms in which people make it."""

    says: str
    fix: str
    forms: list[Hooks]
    local: bool = True  # whether it is worth saying in which layers it was made


def all_changes(hook: Hook) -> Hooks:
    """Of the weights and of the biases."""
    return {"weight_change": hook, "bias_change": hook}


def scaled(factor: Callable[[Replay], float]) -> list[Hooks]:
    """A factor in the deltas, which earlier layers inherit, or in the changes alone."""

    def hook(replay: Replay, place: int | Link, value: float) -> float:
        return value * factor(replay)

    return [{"own_delta": hook}, all_changes(hook), {"weight_change": hook}, {"bias_change": hook}]
