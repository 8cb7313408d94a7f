import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.formulas.learning import learning_of
from neurosim.testing import networks, patterns
from tests.engines.test_agreement import RULES, freeze_hidden
from tests.explain.calculator import assert_arithmetic_holds, equations
from tests.helpers import HOSTILE, XOR, chain, elman, named, needs, numbers, typeset, wired, worked


@pytest.mark.parametrize("name", RULES)
@given(data=st.data())
def test_a_solution_ends_in_the_networks_weights(name, data):
    rule, strategy = RULES[name]
    net = data.draw(strategy)
    if not learning_of(rule).backpropagates:
        freeze_hidden(net)
    for _ in range(2):  # the second step has the optimiser's memory to explain
        trace = net.step(*data.draw(patterns(net)), rule)
    text = trace.explain(digits=8).text
    printed = [float(line[-1]) for line in equations(text) if line[0].endswith("(new)")]
    learnt = [c.weight for c in net.connections if not c.frozen]
    learnt += [n.bias for n in net.neurons if not n.bias_frozen]
    assert sorted(printed) == pytest.approx(sorted(learnt), abs=1e-8)
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("name", ["mazur_one_step", "han_kamber", "hmkcode_linear"])
def test_solutions_hold_the_published_numbers(name):
    net, rule, case = worked(name)
    text = net.step(case["inputs"][0], case["targets"][0], rule).explain(digits=9).text
    printed = {line[0]: float(line[-1]) for line in equations(text)}
    symbols = {
        "net_input": lambda n: f"{n[0].lower()}_in{n[1]}",
        "output": str.lower,
        "delta": lambda n: f"δ_{n.lower()}",
        "bias": lambda n: f"{'V' if n[0] == 'Z' else 'W'}0{n[1]}(new)",
        "weight": lambda n: f"{'V' if n[0] == 'X' else 'W'}{n[1]}{n[-1]}(new)",
    }
    for what in symbols.keys() & case["expect"].keys():
        expect = case["expect"][what]
        for key, value in expect["values"].items():
            assert printed[symbols[what](key)] == pytest.approx(value, abs=expect["within"]), key


def test_a_line_has_symbols_then_numbers_then_the_result_in_every_form():
    solution = wired(("x", "y", -0.5)).step([2], [1], ns.Backprop(0.1)).explain()
    assert "ΔW11 = α δ_y x = 0.1 × 2 × 2 = 0.4000" in str(solution)
    line = r"\Delta W_{11} &= \alpha\,\delta_{y}\,x = 0.1 \times 2 \times 2 = 0.4000"
    assert line in solution.latex
    assert line.replace(r"\,", r"\thinspace ") in solution.markdown


def test_a_small_number_is_never_a_bare_zero_but_a_paper_tie_is():
    text = wired(("x", "y", 1)).step([1.234e-7], [0], ns.Backprop(1)).explain().text
    assert "y_in = W10 + x W11 = 0 + 1.234e-7 × 1 = 1.23e-7" in text
    assert not re.search(r"0\.0000\b", text)
    net, rule, _ = worked("and_decimal_tie")
    assert "f(0) = 1  (at least 0)" in net.step([1, 1], [1], rule).explain().text


def large():
    net = ns.Network.layered(
        300, 40, 10, activation="relu", output_activation="softmax", init="he", seed=0
    )
    return net.step(np.linspace(0, 1, 300), np.eye(10)[3], ns.Adam())


def test_a_large_network_is_elided_and_its_sums_still_add_up():
    trace = large()
    text = trace.explain().text
    assert "Σ(295 more)" in text
    assert len(text.splitlines()) < 250
    assert assert_arithmetic_holds(text) > 0
    with pytest.raises(ns.TooLargeError, match="about="):
        trace.explain(elide=False)
    assert "4,994 more layers" in chain(5000).step([1], [1], ns.Backprop(1)).explain().text


def test_one_connection_or_neuron_can_be_asked_about():
    trace = large()
    subjects = [line[0] for line in equations(trace.explain(("X100", "Z20")).text)]
    assert subjects[:3] == ["x100", "z_in20", "z20"]
    assert subjects[-2:] == ["ΔV100,20", "V100,20(new)"]
    whole = trace.explain("Z20", elide=False).text
    assert "x150 V150,20" in whole
    assert assert_arithmetic_holds(whole) > 0


