"""Brings a description of an earlier format version up to the present one.

Nothing is checked here. What is damaged is passed on, for `rebuilding.py` to name.
"""

from neurosim.formulas.activation import RESERVED
from neurosim.formulas.data import Record

CODING = ("column", "center", "spread", "label")


def from_version_1(description: Record) -> Record:
    """Version 1 held a user's activation by name alone. A name that has since become a built-in's
    is still the user's own."""
    neurons = description.get("neurons")
    if not isinstance(neurons, list) or not all(isinstance(each, dict) for each in neurons):
        return description
    names = [each.get("activation") for each in neurons]
    own = {name: None for name in names if isinstance(name, str) and name not in RESERVED}
    return description | {"activations": own, "neurons": list(map(neuron_of_version_1, neurons))}


def neuron_of_version_1(old: Record) -> Record:
    """Its coding and its dead zone were entries of their own."""
    new = dict(old)
    if "column" in new:
        new["coding"] = {key: new.pop(key) for key in CODING if key in new}
    if new.get("activation") == "ternary_step" and "dead_zone" in new:
        new["activation"] = f"ternary_step({new.pop('dead_zone')})"
    return new
