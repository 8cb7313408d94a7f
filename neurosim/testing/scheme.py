"""A teacher's checks and their marks, for `neurosim mark`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from neurosim import checks


@dataclass(frozen=True)
class Part:
    """One part of an assignment, as `worth` makes it."""

    marks: float
    check: Callable[[Any], object]


def worth(marks: float) -> Callable[[Callable[[Any], object]], Part]:
    """Marks a function as one part of an assignment. It is given the student's code, as an object
    with that code's names, and earns these marks unless it raises an error.

    >>> from neurosim.testing import check_forward
    >>> @worth(4)
    ... def forward(student):
    ...     check_forward(student.forward, layers=2)
    """
    value = checks.number(marks, "a part's marks, as in @worth(4),", low=0)
    return lambda check: Part(value, check)
