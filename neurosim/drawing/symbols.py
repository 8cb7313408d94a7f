"""The textbooks' symbols for neurons and weights, shared by diagrams and worked solutions."""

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
        self.numbers: dict[int, int] = {}
        for role in ("input", "hidden", "output"):
            neurons = [i for i in plan.declared if plan.roles[i] == role]
            matches = [INDEXED.fullmatch(plan.names[i]) for i in neurons]
            numbers = [int(match[2]) for match in matches if match and int(match[2])]
            if len(set(numbers)) < len(neurons):  # the names do not number them, so count them
                numbers = list(range(1, len(neurons) + 1))
            self.numbers.update(zip(neurons, numbers, strict=True))

    def neuron(self, i: int) -> tuple[str, str]:
        """The letter and index of a neuron's signal, such as ("z", "2")."""
        return {"input": "x", "hidden": "z", "output": "y"}[self.plan.roles[i]], str(
            self.numbers[i]
        )

    def weight(self, link: Link) -> tuple[str, str]:
        """The letter and indices of a weight or bias, such as ("V", "12")."""
        plan, sender, receiver = self.plan, link.sender, link.receiver
        source = "bias" if link.is_bias else plan.roles[sender]
        indices = ["0" if link.is_bias else str(self.numbers[sender]), str(self.numbers[receiver])]
        if source == "output":  # no textbook has a letter for this
            letter, indices = "W", ["".join(self.neuron(i)) for i in (sender, receiver)]
        elif plan.roles[receiver] == "output":
            letter = "S" if source == "input" and self.layered else "W"
        else:
            later = source == "bias" and plan.generations[receiver] > 1
            letter = "U" if source == "hidden" or later else "V"
        comma = "," if max(map(len, indices)) > 1 else ""
        return letter, comma.join(indices if self.sender_first else indices[::-1])
