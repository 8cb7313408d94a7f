"""The lines of working for each neuron and weight of a step. Every value is the step's own."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from neurosim.drawing.selection import DOTS, elided
from neurosim.drawing.symbols import Symbols
from neurosim.explain.terms import Call, Line, Quantity, Term, total
from neurosim.model import activations, losses, updates
from neurosim.model.coding import Scale
from neurosim.model.rules import Perceptron
from neurosim.training.step import Step

# Each activation as the textbooks print it. The engines use forms that cannot overflow.
TEXTBOOK: dict[str, Any] = {
    "sigmoid": lambda net: 1 / (1 + Call("exp", -net)),
    "bipolar_sigmoid": lambda net: 2 / (1 + Call("exp", -net)) - 1,
    "tanh": lambda net: Call("tanh", net),
    "linear": lambda net: net,
    "relu": lambda net: Call("max", 0, net),
    "leaky_relu": lambda net: Call("max", activations.LEAK * net, net),
}
SLOPE_FROM_OUTPUT = ("sigmoid", "bipolar_sigmoid", "tanh", "linear", "softmax")


class Working:
    def __init__(self, step: Step, notation: str | None, most_terms: float) -> None:
        self.step, self.plan, self.rule = step, step.before.plan, step.rule
        self.symbols, self.most_terms = Symbols(self.plan, notation), most_terms

    # Quantities

    def _quantity(self, letter: str, index: str, value: float, **more: Any) -> Quantity:
        # The perceptron is worked as on paper, where 0.3 - 0.1 - 0.2 is 0.
        value = round(float(value), 12) if isinstance(self.rule, Perceptron) else float(value)
        return Quantity(letter, index, value, **more)

    def _tag(self, i: int) -> str:
        return "".join(self.symbols.neuron(i))

    def signal(self, i: int) -> Quantity:
        return self._quantity(*self.symbols.neuron(i), self.step.output[self.plan.names[i]])

    def net(self, i: int) -> Quantity:
        letter, index = self.symbols.neuron(i)
        net = self.step.net_input[self.plan.names[i]]
        on_threshold = self.plan.activations[i].levels and abs(net) <= activations.TIE
        return self._quantity(letter, f"in,{index}", 0 if on_threshold else net)

    def target(self, i: int) -> Quantity:
        return self._quantity("t", self.symbols.neuron(i)[1], self.step.target[self.plan.names[i]])

    def delta(self, i: int) -> Quantity:
        return self._quantity("δ", self._tag(i), self.step.delta[self.plan.names[i]])

    def weight(self, slot: int) -> Quantity:
        return self._quantity(*self.symbols.weight(slot), self.step.before.weights[slot])

    def change(self, slot: int) -> Quantity:
        letter, index = self.symbols.weight(slot)
        return self._quantity(f"Δ{letter}", index, self.step.changes[slot])

    def new_weight(self, slot: int) -> Quantity:
        value = self.step.before.weights[slot] + self.step.changes[slot]
        return self._quantity(*self.symbols.weight(slot), value, note="new")

    def _sum(self, items: Sequence[int], term: Any, value: Any) -> list[Term]:
        """A term for each item. If there are too many, one quantity stands for the middle ones."""
        places = elided(len(items), self.most_terms)
        return [
            term(items[place])
            if place != DOTS
            else Quantity("Σ", "", float(sum(map(value, items[3:-2]))), f"{len(items) - 5} more")
            for place in places
        ]

    # Forward

    def given(self, i: int) -> Line:
        """An input or a target, from the user's value if it is scaled."""
        subject = self.signal(i) if i in self.plan.inputs else self.target(i)
        if not isinstance(scale := self.plan.codings[i], Scale):
            return Line(subject)
        value = Quantity("value", "", subject.value * scale.spread + scale.center, figures=14)
        center, spread = _scaling(scale)
        return Line(subject, (value - center) / spread)

    def net_input(self, i: int) -> list[Line]:
        senders, weights, names = self.plan.senders, self.step.before.weights, self.plan.names
        terms = self._sum(
            self.plan.incoming(i),
            lambda slot: self.signal(int(senders[slot])) * self.weight(slot),
            lambda slot: self.step.output[names[senders[slot]]] * weights[slot],
        )
        return [Line(self.net(i), total([self.weight(i), *terms]))]

    def activation(self, i: int) -> list[Line]:
        activation, net, y = self.plan.activations[i], self.net(i), self.signal(i)
        if activation.name in TEXTBOOK:
            lines = [Line(y, TEXTBOOK[activation.name](net))]
        elif activation == "softmax":
            lines = [Line(y, self._share(i) / self._shares.subject)]
        else:
            lines = [Line(y, Call("f", net), _threshold(activation, y.value))]
        if isinstance(scale := self.plan.codings[i], Scale):
            center, spread = _scaling(scale)
            answer = Quantity("answer", y.index, y.value * scale.spread + scale.center)
            lines.append(Line(answer, y * spread + center))
        return lines

    def _share(self, i: int) -> Term:
        top = self._top
        return Call("exp", self.net(i) - (top if abs(top.value) > 20 else 0))

    @cached_property
    def _top(self) -> Quantity:
        """Large net inputs are taken relative to the largest, which softmax ignores."""
        return max(map(self.net, self.plan.outputs), key=lambda net: net.value)

    @cached_property
    def _shares(self) -> Line:
        shift = self._top.value if abs(self._top.value) > 20 else 0

        def value(i: int) -> float:
            return math.exp(self.net(i).value - shift)

        subject = Quantity("D", "", sum(map(value, self.plan.outputs)), figures=6)
        return Line(subject, total(self._sum(self.plan.outputs, self._share, value)))

    def softmax_denominator(self) -> list[Line]:
        return [self._shares] if self.plan.softmax else []

    # Backward

    def _over_outputs(self, letter: str, formula: Any) -> Line:
        """The sum over the outputs of a formula in t and y."""

        def value(i: int) -> Any:
            return formula(self.target(i).value, self.signal(i).value)

        outputs = self.plan.outputs
        terms = self._sum(outputs, lambda i: formula(self.target(i), self.signal(i)), value)
        return Line(self._quantity(letter, "", sum(map(value, outputs))), total(terms))

    def error(self) -> Line:
        return self._over_outputs("E", lambda t, y: (t - y) ** 2)

    @cached_property
    def coupling(self) -> list[Line]:
        """Under softmax and the squared loss, every output's error bears on every delta."""
        coupled = self.plan.softmax and self.rule.teaching.form == losses.SQUARED
        return [self._over_outputs("C", lambda t, y: (t - y) * y)] if coupled else []

    def deltas(self, i: int) -> list[Line]:
        plan, activation, teaching = self.plan, self.plan.activations[i], self.rule.teaching
        y, lines, parts = self.signal(i), [], []
        slope: Any = Quantity("f′", self._tag(i), activation.slope(self.net(i).value, y.value))
        if activation.name in SLOPE_FROM_OUTPUT and activation.formula:
            slope = activation.formula(None, y)
        if plan.roles[i] == "output" and teaching.form == losses.TARGET:
            right = y.value == self.target(i).value
            remark = "the output is right" if right else "the output is wrong"
            return [Line(self.delta(i), None if right else self.target(i), remark)]
        if plan.roles[i] == "output":
            coupling = self.coupling[0].subject if self.coupling else 0
            parts.append(losses.output_delta(teaching.form, self.target(i), y, slope, coupling))
        if plan.fan_out[i] and teaching.backpropagate:
            weights, receivers = self.step.before.weights, plan.receivers
            arriving = Quantity("δ", f"in,{self._tag(i)}", self.step.delta_input[plan.names[i]])
            terms = self._sum(
                plan.outgoing(i),
                lambda slot: self.delta(int(receivers[slot])) * self.weight(slot),
                lambda slot: self.step.delta[plan.names[receivers[slot]]] * weights[slot],
            )
            lines.append(Line(arriving, total(terms)))
            parts.append(arriving * slope)
        if not parts:
            return [Line(self.delta(i), remark="nothing is sent back to it")]
        if isinstance(slope, Quantity) and slope.letter == "f′" and teaching.backpropagate:
            lines.append(Line(slope, remark="the slope at its net input"))
        return [*lines, Line(self.delta(i), total(parts))]

    # Update

    def correction(self, slot: int) -> list[Line]:
        if self.step.before.frozen[slot]:
            return [Line(self.change(slot), remark="frozen")]
        delta = self.delta(int(self.plan.receivers[slot]))
        g: Term = delta
        value = delta.value
        if slot >= self.plan.size:
            x, weight = self.signal(int(self.plan.senders[slot])), self.weight(slot)
            g, value = delta * x, value * x.value
            if decay := self.rule.weight_decay:
                g = updates.decayed(g, weight, _constant("λ", decay))
                value = updates.decayed(value, weight.value, decay)
        change, k = self.change(slot), self.rule.constants
        if self.rule.formula in ("plain", "momentum"):
            previous = replace(change, value=float(self.step.memory[0][:, slot].sum()), note="old")
            constants: Any = _constant("α", k[0]), _constant("μ", k[1])
            formula = updates.FORMULAS[self.rule.formula][0]
            return [Line(change, formula(g, previous, None, constants)[0])]
        gradient = Quantity("g", "".join(self.symbols.weight(slot)), value, figures=5)
        memory = [each[:, slot].tolist() for each in self.step.memory]
        more = self._rprop if self.rule.formula == "rprop" else self._adam
        return [Line(gradient, g), *more(gradient, change, *memory)]

    def _rprop(self, g: Quantity, change: Quantity, old: Any, new: Any) -> list[Line]:
        rate, increase, decrease, smallest, largest = self.rule.constants
        size = replace(g, letter="s", value=new[1])
        start: Term = replace(size, value=old[1], note="old") if old[1] else _constant("α", rate)
        turned = old[0] * g.value < 0
        factor = decrease if turned else increase if old[0] * new[0] > 0 else 1
        formula = start * factor
        if new[1] in (smallest, largest):
            formula = Call("max" if new[1] == smallest else "min", formula, new[1])
        remark = "g changed sign" if turned else "g kept its sign" if factor > 1 else ""
        if turned:
            return [Line(size, formula, remark), Line(change, remark="it waits a turn")]
        return [Line(size, formula, remark), Line(change, Call("sign", g) * size)]

    def _adam(self, g: Quantity, change: Quantity, old: Any, new: Any) -> list[Line]:
        rate, beta1, beta2, epsilon, _ = self.rule.constants
        b1, b2, n = (
            _constant("β", beta1, "1"),
            _constant("β", beta2, "2"),
            _constant("n", self.step.steps),
        )
        m, v = replace(g, letter="m", value=new[0]), replace(g, letter="v", value=new[1])
        root = Call("sqrt", v / (1 - b2**n))
        return [
            Line(m, b1 * replace(m, value=old[0], note="old") + (1 - b1) * g),
            Line(v, b2 * replace(v, value=old[1], note="old") + (1 - b2) * g**2),
            Line(
                change, _constant("α", rate) * (m / (1 - b1**n)) / (root + _constant("ε", epsilon))
            ),
        ]

    def gradient(self, slot: int) -> list[Line]:
        """dL/dw, for a step whose learning rate was 1."""
        letter, index = self.symbols.weight(slot)
        g: Term = self.delta(int(self.plan.receivers[slot]))
        g = g * self.signal(int(self.plan.senders[slot])) if slot >= self.plan.size else g
        return [Line(Quantity(f"dL/d{letter}", index, -float(self.step.changes[slot])), -g)]

    def update(self, slot: int) -> list[Line]:
        return [Line(self.new_weight(slot), self.weight(slot) + self.change(slot))]


def _constant(letter: str, value: float, index: str = "") -> Quantity:
    return Quantity(letter, index, float(value), figures=12)


def _scaling(scale: Scale) -> tuple[Quantity, Quantity]:
    figures = 5 + len(f"{abs(scale.center) / scale.spread:.0f}")
    return Quantity("center", "", scale.center, figures=figures), Quantity(
        "spread", "", scale.spread, figures=6
    )


def _threshold(activation: activations.Activation, y: float) -> str:
    """Why a step function gave this output."""
    if (zone := activation.dead_zone) is not None:
        return {1: f"above {zone:g}", 0: f"within {zone:g} of 0", -1: f"below -{zone:g}"}[int(y)]
    return "" if not activation.levels else "at least 0" if y == 1 else "below 0"
