"""Plots on Matplotlib. Each draws on the `Axes` given, or on a new one, and returns it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.model.plan import Snapshot
from neurosim.network import Network
from neurosim.patterns.coder import input_coder, output_coder
from neurosim.system import require
from neurosim.training.history import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neurosim.explain.settled import Settling

COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
MARKERS = "os^Dv"
DASHES = ("--", ":", "-.", (0, (8, 2)), (0, (5, 1, 1, 1, 1, 1)), (0, (1, 4)))


def _axes(ax: Axes | None) -> Any:
    return ax or require("matplotlib.pyplot").subplots(layout="constrained")[1]


def errors(history: History, ax: Axes | None = None) -> Axes:
    """The error E by epoch, on a log scale if it spans a hundredfold and stays above zero."""
    if not isinstance(history, History):
        raise InvalidTypeError("give the History that train returned, not its errors")
    if history.epochs and not history.errors:
        raise InvalidValueError("this run's rule takes no targets, so it has no errors to plot")
    axes: Axes = _axes(ax)
    epochs, marker = range(1, history.epochs + 1), "o" if history.epochs <= 30 else ""
    axes.plot(epochs, history.errors, color=COLOURS[1], marker=marker, label="training")
    if history.validation_errors:
        axes.plot(epochs, history.validation_errors, "--", color=COLOURS[0], label="validation")
        if history.best_epoch:
            axes.axvline(history.best_epoch, color="grey", linewidth=0.8, label="weights kept")
        axes.legend()
    shown = history.errors + history.validation_errors
    if shown and 0 < 100 * min(shown) < max(shown):
        axes.set_yscale("log")
    axes.xaxis.set_major_locator(require("matplotlib.ticker").MaxNLocator("auto", integer=True))
    axes.set(xlabel="epoch", ylabel=r"$E = \Sigma\,(t - y)^2$")
    return axes


def regions(net: Network, inputs: Any = None, targets: Any = None, ax: Axes | None = None) -> Axes:
    """What a two-input network answers over the plane, with the data and, for each neuron of
    the first layer, the line on which its net input crosses its threshold."""
    snapshot = net.snapshot()
    snapshot.plan.check_runnable()
    coder, answers = input_coder(snapshot.plan), output_coder(snapshot.plan)
    if snapshot.plan.is_recurrent:
        raise InvalidValueError(
            "regions needs one answer for each point, and the network has delays"
        )
    if coder.width != 2 or not coder.direct:
        raise InvalidValueError(f"regions needs two numeric inputs, and there are {coder.width}")
    signals = np.empty((0, 2)) if inputs is None else coder.encode(inputs)[0]
    wanted = None if targets is None else answers.encode(targets, table=True)[0]
    if wanted is not None and len(wanted) != len(signals):
        raise InvalidValueError(f"{len(signals)} rows of inputs have {len(wanted)} of targets")
    points = coder.decode(signals)
    span = points if len(points) else coder.decode(np.array([[-1.0, -1.0], [1.0, 1.0]]))
    low, high = span.min(axis=0), span.max(axis=0)
    margin = 0.25 * np.where(high > low, high - low, 1)
    xs, ys = np.linspace(low - margin, high + margin, 300).T
    outputs = net.predict(np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2), decode=False)

    axes = _axes(ax)
    names = [neuron.name for neuron in net.outputs]
    if len(names) == 1:
        _shade_values(axes, xs, ys, outputs.reshape(300, 300), snapshot, points, wanted)
    else:
        winners = outputs.argmax(axis=1).reshape(300, 300)
        shades = require("matplotlib.colors").ListedColormap(COLOURS)
        extent = xs[0], xs[-1], ys[0], ys[-1]
        look = {"cmap": shades, "vmin": 0, "vmax": len(COLOURS), "alpha": 0.2, "aspect": "auto"}
        axes.imshow(
            winners % len(COLOURS), origin="lower", extent=extent, interpolation="nearest", **look
        )
        if wanted is not None:
            _scatter(axes, points, wanted.argmax(axis=1), names)
    if wanted is None and len(points):
        axes.scatter(*points.T, color="#555555", edgecolors="white", zorder=3)
    _lines(axes, snapshot, (low + high) / 2)
    axes.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
    axes.set_xlabel(coder.columns[0], parse_math=False)
    axes.set_ylabel(coder.columns[1], parse_math=False)
    if axes.get_legend_handles_labels()[0]:
        for words in axes.legend(
            loc="upper left", bbox_to_anchor=(1, 1), frameon=False
        ).get_texts():
            words.set_parse_math(False)
    return axes  # type: ignore[no-any-return]


def _shade_values(
    axes: Any, xs: Floats, ys: Floats, values: Floats, net: Snapshot, points: Floats, wanted: Any
) -> None:
    """One output: shade by its value, and mark where it passes the middle of its range."""
    activation = net.plan.activations[net.plan.outputs[0]]
    known: Any = activation.levels or activation.bounds
    if not np.isfinite(known).all():
        known = values.ravel() if wanted is None else wanted.ravel()
    low, high = min(known), max(known)
    shades = require("matplotlib.colors").LinearSegmentedColormap.from_list(
        "", [COLOURS[0], "white", COLOURS[1]]
    )
    look = {"cmap": shades, "vmin": low, "vmax": high}
    extent = xs[0], xs[-1], ys[0], ys[-1]
    axes.imshow(values, origin="lower", extent=extent, alpha=0.3, aspect="auto", **look)
    if not activation.levels and values.min() < (low + high) / 2 < values.max():
        axes.contour(
            xs, ys, values, [(low + high) / 2], colors="black", linewidths=1.2, linestyles="-"
        )
    if wanted is None:
        return
    levels, classes = np.unique(wanted, return_inverse=True)
    if len(levels) == 2:
        names = [f"target {t:g}" for t in output_coder(net.plan).decode(levels[:, None])[:, 0]]
        _scatter(axes, points, classes.ravel(), names)
    else:
        axes.scatter(
            *points.T, c=wanted[:, 0], edgecolors="black", linewidths=0.5, zorder=3, **look
        )


def _scatter(axes: Any, points: Floats, classes: Any, names: list[str]) -> None:
    for n in range(len(names)):
        look = {"color": COLOURS[n % len(COLOURS)], "marker": MARKERS[n % len(MARKERS)]}
        axes.scatter(
            *points[classes == n].T,
            edgecolors="white",
            s=55,
            zorder=3,
            label=f" {names[n]}",
            **look,
        )


def _lines(axes: Any, net: Snapshot, near: Floats) -> None:
    """w . x + bias = 0, in the user's units. A dead zone has a line on each side."""
    plan, coder = net.plan, input_coder(net.plan)
    for n, i in enumerate(plan.bands[0]):
        w, incoming = np.zeros(2), plan.incoming(i)
        w[incoming.senders] = net.state.values[incoming.parameters]
        w /= coder.spread
        bias, zone = net.value(plan.biases[i]) - w @ coder.center, plan.activations[i].dead_zone
        label = f" {plan.names[i]}" if len(plan.bands[0]) <= len(DASHES) else None
        if i in plan.folded or not w.any():
            continue
        for threshold in (-zone, zone) if zone else (0,):
            point = near - w * (w @ near + bias - threshold) / (w @ w)
            along = np.array([-w[1], w[0]]) / np.hypot(*w)
            dash = DASHES[n] if label else "--"
            axes.axline(
                point,
                point + along,
                color="#444444",
                linewidth=0.9,
                linestyle=dash,
                label=label if threshold <= 0 else None,
            )


