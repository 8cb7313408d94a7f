"""Where a network's weights lie among its inputs: a neuron's threshold, and the grid of a map."""

import numpy as np

from neurosim.arrays import Floats
from neurosim.model.plan import Snapshot


def threshold_lines(network: Snapshot, neuron: int, near: Floats) -> list[Floats]:
    """In the plane of two inputs, the line on which a neuron's net input is 0, or one on each side
    of its dead zone. Each is its point closest to `near`, and a direction of length 1.

    There is none unless the neuron's net input is a weighted sum of the inputs.
    """
    plan = network.plan
    incoming = plan.incoming(neuron)
    if neuron in plan.folded or (incoming.senders >= len(plan.inputs)).any():
        return []
    w = np.zeros(2)
    w[incoming.senders] = network.state.values[incoming.parameters]
    if w @ w < 1e-200:
        return []
    net_input = w @ near + network.value(plan.biases[neuron])
    along = np.array([-w[1], w[0]]) / np.hypot(*w)
    zone = plan.activations[neuron].dead_zone
    thresholds = (-zone, zone) if zone else (0,)
    return [np.array([near - w * (net_input - each) / (w @ w), along]) for each in thresholds]


def map_weights(network: Snapshot) -> Floats | None:
    """In the shape (rows, columns, inputs), or None if the network is no map: a line or a grid of
    winners that measure all the inputs."""
    plan = network.plan
    columns = plan.output_kinds.columns
    hear_all = all(plan.incoming(i).senders.tolist() == [*plan.inputs] for i in plan.outputs)
    measure = all(plan.combinations[i].name == "distance" for i in plan.outputs)
    if not (hear_all and measure and plan.joint == "winner") or len(plan.outputs) % columns:
        return None
    weights = [network.state.values[plan.incoming(i).parameters] for i in plan.outputs]
    return np.reshape(weights, (-1, columns, len(plan.inputs)))


def rows_and_columns(grid: Floats) -> list[Floats]:
    """The lines that join a map's weights."""
    return [*grid, *grid.swapaxes(0, 1)]
