"""`Network`, the front door. It delegates, and holds no algorithm.

Drawing and explaining are imported when they are used, which keeps `import neurosim` quick.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.engines.messages import Message, finish
from neurosim.formats import copying, graphs, rebuilding, saved
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.losses import LossLike
from neurosim.formulas.rule import Rule
from neurosim.model import initializers, layers, ties, unrolling
from neurosim.model.coding import Coding
from neurosim.model.neuron import Connection, Neuron
from neurosim.model.plan import Key, Part, Snapshot
from neurosim.model.wiring import NeuronLike, Wiring, is_delayed
from neurosim.notation.notation import NotationLike
from neurosim.system import FilePath, require
from neurosim.trace import Trace
from neurosim.training import passes, step
from neurosim.training.history import History
from neurosim.training.loop import Run
from neurosim.training.schedule import Rules
from neurosim.training.settings import Settings

if TYPE_CHECKING:
    import networkx as nx

    from neurosim.drawing.diagram import Diagram
    from neurosim.explain.settled import Settling
    from neurosim.explain.solution import Solution
    from neurosim.explain.table import TrainingTable


class Network:
    """Neurons and connections, wired as you like. `seed` makes all its randomness repeatable.

    >>> net = Network(seed=0)
    >>> x, y = net.add_input(), net.add_output(activation="linear", bias=1)
    >>> net.connect(x, y, weight=0.5)
    Connection(X1 -> Y1, weight=0.5)
    >>> net.forward([4])
    array([3.])
    """

    def __init__(self, seed: int | None = None) -> None:
        self._wiring = Wiring(seed)

    @classmethod
    def _of(cls, wiring: Wiring) -> Self:
        net = cls.__new__(cls)
        net._wiring = wiring
        return net

    # Build, node by node

    def add_input(self, name: str | None = None, *, coding: Coding | None = None) -> Neuron:
        """Add an input. Names default to X1, X2, ..."""
        return self._wiring.add("input", name, coding=coding)

    def add_hidden(
        self,
        name: str | None = None,
        activation: ActivationLike = "sigmoid",
        bias: float | None = None,
        *,
        bias_frozen: bool | None = None,
        combine: str = "sum",
    ) -> Neuron:
        """Add a hidden neuron. Names default to Z1, Z2, ..., and the bias is small and random.

        Its net input is the bias plus the "sum", "product" or "max" of its weighted signals, or
        plus their squared "distance" from its weights. Except in a sum, a bias that is left out is
        0 and frozen.
        """
        return self._wiring.add(
            "hidden", name, activation, bias, frozen=bias_frozen, combine=combine
        )

    def add_output(
        self,
        name: str | None = None,
        activation: ActivationLike = "sigmoid",
        bias: float | None = None,
        *,
        bias_frozen: bool | None = None,
        combine: str = "sum",
        coding: Coding | None = None,
    ) -> Neuron:
        """Add an output, as `add_hidden` does a hidden neuron. Names default to Y1, Y2, ..."""
        return self._wiring.add(
            "output", name, activation, bias, frozen=bias_frozen, combine=combine, coding=coding
        )

    def connect(
        self,
        source: NeuronLike,
        target: NeuronLike,
        weight: float | None = None,
        *,
        frozen: bool = False,
        delay: int = 0,
    ) -> Connection:
        """Connect two neurons, given as objects or by name. The weight is small and random.

        With `delay=1` it carries what its source emitted a step ago. Every cycle needs one such.
        """
        sender, receiver = self._wiring.neuron(source), self._wiring.neuron(target)
        delayed = is_delayed(delay)
        frozen = checks.flag(frozen, "frozen")
        return self._wiring.connect_all([sender], [receiver], weight, frozen, delayed)[0]

    def connect_all(
        self,
        sources: Iterable[NeuronLike] | NeuronLike,
        targets: Iterable[NeuronLike] | NeuronLike,
        weight: float | None = None,
        *,
        frozen: bool = False,
        delay: int = 0,
    ) -> list[Connection]:
        """Connect every source to every target. If one pair is refused, none is connected."""
        senders, receivers = self._wiring.several(sources), self._wiring.several(targets)
        delayed = is_delayed(delay)
        frozen = checks.flag(frozen, "frozen")
        return self._wiring.connect_all(senders, receivers, weight, frozen, delayed)

    def disconnect(self, source: NeuronLike, target: NeuronLike) -> None:
        """Remove the connection between two neurons."""
        self._wiring.remove(self._wiring.connection(source, target))

    def remove(self, part: NeuronLike | Connection) -> None:
        """Remove a neuron with all its connections, or one connection."""
        self._wiring.remove(part if isinstance(part, Connection) else self._wiring.neuron(part))

    def tie(self, *parts: Part | list[Part]) -> None:
        """Make connections share one weight, or neurons one bias. All take the first one's value.

        >>> net = Network.from_matrices([[[1, 2]]], activation="linear")
        >>> net.tie(("X1", "Y1"), ("X2", "Y1"))
        >>> net["X1", "Y1"].weight = 5
        >>> net["X2", "Y1"].weight
        5.0
        """
        ties.tie(self._wiring, self._parts(parts))

    def untie(self, *parts: Part | list[Part]) -> None:
        """Give each connection a weight of its own again, or each neuron a bias."""
        ties.untie(self._wiring, self._parts(parts))

    def _parts(self, given: Iterable[Part | list[Part]]) -> list[Neuron | Connection]:
        """Each may also be a list, such as `connect_all` returns, or a grid of neurons."""
        parts: list[Part] = []
        for each in given:
            if isinstance(each, np.ndarray):
                parts += each.ravel().tolist()
            else:
                parts += each if isinstance(each, list) else [each]
        return [self._wiring.part(part) for part in parts]

    def unroll(self, steps: int) -> Self:
        """A new, acyclic network with a tied copy of this one for each step.

        Steps count from 1, and "h" at step 2 is "h@2". The inputs and outputs are in order of step.
        """
        return self._of(unrolling.unroll(self._wiring, steps))

    def initialize(self, init: str = "auto") -> None:
        """Draw all unfrozen weights and biases anew.

        `init` is "auto" (small, and smaller where a neuron has many senders), "small",
        "nguyen_widrow", "xavier" or "he".
        """
        initializers.initialize(self._wiring, init)

    # Build by layers

    @classmethod
    def layered(
        cls,
        *sizes: int,
        activation: ActivationLike = "sigmoid",
        output_activation: ActivationLike | None = None,
        init: str = "auto",
        seed: int | None = None,
    ) -> Self:
        """Fully connected layers. The outputs share `activation`, but are linear after a ReLU.

        >>> Network.layered(2, 4, 1)
        Network(2 inputs, 4 hidden, 1 output, 12 connections)
        """
        net = cls(seed)
        checks.choice(init, "init", initializers.METHODS)
        layers.build(net._wiring, sizes, activation, output_activation)
        net.initialize(init)
        return net

    @classmethod
    def from_matrices(
        cls,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike] | None = None,
        *,
        activation: ActivationLike,
        output_activation: ActivationLike | None = None,
        rows: str = "receivers",
        seed: int | None = None,
    ) -> Self:
        """Layers from a matrix each: (receivers, senders), or the reverse for rows="senders".

        Without `biases`, every bias is 0 and frozen.
        """
        net = cls(seed)
        layers.from_matrices(
            net._wiring,
            weights,
            biases,
            activation=activation,
            output_activation=output_activation,
            rows=rows,
        )
        return net

    def to_matrices(self, rows: str = "receivers") -> tuple[list[Floats], list[Floats]]:
        """Copies of the weights and biases, layer by layer. A missing connection is a 0."""
        return layers.to_matrices(self._wiring.snapshot(), rows)

    # Other tools

    @classmethod
    def from_networkx(
        cls,
        graph: nx.DiGraph[Any],
        *,
        activation: ActivationLike = "sigmoid",
        activations: Iterable[Activation] = (),
        seed: int | None = None,
    ) -> Self:
        """From what `to_networkx` gave, or from any directed graph whose cycles have delays.

        Where attributes do not say otherwise, sources are inputs, sinks are outputs, neurons
        have `activation`, and weights and biases are small and random.
        """
        return cls._of(graphs.from_networkx(graph, activation, activations, seed))

    def to_networkx(self) -> nx.DiGraph[str]:
        """An independent plain graph that holds the whole network, even through GraphML."""
        return graphs.to_networkx(self._wiring)

    @classmethod
    def from_sklearn(cls, mlp: Any) -> Self:
        """From a fitted MLP or linear model of scikit-learn, alone or in a pipeline after scalers.

        For a classifier it gives the probabilities or, if there are none, a 1 for the class. With
        two classes there is one output, for the second.
        """
        from neurosim.importing import from_sklearn

        return cls._of(from_sklearn.convert(mlp))

    @classmethod
    def from_torch(cls, model: object, input_shape: int | Sequence[int] | None = None) -> Self:
        """From a `torch.nn.Module`, as it is in evaluation mode. The module is left as it was.

        `input_shape` is that of one pattern, such as (1, 28, 28), whose inputs then go in C order.
        For a flat pattern it can be left out. A recurrent module becomes a network with delays.
        """
        require("torch")
        from neurosim.importing import from_torch

        return cls._of(from_torch.convert(model, input_shape))

    def export_onnx(self, path: FilePath, dtype: str = "float64") -> None:
        """Write an ONNX model from "inputs" (rows, inputs) to "outputs" (rows, outputs)."""
        from neurosim.formats import onnx_export

        onnx_export.export(self._wiring.snapshot(), path, dtype)

    # Look inside

    @overload
    def __getitem__(self, key: NeuronLike) -> Neuron: ...
    @overload
    def __getitem__(self, key: tuple[NeuronLike, NeuronLike]) -> Connection: ...
    def __getitem__(self, key: NeuronLike | tuple[NeuronLike, NeuronLike]) -> Neuron | Connection:
        """`net["Z1"]` is a neuron, and `net["X1", "Z1"]` a connection."""
        return self._wiring.part(key)

    def __contains__(self, key: object) -> bool:
        return self._wiring.has(key)

    def __iter__(self) -> Iterator[Neuron]:
        return iter(self.neurons)

    @property
    def neurons(self) -> list[Neuron]:
        """All the neurons, in order of creation."""
        return self._wiring.neurons

    @property
    def inputs(self) -> list[Neuron]:
        """The inputs, in order of creation, which is the order of a pattern's values."""
        return list(self._wiring.by_role["input"])

    @property
    def hidden(self) -> list[Neuron]:
        """The hidden neurons, in order of creation."""
        return list(self._wiring.by_role["hidden"])

    @property
    def outputs(self) -> list[Neuron]:
        """The outputs, in order of creation, which is the order of a pattern's targets."""
        return list(self._wiring.by_role["output"])

    @property
    def connections(self) -> list[Connection]:
        """All the connections, in order of creation."""
        return self._wiring.connections

    @property
    def graph(self) -> nx.DiGraph[str]:
        """The live networkx graph.

        Its nodes are names, and an edge's weight is the connection's own. You may add attributes
        of your own.
        """
        return self._wiring.graph.view

    @property
    def last_rule(self) -> Rule | None:
        """The rule that last trained this network. It is saved with it."""
        return self._wiring.storage.rule

    @property
    def notation(self) -> NotationLike:
        """How pictures, solutions, tables and the player write things.

        It is a `Notation`, a preset's name, or None for the default, and is saved with the network.
        """
        return self._wiring.notation

    @notation.setter
    def notation(self, notation: NotationLike) -> None:
        self._wiring.set_notation(notation)

    def snapshot(self) -> Snapshot:
        """The structure as plain numbers, and the values, as they are now. Pictures and plots are
        made from this. Its parts may change between releases."""
        return self._wiring.snapshot()

    def __repr__(self) -> str:
        inputs = checks.count(len(self.inputs), "input")
        outputs = checks.count(len(self.outputs), "output")
        connections = checks.count(self._wiring.connection_count, "connection")
        return f"Network({inputs}, {len(self.hidden):,} hidden, {outputs}, {connections})"

    # Run, message by message

    def forward(self, x: Any) -> NDArray[Any]:
        """Send one pattern through. Sets each neuron's `net_input` and `output`.

        With delays this is one step of time, and the next call goes on from it.
        """
        return passes.forward(self._wiring, x)

    def reset(self) -> None:
        """Start `forward` on a new sequence: every neuron's earlier output becomes 0."""
        passes.reset(self._wiring)

    def backward(self, target: Any, loss: LossLike = "squared") -> None:
        """Send the last `forward`'s error back. Sets each neuron's `delta`; changes no weight."""
        finish(passes.walk_backward(self._wiring, target, loss, watched=False))

    def walk_forward(self, x: Any) -> Iterator[Message]:
        """`forward`, pausing after each message so that the neurons can be inspected.

        >>> net = Network.from_matrices([[[2, 3]]], activation="linear")
        >>> for message in net.walk_forward([1, 10]):
        ...     print(message, "| net input", net["Y1"].net_input, "| output", net["Y1"].output)
        signal X1 -> Y1   2 | net input 2.0 | output None
        signal X2 -> Y1   30 | net input 32.0 | output 32.0
        """
        return passes.walk_forward(self._wiring, x, watched=True)

    def walk_backward(self, target: Any, loss: LossLike = "squared") -> Iterator[Message]:
        """`backward`, pausing after each message."""
        return passes.walk_backward(self._wiring, target, loss, watched=True)

    def step(self, x: Any, target: Any, rule: Rule, reduction: str = "mean") -> Trace:
        """Learn one pattern (forward, backward, update), and return the record of it.

        Several rows are one batch, whose corrections are averaged ("mean") or added ("sum").
        """
        return Trace(step.take_step(self._wiring, x, target, rule, reduction))

    def explain(
        self,
        x: Any,
        target: Any = None,
        loss: LossLike = "squared",
        reduction: str = "mean",
        **options: Any,
    ) -> Solution:
        """The worked forward pass or, with a target, the loss and every gradient too. Nothing
        changes. `x` may be a batch, and the options are those of `Trace.explain`."""
        return Trace(step.rehearse(self._wiring, x, target, loss, reduction)).explain(**options)

    # Train and use, on any engine

    def train(
        self,
        inputs: Any,
        targets: Any,
        rule: Rules,
        epochs: int = 1000,
        tolerance: float | None = None,
        batch_size: int | str | None = None,
        reduction: str = "mean",
        shuffle: bool = False,
        engine: str = "auto",
        *,
        validation: tuple[Any, Any] | None = None,
        patience: int | None = 20,
        callback: Callable[[History], object] | None = None,
        progress: bool = True,
        truncate: int | None = None,
        clip: float | None = None,
        record: bool | int = False,
    ) -> History:
        """Learn from inputs (rows, inputs) and targets (rows, outputs), or None for a rule that
        takes none. With delays, each pattern is a sequence: (sequences, steps, inputs).

        Args:
            rule: A rule or, to vary its settings, a function from the epochs done to a rule.
            epochs: The most passes over the rows.
            tolerance: Stop after an epoch whose error E is below this.
            batch_size: Patterns for each update, or "all". By default 1, but "all" for Rprop.
            reduction: Whether a batch's changes are averaged ("mean") or added ("sum").
            shuffle: Present the rows in a new random order in each epoch.
            engine: "messages", "matrix", "compiled", or "auto" for the quickest.
            validation: (inputs, targets) held out. The network that did best on them is kept.
            patience: Stop after this many epochs with no new best. None only records the error.
            callback: Called with the history after each epoch. It may rewire the network,
                and returns True to stop.
            progress: Show a bar in a terminal or notebook once the run has lasted a second.
            truncate: For sequences: update after so many steps, and send no delta further back.
            clip: Scale a batch's corrections down where their length is greater than this.
            record: Keep up to 100 snapshots, or up to so many, for `Playback`.

        >>> from neurosim import Perceptron
        >>> net = Network.layered(2, 1, activation="step", seed=0)
        >>> net.train([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], Perceptron()).converged
        True
        """
        settings = Settings(
            epochs=epochs,
            tolerance=tolerance,
            batch_size=batch_size,
            reduction=reduction,
            shuffle=shuffle,
            engine=engine,
            patience=patience,
            callback=callback,
            progress=progress,
            truncate=truncate,
            clip=clip,
            record=record,
        )
        return Run(self._wiring, inputs, targets, rule, settings, validation).train()

    def train_table(
        self,
        inputs: Any,
        targets: Any,
        rule: Rules,
        epochs: int = 20,
        tolerance: float | None = None,
        *,
        about: NeuronLike | None = None,
        digits: int = 4,
        notation: NotationLike = None,
    ) -> TrainingTable:
        """Train pattern by pattern, and return the textbook's table with a row for each step.

        `about` keeps only the columns of one output.
        """
        from neurosim.explain import table

        settings = Settings(epochs=epochs, tolerance=tolerance, batch_size=1, engine="messages")
        look = table.Look(about=about, digits=digits, notation=notation)
        return table.train(self._wiring, inputs, targets, rule, settings, look)

    def predict(self, inputs: Any, engine: str = "auto", *, decode: bool = True) -> NDArray[Any]:
        """Outputs (outputs,) for one pattern, or (rows, outputs) for a table.

        A network made for a table answers in the table's units and labels, one column for
        each target. `decode=False` gives its output neurons' own signals instead.

        With delays, a sequence (steps, inputs) gives (steps, outputs). Several give one array
        or, if their lengths differ, a list.
        """
        answers: NDArray[Any] = passes.predict(self._wiring, inputs, engine, decode)
        return answers

    def gradients(
        self, x: Any, target: Any, loss: LossLike = "squared", engine: str = "auto"
    ) -> dict[Key, float]:
        """dL/dw by (source, target) and dL/db by name, for one pattern, frozen or not.

        Those that are tied each give the sum over all of them.
        """
        return passes.gradients(self._wiring, x, target, loss, engine)

    def input_gradients(self, x: Any, target: Any = None, loss: LossLike = "squared") -> Floats:
        """dL/dx for each input neuron, at each step if there are delays. With no target, it is the
        derivative of the outputs' sum."""
        return passes.input_gradients(self._wiring, x, target, loss)

    def differentiate(self, x: Any) -> Trace:
        """Work the network as a computation graph, whose result f is the sum of its outputs. In
        the trace, each neuron's delta is df/dnet, and an input's is df/dx. No weight changes."""
        return Trace(step.differentiate(self._wiring, x))

    def settle(
        self,
        start: Any,
        order: Iterable[NeuronLike | Iterable[NeuronLike]] | None = None,
        *,
        inputs: Any = None,
        max_rounds: int = 100,
        digits: int = 4,
    ) -> Settling:
        """Update the neurons from each other's outputs, round after round, until nothing changes
        or a state comes again. The result prints as a table, and the network is not changed.

        Args:
            start: The outputs of all but the inputs, in order of creation.
            order: The neurons to update in each round, one at a time. A list within it is updated
                at once, as by default they all are.
            inputs: The values at which to hold the inputs, if there are any.
        """
        from neurosim.explain import settled

        return settled.settle(self.snapshot(), start, order, inputs, max_rounds, digits)

    # Show and keep

    def draw(self, path: FilePath | None = None, **options: Any) -> Diagram:
        """Draw the network, and save it if `path` ends .svg, .png, .pdf, .dot, .tex or .tikz.

        The manual's page on diagrams gives each option's values.

        Args:
            labels, weights, biases, names, digits, notation: What is written, and how.
            highlight, chain, dropped, opened: Parts to mark; a path with its chain rule; neurons
                to cross out; one neuron to show from the inside.
            captions, colours, theme, legend: For each layer, and for the whole.
            direction, width, positions, elide, grids: Where things go.
        """
        from neurosim.drawing import diagram, views

        return diagram.draw(views.of_network(self._wiring.snapshot()), path, options)

    def _repr_svg_(self) -> str:
        return self.draw().svg

    def _repr_html_(self) -> str:
        return self.draw()._repr_html_()

    def save(self, path: FilePath) -> None:
        """Write one JSON file that holds all that is needed to resume training, to the bit."""
        saved.save(self._wiring, path)

    def copy(self) -> Self:
        """An independent network, which would train exactly as this one."""
        return self._of(copying.copy_of(self._wiring))

    def __getstate__(self) -> copying.Packed:
        return copying.pack(self._wiring)

    def __setstate__(self, state: copying.Packed) -> None:
        self._wiring = rebuilding.rebuild(*state)

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()


def load(path: FilePath, activations: Iterable[Activation] = ()) -> Network:
    """Read a saved network. `activations` supplies those of your own that are Python code and not
    formulas, since a file holds them by name only."""
    return Network._of(saved.load(path, activations))


def wiring_of(net: Network) -> Wiring:
    """For the parts of neurosim that are built on `Network`, and need to get behind it."""
    return net._wiring
