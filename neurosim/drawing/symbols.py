"""The textbooks' symbols for neurons and weights, shared by diagrams and worked solutions."""

from functools import cached_property

import numpy as np

from neurosim import checks
from neurosim.drawing.text import INDEXED
from neurosim.model.plan import Link, Plan

NOTATIONS = (None, "sender_first", "receiver_first")


class Symbols:
    """V runs from an input to a hidden neuron, U between hidden neurons, and W into an output.
    In a network with hidden neurons, S skips from an input to an output. Index 0 is the bias.
    """

    def __init__(self, plan: Plan, notation: str | None) -> None:
        self.plan, self.layered = plan, "hidden" in plan.roles
        checks.choice(notation, "notation", NOTATIONS)
        self.sender_first = notation == "sender_first" if notation else self.layered

        # In an unrolled network, a neuron's copies all have the symbol of the one at its last step.
        self.names = [timeless(plan, i) for i in range(plan.size)]
        last = {self.names[i]: i for i in plan.declared}
        self.roles = [plan.roles[last[name]] for name in self.names]
        self.numbers: dict[str, int] = {}
        for role in ("input", "hidden", "output"):
            names = [name for name, i in last.items() if plan.roles[i] == role]
            matches = [INDEXED.fullmatch(name) for name in names]
            numbers = [int(match[2]) for match in matches if match and int(match[2])]
            if len(set(numbers)) < len(names):  # the names do not number them, so count them
                numbers = list(range(1, len(names) + 1))
            self.numbers.update(zip(names, numbers, strict=True))

    def neuron(self, i: int) -> tuple[str, str]:
        """The letter and index of a neuron's signal, such as ("z", "2")."""
        letter = {"input": "x", "hidden": "z", "output": "y"}[self.roles[i]]
        return letter, str(self.numbers[self.names[i]])

    def when(self, i: int) -> str:
        """Its step, if the network is unrolled."""
        return "" if self.plan.steps[i] is None else str(self.plan.steps[i])

    def weight(self, link: Link) -> tuple[str, str]:
        """The letter and indices of a weight or bias, such as ("V", "12"). Tied ones share one."""
        plan = self.plan
        if plan.has_ties and (uses := plan.uses(link.parameter)):
            link = uses[0]
        letter, index = self._by_its_ends(link)
        if plan.is_unrolled and self._first_of[letter, index] != link.parameter:  # it was untied
            index += f",{self.when(link.receiver)}"
        return letter, index

    @cached_property
    def _first_of(self) -> dict[tuple[str, str], int]:
        """The first parameter to have each symbol."""
        plan, first = self.plan, dict[tuple[str, str], int]()
        for place in np.sort(np.unique(plan.links.parameters, return_index=True)[1]).tolist():
            link = next(iter(plan.uses(plan.links[place].parameter)), plan.links[place])
            if plan.roles[link.receiver] != "input":  # whose bias is not used
                first.setdefault(self._by_its_ends(link), link.parameter)
        return first

    def _by_its_ends(self, link: Link) -> tuple[str, str]:
        plan, sender, receiver = self.plan, link.sender, link.receiver
        source = "bias" if link.is_bias else self.roles[sender]
        indices = ["0" if link.is_bias else self.neuron(sender)[1], self.neuron(receiver)[1]]
        if source == "output":  # no textbook has a letter for this
            letter, indices = "W", ["".join(self.neuron(i)) for i in (sender, receiver)]
        elif self.roles[receiver] == "output":
            letter = "S" if source == "input" and self.layered else "W"
        else:
            depth = plan.depths[receiver] if plan.is_unrolled else plan.generations[receiver]
            letter = "U" if source == "hidden" or (source == "bias" and depth > 1) else "V"
        comma = "," if max(map(len, indices)) > 1 else ""
        return letter, comma.join(indices if self.sender_first else indices[::-1])


def timeless(plan: Plan, i: int) -> str:
    """A neuron's name without its step: h for h@2."""
    return plan.names[i].removesuffix(f"@{plan.steps[i]}") if plan.is_unrolled else plan.names[i]
