"""The panel of a recorded run that shows the data, and what the network makes of each input."""

import math
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.engines.matrix import MatrixEngine
from neurosim.formulas.activation import Activation
from neurosim.model import places
from neurosim.model.plan import Plan, Snapshot
from neurosim.notation.numerals import significant
from neurosim.pages import palette
from neurosim.pages.curve import Axis
from neurosim.pages.palette import Raster
from neurosim.patterns.coder import Coder, input_coder, output_coder
from neurosim.training.recording import Recording

SIDE = 80  # points along the plane
EVERY = 4  # of those, a neuron's own picture has one in so many
MOST_POINTS = 600  # of the data
FEW_POINTS = 50  # which are drawn larger
FARTHEST = 50  # panels, from this one, at which a line may end


class Answers(NamedTuple):
    """What the network does at one moment."""

    shading: Raster | None
    lines: list[Floats]  # over the shading
    responses: list[Raster]  # for each neuron


def suits(recording: Recording) -> bool:
    """Whether the network has the same one or two numbers as its inputs all along."""
    plans = [moment.network.plan for moment in recording.moments]
    inputs = len(plans[0].inputs)
    are_alike = all(len(plan.inputs) == inputs and not plan.is_recurrent for plan in plans)
    return inputs <= 2 and are_alike and input_coder(plans[0]).direct


class Plane:
    """Two inputs are its two axes. With one input, the outputs go upwards.

    Attributes:
        span: The lowest signals on the two axes, and the highest.
        grid: The patterns for which the network is asked, row by row from the top.
        points: The data's places. Each has one of the `colours`.
    """

    def __init__(self, recording: Recording) -> None:
        plan = recording.moments[0].network.plan
        x, t = recording.inputs, recording.targets
        self.has_two_inputs = len(plan.inputs) == 2
        self.target_range = (-1.0, 1.0) if t is None else (float(t.min()), float(t.max()))
        if self.has_two_inputs:
            across, up = _padded(x[:, 0]), _padded(x[:, 1])
            self.axes = [_axis(input_coder(plan), 0, across), _axis(input_coder(plan), 1, up)]
            self.grid = np.dstack(np.meshgrid(_along(across), _along(up)[::-1])).reshape(-1, 2)
        else:
            across, up = _padded(x), _padded(np.zeros(1) if t is None else t)
            self.axes = [_axis(input_coder(plan), 0, across), _axis(output_coder(plan), 0, up)]
            self.grid = _along(across)[:, None]
        self.span = np.column_stack([across, up])
        stride = math.ceil(len(x) / MOST_POINTS)
        points, self.colours = self._data(x[::stride], None if t is None else t[::stride])
        self.points = self.placed(points)
        self._engines: dict[Plan, MatrixEngine] = {}

    def placed(self, points: Floats) -> Floats:
        """From signals to the panel, in which y goes downwards."""
        low, high = self.span
        shares = (np.nan_to_num(points) - low) / (high - low)
        return np.asarray(np.clip(shares * (1, -1) + (0, 1), -FARTHEST, FARTHEST))

    def _data(self, x: Floats, t: Floats | None) -> tuple[Floats, list[str]]:
        if t is None:
            points = x if self.has_two_inputs else np.hstack([x, np.zeros_like(x)])
            return points, [palette.GREY] * len(x)
        if not self.has_two_inputs:
            points = np.vstack([np.column_stack([x, target]) for target in t.T])
            return points, [palette.of_class(k + 1) for k in range(t.shape[1]) for _ in x]
        classes = t.argmax(axis=1) if t.shape[1] > 1 else t[:, 0] > sum(self.target_range) / 2
        return x, [palette.of_class(n) for n in classes.tolist()]

    def answers(self, network: Snapshot, neurons: list[int]) -> Answers:
        """With the responses of these neurons."""
        plan = network.plan
        signals = self._signals(network, [*neurons, *plan.outputs])
        outputs = signals[:, len(neurons) :]
        responses = [
            self._response(np.nan_to_num(signals[:, n]), plan.activations[i])
            for n, i in enumerate(neurons)
        ]
        shading = None
        weights = places.map_weights(network)
        if not self.has_two_inputs:
            curves = outputs.T[: len(palette.COLOURS)]
            lines = [np.column_stack([self.grid, curve]) for curve in curves]
        elif weights is not None:
            lines = [line for line in places.rows_and_columns(weights) if len(line) > 1]
        else:
            shading = self._shading(outputs)
            lines = [] if "hidden" in plan.roles else self._thresholds(network)
        return Answers(shading, [self.placed(line) for line in lines], responses)

    def _signals(self, network: Snapshot, neurons: list[int]) -> Floats:
        """A row for each pattern of the grid."""
        if network.plan not in self._engines:
            self._engines[network.plan] = MatrixEngine(network.plan)
        engine = self._engines[network.plan]
        batches = np.array_split(self.grid, math.ceil(len(self.grid) / engine.rows))
        values = network.state.values
        with np.errstate(all="ignore"):
            return np.vstack([engine.forward(values, x).signals[:, neurons] for x in batches])

    def _shading(self, outputs: Floats) -> Raster:
        """By which output is largest or, if there is only one, by its value."""
        if outputs.shape[1] > 1:
            return palette.regions(outputs.argmax(axis=1)).reshape(SIDE, SIDE)
        low, high = self.target_range
        return palette.levels(2 * (outputs - low) / (high - low or 1) - 1).reshape(SIDE, SIDE)

    def _response(self, signal: Floats, activation: Activation) -> Raster:
        """Between its activation's bounds, if it has two. For one input, it is a curve."""
        low, *_, high = activation.levels or activation.bounds
        if not np.isfinite([low, high]).all():
            high = float(abs(signal).max()) or 1.0
            low = -high
        shares = np.clip(2 * (signal - low) / (high - low) - 1, -1, 1)
        if self.has_two_inputs:
            some = slice(EVERY // 2, None, EVERY)
            return palette.levels(shares.reshape(SIDE, SIDE)[some, some])
        side = SIDE // EVERY
        rows = ((1 - shares) / 2 * (side - 3) + 1).round().astype(int)  # all but the first and last
        curve = np.full((side, side), palette.CLEAR, np.uint8)
        curve[rows, np.arange(SIDE) // EVERY] = palette.CURVE
        return curve

    def _thresholds(self, network: Snapshot) -> list[Floats]:
        """Each output's, long enough to cross the panel."""
        if network.plan.joint:
            return []
        middle = self.span.mean(axis=0)
        diagonal = np.hypot(*np.ptp(self.span, axis=0))
        return [
            np.array([point - diagonal * along, point + diagonal * along])
            for i in network.plan.outputs
            for point, along in places.threshold_lines(network, i, middle)
        ]


def _padded(values: Floats) -> Floats:
    """The lowest and the highest, with a margin."""
    low, high = values.min(), values.max()
    margin = 0.15 * (high - low if high > low else 5)
    return np.array([low - margin, high + margin])


def _along(ends: Floats) -> Floats:
    """The middle of each pixel."""
    low, high = ends
    return np.asarray((np.arange(SIDE) + 0.5) / SIDE * (high - low) + low)


def _axis(coder: Coder, n: int, ends: Floats) -> Axis:
    """For the nth column, in its own units."""
    low, high = ends * coder.spread[n] + coder.center[n]
    return Axis(coder.columns[n], significant(low, 3), significant(high, 3))
