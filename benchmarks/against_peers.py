"""neurosim beside its peers, from the same weights."""

import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np

import neurosim as ns
from benchmarks import timing
from benchmarks.peers import PEERS, is_perceptron, micrograd, neurosim, scikit_learn
from benchmarks.timing import figure
from benchmarks.workloads import RATE, irregular, layered, perceptron

WORKLOADS = {
    "2-4-1": (lambda: layered(2, 4, 1), 2),
    "4-8-3": (lambda: layered(4, 8, 3), 3),
    "64-32-10": (lambda: layered(64, 32, 10), 3),
    "784-128-10": (lambda: layered(784, 128, 10), 3),
    "784-128-10, batches of 32": (lambda: layered(784, 128, 10, batch=32), 1.3),
    "Irregular, training": (irregular, 3),
    "Irregular, predicting": (lambda: irregular(rule=None), 5),
    "Perceptron, 64-10": (perceptron, 3),
    "13-50-7": (lambda: layered(13, 50, 7), None),
    "30-30-30-30-5": (lambda: layered(30, 30, 30, 30, 5), None),
    "256-256-256-10, batches of 128": (lambda: layered(256, 256, 256, 10, batch=128), 1),
}


def for_peer(peer, work):
    if peer is not scikit_learn or not work.rule or is_perceptron(work):
        return work
    targets = np.round(work.targets)
    targets[:2] = [[0], [1]]
    return replace(work, targets=targets, rule=ns.Backprop(RATE, loss="cross_entropy"))


def agrees(name, peer, work):
    """After the same short job, the peer must give our outputs. False if it cannot do the job."""
    work = work.sized(256 if is_perceptron(work) else max(32, 2 * work.batch))
    try:
        theirs = peer(work)
    except ImportError as error:
        print(f"Left out {name}: {error}", file=sys.stderr)
        return False
    if theirs:
        ours = neurosim(work)
        ours[0](), theirs[0]()
        np.testing.assert_allclose(
            theirs[1](work.inputs), ours[1](work.inputs), 0, 1e-9, err_msg=name
        )
    return bool(theirs)


def default_call():
    rows, ratios = [], {}
    for title, (make, target) in WORKLOADS.items():
        work = make()
        jobs = {name: (peer, for_peer(peer, work)) for name, peer in PEERS.items()}
        jobs = {name: job for name, job in jobs.items() if agrees(name, *job)}
        times = timing.race({"neurosim": (neurosim, work), **jobs})
        ratio = min(times[name] for name in jobs) / times["neurosim"]
        ratios[title] = ratio, target
        cells = [figure(times[name]) if name in times else "" for name in ("neurosim", *PEERS)]
        rows.append([title, f"**{ratio:.2f}x**", verdict(ratio, target), *cells])
        print(*rows[-1], sep="  ", file=sys.stderr)
    return timing.table(["Work", "Over the fastest", "Target", "neurosim", *PEERS], rows), ratios


def verdict(ratio, target):
    return "" if target is None else f"{target}x" + ("" if ratio >= target else ", missed")


XOR = "[[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]"
OUR_XOR = f"""
import neurosim as ns
ns.Network.layered(2, 4, 1, seed=0).train(*({XOR}), ns.Backprop(1), epochs=2000)
"""
THEIR_XOR = f"""
from micrograd.nn import MLP
net = MLP(2, [4, 1])
for x, t in list(zip(*({XOR}))) * 2000:
    loss = (net(x) - t) ** 2
    net.zero_grad()
    loss.backward()
    for p in net.parameters():
        p.data -= 0.05 * p.grad
"""


def process(*arguments, rounds=7):
    command = [sys.executable, *arguments]
    return timing.best(lambda: subprocess.run(command, check=True, capture_output=True), rounds)


def message_engine():
    rows = []
    for sizes, target in (((4, 8, 3), 10), ((64, 32, 10), 30)):
        work, ours = layered(*sizes), partial(neurosim, engine="messages")
        assert agrees("the message engine", ours, work)
        assert agrees("micrograd", micrograd, work)
        a, b = timing.race({"ours": (ours, work), "theirs": (micrograd, work)}).values()
        title = "-".join(map(str, sizes)) + ", a pattern"
        rows.append(
            [
                title,
                f"{figure(a)} µs",
                f"{figure(b)} µs",
                f"**{b / a:.1f}x**",
                verdict(b / a, target),
            ]
        )
    a, b = process("-c", OUR_XOR), process("-c", THEIR_XOR)
    title = "Process start to 2,000 epochs of XOR"
    rows.append([title, f"{a:.2f} s", f"{b:.2f} s", f"**{b / a:.1f}x**", verdict(b / a, 1)])
    return timing.table(["Work", "neurosim", "micrograd", "Ratio", "Target"], rows)
