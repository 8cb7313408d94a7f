"""Which numbers a diagram shows: a network's weights, or one phase of a step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neurosim.drawing import text
from neurosim.drawing.symbols import Symbols
from neurosim.drawing.text import Run
from neurosim.model import checks
from neurosim.model.maths import Floats
from neurosim.model.plan import Snapshot
from neurosim.training.step import Step

Symbol = Callable[[Symbols, int], tuple[Run, ...]]


def _weight(symbols: Symbols, slot: int) -> tuple[Run, ...]:
    return text.indexed(*symbols.weight(slot))


def _change(symbols: Symbols, slot: int) -> tuple[Run, ...]:
    return Run("Δ"), *_weight(symbols, slot)


def _output(symbols: Symbols, neuron: int) -> tuple[Run, ...]:
    return text.indexed(*symbols.neuron(neuron)) if neuron < symbols.plan.size else ()


def _delta(symbols: Symbols, neuron: int) -> tuple[Run, ...]:
    return text.indexed("δ", "".join(symbols.neuron(neuron)))


def _signal(symbols: Symbols, slot: int) -> tuple[Run, ...]:
    return *_output(symbols, int(symbols.plan.senders[slot])), *_weight(symbols, slot)


def _share(symbols: Symbols, slot: int) -> tuple[Run, ...]:
    return *_delta(symbols, int(symbols.plan.receivers[slot])), *_weight(symbols, slot)


@dataclass(frozen=True)
class View:
    network: Snapshot
    title: str
    on_edges: Floats  # by slot; NaN where there is nothing to show
    edge_meaning: str
    edge_symbol: Symbol
    neuron_meaning: str
    in_neurons: Floats | None = None  # by neuron; None for whatever belongs to the bias
    neuron_symbol: Symbol | None = None
    backward: bool = False


def of_network(network: Snapshot) -> list[View]:
    return [View(network, "Neural network", network.weights, "weight", _weight, "bias")]


def of_step(step: Step, show: str) -> list[View]:
    """The view to draw, then the others that its layout must have room for."""
    phases = ("forward", "backward", "changes")
    checks.choice(show, "show", phases)
    return [_phase(step, each) for each in sorted(phases, key=lambda each: each != show)]


def _phase(step: Step, show: str) -> View:
    network, plan = step.before, step.before.plan
    if show == "changes":
        return View(network, "Weight changes", step.changes, "change", _change, "change of bias")
    if show == "forward":
        outputs = np.array([step.output[name] for name in plan.names])
        signals = network.weights * np.append(outputs, 1)[plan.senders]
        return View(network, "Forward pass", signals, "signal", _signal, "output", outputs, _output)
    deltas = np.array([step.delta[name] for name in plan.names])
    shares = network.weights * deltas[plan.receivers]
    shares[: plan.size] = np.nan  # nothing goes back to a bias
    if not step.rule.teaching.backpropagate:
        shares[:] = deltas[np.array(plan.roles) != "output"] = np.nan
    return View(network, "Backward pass", shares, "message", _share, "delta", deltas, _delta, True)
