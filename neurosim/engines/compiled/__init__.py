"""The compiled engine, on llvmlite. Nothing else here is imported until it is first used.

- `code` and `vectors` are values that write machine code when Python computes with them, and
  `compiler` runs a kernel on those. So a kernel reads as the loop that it becomes.
- `formulas` and `elementary` do the same for activations, losses and rules.
- `layout` arranges a network in panels of neurons, `tables` is how the kernels are told of
  that, and `packing` puts the weights in its order. `panels` has the steps for each panel.
- `by_pattern`, `by_batch`, `by_sequence` and `predict` are the kernels, and `team` shares one
  among threads.
- `engine`, `sequence_engine` and `predictor` call them.
"""

import importlib.util
from functools import cache

from neurosim.engines.compiled.sheltered import sheltered
from neurosim.engines.engine import Engine
from neurosim.errors import MissingToolError
from neurosim.model.plan import Plan


def _load() -> str | None:
    """Returns why the engine cannot run, if it cannot."""
    try:
        importlib.import_module("neurosim.engines.compiled.sequence_engine")
        importlib.import_module("neurosim.engines.compiled.compiler").check_that_it_can_run()
    except (ImportError, OSError) as error:
        return str(error)
    return None


@cache
def _why_not_available() -> str | None:
    if importlib.util.find_spec("llvmlite") is None:
        return "llvmlite is not installed"
    return sheltered(_load)


def is_available() -> bool:
    return _why_not_available() is None


def engine_for(plan: Plan) -> Engine:
    if reason := _why_not_available():
        raise MissingToolError(
            f"the compiled engine cannot run here ({reason}): pip install llvmlite, "
            "or use engine='auto'"
        )
    from neurosim.engines.compiled.engine import CompiledEngine
    from neurosim.engines.compiled.sequence_engine import SequenceEngine

    return SequenceEngine(plan) if plan.is_recurrent else CompiledEngine(plan)
