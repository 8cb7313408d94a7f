"""Several threads on one kernel, with the same bits however many there are.

The work is a sequence of stages, each of a few fixed shares. Every thread walks through all
the stages. It tries its own share first, whose weights are in its core's cache, then any that
nobody has claimed, and then waits for the rest. So a thread that is late, or never starts,
holds nothing up. The threads end with the call, so none is ever idle.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from neurosim.arrays import Ints
from neurosim.engines.compiled.code import (
    Int,
    IntLike,
    Variable,
    as_long_as,
    choose,
    do,
    loop,
    result_of,
    when,
    whole,
)
from neurosim.engines.compiled.vectors import Array

MOST = 16  # shares in a stage
APART = 16  # counters lie on separate cache lines
FINISHED = 0  # the counter of the shares that are done
STOP = APART  # of the epochs after which the goal was met, or 0
CLAIMS = 2 * APART  # the first of the counters that hold the last claim on each share
WORTH_A_THREAD = 20_000_000  # of work, which is about half a millisecond
PATIENCE = 300_000  # looks at a counter, before a thread sleeps between looks


def allowed() -> int:
    """The cores that this process may run on, and no more than OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    limits = [cores or 1, MOST]
    if asked.isdecimal() and int(asked) > 0:
        limits.append(int(asked))
    return min(limits)


def size(work: int) -> int:
    """How many threads this much work is worth."""
    worth = work // WORTH_A_THREAD
    return min(allowed(), worth) if worth > 1 else 1


def run(kernel: Callable[..., None], arguments: tuple[object, ...], threads: int) -> Ints:
    """Call `kernel(*arguments, counters, me, threads)` on so many threads. Returns the counters."""
    counters = np.zeros(CLAIMS + APART * MOST, np.int64)
    helpers = []
    for me in range(1, threads):
        with suppress(RuntimeError):  # with no thread to be had, the others do its share
            helper = threading.Thread(target=kernel, args=(*arguments, counters, me, threads))
            helper.start()
            helpers.append(helper)
    kernel(*arguments, counters, 0, threads)
    for helper in helpers:
        helper.join()
    return counters


EXAMPLES = np.zeros(0, np.int64), 0, 1  # of the arguments that `run` adds


def _sleep() -> None:
    if os.name == "nt":
        function = ctypes.CDLL("kernel32").Sleep
        time = 0  # which gives the core to another thread
    else:
        function = ctypes.CDLL(None).usleep
        time = 50  # microseconds
    address = result_of(f"inttoptr i64 {ctypes.cast(function, ctypes.c_void_p).value} to ptr")
    do(f"call void {address}(i32 {time})")


class Team:
    """One thread's view of the others, within a kernel."""

    def __init__(self, counters: Array, me: Int, threads: Int) -> None:
        self.counters = counters
        self.me = me
        self.threads = threads
        self.goal = Variable(whole(0))  # the shares up to the end of the present stage

    def peek(self, counter: IntLike) -> Int:
        return Int(result_of(f"load atomic i64, {self.counters + counter} acquire, align 8"))

    def change(self, how: str, counter: IntLike, value: IntLike) -> Int:
        """Returns the value from before."""
        address = self.counters + counter
        return Int(result_of(f"atomicrmw {how} {address}, {whole(value)} acq_rel"))

    def stage(self, shares: Int) -> Iterator[Int]:
        """The shares that fall to this thread. After the loop, everyone's are finished."""
        goal = self.goal.value = self.goal.value + shares
        in_company = self.threads > 1
        own = Variable(whole(0))
        with when(in_company):
            own.value = self.me * shares // self.threads
        for turn in loop(own.value, own.value + shares):
            share = choose(turn < shares, turn, turn - shares)
            claim = CLAIMS + APART * share
            mine = Variable(~in_company)
            with when(in_company), when(self.peek(claim) < goal):
                mine.value = self.change("max", claim, goal) < goal
            with when(mine.value):
                yield share
                with when(in_company):
                    self.change("add", FINISHED, 1)
        with when(in_company):
            self._wait_for(goal)

    def _wait_for(self, goal: Int) -> None:
        """A short wait is spent looking. In a long one, the other thread has lost its core."""
        looks = Variable(whole(0))
        with as_long_as(lambda: self.peek(FINISHED) < goal):
            looks.value += 1
            with when(looks.value > PATIENCE):
                _sleep()
