import string
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.checks import UNPRINTABLE
from neurosim.drawing import painting
from tests.helpers import HOSTILE, chain, elman, named, needs, pdf_text, typeset, wired

SVG = "{http://www.w3.org/2000/svg}"


def words(diagram):
    """The text of each element of the SVG, by id."""
    return {
        group.get("id"): "".join(text.text or "" for text in group.iter(f"{SVG}text"))
        for group in ElementTree.fromstring(diagram.svg).iter(f"{SVG}g")
        if group.get("class") == "node"
    }


def labels(diagram):
    return [text for id, text in words(diagram).items() if id.startswith("label")]


def squeezed(text):
    return "".join(text.split())


NAMES = st.text(min_size=1) | st.text(string.punctuation + " N1", min_size=1)


@given(NAMES.filter(lambda s: s.strip() and not UNPRINTABLE.search(s) and s != "Y1"))
@example("x" * 20_000)
@example(" a  b ")
def test_any_name_shows_as_typed_in_svg(name):
    diagram = named(name).draw()
    assert words(diagram)[diagram.id(name)].replace("\xa0", " ") == name.replace("\xa0", " ")


def test_hostile_names_make_one_node_each():
    diagram = named(*HOSTILE).draw(elide=False, labels=None)
    assert [text for id, text in words(diagram).items() if id[0] == "n"] == [*HOSTILE, "Y1"]


@needs("pdflatex")
@pytest.mark.parametrize("suffix", ["pdf", "tex"])
def test_names_show_as_typed_in_pdf_and_tikz(suffix):
    names = [*HOSTILE, string.punctuation, "!` ?` << ``"]
    named(*names).draw(f"net.{suffix}", elide=False)
    text = squeezed(typeset("net.tex") if suffix == "tex" else pdf_text("net.pdf"))
    assert [name for name in names if squeezed(name) not in text] == []


@needs("pdflatex")
def test_tikz_compiles_inside_a_document_whatever_the_glyphs():
    trace = named("α Ω ς", "字", "€ ½ ł").step([1, 2, 3], [1], ns.Backprop(1))
    trace.draw("net.tikz", show="backward", labels="both", biases="units", theme="dark")
    body = r"\resizebox{\linewidth}{!}{\input{net.tikz}}"
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{tikz}}\begin{{document}}\noindent{body}\end{{document}}"
    )
    assert "[U+5B57]" in typeset("paper.tex")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["0.15", "−2.00", "0.001"]),
        ({"digits": 0}, ["0.1", "−2", "0.001"]),
        ({"labels": "symbols"}, ["V21", "S21", "W11"]),
        (
            {"labels": "both", "notation": "receiver_first"},
            ["V12 = 0.15", "S12 = −2.00", "W11 = 0.001"],
        ),
        ({"weights": False, "biases": "units"}, ["V21", "S21", "W11", "V01", "W01"]),
        ({"labels": None}, []),
    ],
)
def test_labels(options, expected):
    net = wired(("x2", "h", 0.15), ("x2", "y", -2), ("h", "y", 0.001))
    assert [text.replace("\xa0", " ") for text in labels(net.draw(**options))] == expected


def test_a_perceptron_puts_the_receiver_first():
    assert labels(ns.Network.layered(2, 1).draw(labels="symbols")) == ["W11", "W12"]


def test_sign_size_and_frozen_show_on_the_lines():
    net = wired(("x1", "y", 2), ("x2", "y", -1), ("x3", "y", 1))
    net["x3", "y"].frozen = True
    big, negative, frozen = net.draw().figure.strokes[:3]
    assert big.style.colour == frozen.style.colour != negative.style.colour
    assert big.style.pen > negative.style.pen == frozen.style.pen
    assert len({stroke.style.dash for stroke in net.draw(theme="print").figure.strokes[:3]}) == 3


def test_a_trace_shows_its_own_numbers_and_reverses_the_arrows():
    trace = wired(("x", "h", 2), ("h", "y", 3)).step([0.5], [4], ns.Backprop(0.1))
    assert labels(trace.draw()) == ["1.00", "3.00"]
    assert labels(trace.draw(show="changes")) == ["0.15", "0.10"]
    backward = trace.draw(show="backward")
    assert labels(backward) == ["6.00", "3.00"]
    assert f"{backward.id('y')} -> {backward.id('h')}" in backward.source


def test_past_the_legible_size_labels_are_drawn_only_on_request():
    net = ns.Network.layered(12, 7, 2, seed=0)
    assert labels(net.draw()) == []
    assert len(labels(net.draw(labels="values"))) == 98


