"""Whether a rule, a network and its targets suit each other. Checked before anything changes."""

from typing import Any

import numpy as np

from neurosim.errors import InvalidValueError, WiringError
from neurosim.model import checks, rules
from neurosim.model.losses import teaching_for
from neurosim.model.maths import Floats
from neurosim.model.plan import Plan
from neurosim.model.rules import DeltaRule, Perceptron, Rule
from neurosim.model.wiring import Wiring


def check_loss(plan: Plan, loss: str) -> None:
    """The loss must have a gradient on this network."""
    teaching_for(loss)
    for name, activation in zip(plan.names, plan.activations, strict=True):
        if activation.levels:
            raise WiringError(
                f"{name} has a {activation.name} activation, which has no gradient: "
                "use Perceptron, or a smooth activation such as sigmoid"
            )
    for i in plan.outputs if loss == "cross_entropy" else ():
        if plan.activations[i].name not in ("sigmoid", "softmax"):
            raise WiringError(
                f"cross_entropy needs sigmoid or softmax outputs, but {plan.names[i]} is "
                f"{plan.activations[i]}: change it, or use loss='squared'"
            )


def check_rule(wiring: Wiring, rule: Rule) -> None:
    rules.check_is_rule(rule)
    plan, locked = wiring.plan.runnable, wiring.storage.locked
    if not isinstance(rule, Perceptron | DeltaRule):
        check_loss(plan, rule.loss)
        return
    for i in plan.outputs:
        activation, about = plan.activations[i], f"{plan.names[i]} is {plan.activations[i]}"
        if isinstance(rule, DeltaRule):
            if activation.levels:
                raise WiringError(
                    f"DeltaRule needs continuous outputs, but {about}: use Perceptron"
                )
        elif not activation.levels:
            raise WiringError(
                f"Perceptron needs step outputs, but {about}: give it activation='step', "
                "or use DeltaRule or Backprop"
            )
        elif rule.update == "target" and -1 not in activation.levels:
            raise WiringError(
                f"update='target' needs targets of -1 and +1, but {about}: use bipolar_step"
            )
    for i, role in enumerate(plan.roles):
        if role == "hidden" and not (locked[i] and locked[plan.incoming(i)].all()):
            raise WiringError(
                f"{type(rule).__name__} cannot train the hidden neuron {plan.names[i]}: "
                "use Backprop, or freeze its bias and incoming weights"
            )


def check_targets(plan: Plan, targets: Floats, loss: str, rule: Rule | None = None) -> None:
    """Every target must be one that its output can reach."""
    bipolar = isinstance(rule, Perceptron) and rule.update == "target"
    for activation, columns in plan.output_groups:
        values = targets[:, columns]
        if levels := (-1, 1) if bipolar else activation.levels:
            right = np.logical_or.reduce([values == level for level in levels])
            wanted = " or ".join(f"{level:g}" for level in levels)
        else:
            low, high = activation.bounds
            right, wanted = (values >= low) & (values <= high), f"from {low:g} to {high:g}"
        if not right.all():
            row, column = np.argwhere(~right)[0]
            name, value = plan.names[np.array(plan.outputs)[columns][column]], values[row, column]
            other = {"sigmoid": "bipolar_sigmoid", "step": "bipolar_step"}.get(activation.name)
            other = other if other and -1 <= value < 0 else None if levels else "linear"
            raise InvalidValueError(
                f"row {row} (counting from 0) has the target {value:g} for {name}, but with "
                f"{'update=' + repr('target') if bipolar else activation} it must be {wanted}: "
                f"recode the targets{f', or make {name} {other}' if other else ''}"
            )
    if plan.softmax and loss == "cross_entropy":
        for row in np.flatnonzero(abs(targets.sum(axis=1) - 1) > 1e-6):
            raise InvalidValueError(
                f"row {row} (counting from 0) has targets that add up to {targets[row].sum():g}, "
                "but under softmax with cross_entropy they must add up to 1"
            )


def patterns(plan: Plan, inputs: Any, targets: Any, rule: Rule) -> tuple[Floats, Floats]:
    """The signals for a table of inputs and a table of targets."""
    x, _ = plan.input_coder.encode(inputs, table=True)
    t, _ = plan.output_coder.encode(targets, table=True)
    if len(x) != len(t) or not len(x):
        raise InvalidValueError(
            f"there are {checks.count(len(x), 'row')} of inputs and {len(t):,} of targets: "
            "give one or more patterns, with a row of each"
        )
    check_targets(plan, t, rule.loss, rule)
    return x, t
