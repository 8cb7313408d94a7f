"""A discrete perceptron with several outputs: each learns its own logic gate."""

import neurosim as ns

inputs = [[0, 0], [0, 1], [1, 0], [1, 1]]
targets = [[a and b, a or b, not (a and b)] for a, b in inputs]

net = ns.Network(seed=0)
bits = [net.add_input("a"), net.add_input("b")]
gates = [net.add_output(name, activation="step") for name in ("AND", "OR", "NAND")]
net.connect_all(bits, gates)

history = net.train(inputs, targets, ns.Perceptron(learning_rate=0.1))

print("Wrong outputs in each epoch:", [int(error) for error in history.errors])
for x in inputs:
    net.forward(x)
    print(x, {gate.name: int(gate.output) for gate in gates})
assert net.predict(inputs).tolist() == targets
