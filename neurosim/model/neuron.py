"""The two things that a network is made of, and what each does with a message.

`engines/messages.py` delivers the messages, in the order of the textbook's steps.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Literal, NoReturn, Protocol, TypeAlias, TypeVar, final

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError, StateError, WiringError
from neurosim.formulas import activations
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.combinations import DISTANCE, SUM, Combination
from neurosim.formulas.formula import Formula
from neurosim.model.coding import Coding
from neurosim.model.storage import Parameter
from neurosim.notation import reading

T = TypeVar("T")
Role: TypeAlias = Literal["input", "hidden", "output"]
Cell: TypeAlias = tuple[int, ...]  # a channel, then a place along one or two dimensions
LAST_PLACE = 10**6  # along any dimension of a grid
by_age = attrgetter("_serial")  # sorts neurons, or connections, in order of creation

# What a neuron shows before a pass has reached it. The arithmetic never meets this, so the
# attributes are declared as the floats that they become.
_UNKNOWN: float = None  # type: ignore[assignment]


class Home(Protocol):
    """What a neuron asks of the network that it is in."""

    def holds(self, neuron: Neuron) -> bool: ...
    def rename(self, neuron: Neuron, name: str) -> None: ...
    def note_rewiring(self) -> None: ...
    def derived(self, make: Callable[..., T]) -> T: ...


class Edge(Protocol):
    """What the graph keeps for a connection."""

    @property
    def owner(self) -> Connection: ...


@final
class Neuron:
    """Adds up the messages that reach it, and fires when the last one has arrived.

    After `forward` it holds its `net_input` and `output`, and after `backward` its `delta_input`
    and `delta`. Each is None until then.

    Attributes:
        net_input: The bias, plus the messages that have arrived.
        output: f(net_input), the signal that it sends on.
        earlier_output: Its output a step ago, which is what a delayed connection carries.
        own_delta: The part of an output's delta that comes from its own target.
        delta_input: The sum of the weighted deltas that have come back to it.
        delta: own_delta + delta_input * f'(net_input).
        waiting: During a pass, how many messages are still to come.
        terms: In a neuron that does not sum, the messages so far, by connection. Else None.
        shares: In such a neuron, each term's share in the net input. Its delta goes back by these.
    """

    __slots__ = (  # noqa: RUF023 (in the order of __init__)
        "_home",
        "_name",
        "_role",
        "_activation",
        "_combination",
        "_bias",
        "_coding",
        "_step",
        "_cell",
        "_label",
        "_layer",
        "_attributes",
        "_serial",
        "_rank",
        "_senders",
        "_receivers",
        "net_input",
        "output",
        "earlier_output",
        "own_delta",
        "delta_input",
        "delta",
        "waiting",
        "terms",
        "shares",
        "_ready",
    )

    def __init__(
        self,
        *,
        home: Home,
        name: str,
        role: Role,
        activation: Activation,
        combination: Combination,
        bias: Parameter,
        coding: Coding | None,
        step: int | None,
    ) -> None:
        # What it is
        self._home = home
        self._name = name
        self._role = role
        self._activation = activation
        self._combination = combination
        self._bias = bias
        self._coding = coding
        self._step = step
        self._cell: Cell | None = None
        self._label: str | None = None
        self._layer: int | None = None  # where it stood when it lost its last sender
        self._attributes: dict[str, object] | None = None  # the user's own, in the graph

        # Its place in the graph
        self._serial = bias.serial()
        self._rank: float = self._serial  # see ranks.py
        self._senders: Mapping[str, Edge] = {}  # these two become the graph's own adjacency
        self._receivers: Mapping[str, Edge] = {}

        # What it knows of the present pass
        self.net_input = _UNKNOWN
        self.output = _UNKNOWN
        self.earlier_output = 0.0
        self.own_delta = 0.0
        self.delta_input = _UNKNOWN
        self.delta = _UNKNOWN
        self.waiting = 0
        self.terms: dict[Connection, float] | None = None if combination is SUM else {}
        self.shares: dict[Connection, float]
        self._ready: list[Neuron]  # where it queues, once it has something to send

    # Forward

    def await_signals(self, ready: list[Neuron]) -> None:
        """A bias is a weight on a signal of 1, so the net input starts from it."""
        self.net_input = self._bias.value
        self._ready = ready
        self.output = self.delta_input = self.delta = _UNKNOWN
        self.waiting = len(self._senders)
        if self.terms:
            self.terms.clear()

    def take_input(self, x: float) -> None:
        """An input passes its value on as it is."""
        self.net_input = self.output = x
        self._ready.append(self)

    def receive_signal(self, signal: float) -> None:
        """Add a weighted signal to the net input, and fire if it was the last."""
        self.net_input += signal
        self.waiting -= 1
        if not self.waiting:
            self.fire()

    def receive_term(self, connection: Connection, term: float) -> None:
        """A neuron that does not sum keeps its messages, and combines them when it has them all."""
        assert self.terms is not None
        self.terms[connection] = term
        self.waiting -= 1
        if not self.waiting:
            connections = sorted(self.terms, key=by_age)
            terms = [self.terms[each] for each in connections]
            self.net_input += self._combination.joined(terms)
            self.shares = dict(zip(connections, self._combination.shares(terms), strict=True))
            self.fire()

    def fire(self) -> None:
        """y = f(net). Outputs that depend on each other wait, and `fire_together`."""
        f = self._activation.value
        if not f.is_joint:
            self.output = f.on_floats(self.net_input)
            self._ready.append(self)

    def remember_output(self) -> None:
        """Keep the output for the next step of time."""
        self.earlier_output = self.output

    # Backward

    def await_deltas(self, ready: list[Neuron]) -> None:
        """Begin a backward pass, in which each receiver will send back one message."""
        self.own_delta = self.delta_input = 0.0
        self.delta = _UNKNOWN
        self._ready = ready
        self.waiting = len(self._receivers)

    def take_target(self, t: float, formula: Formula) -> None:
        """An output's own delta: under the squared loss, the formula is (t - y) f'(net)."""
        self.own_delta = formula.on_floats(t, self.output, self.net_input, self.slope())

    def receive_delta(self, share: float) -> None:
        """Add up a weighted delta. With the last, the neuron knows its own."""
        self.delta_input += share
        self.waiting -= 1
        if not self.waiting:
            self.delta = self.own_delta + self.delta_input * self.slope()
            self._ready.append(self)

    def keep_own_delta(self) -> None:
        """Nothing will be sent back to this neuron."""
        self.delta = self.own_delta
        self.waiting = 0
        self._ready.append(self)

    def slope(self) -> float:
        """f'(net)."""
        slope: float = self._activation.own_slope.on_floats(self.net_input, self.output)
        return slope

    # What it is

    @property
    def name(self) -> str:
        """Its name, which is unique in the network. Setting it renames it, in the graph too."""
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._check_not_removed()
        self._home.rename(self, name)

    @property
    def label(self) -> str | None:
        r"""What pictures and solutions call it, in place of its name.

        It is text, with maths between dollars, such as "$\hat{y}$".
        """
        return self._label

    @label.setter
    def label(self, label: str | None) -> None:
        self._check_not_removed()
        checked = reading.checked(label, f"the label of {self._name}")
        self._home.note_rewiring()
        self._label = checked

    @property
    def role(self) -> Role:
        """One of "input", "hidden" and "output"."""
        return self._role

    @property
    def combine(self) -> str:
        """How it combines its messages, which is by "sum", "product", "max" or "distance"."""
        return self._combination.name

    @combine.setter
    def combine(self, _: str) -> None:
        raise WiringError(f"to change how {self._name} combines, remove it and add it again")

    @property
    def coding(self) -> Coding | None:
        """How an input or output stands for a column of the user's table, if it does."""
        return self._coding

    @property
    def step(self) -> int | None:
        """In an unrolled network, the step that it belongs to."""
        return self._step

    @property
    def cell(self) -> Cell | None:
        """Its place in a grid, as (channel, place) or (channel, row, column)."""
        return self._cell

    @cell.setter
    def cell(self, cell: Sequence[int] | None) -> None:
        self._check_not_removed()
        checked = None if cell is None else _checked_cell(cell, f"the cell of {self._name}")
        self._home.note_rewiring()
        self._cell = checked

    @property
    def _kept_layer(self) -> int | None:
        """It matters only for as long as the neuron has no senders."""
        return None if self._senders else self._layer

    @property
    def incoming(self) -> tuple[Connection, ...]:
        """The connections into it, in order of creation."""
        self._check_not_removed()
        return tuple(sorted((edge.owner for edge in self._senders.values()), key=by_age))

    @property
    def outgoing(self) -> tuple[Connection, ...]:
        """The connections out of it, in order of creation."""
        self._check_not_removed()
        return tuple(sorted((edge.owner for edge in self._receivers.values()), key=by_age))

    @property
    def activation(self) -> Activation:
        """The function f of its net input. It can be set to an `Activation`, or to a name."""
        return self._activation

    @activation.setter
    def activation(self, activation: ActivationLike) -> None:
        self._check_not_an_input("activation")
        found = activation_for(self._name, self._role, activation, self._combination)
        self._home.note_rewiring()
        self._activation = found

    @property
    def bias(self) -> float:
        """The weight on a signal of 1."""
        self._check_not_removed()
        return self._bias.value

    @bias.setter
    def bias(self, bias: float) -> None:
        self._check_not_an_input("bias")
        self._bias.value = checks.number(bias, f"the bias of {self._name}")

    @property
    def bias_frozen(self) -> bool:
        """Whether training leaves the bias alone."""
        self._check_not_removed()
        return self._bias.frozen

    @bias_frozen.setter
    def bias_frozen(self, frozen: bool) -> None:
        self._check_not_removed()
        if not checks.flag(frozen, "bias_frozen"):
            self._check_not_an_input("bias")
        self._bias.frozen = bool(frozen)

    def _check_not_removed(self) -> None:
        if not self._home.holds(self):
            raise _removed(f"the neuron {self._name}")

    def _check_not_an_input(self, what: str) -> None:
        self._check_not_removed()
        if self._role == "input":
            raise WiringError(f"{self._name} is an input: it has no {what} to set")

    def __reduce__(self) -> NoReturn:
        raise _inseparable(f"the neuron {self._name}")

    def __repr__(self) -> str:
        if not self._home.holds(self):
            return f"Neuron({self._name}, removed)"
        if self._role == "input":
            return f"Neuron({self._name}, input)"
        kind = self._role if self._combination is SUM else f"{self._role}, {self.combine}"
        return f"Neuron({self._name}, {kind}, {self._activation}, bias={self.bias:g})"


