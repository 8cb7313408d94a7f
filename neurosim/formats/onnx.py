"""Any wiring as an ONNX model: a Gemm and an activation for each group of like neurons."""

import json
from typing import Any

import numpy as np

from neurosim.engines.matrix import blocks_of
from neurosim.errors import InvalidValueError
from neurosim.model import checks
from neurosim.model.activations import LEAK, TIE, Activation
from neurosim.model.plan import Snapshot
from neurosim.system import FilePath, require, write_file

OPSET, IR_VERSION = 19, 9
PLAIN = {
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "relu": "Relu",
    "linear": "Identity",
    "softmax": "Identity",
}


class Graph:
    """The nodes so far, and for each neuron the tensor and the column that hold its signal."""

    def __init__(self, dtype: str) -> None:
        self.onnx, self.dtype = require("onnx"), np.dtype(dtype)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.places: dict[int, tuple[str, int]] = {}
        self.widths: dict[str, int] = {}

    def add(self, operation: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        """A node. An operand is a tensor's name, or else a constant."""
        names = []
        for operand in operands:
            if not isinstance(operand, str):
                array = np.asarray(operand)
                array = array.astype(self.dtype) if array.dtype.kind == "f" else array
                operand = f"/constant{len(self.constants)}"
                self.constants.append(self.onnx.numpy_helper.from_array(array, operand))
            names.append(operand)
        name = name or f"/{operation}{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operation, names, [name], **attributes))
        return name

    def declare(self, ports: list[Any], name: str, dtype: Any, *shape: int) -> str:
        kind = self.onnx.helper.np_dtype_to_tensor_dtype(dtype)
        ports.append(self.onnx.helper.make_tensor_value_info(name, kind, ["rows", *shape]))
        return name

    def as_numbers(self, condition: str) -> str:
        return self.add("Cast", condition, to=self.onnx.helper.np_dtype_to_tensor_dtype(self.dtype))

    def keep(self, tensor: str, neurons: list[int]) -> None:
        self.widths[tensor] = len(neurons)
        self.places |= {neuron: (tensor, column) for column, neuron in enumerate(neurons)}

    def signals(self, neurons: list[int]) -> str:
        """One tensor with these neurons' signals."""
        starts, width = dict[str, int](), 0
        for tensor in dict.fromkeys(self.places[i][0] for i in neurons):
            starts[tensor], width = width, width + self.widths[tensor]
        joined = self.add("Concat", *starts, axis=1) if len(starts) > 1 else next(iter(starts))
        columns = [
            starts[tensor] + column for tensor, column in map(self.places.__getitem__, neurons)
        ]
        return (
            joined if columns == list(range(width)) else self.add("Gather", joined, columns, axis=1)
        )

    def activate(self, activation: Activation, net: str) -> str:
        def step(value: str, threshold: float = 0.0) -> str:
            return self.as_numbers(self.add("GreaterOrEqual", value, threshold - TIE))

        if activation.dead_zone is not None:
            sides = (step(side, -activation.dead_zone) for side in (net, self.add("Neg", net)))
            return self.add("Sub", *sides)
        match activation.name:
            case "bipolar_sigmoid":
                return self.add("Tanh", self.add("Mul", net, 0.5))
            case "leaky_relu":
                return self.add("Max", net, self.add("Mul", net, LEAK))
            case "step":
                return step(net)
            case "bipolar_step":
                return self.add("Sub", self.add("Mul", step(net), 2.0), 1.0)
            case name if name in PLAIN:
                return self.add(PLAIN[name], net)
        raise InvalidValueError(f"ONNX cannot hold your own activation {activation.name!r}")


def _labels(labels: dict[Any, int]) -> Any:
    array = np.array(list(labels))
    return array.astype(object) if array.dtype.kind == "U" else array


def _take_inputs(graph: Graph, network: Snapshot) -> list[str]:
    """Numeric columns come as one matrix, and each column of categories as its own input."""
    coder = network.plan.input_coder
    numeric = [column for column in coder.columns if column not in coder.labels]
    if numeric:
        values = graph.declare(graph.inputs, "inputs", graph.dtype, len(numeric))
        neurons = [i for column in numeric for i in coder.places[column]]
        if len(neurons) > len(numeric):
            columns = [n for n, column in enumerate(numeric) for _ in coder.places[column]]
            values = graph.add("Gather", values, columns, axis=1)
        if coder.coded:
            values = graph.add(
                "Div", graph.add("Sub", values, coder.center[neurons]), coder.spread[neurons]
            )
        graph.keep(values, neurons)
    for column, labels in coder.labels.items():
        given = graph.declare(graph.inputs, f"input {column}", _labels(labels).dtype, 1)
        graph.keep(
            graph.as_numbers(graph.add("Equal", given, _labels(labels))), list(labels.values())
        )
    return numeric


def export(network: Snapshot, path: FilePath, dtype: str) -> None:
    plan, graph = (
        network.plan.runnable,
        Graph(checks.choice(dtype, "dtype", ("float64", "float32"))),
    )
    if not plan.inputs:
        raise InvalidValueError("ONNX needs a network with at least one input")
    numeric, numbers = _take_inputs(graph, network), np.arange(plan.size)
    for block in blocks_of(plan):
        senders, matrix = numbers[block.senders].tolist(), block.matrix(network.weights)
        if not senders:  # Gemm needs some input to tell the number of rows
            senders, matrix = [0], np.zeros((len(matrix), 1))
        signals = graph.signals(senders)
        for activation, group in block.groups:
            weights, biases = matrix[numbers[group] - block.neurons.start], network.weights[group]
            net = graph.add("Gemm", signals, weights, biases, transB=1)
            graph.keep(graph.activate(activation, net), numbers[group].tolist())

    coder, outputs = plan.output_coder, graph.signals(plan.outputs)
    outputs = graph.add("Softmax", outputs, axis=1) if plan.softmax else outputs
    if coder.coded:
        outputs = graph.add("Add", graph.add("Mul", outputs, coder.spread), coder.center)
    graph.add(
        "Identity", outputs, name=graph.declare(graph.outputs, "outputs", graph.dtype, coder.width)
    )
    for column, labels in coder.labels.items():
        winner = graph.add(
            "ArgMax", graph.add("Gather", outputs, list(labels.values()), axis=1), axis=1
        )
        name = graph.declare(graph.outputs, f"output {column}", _labels(labels).dtype, 1)
        graph.add("Gather", _labels(labels), winner, name=name)

    helper = graph.onnx.helper
    body = helper.make_graph(graph.nodes, "network", graph.inputs, graph.outputs, graph.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(
        body, producer_name="neurosim", opset_imports=opsets, ir_version=IR_VERSION
    )
    names = {"inputs": numeric, "outputs": [plan.names[i] for i in plan.outputs]}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in names.items()})
    write_file(path, model.SerializeToString())
