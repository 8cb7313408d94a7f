"""The chain rule along one path, to be written under a diagram."""

import math
from itertools import pairwise

from neurosim.drawing import text
from neurosim.errors import InvalidValueError
from neurosim.model.plan import Link, Plan
from neurosim.notation.notation import filled
from neurosim.notation.runs import Runs, merged, plain
from neurosim.symbols import Symbols
from neurosim.training.step import Step


def links_along(plan: Plan, path: list[int]) -> list[Link]:
    if path and (len(path) < 2 or plan.roles[path[-1]] != "output"):
        raise InvalidValueError("chain must list the neurons of a path that ends at an output")
    return [plan.between(sender, receiver) for sender, receiver in pairwise(path)]


def rule_along(symbols: Symbols, links: list[Link], step: Step | None, digits: int) -> list[Runs]:
    """For the first connection's weight: in symbols and, after a step, in numbers."""
    plan = symbols.plan
    loss = filled(symbols.notation.loss, {})
    through: list[Runs] = [loss]
    for link in reversed(links):
        if not plan.activations[link.receiver].is_joint:  # whose net input bears on every output
            through.append(symbols.of("signal", link.receiver))
        through.append(symbols.of("net", link.receiver))
    through.append(symbols.weight(links[0]))
    factors = [_derivative(top, bottom) for top, bottom in pairwise(through)]
    subject = _derivative(loss, through[-1])
    if not _is_the_only_path(plan, links):
        subject += plain(", by this path,")
    lines = [subject + plain(" = ") + _product(factors)]
    if step and step.learning.descends and (values := _values(step, links)):
        numbers = _product([_factor(value, digits) for value in values])
        result = text.number(math.prod(values), digits, figures=2)
        lines.append(plain("≈ ") + numbers + plain(f" ≈ {result}"))
    return [merged(line) for line in lines]


def _is_the_only_path(plan: Plan, links: list[Link]) -> bool:
    """From the first weight to the loss. An output feeds the loss, as well as any neurons."""
    for link in links:
        onward = 0 if plan.roles[link.receiver] == "output" else 1
        if plan.fan_out[link.receiver] != onward:
            return False
    return bool(plan.use_counts[links[0].parameter] == 1)


def _factor(value: float, digits: int) -> Runs:
    number = text.number(value, digits, figures=2)
    return plain(f"({number})" if value < 0 else number)


def _derivative(top: Runs, bottom: Runs) -> Runs:
    return (*plain("∂"), *top, *plain("/∂"), *bottom)


def _product(factors: list[Runs]) -> Runs:
    product = factors[0]
    for factor in factors[1:]:
        product += plain(" · ") + factor
    return product


def _values(step: Step, links: list[Link]) -> list[float]:
    """Of the factors. There are none for a path through a neuron that does not simply sum."""
    plan = step.before.plan
    loss = step.learning.loss
    has_a_target = plan.names[links[-1].receiver] in step.target
    if loss is None or not has_a_target or any(link.receiver in plan.folded for link in links):
        return []
    values = []
    for link in reversed(links):
        name = plan.names[link.receiver]
        activation = plan.activations[link.receiver]
        if activation.is_joint:
            values.append(-step.delta[name] / step.divisor)
        else:
            if link is links[-1]:
                target, output = step.target[name], step.output[name]
                slope = loss.slope(target, output, plan.output_kinds.at_a_step)
                values.append(slope / step.divisor)
            values.append(activation.derivative(step.net_input[name]))
        is_first = link is links[0]
        values.append(step.output[plan.names[link.sender]] if is_first else step.before.value(link))
    return values if all(map(math.isfinite, values)) else []
