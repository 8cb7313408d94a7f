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

MESSAGES_PER_GENERATION = 40  # take as long as NumPy does for a generation, however small


def _light(kind: type[Light]) -> Callable[[Plan], Engine]:
    def make(plan: Plan) -> Engine:
        return ThroughTime(plan, kind) if plan.is_recurrent else kind(plan)

    return make


MAKERS: dict[str, Callable[[Plan], Engine]] = {
    "messages": _light(MessageEngine),
    "matrix": _light(MatrixEngine),
    "compiled": compiled.engine_for,
}
ENGINES = ("auto", *MAKERS)


def choose(name: str, plan: Plan, rows_at_once: int) -> str:
    """The engine that is named or, for "auto", the best for training or predicting."""
    if name != "auto":
        return _checked(name, plan)
    if plan.opaque is None and compiled.is_available():
        return "compiled"
    return _better_light_engine(plan, rows_at_once)


def light(name: str, plan: Plan, rows_at_once: int) -> str:
    """The same, but "auto" never waits for a compiler."""
    if name != "auto":
        return _checked(name, plan)
    return _better_light_engine(plan, rows_at_once)


def _checked(name: str, plan: Plan) -> str:
    checks.choice(name, "engine", ENGINES)
    if name == "compiled" and plan.opaque is not None:
        raise InvalidValueError(
            f"the compiled engine cannot run your own activation "
            f"{plan.activations[plan.opaque].name!r} (on {plan.names[plan.opaque]}), since it "
            "cannot be run on symbols: write it in NumPy, or use engine='auto'"
        )
    return name


def _better_light_engine(plan: Plan, rows_at_once: int) -> str:
    messages = rows_at_once * len(plan.links)
    generations = plan.generations[-1]
    return "messages" if messages <= MESSAGES_PER_GENERATION * generations else "matrix"


def engine_of(structure: Structure, name: str) -> Engine:
    """The named engine, made once for each structure."""
    return structure.derived(MAKERS[name])
