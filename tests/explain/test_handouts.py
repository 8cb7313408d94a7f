import html
import json
import re
import subprocess
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import neurosim as ns
from neurosim.cli import main
from neurosim.notation.notation import PRESETS
from tests.explain.calculator import equations
from tests.helpers import HOSTILE, XOR, elman, named, needs, needs_package, numbers, typeset


def hostile():
    net = named(*HOSTILE[:7])
    for connection, label in zip(net.connections, HOSTILE[7:], strict=True):
        connection.label = label.replace("$", r"\$")
    return net.step(np.ones(7), [1], ns.Backprop(1))


def documents():
    """One of every kind of line."""
    softmax = ns.Network.layered(3, 2, 3, activation="relu", output_activation="softmax", seed=1)
    softmax["Y1"].label = r"$\hat{y}^{(2)}_\alpha$"
    batch = softmax.step(np.eye(3)[:2] * 1e-3, np.eye(3)[:2], ns.Adam(loss="cross_entropy"))
    for name in PRESETS:
        yield batch.explain(notation=name)
    yield batch.handout(matrix=True)

    exam = ns.Exam((2, 2, 1), 1, activation="relu", rule=ns.Backprop(1 / 3, loss="absolute"))
    exact = exam[0].trace
    yield exact.handout(numbers="exact")
    yield exact.explain(matrix=True)
    yield exact.handout(answers=False)
    yield exact.mark(output={"Y1": 9})

    yield hostile().handout(title="*a* $b$")
    wide = ns.Network.layered(3, 4, 2, seed=1)
    yield wide.step([1, 1, 0], [0, 1], ns.Adam()).explain(matrix=True)
    yield elman(1, 1, 1).step([1, 2], [0, 1], ns.Rprop()).handout()
    yield ns.Network.layered(2, 1, activation="step", seed=0).train_table(*XOR, ns.Perceptron(), 2)


def formulas(markdown):
    without_code = re.sub(r"(`+) .*? \1", "", markdown)
    return [a or b for a, b in re.findall(r"(?s)\$\$\n(.*?)\n\$\$|\$(.*?)\$", without_code)]


def test_markdown_leaves_the_maths_alone_and_it_has_nothing_that_github_forbids():
    for formula in (each for document in documents() for each in formulas(document.markdown)):
        assert not re.search(r"\\(operatorname|newcommand|def|phantom|[^\w ])|[<>*`]", formula)
        assert html.unescape(MarkdownIt().renderInline(f"${formula}$")) == f"${formula}$"


@needs_package("katex")
def test_the_markdown_renders_in_katex_and_mathjax_and_names_stay_text():
    every = json.dumps([each for document in documents() for each in formulas(document.markdown)])
    script = Path(__file__).with_name("render_maths.js")
    done = subprocess.run(["node", script], input=every, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-2000:]
    text = unicodedata.normalize("NFKC", html.unescape("".join(json.loads(done.stdout))))
    text = text.translate(str.maketrans("’”–", "'\"-"))
    names = [name for name in HOSTILE if name.isascii() and "_" not in name]
    assert [name for name in names if name.replace("--", "-") not in text] == []


@needs("pdflatex")
def test_every_kind_of_handout_typesets_and_names_stay_text():
    body = "\\clearpage".join(document.latex_body for document in documents())
    preamble = hostile().handout().latex.partition("\\begin{document}")[0]
    Path("all.tex").write_text(f"{preamble}\\begin{{document}}{body}\\end{{document}}", "utf-8")
    text = "".join(typeset("all.tex").split())
    assert [name for name in HOSTILE if "".join(name.split()) not in text] == []


def test_names_stay_text_in_a_page_that_fetches_nothing():
    page = hostile().handout(title="<b>").html
    assert not re.search(r"<(script|b|a)\b|\b(src|href)=|url\(", page)
    assert [name for name in HOSTILE if html.escape(name) not in page] == []


