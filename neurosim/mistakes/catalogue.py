"""Every known mistake, in each form and in each place where it can be made."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from neurosim.mistakes.in_a_batch import IN_A_BATCH
from neurosim.mistakes.in_a_run import IN_A_RUN
from neurosim.mistakes.in_a_step import IN_A_STEP
from neurosim.mistakes.mistake import Hooks, Mistake
from neurosim.mistakes.replay import Applies, Planted

FIXED_RATE = Mistake("The learning rate is always {rate:g}", "Use the one that is passed in.", [])
MISTAKES = IN_A_STEP | IN_A_BATCH | IN_A_RUN | {"fixed_rate": FIXED_RATE}

EVERYWHERE = ""
PLACES: dict[str, Applies] = {
    EVERYWHERE: lambda plan, i: True,
    " at the outputs": lambda plan, i: plan.roles[i] == "output",
    " in the hidden layers": lambda plan, i: plan.roles[i] == "hidden",
    " in the first layer": lambda plan, i: plan.depths[i] == 1,
    " in the second layer": lambda plan, i: plan.depths[i] == 2,
    " in the last hidden layer": lambda plan, i: plan.depths[i] == len(plan.layers) - 2,
    " in all but the first layer": lambda plan, i: plan.depths[i] > 1,
    " in all but the last two layers": lambda plan, i: plan.depths[i] < len(plan.layers) - 2,
    " in the first of several layers": lambda plan, i: plan.depths[i] == 1 and len(plan.layers) > 3,
}
PARTS = {"weight_change": ", for the weights only", "bias_change": ", for the biases only"}
NOTHING = Planted({}, PLACES[EVERYWHERE])


class Candidate(NamedTuple):
    """One form of a mistake, in one place."""

    name: str
    says: str
    fix: str
    planted: Planted
    place: str = EVERYWHERE

    @property
    def sentence(self) -> str:
        return f"{self.says}. {self.fix}"


def candidates(in_batches: bool, in_runs: bool) -> Iterator[Candidate]:
    """The likeliest first."""
    in_steps = IN_A_BATCH | IN_A_STEP if in_batches else IN_A_STEP
    for place, applies in PLACES.items():
        is_everywhere = place == EVERYWHERE
        mistakes = in_steps | IN_A_RUN if in_runs and is_everywhere else in_steps
        for name, mistake in mistakes.items():
            says = mistake.says + place if mistake.local else mistake.says
            for hooks in mistake.forms:
                if is_everywhere or "batches" not in hooks:  # all layers have the same batches
                    words = says + _part_affected(hooks, mistake)
                    yield Candidate(name, words, mistake.fix, Planted(hooks, applies), place)


def _part_affected(hooks: Hooks, mistake: Mistake) -> str:
    """A mistake that could be in every change may be in the weights' or the biases' alone."""
    if len(hooks) == 1 and any(form.keys() == PARTS.keys() for form in mistake.forms):
        return PARTS.get(next(iter(hooks)), "")
    return ""


def fixed_rate(rate: float) -> Candidate:
    hooks = {"rule": lambda run, rule: replace(rule, learning_rate=rate)}
    says = FIXED_RATE.says.format(rate=rate)
    return Candidate("fixed_rate", says, FIXED_RATE.fix, Planted(hooks, PLACES[EVERYWHERE]))
