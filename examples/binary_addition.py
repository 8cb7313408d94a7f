"""An Elman network learns to add, a pair of bits at a time. It must remember the carry."""

import numpy as np

import neurosim as ns

random = np.random.default_rng(0)


def sums(count, length):
    """Inputs (sums, steps, 2) and targets (sums, steps, 1), from the lowest bit to the highest."""
    a, b = random.integers(2 ** (length - 1), size=(2, count))
    bits = np.stack([a, b, a + b], axis=-1)[:, None] >> np.arange(length)[:, None] & 1
    return bits[..., :2], bits[..., 2:]


net = ns.Network(seed=0)
memory = ns.layers.elman(net, ns.layers.inputs(net, 2), 8)
net.connect_all(memory, net.add_output())
net.train(*sums(500, 8), ns.Backprop(0.1, loss="cross_entropy"), epochs=30, clip=5)

inputs, targets = sums(1000, 40)
right = np.mean((net.predict(inputs).round() == targets).all(axis=(1, 2)))
print(f"After sums of 8 bits, {right:.1%} of 1,000 sums of 40 bits are right in every bit")
assert right >= 0.99
