import numpy as np

import neurosim as ns
from tests.helpers import assert_close


def test_the_energy_after_each_single_update_is_that_of_the_whole_state():
    weights = np.array([[0.5, -1.0], [-1.0, 0.25]])  # each neuron hears itself too
    biases = np.array([0.3, -0.2])
    net = ns.Network()
    neurons = [net.add_output(activation="tanh", bias=bias) for bias in biases]
    for (receiver, sender), weight in np.ndenumerate(weights):
        net.connect(neurons[sender], neurons[receiver], weight, delay=1)
    settling = net.settle([1, 1], order=neurons, max_rounds=3)
    expected = [-(s @ weights @ s) / 2 - biases @ s for s in settling.states]
    assert_close(settling.energies, expected)
