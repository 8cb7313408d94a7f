"""`Solution`: the worked solution of a step, and the handout that is made from it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from neurosim import checks
from neurosim.drawing.selection import links_in_step, neurons_at
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.explain import matrices, question
from neurosim.explain.document import FORMATS, Document
from neurosim.explain.introduction import conventions, introduction, title_of
from neurosim.explain.lines import Line
from neurosim.explain.outline import GIVEN, Outline
from neurosim.explain.quantities import Quantities
from neurosim.explain.sections import Prose, Section
from neurosim.explain.sheets import SHEETS, Carried, Sheet
from neurosim.explain.working import Working
from neurosim.model.plan import Part
from neurosim.notation.notation import NotationLike
from neurosim.symbols import Symbols
from neurosim.system import FilePath, suffix_of
from neurosim.training.step import Step

WHOLE = 100  # connections, up to which nothing is left out
MOST = 8  # lines of a section, or terms of a sum, in a larger network
MAX_CONNECTIONS = 5_000
MATRICES: Prose = [
    "Vectors are columns, a matrix has a row for each receiver, and the inputs are layer 1. "
]


@dataclass(repr=False)
class Solution(Document):
    """A `Document` that can also be set as a question.

    Attributes:
        quantities: The step's numbers with their symbols, from which the question is made.
        convention: What the question says of how to read the symbols.
    """

    quantities: Quantities
    convention: Prose

    def handout(
        self, path: FilePath | None = None, *, answers: bool = True, title: str | None = None
    ) -> Document:
        """The question, the figure, and then the solution or, without `answers`, a blank for each
        of its results. It is saved if `path` ends .tex, .md, .html or .txt."""
        if path is not None:
            suffix_of(path, FORMATS)
        working = [each for each in self.sections[1:] if each.title not in GIVEN]
        if not checks.flag(answers, "answers"):
            working = [replace(each, lines=_blanks(each.lines)) for each in working]
        heading = self.title if title is None else checks.name(title, "title")
        asked = question.sections(self.quantities, self.convention)
        handout = Document(heading, asked + working, self.digits)
        if path is not None:
            handout.save(path)
        return handout


def _blanks(lines: list[Line | str]) -> list[Line | str]:
    """For the quantities that a student knows by name. How to get there is up to them."""
    blanks: list[Line | str] = []
    for line in lines:
        if isinstance(line, str):
            blanks.append(line)
        elif question.is_asked(line):
            blanks.append(Line(line.subject))
    return blanks


def working_for(step: Step, notation: NotationLike, digits: int, most: float) -> Working:
    """With the step's own numbers."""
    return Working(Quantities(step, Symbols(step.before.plan, notation), Sheet(digits), most))


def check_size(size: int, advice: str) -> None:
    if size > MAX_CONNECTIONS:
        raise TooLargeError(
            f"a solution of {size:,} weights is past the limit of {MAX_CONNECTIONS:,}: {advice}"
        )


def solve(
    step: Step,
    about: Part | Iterable[Part] | None = None,
    *,
    digits: int = 4,
    notation: NotationLike = None,
    elide: bool | None = None,
    numbers: str = "full",
    matrix: bool = False,
) -> Solution:
    """The options are those of `Trace.explain`."""
    plan = step.before.plan
    sheet = SHEETS[checks.choice(numbers, "numbers", SHEETS)](digits)
    symbols = Symbols(plan, notation)
    if checks.flag(matrix, "matrix"):
        if about is not None:
            raise InvalidValueError("the matrix form shows whole layers, so it takes no about=")
        return _in_matrices(step, symbols, sheet)
    size = len(plan.connections) + plan.size
    if elide is None:
        elide = max(len(plan.connections), plan.size) > WHOLE
    links = None if about is None else links_in_step(step, about)
    if isinstance(sheet, Carried) and (elide or links):  # what is left out is carried on too
        check_size(size, f"numbers={numbers!r} works out every line, so leave it out")
        Outline(Working(Quantities(step, symbols, sheet))).sections()
    if links:
        size = sum(len(plan.incoming(i)) + int(plan.fan_out[i]) for i in neurons_at(links))
    if not elide:
        check_size(size, "leave elide out, or ask about one neuron or connection, as in about='Y1'")
    of = Quantities(step, symbols, sheet, MOST if elide else math.inf)
    asked = [link.receiver for link in links or () if link.is_bias]  # a bias stands for its neuron
    outline = Outline(Working(of), links, asked)
    convention = conventions(of)
    opening = Section("", introduction(of, outline.neurons, convention))
    return Solution(
        title=title_of(step),
        sections=[opening, *outline.sections()],
        digits=digits,
        quantities=of,
        convention=convention,
    )


def _in_matrices(step: Step, symbols: Symbols, sheet: Sheet) -> Solution:
    plan = step.before.plan
    matrices.check_layered(step)
    check_size(len(plan.connections), "use fewer patterns")
    notation = symbols.notation if symbols.is_chosen else "layers"
    by_layer = Quantities(step, matrices.LayerSymbols(plan, notation), sheet)
    sections = matrices.MatrixOutline(Working(by_layer, every_line=True)).sections()
    of = Quantities(step, Symbols(plan, notation), sheet)
    opening = Section("", introduction(of, plan.declared, MATRICES))
    return Solution(
        title=title_of(step),
        sections=[opening, *sections],
        digits=sheet.digits,
        quantities=of,
        convention=conventions(of) + MATRICES,
    )
