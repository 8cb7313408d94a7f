"""Each number of a step, with the symbol by which the working shows it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

from neurosim.drawing.selection import DOTS, elided
from neurosim.explain.sheets import Sheet
from neurosim.explain.terms import Quantity, Term, abridged, total
from neurosim.formulas.activations import TIE
from neurosim.formulas.rule import symbols_of
from neurosim.model.plan import Link
from neurosim.notation.notation import filled
from neurosim.notation.runs import Runs, at_level, of_name, plain
from neurosim.symbols import Symbols
from neurosim.training.step import Step

T = TypeVar("T")


class Quantities:
    def __init__(self, step: Step, symbols: Symbols, sheet: Sheet, most_terms: float) -> None:
        self.step, self.plan, self.learning = step, step.before.plan, step.learning
        self.symbols, self.notation = symbols, symbols.notation
        self.sheet, self.most_terms = sheet, most_terms
        self.on_paper = all(each.levels for each in self.plan.distinct_output_activations)
        self.delta_sign = symbols.sign_of_delta(self.learning.descends)
        self.by_gradients = self.learning.descends and (
            self.notation.gradients or step.purpose == "gradients"
        )

    def quantity(
        self, runs: Runs, value: float, *key: Hashable, sign: int = 1, is_given: bool = False
    ) -> Quantity:
        """From the engine's value. A perceptron is worked as on paper: 0.3 - 0.1 - 0.2 is 0."""
        value = round(float(value), 12) if self.on_paper else float(value)
        return self.sheet.recall(Quantity(runs, sign * value + 0.0, key, sign, is_given))

    def has_target(self, i: int) -> bool:
        if self.learning.only_measures:  # all of them count
            return self.plan.roles[i] == "output"
        return self.plan.names[i] in self.step.target

    # Of a neuron

    def signal(self, i: int) -> Quantity:
        value, runs = self.step.output[self.plan.names[i]], self.symbols.of("signal", i)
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
        runs, value = self.symbols.of("delta_input", i), self.step.delta_input[self.plan.names[i]]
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
        runs, sign = (*plain("∂"), *self.loss_symbol), -self.symbols.sign_of_weight(link)
        value = self.step.corrections[link.parameter]
        found = self.quantity(runs, value, "gradient", link.parameter, sign=sign)
        return replace(found, by=(*plain("∂"), *self.symbols.weight(link)))

    def about_weight(self, name: str, value: float, link: Link, note: str = "") -> Quantity:
        """Its correction g, or something that the rule remembers of it."""
        runs = (*of_name(name), *self.symbols.as_index(link), *plain(f"({note})" if note else ""))
        key = ("correction",) if (name, note) == ("g", "") else ("memory", name, note)
        return self.quantity(runs, value, *key, link.parameter, is_given=note == "old")

    def is_absent(self, bias: Link) -> bool:
        return self.step.before.is_frozen(bias) and not self.step.before.value(bias)

    # Others

    @property
    def has_biases(self) -> bool:
        return not all(self.is_absent(self.plan.biases[i]) for i in self.plan.computing)

    @property
    def loss_symbol(self) -> Runs:
        return filled(self.notation.loss, {})

    def setting(self, name: str, value: float) -> Quantity:
        """One of the rule's settings, by its symbol if it has one, and else by its name."""
        runs = of_name(symbols_of(self.learning.rule).get(name, name))
        runs = filled(self.notation.rate, {}) if name == "learning_rate" else runs
        return self.sheet.recall(Quantity(runs, value, is_given=True))

    def sum_of(self, items: Sequence[T], term: Callable[[T], Term]) -> list[Term]:
        """A term for each item. If there are too many, one stands for the middle ones."""
        terms: list[Term] = []
        for place in elided(len(items), self.most_terms):
            if place == DOTS:
                runs = plain(f"Σ({len(items) - 5} more)")
                terms.append(abridged(runs, total([term(item) for item in items[3:-2]])))
            else:
                terms.append(term(items[place]))
        return terms


def subscripted(letter: str, index: str) -> Runs:
    return (*of_name(letter), *at_level(plain(index), "sub"))
