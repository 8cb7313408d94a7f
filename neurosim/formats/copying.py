"""What copy, deepcopy and pickle pass on: a flat description, since linked objects would overflow
the stack, with those of the user's objects that it only names."""

import copy
import sys
from typing import NamedTuple

from neurosim.formats.describing import describe, own_activations
from neurosim.formats.rebuilding import rebuild
from neurosim.formulas.activation import Activation
from neurosim.formulas.data import Record
from neurosim.formulas.rule import Rule
from neurosim.model.wiring import Wiring


class Packed(NamedTuple):
    description: Record
    activations: list[Activation]
    rule: Rule | None


def pack(wiring: Wiring) -> Packed:
    """A rule whose class pickle could not find again goes by name, as in a saved file."""
    rule = wiring.storage.rule
    module = sys.modules.get(type(rule).__module__)
    if getattr(module, type(rule).__qualname__, None) is not type(rule):
        rule = None
    return Packed(describe(wiring, keep=dict), own_activations(wiring), rule)


def copy_of(wiring: Wiring) -> Wiring:
    description = describe(wiring, keep=copy.deepcopy)
    return rebuild(description, own_activations(wiring), wiring.storage.rule)
