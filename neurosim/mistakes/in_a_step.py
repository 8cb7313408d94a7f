"""Mistakes that show on one pattern. To add one, add an entry; `replay.py` names the points."""

from collections.abc import Callable

from neurosim.formulas.activations import TIE
from neurosim.mistakes.mistake import Hooks, Mistake, all_changes, scaled
from neurosim.mistakes.replay import Replay, Undefined
from neurosim.model.plan import Link

BINARY = (0, 1)  # the levels of a step function
BIPOLAR = (-1, 1)


def _diagonal(error: Callable[[float, float], float]) -> Hooks:
    """Softmax with only the diagonal of its Jacobian, given the loss's -dL/dy."""

    def hook(replay: Replay, i: int, delta: float) -> float:
        y = replay.y[i]
        return error(replay.t[i], y) * y * (1 - y) if replay.plan.joint else delta

    return {"own_delta": hook}


def _transposed(replay: Replay, link: Link, value: float) -> float:
    return replay.weight(replay.across(link))


def _transposed_outer(replay: Replay, link: Link, g: float) -> float:
    other = replay.across(link)
    return replay.delta[other.receiver] * replay.y[other.sender]


def _dot(replay: Replay, link: Link, g: float) -> float:
    replay.across(link)  # which is undefined unless the matrix is square, as this mistake is
    pairs = zip(replay.layer(link.receiver), replay.layer(link.sender), strict=True)
    return sum(replay.delta[receiver] * replay.y[sender] for receiver, sender in pairs)


def _updated(replay: Replay, link: Link, w: float) -> float:
    uses = [link] if replay.rows == 1 else replay.plan.uses(link.parameter)
    return w + sum(map(replay.change, uses))


def _raw_correction(replay: Replay, link: Link, g: float) -> float:
    return replay.raw[link.receiver] * replay.y[link.sender]


def _raw_bias_change(replay: Replay, i: int, change: float) -> float:
    return replay.rate * replay.raw[i] / replay.divisor


def _slope_in_y(slope_at: Callable[[float], float]) -> Hooks:
    """For all but joint outputs, whose deltas have a formula of their own."""

    def hook(replay: Replay, i: int, slope: float) -> float:
        return slope if replay.plan.joint and i in replay.t else slope_at(replay.y[i])

    return {"slope": hook}


def _slope_of_output(replay: Replay, i: int, slope: float) -> float:
    y = replay.y[i]
    return replay.slope(i, y, replay.f(i, y))


def _times_the_slope(replay: Replay, i: int, delta: float) -> float:
    return delta if replay.plan.joint else delta * replay.slope(i, replay.net[i], replay.y[i])


def _relu_of_the_error(keep: Callable[[float, float], float]) -> Hooks:
    def slope(replay: Replay, i: int, right: float) -> float:
        return 1.0 if replay.plan.activations[i] == "relu" else right

    def shares(replay: Replay, i: int, right: list[float]) -> list[float]:
        return [keep(sum(right), 0.0)] if replay.plan.activations[i] == "relu" else right

    return {"slope": slope, "shares": shares}


def _before(replay: Replay, i: int) -> int | None:
    """The neuron before this one in its layer."""
    place = replay.layer(i).index(i)
    return replay.layer(i)[place - 1] if place else None


def _running_net(replay: Replay, i: int, bias: float) -> float:
    k = _before(replay, i)
    return bias if k is None else bias + replay.net[k]


def _running_sum(replay: Replay, i: int, bias: float) -> float:
    """The bias is added to the sum afterwards, and so is not carried on."""
    k = _before(replay, i)
    return bias if k is None else bias + replay.net[k] - replay.weight(replay.wires.biases[k])


def _running_error(replay: Replay, i: int, shares: list[float]) -> list[float]:
    earlier = [link for k in replay.layer(i) if k < i for link in replay.wires.outgoing[k]]
    return shares + [replay.delta[link.receiver] * replay.weight(link) for link in earlier]


def _shifted(by: int) -> Hooks:
    """The bias stands at the end that should have been dropped."""

    def hook(replay: Replay, link: Link, _: float) -> float:
        links = replay.wires.incoming[link.receiver]
        row = [*links, replay.wires.biases[link.receiver]]
        return replay.weight(row[links.index(link) + by])

    return {"back_weight": hook}


def _delta_times(signal: Callable[[Replay, Link], float]) -> Hooks:
    def hook(replay: Replay, link: Link, g: float) -> float:
        return replay.delta[link.receiver] * signal(replay, link)

    return {"correction": hook}


def _senders_slope(replay: Replay, link: Link, g: float) -> float:
    k = link.sender
    if k not in replay.plan.computing:
        return g
    return replay.delta[link.receiver] * replay.slope(k, replay.net[k], replay.y[k])


