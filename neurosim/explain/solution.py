"""The worked solution of a step: its lines of working, in the textbook's order."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from neurosim.drawing import text
from neurosim.drawing.selection import DOTS, elided, slots_of
from neurosim.errors import TooLargeError
from neurosim.explain.document import Document, Name, Prose, Section
from neurosim.explain.terms import Line, Quantity
from neurosim.explain.working import Working
from neurosim.model import checks
from neurosim.model.plan import Plan
from neurosim.model.rules import Rule
from neurosim.training.step import Step

WHOLE = 100  # connections, up to which nothing is left out
MOST = 8  # lines of a section, or terms of a sum, in a larger network
MAX_CONNECTIONS = 5_000
RULES = {
    "Perceptron": "the perceptron rule",
    "DeltaRule": "the delta rule",
    "Backprop": "backpropagation",
}
SETTINGS = {"learning_rate": "α", "momentum": "μ", "weight_decay": "λ", "epsilon": "ε"}
SETTINGS |= {"beta1": "β1", "beta2": "β2"}


def rule_name(rule: Rule) -> str:
    return RULES.get(type(rule).__name__, type(rule).__name__)


def weights_backwards(plan: Plan) -> list[int]:
    """The slots in the textbook's order: from the outputs back, and each neuron's bias first."""
    neurons = [i for layer in reversed(plan.layers[1:]) for i in layer]
    return [slot for i in neurons for slot in (i, *plan.incoming(i))]


def introduction(working: Working, neurons: Sequence[int]) -> list[Prose]:
    """The rule's settings, the notation, and what the symbols of these neurons stand for."""
    plan, settings = working.plan, list[str | Name | Quantity]()
    for key, value in vars(working.rule).items():
        if key in SETTINGS and value:
            symbol = Quantity(SETTINGS[key][0], SETTINGS[key][1:], value)
            words = "" if key.startswith(("beta", "eps")) else key.replace("_", " ") + " "
            settings += [", " + words, symbol, " = " + text.significant(value, 12)]
    settings[0] = "Learning rate "
    if working.rule.teaching.backpropagate:
        settings.append(
            "; the loss is " + {"squared": "E/2"}.get(working.rule.loss, "cross-entropy")
        )
    first = "sender" if working.symbols.sender_first else "receiver"
    prose = [[*settings, f". A weight's first index is its {first}'s, and index 0 is the bias."]]
    meanings: Prose = []
    for i in neurons:
        signal = working.signal(i)
        own = not plan.activations[i].built_in
        if plan.names[i].lower() != signal.symbol("text") or own:
            meanings += ["; " if meanings else "Here ", signal, " is ", Name(plan.names[i])]
            meanings += [", with activation ", Name(plan.activations[i].name)] if own else []
    return [*prose, [*meanings, "."]] if meanings else prose


def solve(
    step: Step, about: Any, digits: int, notation: str | None, elide: bool | None
) -> Document:
    plan = step.before.plan
    checks.whole(digits, "digits", high=15)
    elide = len(plan.wired) > WHOLE or plan.size > WHOLE if elide is None else elide
    most = MOST if elide else math.inf
    neurons, slots = set(range(plan.size)), None
    size = len(plan.wired) + plan.size
    if about is not None:
        slots = slots_of(plan, about)
        ends = (plan.senders, plan.receivers)
        neurons &= {int(end[slot]) for slot in slots for end in ends}
        size = sum(len(plan.incoming(i)) + int(plan.fan_out[i]) for i in neurons)
    if size > MAX_CONNECTIONS and not elide:
        raise TooLargeError(
            f"a solution of {size:,} weights is past the limit of {MAX_CONNECTIONS:,}: "
            "leave elide out, or ask about one neuron or connection, as in about='Y1'"
        )
    working = Working(step, notation, most)
    sections = outline(working, neurons, slots, most, slots or set())
    shown = {line.subject for s in sections for line in s.lines if isinstance(line, Line)}
    named = [i for i in plan.declared if i in neurons and (not elide or working.signal(i) in shown)]
    sections.insert(0, Section("", introduction(working, named)))
    return Document(f"One step of {rule_name(step.rule)}", sections, digits)


def outline(
    working: Working, neurons: set[int], slots: set[int] | None, most: float, asked: set[int]
) -> list[Section]:
    """The sections for these neurons and weights (None for all), with `most` items in each.

    An input's delta is worked out only if that input is among those `asked` about.
    """
    plan, sections = working.plan, list[Section]()

    def add(
        title: str, items: Sequence[int], lines: Callable[[int], list[Line]], first: Any = ()
    ) -> None:
        section = Section(title, lines=[*first])
        for place in elided(len(items), most):
            section.lines += [f"{len(items) - 5:,} more"] if place == DOTS else lines(items[place])
        if items:
            sections.append(section)

    def of(layer: list[int]) -> str:
        roles = {plan.roles[i] for i in layer}
        if roles == {"hidden"} and len(plan.layers) == 3:
            return "the hidden layer"
        last = roles == {"output"} and plan.depths[layer[0]] == len(plan.layers) - 1
        return "the outputs" if last else f"layer {plan.depths[layer[0]]}"

    inputs, *layers = ([i for i in layer if i in neurons] for layer in plan.layers)
    layers = [layer for layer in layers if layer]
    depths = elided(len(layers), most)
    skipped = Section(f"{len(layers) - 5:,} more layers", [["These are worked in the same way."]])
    outputs = [i for i in plan.outputs if i in neurons]

    add("Inputs", inputs, lambda i: [working.given(i)])
    add("Targets", outputs, lambda i: [working.given(i)])
    for depth in depths:
        if depth == DOTS:
            sections.append(skipped)
            continue
        layer = layers[depth]
        softmax = any(plan.activations[i] == "softmax" for i in layer)
        names = {text.activation(a): a for a in (plan.activations[i] for i in layer) if a.built_in}
        kind = f" ({', '.join(names)})" if names else ""
        add(f"Net inputs of {of(layer)}", layer, working.net_input)
        first = working.softmax_denominator() if softmax else ()
        add(f"Activations of {of(layer)}{kind}", layer, working.activation, first)
    if slots is None:
        sections.append(Section("Error", lines=[working.error()]))

    backpropagate, first = working.rule.teaching.backpropagate, working.coupling
    for depth in reversed(depths):
        if depth == DOTS:
            sections.append(skipped)
            continue
        layer = [i for i in layers[depth] if backpropagate or plan.roles[i] == "output"]
        if layer:
            softmax = any(plan.activations[i] == "softmax" for i in layer)
            add(f"Deltas of {of(layer)}", layer, working.deltas, first if softmax else ())
    if backpropagate:
        wanted = [i for i in inputs if i in asked]
        add("Deltas of the inputs, which no weight needs", wanted, working.deltas)

    weights = [slot for slot in weights_backwards(plan) if slots is None or slot in slots]
    add("Corrections", weights, working.correction)
    add("New weights", weights, working.update)
    return sections
