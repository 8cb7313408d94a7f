"""The catalogue of known mistakes. To add one, add an entry; `replay.py` names the points.

Each of an entry's forms is tried everywhere, at the outputs alone, and in the hidden layers alone.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from neurosim.formulas.activations import TIE
from neurosim.mistakes.replay import Applies, Hook, Replay
from neurosim.model.plan import Link


class Mistake(NamedTuple):
    says: str
    fix: str
    forms: list[dict[str, Hook]]
    local: bool = True  # whether it is worth saying in which layers it was made


def _all_changes(hook: Hook) -> dict[str, Hook]:
    return {"weight_change": hook, "bias_change": hook}


def _scaled(factor: Hook) -> list[dict[str, Hook]]:
    """A factor in the deltas, which later layers inherit, or in the changes alone."""

    def hook(r: Replay, place: int | Link, value: float) -> float:
        return value * float(factor(r, place, value))

    return [{"own_delta": hook}, _all_changes(hook), {"weight_change": hook}, {"bias_change": hook}]


def _diagonal(error: Callable[[float, float], float]) -> dict[str, Hook]:
    """Softmax with only the diagonal of its Jacobian, given the loss's -dL/dy."""

    def hook(r: Replay, i: int, delta: float) -> float:
        return error(r.t[i], r.y[i]) * r.y[i] * (1 - r.y[i]) if r.plan.joint else delta

    return {"own_delta": hook}


def _transposed(r: Replay, link: Link, value: float) -> float:
    return r.weight(r.across(link))


def _transposed_outer(r: Replay, link: Link, g: float) -> float:
    other = r.across(link)
    return r.delta[other.receiver] * r.y[other.sender]


def _dot(r: Replay, link: Link, g: float) -> float:
    r.across(link)
    pairs = zip(r.layer(link.receiver), r.layer(link.sender), strict=True)
    return sum(r.delta[receiver] * r.y[sender] for receiver, sender in pairs)


def _other_step(r: Replay, i: int, y: float) -> float:
    return {(0, 1): 2 * y - 1, (-1, 1): (y + 1) / 2}.get(r.plan.activations[i].levels, y)  # type: ignore[arg-type]


