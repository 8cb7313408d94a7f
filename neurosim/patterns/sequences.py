"""In a network with delays, a pattern is a sequence: a row for each step."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim import checks
from neurosim.arrays import Floats, Ints, ints
from neurosim.errors import InvalidValueError
from neurosim.patterns.coder import Coder

SHAPES = "a sequence has shape (steps, inputs), and several are a list or array of those"


class Sequences(NamedTuple):
    rows: Floats  # the steps of all the sequences, one after another
    starts: Ints  # where each sequence starts, and lastly where they all end
    is_one: bool  # it was given alone, and not in a list

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def are_equally_long(self) -> bool:
        lengths = self.lengths
        return bool((lengths == lengths[0]).all())


def _depth(data: Any) -> int:
    """How many indices it takes to reach a value, judged by the first."""
    is_ragged = isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 1
    if isinstance(data, list | tuple | range) or is_ragged:
        return 1 + _depth(next(iter(data), None))
    if isinstance(data, Mapping):
        return 1 + _depth(next(iter(data.values()), None))
    return int(getattr(data, "ndim", 0))


def are_several(data: object) -> bool:
    return _depth(data) > 2


def _steps(coder: Coder, data: Any, which: str) -> Floats:
    if _depth(data) and not len(data):
        raise InvalidValueError(f"{which} has no {coder.what}s: it needs at least one step")
    try:
        return coder.encode(data, table=True)[0]
    except InvalidValueError as error:
        raise InvalidValueError(f"in {which}, {error}") from None


def _all_at_once(coder: Coder, data: object, shape: tuple[int, ...]) -> Floats | None:
    """The quick way, for an array of this shape and then the columns. What is wrong with it is
    named by the slow way."""
    if type(data) is np.ndarray and data.shape == (*shape, len(coder.columns)) and data.size:
        with suppress(InvalidValueError):
            return coder.encode(data.reshape(-1, data.shape[-1]))[0]
    return None


def read_inputs(coder: Coder, data: Any) -> Sequences:
    """One sequence, or several."""
    depth = _depth(data)
    is_flat_for_several_inputs = depth < 2 and len(coder.columns) != 1 and np.size(data) > 0
    if depth > 3 or depth == 0 or is_flat_for_several_inputs:
        raise InvalidValueError(f"the network has delays, so {SHAPES}; forward takes a single step")
    if depth < 3:
        try:
            rows = _steps(coder, data, "the sequence")
        except InvalidValueError as error:
            raise InvalidValueError(f"{error}; {SHAPES}") from None
        return Sequences(rows, ints([0, len(rows)]), is_one=True)
    if not len(data):
        raise InvalidValueError("there are 0 sequences: give one or more")
    if isinstance(data, np.ndarray):
        whole = _all_at_once(coder, data, data.shape[:2])
        if whole is not None:
            return Sequences(whole, np.arange(len(data) + 1) * data.shape[1], is_one=False)
    each = [_steps(coder, one, f"sequence {n}") for n, one in enumerate(data)]
    return Sequences(np.concatenate(each), np.cumsum([0, *map(len, each)]), is_one=False)


def read_targets(coder: Coder, data: Any, inputs: Sequences) -> tuple[Floats, Ints]:
    """The rows of targets, and the step that each is for, among those of all the sequences."""
    lengths = inputs.lengths
    ends = inputs.starts[1:]
    if inputs.is_one:
        given = [data]
    else:
        at_the_ends = _all_at_once(coder, data, (len(lengths),))
        if at_the_ends is not None:
            return at_the_ends, ends - 1
        at_every_step = _all_at_once(coder, data, (len(lengths), lengths[0]))
        if at_every_step is not None and inputs.are_equally_long:
            return at_every_step, np.arange(len(at_every_step))
        given = data.to_numpy() if hasattr(data, "to_numpy") else data
    if not _depth(given) or len(given) != len(lengths):
        raise InvalidValueError(
            f"there are {checks.count(len(lengths), 'sequence')} of inputs: give targets for each"
        )
    rows, steps = [], []
    for n, (one, length, end) in enumerate(zip(given, lengths, ends, strict=True)):
        which = "the sequence" if inputs.is_one else f"sequence {n}"
        targets = _steps(coder, one, which)
        if len(targets) not in (1, length):
            raise InvalidValueError(
                f"{which} has {checks.count(length, 'step')}, but {len(targets):,} rows of "
                "targets: give a row for each step, or one for the last"
            )
        rows.append(targets)
        steps.append(np.arange(end - len(targets), end))
    return np.concatenate(rows), np.concatenate(steps)


def as_given(answers: NDArray[Any], inputs: Sequences) -> NDArray[Any] | list[NDArray[Any]]:
    """A row of answers for each step: as one array if the sequences are equally long, and else as a
    list with an array for each."""
    if inputs.is_one:
        return answers
    if inputs.are_equally_long:
        return answers.reshape(len(inputs.lengths), -1, answers.shape[1])
    return np.split(answers, inputs.starts[1:-1])
