"""`Trace`, the record of one step, with the ways to show it."""

from typing import Any

from neurosim.drawing import diagram, views
from neurosim.drawing.diagram import Diagram
from neurosim.system import FilePath
from neurosim.training.step import Step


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
        return diagram.draw(views.of_step(self, show), path, options)

    def __repr__(self) -> str:
        return f"Trace({self.rule}, {len(self.messages):,} messages, error={self.error:.4g})"
