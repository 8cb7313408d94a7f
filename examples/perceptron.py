"""The discrete perceptron with one output learns AND."""

import neurosim as ns

inputs = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
targets = [1, -1, -1, -1]

net = ns.Network()
x1, x2 = net.add_input(), net.add_input()
y = net.add_output(activation="bipolar_step", bias=0)
net.connect_all([x1, x2], [y], weight=0)

# After each mistake, every weight changes by learning_rate * (t - y) * x.
history = net.train(inputs, targets, ns.Perceptron(learning_rate=0.5))

print(f"No mistake in epoch {history.epochs}:", *net.connections, y, sep="\n  ")
assert net.predict(inputs)[:, 0].tolist() == targets
