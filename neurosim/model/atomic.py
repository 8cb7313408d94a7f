"""Edits that are whole or not made, wherever an error or Ctrl-C strikes."""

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
