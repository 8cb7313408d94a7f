"""The cases of a check. They come from its seed alone, so they are the same in every run."""

from collections.abc import Iterator, Sequence
from itertools import count, islice, pairwise

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.activation import Activation
from neurosim.formulas.learning import learning_of
from neurosim.network import Network
from neurosim.testing.cases import Case
from neurosim.testing.task import Task

RATES = (0.5, 0.25, 1.0, 0.1)
WIDE, WIDEST = 5, 11
FAR, EXTREME = 13.0, 1000.0  # a net input that is large, and an input that overflows exp
LARGE = 400  # weights, past which there are fewer cases

# Some have square layers, where a transposed matrix still runs.
PROBES = [(2, 2, 2, 2), (3, 2, 4, 2), (3, 3, 3, 3), (2, 4, 3, 2), (4, 3, 2, 3), (2, 3, 3, 1)]


class Maker:
    """Values are multiples of 1/`grain`, which are exact in float32 too."""

    def __init__(self, task: Task, *stream: int, grain: int = 256) -> None:
        self.task, self.grain = task, grain
        self.random = np.random.default_rng([task.seed, *stream])

    def values(self, *shape: int, senders: int = 1) -> Floats:
        """Weights shrink with their number."""
        scale = 1.0 if self.grain == 1 else 2.0 ** -np.floor(np.log2(max(senders, 4) / 4) / 2)
        reach = 2 * self.grain if 1 < self.grain <= 32 else self.grain
        return np.asarray(scale * self.random.integers(-reach, reach + 1, shape) / self.grain)

    def pick(self, choices: Sequence[float]) -> float:
        return choices[int(self.random.integers(len(choices)))]

    def activations(self) -> tuple[Activation, Activation]:
        return self.task.activations[self.random.integers(len(self.task.activations))]

    def layered(self, shape: Sequence[int | None], widths: Sequence[int]) -> Network:
        """`widths` fill the sizes that the shape leaves open."""
        sizes = [size or widths[n % len(widths)] for n, size in enumerate(shape)]
        inner, final = self.activations()
        sizes[-1] = max(sizes[-1], 1 + final.is_joint)
        weights = [self.values(after, n, senders=n) for n, after in pairwise(sizes)]
        biases = [self.values(size) for size in sizes[1:]] if self.task.biases else None
        return Network.from_matrices(
            weights, biases, activation=inner, output_activation=final, seed=0
        )

    def graph(self, inputs: int, hidden: int, outputs: int, density: float) -> Network:
        """With skip connections, dead ends, and outputs that feed others."""
        task, net, (_, final) = self.task, Network(seed=0), self.activations()
        senders = [net.add_input() for _ in range(inputs)]
        hidden *= learning_of(task.chosen_rule).backpropagates
        for n in range(hidden + max(outputs, 1 + final.is_joint)):
            add, activation = (
                (net.add_hidden, self.activations()[0]) if n < hidden else (net.add_output, final)
            )
            bias = float(self.values()) if task.biases else 0.0
            neuron = add(None, activation, bias, bias_frozen=not task.biases)
            for sender in senders:
                if self.random.random() < density:
                    net.connect(sender, neuron, float(self.values(senders=len(senders))))
            senders += [] if activation.is_joint else [neuron]
        for _ in range(self.random.integers(1, 4) * task.delays):
            sender = senders[self.random.integers(len(senders))]
            receiver = net.neurons[self.random.integers(inputs, len(net.neurons))]
            if (sender, receiver) in net:
                net.disconnect(sender, receiver)
            net.connect(sender, receiver, float(self.values()), delay=1)
        for parts in (net.connections, net.neurons[inputs:] if task.biases else []):
            for _ in range(self.random.integers(1, 3) * (task.ties and len(parts) > 1)):
                net.tie(*(parts[n] for n in self.random.choice(len(parts), 2, replace=False)))
        return net

    def case(self, net: Network, rate: float, rows: int, epochs: int = 2) -> Case:
        """`rows` and `epochs` count only where the task leaves them open."""
        task = self.task
        if type(task.batch) is int:
            rows = task.batch + (rows - 1) if task.kind == "training" else task.batch
        rows = rows if task.takes_a_table else 1
        x = self.values(rows, len(net.inputs))
        target = np.array([self._target(net) for _ in range(rows)])
        if task.delays and self.random.random() < 0.25:
            target = target[-1:]
        epochs = epochs if task.kind == "training" else 1
        return Case(task, net, x, target, task.learning_rate or rate, epochs)

    def _target(self, net: Network) -> Floats:
        activation, outputs = net.outputs[0].activation, len(net.outputs)
        if activation.is_joint:
            return np.asarray(np.eye(outputs)[self.random.integers(outputs)])
        if activation.levels:
            ends = [activation.levels[0], activation.levels[-1]]
            return self.random.choice(ends, outputs).astype(float)
        low, high = np.clip(activation.bounds, -2, 2)
        low, high = (low, high) if low < high else np.nan_to_num(activation.bounds)
        shares = self.random.integers(0, 33, outputs) / 32
        return np.asarray(
            low + min(high - low, 4) * (shares.round() if self.grain < 32 else shares)
        )