def _wrong_delta_across(replay: Replay, link: Link, g: float) -> float:
    return replay.delta[replay.across(link).receiver] * replay.y[link.sender]


def _wrong_signal_across(replay: Replay, link: Link, g: float) -> float:
    return replay.delta[link.receiver] * replay.y[replay.across(link).sender]


def _sum_of_the_layer(replay: Replay, i: int, change: float) -> float:
    return replay.rate / replay.divisor * sum(replay.delta[k] for k in replay.layer(i))


def _mean_of_the_layer(replay: Replay, i: int, change: float) -> float:
    return _sum_of_the_layer(replay, i, change) / len(replay.layer(i))


def _hidden_activation(replay: Replay, i: int, value: float) -> float:
    """At an output."""
    first = replay.plan.computing[0]
    if first in replay.plan.outputs:
        raise Undefined
    return replay.f(first, value) if i in replay.plan.outputs else value


def _strict_step(replay: Replay, i: int, y: float) -> float:
    """A net input on the threshold is moved to just below it."""
    if not replay.plan.activations[i].levels:
        return y
    return replay.f(i, replay.net[i] - 2 * TIE.value)


def _other_step(replay: Replay, i: int, y: float) -> float:
    levels = replay.plan.activations[i].levels
    if levels == BINARY:
        return 2 * y - 1
    if levels == BIPOLAR:
        return (y + 1) / 2
    return y