MISTAKES = {
    "updated_weights": Mistake(
        "Hidden deltas are computed from weights that were already updated",
        "Compute every delta first, and change the weights afterwards.",
        [{"back_weight": lambda r, s, w: w + r.change(s)}],
        local=False,
    ),
    "activation_applied_twice": Mistake(
        "The derivative is given the output where it expects the net input, so the "
        "activation is applied twice",
        "Pass it the net input, or use the form in y, such as y (1 - y), on the output.",
        [{"slope": lambda r, i, _: r.slope(i, r.y[i], r.f(i, r.y[i]))}],
    ),
    "derivative_of_net_input": Mistake(
        "The derivative's form in y, such as y (1 - y), is given the net input",
        "Pass it the neuron's output.",
        [{"slope": lambda r, i, _: r.slope(i, r.net[i], r.net[i])}],
    ),
    "derivative_left_out": Mistake(
        "The activation's derivative is left out",
        "Multiply the error by f'(net) to get the delta.",
        [{"slope": lambda r, i, _: 1.0}],
    ),
    "derivative_is_output": Mistake(
        "The derivative is taken to be the output y itself",
        "Use f'(net), which for the sigmoid is y (1 - y).",
        [{"slope": lambda r, i, slope: r.y[i]}],
    ),
    "wrong_derivative": Mistake(
        "The derivative is that of another activation: the sigmoid's y (1 - y), or tanh's 1 - y^2",
        "Use the derivative of the activation that the neuron has.",
        [
            {
                "slope": lambda r, i, slope: (
                    slope if r.plan.joint and i in r.t else r.y[i] * (1 - r.y[i])
                )
            },
            {"slope": lambda r, i, _: 1 - r.y[i] * r.y[i]},
        ],
    ),
    "softmax_elementwise": Mistake(
        "Softmax is differentiated element by element, as if it were a sigmoid",
        "Each output depends on every net input: delta_k = y_k (e_k - sum of e_j y_j), which is "
        "t - y under cross-entropy.",
        [_diagonal(lambda t, y: t - y), _diagonal(lambda t, y: t / y)],
        local=False,
    ),
    "extra_derivative": Mistake(
        "The output delta is multiplied by the activation's derivative, which this rule or "
        "loss does not have",
        "Use the delta t - y.",
        [{"own_delta": lambda r, i, d: d if r.plan.joint else d * r.slope(i, r.net[i], r.y[i])}],
        local=False,
    ),
    "raw_error_sent_back": Mistake(
        "The raw error is sent back instead of the delta",
        "Multiply the error by f'(net) before it goes back through the weights.",
        [{"sent": lambda r, s, _: r.raw[s.receiver]}],
        local=False,
    ),
    "bias_missing": Mistake(
        "The bias is missing from the forward pass",
        "Add it to the weighted sum before the activation.",
        [
            {"bias": lambda r, i, _: 0.0},
            {"bias": lambda r, i, _: 0.0, "bias_change": lambda r, i, _: 0.0},
        ],
    ),
    "bias_not_updated": Mistake(
        "The bias is never updated",
        "Change each bias by learning_rate * delta.",
        [{"bias_change": lambda r, i, _: 0.0}],
    ),
    "bias_without_rate": Mistake(
        "The bias is updated without the learning rate",
        "Change each bias by learning_rate * delta.",
        [{"bias_change": lambda r, i, change: change / r.rate}],
    ),
    "layer_not_updated": Mistake(
        "The weights are never updated",
        "Change every layer's weights, and return the new ones.",
        [_all_changes(lambda r, s, _: 0.0), {"weight_change": lambda r, s, _: 0.0}],
    ),
    "rate_missing": Mistake(
        "The learning rate is left out",
        "Multiply every change by it.",
        [
            _all_changes(lambda r, s, change: change / r.rate),
            {"weight_change": lambda r, s, c: c / r.rate},
        ],
    ),
    "rate_twice": Mistake(
        "The learning rate is applied twice",
        "Keep it out of the deltas, and use it once, in the change.",
        [*_scaled(lambda r, s, _: r.rate), {"sent": lambda r, s, delta: delta * r.rate}],
    ),
    "sign_reversed": Mistake(
        "The sign is reversed, so the step climbs the error",
        "With the error t - y, add the change; with y - t, which is the gradient's sign, "
        "subtract it.",
        _scaled(lambda r, s, _: -1),
    ),
    "factor_2": Mistake(
        "There is a constant factor of 2",
        "The loss is half the sum of (t - y)^2, so its derivative has no 2.",
        _scaled(lambda r, s, _: 2),
    ),
    "factor_half": Mistake(
        "There is a constant factor of 1/2",
        "The loss's 1/2 cancels the 2 from the square, so leave it out of the derivative.",
        _scaled(lambda r, s, _: 0.5),
    ),
    "mean_for_sum": Mistake(
        "A mean is taken where a sum is needed, which gives a constant factor",
        "Sum over the outputs and over a neuron's connections, with a loss of half the sum "
        "of (t - y)^2.",
        [
            {"own_delta": lambda r, i, delta: delta / len(r.t)},
            {"own_delta": lambda r, i, delta: 2 * delta / len(r.t)},
            {"shares": lambda r, i, shares: [share / len(shares) for share in shares]},
        ],
        local=False,
    ),
    "transposed": Mistake(
        "A weight matrix is transposed, which square layers hide",
        "With a row for each receiver, use W @ x forward, W.T @ delta backward and "
        "outer(delta, x); "
        "or tell the check your layout with rows=.",
        [
            {"back_weight": _transposed},
            {"correction": _transposed_outer},
            {"weight": _transposed},
            {"weight": _transposed, "back_weight": _transposed, "correction": _transposed_outer},
        ],
        local=False,
    ),
    "broadcasting": Mistake(
        "Broadcasting stands in for a matrix product, which square layers hide",
        "Each weight needs its own receiver's delta times its own sender's signal: use np.outer.",
        [
            {"correction": lambda r, s, _: r.delta[r.across(s).receiver] * r.y[s.sender]},
            {"correction": lambda r, s, _: r.delta[s.receiver] * r.y[r.across(s).sender]},
            {"correction": _dot},
        ],
        local=False,
    ),
    "bias_summed": Mistake(
        "Every bias of a layer gets the sum or the mean of that layer's deltas",
        "Change each bias by its own neuron's delta.",
        [
            {"bias_change": lambda r, i, _: r.rate * sum(r.delta[j] for j in r.layer(i))},
            {
                "bias_change": lambda r, i, _: (
                    r.rate * sum(r.delta[j] for j in r.layer(i)) / len(r.layer(i))
                )
            },
        ],
    ),
    "one_outgoing": Mistake(
        "Only one of a neuron's outgoing connections is counted",
        "Add up weight * delta over all of them: use += in the loop, not =.",
        [{"shares": lambda r, i, shares: shares[-1:]}, {"shares": lambda r, i, shares: shares[:1]}],
        local=False,
    ),
    "strict_threshold": Mistake(
        "The step function uses > where it needs >=",
        "A neuron fires when its net input is exactly on the threshold.",
        [
            {
                "output": lambda r, i, y: (
                    r.f(i, r.net[i] - 2 * TIE.value) if r.plan.activations[i].levels else y
                )
            }
        ],
        local=False,
    ),
    "mixed_coding": Mistake(
        "The coding 0/1 is mixed with -1/+1",
        "Give the step function and the targets the same two values, and use the update that "
        "suits them.",
        [
            {"output": _other_step},
            {
                "own_delta": lambda r, i, d: (
                    r.t[i] * (r.t[i] != r.y[i]) if r.plan.activations[i].levels == (0, 1) else d
                )
            },
            {
                "own_delta": lambda r, i, d: (
                    2 * r.t[i] - 1 - r.y[i] if r.plan.activations[i].levels == (0, 1) else d
                )
            },
            {
                "own_delta": lambda r, i, d: (
                    (r.t[i] + 1) / 2 - r.y[i] if r.plan.activations[i].levels == (-1, 1) else d
                )
            },
        ],
        local=False,
    ),
}

# This one lives between calls, so it is found by calling twice rather than by a replay.
NOT_RESET = Mistake(
    "The gradients are not reset between calls, so each call adds to the one before",
    "Set them to zero at the start of every step.",
    [],
)

PLACES: dict[str, Applies] = {
    "": lambda plan, i: plan.roles[i] != "input",
    " at the outputs": lambda plan, i: plan.roles[i] == "output",
    " in the hidden layers": lambda plan, i: plan.roles[i] == "hidden",
}


class Candidate(NamedTuple):
    """One form of a mistake, in one place."""

    name: str
    sentence: str
    hooks: dict[str, Hook]
    applies: Applies


def candidates() -> Iterator[Candidate]:
    """The likeliest first."""
    for place, applies in PLACES.items():
        for name, mistake in MISTAKES.items():
            sentence = f"{mistake.says}{place if mistake.local else ''}. {mistake.fix}"
            for hooks in mistake.forms:
                yield Candidate(name, sentence, hooks, applies)
