"""The lines of working for each neuron and weight of a step. Every value is the step's own, and
every formula is the one that the engines ran."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from neurosim.explain.other_kinds import OtherKinds
from neurosim.explain.terms import Call, Line, Quantity, Term, as_term, total
from neurosim.explain.writer import Piece, Writer
from neurosim.formulas import operations as op
from neurosim.formulas.activation import Activation
from neurosim.formulas.formula import Formula
from neurosim.model.coding import Scale
from neurosim.model.plan import Link
from neurosim.training.step import Step


class Working(OtherKinds):
    def __init__(self, step: Step, notation: str | None, most_terms: float) -> None:
        super().__init__(step, notation, most_terms)
        self._across: dict[tuple[Formula, int, str], tuple[Writer, list[Line]]] = {}

    def _writer(self, formula: Formula, given: Mapping[str, Piece], **values: float) -> Writer:
        """For one neuron or weight. `values` are those of any terms that are not quantities."""
        for name, piece in given.items():
            if isinstance(piece, Quantity | float):
                values[name] = piece.value if isinstance(piece, Quantity) else piece
        return Writer(formula, values, lambda name, _: given[name])

    def _across_outputs(
        self, formula: Formula, outputs: list[int], letter: str
    ) -> tuple[Writer, list[Line]]:
        key = formula, outputs[0], letter
        if key not in self._across:
            self._across[key] = self._work_across(formula, outputs, letter)
        return self._across[key]

    def _work_across(
        self, formula: Formula, outputs: list[int], letter: str
    ) -> tuple[Writer, list[Line]]:
        """For some outputs at once, with a line for each sum or maximum that they share."""
        of, count = (
            {"t": self.target, "y": self.signal, "net": self.net},
            self.plan.output_kinds.at_a_step,
        )
        used = formula.uses & of.keys()
        numbers = {name: np.array([of[name](i).value for i in outputs]) for name in used}

        def symbol(name: str, k: int) -> Piece:
            return float(count) if name == "outputs" else of[name](outputs[k])

        writer, lines = Writer(formula, {**numbers, "outputs": count}, symbol), list[Line]()
        for place, (operation, (operand,)) in writer.reductions().items():
            if operation is op.SUM:
                term = self._sum_over_outputs(writer, operand, len(outputs))
            else:
                parts = [writer.write(operand, k)[0] for k in range(min(len(outputs), 9))]
                term = Call("max", *filter(None, parts)) if all(parts) and len(parts) < 9 else None
            name = letter if operation is op.SUM else "M"
            earlier = sum(line.subject.letter == name for line in lines)
            index = f"{letter}{earlier + 1}" if earlier or (name, letter) == ("M", "C") else ""
            subject = Quantity(
                name,
                index,
                writer.value(place),
                self.when(outputs[0]),
                figures=6 if letter == "D" else 0,
            )
            lines.append(Line(subject, term, "" if term else "over all the outputs"))
            writer.named[place] = subject
        return writer, lines

    def _sum_over_outputs(self, writer: Writer, place: int, count: int) -> Term | None:
        if writer.write(place)[0] is None:
            return None
        return total(
            self.terms(
                range(count),
                lambda k: writer.write(place, k)[0] or as_term(writer.value(place, k)),
                lambda k: writer.value(place, k),
            )
        )

    # Forward

    def given(self, i: int) -> Line:
        """An input or a target, from the user's value if it is scaled."""
        subject = self.signal(i) if i in self.plan.inputs else self.target(i)
        if not (scale := self._scale(i)):
            return Line(subject)
        value = Quantity("value", "", subject.value * scale.spread + scale.center, figures=14)
        center, spread = _scaling(scale)
        return Line(subject, (value - center) / spread)

    def _scale(self, i: int) -> Scale | None:
        coding = self.plan.codings[i]
        return coding if isinstance(coding, Scale) and coding.changes_values else None

    def net_input(self, i: int) -> list[Line]:
        plan, bias = self.plan, self.plan.biases[i]
        if i in plan.folded:
            joined = self._joined(i, self._by_age(i))
            is_absent = self.step.before.is_frozen(bias) and not self.step.before.value(bias)
            return [Line(self.net(i), joined if is_absent else total([self.weight(bias), joined]))]
        terms = self.terms(
            plan.incoming(i),
            lambda link: self.signal(link.sender) * self.weight(link),
            lambda link: self.step.output[plan.names[link.sender]] * self.step.before.value(link),
        )
        return [Line(self.net(i), total([self.weight(bias), *terms]))]

    def activation(self, i: int) -> list[Line]:
        activation, net, y = self.plan.activations[i], self.net(i), self.signal(i)
        if activation.levels and activation.built_in:
            lines = [Line(y, Call("f", net), _threshold(activation, y.value))]
        elif activation.is_joint:
            writer, _ = self._joint_activation(self._group(i))
            lines = writer.lines(y, writer.shape.results[0], self._group(i).index(i))
        else:
            writer = self._writer(activation.printed, {"net": net})
            lines = writer.lines(y, writer.shape.results[0])
        if scale := self._scale(i):
            center, spread = _scaling(scale)
            answer = Quantity("answer", y.index, y.value * scale.spread + scale.center, y.note)
            lines.append(Line(answer, y * spread + center))
        return lines

    def _group(self, i: int) -> list[int]:
        """The outputs that fire together with this one."""
        return next(group for group in self.plan.joint_groups if i in group)

    def _joint_activation(self, group: list[int]) -> tuple[Writer, list[Line]]:
        """Large net inputs would overflow a calculator too, so they get the stable form."""
        activation = self.plan.output_activations[0]
        large = abs(max(self.net(i).value for i in group)) > 20
        return self._across_outputs(activation.value if large else activation.printed, group, "D")

    def shared_by_activations(self, i: int) -> list[Line]:
        """What joint outputs work out together before they fire, such as softmax's sum."""
        activation = self.plan.activations[i]
        if not activation.is_joint or (activation.levels and activation.built_in):
            return []
        return self._joint_activation(self._group(i))[1]

    # Backward

    def errors(self) -> list[Line]:
        """E, and then the loss L if it is more than E/2."""
        if self.step.error is None:
            return []

        def squared(i: int) -> Term:
            return (self.target(i) - self.signal(i)) ** 2

        def value(i: int) -> float:
            return (self.target(i).value - self.signal(i).value) ** 2

        outputs, loss = list(filter(self.has_target, self.plan.outputs)), self.learning.loss
        error = self.quantity("E", "", sum(map(value, outputs)))
        lines = [Line(error, total(self.terms(outputs, squared, value)))]
        if loss and loss != "squared":
            writer, _ = self._across_outputs(
                loss.formula_for(self.plan.output_activations[0]), outputs, ""
            )
            (place,) = writer.shape.results
            whole = Quantity("L", "", sum(writer.value(place, k) for k in range(len(outputs))))
            lines.append(Line(whole, self._sum_over_outputs(writer, place, len(outputs))))
        return lines

    @cached_property
    def _output_deltas(self) -> dict[int, Formula]:
        formulas = self.learning.output_deltas(self.plan.output_kinds)
        pairs = zip(self.plan.outputs, formulas, strict=True)
        return {i: formula for i, formula in pairs if self.has_target(i)}

    def _joint_deltas(self, i: int) -> tuple[Writer, list[Line]]:
        return self._across_outputs(self._output_deltas[i], self._group(i), "C")

    def shared_by_deltas(self, i: int) -> list[Line]:
        """What the deltas of joint outputs have in common."""
        return (
            self._joint_deltas(i)[1]
            if self.plan.activations[i].is_joint and self.has_target(i)
            else []
        )

    def _slope(self, i: int) -> tuple[Piece, float, list[Line]]:
        """f'(net) as a factor, its value, and a line of its own unless it is a form in y."""
        formula, net, y = self.plan.activations[i].own_slope, self.net(i), self.signal(i)
        writer = self._writer(formula, {"net": net, "y": y})
        (place,) = writer.shape.results
        value, (term, reasons) = writer.value(place), writer.write(place)
        if not formula.uses:
            return value, value, []
        if term and formula.uses == {"y"} and not reasons and len(formula.shape.steps) < 8:
            return term, value, []
        slope = Quantity("f′", self.tag(i), value, self.when(i))
        if term is None or formula.is_opaque:
            return slope, value, [Line(slope, remark="the slope at its net input")]
        return slope, value, writer.lines(slope, place)

    def arriving(self, i: int) -> list[Line]:
        """The sum of the weighted deltas that are sent back to a neuron."""
        subject = Quantity(
            "δ", f"in,{self.tag(i)}", self.step.delta_input[self.plan.names[i]], self.when(i)
        )
        terms = self.terms(
            self.plan.outgoing(i),
            lambda link: self.delta(link.receiver) * self.by_signal(link),
            lambda link: (
                self.step.sent_back(link)
                if link.receiver in self.plan.folded
                else self.delta(link.receiver).value * self.step.before.value(link)
            ),
        )
        return [Line(subject, total(terms))]

    def deltas(self, i: int) -> list[Line]:
        plan, delta = self.plan, self.delta(i)
        if plan.activations[i].is_joint and self.has_target(i):
            writer, _ = self._joint_deltas(i)
            return writer.lines(delta, writer.shape.results[0], self._group(i).index(i))
        slope, slope_value, slope_lines = self._slope(i)
        own, lines, needs_slope = Line(delta), list[Line](), False
        if formula := self._output_deltas.get(i):
            given = {"t": self.target(i), "y": self.signal(i), "net": self.net(i), "slope": slope}
            writer = self._writer(formula, given, slope=slope_value)
            *lines, own = writer.lines(delta, writer.shape.results[0])
            needs_slope = "slope" in formula.uses
        if plan.fan_out[i] and self.learning.backpropagates:
            (arriving,) = self.arriving(i)
            lines, needs_slope = [arriving, *lines], True
            if not own.remark:
                own = own._replace(
                    formula=total([*filter(None, [own.formula]), arriving.subject * slope])
                )
        elif not formula:
            why = "it has no target" if plan.roles[i] == "output" else "nothing is sent back to it"
            return [Line(delta, remark=why)]
        return [*slope_lines, *lines, own] if needs_slope else [*lines, own]

    # Update

    def _correction(self, link: Link) -> list[Line]:
        """They end with the line for g. For a tied weight, that is the sum over its uses."""
        value = float(self.step.corrections[link.parameter])
        g = Quantity("g", "".join(self.symbols.weight(link)), value, figures=5)
        uses = list(self.plan.uses(link.parameter)) if self.plan.has_ties else [link]
        if self.learning.outputs_only:
            uses = [each for each in uses if self.has_target(each.receiver)] or uses
        (place,) = self.learning.correction.shape.results
        if len(uses) == 1:
            return self._one_use(uses[0]).lines(g, place)
        terms = self.terms(
            uses,
            lambda use: (
                (writer := self._one_use(use)).write(place)[0] or as_term(writer.value(place))
            ),
            lambda use: self._one_use(use).value(place),
        )
        return [Line(g, total(terms), f"the sum over its {len(uses):,} uses")]

    def _one_use(self, link: Link) -> Writer:
        i = link.receiver
        x: Piece = 1.0 if link.is_bias else self.signal(link.sender)
        values = {}
        if i in self.plan.folded and self.learning.backpropagates and not link.is_bias:
            x, values["x"] = self.by_weight(link)
        given: dict[str, Piece] = {
            "x": x,
            "y": self.signal(i),
            "t": self.target(i),
            "w": self.weight(link),
            "delta": self.delta(i),
            "is_bias": float(link.is_bias),
        }
        return self._rule_writer(self.learning.correction, given, **values)

    def _rule_writer(self, formula: Formula, given: Mapping[str, Piece], **values: float) -> Writer:
        writer = self._writer(formula, given, **values)
        writer.show_settings_as(self.setting)
        return writer

    def correction(self, link: Link) -> list[Line]:
        """The correction g, each new memory, and the change. Alone, g needs no line of its own."""
        change = self.change(link)
        if self.step.before.is_frozen(link):
            return [Line(change, remark="frozen")]
        formula, (*lines, g) = self.learning.change, self._correction(link)
        change_place, *places = formula.shape.results
        given: dict[str, Piece] = {
            "w": self.weight(link),
            "n": Quantity("n", "", float(self.step.after.steps), figures=12),
            "is_bias": float(link.is_bias),
        }
        new: list[tuple[int, Quantity]] = []
        for name, place in zip(self.learning.memories, places, strict=True):
            old = float(self.step.before.state.memory[name][link.parameter])
            now = float(self.step.after.memory[name][link.parameter])
            is_last_change = place == change_place and name == "previous_change"
            memory = change if is_last_change else replace(g.subject, letter=name, value=now)
            if name == "g":  # which is also the correction's letter
                memory = replace(memory, note="kept")
            given[f"memory.{name}"] = replace(memory, value=old, note="old")
            if not is_last_change:
                new.append((place, memory))

        inline = g.formula if not (new or lines or g.reasons or g.remark) else None
        writer = self._rule_writer(formula, given | {"g": inline or g.subject}, g=g.subject.value)
        if not inline:
            lines.append(g)
        for place, memory in sorted(new, key=lambda each: each[0]):
            lines += writer.lines(memory, place)
            if place in writer.steps:
                writer.named[place] = memory
        if change_place in writer.named:
            return [*lines, Line(change, writer.named[change_place])]
        return [*lines, *writer.lines(change, change_place)]

    def gradient(self, link: Link) -> list[Line]:
        """dL/dw, for a step whose learning rate was 1."""
        letter, index = self.symbols.weight(link)
        g = self._correction(link)[-1]
        value = -float(self.step.changes[link.parameter])
        return [Line(Quantity(f"dL/d{letter}", index, value), -(g.formula or g.subject))]

    def update(self, link: Link) -> list[Line]:
        return [Line(self.new_weight(link), self.weight(link) + self.change(link))]


def _scaling(scale: Scale) -> tuple[Quantity, Quantity]:
    figures = 5 + len(f"{abs(scale.center) / scale.spread:.0f}")
    center = Quantity("center", "", scale.center, figures=figures)
    return center, Quantity("spread", "", scale.spread, figures=6)


def _threshold(activation: Activation, y: float) -> str:
    """Why a step function gave this output."""
    if activation.is_joint:
        return "the winner" if y else "not the winner"
    if (zone := activation.dead_zone) is not None:
        return {1: f"above {zone:g}", 0: f"within {zone:g} of 0", -1: f"below -{zone:g}"}[int(y)]
    return "at least 0" if y == 1 else "below 0"
