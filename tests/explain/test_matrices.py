import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.formulas.losses import LOSSES
from neurosim.testing import layered_networks, patterns
from tests.explain.calculator import FUNCTIONS, last_place
from tests.helpers import wired, worked

MATRIX = re.compile(r"\\begin\{bmatrix\}(.*?)\\end\{bmatrix\}")
TIMES_BETWEEN_NUMBERS = re.compile(r"(?<![\]\d.])(-?[\d.e-]+\)?) @ (?=\(?-?\d)")
AS_PYTHON = {
    r"\{\\cdot\}10\^\{(-?\d+)\}": r"e\1",
    r"\\left|\\right|\\qquad|&|\\mathrm": "",
    r"\\frac\{([^{}]*(?:\{[^{}]*\}[^{}]*)*)\}\{": r"(\1)/{",
    r"\\lvert": "abs(",
    r"\\rvert": ")",
    r"\\odot": "*",
    r"\\times": "@",
    r"\\sqrt": "sqrt",
    r"\^": "**",
    r"\{(\w+)\}\(": r"\1(",
    r"\{": "(",
    r"\}": ")",
}


class Matrix(np.ndarray):
    """On paper, one sign multiplies it by a matrix or by a number."""

    def __matmul__(self, other):
        return np.dot(self, other)

    def __rmatmul__(self, other):
        return np.dot(other, self)


def as_python(tex):
    def matrix(match):
        rows = [f"[{row.replace('&', ',')}]" for row in match[1].split(r"\\")]
        return f"M([{','.join(rows)}])"

    tex = MATRIX.sub(matrix, tex)
    for pattern, replacement in AS_PYTHON.items():
        tex = re.sub(pattern, replacement, tex)
    return tex


@given(st.sampled_from(list(LOSSES)), st.integers(1, 2), st.data())
def test_lines_of_matrices_hold(loss, rows, data):
    final = ["sigmoid", "softmax"] if loss == "cross_entropy" else ["sigmoid", "softmax", "linear"]
    net = data.draw(layered_networks(activations=["tanh", "relu"], output_activations=final))
    x, t = zip(*(data.draw(patterns(net)) for _ in range(rows)), strict=True)
    trace = net.step(np.array(x) * 3.7, t, ns.Backprop(0.5, momentum=0.5, loss=loss))
    solution = trace.explain(matrix=True, notation=data.draw(st.sampled_from([None, "units"])))
    names = {
        **FUNCTIONS,
        "sum": np.sum,
        "max": np.max,
        "M": lambda rows: np.array(rows, float).view(Matrix),
    }
    checked = 0
    for section in solution.sections:
        for line in section.lines:
            *sides, result = (" ".join(side) for side in line.sides("tex"))
            if len(sides) < 2 or sides[1].startswith("f") or "begin" not in sides[1]:
                continue
            code = TIMES_BETWEEN_NUMBERS.sub(r"\1 * ", as_python(sides[1]))
            redone = np.ravel(eval(code, dict(names)))
            shown = re.findall(r"-?\d[\d.e-]*", as_python(result))
            for value, numeral in zip(redone, shown, strict=True):
                assert abs(value - float(numeral)) <= last_place(numeral), sides
            checked += 1
    assert checked


def test_a_layered_network_reads_as_in_nielsen():
    net, rule, case = worked("mazur_one_step")
    text = net.step(case["inputs"][0], case["targets"][0], rule).explain(matrix=True).text
    for line in (
        "z^(2) = w^(2) a^(1) + b^(2) = [0.15  0.2] × [0.05] + [0.35] = [0.3775]",
        "δ^(3) = (a^(3) - y) ⊙ f′(z^(3))",
        "e^(2) = w^{(3)⊤} δ^(3) = [ 0.4   0.5] × [ 0.1385] = [0.0364]",
        "∂L/∂w^(3) = δ^(3) a^{(2)⊤}",
        "= [0.3589  0.4087]",
    ):
        assert line in text


def test_what_is_not_in_layers_has_no_matrix_form():
    with pytest.raises(ns.WiringError, match="skips a layer"):
        wired(("x", "h", 1), ("h", "y", 1), ("x", "y", 1)).explain([1], matrix=True)
    with pytest.raises(ns.TooLargeError, match="layers of 8"):
        ns.Network.layered(9, 1).explain(np.ones(9), matrix=True)
