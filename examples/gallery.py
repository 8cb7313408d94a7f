"""Draw the gallery: `python examples/gallery.py docs` writes gallery.md and its pictures."""

import inspect
import sys
import textwrap
from pathlib import Path

import neurosim as ns


def weights():
    """Weights, as they are"""
    return ns.Network.layered(4, 5, 3, seed=0).draw()


def symbols_and_values():
    """Symbols and values"""
    return ns.Network.layered(3, 4, 2, seed=0).draw(labels="both")


def textbook():
    """The textbook's figure, with bias units"""
    net = ns.Network.layered(2, 2, 1, activation="bipolar_sigmoid")
    return net.draw(weights=False, biases="units", direction="BT")


def perceptron():
    """A perceptron for print, with the receiver's index first"""
    net = ns.Network.layered(3, 2, activation="step", seed=3)
    return net.draw(labels="both", biases="units", theme="print")


def cascade():
    """Skip connections, and a frozen neuron"""
    net = ns.Network(seed=1)
    earlier = [net.add_input() for _ in range(3)]
    for _ in range(3):
        neuron = net.add_hidden(activation="tanh")
        net.connect_all(earlier, [neuron])
        earlier.append(neuron)
    net.connect_all(earlier, [net.add_output(), net.add_output()])
    net["Z1"].bias_frozen = True
    for connection in net["Z1"].incoming:
        connection.frozen = True
    return net.draw()


def names():
    """Your own names, and a highlighted path"""
    net = ns.Network(seed=2)
    inputs = [net.add_input(name) for name in ("hours of study", "hours of sleep", "coffee (ml)")]
    hidden = [net.add_hidden("ready", "relu"), net.add_hidden("tired", "relu")]
    net.connect_all(inputs, hidden)
    net.connect_all(hidden, [net.add_output("passes the exam")])
    return net.draw(highlight=[("hours of sleep", "tired"), "tired", ("tired", "passes the exam")])


def large():
    """Large layers"""
    net = ns.Network.layered(784, 128, 10, activation="relu", output_activation="softmax", seed=0)
    return net.draw()


def deep():
    """A very deep network"""
    return ns.Network.layered(2, *[3] * 50, 1, activation="tanh", seed=0).draw()


def maths():
    """Maths in labels, and a caption and a colour for each layer"""
    net = ns.Network.layered(2, 3, 1, seed=0)
    net["Y1"].label, net["Z2", "Y1"].label = r"$\hat{y}$", "$w^{(2)}_{jk}$"
    captions = [r"input $\mathbf{x}$", r"$\mathbf{h} = \sigma(W\mathbf{x})$", "prediction"]
    return net.draw(weights=False, biases=None, captions=captions, colours=True)


def opened():
    """One neuron, opened up"""
    trace = ns.Network.layered(3, 1, seed=0).step([1, 0.5, -1], [1], ns.Backprop(0.5))
    return trace.draw(opened="Y1")


def dropout():
    """Dropout"""
    net = ns.Network.layered(4, 5, 5, 2, activation="relu", seed=0)
    return net.draw(dropped=["X2", "Z1", "Z4", "Z8", "Z9"], weights=False, labels=None)


def autoencoder():
    """An autoencoder, with its bottleneck"""
    net = ns.Network.layered(784, 128, 32, 128, 784, activation="relu", seed=0)
    return net.draw(names=False, weights=False, colours={2: "orange"}, width="12cm")


def shaded():
    """A large forward pass, shaded by activation"""
    net = ns.Network.layered(
        24, 16, 6, activation="relu", output_activation="softmax", init="he", seed=1
    )
    trace = net.step([n % 5 / 2 for n in range(24)], [1, 0, 0, 0, 0, 0], ns.Backprop(0.1))
    return trace.draw(names=False, elide=False)


def chain_rule():
    """A path, with its chain rule"""
    trace = ns.Network.layered(2, 2, 1, seed=0).step([1, 0.5], [1], ns.Backprop(0.5))
    return trace.draw(chain=["X1", "Z2", "Y1"], digits=3)


def placed():
    """Positions of your own, in the width of a column"""
    net = ns.Network.layered(2, 1, 1, activation="step", seed=0)
    net.connect_all(net.inputs, "Y1")
    return net.draw(
        positions={"X1": (0, 1), "X2": (0, -1), "Z1": (1.4, 0), "Y1": (3.4, 0)}, width="8cm"
    )


def tied():
    """Tied weights"""
    net = ns.Network()
    ns.layers.conv1d(net, ns.layers.inputs(net, 4), 2, weights=[1, -2], bias=1, output=True)
    return net.draw()


def grids():
    """A convolution's grids"""
    net = ns.Network(seed=0)
    features = ns.layers.conv2d(net, ns.layers.inputs(net, 8, 8), 3, channels=2)
    smaller = ns.layers.conv2d(net, features, 2, channels=3, stride=2)
    net.connect_all(smaller, [net.add_output(activation="softmax") for _ in range(4)])
    return net.draw()


def delays():
    """A loop and a return arc"""
    net = ns.Network.layered(2, 1, 1, activation="tanh", seed=0)
    net.connect("Z1", "Z1", delay=1)
    net.connect("Y1", "Z1", delay=1)
    return net.draw(labels="both")


def elman():
    """An Elman layer"""
    net = ns.Network(seed=0)
    net.connect_all(ns.layers.elman(net, ns.layers.inputs(net, 2), 5), net.add_output())
    return net.draw()


def unrolled():
    """Unrolled over three steps"""
    net = ns.Network.layered(1, 1, 1, activation="tanh", seed=0)
    net.connect("Z1", "Z1", delay=1)
    return net.unroll(3).draw()


def gates():
    """An LSTM cell, with its product neurons"""
    return ns.classics.lstm(1, 1, 1, seed=0).draw()


def forward():
    """A step's signals"""
    trace = ns.Network.layered(2, 3, 2, seed=0).step([1, 0.5], [1, 0], ns.Backprop(0.5))
    return trace.draw()


def backward():
    """Its deltas, on a dark slide"""
    trace = ns.Network.layered(2, 3, 2, seed=0).step([1, 0.5], [1, 0], ns.Backprop(0.5))
    return trace.draw(show="backward", digits=3, theme="dark")


def changes():
    """Its changes of weight"""
    trace = ns.Network.layered(2, 3, 2, seed=0).step([1, 0.5], [1, 0], ns.Backprop(0.5))
    return trace.draw(show="changes", digits=3, labels="both", biases="units")


FIGURES = [weights, symbols_and_values, textbook, perceptron, cascade, names, large, deep]
FIGURES += [maths, opened, dropout, autoencoder, shaded, chain_rule, placed]
FIGURES += [tied, grids, delays, elman, unrolled, gates, forward, backward, changes]

if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    page = ["# Gallery", "`python examples/gallery.py docs` writes this page."]
    page.append("```python\nimport neurosim as ns\n```")
    for figure in FIGURES:
        picture = f"pictures/{figure.__name__}.svg"
        figure().save(folder / picture)
        code = textwrap.dedent("".join(inspect.getsourcelines(figure)[0][2:]))
        page += [f"## {figure.__doc__}", f"![{figure.__doc__}]({picture})"]
        page.append(f"```python\n{code.replace('return ', '')}```")
    (folder / "gallery.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")
