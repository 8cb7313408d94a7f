"""Each number of a step, with the symbol by which the working shows it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from neurosim.drawing.selection import DOTS, elided
from neurosim.drawing.symbols import Symbols
from neurosim.explain.terms import Quantity, Term
from neurosim.formulas.activations import TIE
from neurosim.formulas.rule import symbols_of
from neurosim.model.plan import Link
from neurosim.training.step import Step

T = TypeVar("T")


class Quantities:
    def __init__(self, step: Step, notation: str | None, most_terms: float) -> None:
        self.step, self.plan, self.learning = step, step.before.plan, step.learning
        self.symbols, self.most_terms = Symbols(self.plan, notation), most_terms
        self.on_paper = all(each.levels for each in self.plan.distinct_output_activations)

    def quantity(self, letter: str, index: str, value: float, note: str = "") -> Quantity:
        """A perceptron is worked as on paper, where 0.3 - 0.1 - 0.2 is 0."""
        value = round(float(value), 12) if self.on_paper else float(value)
        return Quantity(letter, index, value, note)

    def tag(self, i: int) -> str:
        return "".join(self.symbols.neuron(i))

    def when(self, i: int) -> str:
        return self.symbols.when(i)

    def has_target(self, i: int) -> bool:
        if self.learning.only_measures:  # all of them count
            return self.plan.roles[i] == "output"
        return self.plan.names[i] in self.step.target

    def signal(self, i: int) -> Quantity:
        return self.quantity(
            *self.symbols.neuron(i), self.step.output[self.plan.names[i]], self.when(i)
        )

    def net(self, i: int) -> Quantity:
        letter, index = self.symbols.neuron(i)
        net = self.step.net_input[self.plan.names[i]]
        on_threshold = self.plan.activations[i].levels and abs(net) <= TIE.value
        return self.quantity(letter, f"in,{index}", 0 if on_threshold else net, self.when(i))

    def target(self, i: int) -> Quantity:
        target = self.step.target.get(self.plan.names[i], 0.0)
        return self.quantity("t", self.symbols.neuron(i)[1], target, self.when(i))

    def delta(self, i: int) -> Quantity:
        return self.quantity(
            "d" if self.learning.asks_how_far else "δ",
            self.tag(i),
            self.step.delta[self.plan.names[i]] or 0.0,
            self.when(i),
        )

    def weight(self, link: Link) -> Quantity:
        return self.quantity(*self.symbols.weight(link), self.step.before.value(link))

    def change(self, link: Link) -> Quantity:
        letter, index = self.symbols.weight(link)
        return self.quantity(f"Δ{letter}", index, self.step.changes[link.parameter])

    def new_weight(self, link: Link) -> Quantity:
        value = self.step.after.values[link.parameter]
        return self.quantity(*self.symbols.weight(link), value, note="new")

    def setting(self, name: str, value: float) -> Quantity:
        """One of the rule's settings, by its symbol if it has one, and else by its name."""
        symbol = symbols_of(self.learning.rule).get(name)
        letter, index = (symbol[0], symbol[1:]) if symbol else (name, "")
        return Quantity(letter, index, value, figures=12)

    def terms(
        self, items: Sequence[T], term: Callable[[T], Term], value: Callable[[T], float]
    ) -> list[Term]:
        """A term of a sum for each item. If there are too many, one stands for the middle ones."""
        terms: list[Term] = []
        for place in elided(len(items), self.most_terms):
            if place == DOTS:
                middle = float(sum(map(value, items[3:-2])))
                terms.append(Quantity("Σ", "", middle, f"{len(items) - 5} more"))
            else:
                terms.append(term(items[place]))
        return terms
