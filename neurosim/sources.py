"""A network named in text, as on the command line or in a Sphinx directive."""

import re
from collections.abc import Iterable
from typing import Any, cast

from neurosim.errors import InvalidValueError
from neurosim.model.plan import Part
from neurosim.network import Network, load

SIZES = re.compile(r"[0-9]{1,9}(-[0-9]{1,9})+")


def network_from(source: str, **settings: Any) -> Network:
    """Layer sizes such as "3-4-2", with the settings of `Network.layered`, or a saved file."""
    settings = {key: value for key, value in settings.items() if value is not None}
    if SIZES.fullmatch(source):
        settings.setdefault("seed", 0)
        return Network.layered(*map(int, source.split("-")), **settings)
    if settings:
        raise InvalidValueError(f"{next(iter(settings))} goes with layer sizes, not with {source}")
    return load(source)


def parts_from(names: Iterable[str]) -> list[Part]:
    """Neurons and connections, from names such as "Z1" and "X1->Z1"."""
    parts: list[Part] = []
    for name in names:
        ends = tuple(end.strip() for end in name.split("->"))
        parts.append(ends[0] if len(ends) == 1 else cast(Part, ends))  # the network checks it
    return parts


def path_from(text: str) -> list[str]:
    """The neurons of "X1->Z1->Y1"."""
    return [name.strip() for name in text.split("->") if name.strip()]
