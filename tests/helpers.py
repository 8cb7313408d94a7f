import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import neurosim as ns

ROOT = Path(__file__).parent.parent
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]
WORKED = {
    path.stem: json.loads(path.read_text()) for path in sorted(ROOT.glob("tests/worked/*.json"))
}

# Values that never cancel exactly, so that rounding cannot flip a ReLU's slope or Rprop's sign.
GENERIC = st.integers(1, 10_000).map(lambda n: 1.5 * math.sin(n * n))


def numbers(net):
    """Every weight and bias, by key."""
    weights = {(c.source.name, c.target.name): c.weight for c in net.connections}
    return weights | {n.name: n.bias for n in net.neurons if n.role != "input"}


def assert_close(actual, expected, tolerance=1e-10):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        actual, expected = [actual[key] for key in expected], list(expected.values())
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=False)


def wired(*connections, activation="linear"):
    """A network from (source, target, weight). Names starting x are inputs, and y outputs."""
    net = ns.Network(seed=0)
    for name in dict.fromkeys(name for *ends, _ in connections for name in ends):
        if name.startswith("x"):
            net.add_input(name)
        else:
            (net.add_output if name.startswith("y") else net.add_hidden)(name, activation, 0)
    for connection in connections:
        net.connect(*connection)
    return net


def chain(length):
    names = ["x", *(f"h{n}" for n in range(length - 2)), "y"]
    return wired(*((names[n], names[n + 1], 1) for n in range(length - 1)))


def elman(inputs, hidden, outputs):
    net = ns.Network(seed=0)
    memory = ns.layers.elman(net, ns.layers.inputs(net, inputs), hidden)
    net.connect_all(memory, [net.add_output(activation="linear") for _ in range(outputs)])
    return net


def worked(name):
    """The network and rule of a worked example, and the example itself."""
    case, net = WORKED[name], ns.Network()
    for spec in case["neurons"]:
        if spec["role"] == "input":
            net.add_input(spec["name"])
            continue
        activation = spec["activation"]
        if activation == "ternary_step":
            activation = ns.activations.ternary_step(spec["dead_zone"])
        add = net.add_hidden if spec["role"] == "hidden" else net.add_output
        add(spec["name"], activation, spec["bias"], bias_frozen=spec.get("bias_frozen", False))
    for connection in case["connections"]:
        net.connect(*connection)
    settings = dict(case["rule"])
    return net, getattr(ns, settings.pop("name"))(**settings), case


def is_interrupted(action, at):
    """Run an action, with Ctrl-C just before neurosim's nth instruction. False if it has fewer."""
    left, package = [at], str(Path(ns.__file__).parent)

    def count(frame, event, _):
        if not frame.f_code.co_filename.startswith(package):
            return None
        frame.f_trace_opcodes = True
        if event == "opcode":
            left[0] -= 1
            if left[0] == -1:
                raise KeyboardInterrupt
        return count

    before = sys.gettrace()
    sys.settrace(count)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


def assert_whole(net):
    """The graph, the objects and a copy all tell of the same network."""
    graph = net.graph
    assert sorted(graph) == sorted(graph.pred) == sorted(n.name for n in net.neurons)
    assert sorted(net.inputs + net.hidden + net.outputs, key=id) == sorted(net.neurons, key=id)
    weights = {key: w for key, w in numbers(net).items() if isinstance(key, tuple)}
    assert {(a, b): w for a, b, w in graph.edges(data="weight")} == weights
    assert {(a, b): w for a, b, w in graph.in_edges(data="weight")} == weights
    assert f"{len(weights):,} connection" in repr(net)
    for neuron in net.neurons:
        assert net[neuron.name] is neuron
        assert neuron.incoming == tuple(c for c in net.connections if c.target is neuron)
        assert neuron.outgoing == tuple(c for c in net.connections if c.source is neuron)
    assert numbers(net.copy()) == numbers(net)


def everything(net):
    """All that a network is, as a value that can be compared."""
    return net.__getstate__()


def needs(program):
    """Skip where a program is missing, except in CI, which installs them all."""
    missing = not shutil.which(program) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"{program} is not installed")


def needs_package(name):
    """One of Node's, which are found through NODE_PATH."""
    found = (Path(os.environ.get("NODE_PATH", "")) / name).exists() or os.environ.get("CI")
    return pytest.mark.skipif(not found, reason=f"{name} is not in NODE_PATH")


def typeset(path):
    """Compile a LaTeX file, and return the text of the PDF."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", path]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull \\hbox" not in done.stdout, done.stdout[-2000:]
    return pdf_text(Path(path).with_suffix(".pdf").name)


def pdf_text(path):
    return subprocess.check_output(["pdftotext", "-raw", path, "-"], encoding="utf-8")


def named(*names):
    """A network whose inputs have these names."""
    net = ns.Network(seed=0)
    inputs = [net.add_input(name) for name in names]
    net.connect_all(inputs, [net.add_output()])
    return net


HOSTILE = [
    *("in:1", "a::b", "<a> <b>", "w\\", "a&amp;b", r"\N \G \n", "\"q\" 'r'", "]]>", "a--b,,c"),
    *("</script><b>", r"\input{x}", "$x_1^2$ 5% #1 ~", "*a* `b` |c| [d](e)", "größe"),
]


def birds(rows=60):
    """A header and rows of text: an identifier, two numbers, a category and a class."""
    random, table = np.random.default_rng(0), [["id", "wing size", "mass", "île", "kind"]]
    for n in range(rows):
        wing, mass = random.normal((10 + 5 * (n % 3), 3000), (1, 500))
        island = ["north", "south é"][n % 2]
        table.append([f"b{n}", f"{wing:.2f}", f"{mass:.1f}", island, ["wren", "jay", "owl"][n % 3]])
    return table


def write_table(rows, name="birds.csv"):
    Path(name).write_text("".join(",".join(row) + "\n" for row in rows), "utf-8")
    return name
