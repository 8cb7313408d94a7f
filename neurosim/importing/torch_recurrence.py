"""PyTorch's recurrent cells. In a module the state comes back through delays. In a loop of the
model's own it is simply another signal. PyTorch's two biases of a gate become one."""

from collections.abc import Callable, Sequence
from functools import partialmethod
from typing import TypeAlias

import numpy as np

from neurosim.arrays import Ints
from neurosim.formulas import activations
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import SIGMOID
from neurosim.importing.blueprint import NOTHING, ONE, ZERO, Numbers
from neurosim.importing.torch_operations import Operations, Unsupported

TANH, RELU = activations.find("tanh"), activations.find("relu")
STAND_IN = 2**40  # signals from here up are past any neuron's number
State: TypeAlias = tuple[Ints, ...]


def _rows(numbers: Numbers | None, gate: int, size: int) -> Numbers:
    """PyTorch stacks the weights of all the gates in one matrix. These are one gate's."""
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
        self.make = operations
        self.size = w_hh.values.shape[1]
        self.w_ih, self.w_hh = w_ih, w_hh
        self.b_ih, self.b_hh = b_ih, b_hh

    def gate(self, n: int, part: str, x: Ints, h: Ints, activation: Activation) -> Ints:
        """The nth gate, which hears both x and h."""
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
        i = self.gate(0, "i", x, h, SIGMOID)
        f = self.gate(1, "f", x, h, SIGMOID)
        g = self.gate(2, "g", x, h, TANH)
        o = self.gate(3, "o", x, h, SIGMOID)
        kept = self.make.product(f, c, "kept")
        new = self.make.product(i, g, "new")
        c = self.added(kept, new, "c")
        squashed = self.make.layer(c[..., None], activation=TANH, part="squashed")
        return self.make.product(o, squashed, "h"), c

    def gru(self, x: Ints, h: Ints) -> State:
        make, size = self.make, self.size
        r = self.gate(0, "r", x, h, SIGMOID)
        z = self.gate(1, "z", x, h, SIGMOID)

        # The third gate hears h only through r: n = tanh(W x + b + r * past).
        weights, biases = _rows(self.w_hh, 2, size), _rows(self.b_hh, 2, size)
        past = make.layer(h[..., None, :], weights, biases, part="past")
        reset = make.product(r, past, "reset")
        x_for_each = np.repeat(x[..., None, :], size, axis=-2)
        senders = np.concatenate([x_for_each, reset[..., None]], axis=-1)
        weights = _beside(_rows(self.w_ih, 2, size), Numbers.frozen(np.ones((size, 1))))
        n = make.layer(senders, weights, _rows(self.b_ih, 2, size), TANH, part="n")

        not_z = make.layer(z[..., None], weights=Numbers.frozen(-1.0), biases=ONE, part="open")
        new = make.product(not_z, n, "new")
        kept = make.product(z, h, "kept")
        return (self.added(new, kept, "h"),)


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

    rnn_tanh_cell = partialmethod(_cell, Cell.rnn_tanh)
    rnn_relu_cell = partialmethod(_cell, Cell.rnn_relu)
    lstm_cell = partialmethod(_cell, Cell.lstm)
    gru_cell = partialmethod(_cell, Cell.gru)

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
        # For packed sequences PyTorch passes other arguments in these places, so they are tested
        # for being exactly True and False.
        per_layer = 4 if has_biases is True else 2
        start = self._state(hx)
        if bidirectional is not False or len(weights) != per_layer * layers:
            raise Unsupported("that is bidirectional, or has a projection or packed sequences")
        if input.shape[:2] != (1, 1) or any((state != NOTHING).any() for state in start):
            raise Unsupported(
                "unless it starts from 0, and takes one step for each step of the input"
            )
        states = []
        for layer in range(layers):
            cell = Cell(self, *weights[layer * per_layer : (layer + 1) * per_layer])
            states.append(self._looped(step, cell, input, len(start)))
            input = states[-1][0]
        return input, *(np.concatenate(parts) for parts in zip(*states, strict=True))

    def _looped(self, step: Step, cell: Cell, input: Ints, parts: int) -> State:
        """The state has no neurons until the cell is made, so until then it has stand-ins."""
        drafts = self.blueprint.drafts
        first = len(drafts)
        earlier = STAND_IN + np.arange(parts * cell.size).reshape(parts, 1, 1, -1)
        state = step(cell, input, *earlier)
        neurons = np.ravel(state)
        for draft in drafts[first:]:
            stands_in = draft.senders >= STAND_IN
            draft.senders[stands_in] = -neurons[draft.senders[stands_in] - STAND_IN]
            draft.cell = None
        return state

    rnn_tanh = partialmethod(_module, Cell.rnn_tanh)
    rnn_relu = partialmethod(_module, Cell.rnn_relu)
    lstm = partialmethod(_module, Cell.lstm)
    gru = partialmethod(_module, Cell.gru)
