"""Runs work where Ctrl-C cannot break it, and yet need not wait for it."""

import os
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_one_at_a_time = threading.Lock()

if hasattr(os, "register_at_fork"):  # a child must not start in the middle of a compile
    os.register_at_fork(
        before=_one_at_a_time.acquire,
        after_in_parent=_one_at_a_time.release,
        after_in_child=_one_at_a_time.release,
    )


def sheltered(work: Callable[[], T]) -> T:
    """As `in_the_background`, for the compiler, which does one thing at a time."""

    def alone() -> T:
        with _one_at_a_time:
            return work()

    return in_the_background(alone)


def in_the_background(work: Callable[[], T]) -> T:
    """The result of some work, which is done on a thread of its own. Python interrupts only the
    main thread, so an interrupt ends the waiting at once, while the work goes on to its end."""
    results: list[T] = []
    errors: list[BaseException] = []
    done = threading.Lock()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            done.release()

    done.acquire()
    try:
        threading.Thread(target=run, name="neurosim").start()
    except RuntimeError:  # there are no threads here, or the interpreter is closing
        run()
    while not done.acquire(timeout=0.05):  # on Windows, an endless wait cannot be interrupted
        pass
    if errors:
        raise errors[0]
    return results[0]
