"""`Trace`, the record of one step, with the ways to show it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from neurosim.errors import TooLargeError
from neurosim.formulas.rule import Rule
from neurosim.model.plan import Key, Part
from neurosim.notation.notation import NotationLike
from neurosim.system import FilePath, suffix_of, write_file
from neurosim.training.step import Step

if TYPE_CHECKING:
    from neurosim.drawing.diagram import Diagram
    from neurosim.engines.messages import Message
    from neurosim.explain.document import Document
    from neurosim.explain.marking import Marking
    from neurosim.explain.solution import Solution


class Trace:
    """What `Network.step` did. Later changes to the network do not touch it.

    Its dicts go by neuron name. For a sequence or a batch, "Z1@2" is Z1 at the second step, or for
    the second pattern.

    Attributes:
        step: The record itself, from which pictures and solutions are made. Its parts may change
            between releases.
    """

    def __init__(self, step: Step) -> None:
        self.step = step

    @property
    def rule(self) -> Rule:
        """The rule that took the step."""
        return self.step.rule

    @property
    def messages(self) -> list[Message]:
        """Every message, in order of delivery."""
        return self.step.messages

    @property
    def net_input(self) -> dict[str, float]:
        """Each neuron's net input."""
        return self.step.net_input

    @property
    def output(self) -> dict[str, float]:
        """Each neuron's output."""
        return self.step.output

    @property
    def target(self) -> dict[str, float]:
        """The target of each output that had one."""
        return self.step.target

    @property
    def delta_input(self) -> dict[str, float]:
        """For each neuron, the sum of the weighted deltas that came back to it."""
        return self.step.delta_input

    @property
    def delta(self) -> dict[str, float]:
        """Each neuron's delta."""
        return self.step.delta

    @property
    def error(self) -> float | None:
        """E, the sum of (t - y)^2, or None under a rule that takes no targets."""
        return self.step.error

    @property
    def loss(self) -> float | None:
        """L, the loss that the rule differentiates, or None if it has none."""
        return self.step.loss

    @property
    def change(self) -> dict[Key, float]:
        """The change of each weight, by (source, target), and of each bias, by name."""
        return self.step.change

    @property
    def new_weight(self) -> dict[Key, float]:
        """Each weight and bias after the step, with the same keys as `change`."""
        return self.step.new_weight

    def draw(self, path: FilePath | None = None, show: str = "forward", **options: Any) -> Diagram:
        """Draw the "forward" signals, the "backward" deltas, or the "changes" of the weights.

        The options are those of `Network.draw`.
        """
        from neurosim.drawing import diagram, selection, views

        was_unrolled = self.step.before.plan is not self.step.own_plan
        if was_unrolled and "highlight" in options:  # a part then stands for all its copies
            links = selection.links_in_step(self.step, options["highlight"])
            options["highlight"] = [self.step.before.plan.key(link) for link in links]
        return diagram.draw(views.of_step(self.step, show), path, options)

    def explain(
        self,
        about: Part | Iterable[Part] | None = None,
        *,
        digits: int = 4,
        notation: NotationLike = None,
        elide: bool | None = None,
        numbers: str = "full",
        matrix: bool = False,
    ) -> Solution:
        """The worked solution: each formula in symbols, then with its numbers, then its result.

        Args:
            about: Narrows it to a neuron or a connection.
            digits: Decimals in each result. An operand has more where the line needs them.
            notation: A preset's name or a `Notation`. By default, the network's.
            elide: False shows every line of a large network.
            numbers: "full" precision, "rounded" and carried on as by hand, or "exact" fractions.
            matrix: Work layer by layer, in vectors and matrices.
        """
        from neurosim.explain import solution

        return solution.solve(
            self.step,
            about,
            digits=digits,
            notation=notation,
            elide=elide,
            numbers=numbers,
            matrix=matrix,
        )

    def handout(
        self,
        path: FilePath | None = None,
        *,
        answers: bool = True,
        title: str | None = None,
        **options: Any,
    ) -> Document:
        """The question, the figure, and the solution or, without `answers`, blanks. It is saved if
        `path` ends .tex, .md, .html or .txt. The other options are those of `explain`."""
        return self.explain(**options).handout(path, answers=answers, title=title)

    def mark(
        self, *, notation: NotationLike = None, places: int | None = None, **answers: Any
    ) -> Marking:
        """Mark handwork. Each answer is judged to the precision in which it is written, and from
        the student's own earlier answers, so that one slip costs one mark.

        Args:
            notation: The one whose signs the answers have. By default, the network's.
            places: The decimals that were asked for. With 4, an answer of 0.15 is read as 0.1500.
            answers: Any of `net_input`, `output`, `delta_input` and `delta`, each a dict by neuron;
                `gradient`, `change` and `new_weight`, with the keys of `change`; and `loss` or
                `error`. An answer is a number, a `Fraction`, or text such as "0.590" or "3/8".
        """
        from neurosim.explain import marking

        return marking.mark(self.step, answers, notation, places)

    def save(self, path: FilePath, **options: Any) -> None:
        """Write the step player (.html), or the worked solution (.txt, .md, .tex).

        The solution takes the options of `explain`. The player takes `digits`, `notation`, `theme`,
        `labels`, `direction`, `captions` and `colours`.
        """
        from neurosim.explain import document
        from neurosim.pages import player

        if suffix_of(path, document.FORMATS) == "html":
            write_file(path, player.page(self.step, **options))
        else:
            self.explain(**options).save(path)

    def _repr_html_(self) -> str:
        from neurosim.drawing import embedding
        from neurosim.pages import player

        frame = ""
        with suppress(TooLargeError):  # the notebook then shows the diagram
            frame = embedding.frame(player.page(self.step), "Step player")
        return embedding.STYLE + frame + self.draw().image

    def _repr_svg_(self) -> str:
        return self.draw().svg

    def __repr__(self) -> str:
        error = "" if self.error is None else f", error={self.error:.4g}"
        return f"Trace({self.rule}, {len(self.messages):,} messages{error})"
