"""The continuous perceptron is never exactly right, so it stops at an error threshold."""

import neurosim as ns

inputs = [[0, 0], [0, 1], [1, 0], [1, 1]]
targets = [0, 1, 1, 1]  # OR

net = ns.Network.layered(2, 1, activation="sigmoid", seed=0)
history = net.train(inputs, targets, ns.DeltaRule(learning_rate=0.2), tolerance=0.02)

print(f"E fell from {history.errors[0]:.3f} to {history.errors[-1]:.3f} in {history.epochs} epochs")
for x, (y,) in zip(inputs, net.predict(inputs), strict=True):
    print(x, f"-> {y:.3f}")
assert history.converged
