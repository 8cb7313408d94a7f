"""Tells a run that blew up, or that learnt nothing, from one that went well."""

import math
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.engines.matrix import MatrixEngine
from neurosim.errors import DivergenceError
from neurosim.formulas.activation import Activation
from neurosim.formulas.learning import Learning
from neurosim.formulas.losses import Loss
from neurosim.formulas.rules import is_built_in
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.storage import State
from neurosim.model.unrolling import from_rest, unrolled
from neurosim.training.examples import Examples

SAMPLE = 128  # rows on which a network is judged
STEPS = 32  # of each, if they are sequences

# An error is huge, or hopeless, at so many times that of always answering 0.
HUGE, HOPELESS = 1e4, 1e16
LEAP = 100  # times its size at the start, for a weight or an error that has leapt
BOUNDLESS = 1e12  # times the largest weight at the start

FLAT = 0.01  # a slope below this passes on almost no delta
MOSTLY = 0.8  # the share of a layer's slopes that are flat, if it is saturated
NO_BETTER = 0.8  # the share of a constant answer's error, above which nothing was learnt
NEGLIGIBLE = 1e-4  # a mean squared error that needs no explaining
LARGE_INPUT = 10


class Trial(NamedTuple):
    """A network, with a `sample` of the examples on which to judge it."""

    network: Snapshot
    sample: Examples


def diverged(plan: Plan, learning: Learning, when: str, kept: str) -> DivergenceError:
    """`kept` says what became of the weights."""
    rate = getattr(learning.rule, "learning_rate", None)
    with_rate = f", with a learning rate of {rate:g}" if isinstance(rate, int | float) else ""
    advice = "lower learning_rate, or scale the inputs"
    if own := _users_own(plan, learning):
        names = " or ".join(own)
        advice += f", or see that {names} cannot overflow, divide by 0 or leave its domain"
    return DivergenceError(f"training diverged {when}{with_rate}: {advice}. {kept}.")


def _users_own(plan: Plan, learning: Learning) -> list[str]:
    """The names of the activations, the loss and the rule that are not built in."""
    formulas: list[Activation | Loss] = list(plan.distinct_activations)
    if learning.loss:
        formulas.append(learning.loss)
    names = [repr(each.name) for each in formulas if not each.built_in]
    if not is_built_in(learning.rule):
        names.append(learning.name)
    return names


def largest(values: Floats) -> float:
    """The largest size among the values, which is NaN if any of them is."""
    return float(abs(values).max(initial=0))


def is_finite(state: State) -> bool:
    return all(math.isfinite(largest(each)) for each in (state.values, *state.memory.values()))


def sample(examples: Examples) -> Examples:
    """A copy of some rows or, of some sequences, the same number of steps from the end."""
    if examples.starts is None:
        stride = _stride(len(examples.inputs))
        return Examples(examples.inputs[::stride].copy(), examples.targets[::stride].copy())
    ends = examples.starts[1 :: _stride(len(examples.starts))]
    steps = min(np.diff(examples.starts).min(), STEPS)
    rows = ends[:, None] + np.arange(-steps, 0)
    return Examples(examples.inputs[rows], examples.targets[rows])


def _stride(count: int) -> int:
    """It is odd, so as not to meet only one of two classes that alternate."""
    stride = count // SAMPLE
    return stride if stride % 2 else stride + 1


def _without_time(trial: Trial) -> Trial:
    """A network with delays unrolled, and each of its sequences as one row."""
    (plan, state), sequences = trial.network, trial.sample
    if not plan.is_recurrent:
        return trial
    count, steps, _ = sequences.inputs.shape
    rows = Examples(from_rest(plan, sequences.inputs), sequences.targets.reshape(count, -1))
    return Trial(Snapshot(unrolled(plan, steps), state), rows)


def _mean_square(values: Floats, targets: Floats) -> float:
    """Of those for which there is a target."""
    with np.errstate(all="ignore"):
        return float(np.mean(values[~np.isnan(targets)] ** 2))


def _mean_error(trial: Trial) -> float:
    network, examples = _without_time(trial)
    outputs = MatrixEngine(network.plan).predict(network.state, examples.inputs)
    return _mean_square(examples.targets - outputs, examples.targets)


def blew_up(start: Trial, end: Trial, last_error: float) -> bool:
    """Whether the error ends far above both the size of the targets and what it was at the start.

    Large inputs give a large error from the start, and that alone is no divergence.
    """
    targets = end.sample.targets
    leapt = _grew(start.network.state, end.network.state, LEAP)
    if not leapt and last_error <= HUGE * targets.size:
        return False  # there is no reason to look
    scale = 1 + _mean_square(targets, targets)
    before, after = _mean_error(start), _mean_error(end)
    if math.isnan(after):
        return True
    if after > HOPELESS * scale and after > 2 * before:
        return True
    return after > max(HUGE * scale, LEAP * before)


def grew_without_bound(start: State, end: State) -> bool:
    return _grew(start, end, BOUNDLESS)


def _grew(start: State, end: State, times: float) -> bool:
    return largest(end.values) > times * (1 + largest(start.values))


def saturation(trial: Trial) -> str | None:
    """If the network does no better than a constant, and a layer is saturated: that, and why."""
    (plan, state), examples = _without_time(trial)
    targets = examples.targets
    engine = MatrixEngine(plan)
    with np.errstate(all="ignore"):
        done = engine.forward(state.values, examples.inputs)
        is_flat = abs(engine.slopes(done)) < FLAT
        error = _mean_square(targets - done.signals[:, plan.output_places], targets)
        means = np.nansum(targets, axis=0) / (~np.isnan(targets)).sum(axis=0)
    error_of_a_constant = _mean_square(targets - means, targets)
    learnt_nothing = error > max(NO_BETTER * error_of_a_constant, NEGLIGIBLE)
    if not learnt_nothing:
        return None
    for layer in plan.layers[1:]:
        if layer and (share := is_flat[:, layer].mean()) > MOSTLY:
            first = layer[0]
            which = "hidden neurons" if plan.roles[first] == "hidden" else "outputs"
            names = f"{plan.names[first]}, ..." if len(layer) > 1 else plan.names[first]
            return (
                f"it did not learn, because the {which} ({names}) are saturated: their slope is "
                f"near 0 for {share:.0%} of the patterns. "
                f"{_cause(plan.activations[first], examples.inputs)}."
            )
    return None


def _cause(activation: Activation, inputs: Floats) -> str:
    if activation.is_flat:
        return f"The slope of {activation} is 0 everywhere: use a smooth one"
    if (size := largest(inputs)) > LARGE_INPUT:
        return f"The inputs are as large as {size:,.4g}: scale them to about -1 to 1"
    return "The weights are too large: call initialize(), and lower learning_rate"
