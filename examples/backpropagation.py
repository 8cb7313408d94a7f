"""Backpropagation learns XOR: first one pass in slow motion, then the whole run."""

import neurosim as ns

inputs = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
targets = [-1, 1, 1, -1]

net = ns.Network.layered(2, 4, 1, activation="bipolar_sigmoid", init="nguyen_widrow", seed=0)

for message in net.walk_forward(inputs[0]):
    receiver = net[message.target]
    state = f"waits for {receiver.waiting}" if receiver.waiting else f"fires {receiver.output:.4f}"
    print(f"{message!s:32} {receiver.name} {state}")
for message in net.walk_backward(targets[0]):
    print(message)

history = net.train(inputs, targets, ns.Backprop(learning_rate=0.2), tolerance=0.05)
print(history, net.predict(inputs).round(2), sep="\n")
assert history.converged
