import dataclasses
import html
import pickle
import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.notation import reading
from neurosim.notation.notation import PRESETS
from neurosim.notation.writing import written
from neurosim.testing import networks, patterns
from tests.explain.calculator import equations
from tests.helpers import XOR, wired, worked


def solved(name, notation, **options):
    net, rule, case = worked(name)
    net.notation = notation
    text = net.step(case["inputs"][0], case["targets"][0], rule).explain(**options).text
    return re.sub(r"\n {4,}=", " =", text)


def symbols_in(diagram):
    lines = [line for shape in diagram.figure.shapes for line in shape.lines]
    return {written(line.runs, "text").partition(" = ")[0] for line in lines}


@pytest.mark.parametrize(
    ("name", "notation", "lines"),
    [
        (
            "mazur_one_step",
            "numbered",
            [
                "net_h1 = w1 i1 + w2 i2 + b1 = 0.15 × 0.05 + 0.2 × 0.1 + 0.35 = 0.3775",
                "(0.99 - 0.7729)^2 / 2 = 0.2984",
                "∂E/∂w5 = δ_o1 out_h1 = 0.1385 × 0.5933 = 0.0822",
                "w5^+ = w5 - η ∂E/∂w5 = 0.4 - 0.5 × 0.0822 = 0.3589",
            ],
        ),
        (
            "han_kamber",
            "units",
            [
                "I4 = w14 x1 + w24 x2 + w34 x3 + θ4 =",
                "Err6 = (T6 - O6) O6 (1 - O6) = (1 - 0.4739) × 0.4739 × (1 - 0.4739) = 0.1312",
                "w46(new) = w46 + Δw46 = -0.3 + 0.0392 = -0.2608",
            ],
        ),
        (
            "xor_bipolar",
            "sender_first",
            ["z_in3 = V03 + x1 V13 + x2 V23 =", "δ_in_z2 = δ_y1 W21 =", "ΔV23 = α δ_z3 x2 ="],
        ),
        ("xor_bipolar", "receiver_first", ["z_in3 = V30 + x1 V31 + x2 V32 ="]),
        (
            "mazur_one_step",
            "layers",
            [
                "z^(3)_1 = w^(3)_11 a^(2)_1 + w^(3)_12 a^(2)_2 + b^(3)_1 =",
                "δ^(3)_1 = (a^(3)_1 - y1) a^(3)_1 (1 - a^(3)_1) =",
                "∂L/∂w^(3)_21 = δ^(3)_2 a^(2)_1 = (-0.0381) × 0.5933 = -0.0226",
            ],
        ),
        (
            "han_kamber",
            ns.Notation(rate="η", threshold=True),
            [
                "z_in1 = x1 V11 + x2 V21 + x3 V31 - θ_z1 =",
                "Δθ_y1 = -η δ_y1 = -0.9 × 0.1312 = -0.1181",
            ],
        ),
    ],
)
def test_examples_read_as_in_their_books(name, notation, lines):
    text = solved(name, notation)
    assert [line for line in lines if line not in text] == []


@given(networks(ties=True) | networks(delays=True), st.sampled_from([None, *PRESETS]), st.data())
def test_each_quantity_has_its_own_symbol_and_the_figure_has_the_same(net, notation, data):
    names = st.sampled_from(["x0", "x1", "h", "h1", "t1", "4", "a b", "age", "z2", "V11", "L"])
    for neuron, name in zip(net.neurons, data.draw(st.lists(names, unique=True)), strict=False):
        neuron.name = name
    net.notation = notation
    drawn = symbols_in(net.draw(labels="symbols", elide=False))
    text = net.step(*data.draw(patterns(net)), ns.Backprop(0.1)).explain(elide=False).text
    subjects = [line[0] for line in equations(text)]
    assert len(set(subjects)) == len(subjects)
    new_weights = [each for each in subjects if each.endswith(("(new)", "^+"))]
    assert {each.removesuffix("(new)").removesuffix("^+") for each in new_weights} <= drawn


def test_own_names_and_labels_are_the_symbols():
    net = wired(("x0", "h", 1), ("x1", "h", 2), ("h", "y", 3))
    net["y"].label = r"$\hat{y}$"
    net["h", "y"].label = "$w_5$"
    assert {"V_x1,h", "ŷ", "w5"} <= symbols_in(net.draw(labels="symbols"))
    assert "w5" in symbols_in(net.draw())
    solution = net.step([1, 1], [0], ns.Backprop(0.1)).explain()
    assert "h_in = V01 + x0 V_x0,h + x1 V_x1,h" in solution.text
    assert "Δw5 = α δ_ŷ h" in solution.text
    assert r"\delta_{\hat{y}}" in solution.latex


