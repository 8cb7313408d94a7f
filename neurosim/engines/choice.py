"""Which engine runs a job.

"auto" estimates each engine's time from the job alone, never from what ran before, so that
a seed always gives the same run. The constants are rough microseconds.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from neurosim.engines.engine import Engine
from neurosim.engines.matrix import MatrixEngine
from neurosim.engines.messages import MessageEngine
from neurosim.errors import InvalidValueError, NeurosimError
from neurosim.model import checks
from neurosim.model.plan import Plan
from neurosim.model.wiring import Wiring
from neurosim.system import require

ENGINES = ("auto", "messages", "matrix", "compiled")
NUMBA_START_UP = 1_500_000  # to import it and load its kernels, and a share of the first compile
EFFORT = {"plain": 1, "momentum": 1.5, "rprop": 5, "adam": 5}  # of an update


def microseconds(name: str, plan: Plan, batch: int, formula: str = "plain") -> float:
    """The time for one pattern, learnt in batches of this size or, for 0, only predicted."""
    weights, generations = len(plan.wired), plan.generations[-1]
    if name == "messages":
        forward = 0.14 * weights + 0.5 * plan.size + 1.5
        update = 5 + (3 + 0.002 * weights) * EFFORT[formula]
    elif name == "matrix":  # it multiplies the zeros between sparse connections too
        cells = min(plan.cells, 8 * weights + 16384 * generations)
        forward = 0.00005 * cells + 0.015 * plan.size
        update = 30 + 25 * generations + (0.002 * cells + 3) * EFFORT[formula]
    else:
        each = 0.00005 if plan.cells < 3 * weights else 0.0004
        forward = each * weights + 0.002 * plan.size + 0.01 * generations
        update = 0.00012 * weights * EFFORT[formula]
    return 2.2 * forward + update / batch if batch else forward


def choose(name: str, plan: Plan, patterns: int, batch: int, formula: str = "plain") -> str:
    """The engine that is named or, for "auto", the one that should finish first."""
    if checks.choice(name, "engine", ENGINES) != "auto":
        return name
    times = {"messages": 0.0, "matrix": 8.0 * plan.generations[-1], "compiled": NUMBA_START_UP}
    for engine in times:
        times[engine] += patterns * microseconds(engine, plan, batch, formula)
    if min(times, key=times.__getitem__) == "compiled":
        try:
            _compiled(plan)
        except NeurosimError:
            del times["compiled"]
    return min(times, key=times.__getitem__)


def _compiled(plan: Plan) -> Any:
    for i, activation in enumerate(plan.activations):
        if not activation.built_in:
            raise InvalidValueError(
                f"the compiled engine cannot run your own activation {activation.name!r} "
                f"(on {plan.names[i]}): use engine='auto'"
            )
    return require("neurosim.engines.compiled.engine", "numba").CompiledEngine


def engine_of(wiring: Wiring, name: str) -> Engine:
    """The named engine, made once for each structure."""
    if name not in wiring.cache:
        kinds = {"messages": MessageEngine, "matrix": MatrixEngine}
        wiring.cache[name] = (kinds.get(name) or _compiled(wiring.plan))(wiring)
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
