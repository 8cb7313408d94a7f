"""The worked solution of a step: its lines of working, in the textbook's order."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.selection import DOTS, elided, links_of, neurons_at
from neurosim.errors import TooLargeError
from neurosim.explain.document import Document, Name, Prose, Section
from neurosim.explain.terms import Line, Quantity
from neurosim.explain.working import Working
from neurosim.formulas.rule import Rule, name_of, settings_of
from neurosim.formulas.rules import is_built_in
from neurosim.model.plan import Link, Links, Plan
from neurosim.training.step import Step

WHOLE = 100  # connections, up to which nothing is left out
MOST = 8  # lines of a section, or terms of a sum, in a larger network
MAX_CONNECTIONS = 5_000

T = TypeVar("T")


def rule_name(rule: Rule) -> str:
    return rule.title if is_built_in(rule) and rule.title else name_of(rule)


def weights_backwards(plan: Plan) -> Links:
    """In the textbook's order: from the outputs back, and each neuron's bias first."""
    links = plan.links[plan.links.receivers >= len(plan.inputs)]
    age = np.argsort(plan.declared)
    return links[np.lexsort((age[links.receivers], -plan.depths[links.receivers]))]


def _settings(working: Working) -> Prose:
    """Those that the rule's formulas use, such as: Learning rate α = 0.5, momentum μ = 0.9."""
    learning, parts = working.learning, list[str | Name | Quantity]()
    formulas = [learning.correction, learning.change]
    formulas += learning.output_deltas(working.plan.output_activations)
    used = {name for formula in formulas for name in formula.shape.settings}
    for name, value in settings_of(learning.rule).items():
        if name in used:
            symbol = working.setting(name, float(value))
            spelt_out = unicodedata.name(symbol.letter[0], "?").split()[-1].lower()
            needs_words = symbol.letter != name and not name.startswith(spelt_out)
            words = name.replace("_", " ") + " " if needs_words else ""
            parts += [f", {words}" if parts else words.capitalize(), symbol]
            parts.append(" = " + text.significant(symbol.value, 12))
    if loss := learning.loss:
        parts.append("; the loss is " if parts else "The loss is ")
        usual = {"squared": "E/2", "cross_entropy": "cross-entropy"}
        parts.append(usual[loss.name] if loss.built_in and loss in usual else Name(loss.name))
    return [*parts, ". "] if parts else []


def introduction(working: Working, neurons: Sequence[int]) -> list[Prose]:
    """The rule's settings, the notation, and what the symbols of these neurons stand for."""
    plan, settings = working.plan, _settings(working)
    first = "sender" if working.symbols.sender_first else "receiver"
    prose = [[*settings, f"A weight's first index is its {first}'s, and index 0 is the bias."]]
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
    elide = len(plan.connections) > WHOLE or plan.size > WHOLE if elide is None else elide
    most = MOST if elide else math.inf
    neurons, links = set(range(plan.size)), None
    size = len(plan.connections) + plan.size
    if about is not None:
        links = links_of(plan, about)
        neurons = neurons_at(links)
        size = sum(len(plan.incoming(i)) + int(plan.fan_out[i]) for i in neurons)
    if size > MAX_CONNECTIONS and not elide:
        raise TooLargeError(
            f"a solution of {size:,} weights is past the limit of {MAX_CONNECTIONS:,}: "
            "leave elide out, or ask about one neuron or connection, as in about='Y1'"
        )
    working = Working(step, notation, most)
    asked = {link.receiver for link in links or () if link.is_bias}
    sections = outline(working, neurons, links, most, asked)
    shown = {line.subject for s in sections for line in s.lines if isinstance(line, Line)}
    named = [i for i in plan.declared if i in neurons and (not elide or working.signal(i) in shown)]
    sections.insert(0, Section("", introduction(working, named)))
    return Document(f"One step of {rule_name(step.rule)}", sections, digits)


def outline(
    working: Working, neurons: set[int], links: set[Link] | None, most: float, asked: set[int]
) -> list[Section]:
    """The sections for these neurons and weights (None for all), with `most` items in each.

    An input's delta is worked out only if that input is among those `asked` about.
    """
    plan, sections = working.plan, list[Section]()

    def add(
        title: str, items: Sequence[T], lines: Callable[[T], list[Line]], first: Sequence[Line] = ()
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
    if working.learning.needs_targets:
        add("Targets", outputs, lambda i: [working.given(i)])
    for depth in depths:
        if depth == DOTS:
            sections.append(skipped)
            continue
        layer = layers[depth]
        joint = any(plan.activations[i].is_joint for i in layer)
        names = {text.activation(a): a for a in (plan.activations[i] for i in layer) if a.built_in}
        kind = f" ({', '.join(names)})" if names else ""
        add(f"Net inputs of {of(layer)}", layer, working.net_input)
        first = working.shared_by_activations() if joint else []
        add(f"Activations of {of(layer)}{kind}", layer, working.activation, first)
    if links is None and working.learning.needs_targets:
        sections.append(Section("Error", lines=[*working.errors()]))

    for depth in reversed(depths):
        if depth == DOTS:
            sections.append(skipped)
            continue
        layer = [i for i in layers[depth] if working.learning.gives_a_delta_to(plan.roles[i])]
        if layer:
            joint = any(plan.activations[i].is_joint for i in layer)
            first = working.shared_by_deltas() if joint else []
            add(f"Deltas of {of(layer)}", layer, working.deltas, first)
    if working.learning.backpropagates:
        wanted = [i for i in inputs if i in asked]
        add("Deltas of the inputs, which no weight needs", wanted, working.deltas)

    weights: Sequence[Link] = weights_backwards(plan)
    if links is not None:
        weights = [link for link in weights if link in links]
    add("Corrections", weights, working.correction)
    add("New weights", weights, working.update)
    return sections
