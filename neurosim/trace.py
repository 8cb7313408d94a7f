"""`Trace`, the record of one step, with the ways to show it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.model.plan import Part
from neurosim.system import FilePath, suffix_of, write_file
from neurosim.training.step import Step

if TYPE_CHECKING:
    from neurosim.drawing.diagram import Diagram
    from neurosim.explain.document import Document


class Trace(Step):
    """What `Network.step` did.

    `messages` are in order of delivery. `net_input`, `output`, `delta` and `target` are by
    neuron name. `change` and `new_weight` are by (source, target) for a weight, and by name
    for a bias.
    """

    def draw(self, path: FilePath | None = None, show: str = "forward", **options: Any) -> Diagram:
        """Draw the "forward" signals, the "backward" deltas, or the "changes" of the weights.

        The options are those of `Network.draw`.
        """
        from neurosim.drawing import diagram, views

        return diagram.draw(views.of_step(self, show), path, options)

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

        return solution.solve(self, about, digits, notation, elide)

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
            write_file(path, player.page(self, **options))

    def _repr_html_(self) -> str | None:
        from neurosim.explain import player

        try:
            return player.embedded(player.page(self))
        except TooLargeError:
            return None  # the notebook then shows the diagram

    def _repr_svg_(self) -> str:
        return self.draw().svg

    def __repr__(self) -> str:
        return f"Trace({self.rule}, {len(self.messages):,} messages, error={self.error:.4g})"
