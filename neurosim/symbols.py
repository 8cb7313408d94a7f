"""The symbol of each neuron and weight of a network under a notation. Pictures, solutions, tables
and the player all ask here, so they cannot disagree."""

from collections import Counter
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from neurosim.model.plan import Link, Links, Plan
from neurosim.model.wiring import LETTERS
from neurosim.notation import notation as notations
from neurosim.notation import reading
from neurosim.notation.notation import NotationLike, filled
from neurosim.notation.runs import INDEXED, Run, Runs, at_level, letters, merged, of_name, plain

OfNeuron: TypeAlias = Literal["signal", "net", "target", "delta", "delta_input"]
ROLES = ("input", "hidden", "output")
SLOPE = "f′"
WEIGHT_LETTERS = "VUWS"


class Symbols:
    """In an unrolled network, a neuron's copies all have the symbol of the one at its last step,
    followed by their own step in brackets."""

    def __init__(self, plan: Plan, notation: NotationLike = None) -> None:
        chosen = plan.notation if notation is None else notation
        self.plan = plan
        self.notation = notations.find(chosen)
        self.is_chosen = chosen is not None
        usual = "sender_first" if "hidden" in plan.roles else "receiver_first"
        self.weight_template: str = self.notation.weight or notations.PRESETS[usual]["weight"]
        self.names = [timeless(plan, i) for i in range(plan.size)]
        self._last = {self.names[i]: i for i in plan.declared}
        # The network that this one was unrolled from has a picture, which its symbols must match.
        self._origin = Symbols(plan.origin, chosen) if plan.origin else None
        self._known: dict[tuple[str, int], Runs] = {}
        self._known_blanks: dict[int, dict[str, Runs]] = {}

    def _last_copy(self, i: int) -> int:
        """The neuron itself, unless the network is unrolled."""
        return self._last[self.names[i]]

    # Neurons

    def name(self, i: int) -> Runs:
        """What a picture calls a neuron."""
        if self._origin:
            return self._origin.name(self._origin.plan.index[self.names[i]])
        i = self._last_copy(i)
        if label := self.plan.labels[i]:
            return reading.of_label(label)
        if self.notation.neuron and self._default_number(i):
            renamed = filled(self.notation.neuron, self._numbers(i) | {"letter": self.letter(i)})
            if letters(renamed) not in self._last:
                return renamed
        return of_name(self.names[i])

    def of(self, what: OfNeuron, i: int) -> Runs:
        """One of a neuron's quantities."""
        if self._origin:
            return (*self._origin.of(what, self._origin.plan.index[self.names[i]]), *self.when(i))
        key = what, self._last_copy(i)
        if key not in self._known:
            self._known[key] = self._quantity(*key)
        return (*self._known[key], *self.when(i))

    def marked(self, letter: str, i: int) -> Runs:
        """For any other quantity that a neuron has, such as its slope f′."""
        if self._origin:
            original = self._origin.plan.index[self.names[i]]
            return (*self._origin.marked(letter, original), *self.when(i))
        tag = at_level(self._blanks(self._last_copy(i))["name"], "sub")
        runs = (*of_name("f"), *plain("′")) if letter == SLOPE else of_name(letter)
        return (*runs, *tag, *self.when(i))

    def when(self, i: int) -> Runs:
        """Its step, if the network is unrolled."""
        return () if self.plan.steps[i] is None else plain(f"({self.plan.steps[i]})")

    def _quantity(self, what: OfNeuron, i: int) -> Runs:
        template: str = getattr(self.notation, what)
        blanks = self._blanks(i)
        if what == "signal" and self._has_maths(i):
            template = "<name>"
        elif what == "signal" and self.plan.roles[i] == "input":
            template = self.notation.input
        if template.startswith(("<name>", "<letter>")):  # it is the neuron's own letter
            blanks = blanks | self._as_a_variable(i)
        is_early = self.layer(i) < len(self.plan.layers)
        if self.notation.index == "<place>" and "<layer>" not in template and is_early:
            blanks = blanks | {"index": blanks["name"]}  # its place would be taken for another's
        return filled(template, blanks)

    def _as_a_variable(self, i: int) -> dict[str, Runs]:
        """A name that could be taken for a number, a sum or another quantity becomes the subscript
        of its role's letter: x_{petal length}."""
        name = self._blanks(i)["name"]
        if not self._has_maths(i) and (not letters(name).isidentifier() or self._is_taken(name)):
            name = (*self.letter(i), *at_level(name, "sub"))
        end = len(name)  # of the letter, where the last subscript starts
        while end > 1 and name[end - 1].level == "sub":
            end -= 1
        return {"name": name, "letter": name[:end], "index": name[end:]}

    def _has_maths(self, i: int) -> bool:
        label = self.plan.labels[i]
        return label is not None and reading.has_maths(label)

    def _is_taken(self, name: Runs) -> bool:
        """Whether another quantity could have this symbol."""
        others = (self.notation.target, self.notation.delta, self.notation.rate, self.notation.loss)
        if len(name) == 1:
            return name[0].text in others
        initials = {template[0] for template in (*others, self.weight_template)}
        return name[0].text in initials | set(WEIGHT_LETTERS)

    def _blanks(self, i: int) -> dict[str, Runs]:
        if i not in self._known_blanks:
            name = self.name(i)
            if self._default_number(i) and not self.plan.labels[i] and not self.notation.neuron:
                small = (*self.letter(i), *name[1:])  # the signal of Z1 is z1
                is_taken = letters(small) in self._last or self._default_number(i) in self._last
                name = name if is_taken else small
            blanks = self._numbers(i) | {"name": name, "letter": self.letter(i)}
            if not self._is_numbered(i):
                blanks |= dict.fromkeys(("number", "unit", "place"), name)
            self._known_blanks[i] = blanks | {"index": filled(self.notation.index, blanks)}
        return self._known_blanks[i]

    def letter(self, i: int) -> Runs:
        return (Run(self.notation.letters[ROLES.index(self.plan.roles[i])], italic=True),)

    def _default_number(self, i: int) -> str:
        """The 2 of Z2, if that is a hidden neuron. A name of the user's own has none."""
        match = INDEXED.fullmatch(self.names[i])
        if match is None:
            return ""
        letter, number = match.groups()
        is_default = letter == LETTERS[self.plan.roles[i]] and not number.startswith("0")
        return number if is_default else ""

    def _is_numbered(self, i: int) -> bool:
        """Whether a picture shows the number by which the notation would refer to it."""
        if self.notation.index == "<number>":
            return self.plan.roles[i] in self._numbered_roles
        return bool(self._default_number(i)) and not self.plan.labels[i]

    @cached_property
    def _numbered_roles(self) -> set[str]:
        """Those whose neurons are told apart by their numbers alone, as h1 and h2 are. Index 0 is
        the bias's."""
        counts = Counter((self.plan.roles[i], self._own_number(i)) for i in self._last.values())
        unclear = {role for (role, number), count in counts.items() if count > 1 or number == 0}
        return set(ROLES) - unclear

    def _own_number(self, i: int) -> int:
        """Or 0. An only neuron of its role is the first, whatever it is called."""
        label = self.plan.labels[i]
        runs = reading.of_label(label) if label else of_name(self.names[i])
        last = runs[-1]
        if last.level == "sub" and last.text.isascii() and last.text.isdecimal():
            return int(last.text)
        return 1 if self._role_counts[self.plan.roles[i]] == 1 else 0

    @cached_property
    def _role_counts(self) -> Counter[str]:
        return Counter(self.plan.roles[i] for i in self._last.values())

    def _numbers(self, i: int) -> dict[str, Runs]:
        numbers = {
            "number": self._own_number(i),
            "unit": self._units[self.names[i]],
            "place": self._places[self.names[i]],
            "layer": self.layer(i),
        }
        return {blank: plain(str(number)) for blank, number in numbers.items()}

    def layer(self, i: int) -> int:
        return int(self.plan.depths[self._last_copy(i)]) + 1

    @cached_property
    def _units(self) -> dict[str, int]:
        in_layers = sorted(self._last.values(), key=self.layer)
        return {self.names[i]: n for n, i in enumerate(in_layers, 1)}

    @cached_property
    def _places(self) -> dict[str, int]:
        counts: Counter[int] = Counter()
        places = {}
        for name, i in self._last.items():
            counts[self.layer(i)] += 1
            places[name] = counts[self.layer(i)]
        return places

    # Weights

    def weight(self, link: Link) -> Runs:
        """Of a weight or a bias. Tied ones share one."""
        if self._origin:
            return self._origin.weight(self._origin.plan.uses(link.parameter)[0])
        key = "weight", link.parameter
        if key not in self._known:
            self._known[key] = self._weight(link)
        return self._known[key]

    def as_index(self, link: Link) -> Runs:
        """For something that a weight has, such as its correction g."""
        return at_level(self.weight(link), "sub")

    def _weight(self, link: Link) -> Runs:
        plan = self.plan
        if label := plan.weight_labels.get(link.parameter):
            return reading.of_label(label)
        if plan.has_ties and (uses := plan.uses(link.parameter)):
            link = uses[0]
        template = self._template(link)
        receiver = self._blanks(self._last_copy(link.receiver))
        blanks = {"name": receiver["name"], "layer": receiver["layer"]} | self._ends(link)
        blanks["letter"] = (Run(self.weight_letter(link), italic=True),)
        if "<number>" in template:
            blanks["number"] = plain(str(self._weight_numbers[link.parameter]))
        elif plan.is_unrolled and self._first_of[self._pair(link)] != link.parameter:  # untied
            return merged((*filled(template, blanks), *self.when(link.receiver)))
        return filled(template, blanks)

    def _template(self, link: Link) -> str:
        if link.is_bias and self.notation.bias:
            return self.notation.bias
        if link.is_bias and self.notation.threshold:
            return "θ_{<name>}" if "hidden" in self.plan.roles else "θ_{<to>}"
        return self.weight_template

    def _ends(self, link: Link) -> dict[str, Runs]:
        """Their indices or, where those would not tell which neurons they are, their names."""
        receiver = self._last_copy(link.receiver)
        to = self._blanks(receiver)
        if link.is_bias:
            return {"from": plain("0"), "to": to["index"]}
        sender = self._last_copy(link.sender)
        which = "index" if self._indices_tell(sender, receiver) else "name"
        return {"from": self._blanks(sender)[which], "to": to[which]}

    def _indices_tell(self, sender: int, receiver: int) -> bool:
        if self.notation.index == "<place>":
            return self.layer(receiver) - self.layer(sender) == 1
        if self.notation.index == "<number>":
            numbered = self._is_numbered(sender) and self._is_numbered(receiver)
            return numbered and self.plan.roles[sender] != "output"
        return True

    def weight_letter(self, link: Link) -> str:
        """V runs from an input to a hidden neuron, U between hidden neurons, and W into an output.
        In a network with hidden neurons, S skips from an input to an output."""
        plan = self.plan
        source = "bias" if link.is_bias else plan.roles[self._last_copy(link.sender)]
        if source == "output":  # no textbook has a letter for this
            return "W"
        if plan.roles[link.receiver] == "output":
            return "S" if source == "input" and "hidden" in self._role_counts else "W"
        depths = plan.depths if plan.is_unrolled else plan.generations
        is_deep = depths[link.receiver] > 1
        return "U" if source == "hidden" or (source == "bias" and is_deep) else "V"

    def _pair(self, link: Link) -> tuple[str | None, str]:
        return None if link.is_bias else self.names[link.sender], self.names[link.receiver]

    @cached_property
    def first_uses(self) -> list[Link]:
        """Of each parameter, by receiver and then by sender. An input has no bias to count."""
        return list(first_of_each_parameter(self.plan.links[len(self.plan.inputs) :]))

    @cached_property
    def _first_of(self) -> dict[tuple[str | None, str], int]:
        """The first parameter between each two neurons."""
        return {self._pair(link): link.parameter for link in reversed(self.first_uses)}

    @cached_property
    def _weight_numbers(self) -> dict[int, int]:
        """Weights and biases are counted separately, unless they share a template."""
        counts: Counter[bool] = Counter()
        numbers = {}
        for link in self.first_uses:
            apart = link.is_bias and self.notation.bias is not None
            counts[apart] += 1
            numbers[link.parameter] = counts[apart]
        return numbers

    # Conventions

    def sign_of_weight(self, link: Link) -> int:
        """A threshold is minus the bias."""
        return -1 if link.is_bias and self.notation.threshold else 1

    def sign_of_delta(self, descends: bool) -> int:
        """With no loss there is no gradient, and the delta is t - y in every book."""
        return -1 if descends and self.notation.delta_is_gradient else 1


def timeless(plan: Plan, i: int) -> str:
    """A neuron's name without its step: h for h@2."""
    return plan.names[i].removesuffix(f"@{plan.steps[i]}") if plan.is_unrolled else plan.names[i]


def first_of_each_parameter(links: Links) -> Links:
    """In their order, but with only the first of those that are tied."""
    _, firsts = np.unique(links.parameters, return_index=True)
    return links[np.sort(firsts)]
