"""Networks in layers: building them, and going to and from matrices."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.errors import InvalidValueError, WiringError
from neurosim.formulas import activations
from neurosim.formulas.activations import ActivationLike
from neurosim.model.coding import Coding
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.wiring import Wiring, check_size

ROWS = ("receivers", "senders")
Ends = dict[str, Coding | None]  # the names of the inputs or outputs, and their codings


def build(
    wiring: Wiring,
    sizes: Sequence[int],
    activation: ActivationLike,
    output_activation: ActivationLike | None,
    ends: tuple[Ends, Ends] | None = None,
) -> None:
    """Fill an empty wiring with fully connected layers. Every weight and bias is 0.

    `ends` has the inputs and the outputs, if they are not to be plain ones with default names.
    """
    if len(sizes) < 2:
        raise InvalidValueError("give two or more sizes, not in a list, as in layered(2, 4, 1)")
    sizes = [checks.whole(size, "a layer's size", low=1) for size in sizes]
    check_size(sum(sizes), sum(a * b for a, b in pairwise(sizes)))
    activation = activations.find(activation)
    if output_activation is None:
        after_relu = len(sizes) > 2 and activation.rectifier
        output_activation = "linear" if after_relu else activation

    input_ends, output_ends = ends or ({}, {})
    previous = [
        wiring.add("input", name, coding=coding) for name, coding in _named(input_ends, sizes[0])
    ]
    for size in sizes[1:-1]:
        hidden = [wiring.add("hidden", activation=activation, frozen=False) for _ in range(size)]
        wiring.connect_all(previous, hidden, weight=0.0, frozen=False)
        previous = hidden
    outputs = [
        wiring.add("output", name, output_activation, frozen=False, coding=coding)
        for name, coding in _named(output_ends, sizes[-1])
    ]
    wiring.connect_all(previous, outputs, weight=0.0, frozen=False)


def _named(ends: Ends, size: int) -> Sequence[tuple[str | None, Coding | None]]:
    return list(ends.items()) if ends else [(None, None)] * size


def from_matrices(
    wiring: Wiring,
    weights: Sequence[ArrayLike],
    biases: Sequence[ArrayLike] | None,
    *,
    activation: ActivationLike,
    output_activation: ActivationLike | None,
    rows: str,
) -> None:
    """Fill an empty wiring with these layers. With no biases, each is 0 and frozen."""
    checks.choice(rows, "rows", ROWS)
    matrices = [_array(each, f"weights[{n}]") for n, each in enumerate(weights)]
    if not matrices or any(matrix.ndim != 2 for matrix in matrices):
        raise InvalidValueError("weights must be a list of matrices, one for each layer")
    if rows == "senders":
        matrices = [matrix.T for matrix in matrices]
    sizes = [matrices[0].shape[1], *(len(matrix) for matrix in matrices)]
    for n, matrix in enumerate(matrices):
        if matrix.shape[1] != sizes[n]:
            raise InvalidValueError(
                f"weights[{n}] has {matrix.shape[1]} senders, but weights[{n - 1}] has "
                f"{sizes[n]} receivers; is rows={rows!r} right?"
            )
    given = [np.zeros(size) for size in sizes[1:]] if biases is None else biases
    vectors = [_array(each, f"biases[{n}]").ravel() for n, each in enumerate(given)]
    if (lengths := [len(vector) for vector in vectors]) != sizes[1:]:
        raise InvalidValueError(
            f"the biases have lengths {lengths}, but the layers after the inputs have "
            f"{sizes[1:]} neurons; is rows={rows!r} right?"
        )
    build(wiring, sizes, activation, output_activation)
    plan, state = wiring.snapshot()
    values, frozen = state.values.copy(), state.frozen.copy()
    learnt_biases = plan.biases.parameters[plan.computing]
    values[plan.connections.parameters] = np.concatenate([matrix.ravel() for matrix in matrices])
    values[learnt_biases] = np.concatenate(vectors)
    frozen[learnt_biases] = biases is None
    wiring.set_state(state._replace(values=values, frozen=frozen))


def _array(values: ArrayLike, what: str) -> Floats:
    values = checks.dense(values, what)
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"{what} is not a table of numbers: {error}") from None
    if not np.isfinite(array).all():
        raise InvalidValueError(f"{what} holds a NaN or an infinity")
    return array


def _check_is_a_chain(plan: Plan) -> None:
    """Each layer must take weighted sums of the one before, and of nothing else."""
    plan.check_runnable()
    wired = plan.connections
    if plan.is_recurrent or plan.is_unrolled:
        raise WiringError("the network takes time, so it is not a chain of matrices")
    if plan.folded:
        i = min(plan.folded)
        raise WiringError(f"{plan.names[i]} takes a {plan.combinations[i]}, which no matrix gives")
    if skipping := wired[plan.depths[wired.receivers] - plan.depths[wired.senders] != 1]:
        raise WiringError(
            f"{' -> '.join(plan.key(skipping[0]))} skips a layer, so the network is not a chain "
            "of matrices; to_networkx() takes any wiring"
        )
    if plan.layers[-1] != plan.outputs:
        raise WiringError("an output feeds other neurons, so the network is not in layers")


def to_matrices(snapshot: Snapshot, rows: str) -> tuple[list[Floats], list[Floats]]:
    """The weights and the biases of each layer."""
    checks.choice(rows, "rows", ROWS)
    plan, values = snapshot.plan, snapshot.state.values
    _check_is_a_chain(plan)
    check_size(0, sum(len(a) * len(b) for a, b in pairwise(plan.layers)))
    place = np.empty(plan.size, dtype=np.int64)  # of each neuron, within its layer
    for layer in plan.layers:
        place[layer] = range(len(layer))
    weights = []
    for senders, receivers in pairwise(plan.layers):
        matrix = np.zeros((len(receivers), len(senders)))
        for row, neuron in zip(matrix, receivers, strict=True):
            incoming = plan.incoming(neuron)
            row[place[incoming.senders]] = values[incoming.parameters]
        weights.append(matrix if rows == "receivers" else matrix.T.copy())
    biases = [values[plan.biases.parameters[layer]] for layer in plan.layers[1:]]
    return weights, biases
