"""Plots on Matplotlib. Each draws on the `Axes` given, or on a new one, and returns it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.model import places
from neurosim.model.plan import Snapshot
from neurosim.network import Network
from neurosim.patterns.coder import Coder, input_coder, output_coder
from neurosim.system import require
from neurosim.training.history import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neurosim.explain.settled import Settling

COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
MARKERS = "os^Dv"
DASHES = ("--", ":", "-.", (0, (8, 2)), (0, (5, 1, 1, 1, 1, 1)), (0, (1, 4)))


FEW_EPOCHS = 30  # each of which gets a marker
SIDE = 300  # points along the plane
FIRST_ROUNDS, LAST_ROUNDS = 4, 3  # that are shown, of many
ON_TOP = 3  # a zorder


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        _, ax = require("matplotlib.pyplot").subplots(layout="constrained")
    return ax


def _name_the_axes(axes: Axes, coder: Coder) -> None:
    axes.set_xlabel(coder.columns[0], parse_math=False)
    axes.set_ylabel(coder.columns[1], parse_math=False)


def errors(history: History, ax: Axes | None = None) -> Axes:
    """The error E by epoch, on a log scale if it spans a hundredfold and stays above zero."""
    if not isinstance(history, History):
        raise InvalidTypeError("give the History that train returned, not its errors")
    if history.epochs and not history.errors:
        raise InvalidValueError("this run's rule takes no targets, so it has no errors to plot")
    axes = _axes(ax)
    epochs = range(1, history.epochs + 1)
    marker = "o" if history.epochs <= FEW_EPOCHS else ""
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
    coder = input_coder(snapshot.plan)
    if snapshot.plan.is_recurrent:
        raise InvalidValueError(
            "regions needs one answer for each point, and the network has delays"
        )
    if coder.width != 2 or not coder.direct:
        raise InvalidValueError(f"regions needs two numeric inputs, and there are {coder.width}")
    signals = np.empty((0, 2)) if inputs is None else coder.encode(inputs)[0]
    wanted = None if targets is None else output_coder(snapshot.plan).encode(targets, table=True)[0]
    if wanted is not None and len(wanted) != len(signals):
        raise InvalidValueError(f"{len(signals)} rows of inputs have {len(wanted)} of targets")
    points = coder.decode(signals)
    span = points if len(points) else coder.decode(np.array([[-1.0, -1.0], [1.0, 1.0]]))
    low, high = span.min(axis=0), span.max(axis=0)
    margin = 0.25 * np.where(high > low, high - low, 1)
    xs, ys = np.linspace(low - margin, high + margin, SIDE).T
    outputs = net.predict(np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2), decode=False)

    axes = _axes(ax)
    if len(net.outputs) == 1:
        levels = _range_of(snapshot, outputs if wanted is None else wanted)
        _shade_values(axes, xs, ys, outputs.reshape(SIDE, SIDE), levels)
        if not net.outputs[0].activation.levels:
            _mark_the_middle(axes, xs, ys, outputs.reshape(SIDE, SIDE), levels)
        if wanted is not None:
            _scatter_targets(axes, points, wanted, levels, output_coder(snapshot.plan))
    else:
        _shade_winners(axes, xs, ys, outputs.argmax(axis=1).reshape(SIDE, SIDE))
        if wanted is not None:
            names = [neuron.name for neuron in net.outputs]
            _scatter_classes(axes, points, wanted.argmax(axis=1), names)
    if wanted is None and len(points):
        axes.scatter(points[:, 0], points[:, 1], color="#555555", edgecolors="white", zorder=ON_TOP)
    _lines(axes, snapshot, near=(low + high) / 2)
    axes.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
    _name_the_axes(axes, coder)
    handles, _ = axes.get_legend_handles_labels()
    if handles:
        legend = axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for words in legend.get_texts():
            words.set_parse_math(False)
    return axes


def _range_of(net: Snapshot, signals: Floats) -> tuple[float, float]:
    """Of the one output: its activation's or, if that has no bounds, that of these signals."""
    activation = net.plan.activations[net.plan.outputs[0]]
    known = activation.levels or activation.bounds
    if np.isfinite(known).all():
        return min(known), max(known)
    return signals.min(), signals.max()


def _by_value(levels: tuple[float, float]) -> dict[str, Any]:
    """Matplotlib's keywords for colours from orange, through white, to blue."""
    colours = [COLOURS[0], "white", COLOURS[1]]
    shades = require("matplotlib.colors").LinearSegmentedColormap.from_list("", colours)
    low, high = levels
    return {"cmap": shades, "vmin": low, "vmax": high}


def _shade_values(
    axes: Axes, xs: Floats, ys: Floats, values: Floats, levels: tuple[float, float]
) -> None:
    extent = xs[0], xs[-1], ys[0], ys[-1]
    axes.imshow(
        values, origin="lower", extent=extent, alpha=0.3, aspect="auto", **_by_value(levels)
    )


def _mark_the_middle(
    axes: Axes, xs: Floats, ys: Floats, values: Floats, levels: tuple[float, float]
) -> None:
    middle = sum(levels) / 2
    if values.min() < middle < values.max():
        axes.contour(xs, ys, values, [middle], colors="black", linewidths=1.2, linestyles="-")


