"""A network named in text, as on the command line or in a Sphinx directive."""

import re
from collections.abc import Iterable
from typing import Any

from neurosim.errors import InvalidValueError
from neurosim.network import Network, load

SIZES = re.compile(r"[0-9]{1,9}(-[0-9]{1,9})+")


def network_from(source: str, **settings: Any) -> Network:
    """Layer sizes such as "3-4-2", with the settings of `Network.layered`, or a saved file."""
    settings = {key: value for key, value in settings.items() if value is not None}
    if SIZES.fullmatch(source):
        return Network.layered(*map(int, source.split("-")), **{"seed": 0, **settings})
    if settings:
        raise InvalidValueError(f"{next(iter(settings))} goes with layer sizes, not with {source}")
    return load(source)


def parts_from(names: Iterable[str]) -> list[Any]:
    """Neurons and connections, from names such as "Z1" and "X1->Z1"."""
    ends = [tuple(end.strip() for end in name.split("->")) for name in names]
    return [each if len(each) > 1 else each[0] for each in ends]


def path_from(text: str) -> list[str]:
    """The neurons of "X1->Z1->Y1"."""
    return [name.strip() for name in text.split("->") if name.strip()]
