"""The settings of a run. `Network.train` describes them."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.training import recording
from neurosim.training.history import History

REDUCTIONS = ("mean", "sum")
NEVER = sys.maxsize // 2  # steps: past any sequence, yet safe to add to a 64-bit index


@dataclass(kw_only=True)
class Settings:
    epochs: int
    tolerance: float | None = None
    batch_size: int | str | None = None
    reduction: str = "mean"
    shuffle: bool = False
    engine: str = "auto"
    patience: int | None = None
    callback: Callable[[History], object] | None = None
    progress: bool = False
    truncate: int | None = None
    clip: float | None = None
    record: bool | int = False

    def __post_init__(self) -> None:
        self.epochs = checks.whole(self.epochs, "epochs")
        checks.choice(self.reduction, "reduction", REDUCTIONS)
        checks.flag(self.shuffle, "shuffle")
        if isinstance(self.batch_size, str):
            checks.choice(self.batch_size, "a batch_size that is not a number", ("all",))
        elif self.batch_size is not None:
            self.batch_size = checks.whole(self.batch_size, "batch_size", low=1)
        if self.patience is not None:
            checks.whole(self.patience, "patience", low=1)
        if self.callback is not None and not callable(self.callback):
            raise InvalidTypeError("callback must be a function that takes the history")
        if self.truncate is not None:
            self.truncate = min(checks.whole(self.truncate, "truncate", low=1), NEVER)
        if self.clip is not None and checks.number(self.clip, "clip") <= 0:
            raise InvalidValueError("clip must be above 0, or None")
        if not isinstance(self.record, bool):
            what = "record, unless True or False,"
            checks.whole(self.record, what, low=recording.LEAST, high=recording.MOST)
        if self.tolerance is not None:
            self.tolerance = checks.number(self.tolerance, "tolerance", low=0)

    @property
    def snapshots(self) -> int:
        """The most to record."""
        return recording.USUAL if self.record is True else int(self.record)