def probes(task: Task) -> Iterator[Case]:
    """Small cases with no round numbers, on which different mistakes give different results. For a
    step function, every other one has whole numbers, which often land on the threshold."""
    for n in count():
        has_steps = any(final.levels for _, final in task.activations)
        maker = Maker(task, 1, n, grain=1 if has_steps and n % 2 else 256)
        shape, widths = task.shapes[(n + 1) % len(task.shapes)], PROBES[n // len(task.shapes) % 6]
        net = (
            maker.graph(widths[0], widths[1], widths[2], 0.8)
            if task.graph
            else maker.layered(shape, widths)
        )
        yield maker.case(net, RATES[n % 2], rows=2 + (n % 3 > 0), epochs=2)


def cases(task: Task) -> Iterator[Case]:
    """Narrow and wide, with round numbers and others, and with net inputs that are large."""
    for n, probe in enumerate(islice(probes(task), 6)):
        yield probe
        if probe.weights > LARGE and n:
            return
    for n in range(task.examples):
        maker = Maker(task, 2, n, grain=(32, 256, 2, 1)[n % 4])
        most = WIDEST if n % 5 == 4 else WIDE - 1
        widths = maker.random.integers(1, WIDE, 9).tolist()
        widths[maker.random.integers(4)] = int(maker.random.integers(most // 2, most + 1))
        if task.graph:
            net = maker.graph(widths[0], widths[1] - n % 2, widths[2], maker.pick([0.4, 0.7]))
        else:
            net = maker.layered(task.shapes[n % len(task.shapes)], widths)
        rows = int(maker.random.integers(1, 4 + 3 * (n % 7 == 0)))
        case = maker.case(net, maker.pick(RATES), rows, epochs=1 + n % 3 if rows < 3 else 1 + n % 2)
        if n % 8 in (1, 4):
            case = stretched(case, FAR if n % 3 else -FAR)
        if task.extremes and n % 8 in (0, 2, 5):
            case = Case(task, net, EXTREME * np.sign(case.x), case.target, case.rate, case.epochs)
        yield case


def stretched(case: Case, net_input: float) -> Case:
    """With inputs so large that one net input is about this, and none of its layer is larger."""
    net = case.net
    firsts = [
        each
        for each in net.neurons
        if each.incoming and all(c.source.role == "input" for c in each.incoming)
    ]
    place = {neuron: n for n, neuron in enumerate(net.inputs)}
    sums = [
        sum(c.weight * row[place[c.source]] for c in n.incoming) for n in firsts for row in case.x
    ]
    largest = max(sums, key=abs, default=0.0)
    if abs(largest) < 0.02:
        return case
    factor = np.round(8 * (net_input - np.sign(net_input)) / largest) / 8
    return Case(case.task, net, case.x * factor, case.target, case.rate, case.epochs)
