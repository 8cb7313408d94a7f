"""What comes of one part of an assignment on one submission."""

from typing import Literal, NamedTuple


class Outcome(NamedTuple):
    """The process that runs the check writes this as JSON, and the marker reads it."""

    status: Literal["right", "wrong", "missing", "stopped"]
    text: str
    notes: tuple[str, ...] = ()  # on how the code was loaded
    picture: str = ""  # the failing network, as SVG
