"""Mistakes that show on one pattern. To add one, add an entry; `replay.py` names the points."""

from collections.abc import Callable

from neurosim.formulas.activations import TIE
from neurosim.mistakes.mistake import Mistake, all_changes, scaled
from neurosim.mistakes.replay import Hook, Replay, Undefined
from neurosim.model.plan import Link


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


def _updated(r: Replay, link: Link, w: float) -> float:
    uses = [link] if r.rows == 1 else r.plan.uses(link.parameter)
    return w + sum(map(r.change, uses))


def _raw_correction(r: Replay, link: Link, g: float) -> float:
    return r.raw[link.receiver] * r.y[link.sender]


def _raw_bias_change(r: Replay, i: int, change: float) -> float:
    return r.rate * r.raw[i] / r.divisor


def _relu_of_the_error(keep: Callable[[float, float], float]) -> dict[str, Hook]:
    def shares(r: Replay, i: int, right: list[float]) -> list[float]:
        return [keep(sum(right), 0.0)] if r.plan.activations[i] == "relu" else right

    return {
        "slope": lambda r, i, slope: 1.0 if r.plan.activations[i] == "relu" else slope,
        "shares": shares,
    }


def _before(r: Replay, i: int) -> int | None:
    """The neuron before this one in its layer."""
    place = r.layer(i).index(i)
    return r.layer(i)[place - 1] if place else None


def _running_net(r: Replay, i: int, bias: float) -> float:
    return bias if (k := _before(r, i)) is None else bias + r.net[k]


def _running_sum(r: Replay, i: int, bias: float) -> float:
    """The bias is added to the sum afterwards, and so is not carried on."""
    k = _before(r, i)
    return bias if k is None else bias + r.net[k] - r.weight(r.wires.biases[k])


def _running_error(r: Replay, i: int, shares: list[float]) -> list[float]:
    earlier = [link for k in r.layer(i) if k < i for link in r.wires.outgoing[k]]
    return shares + [r.delta[link.receiver] * r.weight(link) for link in earlier]


def _shifted(by: int) -> dict[str, Hook]:
    """The bias stands at the end that should have been dropped."""

    def hook(r: Replay, link: Link, _: float) -> float:
        links = r.wires.incoming[link.receiver]
        return r.weight([*links, r.wires.biases[link.receiver]][links.index(link) + by])

    return {"back_weight": hook}


def _senders_slope(r: Replay, link: Link, g: float) -> float:
    k = link.sender
    return r.delta[link.receiver] * r.slope(k, r.net[k], r.y[k]) if k in r.plan.computing else g


def _hidden_activation(r: Replay, i: int, value: float) -> float:
    """At an output."""
    first = r.plan.computing[0]
    if first in r.plan.outputs:
        raise Undefined
    return r.f(first, value) if i in r.plan.outputs else value


def _other_step(r: Replay, i: int, y: float) -> float:
    return {(0, 1): 2 * y - 1, (-1, 1): (y + 1) / 2}.get(r.plan.activations[i].levels, y)  # type: ignore[arg-type]


