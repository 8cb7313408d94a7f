"""Rewire between epochs: add neurons while learning is stuck, then cut the weakest links."""

from itertools import product

import neurosim as ns

inputs = list(product([-1, 1], repeat=3))
targets = [a * b * c for a, b, c in inputs]  # parity

net = ns.Network.layered(3, 1, 1, activation="tanh", seed=0)


def grow(history):
    if history.epochs % 100 == 0 and history.errors[-1] > 0.5:
        neuron = net.add_hidden(activation="tanh")
        net.connect_all(net.inputs, [neuron])
        net.connect(neuron, "Y1", weight=0)  # so that what was learnt is not disturbed
        print(f"epoch {history.epochs}: E = {history.errors[-1]:.2f}, added {neuron.name}")


net.train(inputs, targets, ns.Rprop(), epochs=3000, tolerance=0.01, callback=grow)
print("Grown: ", net)

while True:
    smaller = net.copy()
    smaller.remove(min(smaller.connections, key=lambda connection: abs(connection.weight)))
    if not smaller.train(inputs, targets, ns.Rprop(), epochs=200, tolerance=0.01).converged:
        break
    net = smaller
print("Pruned:", net)
assert net.predict(inputs)[:, 0].round().tolist() == targets
