"""A line of working."""

from collections.abc import Mapping
from dataclasses import dataclass

from neurosim.explain.terms import Comparison, Quantity, Style, Term
from neurosim.notation.writing import Form, in_maths


@dataclass(frozen=True)
class Line:
    """subject = formula = the formula with its numbers = the subject's value.

    Attributes:
        reasons: Why the formula takes the branches that it does.
        is_printed: False for a formula that is too long.
        shown: The numeral of each operand. With none, the numbers are left out.
        results: The numeral of the subject. With none, there is a blank to fill in.
    """

    subject: Quantity
    formula: Term | None = None
    remark: str = ""
    reasons: tuple[Comparison, ...] = ()
    is_printed: bool = True
    shown: Mapping[Quantity, str] | None = None
    results: Mapping[Quantity, str] | None = None

    def _because(self, form: Form) -> str:
        reasons = [each.write(Style(form)) for each in self.reasons]
        return in_maths("(as ", form) + in_maths(" and ", form).join(reasons) + in_maths(")", form)

    def notes(self, form: Form) -> list[str]:
        """What follows the result: the remark and the reasons, each in brackets."""
        notes = []
        if self.remark:
            notes.append(in_maths(f"({self.remark})", form))
        if self.reasons:
            notes.append(self._because(form))
        return notes

    def sides(self, form: Form) -> list[list[str]]:
        """What follows each equals sign, in pieces. A side that says nothing new is left out."""
        if self.results is None:
            return [[BLANK[form]]]
        result = [self.subject.write(Style(form, self.results))]
        sides: list[list[str]] = []
        if self.formula and self.is_printed:
            if self.formula.write(Style("text")) != self.subject.symbol("text"):
                sides.append(self.formula.pieces(Style(form)))
            is_a_copy = isinstance(self.formula, Quantity)
            if self.shown is not None and not is_a_copy:
                numbers = self.formula.pieces(Style(form, self.shown))
                if numbers not in sides:
                    sides.append(numbers)
        return [side for side in sides if side != result] + [result]


BLANK: dict[Form, str] = {
    "text": "_" * 16,
    "html": '<span class="blank"></span>',
    "tex": r"\underline{\vphantom{\Big|}\hspace{10em}}",
    "markdown": r"\underline{\hspace{10em}}",
}
