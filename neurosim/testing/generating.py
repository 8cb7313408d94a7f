"""The cases of a check. They come from its seed alone, so they are the same in every run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import count, islice, pairwise
from typing import TypeVar

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.activation import Activation
from neurosim.formulas.learning import learning_of
from neurosim.model.neuron import Connection, Neuron
from neurosim.network import Network
from neurosim.testing.cases import Case
from neurosim.testing.task import MOST_DEPTH, USUAL_DEPTH, Task

T = TypeVar("T")

RATES = (0.5, 0.25, 1.0, 0.1)
WIDE = 4  # neurons in a layer, at most, in most cases
WIDEST = 11
FAR = 13.0  # a net input that is large
EXTREME = 1000.0  # an input that overflows exp
FIRST_PROBES = 6  # with which a check starts
LARGE = 400  # weights, past which there are fewer cases

# Some have square layers, where a transposed matrix still runs.
PROBES = [(2, 2, 2, 2), (3, 2, 4, 2), (3, 3, 3, 3), (2, 4, 3, 2), (4, 3, 2, 3), (2, 3, 3, 1)]


# Grains: values are multiples of one over these, which are exact in float32 too.
FINE = 256
COARSE = 32
HALVES = 2
WHOLE = 1


class Stream(IntEnum):
    """Each use of a seed has random numbers of its own."""

    PROBES = 1
    CASES = 2
    SHAPES = 3
    SAMPLE_NETWORK = 4
    SAMPLE_DATA = 5


class Maker:
    """Draws networks and cases for a task."""

    def __init__(self, task: Task, *stream: int, grain: int = FINE) -> None:
        self.task = task
        self.grain = grain
        self.random = np.random.default_rng([task.seed, *stream])

    def values(self, *shape: int, senders: int = 1) -> Floats:
        """Weights are halved for 16 senders, and again for 64, so that their sums stay small."""
        halvings = 0 if self.grain == WHOLE else np.floor(np.log2(max(senders, 4) / 4) / 2)
        largest = 2 if self.grain in (COARSE, HALVES) else 1
        reach = largest * self.grain
        multiples = self.random.integers(-reach, reach + 1, shape)
        return np.asarray(multiples / self.grain / 2.0**halvings)

    def pick(self, choices: Sequence[float]) -> float:
        return choices[int(self.random.integers(len(choices)))]

    def activations(self) -> tuple[Activation, Activation]:
        return self.task.activations[self.random.integers(len(self.task.activations))]

    def layered(self, shape: Sequence[int | None], widths: Sequence[int]) -> Network:
        """`widths` fill the sizes that the shape leaves open."""
        sizes = [size or widths[n % len(widths)] for n, size in enumerate(shape)]
        inner, final = self.activations()
        sizes[-1] = max(sizes[-1], _fewest_outputs(final))
        weights = [self.values(after, before, senders=before) for before, after in pairwise(sizes)]
        biases = [self.values(size) for size in sizes[1:]] if self.task.biases else None
        return Network.from_matrices(
            weights, biases, activation=inner, output_activation=final, seed=0
        )

    def graph(self, *, inputs: int, hidden: int, outputs: int, density: float) -> Network:
        """With skip connections, dead ends, and outputs that feed others."""
        task = self.task
        _, final = self.activations()
        if not learning_of(task.chosen_rule).backpropagates:
            hidden = 0
        net = Network(seed=0)
        senders = [net.add_input() for _ in range(inputs)]
        for n in range(hidden + max(outputs, _fewest_outputs(final))):
            if n < hidden:
                add = net.add_hidden
                activation, _ = self.activations()
            else:
                add = net.add_output
                activation = final
            bias = float(self.values()) if task.biases else 0.0
            neuron = add(None, activation, bias, bias_frozen=not task.biases)
            for sender in senders:
                if self.random.random() < density:
                    net.connect(sender, neuron, float(self.values(senders=len(senders))))
            if not activation.is_joint:
                senders.append(neuron)
        self._add_delays(net, senders)
        self._add_ties(net.connections, net)
        self._add_ties(net.neurons[inputs:] if task.biases else [], net)
        return net

    # These two draw their counts even for a task that wants none. A seed's cases depend on that.

    def _add_delays(self, net: Network, senders: list[Neuron]) -> None:
        delays = self.random.integers(1, 4)
        if not self.task.delays:
            return
        for _ in range(delays):
            sender = senders[self.random.integers(len(senders))]
            receiver = net.neurons[self.random.integers(len(net.inputs), len(net.neurons))]
            if (sender, receiver) in net:
                net.disconnect(sender, receiver)
            net.connect(sender, receiver, float(self.values()), delay=1)

    def _add_ties(self, parts: Sequence[Neuron | Connection], net: Network) -> None:
        ties = self.random.integers(1, 3)
        if not self.task.ties or len(parts) < 2:
            return
        for _ in range(ties):
            one, other = self.random.choice(len(parts), 2, replace=False)
            net.tie(parts[one], parts[other])

    def case(self, net: Network, rate: float, rows: int, epochs: int = 2) -> Case:
        """`rows` and `epochs` count only where the task leaves them open."""
        task = self.task
        if not task.takes_a_table:
            rows = 1
        elif task.batch_size and task.kind == "training":
            rows = task.batch_size + rows - 1  # so that the last batch may be short
        elif task.batch_size:
            rows = task.batch_size
        x = self.values(rows, len(net.inputs))
        target = np.array([self._target(net) for _ in range(rows)])
        if task.delays and self.random.random() < 0.25:
            target = target[-1:]
        return Case(
            task=task,
            net=net,
            x=x,
            target=target,
            rate=task.learning_rate or rate,
            epochs=epochs if task.kind == "training" else 1,
        )

    def _target(self, net: Network) -> Floats:
        activation = net.outputs[0].activation
        outputs = len(net.outputs)
        if activation.is_joint:
            return np.asarray(np.eye(outputs)[self.random.integers(outputs)])
        if activation.levels:
            ends = [activation.levels[0], activation.levels[-1]]
            return self.random.choice(ends, outputs).astype(float)
        low, high = np.clip(activation.bounds, -2, 2)
        if low >= high:  # all its outputs lie further out
            low, high = np.nan_to_num(activation.bounds)
        shares = self.random.integers(0, COARSE + 1, outputs) / COARSE
        if self.grain < COARSE:
            shares = shares.round()
        return np.asarray(low + min(high - low, 4) * shares)


def _fewest_outputs(activation: Activation) -> int:
    return 2 if activation.is_joint else 1


def _in_turn(n: int, choices: Sequence[T]) -> T:
    return choices[n % len(choices)]


def probes(task: Task) -> Iterator[Case]:
    """Small cases with no round numbers, on which different mistakes give different results. For a
    step function, every other one has whole numbers, which often land on the threshold."""
    has_steps = any(final.levels for _, final in task.activations)
    grains = (FINE, WHOLE) if has_steps else (FINE,)
    for n in count():
        maker = Maker(task, Stream.PROBES, n, grain=_in_turn(n, grains))
        widths = _in_turn(n // len(task.shapes), PROBES)
        if task.graph:
            net = maker.graph(inputs=widths[0], hidden=widths[1], outputs=widths[2], density=0.8)
        else:
            net = maker.layered(_in_turn(n + 1, task.shapes), widths)
        yield maker.case(net, _in_turn(n, RATES[:2]), rows=_in_turn(n, (2, 3, 3)), epochs=2)


def cases(task: Task) -> Iterator[Case]:
    """Narrow and wide, with round numbers and others, and with net inputs that are large."""
    for n, probe in enumerate(islice(probes(task), FIRST_PROBES)):
        yield probe
        if probe.weights > LARGE and n > 0:
            return
    for n in range(task.examples):
        case = _nth_case(task, n)
        if n % 8 in (1, 4):
            case = stretched(case, _in_turn(n, (-FAR, FAR, FAR)))
        elif task.extremes and n % 8 in (0, 2, 5):
            case = replace(case, x=EXTREME * np.sign(case.x))
        yield case


def _nth_case(task: Task, n: int) -> Case:
    """What varies comes round at different periods, so that the variations meet each other."""
    maker = Maker(task, Stream.CASES, n, grain=_in_turn(n, (COARSE, FINE, HALVES, WHOLE)))
    widest = WIDEST if n % 5 == 4 else WIDE
    widths = maker.random.integers(1, WIDE + 1, MOST_DEPTH + 1).tolist()
    wide = int(maker.random.integers(widest // 2, widest + 1))
    widths[maker.random.integers(USUAL_DEPTH + 1)] = wide
    if task.graph:
        hidden = widths[1] - n % 2  # so that some have none
        density = maker.pick([0.4, 0.7])
        net = maker.graph(inputs=widths[0], hidden=hidden, outputs=widths[2], density=density)
    else:
        net = maker.layered(_in_turn(n, task.shapes), widths)
    most_rows = 6 if n % 7 == 0 else 3
    rows = int(maker.random.integers(1, most_rows + 1))
    epochs = _in_turn(n, (1, 2, 3) if rows < 3 else (1, 2))
    return maker.case(net, maker.pick(RATES), rows, epochs)


def stretched(case: Case, net_input: float) -> Case:
    """With inputs so large that one net input is about this, and none of its layer is larger."""
    column = {neuron: n for n, neuron in enumerate(case.net.inputs)}
    sums = []
    for neuron in case.net.neurons:
        incoming = neuron.incoming
        if incoming and all(each.source.role == "input" for each in incoming):
            for row in case.x:
                sums.append(sum(each.weight * row[column[each.source]] for each in incoming))
    largest = max(sums, key=abs, default=0.0)
    if abs(largest) < 0.02:  # the inputs would have to be huge
        return case
    wanted = net_input - np.sign(net_input)  # which leaves room for a bias
    factor = np.round(8 * wanted / largest) / 8  # in eighths, so that the inputs stay exact
    return replace(case, x=case.x * factor)