def test_the_figure_the_table_the_player_and_the_checker_follow_the_notation():
    net = ns.Network.from_matrices([[[0.5, 0.5]]], [[0.25]], activation="sigmoid")
    net.notation = ns.Notation.preset("numbered", threshold=True, bias="θ")
    assert {"i1", "o1", "w2", "−0.25"} <= symbols_in(net.draw())
    table = net.copy().train_table(*XOR, ns.Backprop(1), 1)
    assert re.search(r"net_o1 .* Δw1 .* θ\n.*\nStart .* -0.25", table.text)
    trace = net.step([1, 1], [1], ns.Backprop(1))
    assert trace.delta["Y1"] > 0
    assert f"−{trace.delta['Y1']:.2f}" in symbols_in(trace.draw(show="backward"))
    assert "<i>out</i><sub><i>o</i>1</sub>" in html.unescape(trace._repr_html_())
    with pytest.raises(ns.testing.Mismatch, match=r"δ = ∂L/∂net(?s:.*)w1\^\+ = w1 - η ∂E/∂w1"):
        ns.testing.check_step(lambda w, x, t, rate: w, biases=False, notation="numbered")


@pytest.mark.parametrize("notation", ["units", ns.Notation(rate=r"\eta", gradients=True)])
def test_notation_and_labels_go_wherever_the_network_does(notation):
    net = ns.Network.layered(1, 1, seed=0)
    net.notation = notation
    net["Y1"].label = "$ŷ$"
    net["X1", "Y1"].label = "$w_5$"
    net.save("net.json")
    nx.write_graphml(net.to_networkx(), "net.graphml")
    graphs = [nx.read_graphml("net.graphml"), net.graph]
    copies = [ns.load("net.json"), net.copy(), pickle.loads(pickle.dumps(net)), net.unroll(1)]
    for other in copies + [ns.Network.from_networkx(graph) for graph in graphs]:
        assert (other.notation, other.outputs[0].label) == (notation, "$ŷ$")
        assert other.connections[0].label == "$w_5$"


def test_a_notation_is_a_frozen_value():
    assert ns.Notation(rate="η") == ns.Notation(rate="η") != ns.Notation()
    with pytest.raises(dataclasses.FrozenInstanceError):
        ns.Notation().rate = "η"
    with pytest.raises(ns.InvalidValueError, match="no blank <sender>"):
        ns.Notation(weight="w_{<sender>}")
    with pytest.raises(ns.InvalidValueError, match="'numbered'"):
        ns.Network().notation = "mazur"


@pytest.mark.parametrize(
    ("label", "text", "tex"),
    [
        ("$w^{(2)}_{jk}$", "w^(2)_jk", r"w^{(2)}_{\mathit{jk}}"),
        (r"$\bar x_1'$", "x̄_1′", r"\bar{x}_{1}{}'"),
        (r"$\mathbf{W}\alpha b$", "Wαb", r"\boldsymbol{\mathrm{W}}\alpha b"),
        (r"cost in $", "cost in $", r"\text{cost\ in\ \$}"),
        ("$5 or $6", "$5 or $6", r"\text{\$5\ or\ \$6}"),
        (r"\input{x}", r"\input{x}", r"\text{\textbackslash{}input\{x\}}"),
    ],
)
def test_labels(label, text, tex):
    runs = reading.of_label(label)
    assert (written(runs, "text"), written(runs, "tex")) == (text, tex)


@pytest.mark.parametrize(
    "label",
    [r"$\input{x}$", r"$\def\a{b}$", "$x^$", "${x$", r"$\hat$", r"$a%b$", "${}$", "x" * 201, 5],
)
def test_a_label_that_cannot_be_read_is_refused(label):
    neuron = ns.Network().add_input()
    with pytest.raises(ns.NeurosimError):
        neuron.label = label
    assert neuron.label is None


def test_a_neuron_called_by_a_number_is_not_taken_for_the_one_with_that_number():
    net = ns.Network.layered(1, 2, 1, seed=0)
    net["Z1"].name = "2"
    subjects = [line[0] for line in equations(net.step([1], [1], ns.Backprop(1)).explain().text)]
    assert len(set(subjects)) == len(subjects)


def test_each_part_that_is_set_aside_has_its_own_symbol():
    mish = ns.Activation("mish", lambda net: net * np.tanh(np.log1p(np.exp(net))))
    trace = ns.Network.layered(2, 2, 1, activation=mish, seed=1).step([1, 0.5], [1], ns.Backprop(1))
    asides = [line[0] for line in equations(trace.explain().text) if line[0].startswith("u")]
    assert len(set(asides)) == len(asides) > 1
