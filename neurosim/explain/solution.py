"""The worked solution of a step: its lines of working, in the textbook's order."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.selection import DOTS, elided, links_in_step, neurons_at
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


def title_of(step: Step) -> str:
    if step.learning.only_measures:
        return "The gradient of a computation graph"
    return f"One step of {rule_name(step.rule)}"


def weights_backwards(plan: Plan) -> Links:
    """In the textbook's order: from the outputs back, and each neuron's bias first. Of those that
    are tied, there is only the first."""
    links = plan.links[plan.links.receivers >= len(plan.inputs)]
    age = np.argsort(plan.declared)
    links = links[np.lexsort((age[links.receivers], -plan.depths[links.receivers]))]
    return (
        links[np.sort(np.unique(links.parameters, return_index=True)[1])]
        if plan.has_ties
        else links
    )


def settings_in_use(working: Working) -> Prose:
    """Those that the rule's formulas use, such as: Learning rate α = 0.5, momentum μ = 0.9."""
    learning, parts = working.learning, list[str | Name | Quantity]()
    formulas = [learning.correction, learning.change]
    formulas += learning.output_deltas(working.plan.output_kinds)
    used = {name for formula in formulas for name in formula.shape.settings}
    for name, value in settings_of(learning.rule).items():
        if name in used:
            symbol = working.setting(name, float(value))
            spelt_out = unicodedata.name(symbol.letter[0], "?").split()[-1].lower()
            needs_words = symbol.letter != name and not name.startswith(spelt_out)
            words = name.replace("_", " ") + " " if needs_words else ""
            parts += [f", {words}" if parts else words.capitalize(), symbol]
            parts.append(" = " + text.significant(symbol.value, 12))
    if learning.only_measures:
        return ["f is the sum of the outputs, and each δ is the derivative of f by a net input. "]
    if loss := learning.loss:
        parts.append("; the loss is " if parts else "The loss is ")
        usual = {"squared": "E/2", "cross_entropy": "cross-entropy"}
        parts.append(usual[loss.name] if loss.built_in and loss in usual else Name(loss.name))
    return [*parts, ". "] if parts else []


def introduction(working: Working, neurons: Sequence[int]) -> list[Prose]:
    """The rule's settings, the notation, and what the symbols of these neurons stand for."""
    plan, settings = working.plan, settings_in_use(working)
    first = "sender" if working.symbols.sender_first else "receiver"
    prose = [[*settings, f"A weight's first index is its {first}'s, and index 0 is the bias."]]
    if plan.is_unrolled:
        prose[0].append(" A number in brackets is a step of time.")
    meanings: Prose = []
    for name, i in {working.symbols.names[i]: i for i in neurons}.items():
        signal = replace(working.signal(i), note="")
        own = not plan.activations[i].built_in
        if name.lower() != signal.symbol("text") or own:
            meanings += ["; " if meanings else "Here ", signal, " is ", Name(name)]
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
        links = links_in_step(step, about)
        neurons = neurons_at(links)
        size = sum(len(plan.incoming(i)) + int(plan.fan_out[i]) for i in neurons)
    if size > MAX_CONNECTIONS and not elide:
        raise TooLargeError(
            f"a solution of {size:,} weights is past the limit of {MAX_CONNECTIONS:,}: "
            "leave elide out, or ask about one neuron or connection, as in about='Y1'"
        )
    working = Working(step, notation, most)
    asked = {link.receiver for link in links or () if link.is_bias}
    if step.learning.only_measures:
        asked |= set(plan.inputs)
    sections = outline(working, neurons, links, most, asked)
    shown = {line.subject for s in sections for line in s.lines if isinstance(line, Line)}
    named = [i for i in plan.declared if i in neurons and (not elide or working.signal(i) in shown)]
    sections.insert(0, Section("", introduction(working, named)))
    return Document(title_of(step), sections, digits)


def _a_joint_one(plan: Plan, layer: list[int]) -> int:
    """Or any, if there is none."""
    return max(layer, key=lambda i: plan.activations[i].is_joint)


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
        roles, depth = {plan.roles[i] for i in layer}, plan.depths[layer[0]]
        when = f" at step {plan.steps[layer[0]]}" if plan.is_unrolled else ""
        if roles == {"hidden"} and len(plan.layers) == 3:
            return f"the hidden layer{when}"
        last = roles == {"output"} and depth == len(plan.layers) - 1
        return f"the outputs{when}" if last else f"layer {depth}{when}"

    inputs = [i for i in plan.declared if i in neurons and i in plan.inputs]
    stages: dict[tuple[int, int], list[int]] = {}  # by step, and then by layer
    for i in plan.declared:
        if i in neurons and i in plan.computing:
            step = (plan.steps[i] or 0) if plan.is_unrolled else 0
            stages.setdefault((step, plan.depths[i]), []).append(i)
    layers = [stages[key] for key in sorted(stages)]
    depths = elided(len(layers), most)
    skipped = Section(f"{len(layers) - 5:,} more layers", [["These are worked in the same way."]])
    outputs = [i for i in plan.outputs if i in neurons and working.has_target(i)]

    add("Inputs", inputs, lambda i: [working.given(i)])
    if working.learning.needs_targets:
        add("Targets", outputs, lambda i: [working.given(i)])
    for depth in depths:
        if depth == DOTS:
            sections.append(skipped)
            continue
        layer = layers[depth]
        names = {text.activation(a): a for a in (plan.activations[i] for i in layer) if a.built_in}
        kind = f" ({', '.join(names)})" if names else ""
        add(f"Net inputs of {of(layer)}", layer, working.net_input)
        first = working.shared_by_activations(_a_joint_one(plan, layer))
        add(f"Activations of {of(layer)}{kind}", layer, working.activation, first)
    if links is None and working.learning.needs_targets:
        sections.append(Section("Error", lines=[*working.errors()]))

    for depth in reversed(depths):
        if depth == DOTS:
            sections.append(skipped)
            continue
        layer = [i for i in layers[depth] if working.learning.gives_a_delta_to(plan.roles[i])]
        if layer:
            first = working.shared_by_deltas(_a_joint_one(plan, layer))
            add(f"Deltas of {of(layer)}", layer, working.deltas, first)
    if working.learning.backpropagates:
        wanted = [i for i in inputs if i in asked]
        why = "" if working.learning.only_measures else ", which no weight needs"
        add(f"Deltas of the inputs{why}", wanted, working.deltas)
    if working.learning.asks_how_far:
        shown = [i for i in plan.outputs if i in neurons]
        add("Steps from the winner", shown, lambda i: [Line(working.delta(i))])
    if working.learning.only_measures:
        return sections

    weights: Sequence[Link] = weights_backwards(plan)
    if links is not None:
        parameters = {link.parameter for link in links if link.receiver in plan.computing}
        weights = [link for link in weights if link.parameter in parameters]
    add("Corrections", weights, working.correction)
    add("New weights", weights, working.update)
    return sections
