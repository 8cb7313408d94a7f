"""`python -m benchmarks [PART ...]` prints the tables. `--write` puts them in docs/speed.md."""

import re
import sys
from pathlib import Path

from benchmarks import against_peers, calls, variants

PAGE = Path(__file__).parent.parent / "docs" / "speed.md"
WRITE = "--write" in sys.argv


def chart(ratios):
    import matplotlib.pyplot as plt

    plt.rcParams["svg.hashsalt"] = "speed"
    figure, ax = plt.subplots(figsize=(7.5, 4), layout="constrained")
    values = [ratio for ratio, _ in ratios.values()]
    ax.bar_label(
        ax.barh(list(ratios), values, color="#0072b2"),
        fmt="%.1fx",
        label_type="center",
        color="white",
    )
    aims = [(target, n) for n, (_, target) in enumerate(ratios.values()) if target]
    ax.scatter(
        *zip(*aims, strict=True), marker="|", s=330, color="#d55e00", label="target", zorder=3
    )
    ax.axvline(1, color="#555555", linewidth=0.8, linestyle=":", label="the fastest peer", zorder=0)
    ax.set(xlabel="speed of the compiled engine, over the fastest peer's")
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False, markerscale=0.6)
    figure.savefig(PAGE.parent / "pictures" / "speed.svg", metadata={"Date": None})


def peers():
    table, ratios = against_peers.compiled_engine()
    if WRITE:
        chart(ratios)
    return table


PARTS = {
    "peers": peers,
    "messages": against_peers.message_engine,
    "settings": variants.settings,
    "small": variants.small_calls,
    "tenfold": variants.tenfold,
    "calls": calls.every_call,
    "budgets": calls.budgets,
}

for name in [each for each in sys.argv[1:] if each != "--write"] or PARTS:
    table = PARTS[name]()
    print(table, end="\n\n", flush=True)
    if WRITE:
        marked = rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)"
        PAGE.write_text(
            re.sub(marked, rf"\g<1>\n{table}\n\n\g<2>", PAGE.read_text("utf-8")), "utf-8"
        )
