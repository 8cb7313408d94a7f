"""Which engine runs a job.

"auto" depends on the job alone, never on what ran before, so that a seed gives the same run
again. It takes the compiled engine for all but a single step, wherever that can run.
"""

from collections.abc import Callable

from neurosim import checks
from neurosim.engines import compiled
from neurosim.engines.engine import Engine
from neurosim.engines.matrix import MatrixEngine
from neurosim.engines.message_engine import MessageEngine
from neurosim.engines.through_time import Light, ThroughTime
from neurosim.errors import InvalidValueError
from neurosim.model.plan import Plan
from neurosim.model.structure import Structure


def _light(kind: type[Light]) -> Callable[[Plan], Engine]:
    return lambda plan: ThroughTime(plan, kind) if plan.is_recurrent else kind(plan)


MAKERS: dict[str, Callable[[Plan], Engine]] = {
    "messages": _light(MessageEngine),
    "matrix": _light(MatrixEngine),
    "compiled": compiled.engine_for,
}
ENGINES = ("auto", *MAKERS)


def choose(name: str, plan: Plan, rows_at_once: int) -> str:
    """The engine that is named or, for "auto", the best for training or predicting."""
    if name == "auto":
        if plan.opaque is None and compiled.is_available():
            return "compiled"
        return light(name, plan, rows_at_once)
    if checks.choice(name, "engine", ENGINES) == "compiled" and plan.opaque is not None:
        raise InvalidValueError(
            f"the compiled engine cannot run your own activation "
            f"{plan.activations[plan.opaque].name!r} (on {plan.names[plan.opaque]}), since it "
            "cannot be run on symbols: write it in NumPy, or use engine='auto'"
        )
    return name


def light(name: str, plan: Plan, rows_at_once: int) -> str:
    """The same, but "auto" never waits for a compiler. NumPy costs as much for each generation as
    a few dozen messages do."""
    if name != "auto":
        return choose(name, plan, rows_at_once)
    messages = rows_at_once * len(plan.links)
    return "messages" if messages <= 40 * plan.generations[-1] else "matrix"


def engine_of(structure: Structure, name: str) -> Engine:
    """The named engine, made once for each structure."""
    return structure.derived(MAKERS[name])
