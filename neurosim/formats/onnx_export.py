"""Any wiring as an ONNX model: a Gemm and an activation for each group of like neurons."""

import json
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.engines.folds import Fold
from neurosim.engines.matrix import Block, blocks_of
from neurosim.errors import InvalidValueError
from neurosim.formats.onnx_nodes import JOINS, Nodes
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import TIE
from neurosim.model.coding import Label
from neurosim.model.plan import Plan, Snapshot, grouped
from neurosim.patterns.coder import Coder, input_coder, output_coder
from neurosim.system import FilePath, write_file

OPSET, IR_VERSION = 19, 9


class Signals:
    """For each neuron so far, the tensor and the column that hold its signal."""

    def __init__(self, graph: Nodes) -> None:
        self.graph = graph
        self.places: dict[int, tuple[str, int]] = {}
        self.widths: dict[str, int] = {}

    def keep(self, tensor: str, neurons: list[int]) -> None:
        self.widths[tensor] = len(neurons)
        self.places |= {neuron: (tensor, column) for column, neuron in enumerate(neurons)}

    def of(self, neurons: list[int]) -> str:
        """One tensor with these neurons' signals."""
        places = [self.places[i] for i in neurons]
        starts: dict[str, int] = {}  # of each tensor, once they are side by side
        width = 0
        for tensor, _ in places:
            if tensor not in starts:
                starts[tensor] = width
                width += self.widths[tensor]
        joined = self.graph.add("Concat", *starts, axis=1) if len(starts) > 1 else places[0][0]
        columns = [starts[tensor] + column for tensor, column in places]
        if columns == list(range(width)):
            return joined
        return self.graph.add("Gather", joined, columns, axis=1)


def _labels(labels: Iterable[Label]) -> NDArray[np.generic]:
    array = np.array(list(labels))
    return array.astype(object) if array.dtype.kind == "U" else array


def _take_inputs(graph: Nodes, signals: Signals, coder: Coder) -> list[str]:
    """Numeric columns come as one matrix, and each column of categories as its own input."""
    numeric = [column for column in coder.columns if column not in coder.labels]
    if numeric:
        values = graph.declare(graph.inputs, "inputs", graph.dtype, len(numeric))
        neurons = [i for column in numeric for i in coder.places[column]]
        if len(neurons) > len(numeric):  # some column feeds several neurons
            columns = [n for n, column in enumerate(numeric) for _ in coder.places[column]]
            values = graph.add("Gather", values, columns, axis=1)
        if coder.filled.intersection(numeric):
            values = graph.add("Where", graph.add("IsNaN", values), coder.fills[neurons], values)
        if coder.scaled:
            centred = graph.add("Sub", values, coder.center[neurons])
            values = graph.add("Div", centred, coder.spread[neurons])
        signals.keep(values, neurons)
    for column, labels in coder.labels.items():
        given = graph.declare(graph.inputs, f"input {column}", _labels(labels).dtype, 1)
        matches = graph.as_numbers(graph.add("Equal", given, _labels(labels)))
        if column in coder.filled:
            is_a_gap = graph.add("Sub", 1.0, graph.add("ReduceSum", matches, [1]))
            fills = graph.add("Mul", is_a_gap, coder.fills[list(labels.values())])
            matches = graph.add("Add", matches, fills)
        signals.keep(matches, list(labels.values()))
    return numeric


def _fire(graph: Nodes, activation: Activation, x: str, weights: Floats, biases: Floats) -> str:
    net = graph.add("Gemm", x, weights, biases, transB=1)
    if activation.is_joint:
        return net  # until all the outputs have their net inputs
    settings = {}
    if TIE.name in activation.value.shape.settings and graph.dtype == np.float32:
        # What is 0 on paper comes out as large as float32's rounding of the terms of the sum.
        sizes = graph.add("Gemm", graph.add("Abs", x), abs(weights), abs(biases), transB=1)
        rounding = graph.add("Mul", sizes, 2 * float(np.finfo(np.float32).eps))
        settings[TIE.name] = graph.add("Max", rounding, TIE.value)
    return _activated(graph, activation, net, settings)


def _activated(graph: Nodes, activation: Activation, net: str, settings: dict[str, str]) -> str:
    y = graph.formula(activation.value, net, settings=settings)
    if activation.value.uses:
        return y
    return graph.add("Expand", y, graph.add("Shape", net))  # a constant has no shape of its own


