"""Time, as more neurons: a copy of the network for each step, with all the copies tied."""

from dataclasses import replace

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats, Ints
from neurosim.formulas.combinations import SUM
from neurosim.model.coding import Coding
from neurosim.model.neuron import Neuron, Role
from neurosim.model.plan import ONE, Links, Plan
from neurosim.model.storage import Parameter, State
from neurosim.model.wiring import Wiring, check_size

NO_COPY = -1


def carried(plan: Plan) -> Ints:
    """The neurons whose outputs are needed a step later."""
    return np.unique(plan.connections.senders[plan.connections.delayed])


def unrolled(plan: Plan, steps: int, copy_word: str = "step") -> Plan:
    """An acyclic plan with the same parameters, so the same state serves both.

    Its inputs, and its outputs, are in order of step. It has more inputs, before those: the
    outputs at step 0 of the neurons that are `carried`. With no delays the copies stand side by
    side, as the patterns of a batch do.
    """
    check_size(steps * plan.size, steps * len(plan.connections))
    number = _numbers_of_copies(plan, steps)

    # Each new neuron, in order, is the copy at some step of some original.
    at_step, original = np.nonzero(number != NO_COPY)
    order = np.argsort(number[at_step, original])
    at_step, original = at_step[order], original[order]
    copies = list(zip(at_step.tolist(), original.tolist(), strict=True))

    # Each connection is made at every step. A delayed one comes from the step before.
    wired = plan.connections[plan.creation]
    arrives = np.arange(1, steps + 1)[:, None]
    leaves = np.where(wired.delayed, arrives - 1, arrives)
    senders = number[leaves, wired.senders].ravel()
    receivers = number[arrives, wired.receivers].ravel()
    parameters = np.tile(wired.parameters, steps)
    by_receiver = np.argsort(receivers * len(copies) + senders)

    roles: list[Role] = [plan.roles[i] if t else "input" for t, i in copies]
    per_step = plan.generations[-1]
    generations = [
        0 if role == "input" else (t - 1) * per_step + plan.generations[i]
        for role, (t, i) in zip(roles, copies, strict=True)
    ]
    declared = number[:, plan.declared].ravel()
    return Plan(
        names=[f"{plan.names[i]}@{t}" for t, i in copies],
        roles=roles,
        activations=[plan.activations[i] for _, i in copies],
        combinations=[plan.combinations[i] if t else SUM for t, i in copies],
        codings=[_coding_at(plan.codings[i], t) for t, i in copies],
        generations=generations,
        declared=declared[declared != NO_COPY].tolist(),
        steps=[t for t, _ in copies],
        cells=[plan.cells[i] for _, i in copies],
        links=Links(
            senders=np.append(np.full(len(copies), ONE), senders[by_receiver]),
            receivers=np.append(np.arange(len(copies)), receivers[by_receiver]),
            parameters=np.append(plan.biases.parameters[original], parameters[by_receiver]),
            delayed=np.zeros(len(copies) + len(senders), bool),
        ),
        creation=np.argsort(by_receiver),
        parameter_count=plan.parameter_count,
        labels=[plan.labels[i] for _, i in copies],
        weight_labels=plan.weight_labels,
        notation=plan.notation,
        kept_layers={
            n: plan.kept_layers[i] for n, (t, i) in enumerate(copies) if t and i in plan.kept_layers
        },
        origin=plan,
        copy_word=copy_word,
    )


def _numbers_of_copies(plan: Plan, steps: int) -> Ints:
    """At [t, i], the number in the unrolled plan of neuron i at step t."""
    start = carried(plan)
    inputs = len(plan.inputs)
    first_computing = len(start) + steps * inputs
    end = len(start) + steps * plan.size

    number = np.full((steps + 1, plan.size), NO_COPY)
    number[0, start] = np.arange(len(start))
    number[1:, :inputs] = np.arange(len(start), first_computing).reshape(steps, inputs)
    number[1:, inputs:] = np.arange(first_computing, end).reshape(steps, len(plan.computing))
    return number


def from_rest(plan: Plan, sequences: Floats) -> Floats:
    """Inputs for the unrolled plan, from sequences (sequences, steps, inputs) that start from 0."""
    count = len(sequences)
    return np.hstack([np.zeros((count, len(carried(plan)))), sequences.reshape(count, -1)])


def _coding_at(coding: Coding | None, step: int) -> Coding | None:
    return replace(coding, column=f"{coding.column}@{step}") if coding and step else None


def build(plan: Plan, state: State, start: Role = "input") -> tuple[Wiring, list[Neuron]]:
    """A new network like a plan, and its neurons as the plan numbers them. Its storage has a slot
    for each of the plan's parameters, in order. `start` is the role of those at step 0."""
    wiring = Wiring(seed=0)
    made: dict[int, Neuron] = {}
    for i in plan.declared:
        is_a_start = plan.steps[i] == 0 and plan.roles[i] == "input"
        made[i] = wiring.add(
            start if is_a_start else plan.roles[i],
            plan.names[i],
            coding=plan.codings[i],
            step=plan.steps[i],
            combine=plan.combinations[i].name,
        )
    neurons = [made[i] for i in range(plan.size)]
    wired = plan.connections[plan.creation]
    connections = wiring.connect_each(
        (neurons[link.sender], neurons[link.receiver], 0.0, False, link.delayed) for link in wired
    )

    # These take the place of the parameters that were just made, which know of no ties.
    parameters = [Parameter(wiring.storage, 0.0, frozen=False) for _ in range(plan.parameter_count)]
    for i, number in enumerate(plan.biases.parameters.tolist()):
        neurons[i]._bias = parameters[number]
        neurons[i]._label = plan.labels[i]
        neurons[i]._cell = plan.cells[i]
        neurons[i]._layer = plan.kept_layers.get(i)
    for i in plan.computing:
        neurons[i]._activation = plan.activations[i]
    for connection, number in zip(connections, wired.parameters.tolist(), strict=True):
        connection._weight = parameters[number]
        connection._label = plan.weight_labels.get(number)
    wiring.notation = plan.notation
    wiring.storage.lay_out(parameters, state)
    wiring.storage.shared.update(parameters[n] for n in np.flatnonzero(plan.use_counts > 1))
    wiring.note_rewiring()
    return wiring, neurons


def unroll(wiring: Wiring, steps: int) -> Wiring:
    """The unrolled plan as a network of its own, which starts from rest."""
    plan, state = wiring.snapshot()
    steps = checks.whole(steps, "steps", low=1)
    fresh = State(state.values, state.frozen, memory={}, steps=0, rule=None)
    new, neurons = build(unrolled(plan, steps), fresh, start="hidden")

    # Everything starts from 0. That adds nothing to a sum, but it does matter to a product.
    for neuron in neurons[: len(carried(plan))]:
        neuron._bias = Parameter(new.storage, 0.0, frozen=True)
        for connection in neuron.outgoing:
            if connection.target._combination is SUM:
                new.remove(connection)
        if not neuron.outgoing:
            new.remove(neuron)
    new.random.bit_generator.state = wiring.random.bit_generator.state
    return new
