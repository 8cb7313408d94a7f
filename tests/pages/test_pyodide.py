"""The built wheel runs under Pyodide, with only the dependencies that its markers leave there."""

import os
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

from packaging.requirements import Requirement

from tests.helpers import ROOT, needs_package

PLATFORM = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"]
LESSON = """
import sys, warnings
from pathlib import Path
import neurosim as ns
import neurosim.testing

warnings.simplefilter("error")
net = ns.Network.layered(2, 4, 1, activation="tanh", output_activation="sigmoid", seed=0)
net.connect("X1", "Y1")
inputs, targets = ns.datasets.gate("xor")
history = net.train(inputs, targets, ns.Backprop(1), 500, record=True)
assert (net.predict(inputs).round() == targets).all()

trace = net.step([1, 0], [1], ns.Backprop(0.5))
assert "New weights" in trace.explain().text
assert "<iframe" in trace._repr_html_() and "<iframe" in ns.Playback(history)._repr_html_()
net.draw("net.svg")
assert f'id="{net.draw().id(("X1", "Y1"))}"' in Path("net.svg").read_text()
net.save("net.json")
assert (ns.load("net.json").predict(inputs) == net.predict(inputs)).all()

rows = "".join(f"{n % 17},5;{2 * (n % 17)},1\\n" for n in range(99))
Path("table.csv").write_text("x;y\\n" + rows)
assert abs(ns.fit("table.csv", "y").net.predict([3.5]) - 6.1) < 1
try:
    net.draw("net.png")
except ns.MissingToolError:
    print("done on", sys.platform)
"""


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def needed_under_pyodide(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
        lines = message_from_bytes(archive.read(name)).get_all("Requires-Dist")
    there = {"sys_platform": "emscripten", "platform_machine": "wasm32", "extra": ""}
    return [
        f"{each.name}{each.specifier}"
        for each in map(Requirement, lines)
        if each.marker is None or each.marker.evaluate(there)
    ]


@needs_package("pyodide")
def test_it_wires_trains_explains_plays_and_draws():
    pip("wheel", "--no-deps", "--wheel-dir", "wheels", ROOT)
    needed = needed_under_pyodide(*Path("wheels").iterdir())
    pip("download", "--only-binary", ":all:", *PLATFORM, "--dest", "wheels", *needed)
    Path("lesson.py").write_text(LESSON)
    command = ["node", Path(__file__).parent / "in_pyodide.js", os.path.abspath("wheels")]
    done = subprocess.run([*command, "lesson.py"], capture_output=True, text=True)
    assert not done.stderr, done.stderr
    assert done.stdout == "done on emscripten\n"
