"""PyTorch's recurrent cells. In a module the state comes back through delays. In a loop of the
model's own it is simply another signal. PyTorch's two biases of a gate become one."""

from collections.abc import Callable, Sequence
from functools import partialmethod
from typing import TypeAlias

import numpy as np

from neurosim.arrays import Ints
from neurosim.formulas import activations
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import LINEAR, SIGMOID
from neurosim.importing.blueprint import NOTHING, ONE, ZERO, Numbers
from neurosim.importing.torch_operations import Operations, Unsupported

TANH, RELU = activations.find("tanh"), activations.find("relu")
State: TypeAlias = tuple[Ints, ...]


def _rows(numbers: Numbers | None, gate: int, size: int) -> Numbers:
    if numbers is None:
        return ZERO
    rows = slice(gate * size, (gate + 1) * size)
    return Numbers(numbers.values[rows], numbers.keys[rows])


def _beside(a: Numbers, b: Numbers) -> Numbers:
    return Numbers(np.hstack([a.values, b.values]), np.hstack([a.keys, b.keys]))


class Cell:
    """The weights of one, as PyTorch lists them."""

    def __init__(
        self,
        operations: Operations,
        w_ih: Numbers,
        w_hh: Numbers,
        b_ih: Numbers | None = None,
        b_hh: Numbers | None = None,
    ) -> None:
        self.make, self.size = operations, w_hh.values.shape[1]
        self.w_ih, self.w_hh, self.b_ih, self.b_hh = w_ih, w_hh, b_ih, b_hh

    def gate(self, n: int, part: str, x: Ints, h: Ints, activation: Activation) -> Ints:
        weights = _beside(_rows(self.w_ih, n, self.size), _rows(self.w_hh, n, self.size))
        one, other = _rows(self.b_ih, n, self.size), _rows(self.b_hh, n, self.size)
        biases = Numbers(one.values + other.values, one.keys)
        senders = np.concatenate([x, h], axis=-1)[..., None, :]
        return self.make.layer(senders, weights, biases, activation, part=part)

    def added(self, a: Ints, b: Ints, part: str) -> Ints:
        return self.make.layer(np.stack([a, b], axis=-1), part=part)

    def rnn_tanh(self, x: Ints, h: Ints) -> State:
        return (self.gate(0, "h", x, h, TANH),)

    def rnn_relu(self, x: Ints, h: Ints) -> State:
        return (self.gate(0, "h", x, h, RELU),)

    def lstm(self, x: Ints, h: Ints, c: Ints) -> State:
        make, kinds = self.make, (SIGMOID, SIGMOID, TANH, SIGMOID)
        i, f, g, o = (self.gate(n, "ifgo"[n], x, h, kinds[n]) for n in range(4))
        c = self.added(make.product(f, c, "kept"), make.product(i, g, "new"), "c")
        squashed = make.layer(c[..., None], ONE, ZERO, TANH, part="squashed")
        return make.product(o, squashed, "h"), c

    def gru(self, x: Ints, h: Ints) -> State:
        make, size = self.make, self.size
        r, z = self.gate(0, "r", x, h, SIGMOID), self.gate(1, "z", x, h, SIGMOID)
        weights, biases = _rows(self.w_hh, 2, size), _rows(self.b_hh, 2, size)
        reset = make.product(
            r, make.layer(h[..., None, :], weights, biases, LINEAR, part="past"), "reset"
        )
        senders = np.concatenate([np.repeat(x[..., None, :], size, -2), reset[..., None]], axis=-1)
        weights = _beside(_rows(self.w_ih, 2, size), Numbers.frozen(np.ones((size, 1))))
        n = make.layer(senders, weights, _rows(self.b_ih, 2, size), TANH, part="n")
        not_z = make.layer(z[..., None], Numbers.frozen(-1.0), ONE, part="open")
        return (self.added(make.product(not_z, n, "new"), make.product(z, h, "kept"), "h"),)


Step: TypeAlias = Callable[..., State]


class Recurrence(Operations):
    def _state(self, hx: Ints | Numbers | Sequence[Ints | Numbers]) -> list[Ints]:
        parts = [hx] if isinstance(hx, np.ndarray | Numbers) else hx
        return [
            self.blueprint.constants(each) if isinstance(each, Numbers) else each for each in parts
        ]

    def _cell(self, step: Step, input: Ints, hx: Ints, *weights: Numbers) -> Ints | State:
        state = step(Cell(self, *weights), *self._state(input), *self._state(hx))
        return state if len(state) > 1 else state[0]

    rnn_tanh_cell, rnn_relu_cell = (
        partialmethod(_cell, Cell.rnn_tanh),
        partialmethod(_cell, Cell.rnn_relu),
    )
    lstm_cell, gru_cell = partialmethod(_cell, Cell.lstm), partialmethod(_cell, Cell.gru)

    def _module(
        self,
        step: Step,
        input: Ints,
        hx: Ints,
        weights: Sequence[Numbers],
        has_biases: bool,
        layers: int,
        dropout: float,
        training: bool,
        bidirectional: bool,
        batch_first: bool,
    ) -> State:
        """It is given one step, and its delays stand for all the others."""
        each, start = 4 if has_biases is True else 2, self._state(hx)
        if bidirectional is not False or len(weights) != each * layers:
            raise Unsupported("that is bidirectional, or has a projection or packed sequences")
        if input.shape[:2] != (1, 1) or any((state != NOTHING).any() for state in start):
            raise Unsupported(
                "unless it starts from 0, and takes one step for each step of the input"
            )
        states = []
        for layer in range(layers):
            cell = Cell(self, *weights[layer * each : (layer + 1) * each])
            states.append(self._looped(step, cell, input, len(start)))
            input = states[-1][0]
        return input, *(np.concatenate(parts) for parts in zip(*states, strict=True))

    def _looped(self, step: Step, cell: Cell, input: Ints, parts: int) -> State:
        """The state has no neurons until the cell is made, so until then it has stand-ins."""
        drafts, far = self.blueprint.drafts, 2**40
        first, earlier = len(drafts), far + np.arange(parts * cell.size).reshape(parts, 1, 1, -1)
        state = step(cell, input, *earlier)
        neurons = np.ravel(state)
        for draft in drafts[first:]:
            stands_in = draft.senders >= far
            draft.senders[stands_in] = -neurons[draft.senders[stands_in] - far]
            draft.cell = None
        return state

    rnn_tanh, rnn_relu = (
        partialmethod(_module, Cell.rnn_tanh),
        partialmethod(_module, Cell.rnn_relu),
    )
    lstm, gru = partialmethod(_module, Cell.lstm), partialmethod(_module, Cell.gru)
