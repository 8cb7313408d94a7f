"""Which engine runs a job.

"auto" estimates each engine's time from the job alone, never from what ran before, so that
a seed always gives the same run. The constants are rough microseconds.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from neurosim.engines.engine import Engine
from neurosim.engines.matrix import MatrixEngine
from neurosim.engines.messages import MessageEngine
from neurosim.model import checks
from neurosim.model.plan import Plan
from neurosim.model.wiring import Wiring

ENGINES = ("auto", "messages", "matrix")


def microseconds(name: str, plan: Plan, batch: int) -> float:
    """The time for one pattern, learnt in batches of this size or, for 0, only predicted."""
    weights, generations = len(plan.wired), plan.generations[-1]
    if name == "messages":
        forward = 0.15 * weights + 0.5 * plan.size + 2
        return 2 * forward + 5 / batch if batch else forward
    forward = 0.0002 * weights + 0.02 * plan.size
    return 2 * forward + (25 + 25 * generations + 0.002 * weights) / batch if batch else forward


def choose(name: str, plan: Plan, patterns: int, batch: int) -> str:
    if checks.choice(name, "engine", ENGINES) != "auto":
        return name
    start_up = {"messages": 0, "matrix": 15 * plan.generations[-1]}
    return min(start_up, key=lambda e: start_up[e] + patterns * microseconds(e, plan, batch))


def engine_of(wiring: Wiring, name: str) -> Engine:
    """The named engine, made once for each structure."""
    if name not in wiring.cache:
        wiring.cache[name] = {"messages": MessageEngine, "matrix": MatrixEngine}[name](wiring)
    return wiring.cache[name]  # type: ignore[no-any-return]


@contextmanager
def running(wiring: Wiring, name: str) -> Iterator[Engine]:
    """An engine for a whole job, which leaves the neurons showing the user's own last pass."""
    neurons = wiring.neurons.values() if name == "messages" else ()
    shown = [(n, (n.net_input, n.output, n.delta_input, n.delta, n.waiting)) for n in neurons]
    try:
        with np.errstate(all="ignore"):  # training reports an overflow itself
            yield engine_of(wiring, name)
    finally:
        for n, values in shown:
            n.net_input, n.output, n.delta_input, n.delta, n.waiting = values
