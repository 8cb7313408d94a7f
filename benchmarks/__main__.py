"""`python -m benchmarks [PART ...]` prints the tables. `--write` puts them in docs/speed.md."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks import (
    against_peers,
    calls,
    competitive,
    growth,
    jobs,
    settings,
    shared_weights,
    tables,
)

PAGE = Path(__file__).parent.parent / "docs" / "speed.md"
WRITE = "--write" in sys.argv


def chart(ratios):
    import matplotlib.pyplot as plt

    plt.rcParams["svg.hashsalt"] = "speed"
    figure, ax = plt.subplots(figsize=(7.5, 4), layout="constrained")
    values = [ratio for ratio, _ in ratios.values()]
    ax.bar_label(
        ax.barh(list(ratios), values, color="#0072b2"),
        fmt="%.2fx",
        label_type="center",
        color="white",
    )
    aims = [(target, n) for n, (_, target) in enumerate(ratios.values()) if target]
    ax.scatter(
        *zip(*aims, strict=True), marker="|", s=330, color="#d55e00", label="target", zorder=3
    )
    ax.axvline(1, color="#555555", linewidth=0.8, linestyle=":", label="the fastest peer", zorder=0)
    ax.set(xlabel="speed of the default call, over the fastest peer's")
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="upper right", frameon=False, markerscale=0.6)
    figure.savefig(PAGE.parent / "pictures" / "speed.svg", metadata={"Date": None})


def peers():
    table, ratios = against_peers.default_call()
    if WRITE:
        chart(ratios)
    return table


PARTS = {
    "peers": peers,
    "shared": shared_weights.against_peers,
    "maps": competitive.against_minisom,
    "tables": tables.against_scikit_learn,
    "first": jobs.first_call,
    "small": jobs.small_calls,
    "messages": against_peers.message_engine,
    "settings": settings.settings,
    "formulas": settings.own_formulas,
    "tenfold": growth.tenfold,
    "calls": calls.every_call,
    "lessons": calls.lessons,
    "budgets": calls.budgets,
}


def run(name):
    table = PARTS[name]()
    print(table, end="\n\n", flush=True)
    if WRITE:
        marked = rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)"
        page = re.sub(marked, rf"\g<1>\n{table}\n\n\g<2>", PAGE.read_text("utf-8"))
        PAGE.write_text(page, "utf-8")


names = [each for each in sys.argv[1:] if each != "--write"] or list(PARTS)
if len(names) == 1:
    run(names[0])
else:  # each in a process of its own, so that the peers' threads and objects weigh on no other
    for name in names:
        options = ["--write"] if WRITE else []
        subprocess.run([sys.executable, "-m", "benchmarks", name, *options], check=True)
