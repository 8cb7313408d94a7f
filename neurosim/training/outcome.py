"""Tells a run that blew up, or that learnt nothing, from one that went well."""

import math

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
HUGE = 1e4  # times the error of always answering 0
FLAT = 0.01  # a slope below this passes on almost no delta


def diverged(plan: Plan, learning: Learning, when: str, kept: str) -> DivergenceError:
    rate = getattr(learning.rule, "learning_rate", None)
    with_rate = f", with a learning rate of {rate:g}" if isinstance(rate, int | float) else ""
    formulas: list[Activation | Loss] = [*plan.distinct_activations, *filter(None, [learning.loss])]
    own = [repr(each.name) for each in formulas if not each.built_in]
    own += [] if is_built_in(learning.rule) else [learning.name]
    check = f", or see that {' or '.join(own)} cannot overflow, divide by 0 or leave its domain"
    return DivergenceError(
        f"training diverged {when}{with_rate}: lower learning_rate, or scale the inputs"
        f"{check if own else ''}. {kept}."
    )


def largest(values: Floats) -> float:
    """The largest size among the values, which is NaN if any of them is."""
    return float(abs(values).max(initial=0))


def is_finite(state: State) -> bool:
    return all(math.isfinite(largest(each)) for each in (state.values, *state.memory.values()))


def sample(examples: Examples) -> Examples:
    """A copy of some rows. The step is odd, so as not to meet only one of alternating classes."""
    if examples.starts is not None:  # the same number of steps from the end of some sequences
        ends = examples.starts[1 :: len(examples.starts) // SAMPLE | 1]
        rows = ends[:, None] - np.arange(min(np.diff(examples.starts).min(), STEPS), 0, -1)
        return Examples(examples.inputs[rows], examples.targets[rows])
    step = len(examples.inputs) // SAMPLE | 1
    return Examples(examples.inputs[::step].copy(), examples.targets[::step].copy())


def _without_time(network: Snapshot, sampled: Examples) -> tuple[Snapshot, Examples]:
    if not network.plan.is_recurrent:
        return network, sampled
    count, steps, _ = sampled.inputs.shape
    inputs = from_rest(network.plan, sampled.inputs)
    flat = Examples(inputs, sampled.targets.reshape(count, -1))
    return Snapshot(unrolled(network.plan, steps), network.state), flat


def _mean_square(values: Floats, targets: Floats) -> float:
    """Of those for which there is a target."""
    with np.errstate(all="ignore"):
        return float(np.mean(values[~np.isnan(targets)] ** 2))


def _mean_error(network: Snapshot, examples: Examples) -> float:
    network, examples = _without_time(network, examples)
    outputs = MatrixEngine(network.plan).predict(network.state, examples.inputs)
    return _mean_square(examples.targets - outputs, examples.targets)


def blew_up(
    start: tuple[Snapshot, Examples], end: tuple[Snapshot, Examples], last_error: float
) -> bool:
    """Whether the error ends far above both the size of the targets and what it was at the start.

    Large inputs give a large error from the start, and that alone is no divergence.
    """
    (first, _), (last, examples) = start, end
    leapt = largest(last.state.values) > 100 * (1 + largest(first.state.values))
    if not leapt and last_error <= HUGE * examples.targets.size:
        return False  # there is no reason to look
    scale = 1 + _mean_square(examples.targets, examples.targets)
    before, after = _mean_error(*start), _mean_error(*end)
    hopeless = after > HUGE**4 * scale and after > 2 * before
    return hopeless or not after <= max(HUGE * scale, 100 * before)


def grew_without_bound(start: State, end: State) -> bool:
    """For a rule with no targets, and so no error to judge by."""
    return largest(end.values) > HUGE**3 * (1 + largest(start.values))


def saturation(network: Snapshot, examples: Examples) -> str | None:
    """If the network does no better than a constant, and a layer is saturated: that, and why."""
    network, (inputs, targets, *_) = _without_time(network, examples)
    plan = network.plan
    engine = MatrixEngine(plan)
    with np.errstate(all="ignore"):
        done = engine.forward(network.state.values, inputs)
        flat = abs(engine.slopes(done)) < FLAT
        error = _mean_square(targets - done.signals[:, plan.output_places], targets)
        means = np.nansum(targets, axis=0) / (~np.isnan(targets)).sum(axis=0)
    if not error > max(0.8 * _mean_square(targets - means, targets), 1e-4):
        return None
    for layer in plan.layers[1:]:
        if layer and (share := flat[:, layer].mean()) > 0.8:
            which = "hidden neurons" if plan.roles[layer[0]] == "hidden" else "outputs"
            if plan.activations[layer[0]].is_flat:
                cause = (
                    f"The slope of {plan.activations[layer[0]]} is 0 everywhere: use a smooth one"
                )
            elif (size := largest(inputs)) > 10:
                cause = f"The inputs are as large as {size:,.4g}: scale them to about -1 to 1"
            else:
                cause = "The weights are too large: call initialize(), and lower learning_rate"
            return (
                f"it did not learn, because the {which} ({plan.names[layer[0]]}"
                f"{', ...' if len(layer) > 1 else ''}) are saturated: their slope is near 0 for "
                f"{share:.0%} of the patterns. {cause}."
            )
    return None