@needs("pdflatex")
def test_the_latex_compiles_and_fits_the_page():
    named(*HOSTILE).step([1] * len(HOSTILE), [1], ns.Rprop()).save("names.tex")
    text = "".join(typeset("names.tex").split())
    assert [name for name in HOSTILE if "".join(name.split()) not in text] == []
    large().save("large.tex")
    assert "295 more" in typeset("large.tex")
    ns.Network.layered(2, 3, 1, seed=0).train_table(*XOR, ns.Backprop(1), 15).save("table.tex")
    assert "Epoch 15" in typeset("table.tex")


def test_the_perceptrons_table_is_the_one_worked_on_paper():
    net, rule, case = worked("and_decimal_tie")
    table = net.train_table(case["inputs"], case["targets"], rule)
    rows = [row.split() for row in table.text.splitlines()]
    assert ["x1", "x2", "y_in1", "y1", "t1", "ΔW11", "ΔW12", "W11", "W12"] in rows
    assert ["1", "0", "0.1", "1", "0", "-0.1", "0.0", "0.2", "-0.1"] in rows
    assert ["1", "1", "0.0", "1", "1", "0.0", "0.0", "0.1", "0.1"] in rows
    assert (table.history.epochs, table.history.converged) == (5, True)
    assert "| Epoch 5 | $0$ | $0$ | $-0.2$ |" in table.markdown


def test_a_table_trains_just_as_train_does():
    net = ns.Network.layered(2, 1, seed=0)
    other = net.copy()
    table = net.train_table(*XOR, ns.DeltaRule(), epochs=3)
    assert table.history.errors == other.train(*XOR, ns.DeltaRule(), 3, engine="messages").errors
    assert numbers(net) == numbers(other) == table.steps[-1][-1].new_weight


def test_what_is_too_large_is_refused_with_a_way_to_narrow_it():
    net = ns.Network.layered(2, 10, seed=0)
    before = numbers(net)
    targets = np.ones((4, 10))
    with pytest.raises(ns.TooLargeError, match="about='Y1'"):
        net.train_table(XOR[0], targets, ns.DeltaRule())
    with pytest.raises(ns.TooLargeError, match="at most 500 epochs"):
        net.train_table(XOR[0], targets, ns.DeltaRule(), epochs=10**9, about="Y2")
    assert numbers(net) == before
    with pytest.raises(ns.TooLargeError, match=r"explain\(about="):
        large().save("step.html")
    with pytest.raises(ns.TooLargeError, match="use gradients"):
        ns.Network.layered(501, 500).step([0] * 501, [0] * 500, ns.Backprop(1))
    assert not any(Path().iterdir())


@given(networks(ties=True, delays=True) | networks(ties=True), st.data())
def test_lines_with_ties_and_time_follow_from_their_numbers(net, data):
    rule = ns.Backprop(0.1, momentum=0.5, weight_decay=0.1)
    for _ in range(2):
        trace = net.step(*data.draw(patterns(net)), rule)
    assert_arithmetic_holds(trace.explain(digits=8).text)


def test_a_recurrent_step_goes_forward_through_time_and_then_back():
    text = elman(1, 1, 1).step([1, 2, 3], [0, 1, 0], ns.Backprop(0.1)).explain().text
    assert re.findall(r"(?m)^(Net inputs|Deltas) of the hidden layer at step (.)", text) == [
        *(("Net inputs", step) for step in "123"),
        *(("Deltas", step) for step in "321"),
    ]
    assert "g_U11 = δ_z1(1) z1(0) + δ_z1(2) z1(1) + δ_z1(3) z1(2)" in text


def test_an_unrolled_network_keeps_its_symbols():
    text = elman(1, 1, 1).unroll(2).step([1, 2], [0, 1], ns.Backprop(0.1)).explain().text
    assert sorted(re.findall(r"(\S+)\(new\)", text)) == ["U11", "V01", "V11", "W01", "W11"]


@needs("pdflatex")
def test_a_solution_through_time_typesets():
    elman(2, 2, 1).step(np.ones((4, 2)), [[1]], ns.Adam()).explain().save("time.tex")
    assert "at step 4" in typeset("time.tex")
