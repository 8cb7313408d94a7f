"""Which layer a neuron is in, as a reader would see it.

No engine needs layers. Pictures, solutions and `to_matrices` do.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from neurosim.arrays import Bools, Ints, ints
from neurosim.model.neuron import Neuron

if TYPE_CHECKING:
    from neurosim.model.plan import Links, Plan

DEEPEST = 200  # layers, up to which a pruned neuron remembers its own


def depths_of(plan: Plan) -> Ints:
    """A neuron's depth is its generation, with these exceptions.

    - Outputs that feed nothing come last.
    - A neuron with no senders sits just before its receivers or, if it has none of those either,
      where it was when it was pruned.
    - In an unrolled network, each step counts its own layers.
    """
    wired = _within_a_step(plan)
    if plan.is_unrolled or plan.kept_layers:
        depths = _generations_by(plan, wired)
    else:
        depths = ints(plan.generations)
    if plan.kept_layers:
        depths = _without_empty_layers(depths)

    feeds_others = np.bincount(wired.senders, minlength=plan.size) > 0
    final = [i for i in plan.outputs if not feeds_others[i]]
    depths[final] = np.delete(depths, final).max(initial=0) + 1

    for i in plan.computing:
        if feeds_others[i] and not plan.fan_in[i]:
            outgoing = plan.outgoing(i)
            receivers = outgoing.receivers[~outgoing.delayed]
            depths[i] = max(0, depths[receivers].min() - 1)

    if plan.is_unrolled:  # "h@0", from which a neuron starts, lies beside "h@1"
        for i, step in enumerate(plan.steps):
            if step == 0:
                at_step_1 = plan.names[i].removesuffix("0") + "1"
                depths[i] = depths[plan.index.get(at_step_1, i)]
    return depths


def _within_a_step(plan: Plan) -> Links:
    """The connections that take no time."""
    wired = plan.connections
    if plan.is_unrolled:
        steps = ints([step or 0 for step in plan.steps])
        is_within: Bools = steps[wired.senders] == steps[wired.receivers]
        return wired[is_within]
    return wired[~wired.delayed]


def _generations_by(plan: Plan, connections: Links) -> Ints:
    """As if there were only these connections."""
    generations = [0 if role == "input" else 1 for role in plan.roles]
    for i, layer in plan.kept_layers.items():
        generations[i] = layer
    for link in connections:
        generations[link.receiver] = max(generations[link.receiver], generations[link.sender] + 1)
    return ints(generations)


def _without_empty_layers(depths: Ints) -> Ints:
    """Layer 0 stays the inputs', even if there are none."""
    in_use = np.union1d(depths, [0])
    return np.searchsorted(in_use, depths)


def present_layer(neuron: Neuron) -> int | None:
    """For a neuron that is about to lose its last sender, and must remember where it stood.

    A new plan for each removal would make pruning quadratic. So this goes back along one path,
    unless that is long. In a network of layers, all paths are equally long.
    """
    for steps in range(DEEPEST):
        incoming = (edge.owner for edge in neuron._senders.values())
        sender = next((each.source for each in incoming if not each.delay), None)
        if sender is not None:
            neuron = sender
        elif neuron.role == "input":
            return steps
        else:
            return steps + (neuron._layer or 1)
    return None
