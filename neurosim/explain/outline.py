"""The sections of a worked solution: its lines of working, in the textbook's order."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from neurosim.drawing import text
from neurosim.drawing.selection import DOTS, elided, neurons_at
from neurosim.explain.lines import Line
from neurosim.explain.sections import Section
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.model.plan import Link, Links, Plan

GIVEN = ("Inputs", "Targets")  # the sections that belong to the question

T = TypeVar("T")


def weights_backwards(plan: Plan) -> Links:
    """In the textbook's order: from the outputs back, and each neuron's bias first. Of those that
    are tied, there is only the first."""
    links = plan.links[plan.links.receivers >= len(plan.inputs)]
    age = np.argsort(plan.declared)
    links = links[np.lexsort((age[links.receivers], -plan.depths[links.receivers]))]
    if plan.has_ties:
        return links[np.sort(np.unique(links.parameters, return_index=True)[1])]
    return links


class Outline:
    """For some `links` and the neurons at their ends, or for the whole network.

    No weight needs an input's delta, so that is worked out only for the inputs that are `asked`.
    """

    def __init__(
        self, working: Working, links: set[Link] | None = None, asked: Sequence[int] = ()
    ) -> None:
        self.working, self.updating = working, Updating(working)
        self.step, self.plan, self.learning = working.step, working.plan, working.learning
        self.links, self.most = links, working.of.most_terms
        chosen = range(self.plan.size) if links is None else neurons_at(links)
        self.neurons = [i for i in self.plan.declared if i in chosen]
        self.inputs = [i for i in self.neurons if i in self.plan.inputs]
        self.asked = [i for i in self.inputs if i in asked or self.learning.only_measures]
        stages: dict[tuple[int, int], list[int]] = {}  # by step, and then by layer
        for i in self.neurons:
            if i in self.plan.computing:
                step = (self.plan.steps[i] or 0) if self.plan.is_unrolled else 0
                stages.setdefault((step, self.plan.depths[i]), []).append(i)
        self.stages = stages
        self._sections: list[Section] = []

    def sections(self, with_weights: bool = True) -> list[Section]:
        self._forward()
        if self.step.purpose != "forward":
            self._backward()
        if with_weights and self.step.purpose != "forward" and not self.learning.only_measures:
            self._update()
        return [section for section in self._sections if section.lines or section.prose]

    def _forward(self) -> None:
        working, plan = self.working, self.plan
        self._add(GIVEN[0], self.for_neurons(self.inputs, working.given))
        if self.learning.needs_targets:
            outputs = [i for i in self.neurons if working.of.has_target(i)]
            self._add(GIVEN[1], self.for_neurons(outputs, working.given))
        self._by_stage(sorted(self.stages), self._fire)
        if self.links is None and self.learning.needs_targets:
            title = "Error" if self.learning.loss is None else "Loss"
            self._add(title, self.for_all(working.losses(), plan.outputs))

    def _fire(self, layer: list[int]) -> None:
        working, activations = self.working, [self.plan.activations[i] for i in layer]
        names = dict.fromkeys(text.activation(each) for each in activations if each.built_in)
        self._add(f"Net inputs of {self._name(layer)}", self.for_neurons(layer, working.net_input))
        shared = self.for_all(working.shared_by_activations(self._a_joint_one(layer)), layer)
        title = f"Activations of {self._name(layer)}" + (f" ({', '.join(names)})" if names else "")
        self._add(title, shared + self.for_neurons(layer, working.activation))

    def _backward(self) -> None:
        """Time is gone through backwards, but a batch's patterns keep their order."""
        working, turn = self.working, 1 if self.step.is_batch else -1
        self._by_stage(sorted(self.stages, key=lambda key: (turn * key[0], -key[1])), self._deltas)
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
            shared = self.for_all(self.working.shared_by_deltas(self._a_joint_one(layer)), layer)
            lines = shared + self.for_neurons(layer, self.working.deltas)
            self._add(f"Deltas of {self._name(layer)}", lines)

    def _update(self) -> None:
        updating, weights = self.updating, weights_backwards(self.plan)
        if self.links is not None:
            weights = weights[np.isin(weights.parameters, [each.parameter for each in self.links])]
        if self.step.purpose == "update":
            weights = weights[~self.step.before.state.frozen[weights.parameters]]
        silent = [link.parameter for link in weights[weights.is_bias] if not updating.learns(link)]
        weights = weights[~np.isin(weights.parameters, silent)]
        if self.step.purpose == "gradients":
            self._add("Gradients", self.for_weights(weights, updating.gradient))
            return
        title = "Gradients" if self.working.of.by_gradients else "Corrections"
        self._add(title, self.for_weights(weights, updating.change))
        self._add("New weights", self.for_weights(weights, updating.update))

    # One line after another. In matrix form, these three stack them instead.

    def for_neurons(
        self, neurons: list[int], lines: Callable[[int], list[Line]]
    ) -> list[Line | str]:
        return self._each(neurons, lines)

    def for_weights(self, links: Links, lines: Callable[[Link], list[Line]]) -> list[Line | str]:
        return self._each(links, lines)

    def for_all(self, lines: list[Line], outputs: list[int]) -> list[Line | str]:
        return self._each(lines, lambda line: [line])

    def _each(self, items: Sequence[T], lines: Callable[[T], list[Line]]) -> list[Line | str]:
        found: list[Line | str] = []
        for place in elided(len(items), self.most):
            found += [f"{len(items) - 5:,} more"] if place == DOTS else lines(items[place])
        return found

    def _add(self, title: str, lines: list[Line | str]) -> None:
        self._sections.append(Section(title, lines=lines))

    def _by_stage(self, order: list[tuple[int, int]], work: Callable[[list[int]], None]) -> None:
        for place in elided(len(order), self.most):
            if place == DOTS:
                title = f"{len(order) - 5:,} more layers"
                self._sections.append(Section(title, [["These are worked in the same way."]]))
            else:
                work(self.stages[order[place]])

    def _a_joint_one(self, layer: list[int]) -> int:
        """Or any, if there is none."""
        return max(layer, key=lambda i: self.plan.activations[i].is_joint)

    def _name(self, layer: list[int]) -> str:
        plan, first = self.plan, layer[0]
        roles, depth = {plan.roles[i] for i in layer}, plan.depths[first]
        when = f" at step {plan.steps[first]}" if plan.is_unrolled else ""
        when = f" for pattern {plan.steps[first]}" if self.step.is_batch else when
        if roles == {"hidden"} and len(plan.layers) == 3:
            return f"the hidden layer{when}"
        if roles == {"output"} and depth == len(plan.layers) - 1:
            return f"the outputs{when}"
        counts_the_inputs = "<layer>" in self.working.of.notation.signal
        return f"layer {depth + counts_the_inputs}{when}"
