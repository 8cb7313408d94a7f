"""Why one perceptron cannot learn XOR: it draws one line, and XOR needs two."""

import matplotlib.pyplot as plt

import neurosim as ns
from neurosim import plots

inputs = [[0, 0], [0, 1], [1, 0], [1, 1]]
targets = [0, 1, 1, 0]

single = ns.Network.layered(2, 1, activation="step", seed=0)
history = single.train(inputs, targets, ns.Perceptron(0.1), epochs=100)
print("One neuron, mistakes in the last epochs:", history.errors[-5:])
assert not history.converged

# Two fixed lines, OR and AND, leave the output a problem that one line can solve.
double = ns.Network(seed=0)
bits = [double.add_input(), double.add_input()]
either = double.add_hidden("or", "step", bias=-0.5, bias_frozen=True)
both = double.add_hidden("and", "step", bias=-1.5, bias_frozen=True)
double.connect_all(bits, [either, both], weight=1, frozen=True)
double.connect_all([either, both], [double.add_output("xor", "step")])
history = double.train(inputs, targets, ns.Perceptron(0.1))
print("With a hidden layer:", history)
assert history.converged

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
plots.regions(single, inputs, targets, ax=left).set_title("One perceptron")
plots.regions(double, inputs, targets, ax=right).set_title("With a hidden layer")
figure.savefig("xor.png")
