"""`Exam`: many variants, and their sheets of questions and of answers."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.exams.drafting import Draft
from neurosim.exams.variant import Variant
from neurosim.explain.document import FORMATS, Document
from neurosim.explain.question import check_size
from neurosim.explain.sections import Section
from neurosim.formulas.learning import learning_of
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import Backprop, Perceptron
from neurosim.network import Network
from neurosim.notation.notation import NotationLike
from neurosim.system import FilePath, suffix_of
from neurosim.training import suitability

MAX_VARIANTS = 10_000
MAX_ROWS = 20


class Exam(Sequence[Variant]):
    """Different questions on one step of learning, each with its key.

    Weights are tenths, and inputs halves. No neuron is saturated or near a kink, and every
    weight that learns moves far enough to show in four places. A variant depends on the seed and
    on its number, so asking for more of them leaves the earlier ones as they were.

    >>> exam = Exam((2, 2, 1), count=30, seed=2027)
    >>> exam[0].mark(output=exam[0].trace.output).slips
    []

    Args:
        shape: Layer sizes, or a network. Its wiring, labels, notation and frozen weights are kept.
        count: How many variants.
        seed: Another seed gives other variants.
        rule: By default `Backprop(0.5)`, or `Perceptron()` if the outputs are steps.
        rows: Patterns in a batch or, if the network has delays, steps in a sequence.
        notation: A preset's name or a `Notation`. By default, the network's.
        activation, output_activation: With layer sizes, as in `Network.layered`.
    """

    def __init__(
        self,
        shape: Network | Sequence[int],
        count: int,
        seed: int = 0,
        rule: Rule | None = None,
        *,
        rows: int | None = None,
        notation: NotationLike = None,
        **activations: Any,
    ) -> None:
        net = _network(shape, activations)
        if notation is not None:
            net.notation = notation
        plan = net.snapshot().plan
        check_size(plan)
        has_steps = any(each.levels for each in plan.output_activations)
        learning = learning_of(rule or (Perceptron() if has_steps else Backprop(0.5)))
        suitability.check_rule(net.snapshot(), learning)
        if rows is None:
            rows = 2 if plan.is_recurrent else 1
        rows = checks.whole(rows, "rows", low=1, high=MAX_ROWS)
        count = checks.whole(count, "count", low=1, high=MAX_VARIANTS)
        seed = checks.whole(seed, "seed")
        self._variants: list[Variant] = []
        seen: set[bytes] = set()
        for number in range(1, count + 1):
            draft = Draft(net.copy(), learning, rows, np.random.default_rng([seed, number]))
            self._variants.append(draft.finish(number, seen))

    def __len__(self) -> int:
        return len(self._variants)

    @overload
    def __getitem__(self, which: int) -> Variant: ...

    @overload
    def __getitem__(self, which: slice) -> list[Variant]: ...

    def __getitem__(self, which: int | slice) -> Variant | list[Variant]:
        return self._variants[which]

    def __iter__(self) -> Iterator[Variant]:
        return iter(self._variants)

    def questions(self, path: FilePath | None = None, **options: Any) -> Document:
        """Each question on a new page, with blanks. The options are those of `Trace.handout`."""
        return self._document(path, answers=False, **options)

    def key(self, path: FilePath | None = None, **options: Any) -> Document:
        """Each question again, with its worked solution."""
        return self._document(path, answers=True, **options)

    def _document(
        self, path: FilePath | None, *, answers: bool, title: str = "", **options: Any
    ) -> Document:
        if path is not None:
            suffix_of(path, FORMATS)
        sections: list[Section] = []
        for variant in self:
            heading = f"{title}: variant {variant.number}" if title else f"Variant {variant.number}"
            if answers:
                heading += ", key"
            handout = variant.trace.handout(title=heading, answers=answers, **options)
            sections += [Section(heading, is_major=True), *handout.sections]
        document = Document(title or "Exam", sections, handout.digits)
        if path is not None:
            document.save(path)
        return document

    def __repr__(self) -> str:
        return f"Exam({checks.count(len(self), 'variant')} of {self[0].network})"


def _network(shape: Network | Sequence[int], activations: dict[str, Any]) -> Network:
    if unknown := activations.keys() - {"activation", "output_activation"}:
        raise InvalidTypeError(f"an exam has no option {min(unknown)!r}")
    if not isinstance(shape, Network):
        if not isinstance(shape, tuple | list):
            raise InvalidTypeError(
                f"give layer sizes such as (2, 2, 1), or a network, not {shape!r}"
            )
        return Network.layered(*shape, **activations, seed=0)
    if activations:
        raise InvalidValueError("a network has its own activations: give them with layer sizes")
    return shape.copy()
