"""Chooses a kernel for predicting, and calls it."""

from abc import ABC, abstractmethod

import numpy as np

from neurosim.arrays import Floats, ints
from neurosim.engines.compiled import by_batch, predict, team
from neurosim.engines.compiled.calls import CallTable, for_answering
from neurosim.engines.compiled.compiler import Compiled, Kernel, compiled
from neurosim.engines.compiled.layout import ALL_BITS, PLANES, Sizes, style_of
from neurosim.engines.compiled.packing import LONGEST_CALL, Packer, scratch
from neurosim.formulas.activations import LINEAR
from neurosim.model.plan import Plan


class Predictor(ABC):
    """One of the two kernels, with what it needs of a network."""

    kernel: Kernel
    tables: object
    table: CallTable
    work: int  # for one row

    def __init__(self, plan: Plan, lanes: int) -> None:
        self.plan, self.lanes, self.style = plan, lanes, style_of(plan, lanes)
        self.code: Compiled | None = None

    def weights(self, values: Floats) -> Floats:
        return values

    @abstractmethod
    def scratch_size(self, rows: int) -> int:
        """How many floats each thread needs."""

    def predict(self, values: Floats, inputs: Floats) -> Floats:
        rows, weights = len(inputs), self.weights(values)
        outputs = np.empty((rows, len(self.plan.outputs)))
        if rows * self.work <= LONGEST_CALL:
            self._call(weights, inputs, outputs)
            return outputs
        at_once = 32 * (LONGEST_CALL // self.work // 32 or 1)
        for start in range(0, rows, at_once):
            self._call(weights, inputs[start : start + at_once], outputs[start : start + at_once])
        return outputs

    def _call(self, weights: Floats, inputs: Floats, outputs: Floats) -> None:
        rows = len(inputs)
        threads, size = team.size(rows * self.work), self.scratch_size(rows)
        space = scratch(threads * size)
        arguments = self.tables, self.table.calls, weights, inputs, outputs, rows, space, size
        if self.code is None:
            self.code = compiled(self.kernel, self.style, arguments + team.EXAMPLES)
        team.run(self.code.run, arguments, threads)


class ByPanels(Predictor):
    def __init__(self, plan: Plan, packer: Packer) -> None:
        layout = packer.layout
        super().__init__(plan, layout.lanes)
        self.kernel, self.tables, self.packer = predict.by_panels, layout.tables, packer
        self.table = CallTable(self.lanes, [for_answering(each) for each, _ in layout.kinds])
        self.work, self.row_size = packer.work(self.table.effort), len(PLANES) * layout.plane
        self._last: tuple[Floats, Floats] | None = None

    def weights(self, values: Floats) -> Floats:
        """The values of a state never change, so they are packed once."""
        last = self._last
        if last is None or last[0] is not values:
            last = self._last = values, self.packer.pack([values])
        return last[1]

    def scratch_size(self, rows: int) -> int:
        return min(rows, by_batch.GROUP) * self.row_size + 8


class ByRows(Predictor):
    def __init__(self, plan: Plan, lanes: int) -> None:
        super().__init__(plan, lanes)
        alone = [LINEAR if each.is_joint else each for each in plan.activations]
        kinds = {each: n for n, each in enumerate(dict.fromkeys(alone[len(plan.inputs) :]))}
        self.kernel = predict.by_rows
        self.tables = predict.Wires(
            sizes=ints(Sizes(len(plan.inputs), len(plan.outputs), plan.size, 0, 0, 0)),
            starts=plan.starts,
            senders=plan.connections.senders,
            weights=plan.connections.parameters,
            biases=plan.biases.parameters,
            kinds=ints([kinds.get(each, 0) for each in alone]),
            outputs=ints(plan.outputs),
            live=np.full(predict.VECTORS * lanes, ALL_BITS),
        )
        self.table = CallTable(lanes, [for_answering(each) for each in kinds])
        self.work = 3 * len(plan.connections) + (20 + self.table.effort) * plan.size

    def scratch_size(self, rows: int) -> int:
        return predict.VECTORS * self.lanes * self.plan.size + 8

    def predict(self, values: Floats, inputs: Floats) -> Floats:
        """The lanes are rows, so joint outputs are left to NumPy."""
        outputs = super().predict(values, inputs)
        if self.plan.joint:
            outputs = self.plan.joint.function(outputs)
        return outputs
