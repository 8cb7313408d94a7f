"""Builds a network whose inputs and outputs stand for a table's columns."""

from collections.abc import Sequence
from typing import NamedTuple

from neurosim import checks
from neurosim.formulas.activations import ActivationLike, find
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import Adam, Perceptron
from neurosim.model import layers
from neurosim.model.coding import Category, Coding
from neurosim.network import Network, wiring_of

MOST_NAMES = 10**6  # that are kept free for hidden neurons


class Shape(NamedTuple):
    """The size of each hidden layer, and their activation."""

    hidden: Sequence[int]
    activation: ActivationLike


def default_rule(classes: bool, rows: int) -> Adam:
    """The fewer the rows, the more the weights decay, which keeps them from being memorised."""
    loss = "cross_entropy" if classes else "squared"
    return Adam(0.01, weight_decay=min(0.005, 0.5 / rows), loss=loss)


def output_activations(targets: list[Coding], rule: Rule) -> list[str]:
    """One target's classes compete. For a perceptron, the largest net input then wins."""
    compete = len(targets) > 1 and _are_one_column(targets)
    if isinstance(rule, Perceptron):
        of_a_class = "winner" if compete else "step"
    else:
        of_a_class = "softmax" if compete else "sigmoid"
    return [of_a_class if isinstance(each, Category) else "linear" for each in targets]


def _are_one_column(codings: Sequence[Coding]) -> bool:
    return len({each.column for each in codings}) == 1


def build(
    inputs: Sequence[Coding],
    targets: Sequence[Coding],
    shape: Shape,
    outputs: list[str],
    seed: int | None,
) -> Network:
    """`outputs` has the activation of each."""
    hidden = [checks.whole(size, "a hidden layer's size", 1) for size in shape.hidden]
    taken = {f"Z{n + 1}" for n in range(min(MOST_NAMES, sum(hidden)))}
    ends = (
        _named(inputs, taken, by_label_alone=False),
        _named(targets, taken, by_label_alone=_are_one_column(targets)),
    )
    sizes = [len(inputs), *hidden, len(targets)]
    net = Network(seed)
    layers.build(wiring_of(net), sizes, shape.activation, "linear", ends)
    for neuron, activation in zip(net.outputs, outputs, strict=True):
        neuron.activation = activation
    if hidden:  # with none, no two neurons need telling apart, and 0 is the best guess
        net.initialize("he" if find(shape.activation).rectifier else "nguyen_widrow")
    return net


def _named(codings: Sequence[Coding], taken: set[str], by_label_alone: bool) -> layers.Ends:
    """A name for each neuron, which is then added to those that are `taken`."""
    ends: layers.Ends = {}
    for coding in codings:
        name = coding.column
        if isinstance(coding, Category):
            is_enough = by_label_alone and isinstance(coding.label, str)
            name = str(coding.label) if is_enough else f"{name} = {coding.label}"
        while name in taken:
            name += "'"
        taken.add(name)
        ends[name] = coding
    return ends
