"""Several threads on one kernel, with the same bits however many there are.

The work is a sequence of stages, each of a few fixed shares. Every thread walks through all
the stages. It tries its own share first, whose weights are in its core's cache, then any that
nobody has claimed, and then waits for the rest. So a thread that is late, or never starts,
holds nothing up.
"""

from collections.abc import Callable
from threading import Thread

import numba
import numpy as np

from neurosim.engines.compiled.vectors import count_up, inlined, peek, raise_to
from neurosim.model.maths import Ints

MOST = 8  # shares in a stage
APART = 16  # counters lie on separate cache lines: the shares finished, then each one's last claim
WORTH_A_THREAD = 3_000_000  # of work, in weights times rows


def size(work: int, shares: int) -> int:
    return max(1, min(numba.config.NUMBA_NUM_THREADS, shares, work // WORTH_A_THREAD))


def run(kernel: Callable[[Ints, int], None], threads: int) -> None:
    """Call `kernel(counters, me)` on so many threads."""
    counters = np.zeros(APART * (MOST + 1), np.int64)
    helpers = [Thread(target=kernel, args=(counters, me)) for me in range(1, threads)]
    for helper in helpers:
        helper.start()
    kernel(counters, 0)
    for helper in helpers:
        helper.join()


@inlined
def claim(counters: Ints, share: int, goal: int) -> bool:
    """Whether this thread is to do a share. `goal` counts the shares up to its stage's end."""
    at = APART * (1 + share)
    return bool(peek(counters, at) < goal and raise_to(counters, at, goal) < goal)


@inlined
def finish(counters: Ints) -> None:
    count_up(counters, 0)


@inlined
def wait(counters: Ints, goal: int) -> None:
    while peek(counters, 0) < goal:
        pass
