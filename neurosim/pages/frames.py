"""The moments of a step, for the player: what is said, and what happens."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from neurosim.drawing.text import number
from neurosim.explain.lines import Line
from neurosim.explain.outline import weights_backwards
from neurosim.explain.terms import Quantity, Sum
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.model.coding import Scale
from neurosim.model.plan import Link
from neurosim.notation.writing import written


@dataclass
class Frame:
    """
    Attributes:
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
        self.working, self.of = working, working.of
        self.step, self.plan = working.step, working.plan

    def phases(self) -> dict[str, list[Frame]]:
        found = {"Forward": self._forward(), "Backward": self._backward(), "Update": self._update()}
        return {name: frames for name, each in found.items() if (frames := list(each))}

    def _number(self, value: float | Quantity) -> str:
        """A whole number has no decimals, and a perceptron's 0.3 - 0.1 - 0.2 is 0, as on paper."""
        value = float(value.value) if isinstance(value, Quantity) else value
        value = round(value, 12) if self.of.on_paper else value
        return number(value, 0 if value == round(value) else self.of.sheet.digits, figures=3)

    def _name(self, i: int) -> str:
        name, step = written(self.of.symbols.name(i), "text"), self.plan.steps[i]
        if not self.plan.is_unrolled:
            return name
        return f"{name} ({self.plan.copy_word} {step})" if step else f"{name} (at the start)"

    def _fire(self, i: int, say: str, lines: list[Line]) -> Frame:
        output = self._number(self.of.signal(i))
        return Frame(f"{say} {output}.", lines, neuron=i, note=f"out {output}")

    def _forward(self) -> Iterator[Frame]:
        plan, working = self.plan, self.working
        for i in plan.inputs:
            say = f"{self._name(i)} {'is' if plan.steps[i] == 0 else 'takes the input'}"
            if plan.names[i] in self.step.gaps:
                say = f"{self._name(i)} has a gap, and takes"
            if isinstance(scale := plan.codings[i], Scale) and scale.changes_values:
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
        plan, of = self.plan, self.of
        messages = [each for each in self.step.messages if (each.kind == "signal") == forward]
        waiting = Counter(message.target for message in messages)
        heard: dict[int, list[float]] = defaultdict(list)
        for _, source, target, value in messages:
            sender, i = plan.index[source], plan.index[target]
            heard[i].append(value if forward else of.delta_sign * value)
            waiting[target] -= 1
            if forward:
                so_far = self.step.before.value(plan.biases[i]) + plan.combinations[i].joined(
                    heard[i]
                )
                link, lines, part = (
                    plan.between(sender, i),
                    self.working.net_input(i),
                    of.signal(sender),
                )
            else:
                so_far = sum(heard[i])
                link, lines, part = (
                    plan.between(i, sender),
                    self.working.arriving(i),
                    of.delta(sender),
                )
            sent = self._number(heard[i][-1])
            say = (
                f"{self._name(sender)} sends {sent} {'' if forward else 'back '}to {self._name(i)}"
            )
            say += f", which waits for {waiting[target]} more." if waiting[target] else "."
            note = f"{'net' if forward else 'sum'} {self._number(lines[-1].subject)}"
            note = f"so far {self._number(so_far)}" if waiting[target] else note
            yield (
                Frame(say, lines, _term(lines[-1], part), i, note, link, sent),
                i,
                not waiting[target],
            )

    def _delta(self, i: int, say: str) -> Frame:
        delta, lines = self._number(self.of.delta(i)), self.working.deltas(i)
        return Frame(
            f"{self._name(i)} {say}: its delta is {delta}.", lines, neuron=i, note=f"δ {delta}"
        )

    def _backward(self) -> Iterator[Frame]:
        plan, sends = self.plan, self.step.learning.backpropagates
        if lines := self.working.losses():
            what = "The squared error" if self.step.loss is None else "The loss"
            yield Frame(f"{what} is {self._number(lines[-1].subject)}.", lines)
        if not self.step.learning.gives_a_delta_to("output"):
            return
        for i in plan.computing:
            if self.of.has_target(i) and not (sends and plan.fan_out[i]):
                target = self.step.target.get(plan.names[i])
                is_scaled = isinstance(scale := plan.codings[i], Scale) and scale.changes_values
                why = "is part of f" if target is None else f"has the target {self._number(target)}"
                yield self._delta(i, why + (", once that is scaled" if is_scaled else ""))
            elif sends and not plan.fan_out[i]:
                yield self._delta(i, "feeds nothing")
        for frame, i, is_complete in self._messages(forward=False):
            yield frame
            if is_complete:
                yield self._delta(i, "has heard from all that it feeds")

    def _update(self) -> Iterator[Frame]:
        of, updating = self.of, Updating(self.working)
        if self.step.learning.only_measures:
            return
        for link in weights_backwards(self.plan):
            what, old = self._weight_name(link), self._number(of.weight(link))
            if self.step.before.is_frozen(link) and not (link.is_bias and of.is_absent(link)):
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
        sender, receiver = (
            written(self.of.symbols.name(i), "text") for i in (max(link.sender, 0), link.receiver)
        )
        shared = "shared " if self.step.own_plan.use_counts[link.parameter] > 1 else ""
        if link.is_bias:
            return (
                f"The {shared}{'threshold' if self.of.notation.threshold else 'bias'} of {receiver}"
            )
        return f"The {shared}weight from {sender} to {receiver}"


def _term(line: Line, part: Quantity) -> int:
    """Which of the line's terms holds this quantity. A line that is no sum is one term."""
    terms = line.formula.operands if isinstance(line.formula, Sum) else ()
    return next((n for n, term in enumerate(terms) if part in term.quantities()), 0)
