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
    plan, loss = symbols.plan, filled(symbols.notation.loss, {})
    through: list[Runs] = [loss]
    for link in reversed(links):
        is_joint = plan.activations[link.receiver].is_joint  # its y bears on all the other outputs
        through += [] if is_joint else [symbols.of("signal", link.receiver)]
        through.append(symbols.of("net", link.receiver))
    through.append(symbols.weight(links[0]))
    factors = [_derivative(top, bottom) for top, bottom in pairwise(through)]
    is_the_only_path = plan.use_counts[links[0].parameter] == 1 and all(
        plan.fan_out[link.receiver] + (plan.roles[link.receiver] == "output") == 1 for link in links
    )
    subject = _derivative(loss, through[-1]) + plain("" if is_the_only_path else ", by this path,")
    lines = [subject + plain(" = ") + _product(factors)]
    if step and step.learning.descends and (values := _values(step, links)):
        shown = [text.number(value, digits, 2) for value in values]
        numbers = _product(
            [plain(f"({n})" if value < 0 else n) for n, value in zip(shown, values, strict=True)]
        )
        lines.append(
            plain("≈ ") + numbers + plain(f" ≈ {text.number(math.prod(values), digits, 2)}")
        )
    return [merged(line) for line in lines]


def _derivative(top: Runs, bottom: Runs) -> Runs:
    return (*plain("∂"), *top, *plain("/∂"), *bottom)


def _product(factors: list[Runs]) -> Runs:
    return tuple(
        run for n, factor in enumerate(factors) for run in (*plain(" · " if n else ""), *factor)
    )


def _values(step: Step, links: list[Link]) -> list[float]:
    """Of the factors. There are none for a path through a neuron that does not simply sum."""
    plan, loss, values = step.before.plan, step.learning.loss, list[float]()
    last = plan.names[links[-1].receiver]
    if (
        loss is None
        or last not in step.target
        or any(link.receiver in plan.folded for link in links)
    ):
        return []
    for link in reversed(links):
        name, activation = plan.names[link.receiver], plan.activations[link.receiver]
        if activation.is_joint:
            values.append(-step.delta[name] / step.divisor)
        else:
            if link is links[-1]:
                slope = loss.slope(
                    step.target[name], step.output[name], plan.output_kinds.at_a_step
                )
                values.append(slope / step.divisor)
            values.append(activation.derivative(step.net_input[name]))
        is_first = link is links[0]
        values.append(step.output[plan.names[link.sender]] if is_first else step.before.value(link))
    return values if all(map(math.isfinite, values)) else []
