"""What a run of training reports."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from neurosim.training.recording import Recording


@dataclass(repr=False)
class History:
    """What a run of training did.

    Attributes:
        engine: The engine that it ended on.
        epochs: How many were done.
        errors: For each epoch, E, the sum of (t - y)^2 over the outputs and patterns as they were
            met. A rule that takes no targets has no errors.
        validation_errors: E on the validation rows, after each epoch.
        best_epoch: With validation, the epoch whose network was kept, counted from 1.
        stopped_by: Why it ended, which is "epochs", "convergence", "validation" or "callback".
        recording: With `record=`, what `Playback` shows.
    """

    engine: str
    epochs: int = 0
    errors: list[float] = field(default_factory=list)
    validation_errors: list[float] = field(default_factory=list)
    best_epoch: int | None = None
    stopped_by: Literal["epochs", "convergence", "validation", "callback"] = "epochs"
    recording: Recording | None = None

    def __post_init__(self) -> None:
        self._problem: Callable[[], str | None] | str | None = None

    @property
    def converged(self) -> bool:
        """Whether E fell below the tolerance, or the perceptron made no mistake in an epoch."""
        return self.stopped_by == "convergence"

    @property
    def problem(self) -> str | None:
        """If the network learnt nothing because its neurons are saturated, this says why."""
        if callable(self._problem):
            self._problem = self._problem()
        return self._problem

    def diagnose_with(self, diagnose: Callable[[], str | None]) -> None:
        """Finding the problem takes another pass, so that waits until someone asks."""
        self._problem = diagnose

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_problem": self.problem}

    def __repr__(self) -> str:
        error = f", error={self.errors[-1]:.4g}" if self.errors else ""
        problem = f", problem={self.problem!r}" if self.problem else ""
        return (
            f"History(epochs={self.epochs}{error}, stopped_by={self.stopped_by!r}, "
            f"engine={self.engine!r}{problem})"
        )
