"""Tying: several connections, or several neurons' biases, share one parameter."""

from collections.abc import Sequence

from neurosim.errors import InvalidValueError, WiringError
from neurosim.model.atomic import to_the_end
from neurosim.model.neuron import Connection, Neuron
from neurosim.model.storage import Parameter
from neurosim.model.wiring import Wiring

Owner = Neuron | Connection


def parameter_of(part: Owner) -> Parameter:
    return part._bias if isinstance(part, Neuron) else part._weight


def _assign(wiring: Wiring, parameters: dict[Owner, Parameter]) -> None:
    def assign() -> None:
        wiring.note_rewiring()
        for part, parameter in parameters.items():
            if isinstance(part, Neuron):
                part._bias = parameter
            else:
                part._weight = parameter

    to_the_end(assign)


def _check_has_a_parameter(parts: Sequence[Owner]) -> None:
    for part in parts:
        if isinstance(part, Neuron) and part.role == "input":
            raise WiringError(f"{part.name} is an input: it has no bias to tie")


def tie(wiring: Wiring, parts: Sequence[Owner]) -> None:
    """All take the first one's parameter, and so does whatever they were already tied to."""
    if len(parts) < 2:
        raise InvalidValueError(
            "tie takes two or more connections, or two or more neurons, as in "
            "tie(('X1', 'Y1'), ('X2', 'Y2'))"
        )
    first, *others = parts
    _check_has_a_parameter(parts)
    for other in others:
        if type(other) is not type(first):
            raise WiringError(
                f"cannot tie a weight to a bias: {first!r} and {other!r} are of different kinds"
            )
    joining = {parameter_of(other) for other in others} - {parameter_of(first)}
    if not wiring.storage.shared.isdisjoint(joining):  # some that were not named may have these
        everyone: list[Owner] = [*wiring.neurons, *wiring.connections]
        others = [each for each in everyone if parameter_of(each) in joining]
    share(wiring, first, others)


def share(wiring: Wiring, first: Owner, others: Sequence[Owner]) -> None:
    """Give the first one's parameter to just these others, which must be of its kind."""
    kept = parameter_of(first)
    wiring.storage.shared.add(kept)
    _assign(wiring, dict.fromkeys(others, kept))


def untie(wiring: Wiring, parts: Sequence[Owner]) -> None:
    """Each gets a parameter of its own, with the same value and frozen flag."""
    _check_has_a_parameter(parts)
    own: dict[Owner, Parameter] = {}
    for part in parts:
        old = parameter_of(part)
        if old in wiring.storage.shared:
            own[part] = Parameter(wiring.storage, old.value, old.frozen)
    _assign(wiring, own)
