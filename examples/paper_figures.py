"""Figures for a paper: one network as PDF and TikZ, in the print theme, and a custom touch."""

import neurosim as ns

net = ns.Network.layered(3, 3, 1, activation="tanh", seed=0)
net.connect("X3", "Y1")

net.draw("architecture.tikz", weights=False, biases="units")  # \input it; needs \usepackage{tikz}
net.draw("weights.pdf", theme="print", highlight=[("X3", "Y1")])

diagram = net.draw(legend=False)
diagram.digraph.node(diagram.id("Y1"), fillcolor="palegreen")  # anything else, through Graphviz
diagram.save("custom.svg")
print("Wrote architecture.tikz, weights.pdf and custom.svg")
