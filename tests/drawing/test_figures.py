"""The figures that textbooks keep redrawing."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.cli import main
from neurosim.notation.writing import written
from neurosim.testing import layered_networks, networks, patterns
from tests.drawing.test_geometry import assert_clear, assert_legible, painted
from tests.helpers import HOSTILE, ROOT, needs, typeset

GALLERY = runpy.run_path(str(ROOT / "examples/gallery.py"))
TEXTBOOK = ["maths", "opened", "dropout", "autoencoder", "shaded", "chain_rule", "placed"]


def shapes(diagram):
    return {shape.id: shape for shape in diagram.figure.shapes}


def words(shape):
    return [written(line.runs, "text") for line in shape.lines]


@pytest.mark.parametrize("name", TEXTBOOK)
def test_nothing_in_a_figure_covers_anything_else(name):
    assert_clear(GALLERY[name]())


@given(networks(max_inputs=10, combines=["sum", "product", "distance"]), st.data())
def test_any_neuron_opens_up_legibly(net, data):
    neuron = data.draw(st.sampled_from(net.hidden + net.outputs))
    trace = net.step(*data.draw(patterns(net)), ns.Backprop(0.1))
    diagram = trace.draw(opened=neuron, digits=6)
    assert_clear(diagram)
    shown = words(shapes(diagram)["output"])[0].partition(" = ")[2].replace("−", "-")
    assert float(shown) == pytest.approx(trace.output[neuron.name], abs=1e-6, rel=1e-5)


@given(
    layered_networks(),
    st.sampled_from([None, "layers", "numbered"]),
    st.sampled_from([None, "7cm"]),
)
def test_maths_captions_and_a_width_keep_a_figure_legible(net, notation, width):
    net.connections[0].label, net.outputs[0].label = "$w^{(2)}_{jk}$", r"$\hat{y}_1$"
    diagram = net.draw(notation=notation, width=width, captions={0: r"$\mathbf{x}$"}, colours=True)
    assert_legible(net, diagram)
    assert not width or float(re.search(r'width="([\d.]+)pt', diagram.svg)[1]) <= 7 / 2.54 * 72 + 1


@pytest.mark.parametrize("final", ["tanh", "softmax"])
def test_the_chain_rules_of_all_paths_add_up_to_the_gradient(final):
    net = ns.Network.layered(1, 1, 2, 2, output_activation=final, init="he", seed=0)
    gradient = net.gradients([2], [1, 0])["X1", "Z1"]
    trace = net.step([2], [1, 0], ns.Backprop(1))
    paths = [["X1", "Z1", z, y] for z in ("Z2", "Z3") for y in ("Y1", "Y2")]
    notes = [words(shapes(trace.draw(chain=path, digits=9))["note"]) for path in paths]
    assert notes[0][0].startswith("∂L/∂V11, by this path, = ∂L/∂y")
    products = [float(numbers.split()[-1].replace("−", "-")) for _, numbers in notes]
    assert sum(products) == pytest.approx(gradient, abs=1e-8)


def test_dropped_neurons_are_crossed_out_and_unconnected():
    diagram = GALLERY["dropout"]()
    touching = [s.id for s in diagram.figure.strokes if diagram.id("Z1") in (s.source, s.target)]
    assert [name[:5] for name in touching] == ["cross", "cross"]


def test_a_bottleneck_shows_though_it_is_elided():
    positions = ns.Network.layered(784, 128, 32, 128, 784, seed=0).draw().positions.values()
    _, heights = np.unique([x for x, _ in positions], return_counts=True)
    assert heights[0] == heights[4] > heights[1] == heights[3] > heights[2]


def test_a_large_forward_pass_is_shaded_by_activation():
    net = ns.Network.layered(6, 6, 1, init="he", seed=0)
    trace = net.step(np.arange(6), [1], ns.Backprop(1))
    diagram = trace.draw()
    by_output = sorted(net.hidden, key=lambda neuron: trace.output[neuron.name])
    reds = [int(shapes(diagram)[diagram.id(neuron)].fill[1:3], 16) for neuron in by_output]
    assert reds == sorted(reds, reverse=True) and reds[0] > reds[-1]


def test_positions_are_kept():
    net = ns.Network.layered(2, 2, 1, seed=0)
    usual = net.draw().positions
    diagram = net.draw(positions={"Z1": (2, 2)})
    assert diagram.positions == usual | {"Z1": (2, 2)}
    nodes, _ = painted(diagram)
    apart = nodes[diagram.id("Z1")].centre - nodes[diagram.id("X1")].centre
    assert apart == pytest.approx(72 * (np.array([2, 2]) - usual["X1"]), abs=0.1)


@pytest.mark.parametrize("pruned", ["Z1", "Z3", "Z4", "Y1"])
def test_a_pruned_neuron_stays_in_its_layer(pruned):
    net = ns.Network.layered(2, 2, 2, 1, seed=0)
    before = net.snapshot().plan
    for connection in net[pruned].incoming + net[pruned].outgoing:
        net.remove(connection)
    net.save("net.json")
    for other in (net, ns.load("net.json"), ns.Network.from_networkx(net.to_networkx())):
        plan = other.snapshot().plan
        assert [[plan.names[i] for i in layer] for layer in plan.layers] == [
            [before.names[i] for i in layer] for layer in before.layers
        ]


def test_gated_cells_are_drawn_as_their_parts():
    net = ns.classics.lstm(3, 8, 2, seed=0)
    assert "f: 8 sigmoid" in net.draw().figure.description
    assert_clear(net.draw())
    assert "f: 8" not in net.draw(grids=False).figure.description


def test_a_neuron_of_a_gated_cell_can_have_its_own_colour():
    diagram = ns.classics.lstm(3, 8, 2, seed=0).draw(colours={"Y1": "#123456"})
    assert shapes(diagram)[diagram.id("Y1")].fill == "#123456"


@needs("pdflatex")
def test_the_figures_typeset_within_their_width_and_captions_stay_text():
    net = ns.Network.layered(*[1] * 7, seed=0)
    hostile = [text.replace("$", r"\$") for text in HOSTILE]
    figures = [GALLERY[name]() for name in ("maths", "placed")]
    figures.append(ns.Network.layered(2, 2, 2).draw(labels="both", width="7cm"))
    figures += [net.draw(captions=hostile[n : n + 7], width="12cm") for n in (0, 7)]
    body = "\n\n".join(rf"\noindent{figure.render('tikz').decode()}" for figure in figures[1:])
    preamble = r"\documentclass[a4paper]{article}\usepackage[T1]{fontenc}\usepackage{tikz}"
    Path("page.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", "utf-8")
    text = "".join(typeset("page.tex").split())
    assert [name for name in HOSTILE if "".join(name.split()) not in text] == []
    figures[0].save("maths.tex")
    figures[2].save("alone.tex")
    assert "jk" in typeset("maths.tex") + typeset("alone.tex")
    size = subprocess.check_output(["pdfinfo", "alone.pdf"], text=True)
    assert float(re.search(r"Page size: +([\d.]+)", size)[1]) == pytest.approx(
        7 / 2.54 * 72, abs=1.5
    )


def test_what_tex_has_no_room_for_is_refused():
    with pytest.raises(ns.TooLargeError, match="pdfLaTeX"):
        ns.Network.layered(160, 160, 10).draw("large.tex", elide=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"captions": ["a"]}, "3 layers"),
        ({"captions": {0: r"$\input{x}$"}}, "input"),
        ({"colours": {1: "red; x"}}, "#rrggbb"),
        ({"width": "wide"}, "8cm"),
        ({"positions": {"Z1": 3}}, r"\(x, y\)"),
        ({"chain": ["X1", "Y1"]}, "no connection"),
        ({"opened": "X1"}, "an input"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ns.NeurosimError, match=message):
        ns.Network.layered(2, 2, 1).draw(**options)


def test_the_command_reaches_them_and_names_a_foreign_file(capsys):
    command = "draw 2-2-1 --chain X1->Z1->Y1 --dropped Z2 --colours --width 8cm -o a.svg"
    assert main(shlex.split(command)) == 0
    picture = Path("a.svg").read_text("utf-8")
    assert 'id="note"' in picture
    assert "crossed out: dropped" in picture
    Path("model.onnx").write_bytes(b"\x08\x09\x12\xff")
    assert main(["draw", "model.onnx", "-o", "a.svg"]) == 1
    assert "an ONNX model" in capsys.readouterr().err
