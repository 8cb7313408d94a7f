"""The C library FANN, in double precision, through ctypes."""

import ctypes as c
import ctypes.util
import tempfile
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np

import neurosim as ns

SIGMOID, STEEPNESS = 3, 0.5  # together, the logistic function
INCREMENTAL, BATCH = 0, 1
DOUBLES = c.POINTER(c.c_double)


class Data(c.Structure):
    _fields_ = (
        *(("errno", c.c_int), ("log", c.c_void_p), ("message", c.c_char_p)),
        *((name, c.c_uint) for name in ("rows", "inputs", "outputs")),
        *((name, c.POINTER(DOUBLES)) for name in ("input", "output")),
    )


def library():
    if not (name := ctypes.util.find_library("doublefann")):
        raise ImportError("FANN is not installed: apt install libfann-dev")
    lib = c.CDLL(name)
    lib.fann_create_from_file.restype = lib.fann_create_standard.restype = c.c_void_p
    lib.fann_create_train.restype, lib.fann_run.restype = c.POINTER(Data), DOUBLES
    return lib


def load(lib, net):
    """The network as FANN's own file: its default settings, and our wiring and weights."""
    layers = [
        sorted(each, key=net.neurons.index)
        for each in ([net[n] for n in g] for g in nx.topological_generations(net.graph))
    ]
    full = all(len(n.incoming) == len(before) for before, layer in pairwise(layers) for n in layer)
    number, neurons, weights, sizes, bias = {}, [], [], [], None
    for layer in layers:
        for neuron in layer:
            number[neuron] = len(neurons)
            wires = sorted((number[w.source], w.weight) for w in neuron.incoming)
            wires += [(bias, neuron.bias)] * bool(wires)
            neurons.append(f"({len(wires)}, {SIGMOID}, {STEEPNESS})")
            weights += [f"({sender}, {weight!r})" for sender, weight in wires]
        sizes.append(len(layer) + (full or bias is None))
        if full or bias is None:  # a shortcut network has one bias neuron, among the inputs
            bias = len(neurons)
            neurons.append("(0, 0, 0)")
    ours = {
        "num_layers": len(layers),
        "connection_rate": 1 if full else 0.5,
        "network_type": 0 if full else 1,
        "train_error_function": 0,
        "layer_sizes": " ".join(map(str, sizes)) + " ",
        "neurons (num_inputs, activation_function, activation_steepness)": " ".join(neurons) + " ",
        "connections (connected_to_neuron, weight)": " ".join(weights) + " ",
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fann.net")
        lib.fann_save(c.c_void_p(lib.fann_create_standard(2, 1, 1)), bytes(path))
        lines = [line.partition("=") for line in path.read_text().splitlines()]
        path.write_text("".join(f"{key}{sign}{ours.get(key, old)}\n" for key, sign, old in lines))
        return c.c_void_p(lib.fann_create_from_file(bytes(path))), full


def fann(work):
    if work.batch > 1 or isinstance(work.rule, ns.Perceptron):
        return None
    lib = library()
    ann, full = load(lib, work.net)

    def data(inputs, targets):
        made = lib.fann_create_train(len(inputs), inputs.shape[1], targets.shape[1])
        c.memmove(made.contents.input[0], inputs.ctypes.data, inputs.nbytes)
        c.memmove(made.contents.output[0], targets.ctypes.data, targets.nbytes)
        return made

    # On a shortcut network the incremental trainer is wrong, and batches of one row are right.
    whole = full or not work.rule
    pieces = [slice(None)] if whole else [slice(n, n + 1) for n in range(len(work.inputs))]
    sets = [data(work.inputs[piece], work.targets[piece]) for piece in pieces]
    if work.rule:
        lib.fann_set_training_algorithm(ann, INCREMENTAL if full else BATCH)
        lib.fann_set_learning_rate(ann, c.c_float(work.rule.learning_rate))

    def run():
        for each in sets * work.epochs:
            (lib.fann_train_epoch if work.rule else lib.fann_test_data)(ann, each)

    def answers(inputs):
        count = work.targets.shape[1]
        return np.array([lib.fann_run(ann, x.ctypes.data_as(DOUBLES))[:count] for x in inputs])

    return run, answers