def fire_together(outputs: Sequence[Neuron]) -> None:
    """Outputs with a joint activation, such as softmax, share their net inputs and fire."""
    with np.errstate(all="ignore"):
        nets = np.array([neuron.net_input for neuron in outputs])
        signals = np.broadcast_to(outputs[0].activation.value.on_arrays(nets), nets.shape)
    for neuron, y in zip(outputs, signals.tolist(), strict=True):
        neuron.output = y


def take_targets_together(outputs: Sequence[Neuron], t: Sequence[float], formula: Formula) -> None:
    """Each of them bears on all the others' errors, so they find their own deltas together too."""
    y = np.array([neuron.output for neuron in outputs])
    nets = np.array([neuron.net_input for neuron in outputs])
    with np.errstate(all="ignore"):
        slope = 1.0  # a joint activation's slopes are already within the formula
        deltas = np.broadcast_to(formula.on_arrays(np.array(t), y, nets, slope), y.shape)
    for neuron, delta in zip(outputs, deltas.tolist(), strict=True):
        neuron.own_delta = delta


@final
class Connection:
    """Weights whatever it carries: a signal to its target, or a delta back to its source."""

    __slots__ = ("_attributes", "_delayed", "_label", "_serial", "_source", "_target", "_weight")

    def __init__(
        self, serial: int, source: Neuron, target: Neuron, weight: Parameter, delayed: bool
    ) -> None:
        self._serial = serial
        self._source = source
        self._target = target
        self._weight = weight
        self._delayed = delayed
        self._label: str | None = None
        self._attributes: dict[str, object] | None = None  # the user's own, in the graph

    def carry_signal(self) -> float:
        """Deliver weight * output to the target."""
        if self._target.terms is not None:
            return self._carry_term(self._source.output)
        weight = self._weight  # read in place, since `value` would cost a call for each message
        signal = weight.storage.values[weight.slot] * self._source.output
        self._target.receive_signal(signal)
        return signal

    def carry_earlier_signal(self) -> float:
        """A delayed connection delivers what its source emitted a step ago."""
        if self._target.terms is not None:
            return self._carry_term(self._source.earlier_output)
        signal = self._weight.value * self._source.earlier_output
        self._target.receive_signal(signal)
        return signal

    def carry_delta(self) -> float:
        """Deliver weight * delta to the source."""
        weight, target = self._weight, self._target
        if target.terms is None:
            share = weight.storage.values[weight.slot] * target.delta
        else:
            share = self._slope(target._combination.by_signal) * target.delta
        self._source.receive_delta(share)
        return share

    # Into a neuron that does not simply sum

    def _carry_term(self, x: float) -> float:
        term: float = self._target._combination.term.on_floats(self._weight.value, x)
        self._target.receive_term(self, term)
        return term

    def _slope(self, of_term: Formula) -> float:
        """Of the target's net input, by the chain rule."""
        slope: float = of_term.on_floats(self._weight.value, self._source.output)
        return self._target.shares[self] * slope

    def influence(self) -> float:
        """d(net)/d(weight). In a sum, it would just be the source's output."""
        return self._slope(self._target._combination.by_weight)

    # What it is

    @property
    def source(self) -> Neuron:
        """The neuron whose signal it carries."""
        return self._source

    @property
    def target(self) -> Neuron:
        """The neuron to which it carries that signal."""
        return self._target

    @property
    def delay(self) -> int:
        """1 if it takes a step of time, and else 0."""
        return int(self._delayed)

    @delay.setter
    def delay(self, _: int) -> None:
        raise WiringError(f"to change the delay of {self._arrow}, remove it and connect it again")

    @property
    def label(self) -> str | None:
        """The symbol of its weight, such as "$w_5$". Tied connections show the first of theirs."""
        return self._label

    @label.setter
    def label(self, label: str | None) -> None:
        self._check_not_removed()
        checked = reading.checked(label, f"the label of {self._arrow}")
        self._source._home.note_rewiring()
        self._label = checked

    @property
    def weight(self) -> float:
        """What it multiplies each message by."""
        self._check_not_removed()
        return self._weight.value

    @weight.setter
    def weight(self, weight: float) -> None:
        self._check_not_removed()
        self._weight.value = checks.number(weight, f"the weight of {self._arrow}")

    @property
    def frozen(self) -> bool:
        """Whether training leaves the weight alone."""
        self._check_not_removed()
        return self._weight.frozen

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._check_not_removed()
        self._weight.frozen = checks.flag(frozen, "frozen")

    @property
    def _arrow(self) -> str:
        return f"{self._source._name} -> {self._target._name}"

    def _is_removed(self) -> bool:
        edge = self._source._receivers.get(self._target._name)
        return edge is None or edge.owner is not self

    def _check_not_removed(self) -> None:
        if self._is_removed():
            raise _removed(f"the connection {self._arrow}")

    def __reduce__(self) -> NoReturn:
        raise _inseparable(f"the connection {self._arrow}")

    def __repr__(self) -> str:
        if self._is_removed():
            return f"Connection({self._arrow}, removed)"
        delay = ", delay=1" if self._delayed else ""
        frozen = ", frozen" if self.frozen else ""
        return f"Connection({self._arrow}, weight={self.weight:g}{delay}{frozen})"


def _checked_cell(cell: object, what: str) -> Cell:
    if not isinstance(cell, tuple | list) or len(cell) not in (2, 3):
        raise InvalidValueError(f"{what} must be (channel, place) or (channel, row, column)")
    return tuple(checks.whole(n, what, high=LAST_PLACE) for n in cell)


def _removed(what: str) -> StateError:
    return StateError(f"{what} was removed from its network, and can no longer be used")


def _inseparable(what: str) -> InvalidTypeError:
    return InvalidTypeError(
        f"{what} cannot be copied or pickled by itself: copy its network, and look it up by name"
    )


def activation_for(
    name: str, role: Role, activation: ActivationLike, combination: Combination
) -> Activation:
    """The activation as this neuron can have it. Among distances, the winner is the least."""
    found = activations.find(activation)
    if found.is_joint and role != "output":
        raise WiringError(f"{name} cannot be {found}: only outputs can (see output_activation)")
    if found.built_in and found == "winner":
        return activations.NEAREST if combination is DISTANCE else activations.WINNER
    return found
