"""Edits that are whole or not made, wherever an error or Ctrl-C strikes."""

import gc
from collections.abc import Callable
from contextlib import suppress


def all_or_nothing(action: Callable[[], object], undo: Callable[[], object]) -> None:
    """`undo` must cope with any part of the action having been done, or undone already."""
    try:
        try:
            action()
        except Exception:
            undo()  # Ctrl-C may come just now, and then the outer handler finishes this
            raise
    except BaseException:
        while True:
            with suppress(KeyboardInterrupt):
                undo()
                break
        raise


def to_the_end(action: Callable[[], object]) -> None:
    """Once begun, the action is finished before an interrupt is let through. It must be one that
    can be run again from its start."""
    all_or_nothing(action, undo=action)


def without_collecting(action: Callable[[], object]) -> None:
    """Python's garbage collector goes through every object again and again while many are being
    made, though none is garbage. In a large edit that would be most of the time."""
    if not gc.isenabled():
        action()
        return

    def paused() -> None:
        gc.disable()
        action()
        gc.enable()

    all_or_nothing(paused, undo=gc.enable)