def _add_block(graph: Nodes, signals: Signals, network: Snapshot, block: Block) -> None:
    plan, values = network.plan, network.state.values
    numbers = np.arange(plan.size)
    senders = numbers[block.senders].tolist()
    matrix = block.matrix(values)
    if not senders:  # Gemm needs some input to tell the number of rows
        senders = [0]
        matrix = np.zeros((len(matrix), 1))
    x = signals.of(senders)
    biases = values[block.biases]
    for activation, rows in grouped(plan.activations[block.neurons]):
        neurons = numbers[block.neurons][rows]
        sums = np.array([i not in plan.folded for i in neurons.tolist()])
        if sums.any():
            y = _fire(graph, activation, x, matrix[rows][sums], biases[rows][sums])
            signals.keep(y, neurons[sums].tolist())
    for fold in block.folds:
        _add_fold(graph, signals, network, fold)


def _add_fold(graph: Nodes, signals: Signals, network: Snapshot, fold: Fold) -> None:
    """Neurons that do not sum. Their terms have shape (rows, neurons, senders)."""
    plan, values = network.plan, network.state.values
    for activation, rows in grouped([plan.activations[i] for i in fold.neurons]):
        senders, places = np.unique(fold.senders[rows], return_inverse=True)
        places = places.reshape(fold.senders[rows].shape)
        x = graph.add("Gather", signals.of(senders.tolist()), places, axis=1)
        weights = graph.constant(values[fold.weights[rows]])
        terms = graph.formula(fold.combination.term, weights, x)
        joined = graph.add(JOINS[fold.combination.join], terms, [2], keepdims=0)
        net = graph.add("Add", joined, values[plan.biases.parameters[fold.neurons[rows]]])
        y = net if activation.is_joint else _activated(graph, activation, net, {})
        signals.keep(y, fold.neurons[rows].tolist())


def _give_outputs(graph: Nodes, outputs: str, coder: Coder) -> None:
    if coder.scaled:
        outputs = graph.add("Add", graph.add("Mul", outputs, coder.spread), coder.center)
    name = graph.declare(graph.outputs, "outputs", graph.dtype, coder.width)
    graph.add("Identity", outputs, name=name)
    for column, labels in coder.labels.items():
        shares = graph.add("Gather", outputs, list(labels.values()), axis=1)
        name = graph.declare(graph.outputs, f"output {column}", _labels(labels).dtype, 1)
        graph.add("Gather", _labels(labels), graph.add("ArgMax", shares, axis=1), name=name)


def _check_can_be_exported(plan: Plan) -> None:
    plan.check_runnable()
    if delayed := plan.connections[plan.connections.delayed]:
        raise InvalidValueError(
            f"ONNX export cannot hold the delay of {' -> '.join(plan.key(delayed[0]))}: "
            "export unroll(steps) instead"
        )
    if not plan.inputs:
        raise InvalidValueError("ONNX needs a network with at least one input")
    for activation in plan.distinct_activations:
        if activation.value.is_opaque:
            raise InvalidValueError(
                f"ONNX cannot hold your own activation {activation.name!r}, since it cannot be "
                "run on symbols: write it in NumPy"
            )


def export(network: Snapshot, path: FilePath, dtype: str) -> None:
    plan = network.plan
    _check_can_be_exported(plan)
    graph = Nodes(checks.choice(dtype, "dtype", ("float64", "float32")))
    signals = Signals(graph)
    numeric = _take_inputs(graph, signals, input_coder(plan))
    for block in blocks_of(plan):
        _add_block(graph, signals, network, block)
    for group in plan.joint_groups:
        signals.keep(graph.formula(plan.activations[group[0]].value, signals.of(group)), group)
    _give_outputs(graph, signals.of(plan.outputs), output_coder(plan))

    helper = graph.onnx.helper
    body = helper.make_graph(graph.nodes, "network", graph.inputs, graph.outputs, graph.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(
        body, producer_name="neurosim", opset_imports=opsets, ir_version=IR_VERSION
    )
    names = {"inputs": numeric, "outputs": [plan.names[i] for i in plan.outputs]}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in names.items()})
    write_file(path, model.SerializeToString())
