"""What a run of training reports."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(repr=False)
class History:
    """`errors[n]` is E, the sum of (t - y)^2 over the outputs and patterns, as met in epoch n + 1.

    `validation_errors[n]` is E on the validation rows after that epoch, and `best_epoch`
    (counted from 1) is the one whose weights were kept. `stopped_by` says why the run ended,
    and `engine` which engine it ended on.
    """

    engine: str
    errors: list[float] = field(default_factory=list)
    validation_errors: list[float] = field(default_factory=list)
    best_epoch: int | None = None
    stopped_by: Literal["epochs", "convergence", "validation", "callback"] = "epochs"

    @property
    def epochs(self) -> int:
        return len(self.errors)

    @property
    def converged(self) -> bool:
        """Whether E fell below the tolerance, or the perceptron made no mistake in an epoch."""
        return self.stopped_by == "convergence"

    def __repr__(self) -> str:
        error = f", error={self.errors[-1]:.4g}" if self.errors else ""
        return (
            f"History(epochs={self.epochs}{error}, stopped_by={self.stopped_by!r}, "
            f"engine={self.engine!r})"
        )
