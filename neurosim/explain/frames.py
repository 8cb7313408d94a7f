"""The moments of a step, for the player. Every number that the page shows is worked out here."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from neurosim.drawing.parts import edge_id, label_id, node_id
from neurosim.drawing.selection import LEGIBLE
from neurosim.drawing.text import number
from neurosim.explain.as_html import key_of
from neurosim.explain.lines import Line
from neurosim.explain.outline import weights_backwards
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working

Frame = dict[str, Any]


class Frames:
    """A frame has words to `say`, the `lines` of working that match, and what happens to the
    diagram: the `edge` in use and the `value` on it, the neurons that are `waiting` or `firing`,
    and the `badges` and `weights` that change from this frame on.
    """

    def __init__(self, working: Working, digits: int) -> None:
        self.working, self.step, self.plan, self.digits = (
            working,
            working.step,
            working.plan,
            digits,
        )

    def __iter__(self) -> Iterator[Frame]:
        yield self._frame("Press play, or step through with the arrow keys.", [])
        yield from self._forward()
        yield from self._backward()
        if not self.step.learning.only_measures:
            yield from self._update()

    def _number(self, value: float) -> str:
        return number(value, self.digits, figures=3)

    def _frame(self, say: str, lines: list[Line], **events: Any) -> Frame:
        keys = [key_of(line) for line in lines if line.subject.key[0] != "aside"]
        return {"say": say, "lines": keys, **events}

    def _badge(self, neuron: int, what: str, value: float) -> dict[str, str]:
        return {node_id(neuron): f"{what} {self._number(value)}"}

    def _fire(self, i: int, say: str, lines: list[Line]) -> Frame:
        output = self.step.output[self.plan.names[i]]
        say = f"{say} {self._number(output)}."
        return self._frame(say, lines, firing=node_id(i), badges=self._badge(i, "out", output))

    def _forward(self) -> Iterator[Frame]:
        plan, working = self.plan, self.working
        for i in plan.inputs:
            yield self._fire(i, f"{plan.names[i]} takes the input", working.given(i))
        together = plan.outputs if plan.joint else []
        for i in plan.computing:
            if not plan.incoming(i) and i not in together:
                lines = working.net_input(i) + working.activation(i)
                yield self._fire(i, f"{plan.names[i]} has only its bias, and fires", lines)
        for frame, i, complete in self._messages("signal", "net"):
            yield frame
            if complete and i not in together:
                say = f"{plan.names[i]} has all its signals, and fires"
                yield self._fire(i, say, working.activation(i))
        for i in together:
            lines = working.shared_by_activations(i) + working.activation(i)
            say = f"With all the net inputs known, {plan.activations[i]} gives {plan.names[i]}"
            yield self._fire(i, say, lines)

    def _messages(self, kind: str, what: str) -> Iterator[tuple[Frame, int, bool]]:
        """A frame for each message, with its receiver and whether that has now heard them all."""
        messages = [message for message in self.step.messages if message.kind == kind]
        waiting, forward = Counter(message.target for message in messages), kind == "signal"
        heard: dict[int, list[float]] = defaultdict(list)
        for _, source, target, value in messages:
            i = self.plan.index[target]
            value *= 1 if forward else self.working.of.delta_sign
            heard[i].append(value)
            so_far = sum(heard[i])
            if forward:
                bias = self.step.before.value(self.plan.biases[i])
                so_far = bias + self.plan.combinations[i].joined(heard[i])
            waiting[target] -= 1
            say = f"{source} sends {self._number(value)} {'' if forward else 'back '}to {target}"
            say += f", which waits for {waiting[target]} more." if waiting[target] else "."
            link = self.plan.link((source, target) if forward else (target, source))
            lines = self.working.net_input(i) if forward else self.working.arriving(i)
            events = {"edge": edge_id(link), "back": not forward, "value": self._number(value)}
            badges = self._badge(i, what, so_far)
            frame = self._frame(say, lines, waiting=node_id(i), badges=badges, **events)
            yield frame, i, not waiting[target]

    def _delta(self, i: int, say: str) -> Frame:
        delta, lines = float(self.working.of.delta(i).value), self.working.deltas(i)
        say = f"{self.plan.names[i]} {say}: its delta is {self._number(delta)}."
        return self._frame(say, lines[-1:], firing=node_id(i), badges=self._badge(i, "δ", delta))

    def _backward(self) -> Iterator[Frame]:
        plan, sends = self.plan, self.step.learning.backpropagates
        if self.step.error is not None:
            say = f"The error E is {self._number(self.step.error)}."
            if self.step.loss is not None:
                say = f"The loss is {self._number(self.step.loss)}."
            yield self._frame(say, self.working.losses())
        if not self.step.learning.gives_a_delta_to("output"):
            return
        for i in plan.computing:
            if self.working.of.has_target(i) and not (sends and plan.fan_out[i]):
                target = self.step.target.get(plan.names[i])
                yield self._delta(
                    i, "is part of f" if target is None else f"has the target {target:.6g}"
                )
            elif sends and not plan.fan_out[i]:
                yield self._delta(i, "feeds nothing")
        for frame, i, complete in self._messages("delta", "δ in"):
            yield frame
            if complete:
                yield self._delta(i, "has heard from all that it feeds")

    def _update(self) -> Iterator[Frame]:
        plan, of, updating = self.plan, self.working.of, Updating(self.working)
        for link in filter(updating.learns, weights_backwards(plan)):
            change, new = float(of.change(link).value), float(of.new_weight(link).value)
            receiver = plan.names[link.receiver]
            if link.is_bias:
                what = f"The {'threshold' if of.notation.threshold else 'bias'} of {receiver}"
                events: Frame = {"firing": node_id(link.receiver)}
            else:
                what = f"The weight from {plan.names[link.sender]} to {receiver}"
                events = {"edge": edge_id(link)}
            uses = plan.uses(link.parameter) if plan.has_ties else [link]
            labels = [node_id(use.receiver) if use.is_bias else label_id(use) for use in uses]
            is_labelled = len(plan.connections) <= LEGIBLE
            events["weights"] = dict.fromkeys(labels, number(new, 2)) if is_labelled else {}
            say = f"{what} changes by {self._number(change)}, to {self._number(new)}."
            yield self._frame(say, updating.change(link) + updating.update(link), **events)
