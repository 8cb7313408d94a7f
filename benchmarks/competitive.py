"""A self-organising map beside MiniSom."""

import numpy as np

import neurosim as ns
from benchmarks import timing
from benchmarks.against_peers import agrees, verdict
from benchmarks.peers import neurosim
from benchmarks.timing import figure
from benchmarks.workloads import RATE, on_random_data


def minisom(work):
    """Its "bubble" takes those nearer than sigma. At time 0, nothing has decayed."""
    from minisom import MiniSom

    weights = np.array([[c.weight for c in neuron.incoming] for neuron in work.net.outputs])
    rows, columns = (n + 1 for n in work.net.outputs[-1].cell[1:])
    settings = {"sigma": work.rule.radius + 1, "learning_rate": work.rule.learning_rate}
    som = MiniSom(rows, columns, weights.shape[1], neighborhood_function="bubble", **settings)
    som.get_weights()[:] = weights.reshape(rows, columns, -1)

    def run():
        for _ in range(work.epochs):
            for x in work.inputs:
                som.update(x, som.winner(x), 0, 1)

    def answers(inputs):
        winners = [np.ravel_multi_index(som.winner(x), (rows, columns)) for x in inputs]
        return np.eye(len(weights))[winners]

    return run, answers


def against_minisom():
    rows = []
    for inputs, side, target in ((8, 10, 10), (64, 20, None)):
        net = ns.classics.som(inputs, (side, side), seed=0)
        work = on_random_data(net, rule=ns.Kohonen(RATE, radius=1))
        work.targets = None
        if agrees("MiniSom", minisom, work):
            a, b = timing.race({"ours": (neurosim, work), "theirs": (minisom, work)}).values()
            title = f"{side}x{side} neurons on {inputs} inputs"
            rows.append([title, figure(a), figure(b), f"**{b / a:.1f}x**", verdict(b / a, target)])
    return timing.table(["Map", "neurosim", "MiniSom", "Ratio", "Target"], rows)