def recall(run: Settling, shape: tuple[int, int], ax: Axes | None = None) -> Axes:
    """The patterns that `settle` went through, as images of this shape: the start, and the state
    after each round. Of many rounds, it shows the first and the last few."""
    if np.shape(shape) != (2,) or np.prod(shape) != run.states.shape[1]:
        raise InvalidValueError(
            f"the shape must be (rows, columns) with {run.states.shape[1]} cells, not {shape!r}"
        )
    states = run.states[:: (len(run.states) - 1) // run.rounds]
    rounds = list(range(len(states)))
    rounds = rounds if len(rounds) <= 7 else rounds[:4] + rounds[-3:]
    axes: Axes = _axes(ax)
    (rows, columns), pitch = shape, shape[1] * 1.2
    look: dict[str, Any] = {"cmap": "Blues", "vmin": states.min(), "vmax": states.max()}
    for n, done in enumerate(rounds):
        extent = n * pitch, n * pitch + columns, 0, rows
        axes.imshow(states[done].reshape(shape), extent=extent, interpolation="nearest", **look)
        axes.add_patch(
            require("matplotlib.patches").Rectangle((n * pitch, 0), columns, rows, fill=False)
        )
    labels = [f"round {done}" if done else "start" for done in rounds]
    axes.set_xticks(np.arange(len(rounds)) * pitch + columns / 2, labels)
    axes.set(xlim=(-0.1, len(rounds) * pitch - 0.2 * columns + 0.1), ylim=(-0.1, rows + 0.1))
    axes.tick_params(length=0, labelleft=False)
    axes.set_frame_on(False)
    return axes


def kohonen_map(net: Network, inputs: Any = None, ax: Axes | None = None) -> Axes:
    """A map of two inputs as a net over their plane, with the patterns. A map of any other number
    as its grid, shaded by each neuron's distance from its neighbours, with how many patterns each
    wins."""
    plan, state = net.snapshot()
    plan.check_runnable()
    coder, columns = input_coder(plan), plan.output_kinds.columns
    senders = [plan.incoming(i).senders.tolist() for i in plan.outputs]
    is_a_map = all(each.combine == "distance" for each in net.outputs) and plan.joint == "winner"
    if not is_a_map or any(each != [*plan.inputs] for each in senders) or len(senders) % columns:
        raise InvalidValueError("a map is a line or a grid of winners that measure all the inputs")
    weights = np.array([state.values[plan.incoming(i).parameters] for i in plan.outputs])
    axes: Axes = _axes(ax)
    if coder.width == 2 and coder.direct:
        if inputs is not None:
            xs, ys = coder.decode(coder.encode(inputs)[0]).T
            axes.scatter(xs, ys, s=8, color="#bbbbbb")
        points = coder.decode(weights).reshape(-1, columns, 2)
        for line in (*points, *points.swapaxes(0, 1)):
            axes.plot(*line.T, "o-", color=COLOURS[1], markersize=4, linewidth=1)
        axes.set_xlabel(coder.columns[0], parse_math=False)
        axes.set_ylabel(coder.columns[1], parse_math=False)
        return axes

    grid = np.pad(
        weights.reshape(-1, columns, coder.width), [(1, 1), (1, 1), (0, 0)], constant_values=np.nan
    )
    around = grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]
    gaps = np.nanmean(np.linalg.norm(np.array(around) - grid[1:-1, 1:-1], axis=-1), axis=0)
    image = axes.imshow(gaps, cmap="Blues", alpha=0.7)
    axes.figure.colorbar(image, ax=axes, label="mean distance from its neighbours")
    axes.set(xticks=[], yticks=[])
    if inputs is not None:
        wins = np.atleast_2d(net.predict(inputs, decode=False)).sum(axis=0).reshape(gaps.shape)
        for row, column in np.argwhere(wins).tolist():
            axes.text(column, row, f"{wins[row, column]:.0f}", ha="center", va="center")
        axes.set_xlabel("a number is how many patterns that neuron wins")
    return axes