IN_A_STEP = {
    "updated_weights": Mistake(
        "Hidden deltas are computed from weights that were already updated",
        "Compute every delta first, and change the weights afterwards.",
        [{"back_weight": _updated}],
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
        [
            {"slope": lambda r, i, _: r.slope(i, r.net[i], r.net[i])},
            {"slope": lambda r, i, _: r.y[i] * (1 - r.net[i])},
            {"slope": lambda r, i, _: r.net[i] * (1 - r.y[i])},
        ],
    ),
    "derivative_left_out": Mistake(
        "The activation's derivative is left out",
        "Multiply the error by f'(net) to get the delta.",
        [
            {"slope": lambda r, i, _: 1.0},
            # The deltas that go back have it, and those for the weights do not.
            {"correction": _raw_correction, "bias_change": _raw_bias_change},
            {"correction": _raw_correction},
            {"bias_change": _raw_bias_change},
        ],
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
            {
                "slope": lambda r, i, slope: (
                    slope if r.plan.joint and i in r.t else 1 - r.y[i] * r.y[i]
                )
            },
        ],
    ),
    "relu_mask": Mistake(
        "The ReLU's slope is taken from the sign of the error",
        "It is 1 where the net input is above 0, and 0 elsewhere.",
        [_relu_of_the_error(max), _relu_of_the_error(min)],
        local=False,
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
    "wrong_signal": Mistake(
        "A weight's delta is multiplied by the wrong signal",
        "Use the output of the neuron that sends along that weight.",
        [
            {"correction": lambda r, s, _: r.delta[s.receiver] * r.net[s.sender]},
            {"correction": lambda r, s, _: r.delta[s.receiver] * r.y[s.receiver]},
            {"correction": lambda r, s, _: r.delta[s.receiver]},
            {"correction": _senders_slope},
        ],
    ),
    "activation_left_out": Mistake(
        "The activation is left out",
        "Apply it to the net input.",
        [
            {"output": lambda r, i, _: r.net[i]},
            {"output": lambda r, i, _: r.net[i], "slope": lambda r, i, _: 1.0},
        ],
    ),
    "extra_activation": Mistake(
        "The hidden layers' activation is applied to the outputs too",
        "Give the last layer's net inputs to its own activation only.",
        [{"net": _hidden_activation}],
        local=False,
    ),
    "sum_not_reset": Mistake(
        "A running sum is not reset between the neurons of a layer",
        "Start it again inside the loop over the neurons.",
        [{"bias": _running_net}, {"bias": _running_sum}, {"shares": _running_error}],
    ),
    "wrong_column": Mistake(
        "Going back, the wrong end of the matrix is taken for the bias",
        "Leave out the bias's own column, and no other.",
        [_shifted(-1), _shifted(1)],
        local=False,
    ),
    "bias_repeated": Mistake(
        "The bias is changed, or added, once for each of a neuron's inputs",
        "Move that out of the loop over the inputs.",
        [
            {"bias_change": lambda r, i, change: change * len(r.wires.incoming[i])},
            {"bias": lambda r, i, bias: bias * len(r.wires.incoming[i])},
        ],
    ),
    "bias_outside": Mistake(
        "The bias is added after the activation, or with the wrong sign",
        "Add it to the weighted sum before the activation.",
        [
            {
                "bias": lambda r, i, _: 0.0,
                "output": lambda r, i, y: y + r.weight(r.wires.biases[i]),
            },
            {"bias": lambda r, i, bias: -bias},
        ],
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
        [all_changes(lambda r, s, _: 0.0), {"weight_change": lambda r, s, _: 0.0}],
    ),
    "rate_missing": Mistake(
        "The learning rate is left out",
        "Multiply every change by it.",
        [
            all_changes(lambda r, s, change: change / r.rate),
            {"weight_change": lambda r, s, c: c / r.rate},
        ],
    ),
    "rate_twice": Mistake(
        "The learning rate is applied twice",
        "Keep it out of the deltas, and use it once, in the change.",
        [*scaled(lambda r: r.rate), {"sent": lambda r, s, delta: delta * r.rate}],
    ),
    "sign_reversed": Mistake(
        "The sign is reversed, so the step climbs the error",
        "With the error t - y, add the change; with y - t, which is the gradient's sign, "
        "subtract it.",
        scaled(lambda r: -1),
    ),
    "factor_2": Mistake(
        "There is a constant factor of 2",
        "The loss is half the sum of (t - y)^2, so its derivative has no 2.",
        scaled(lambda r: 2),
    ),
    "factor_half": Mistake(
        "There is a constant factor of 1/2",
        "The loss's 1/2 cancels the 2 from the square, so leave it out of the derivative.",
        scaled(lambda r: 0.5),
    ),
    "mean_for_sum": Mistake(
        "A mean is taken where a sum is needed, which gives a constant factor",
        "Sum over the outputs and over a neuron's connections, with a loss of half the sum "
        "of (t - y)^2.",
        [
            {"own_delta": lambda r, i, delta: delta / len(r.layer(i))},
            {"own_delta": lambda r, i, delta: 2 * delta / len(r.layer(i))},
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
            {
                "bias_change": lambda r, i, _: (
                    r.rate / r.divisor * sum(r.delta[j] for j in r.layer(i))
                )
            },
            {
                "bias_change": lambda r, i, _: (
                    r.rate / r.divisor * sum(r.delta[j] for j in r.layer(i)) / len(r.layer(i))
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
