"""Calls the kernels for predicting."""

from abc import ABC, abstractmethod

import numpy as np

from neurosim.arrays import Floats, ints
from neurosim.engines.compiled import by_batch, predict, team
from neurosim.engines.compiled.calls import CallTable, for_answering
from neurosim.engines.compiled.compiler import Compiled, Kernel, compiled
from neurosim.engines.compiled.packing import LONGEST_CALL, Packer, scratch
from neurosim.engines.compiled.tables import ALL_BITS, PLANES, style_of
from neurosim.engines.compiled.vectors import CACHE_LINE
from neurosim.formulas.activations import LINEAR
from neurosim.model.plan import Plan

WHOLE_CLAIMS = 32  # rows. Either kernel claims them in parts of this

# The work of a row, with a row to each lane.
PER_CONNECTION = 3
PER_NEURON = 20  # beside its activation
JOINING = 2000  # for joint outputs
USUAL_EFFORT = 30  # of an activation


def is_better_by_rows(plan: Plan, packer: Packer) -> bool:
    """Whether the network is so narrow or sparse that its panels would leave most lanes idle."""
    if plan.folded:
        return False
    work = PER_CONNECTION * len(plan.connections) + USUAL_EFFORT * plan.size
    if plan.joint:
        work += JOINING
    return work < packer.work(effort_of_a_neuron=USUAL_EFFORT)


class Predictor(ABC):
    """One of the two kernels, with what it needs of a network."""

    kernel: Kernel
    tables: object
    table: CallTable
    work: int  # for one row

    def __init__(self, plan: Plan, lanes: int) -> None:
        self.plan = plan
        self.lanes = lanes
        self.style = style_of(plan, lanes)
        self.code: Compiled | None = None

    def weights(self, values: Floats) -> Floats:
        return values

    @abstractmethod
    def scratch_size(self, rows: int) -> int:
        """How many floats each thread needs."""

    def predict(self, values: Floats, inputs: Floats) -> Floats:
        rows = len(inputs)
        weights = self.weights(values)
        outputs = np.empty((rows, len(self.plan.outputs)))
        if rows * self.work <= LONGEST_CALL:
            self._call(weights, inputs, outputs)
            return outputs
        at_once = WHOLE_CLAIMS * max(1, LONGEST_CALL // self.work // WHOLE_CLAIMS)
        for start in range(0, rows, at_once):
            part = slice(start, start + at_once)
            self._call(weights, inputs[part], outputs[part])
        return outputs

    def _call(self, weights: Floats, inputs: Floats, outputs: Floats) -> None:
        rows = len(inputs)
        threads = team.size(rows * self.work)
        size = self.scratch_size(rows)
        space = scratch(threads * size)
        arguments = self.tables, self.table.calls, weights, inputs, outputs, rows, space, size
        if self.code is None:
            self.code = compiled(self.kernel, self.style, arguments + team.EXAMPLES)
        team.run(self.code.run, arguments, threads)


class ByPanels(Predictor):
    def __init__(self, plan: Plan, packer: Packer) -> None:
        layout = packer.layout
        super().__init__(plan, layout.lanes)
        self.kernel = predict.by_panels
        self.tables = layout.tables
        self.packer = packer
        self.table = CallTable(self.lanes, [for_answering(each) for each, _ in layout.kinds])
        self.work = packer.work(self.table.effort)
        self.row_size = len(PLANES) * layout.plane
        self._last: tuple[Floats, Floats] | None = None

    def weights(self, values: Floats) -> Floats:
        """The values of a state never change, so they are packed once."""
        last = self._last
        if last is None or last[0] is not values:
            last = self._last = values, self.packer.pack([values])
        return last[1]

    def scratch_size(self, rows: int) -> int:
        return min(rows, by_batch.GROUP) * self.row_size + CACHE_LINE


class ByRows(Predictor):
    def __init__(self, plan: Plan, lanes: int) -> None:
        super().__init__(plan, lanes)
        alone = [LINEAR if each.is_joint else each for each in plan.activations]
        kinds = {each: n for n, each in enumerate(dict.fromkeys(alone[len(plan.inputs) :]))}
        self.kernel = predict.by_rows
        self.tables = predict.Wires(
            sizes=ints(predict.WireSizes(len(plan.inputs), len(plan.outputs), plan.size)),
            starts=plan.starts,
            senders=plan.connections.senders,
            weights=plan.connections.parameters,
            biases=plan.biases.parameters,
            kinds=ints([kinds.get(each, 0) for each in alone]),
            outputs=ints(plan.outputs),
            live=np.full(predict.VECTORS * lanes, ALL_BITS),
        )
        self.table = CallTable(lanes, [for_answering(each) for each in kinds])
        per_neuron = PER_NEURON + self.table.effort
        self.work = PER_CONNECTION * len(plan.connections) + per_neuron * plan.size

    def scratch_size(self, rows: int) -> int:
        return predict.VECTORS * self.lanes * self.plan.size + CACHE_LINE

    def predict(self, values: Floats, inputs: Floats) -> Floats:
        """The lanes are rows, so joint outputs are left to NumPy."""
        outputs = super().predict(values, inputs)
        if self.plan.joint:
            outputs = self.plan.joint.function(outputs)
        return outputs
