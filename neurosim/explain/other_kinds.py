"""The terms of neurons that do not simply sum, written from their combinations' formulas."""

from functools import cache, reduce
from operator import mul

from neurosim.explain.quantities import Quantities
from neurosim.explain.terms import Call, Quantity, Term, as_term, total
from neurosim.explain.writer import Piece, Writer, multiplied
from neurosim.formulas import operations as op
from neurosim.formulas.formula import Formula
from neurosim.model.plan import Link
from neurosim.training.step import Step

MOST_JOINED = 4  # terms of a product or a maximum, which cannot be broken across rows


class OtherKinds(Quantities):
    def __init__(self, step: Step, notation: str | None, most_terms: float) -> None:
        super().__init__(step, notation, most_terms)
        self._shares = cache(self._find_shares)

    def _by_age(self, i: int) -> list[Link]:
        return list(self.plan.connections[self.plan.places_by_age(i)])

    def _of(self, link: Link, formula: Formula) -> Term:
        """A formula of its weight and its sender's signal."""
        given = {"w": self.weight(link), "x": self.signal(link.sender)}
        values = {name: each.value for name, each in given.items()}
        term, _ = Writer(formula, values, lambda name, _: given[name]).write(
            formula.shape.results[0]
        )
        assert term is not None
        return term

    def _joined(self, i: int, links: list[Link]) -> Term:
        combination = self.plan.combinations[i]
        if combination.join is op.ADD:
            return total(
                self.terms(links, lambda each: self._of(each, combination.term), self.step.sent)
            )
        shown = links if len(links) <= MOST_JOINED else links[: MOST_JOINED - 1]
        terms = [self._of(link, combination.term) for link in shown]
        is_product = combination.join is op.MULTIPLY
        if rest := [self.step.sent(link) for link in links[len(shown) :]]:
            letter = "Π" if is_product else "max"
            terms.append(Quantity(letter, "", combination.joined(rest), f"{len(rest)} more"))
        return reduce(mul, terms) if is_product else Call("max", *terms)

    def _find_shares(self, i: int) -> dict[Link, float]:
        links = self._by_age(i)
        shares = self.plan.combinations[i].shares([self.step.sent(link) for link in links])
        return dict(zip(links, shares, strict=True))

    def _share(self, link: Link) -> Piece:
        """d(net)/d(term). In a product, it is the other terms."""
        shares = self._shares(link.receiver)
        if self.plan.combinations[link.receiver].join is not op.MULTIPLY or len(shares) == 1:
            return float(shares[link])
        if len(shares) > MOST_JOINED - 1:
            return Quantity("Π", "", shares[link], "the others")
        return self._joined(link.receiver, [each for each in shares if each != link])

    def by_signal(self, link: Link) -> Term:
        """d(net)/dx, which in a sum is the weight."""
        if link.receiver not in self.plan.folded:
            return self.weight(link)
        formula = self.plan.combinations[link.receiver].by_signal
        return as_term(multiplied(self._of(link, formula), self._share(link)))

    def by_weight(self, link: Link) -> tuple[Piece, float]:
        """d(net)/dw, and its value."""
        formula = self.plan.combinations[link.receiver].by_weight
        value = formula.on_floats(self.weight(link).value, self.signal(link.sender).value)
        piece = multiplied(self._of(link, formula), self._share(link))
        return piece, value * self._shares(link.receiver)[link]