def test_large_layers_are_elided_with_a_true_count_but_keep_what_is_highlighted():
    net = ns.Network.layered(100, 2)
    shown = words(net.draw(highlight=("X50", "Y1"))).values()
    inputs = [text for text in shown if text.startswith("X")]
    assert inputs == ["X1", "X2", "X3", "X50", "X99", "X100"]
    assert "100 inputs" in shown
    assert sum(text.startswith("X") for text in words(net.draw(elide=False)).values()) == 100


def test_a_chain_of_5000_is_elided():
    assert "4,995 more layers" in chain(5000).draw().svg


def test_an_unfinished_network_draws():
    net = ns.Network()
    assert "No neurons" in net.draw().svg
    for add in (net.add_output, net.add_hidden, net.add_input):
        assert add().name in " ".join(words(net.draw(biases="units")).values())


def test_the_svg_describes_itself():
    root = ElementTree.fromstring(wired(("x<", "y", 2))._repr_svg_())
    assert [title.text for title in root.iter(f"{SVG}title")] == ["Neural network"]
    assert "x< to y: 2.00" in root.find(f"{SVG}desc").text


def test_the_same_network_gives_the_same_bytes_in_another_process():
    code = "import neurosim as ns; d = ns.Network.layered(3, 4, 2, seed=0).draw()\n"
    code += "for f in 'svg png pdf dot tex'.split(): d.save('net.' + f)"
    subprocess.run([sys.executable, "-c", code], check=True)
    diagram = ns.Network.layered(3, 4, 2, seed=0).draw()
    assert len(list(Path().iterdir())) == 5
    for path in Path().iterdir():
        assert path.read_bytes() == diagram.render(path.suffix[1:]), path
    assert b"Date" not in diagram.render("pdf")


def test_changes_to_the_digraph_are_painted():
    diagram = wired(("x", "y", 1)).draw()
    diagram.digraph.node(diagram.id("y"), fillcolor="#123456")
    assert "#123456" in diagram.svg


def test_with_nothing_to_paint_with_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(painting, "is_available", lambda: False)
    net = wired(("x", "y", 1))
    with pytest.raises(ns.MissingToolError, match="apt install graphviz"):
        net.draw("net.png")
    for name in ("net.dot", "net.tex", "net.svg"):
        net.draw(name)
    assert sorted(path.name for path in Path().iterdir()) == ["net.dot", "net.svg", "net.tex"]


@needs("neato")
def test_the_systems_graphviz_paints_the_same_words(monkeypatch):
    diagram = ns.Network.layered(2, 2, 1).draw()
    expected = words(diagram)
    monkeypatch.setattr(painting, "_library", lambda: None)
    assert painting.is_available()
    assert words(diagram) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "net.jpg"}, r"end its name with \.svg"),
        ({"lables": None}, "did you mean 'labels'"),
        ({"theme": "pink"}, "'light'"),
        ({"highlight": ["Z9"]}, "no neuron 'Z9'"),
        ({"labels": "values", "elide": False}, "2,500 labels"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ns.NeurosimError, match=message):
        ns.Network.layered(50, 50).draw(**options)


def test_a_full_disk_while_painting_is_our_error(monkeypatch):
    def full(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pytest.importorskip("pygraphviz").AGraph, "draw", full)
    with pytest.raises(ns.FileAccessError, match="No space left"):
        ns.Network.layered(1, 1).draw("k.png")


def test_a_trace_through_time_highlights_every_copy():
    trace = elman(1, 1, 1).step([1, 2], [0, 1], ns.Backprop(0.1))
    copies = ["X1@1", "X1@2", ("Z1@0", "Z1@1"), ("Z1@1", "Z1@2")]
    assert trace.draw(highlight=["X1", ("Z1", "Z1")]).source == trace.draw(highlight=copies).source


@pytest.mark.parametrize("hidden", [1, 2])
def test_two_weights_that_are_not_tied_are_never_said_to_be(hidden):
    diagram = elman(1, hidden, 2).unroll(3).draw()
    fills = {s.fill for s in diagram.figure.shapes if s.id.startswith("label")} - {"#ffffff"}
    assert len(fills) == (4 if hidden == 1 else 1)
    assert ("one colour, one tied weight" in diagram.source) == (hidden == 1)


def test_a_large_grid_is_painted_without_a_word(capfd):
    net = ns.Network()
    ns.layers.conv2d(net, ns.layers.inputs(net, 32, 32), 1, output=True)
    assert net.draw().svg
    assert not capfd.readouterr().err
