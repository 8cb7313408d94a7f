"""Whether a rule, a network and its targets suit each other. Checked before anything changes."""

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import InvalidValueError, WiringError
from neurosim.formulas.activation import Activation
from neurosim.formulas.learning import Learning
from neurosim.formulas.losses import Loss
from neurosim.model.plan import Plan, Snapshot

SLACK = 1e-6  # in a sum of targets that must be 1


def check_rule(network: Snapshot, learning: Learning) -> None:
    """The network must run, and must be of a kind that the rule can train."""
    plan = network.plan
    plan.check_runnable()
    for activation, i in plan.distinct_output_activations.items():
        if objection := learning.rule.objection(plan.names[i], activation):
            raise WiringError(objection)
    if learning.loss:
        _check_loss(plan, learning.loss)
    if learning.rule.combine:
        _check_kinds(network, learning)
    if learning.asks_how_far:
        _check_map(plan, learning)
    if learning.outputs_only:
        _check_hidden_are_frozen(network, learning)


def _check_loss(plan: Plan, loss: Loss) -> None:
    """The loss must have a gradient on this network."""
    for activation, i in plan.distinct_activations.items():
        if activation.levels and activation.is_flat:
            raise WiringError(
                f"{plan.names[i]} has a {activation.name} activation, which has no gradient: "
                "use Perceptron, or a smooth activation such as sigmoid"
            )
    low, high = loss.bounds
    for activation, i in plan.distinct_output_activations.items():
        if activation.bounds[0] < low or activation.bounds[1] > high:
            usual = " or ".join(map(str, loss.cancels))
            own = "" if activation.built_in else f", give it bounds=({low:g}, {high:g})"
            raise WiringError(
                f"{loss} needs {usual or 'bounded'} outputs, or others from {low:g} to {high:g}, "
                f"but {plan.names[i]} is {activation}: change it{own}, or use loss='squared'"
            )


def _check_kinds(network: Snapshot, learning: Learning) -> None:
    """Each neuron with a weight to learn must combine its messages as the rule expects."""
    plan = network.plan
    wanted = learning.rule.combine
    if wanted == "sum" and not plan.folded:
        return
    wired = plan.connections
    learners = wired.receivers[~network.state.frozen[wired.parameters]]
    for i in np.unique(learners).tolist():
        if plan.combinations[i].name != wanted:
            raise WiringError(
                f"{learning.name} is for neurons with combine={wanted!r}, but {plan.names[i]} has "
                f"{plan.combinations[i].name!r}: freeze its weights, or use another rule"
            )


def _check_map(plan: Plan, learning: Learning) -> None:
    if plan.joint != "winner":
        raise WiringError(f"{learning.name} counts steps from a winner: use activation='winner'")
    cells = [plan.cells[i] for i in plan.outputs_by_step[0]]
    if not any(cells):
        return
    for n, cell in enumerate(cells):
        row, column = divmod(n, plan.output_kinds.columns)
        if cell not in ((0, n), (0, row, column)):
            raise WiringError(
                f"{learning.name} needs the outputs in order, on one line or grid, but "
                f"{plan.names[plan.outputs[n]]} has the cell {cell}"
            )


def _check_hidden_are_frozen(network: Snapshot, learning: Learning) -> None:
    plan = network.plan
    if "hidden" not in plan.roles:
        return
    learners = plan.links.receivers[~network.state.frozen[plan.links.parameters]]
    hidden = learners[np.array(plan.roles)[learners] == "hidden"]
    if len(hidden):
        raise WiringError(
            f"{learning.name} cannot train the hidden neuron {plan.names[hidden.min()]}: "
            "use Backprop, or freeze its bias and incoming weights"
        )


def check_targets(plan: Plan, targets: Floats, learning: Learning) -> None:
    """Every target must be one that its output can reach."""
    for activation, columns in plan.output_groups:
        values = targets[:, columns]
        levels = learning.rule.target_levels(activation)
        low, high = activation.bounds
        if levels:
            right = np.logical_or.reduce([values == level for level in levels])
        else:
            right = (values >= low) & (values <= high)
        if not right.all():
            row, column = np.argwhere(~right)[0]
            name = plan.names[np.array(plan.outputs)[columns][column]]
            raise _out_of_reach(row, name, values[row, column], activation, levels)
    if plan.joint and learning.loss and plan.joint in learning.loss.cancels:
        for _, columns in plan.output_groups:
            _check_shares(targets[:, columns], plan.joint, learning.loss)


def _out_of_reach(
    row: int, name: str, target: float, activation: Activation, levels: tuple[float, ...]
) -> InvalidValueError:
    low, high = activation.bounds
    wanted = " or ".join(f"{level:g}" for level in levels) or f"from {low:g} to {high:g}"
    bipolar = {"sigmoid": "bipolar_sigmoid", "step": "bipolar_step"}.get(activation.name)
    if bipolar and -1 <= target < 0:
        hint = f", or make {name} {bipolar}"
    elif levels:
        hint = ""
    else:
        hint = f", or make {name} linear"
    under = activation if levels == activation.levels else "this rule"
    return InvalidValueError(
        f"row {row} (counting from 0) has the target {target:g} for {name}, but with {under} it "
        f"must be {wanted}: recode the targets{hint}"
    )


def _check_shares(targets: Floats, joint: Activation, loss: Loss) -> None:
    """The loss leaves a delta of t - y only if the targets are shares of 1, as the outputs are."""
    totals = np.einsum("ij->i", targets)
    wrong = np.flatnonzero(abs(totals - 1) > SLACK)
    if len(wrong):
        raise InvalidValueError(
            f"row {wrong[0]} (counting from 0) has targets that add up to {totals[wrong[0]]:g}, "
            f"but under {joint} with {loss} they must add up to 1"
        )
