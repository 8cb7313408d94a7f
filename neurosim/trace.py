"""`Trace`, the record of one step, with the ways to show it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.model.plan import Key, Part
from neurosim.system import FilePath, suffix_of, write_file
from neurosim.training.step import Step

if TYPE_CHECKING:
    from neurosim.drawing.diagram import Diagram
    from neurosim.explain.document import Document


class Trace:
    """What `Network.step` did. Later changes to the network do not touch it.

    Attributes:
        rule: The rule that took the step.
        messages: Every `Message`, in order of delivery.
        net_input, output, delta_input, delta, target: Each is a dict by neuron name.
        error: E, the sum of (t - y)^2, or None under a rule that takes no targets.
    """

    def __init__(self, step: Step) -> None:
        self.step, self.rule, self.messages = step, step.rule, step.messages
        self.net_input, self.output, self.target = step.net_input, step.output, step.target
        self.delta_input, self.delta, self.error = step.delta_input, step.delta, step.error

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

        if self.step.own_plan.is_recurrent and "highlight" in options:
            links = selection.links_in_step(self.step, options["highlight"])
            options["highlight"] = [self.step.before.plan.key(link) for link in links]
        return diagram.draw(views.of_step(self.step, show), path, options)

    def explain(
        self,
        about: Part | Iterable[Part] | None = None,
        *,
        digits: int = 4,
        notation: str | None = None,
        elide: bool | None = None,
    ) -> Document:
        """The worked solution: each formula in symbols, then with its numbers, then its result.

        `about` narrows it to a neuron or a connection. A large network is elided unless
        `elide` is False.
        """
        from neurosim.explain import solution

        return solution.solve(self.step, about, digits, notation, elide)

    def save(self, path: FilePath, **options: Any) -> None:
        """Write the step player (.html), or the worked solution (.txt, .md, .tex).

        Both take `digits` and `notation`, and the solution takes all the options of `explain`.
        """
        from neurosim.explain import document, player

        if suffix_of(path, ("html", *document.FORMATS)) != "html":
            self.explain(**options).save(path)
        elif others := options.keys() - {"digits", "notation"}:
            raise InvalidValueError(f"the player shows the whole step, and takes no {min(others)}")
        else:
            write_file(path, player.page(self.step, **options))

    def _repr_html_(self) -> str | None:
        from neurosim.explain import player

        try:
            return player.embedded(player.page(self.step))
        except TooLargeError:
            return None  # the notebook then shows the diagram

    def _repr_svg_(self) -> str:
        return self.draw().svg

    def __repr__(self) -> str:
        error = "" if self.error is None else f", error={self.error:.4g}"
        return f"Trace({self.rule}, {len(self.messages):,} messages{error})"