def _shade_winners(axes: Axes, xs: Floats, ys: Floats, winners: Ints) -> None:
    axes.imshow(
        winners % len(COLOURS),
        origin="lower",
        extent=(xs[0], xs[-1], ys[0], ys[-1]),
        interpolation="nearest",
        cmap=require("matplotlib.colors").ListedColormap(COLOURS),
        vmin=0,
        vmax=len(COLOURS),
        alpha=0.2,
        aspect="auto",
    )


def _scatter_targets(
    axes: Axes, points: Floats, wanted: Floats, levels: tuple[float, float], coder: Coder
) -> None:
    """Two values are two classes, and more are shades."""
    values, classes = np.unique(wanted, return_inverse=True)
    if len(values) == 2:
        names = [f"target {t:g}" for t in coder.decode(values[:, None])[:, 0]]
        _scatter_classes(axes, points, classes.ravel(), names)
    else:
        xs, ys = points.T
        look = _by_value(levels)
        axes.scatter(
            xs, ys, c=wanted[:, 0], edgecolors="black", linewidths=0.5, zorder=ON_TOP, **look
        )


def _scatter_classes(axes: Axes, points: Floats, classes: Ints, names: list[str]) -> None:
    for n, name in enumerate(names):
        xs, ys = points[classes == n].T
        axes.scatter(
            xs,
            ys,
            s=55,
            color=COLOURS[n % len(COLOURS)],
            marker=MARKERS[n % len(MARKERS)],
            edgecolors="white",
            zorder=ON_TOP,
            label=_for_the_legend(name),
        )


def _for_the_legend(name: str) -> str:
    return f" {name}"  # Matplotlib leaves out a label that starts with _


def _lines(axes: Axes, net: Snapshot, near: Floats) -> None:
    """The first layer's thresholds, in the user's units."""
    plan = net.plan
    coder = input_coder(plan)
    middle = (near - coder.center) / coder.spread
    first_layer = plan.bands[0]
    are_named = len(first_layer) <= len(DASHES)
    for n, i in enumerate(first_layer):
        for side, (point, along) in enumerate(places.threshold_lines(net, i, middle)):
            start, end = coder.decode(np.array([point, point + along]))
            axes.axline(
                tuple(start),
                tuple(end),
                color="#444444",
                linewidth=0.9,
                linestyle=DASHES[n] if are_named else "--",
                label=_for_the_legend(plan.names[i]) if are_named and side == 0 else None,
            )


def recall(run: Settling, shape: tuple[int, int], ax: Axes | None = None) -> Axes:
    """The patterns that `settle` went through, as images of this shape: the start, and the state
    after each round. Of many rounds, it shows the first and the last few."""
    if np.shape(shape) != (2,) or np.prod(shape) != run.states.shape[1]:
        raise InvalidValueError(
            f"the shape must be (rows, columns) with {run.states.shape[1]} cells, not {shape!r}"
        )
    updates_in_a_round = (len(run.states) - 1) // run.rounds
    states = run.states[::updates_in_a_round]
    rounds = list(range(len(states)))
    del rounds[FIRST_ROUNDS:-LAST_ROUNDS]
    axes = _axes(ax)
    rows, columns = shape
    pitch = 1.2 * columns
    for n, done in enumerate(rounds):
        left = n * pitch
        axes.imshow(
            states[done].reshape(shape),
            extent=(left, left + columns, 0, rows),
            interpolation="nearest",
            cmap="Blues",
            vmin=states.min(),
            vmax=states.max(),
        )
        frame = require("matplotlib.patches").Rectangle((left, 0), columns, rows, fill=False)
        axes.add_patch(frame)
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
    snapshot = net.snapshot()
    snapshot.plan.check_runnable()
    coder = input_coder(snapshot.plan)
    weights = places.map_weights(snapshot)
    if weights is None:
        raise InvalidValueError("a map is a line or a grid of winners that measure all the inputs")
    axes = _axes(ax)
    if coder.width == 2 and coder.direct:
        if inputs is not None:
            xs, ys = coder.decode(coder.encode(inputs)[0]).T
            axes.scatter(xs, ys, s=8, color="#bbbbbb")
        for line in places.rows_and_columns(weights):
            axes.plot(*coder.decode(line).T, "o-", color=COLOURS[1], markersize=4, linewidth=1)
        _name_the_axes(axes, coder)
        return axes

    gaps = _distances_from_neighbours(weights)
    image = axes.imshow(gaps, cmap="Blues", alpha=0.7)
    axes.figure.colorbar(image, ax=axes, label="mean distance from its neighbours")
    axes.set(xticks=[], yticks=[])
    if inputs is not None:
        wins = np.atleast_2d(net.predict(inputs, decode=False)).sum(axis=0).reshape(gaps.shape)
        for row, column in np.argwhere(wins).tolist():
            axes.text(column, row, f"{wins[row, column]:.0f}", ha="center", va="center")
        axes.set_xlabel("a number is how many patterns that neuron wins")
    return axes


def _distances_from_neighbours(weights: Floats) -> Floats:
    """The mean for each neuron, from weights of shape (rows, columns, inputs)."""
    padded = np.pad(weights, [(1, 1), (1, 1), (0, 0)], constant_values=np.nan)
    above, below = padded[:-2, 1:-1], padded[2:, 1:-1]
    left, right = padded[1:-1, :-2], padded[1:-1, 2:]
    distances = np.linalg.norm(np.array([above, below, left, right]) - weights, axis=-1)
    return np.asarray(np.nanmean(distances, axis=0))