def _delta_of_step(levels: tuple[int, int], delta_of: Callable[[float, float], float]) -> Hooks:
    """From t and y, for a step function with these levels."""

    def hook(replay: Replay, i: int, delta: float) -> float:
        if replay.plan.activations[i].levels != levels:
            return delta
        return delta_of(replay.t[i], replay.y[i])

    return {"own_delta": hook}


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
        [{"slope": _slope_of_output}],
    ),
    "derivative_of_net_input": Mistake(
        "The derivative's form in y, such as y (1 - y), is given the net input",
        "Pass it the neuron's output.",
        [
            {"slope": lambda replay, i, _: replay.slope(i, replay.net[i], replay.net[i])},
            {"slope": lambda replay, i, _: replay.y[i] * (1 - replay.net[i])},
            {"slope": lambda replay, i, _: replay.net[i] * (1 - replay.y[i])},
        ],
    ),
    "derivative_left_out": Mistake(
        "The activation's derivative is left out",
        "Multiply the error by f'(net) to get the delta.",
        [
            {"slope": lambda replay, i, _: 1.0},
            # The deltas that go back have it, and those for the weights do not.
            {"correction": _raw_correction, "bias_change": _raw_bias_change},
            {"correction": _raw_correction},
            {"bias_change": _raw_bias_change},
        ],
    ),
    "derivative_is_output": Mistake(
        "The derivative is taken to be the output y itself",
        "Use f'(net), which for the sigmoid is y (1 - y).",
        [{"slope": lambda replay, i, slope: replay.y[i]}],
    ),
    "wrong_derivative": Mistake(
        "The derivative is that of another activation: the sigmoid's y (1 - y), or tanh's 1 - y^2",
        "Use the derivative of the activation that the neuron has.",
        [_slope_in_y(lambda y: y * (1 - y)), _slope_in_y(lambda y: 1 - y * y)],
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
        [{"own_delta": _times_the_slope}],
        local=False,
    ),
    "raw_error_sent_back": Mistake(
        "The raw error is sent back instead of the delta",
        "Multiply the error by f'(net) before it goes back through the weights.",
        [{"sent": lambda replay, link, _: replay.raw[link.receiver]}],
        local=False,
    ),
    "wrong_signal": Mistake(
        "A weight's delta is multiplied by the wrong signal",
        "Use the output of the neuron that sends along that weight.",
        [
            _delta_times(lambda replay, link: replay.net[link.sender]),
            _delta_times(lambda replay, link: replay.y[link.receiver]),
            _delta_times(lambda replay, link: 1.0),
            {"correction": _senders_slope},
        ],
    ),
    "activation_left_out": Mistake(
        "The activation is left out",
        "Apply it to the net input.",
        [
            {"output": lambda replay, i, _: replay.net[i]},
            {"output": lambda replay, i, _: replay.net[i], "slope": lambda replay, i, _: 1.0},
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
            {"bias_change": lambda replay, i, change: change * len(replay.wires.incoming[i])},
            {"bias": lambda replay, i, bias: bias * len(replay.wires.incoming[i])},
        ],
    ),
    "bias_outside": Mistake(
        "The bias is added after the activation, or with the wrong sign",
        "Add it to the weighted sum before the activation.",
        [
            {
                "bias": lambda replay, i, _: 0.0,
                "output": lambda replay, i, y: y + replay.weight(replay.wires.biases[i]),
            },
            {"bias": lambda replay, i, bias: -bias},
        ],
    ),
    "bias_missing": Mistake(
        "The bias is missing from the forward pass",
        "Add it to the weighted sum before the activation.",
        [
            {"bias": lambda replay, i, _: 0.0},
            {"bias": lambda replay, i, _: 0.0, "bias_change": lambda replay, i, _: 0.0},
        ],
    ),
    "bias_not_updated": Mistake(
        "The bias is never updated",
        "Change each bias by learning_rate * delta.",
        [{"bias_change": lambda replay, i, _: 0.0}],
    ),
    "bias_without_rate": Mistake(
        "The bias is updated without the learning rate",
        "Change each bias by learning_rate * delta.",
        [{"bias_change": lambda replay, i, change: change / replay.rate}],
    ),
    "layer_not_updated": Mistake(
        "The weights are never updated",
        "Change every layer's weights, and return the new ones.",
        [all_changes(lambda replay, link, _: 0.0), {"weight_change": lambda replay, link, _: 0.0}],
    ),
    "rate_missing": Mistake(
        "The learning rate is left out",
        "Multiply every change by it.",
        [
            all_changes(lambda replay, link, change: change / replay.rate),
            {"weight_change": lambda replay, link, change: change / replay.rate},
        ],
    ),
    "rate_twice": Mistake(
        "The learning rate is applied twice",
        "Keep it out of the deltas, and use it once, in the change.",
        [
            *scaled(lambda replay: replay.rate),
            {"sent": lambda replay, link, delta: delta * replay.rate},
        ],
    ),
    "sign_reversed": Mistake(
        "The sign is reversed, so the step climbs the error",
        "With the error t - y, add the change; with y - t, which is the gradient's sign, "
        "subtract it.",
        scaled(lambda replay: -1),
    ),
    "factor_2": Mistake(
        "There is a constant factor of 2",
        "The loss is half the sum of (t - y)^2, so its derivative has no 2.",
        scaled(lambda replay: 2),
    ),
    "factor_half": Mistake(
        "There is a constant factor of 1/2",
        "The loss's 1/2 cancels the 2 from the square, so leave it out of the derivative.",
        scaled(lambda replay: 0.5),
    ),
    "mean_for_sum": Mistake(
        "A mean is taken where a sum is needed, which gives a constant factor",
        "Sum over the outputs and over a neuron's connections, with a loss of half the sum "
        "of (t - y)^2.",
        [
            {"own_delta": lambda replay, i, delta: delta / len(replay.layer(i))},
            {"own_delta": lambda replay, i, delta: 2 * delta / len(replay.layer(i))},
            {"shares": lambda replay, i, shares: [share / len(shares) for share in shares]},
        ],
        local=False,
    ),
    "transposed": Mistake(
        "A weight matrix is transposed, which square layers hide",
        "With a row for each receiver, use W @ x forward, W.T @ delta backward and "
        "outer(delta, x); or tell the check your layout with rows=.",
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
            {"correction": _wrong_delta_across},
            {"correction": _wrong_signal_across},
            {"correction": _dot},
        ],
        local=False,
    ),
    "bias_summed": Mistake(
        "Every bias of a layer gets the sum or the mean of that layer's deltas",
        "Change each bias by its own neuron's delta.",
        [{"bias_change": _sum_of_the_layer}, {"bias_change": _mean_of_the_layer}],
    ),
    "one_outgoing": Mistake(
        "Only one of a neuron's outgoing connections is counted",
        "Add up weight * delta over all of them: use += in the loop, not =.",
        [
            {"shares": lambda replay, i, shares: shares[-1:]},
            {"shares": lambda replay, i, shares: shares[:1]},
        ],
        local=False,
    ),
    "strict_threshold": Mistake(
        "The step function uses > where it needs >=",
        "A neuron fires when its net input is exactly on the threshold.",
        [{"output": _strict_step}],
        local=False,
    ),
    "mixed_coding": Mistake(
        "The coding 0/1 is mixed with -1/+1",
        "Give the step function and the targets the same two values, and use the update that "
        "suits them.",
        [
            {"output": _other_step},
            _delta_of_step(BINARY, lambda t, y: t if t != y else 0.0),
            _delta_of_step(BINARY, lambda t, y: 2 * t - 1 - y),
            _delta_of_step(BIPOLAR, lambda t, y: (t + 1) / 2 - y),
        ],
        local=False,
    ),
}
