"""`Variant`: one question, with its key."""

from dataclasses import dataclass
from typing import Any

from neurosim.arrays import Floats
from neurosim.explain.marking import Marking
from neurosim.network import Network
from neurosim.trace import Trace


@dataclass(frozen=True)
class Variant:
    """One question of an `Exam`.

    Attributes:
        number: Its place in the exam, from 1.
        network: The network, with the weights that the question gives.
        x: The input. A batch or a sequence has a row for each pattern or step.
        target: The target, laid out as `x` is, or None under a rule that takes none.
        trace: The step that is asked for, which is the question's key.
    """

    number: int
    network: Network
    x: Floats
    target: Floats | None
    trace: Trace

    def mark(self, *, places: int = 4, **answers: Any) -> Marking:
        """As `Trace.mark`, but holding the answers to the places that the question asked for."""
        return self.trace.mark(places=places, **answers)
