"""A recorded run as pictures: all that a page or a GIF shows of it.

It has up to three panels: the `graph`, the `plane` and the `curve`. In each, places are shares of
its width and height, from its top left.
"""

from dataclasses import dataclass

import numpy as np

from neurosim.drawing.figure import Point
from neurosim.notation.numerals import significant
from neurosim.pages import palette, plane
from neurosim.pages.curve import Curve
from neurosim.pages.graph import Graph
from neurosim.pages.palette import Raster
from neurosim.pages.plane import Answers, Plane
from neurosim.training.history import History
from neurosim.training.recording import Moment, Recording

THICKEST = 99.5  # the percentile of the weights, so that one huge weight does not hide the rest


@dataclass
class Picture:
    """What changes from one moment to the next."""

    say: str
    graph: int  # which of the reel's, since a callback may rewire the network
    weights: Raster  # a level for each of that graph's edges
    answers: Answers
    marker: Point | None  # on the error curve


class Reel:
    def __init__(self, history: History, recording: Recording, title: str) -> None:
        self.title = title
        self.moments = recording.moments
        self.plane = Plane(recording) if plane.suits(recording) else None
        self.curve = Curve(history) if history.errors else None
        by_wiring = {moment.network.plan: moment.network for moment in self.moments}
        self.graphs = [Graph(network) for network in by_wiring.values()]

        number_of = {plan: n for n, plan in enumerate(by_wiring)}
        weights = [
            self.graphs[number_of[moment.network.plan]].weights(moment.network)
            for moment in self.moments
        ]
        not_zero = [1e-9]
        largest = float(np.percentile(abs(np.concatenate([not_zero, *weights])), THICKEST))
        self.pictures = []
        for moment, values in zip(self.moments, weights, strict=True):
            graph = number_of[moment.network.plan]
            picture = Picture(
                say=_say(moment, history),
                graph=graph,
                weights=palette.levels(values / largest),
                answers=self._answers(moment, self.graphs[graph]),
                marker=self._marker(moment, history),
            )
            self.pictures.append(picture)

    @property
    def times(self) -> list[float]:
        """Of each picture, in epochs. The network that was kept comes after the last epoch."""
        return [moment.epochs + 1 if moment.was_kept else moment.epochs for moment in self.moments]

    def _answers(self, moment: Moment, graph: Graph) -> Answers:
        if self.plane is None:
            return Answers(shading=None, lines=[], responses=[])
        return self.plane.answers(moment.network, graph.neurons)

    def _marker(self, moment: Moment, history: History) -> Point | None:
        done = int(moment.epochs)
        if self.curve is None or not done:
            return None
        return self.curve.place(done - 1, history.errors[done - 1])


def _say(moment: Moment, history: History) -> str:
    done = int(moment.epochs)
    if moment.patterns:
        return f"Epoch {done + 1:,}, after pattern {moment.patterns:,}"
    if moment.was_kept:
        return f"The network that was kept, from epoch {history.best_epoch:,}"
    if not done:
        return "At the start"
    error = f", E = {significant(history.errors[done - 1], 4)}" if history.errors else ""
    return f"After epoch {done:,}{error}"
