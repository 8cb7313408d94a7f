"""Which engine runs a job, with llvmlite and without."""

import math
import subprocess
import sys

import pytest

import neurosim as ns
from neurosim.engines import choice
from tests.helpers import XOR


def test_auto_passes_over_the_compiled_engine_for_python_code():
    own = ns.Network.layered(2, 1, activation=ns.Activation("sine", math.sin, math.cos))
    assert own.train(*XOR, ns.Backprop(0.1), 1).engine == "messages"
    assert choice.choose("auto", own.snapshot().plan, rows_at_once=1000) == "matrix"
    with pytest.raises(ValueError, match="your own activation 'sine'"):
        own.predict([0, 1], "compiled")


def test_an_engine_is_made_once_for_each_structure(engine, monkeypatch):
    plans = []
    make = choice.MAKERS[engine]

    def counted(plan):
        plans.append(plan)
        return make(plan)

    monkeypatch.setitem(choice.MAKERS, engine, counted)
    net = ns.Network.layered(2, 3, 1)
    net.predict([0, 1], engine)
    net["X1", "Z1"].weight = 1
    net["X1", "Z2"].frozen = True
    net.train(*XOR, ns.Backprop(1), epochs=1, engine=engine)
    assert len(plans) == 1
    net.disconnect("X1", "Z3")
    net.predict([0, 1], engine)
    assert len(plans) == 2


WITHOUT_LLVMLITE = """
import sys
sys.modules[sys.argv[1]] = None  # so that importing it fails
import neurosim as ns

net = ns.Network.layered(2, 1, activation="step", seed=0)
print(net.train([[0, 0], [1, 1]], [0, 1], ns.Perceptron()).engine, net.predict([1, 1]))
wide = ns.Network.layered(2, 50, 1, seed=0)
print(wide.train([[0, 0], [1, 1]], [0, 1], ns.Adam(), epochs=1).engine)
try:
    net.predict([1, 1], "compiled")
except ns.MissingToolError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("missing", "reason"),
    [("llvmlite", "llvmlite is not installed"), ("llvmlite.binding", "llvmlite")],
    ids=["absent", "broken"],
)
def test_without_llvmlite_auto_works_silently_and_compiled_says_why_not(missing, reason):
    command = [sys.executable, "-W", "error", "-c", WITHOUT_LLVMLITE, missing]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    small, wide, refusal = done.stdout.splitlines()
    assert (small, wide) == ("messages [1.]", "matrix")
    why, _, advice = refusal.partition("): ")
    assert why.startswith("the compiled engine cannot run here (")
    assert reason in why
    assert advice == "pip install llvmlite, or use engine='auto'"
