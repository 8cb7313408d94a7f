"""Madaline rule I on XOR, after Fausett: a rule that fits no formula, written on the public calls.

Which neurons learn depends on all the others, so the rule is a loop over the objects.
"""

import numpy as np

import neurosim as ns

weights, biases = [[[0.05, 0.2], [0.1, 0.2]], [[0.5, 0.5]]], [[0.3, 0.15], [0.5]]
net = ns.Network.from_matrices(weights, biases, activation="bipolar_step")  # Y1 is Z1 or Z2
patterns = [([1, 1], -1), ([1, -1], 1), ([-1, 1], 1), ([-1, -1], -1)]
rate = 0.5


def learn(x, t):
    """Returns whether the answer was wrong."""
    if net.forward(x)[0] == t:
        return False
    if t == 1:  # one of them must turn on: the one that is nearest to it
        learners = [min(net.hidden, key=lambda neuron: abs(neuron.net_input))]
    else:  # all that are on must turn off
        learners = [neuron for neuron in net.hidden if neuron.net_input > 0]
    for neuron in learners:
        change = rate * (t - neuron.net_input)
        neuron.bias += change
        for connection in neuron.incoming:
            connection.weight += change * connection.source.output
    return True


print("epoch  x1  x2   t      V11      V21      V01      V12      V22      V02")
for epoch in range(1, 10):
    mistakes = 0
    for x, t in patterns:
        mistakes += learn(x, t)
        row = [w for z in net.hidden for w in (*(c.weight for c in z.incoming), z.bias)]
        print(f"{epoch:5} {x[0]:3} {x[1]:3} {t:3}", *(f"{w:8.4f}" for w in row))
    if not mistakes:
        break

net.draw("madaline.svg")
assert epoch == 3
assert np.allclose(row, [1.3203125, -1.3390625, -1.0671875, -1.2921875, 1.2859375, -1.0765625])
