"""Each number of a step, with the symbol by which the working shows it."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

from neurosim.drawing.selection import DOTS, elided
from neurosim.explain.sheets import Sheet
from neurosim.explain.terms import Quantity, Term, abridged, as_term, total
from neurosim.formulas.activations import TIE
from neurosim.formulas.rule import symbols_of
from neurosim.model.plan import Link
from neurosim.notation.notation import filled
from neurosim.notation.runs import Runs, of_name, plain
from neurosim.symbols import Symbols
from neurosim.training.step import Step

T = TypeVar("T")


PAPER_PLACES = 12  # decimals, past which a float's error is no part of a sum done on paper


class Quantities:
    """Its instances are called `of`, so that `of.delta(i)` reads as "the delta of neuron i".

    Attributes:
        most_terms: Past so many, the middle of a sum or a section is left out.
        on_paper: Whether the outputs are steps. Then 0.3 - 0.1 - 0.2 is 0, as it is by hand.
        delta_sign: -1 if the notation's delta is minus the engines'.
        by_gradients: Whether a weight's working goes by ∂L/∂w, and not by its correction.
    """

    def __init__(
        self, step: Step, symbols: Symbols, sheet: Sheet, most_terms: float = math.inf
    ) -> None:
        self.step = step
        self.plan = step.before.plan
        self.learning = step.learning
        self.symbols = symbols
        self.notation = symbols.notation
        self.sheet = sheet
        self.most_terms = most_terms
        self.on_paper = all(each.levels for each in self.plan.distinct_output_activations)
        self.delta_sign = symbols.sign_of_delta(self.learning.descends)
        wants_gradients = self.notation.gradients or step.purpose == "gradients"
        self.by_gradients = self.learning.descends and wants_gradients

    def quantity(
        self, runs: Runs, value: float, *key: Hashable, sign: int = 1, is_given: bool = False
    ) -> Quantity:
        """From the engine's value, unless the sheet has one of its own."""
        value = round(float(value), PAPER_PLACES) if self.on_paper else float(value)
        signed = sign * value + 0.0  # never -0.0
        return self.sheet.recall(Quantity(runs, signed, key, sign=sign, is_given=is_given))

    def has_target(self, i: int) -> bool:
        if self.learning.only_measures:  # all of them count
            return self.plan.roles[i] == "output"
        return self.plan.names[i] in self.step.target

    # Of a neuron

    def signal(self, i: int) -> Quantity:
        runs = self.symbols.of("signal", i)
        value = self.step.output[self.plan.names[i]]
        return self.quantity(runs, value, "output", i, is_given=i in self.plan.inputs)

    def net(self, i: int) -> Quantity:
        net = self.step.net_input[self.plan.names[i]]
        on_threshold = self.plan.activations[i].levels and abs(net) <= TIE.value
        return self.quantity(self.symbols.of("net", i), 0 if on_threshold else net, "net_input", i)

    def target(self, i: int) -> Quantity:
        target = self.step.target.get(self.plan.names[i], 0.0)
        return self.quantity(self.symbols.of("target", i), target, "target", i, is_given=True)

    def delta(self, i: int) -> Quantity:
        value = self.step.delta[self.plan.names[i]] or 0.0
        if self.learning.asks_how_far:
            return self.quantity(self.symbols.marked("d", i), value, "delta", i)
        return self.quantity(self.symbols.of("delta", i), value, "delta", i, sign=self.delta_sign)

    def delta_input(self, i: int) -> Quantity:
        runs = self.symbols.of("delta_input", i)
        value = self.step.delta_input[self.plan.names[i]]
        return self.quantity(runs, value, "delta_input", i, sign=self.delta_sign)

    # Of a weight or a bias

    def of_weight(self, runs: Runs, value: float, what: str, link: Link) -> Quantity:
        sign = self.symbols.sign_of_weight(link)
        is_given = what == "weight" or what.startswith("old ")
        return self.quantity(runs, value, what, link.parameter, sign=sign, is_given=is_given)

    def weight(self, link: Link) -> Quantity:
        runs = self.symbols.weight(link)
        return self.of_weight(runs, self.step.before.value(link), "weight", link)

    def change(self, link: Link) -> Quantity:
        runs = (*plain("Δ"), *self.symbols.weight(link))
        return self.of_weight(runs, self.step.changes[link.parameter], "change", link)

    def new_weight(self, link: Link) -> Quantity:
        runs = (*self.symbols.weight(link), *filled(self.notation.new, {}))
        return self.of_weight(runs, self.step.after.values[link.parameter], "new_weight", link)

    def slope_of_loss(self, link: Link) -> Quantity:
        """∂L/∂w, which is minus the correction."""
        runs = (*plain("∂"), *self.loss_symbol)
        sign = -self.symbols.sign_of_weight(link)
        value = self.step.corrections[link.parameter]
        found = self.quantity(runs, value, "gradient", link.parameter, sign=sign)
        return replace(found, by=(*plain("∂"), *self.symbols.weight(link)))

    def correction(self, link: Link) -> Quantity:
        """g, from which the rule makes the change."""
        runs = (*of_name("g"), *self.symbols.as_index(link))
        value = self.step.corrections[link.parameter]
        return self.quantity(runs, value, "correction", link.parameter)

    def old_memory(self, name: str, link: Link) -> Quantity:
        """Something that the rule remembered of it before the step."""
        runs = (*of_name(name), *self.symbols.as_index(link), *plain("(old)"))
        value = self.step.before.state.memory[name][link.parameter]
        return self.quantity(runs, value, "memory", name, "old", link.parameter, is_given=True)

    def new_memory(self, name: str, link: Link) -> Quantity:
        note = "kept" if name == "g" else ""  # to tell it from the correction
        runs = (*of_name(name), *self.symbols.as_index(link), *plain(f"({note})" if note else ""))
        value = self.step.after.memory[name][link.parameter]
        return self.quantity(runs, value, "memory", name, note, link.parameter)

    # Others

    @property
    def has_biases(self) -> bool:
        return not all(self.step.before.is_absent(self.plan.biases[i]) for i in self.plan.computing)

    @property
    def loss_symbol(self) -> Runs:
        return filled(self.notation.loss, {})

    def setting(self, name: str, value: float) -> Quantity:
        """One of the rule's settings, by its symbol if it has one, and else by its name."""
        if name == "learning_rate":
            runs = filled(self.notation.rate, {})
        else:
            runs = of_name(symbols_of(self.learning.rule).get(name, name))
        return self.sheet.recall(Quantity(runs, value, is_given=True))

    def sum_of(self, items: Sequence[T], term: Callable[[T], Term]) -> list[Term]:
        """A term for each item. If there are too many, one stands for the middle ones."""
        terms: list[Term] = []
        places = elided(len(items), self.most_terms)
        for place in places:
            if place == DOTS:
                rest = [term(item) for n, item in enumerate(items) if n not in places]
                terms.append(abridged(plain(f"Σ({len(rest)} more)"), total(rest)))
            else:
                terms.append(term(items[place]))
        return terms

    def averaged(self, term: Term) -> Term:
        """Over the patterns, if the step takes the mean of a batch."""
        return term / as_term(self.step.divisor) if self.step.divisor > 1 else term