def test_a_question_gives_all_that_is_needed_and_blanks_give_nothing_away():
    net = ns.Exam((2, 2, 1), 1)[0].network
    rule = ns.Backprop(0.5, momentum=0.9)
    net.step([1, 0.5], [1], rule)  # so that there is a change to remember
    given = numbers(net)
    trace = net.step([1, 0.5], [1], rule)
    question = trace.handout("q.md", answers=False)
    assert {line[-1] for line in equations(question.text)} == {"_" * 16}
    for value in given.values():
        assert f"= {value:.4f}" in " ".join(question.text.split())
    assert "ΔW11(old) =" in " ".join(question.text.split())
    assert f"{trace.output['Y1']:.4f}" not in question.text + question.latex + question.html
    assert f"{trace.output['Y1']:.4f}" in trace.handout().text
    assert "(q-figure-1.svg)" in Path("q.md").read_text("utf-8")
    assert Path("q-figure-1.svg").exists()


@pytest.mark.parametrize(
    ("sizes", "activations"),
    [
        ((2, 2, 1), {}),
        ((3, 4, 2), {"activation": "relu"}),
        ((2, 2, 2, 1), {"activation": "sigmoid"}),
        ((2, 3, 3), {"activation": "tanh", "output_activation": "softmax"}),
        ((3, 1), {"activation": "bipolar_step"}),
    ],
)
def test_variants_are_different_friendly_and_well_behaved(sizes, activations):
    exam = ns.Exam(sizes, 30, seed=5, **activations)
    questions = [(*variant.x, *numbers(variant.network).values()) for variant in exam]
    assert len(set(questions)) == 30
    assert all(value == round(value, 1) != 0 for question in questions for value in question)
    for variant in exam:
        trace = variant.trace
        net = variant.network.copy()
        assert min(map(abs, trace.change.values())) >= 0.0005
        for neuron in net.hidden + net.outputs:
            net_input = trace.net_input[neuron.name]
            if neuron.activation in ("relu", "bipolar_step"):
                assert abs(net_input) >= 0.049
            if neuron.activation in ("sigmoid", "tanh"):
                assert abs(net_input) < 3
        assert net.step(variant.x, variant.target, trace.rule).new_weight == trace.new_weight
    assert ns.Exam(sizes, 2, seed=5, **activations).key().text in exam.key().text
    assert numbers(ns.Exam(sizes, 1, seed=6, **activations)[0].network) != numbers(exam[0].network)


def test_a_question_gives_an_activations_own_number():
    exam = ns.Exam((1, 1, 1), 1, activation="leaky_relu(0.2)")
    assert "slope is 0.2" in exam.questions().markdown


def test_variants_keep_a_networks_wiring_and_say_when_there_are_no_more():
    net = elman(1, 1, 1)
    net["Y1"].bias = 0.25
    net["Y1"].bias_frozen = True
    before = numbers(net)
    assert {variant.network["Y1"].bias for variant in ns.Exam(net, 3)} == {0.25}
    assert numbers(net) == before
    with pytest.raises(ns.InvalidValueError, match="no friendly numbers"):
        ns.Exam(ns.Network.from_matrices([[[1]]], activation="linear"), 200)


@needs("pdflatex")
def test_thirty_variants_typeset_on_a4_with_nothing_in_the_margin():
    command = "variants 3-3-2 --count 30 --notation numbered -o exam.tex --key key.tex"
    assert main(command.split()) == 0
    assert "Variant 30" in typeset("exam.tex")
    assert "Variant 30, key" in typeset("key.tex")
    boxes = subprocess.check_output(["pdftotext", "-bbox", "key.pdf", "-"], encoding="utf-8")
    assert set(re.findall(r'page width="(\d+)', boxes)) == {"595"}
    assert max(map(float, re.findall(r'xMax="([\d.]+)', boxes))) < 595 - 55


def test_the_commands_reach_handouts_batches_and_the_forward_pass(capsys):
    command = "handout 2-1 --input 1 0 0 1 --target 1 0 --blanks --notation units -o q.html"
    assert main(command.split()) == 0
    assert "as one batch" in Path("q.html").read_text("utf-8")
    assert main(["explain", "2-2-1", "--input", "1", "0", "--matrix", "--numbers", "rounded"]) == 0
    assert capsys.readouterr().out.startswith("The forward pass")
