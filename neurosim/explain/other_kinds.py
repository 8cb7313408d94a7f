"""The terms of neurons that do not simply sum, written from their combinations' formulas."""

from functools import reduce
from operator import mul

from neurosim.explain.quantities import Quantities
from neurosim.explain.terms import Term, abridged, as_term, largest, total
from neurosim.explain.writer import Piece, Writer, multiplied
from neurosim.formulas import operations as op
from neurosim.formulas.formula import Formula
from neurosim.model.plan import Link
from neurosim.notation.runs import plain

MOST_JOINED = 4  # terms of a product or a maximum, which cannot be broken across rows


class OtherKinds:
    def __init__(self, quantities: Quantities) -> None:
        self.of = quantities
        self.plan = quantities.plan
        self._shares: dict[int, dict[Link, float]] = {}

    def _by_age(self, i: int) -> list[Link]:
        return list(self.plan.connections[self.plan.places_by_age(i)])

    def _written(self, link: Link, formula: Formula) -> Term:
        """A formula of its weight and its sender's signal."""
        given = {"w": self.of.weight(link), "x": self.of.signal(link.sender)}
        writer = Writer.of(formula, given)
        return writer.term(writer.result)

    def _term(self, link: Link) -> Term:
        return self._written(link, self.plan.combinations[link.receiver].term)

    def joined(self, i: int, links: list[Link] | None = None) -> Term:
        """Of these connections into a neuron, or of them all."""
        links = links or self._by_age(i)
        join = self.plan.combinations[i].join
        if join is op.ADD:
            return total(self.of.sum_of(links, self._term))
        is_product = join is op.MULTIPLY
        terms = [self._term(link) for link in links]
        if len(terms) > MOST_JOINED:
            rest = terms[MOST_JOINED - 1 :]
            terms = terms[: MOST_JOINED - 1]
            runs = plain(f"{'Π' if is_product else 'max'}({len(rest)} more)")
            terms.append(abridged(runs, _product(rest) if is_product else largest(rest)))
        return reduce(mul, terms) if is_product else largest(terms)

    def _share(self, link: Link) -> Piece:
        """d(net)/d(term). In a product, it is the other terms."""
        i = link.receiver
        links = self._by_age(i)
        if self.plan.combinations[i].join is op.MULTIPLY and len(links) > 1:
            others = [each for each in links if each != link]
            if len(links) < MOST_JOINED:
                return self.joined(i, others)
            return abridged(plain("Π(the others)"), _product([*map(self._term, others)]))
        if i not in self._shares:
            values = [float(self._term(each).evaluate()) for each in links]
            shares = self.plan.combinations[i].shares(values)
            self._shares[i] = dict(zip(links, shares, strict=True))
        return float(self._shares[i][link])

    def by_signal(self, link: Link) -> Term:
        """d(net)/dx, which in a sum is the weight."""
        if link.receiver not in self.plan.folded:
            return self.of.weight(link)
        formula = self.plan.combinations[link.receiver].by_signal
        return as_term(multiplied(self._written(link, formula), self._share(link)))

    def by_weight(self, link: Link) -> Piece:
        """d(net)/dw."""
        formula = self.plan.combinations[link.receiver].by_weight
        return multiplied(self._written(link, formula), self._share(link))


def _product(terms: list[Term]) -> Term:
    """In halves, so that a long one does not nest deeply."""
    half = len(terms) // 2
    return _product(terms[:half]) * _product(terms[half:]) if half else terms[0]
