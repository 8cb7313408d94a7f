"""Which numbers a diagram shows: a network's weights, or one phase of a step."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from neurosim import checks
from neurosim.model.plan import Link, Snapshot
from neurosim.notation.characters import MINUS
from neurosim.notation.runs import Run, Runs
from neurosim.symbols import Symbols
from neurosim.training.step import Step

LinkSymbol = Callable[[Symbols, Link], Runs]
NeuronSymbol = Callable[[Symbols, int], Runs]


def _change(symbols: Symbols, link: Link) -> Runs:
    return Run("Δ"), *symbols.weight(link)


def _output(symbols: Symbols, neuron: int) -> Runs:
    return symbols.of("signal", neuron)


def _delta(symbols: Symbols, neuron: int) -> Runs:
    return symbols.of("delta", neuron)


def _signal(symbols: Symbols, link: Link) -> Runs:
    weight = symbols.weight(link)
    if link.is_bias:
        return weight if symbols.sign_of_weight(link) > 0 else (Run(MINUS), *weight)
    runs = {"{w}": weight, "{x}": _output(symbols, link.sender)}
    parts = filter(None, re.split(r"(\{.\})", symbols.plan.combinations[link.receiver].written))
    return tuple(run for part in parts for run in runs.get(part, [Run(part)]))


def _share(symbols: Symbols, link: Link) -> Runs:
    if link.receiver in symbols.plan.folded:
        return *_delta(symbols, link.receiver), Run(" ∂net/∂"), *_output(symbols, link.sender)
    return *_delta(symbols, link.receiver), *symbols.weight(link)


@dataclass(frozen=True, kw_only=True)
class View:
    """A number for each connection and each neuron, with its symbol and what it means."""

    network: Snapshot
    title: str
    on_edge: Callable[[Link], float]  # NaN where there is nothing to show
    edge_meaning: str
    edge_symbol: LinkSymbol
    neuron_meaning: str
    in_neurons: list[float] | None = None  # by neuron; None for whatever belongs to the bias
    neuron_symbol: NeuronSymbol | None = None
    backward: bool = False
    step: Step | None = None
    room: Runs = ()  # for a last line in each neuron, which a page will fill
    is_bare: bool = False  # its connections have no labels, though its neurons do
    descends: bool = False  # its deltas come from a loss, so books differ on their sign

    def under(self, symbols: Symbols) -> "View":
        """With the signs of a notation."""
        if self.backward and symbols.sign_of_delta(self.descends) < 0:
            deltas = [-each for each in self.in_neurons or ()]
            return replace(self, on_edge=lambda link: -self.on_edge(link), in_neurons=deltas)
        if self.in_neurons is None and symbols.notation.threshold:
            return replace(
                self,
                on_edge=lambda link: symbols.sign_of_weight(link) * self.on_edge(link),
                neuron_meaning=self.neuron_meaning.replace("bias", "threshold"),
            )
        return self


def of_network(network: Snapshot) -> list[View]:
    weights = View(
        network=network,
        title="Neural network",
        on_edge=network.value,
        edge_meaning="weight",
        edge_symbol=Symbols.weight,
        neuron_meaning="bias",
    )
    return [weights]


def of_step(step: Step, show: str) -> list[View]:
    """The view to draw, then the others that its layout must have room for."""
    phases = {"forward": _forward, "backward": _backward, "changes": _changes}
    checks.choice(show, "show", phases)
    in_order = [show, *(each for each in phases if each != show)]
    return [replace(phases[each](step), step=step) for each in in_order]


def _forward(step: Step) -> View:
    network = step.before
    outputs = [step.output[name] for name in network.plan.names]

    def signal(link: Link) -> float:
        if link.receiver in network.plan.folded and not link.is_bias:
            return step.sent(link)
        return network.value(link) * (1 if link.is_bias else outputs[link.sender])

    return View(
        network=network,
        title="Forward pass",
        on_edge=signal,
        edge_meaning="signal",
        edge_symbol=_signal,
        neuron_meaning="output",
        in_neurons=outputs,
        neuron_symbol=_output,
    )


def _backward(step: Step) -> View:
    network = step.before
    plan = network.plan
    learning = step.learning
    deltas = [
        step.delta[name] if learning.gives_a_delta_to(role) else math.nan
        for name, role in zip(plan.names, plan.roles, strict=True)
    ]

    def share(link: Link) -> float:
        if link.is_bias or not learning.backpropagates:
            return math.nan
        if link.receiver in plan.folded:
            return step.sent_back(link)
        return network.value(link) * deltas[link.receiver]

    return View(
        network=network,
        title="Backward pass",
        on_edge=share,
        edge_meaning="message",
        edge_symbol=_share,
        neuron_meaning="delta",
        in_neurons=deltas,
        neuron_symbol=_delta,
        backward=True,
        descends=learning.descends,
    )


def _changes(step: Step) -> View:
    def change(link: Link) -> float:
        return float(step.changes[link.parameter])

    return View(
        network=step.before,
        title="Weight changes",
        on_edge=change,
        edge_meaning="change",
        edge_symbol=_change,
        neuron_meaning="change of bias",
    )
