"""The sections of a worked solution: its lines of working, in the textbook's order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from neurosim.drawing import text
from neurosim.drawing.selection import DOTS, elided, neurons_at
from neurosim.explain.lines import Line
from neurosim.explain.sections import Section
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.model.plan import Link, Links, Plan
from neurosim.symbols import first_of_each_parameter

INPUTS = "Inputs"
TARGETS = "Targets"
GIVEN = (INPUTS, TARGETS)  # the sections that belong to the question

T = TypeVar("T")


class Stage(NamedTuple):
    """A layer, at one step of time or for one pattern of a batch."""

    step: int
    depth: int


def weights_backwards(plan: Plan) -> Links:
    """In the textbook's order: from the outputs back, and each neuron's bias first. Of those that
    are tied, there is only the first."""
    links = plan.links[plan.links.receivers >= len(plan.inputs)]
    age = np.argsort(plan.declared)
    links = links[np.lexsort((age[links.receivers], -plan.depths[links.receivers]))]
    if plan.has_ties:
        return first_of_each_parameter(links)
    return links


class Outline:
    """For some `links` and the neurons at their ends, or for the whole network.

    No weight needs an input's delta, so that is worked out only for the inputs that are `asked`.
    """

    def __init__(
        self, working: Working, links: set[Link] | None = None, asked: Sequence[int] = ()
    ) -> None:
        self.working = working
        self.updating = Updating(working)
        self.of = working.of
        self.step = working.step
        self.plan = working.plan
        self.learning = working.learning
        self.links = links
        chosen = range(self.plan.size) if links is None else neurons_at(links)
        self.neurons = [i for i in self.plan.declared if i in chosen]
        self.inputs = [i for i in self.neurons if i in self.plan.inputs]
        self.asked = [i for i in self.inputs if i in asked or self.learning.only_measures]
        self.stages: dict[Stage, list[int]] = {}
        for i in self.neurons:
            if i in self.plan.computing:
                step = self.plan.steps[i] if self.plan.is_unrolled else None
                self.stages.setdefault(Stage(step or 0, self.plan.depths[i]), []).append(i)
        self._sections: list[Section] = []

    def sections(self, with_weights: bool = True) -> list[Section]:
        self._forward()
        if self.step.purpose != "forward":
            self._backward()
            if with_weights and not self.learning.only_measures:
                self._update()
        return [section for section in self._sections if section.lines or section.prose]

    def _forward(self) -> None:
        working = self.working
        self._add(INPUTS, self.for_neurons(self.inputs, working.given))
        if self.learning.needs_targets:
            outputs = [i for i in self.neurons if working.of.has_target(i)]
            self._add(TARGETS, self.for_neurons(outputs, working.given))
        self._by_stage(sorted(self.stages), self._fire)
        if self.links is None and self.learning.needs_targets:
            title = "Error" if self.learning.loss is None else "Loss"
            self._add(title, self.for_all(working.losses()))

    def _fire(self, layer: list[int]) -> None:
        working = self.working
        activations = [self.plan.activations[i] for i in layer]
        names = dict.fromkeys(text.activation(each) for each in activations if each.built_in)
        self._add(f"Net inputs of {self._name(layer)}", self.for_neurons(layer, working.net_input))
        shared = self.for_all(working.shared_by_activations(self._a_joint_one(layer)))
        title = f"Activations of {self._name(layer)}" + (f" ({', '.join(names)})" if names else "")
        self._add(title, shared + self.for_neurons(layer, working.activation))

    def _backward(self) -> None:
        """Time is gone through backwards, but a batch's patterns keep their order."""
        working = self.working
        if self.step.is_batch:
            order = sorted(self.stages, key=lambda stage: (stage.step, -stage.depth))
        else:
            order = sorted(self.stages, reverse=True)
        self._by_stage(order, self._deltas)
        if self.learning.backpropagates:
            why = "" if self.learning.only_measures else ", which no weight needs"
            self._add(f"Deltas of the inputs{why}", self.for_neurons(self.asked, working.deltas))
        if self.learning.asks_how_far:
            outputs = [i for i in self.neurons if self.plan.roles[i] == "output"]
            lines = self.for_neurons(outputs, lambda i: working.enter(Line(working.of.delta(i))))
            self._add("Steps from the winner", lines)

    def _deltas(self, layer: list[int]) -> None:
        layer = [i for i in layer if self.learning.gives_a_delta_to(self.plan.roles[i])]
        if layer:
            shared = self.for_all(self.working.shared_by_deltas(self._a_joint_one(layer)))
            lines = shared + self.for_neurons(layer, self.working.deltas)
            self._add(f"Deltas of {self._name(layer)}", lines)

    def _update(self) -> None:
        updating = self.updating
        weights = weights_backwards(self.plan)
        if self.links is not None:
            weights = weights[np.isin(weights.parameters, [each.parameter for each in self.links])]
        if self.step.purpose == "update":
            weights = weights[~self.step.before.state.frozen[weights.parameters]]
        silent = [link.parameter for link in weights[weights.is_bias] if not updating.learns(link)]
        weights = weights[~np.isin(weights.parameters, silent)]
        if self.step.purpose == "gradients":
            self._add("Gradients", self.for_weights(weights, updating.gradient))
            return
        title = "Gradients" if self.of.by_gradients else "Corrections"
        self._add(title, self.for_weights(weights, updating.change))
        self._add("New weights", self.for_weights(weights, updating.update))

    # One line after another. In matrix form, these three stack them instead.

    def for_neurons(
        self, neurons: list[int], lines: Callable[[int], list[Line]]
    ) -> list[Line | str]:
        return self._each(neurons, lines)

    def for_weights(self, links: Links, lines: Callable[[Link], list[Line]]) -> list[Line | str]:
        return self._each(links, lines)

    def for_all(self, lines: list[Line]) -> list[Line | str]:
        return self._each(lines, lambda line: [line])

    def _each(self, items: Sequence[T], lines: Callable[[T], list[Line]]) -> list[Line | str]:
        found: list[Line | str] = []
        places = elided(len(items), self.of.most_terms)
        for place in places:
            if place == DOTS:
                found.append(f"{_left_out(len(items), places):,} more")
            else:
                found += lines(items[place])
        return found

    def _add(self, title: str, lines: list[Line | str]) -> None:
        self._sections.append(Section(title, lines=lines))

    def _by_stage(self, order: list[Stage], work: Callable[[list[int]], None]) -> None:
        places = elided(len(order), self.of.most_terms)
        for place in places:
            if place == DOTS:
                title = f"{_left_out(len(order), places):,} more layers"
                self._sections.append(Section(title, [["These are worked in the same way."]]))
            else:
                work(self.stages[order[place]])

    def _a_joint_one(self, layer: list[int]) -> int:
        """Or any, if there is none."""
        return max(layer, key=lambda i: self.plan.activations[i].is_joint)

    def _name(self, layer: list[int]) -> str:
        plan = self.plan
        roles = {plan.roles[i] for i in layer}
        depth = plan.depths[layer[0]]
        when = self._when(layer[0])
        if roles == {"hidden"} and len(plan.layers) == 3:
            return f"the hidden layer{when}"
        if roles == {"output"} and depth == len(plan.layers) - 1:
            return f"the outputs{when}"
        counts_the_inputs = "<layer>" in self.of.notation.signal
        return f"layer {depth + 1 if counts_the_inputs else depth}{when}"

    def _when(self, i: int) -> str:
        if self.step.is_batch:
            return f" for pattern {self.plan.steps[i]}"
        return f" at step {self.plan.steps[i]}" if self.plan.is_unrolled else ""


def _left_out(count: int, places: list[int]) -> int:
    shown = [place for place in places if place != DOTS]
    return count - len(shown)
