"""A progress bar for long runs, shown only where a person is watching."""

import sys
import time
from typing import Any

DELAY = 1.0  # seconds before the bar appears
LAYOUT = "{percentage:3.0f}%|{bar}| epoch {n:.0f}/{total} [{elapsed}<{remaining}{postfix}]"


def watched() -> bool:
    """Whether stderr is a terminal or a notebook, rather than a pipe or a file."""
    return sys.stderr is not None and (
        sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    )


class Progress:
    def __init__(self, epochs: int, wanted: bool) -> None:
        self.epochs = epochs
        self.due = time.monotonic() + (DELAY if wanted else float("inf"))
        self.bar: Any = None

    def show(self, done: float, errors: list[float]) -> None:
        if time.monotonic() < self.due or not watched():
            return
        if self.bar is None:
            from tqdm import tqdm

            self.bar = tqdm(total=self.epochs, initial=done, bar_format=LAYOUT, leave=False)
        if errors:
            self.bar.set_postfix_str(f"E={errors[-1]:.4g}", refresh=False)
        self.bar.update(min(done, self.epochs) - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
