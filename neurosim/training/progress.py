"""A progress bar for long runs, shown only where a person is watching."""

import math
import sys
import time
from typing import Any

DELAY, PAUSE = 1.0, 0.2  # seconds before the bar appears, and between a notebook's updates
LAYOUT = "{percentage:3.0f}%|{bar}| epoch {n:.0f}/{total} [{elapsed}<{remaining}{postfix}]"


def in_a_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def in_a_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Progress:
    def __init__(self, epochs: int, wanted: bool) -> None:
        self.epochs = epochs
        self.due = time.monotonic() + DELAY if wanted else math.inf
        self.bar: Any = None  # tqdm's
        self.display: Any = None  # IPython's

    def show(self, done: float, errors: list[float]) -> None:
        """`done` counts epochs, with a share of the next."""
        if time.monotonic() < self.due:
            return
        error = f"E={errors[-1]:.4g}" if errors else ""
        if in_a_notebook():
            self._show_in_a_notebook(done, error)
        elif in_a_terminal():
            if self.bar is None:
                from tqdm import tqdm

                self.bar = tqdm(total=self.epochs, initial=done, bar_format=LAYOUT, leave=False)
            self.bar.set_postfix_str(error, refresh=False)
            self.bar.update(min(done, self.epochs) - self.bar.n)

    def _show_in_a_notebook(self, done: float, error: str) -> None:
        """Anything that is written to stderr would show there as a red box."""
        words = f"epoch {done:,.0f} of {self.epochs:,} {error}"
        bar = f'<progress value="{done / self.epochs:.3f}"></progress> {words}'
        shown = {"text/html": bar, "text/plain": words}
        self.due = time.monotonic() + PAUSE
        if self.display is None:
            self.display = sys.modules["IPython.display"].display(shown, raw=True, display_id=True)
        else:
            self.display.update(shown, raw=True)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        if self.display is not None:
            self.display.update({"text/html": "", "text/plain": ""}, raw=True)
