"""The moments of a step, for the player: what is said, and what happens."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from neurosim.drawing.text import number
from neurosim.explain.lines import Line
from neurosim.explain.outline import weights_backwards
from neurosim.explain.quantities import PAPER_PLACES
from neurosim.explain.terms import Quantity, Sum
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.model.coding import Scale
from neurosim.model.plan import Link
from neurosim.notation.writing import written


@dataclass
class Frame:
    """One moment.

    Attributes:
        say: What is happening, in a sentence.
        lines: The working that matches. The last is the one that is spoken of.
        term: Which term of that line's sum the message is.
        neuron: The one that hears a message, or works something out. It then holds `note`.
        link: That which carries the `message`, or whose weight is spoken of.
        changes: Whether that weight now takes its new value.
    """

    say: str
    lines: list[Line] = field(default_factory=list)
    term: int | None = None
    neuron: int | None = None
    note: str = ""
    link: Link | None = None
    message: str = ""
    changes: bool = False


class Frames:
    def __init__(self, working: Working) -> None:
        self.working = working
        self.of = working.of
        self.step = working.step
        self.plan = working.plan

    def phases(self) -> dict[str, list[Frame]]:
        found = {"Forward": self._forward(), "Backward": self._backward(), "Update": self._update()}
        return {name: frames for name, each in found.items() if (frames := list(each))}

    def _number(self, value: float | Quantity) -> str:
        """A whole number has no decimals, and a perceptron's 0.3 - 0.1 - 0.2 is 0, as on paper."""
        value = float(value.value) if isinstance(value, Quantity) else value
        value = round(value, PAPER_PLACES) if self.of.on_paper else value
        return number(value, 0 if value == round(value) else self.of.sheet.digits, figures=3)

    def _own_name(self, i: int) -> str:
        return written(self.of.symbols.name(i), "text")

    def _name(self, i: int) -> str:
        """With its step, if the network is unrolled."""
        name = self._own_name(i)
        if not self.plan.is_unrolled:
            return name
        step = self.plan.steps[i]
        return f"{name} ({self.plan.copy_word} {step})" if step else f"{name} (at the start)"

    def _scale(self, i: int) -> Scale | None:
        coding = self.plan.codings[i]
        return coding if isinstance(coding, Scale) and coding.changes_values else None

    def _fire(self, i: int, say: str, lines: list[Line]) -> Frame:
        output = self._number(self.of.signal(i))
        return Frame(f"{say} {output}.", lines, neuron=i, note=f"out {output}")

    def _forward(self) -> Iterator[Frame]:
        plan, working = self.plan, self.working
        for i in plan.inputs:
            say = f"{self._name(i)} {'is' if plan.steps[i] == 0 else 'takes the input'}"
            if plan.names[i] in self.step.gaps:
                say = f"{self._name(i)} has a gap, and takes"
            if scale := self._scale(i):
                value = self.step.output[plan.names[i]] * scale.spread + scale.center
                say += f" {round(value, 10):.10g}, which is scaled to"
            yield self._fire(i, say, working.given(i))
        together = plan.outputs if plan.joint else []
        for i in plan.computing:
            if not plan.incoming(i) and i not in together:
                lines = working.net_input(i) + working.activation(i)
                yield self._fire(i, f"{self._name(i)} has only its bias, and gives", lines)
        for frame, i, is_complete in self._messages(forward=True):
            yield frame
            if is_complete and i not in together:
                say = f"{self._name(i)} has all its signals, and gives"
                yield self._fire(i, say, working.activation(i))
        for i in together:
            lines = working.shared_by_activations(i) + working.activation(i)
            say = f"With all the net inputs known, {plan.activations[i]} gives {self._name(i)}"
            yield self._fire(i, say, lines)

    def _messages(self, forward: bool) -> Iterator[tuple[Frame, int, bool]]:
        """A frame for each message, with its receiver and whether that has now heard them all."""
        messages = [each for each in self.step.messages if (each.kind == "signal") == forward]
        waiting = Counter(message.target for message in messages)
        heard: dict[int, list[float]] = defaultdict(list)
        for message in messages:
            sender, i = self.plan.index[message.source], self.plan.index[message.target]
            waiting[message.target] -= 1
            if forward:
                heard[i].append(message.value)
                frame = self._signal(sender, i, heard[i], waiting[message.target])
            else:
                heard[i].append(self.of.delta_sign * message.value)
                frame = self._share(sender, i, heard[i], waiting[message.target])
            yield frame, i, not waiting[message.target]

    def _signal(self, sender: int, i: int, heard: list[float], waiting: int) -> Frame:
        """The last that neuron i has heard, on the way forward."""
        lines = self.working.net_input(i)
        if waiting:
            bias = self.step.before.value(self.plan.biases[i])
            note = f"so far {self._number(bias + self.plan.combinations[i].joined(heard))}"
        else:
            note = f"net {self._number(lines[-1].subject)}"
        sent = self._number(heard[-1])
        return Frame(
            say=f"{self._name(sender)} sends {sent} to {self._name(i)}{_ending(waiting)}",
            lines=lines,
            term=_term(lines[-1], self.of.signal(sender)),
            neuron=i,
            note=note,
            link=self.plan.between(sender, i),
            message=sent,
        )

    def _share(self, sender: int, i: int, heard: list[float], waiting: int) -> Frame:
        """The same, on the way back."""
        lines = self.working.arriving(i)
        if waiting:
            note = f"so far {self._number(sum(heard))}"
        else:
            note = f"sum {self._number(lines[-1].subject)}"
        sent = self._number(heard[-1])
        return Frame(
            say=f"{self._name(sender)} sends {sent} back to {self._name(i)}{_ending(waiting)}",
            lines=lines,
            term=_term(lines[-1], self.of.delta(sender)),
            neuron=i,
            note=note,
            link=self.plan.between(i, sender),
            message=sent,
        )

    def _delta(self, i: int, why: str) -> Frame:
        delta = self._number(self.of.delta(i))
        say = f"{self._name(i)} {why}: its delta is {delta}."
        return Frame(say, self.working.deltas(i), neuron=i, note=f"δ {delta}")

    def _backward(self) -> Iterator[Frame]:
        plan = self.plan
        sends = self.step.learning.backpropagates
        if lines := self.working.losses():
            what = "The squared error" if self.step.loss is None else "The loss"
            yield Frame(f"{what} is {self._number(lines[-1].subject)}.", lines)
        if not self.step.learning.gives_a_delta_to("output"):
            return
        for i in plan.computing:
            if self.of.has_target(i) and not (sends and plan.fan_out[i]):
                target = self.step.target.get(plan.names[i])
                why = "is part of f" if target is None else f"has the target {self._number(target)}"
                if self._scale(i):
                    why += ", once that is scaled"
                yield self._delta(i, why)
            elif sends and not plan.fan_out[i]:
                yield self._delta(i, "feeds nothing")
        for frame, i, is_complete in self._messages(forward=False):
            yield frame
            if is_complete:
                yield self._delta(i, "has heard from all that it feeds")

    def _update(self) -> Iterator[Frame]:
        of = self.of
        updating = Updating(self.working)
        if self.step.learning.only_measures:
            return
        for link in weights_backwards(self.plan):
            what = self._weight_name(link)
            old = self._number(of.weight(link))
            if self.step.before.is_frozen(link) and not of.step.before.is_absent(link):
                lines = self.working.enter(Line(of.weight(link), remark="frozen"))
                yield Frame(f"{what} is frozen, and stays at {old}.", lines, link=link)
            elif updating.learns(link):
                change, new = self._number(of.change(link)), self._number(of.new_weight(link))
                if of.change(link).value:
                    say = f"changes by {change}, to {new}"
                elif self.step.error == 0:
                    say = f"stays at {old}: the answer was right"
                else:
                    say = f"stays at {old}"
                lines = updating.change(link) + updating.update(link)
                yield Frame(f"{what} {say}.", lines, link=link, changes=True)

    def _weight_name(self, link: Link) -> str:
        receiver = self._own_name(link.receiver)
        shared = "shared " if self.step.own_plan.use_counts[link.parameter] > 1 else ""
        if link.is_bias:
            word = "threshold" if self.of.notation.threshold else "bias"
            return f"The {shared}{word} of {receiver}"
        return f"The {shared}weight from {self._own_name(link.sender)} to {receiver}"


def _ending(waiting: int) -> str:
    return f", which waits for {waiting} more." if waiting else "."


def _term(line: Line, part: Quantity) -> int:
    """Which of the line's terms holds this quantity. A line that is no sum is one term."""
    terms = line.formula.operands if isinstance(line.formula, Sum) else ()
    return next((n for n, term in enumerate(terms) if part in term.quantities()), 0)
