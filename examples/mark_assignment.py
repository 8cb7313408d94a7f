"""Mark an assignment: `python mark_assignment.py FOLDER` checks each `*.py` file in the folder.

The assignment: for a sigmoid network with one hidden layer, write

    forward(weights, biases, x) -> outputs
    step(weights, biases, x, target, learning_rate) -> (new_weights, new_biases)

This writes `feedback/marks.csv`, and a text and a diagram for each student. Each submission
runs in a process of its own, so an endless loop costs only its own marks. That is no sandbox:
run code that you do not trust in a container. With no folder, it marks two samples.
"""

import csv
import runpy
import subprocess
import sys
from pathlib import Path

from neurosim.testing import Mismatch, check_forward, check_step

PARTS = {"forward": (check_forward, 4), "step": (check_step, 6)}  # each check, and its marks
SECONDS = 60
PASSED = 42  # an exit status that a stray sys.exit() will not give

SAMPLE = """
import numpy as np

def layer(w, b, x):
    return 1 / (1 + np.exp(-(w @ x + b)))

def forward(weights, biases, x):
    return layer(weights[1], biases[1], layer(weights[0], biases[0], x))

def step(weights, biases, x, target, learning_rate):
    z = layer(weights[0], biases[0], x)
    y = layer(weights[1], biases[1], z)
    delta_k = (target - y) * y * (1 - y)
    delta_j = weights[1].T @ delta_k * z * (1 - z)
    for n, (delta, signal) in enumerate([(delta_j, x), (delta_k, z)]):
        weights[n] += learning_rate * np.outer(delta, signal)
        biases[n] += learning_rate * delta
    return weights, biases
"""


def check_one(submission, part, report):
    """Runs in the child process."""
    try:
        PARTS[part][0](runpy.run_path(submission)[part], layers=2)
    except Mismatch as error:
        Path(report).write_text(str(error), "utf-8")
        error.diagram.save(Path(report).with_suffix(".svg"))
    except Exception as error:
        Path(report).write_text(f"{part} could not be loaded: {error!r}", "utf-8")
    else:
        Path(report).write_text("Correct.", "utf-8")
        sys.exit(PASSED)


def mark(submission, part, feedback):
    report = feedback / f"{submission.stem}-{part}.txt"
    report.write_text(f"It exited, or did not finish in {SECONDS} seconds.")
    command = [sys.executable, __file__, "--one", submission, part, report]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    try:
        status = subprocess.run(command, timeout=SECONDS, **quiet).returncode
    except subprocess.TimeoutExpired:
        return 0
    return PARTS[part][1] if status == PASSED else 0


def samples():
    folder = Path("samples")
    folder.mkdir(exist_ok=True)
    (folder / "right.py").write_text(SAMPLE)
    (folder / "wrong.py").write_text(SAMPLE.replace(" * z * (1 - z)", ""))
    return folder


def main(folder):
    feedback = Path("feedback")
    feedback.mkdir(exist_ok=True)
    with (feedback / "marks.csv").open("w", newline="", encoding="utf-8-sig") as file:
        table = csv.writer(file)
        table.writerow(["file", *PARTS, "total"])
        for submission in sorted(folder.glob("*.py")):
            marks = [mark(submission, part, feedback) for part in PARTS]
            table.writerow([f"./{submission.name}", *marks, sum(marks)])  # ./ so it is no formula
            print(f"{submission.name}: {sum(marks)} of {sum(m for _, m in PARTS.values())}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        check_one(*sys.argv[2:])
    else:
        main(Path(sys.argv[1]) if sys.argv[1:] else samples())
