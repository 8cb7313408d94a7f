"""The lines of working for each neuron of a step. Every formula is the one that the engines ran."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from neurosim.explain.lines import Line
from neurosim.explain.other_kinds import OtherKinds
from neurosim.explain.quantities import Quantities, subscripted
from neurosim.explain.terms import Call, Quantity, Term, as_term, largest, total
from neurosim.explain.writer import Piece, Writer, multiplied
from neurosim.formulas import operations as op
from neurosim.formulas.activation import Activation
from neurosim.formulas.formula import Formula
from neurosim.formulas.losses import Loss
from neurosim.model.coding import Scale
from neurosim.model.plan import Link
from neurosim.notation.runs import of_name, plain


class Working:
    """With `every_line`, no slope or correction is folded into the line that uses it. With
    `every_change`, no change of a weight is."""

    def __init__(
        self, quantities: Quantities, every_line: bool = False, every_change: bool = False
    ) -> None:
        self.of, self.kinds = quantities, OtherKinds(quantities)
        self.every_line, self.every_change = every_line, every_change
        self.step, self.plan, self.learning = quantities.step, quantities.plan, quantities.learning
        self._across: dict[tuple[Formula, int, str], tuple[Writer, list[Line]]] = {}

    def enter(self, *lines: Line) -> list[Line]:
        return [self.of.sheet.enter(line) for line in lines]

    # What several outputs work out together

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
        of = {"t": self.of.target, "y": self.of.signal, "net": self.of.net}
        count, used = self.plan.output_kinds.at_a_step, formula.uses & of.keys()
        numbers = {name: np.array([of[name](i).value for i in outputs], float) for name in used}

        def symbol(name: str, k: int) -> Piece:
            return float(count) if name == "outputs" else of[name](outputs[k])

        writer, lines = Writer(formula, {**numbers, "outputs": count}, symbol), list[Line]()
        names: list[str] = []
        for place, (operation, (operand,)) in writer.reductions().items():
            terms = [writer.term(operand, k) for k in range(len(outputs))]
            is_sum = operation is op.SUM
            names.append(letter if is_sum else "M")
            is_first = names.count(names[-1]) == 1 and (is_sum or letter == "D")
            index = "" if is_first else f"{letter}{names.count(names[-1])}"
            runs = (*subscripted(names[-1], index), *self.of.symbols.when(outputs[0]))
            subject = self.of.quantity(runs, writer.value(place), letter, outputs[0], place)
            if is_sum:
                line = Line(subject, total(self.of.sum_of(terms, lambda term: term)))
            elif len(terms) < 9:
                line = Line(subject, largest(terms))
            else:
                line = Line(subject, largest(terms), "over all the outputs", is_printed=False)
            lines += self.enter(line)
            writer.named[place] = lines[-1].subject
        return writer, lines

    def _group(self, i: int) -> list[int]:
        """The outputs that fire together with this one."""
        return next(group for group in self.plan.joint_groups if i in group)

    # Forward

    def given(self, i: int) -> list[Line]:
        """An input or a target, from the user's value if it is scaled."""
        subject = self.of.signal(i) if i in self.plan.inputs else self.of.target(i)
        remark = "a gap, filled in" if self.plan.names[i] in self.step.gaps else ""
        if not (scale := self._scale(i)):
            return self.enter(Line(subject, remark=remark))
        recorded = self.step.output if i in self.plan.inputs else self.step.target
        raw = recorded[self.plan.names[i]] * scale.spread + scale.center
        raw = 0.0 if abs(raw) < 1e-13 * abs(scale.center) else float(f"{raw:.12g}")
        center, spread = _scaling(scale)
        value = Quantity(plain("value"), raw, is_given=True)
        return self.enter(Line(subject, (value - center) / spread, remark))

    def _scale(self, i: int) -> Scale | None:
        coding = self.plan.codings[i]
        return coding if isinstance(coding, Scale) and coding.changes_values else None

    def net_input(self, i: int) -> list[Line]:
        """A bias that is the weight from index 0 comes first, and the signals before their weights.
        In other books it is w x + b."""
        of, bias = self.of, self.plan.biases[i]
        bias_first = of.notation.bias is None and not of.notation.threshold

        def weighted(link: Link) -> Term:
            x, w = of.signal(link.sender), of.weight(link)
            return x * w if of.notation.bias is None else w * x

        if i in self.plan.folded:
            terms = [self.kinds.joined(i)]
        else:
            terms = of.sum_of(self.plan.incoming(i), weighted)
        if not of.is_absent(bias):
            terms.insert(0 if bias_first else len(terms), of.weight(bias).signed)
        return self.enter(Line(of.net(i), total(terms)))

    def activation(self, i: int) -> list[Line]:
        activation, net, y = self.plan.activations[i], self.of.net(i), self.of.signal(i)
        if activation.levels and activation.built_in:
            step = self._step_function(i)
            lines = self.enter(Line(y, step, _threshold(activation, float(step.evaluate()))))
        elif activation.is_joint:
            writer, _ = self._joint_activation(self._group(i))
            lines = self.enter(*writer.lines(y, writer.shape.results[0], self._group(i).index(i)))
        else:
            writer = Writer.of(activation.printed, {"net": net})
            lines = self.enter(*writer.lines(y, writer.shape.results[0]))
        if scale := self._scale(i):
            center, spread = _scaling(scale)
            value = float(y.value) * scale.spread + scale.center
            answer = self.of.quantity(self.of.symbols.marked("answer", i), value, "answer", i)
            lines += self.enter(Line(answer, y * spread + center))
        return lines

    def _step_function(self, i: int) -> Term:
        activation = self.plan.activations[i]
        if not activation.is_joint:
            return Call((self.of.net(i),), "f", activation.function, is_rational=True)
        group = self._group(i)
        outputs = activation.function([float(self.of.net(k).value) for k in group])
        return Call((self.of.net(i),), "f", lambda _: float(outputs[group.index(i)]), True)

    def _joint_activation(self, group: list[int]) -> tuple[Writer, list[Line]]:
        """Net inputs far from 0 would trouble a calculator too, so they get the stable form."""
        activation = self.plan.output_activations[0]
        is_usual = -3 < max(self.of.net(i).value for i in group) < 20
        return self._across_outputs(
            activation.printed if is_usual else activation.value, group, "D"
        )

    def shared_by_activations(self, i: int) -> list[Line]:
        """What joint outputs work out together before they fire, such as softmax's sum."""
        activation = self.plan.activations[i]
        if not activation.is_joint or (activation.levels and activation.built_in):
            return []
        return self._joint_activation(self._group(i))[1]

    # The loss

    def losses(self) -> list[Line]:
        """The loss that is differentiated or, under a rule that has none, the squared error E."""
        of, step = self.of, self.step
        outputs = list(filter(of.has_target, self.plan.outputs))
        if step.loss is None or self.learning.loss is None:
            return self.squared_error()
        lines, parts = list[Line](), list[Term]()
        for group in self.plan.outputs_by_step:
            if group[0] not in outputs:
                continue
            shared, terms = self._loss_terms(self.learning.loss, group)
            lines += shared
            if self.plan.is_unrolled:
                runs = (*of.loss_symbol, *of.symbols.when(group[0]))
                subject = of.quantity(runs, float(total(terms).evaluate()), "loss", group[0])
                lines += self.enter(Line(subject, total(terms)))
                terms = [lines[-1].subject]
            parts += terms
        whole = total(of.sum_of(parts, lambda part: part) if self.plan.is_unrolled else parts)
        whole = whole / as_term(step.divisor) if step.divisor > 1 else whole
        return lines + self.enter(Line(of.quantity(of.loss_symbol, step.loss, "loss"), whole))

    def squared_error(self) -> list[Line]:
        of, error = self.of, self.step.error
        if error is None:
            return []
        outputs = list(filter(of.has_target, self.plan.outputs))
        squares = of.sum_of(outputs, lambda i: (of.target(i) - of.signal(i)) ** 2)
        return self.enter(Line(of.quantity(of_name("E"), error, "error"), total(squares)))

    def _loss_terms(self, loss: Loss, outputs: list[int]) -> tuple[list[Line], list[Term]]:
        def writer_for(group: list[int]) -> tuple[Writer, list[Line]]:
            y = [float(self.of.signal(i).value) for i in group]
            formula = loss.formula_at(self.plan.activations[group[0]], y)
            return self._across_outputs(formula, group, "S")

        def term(k: int) -> Term:
            writer, _ = writer_for(outputs if self.plan.joint else [outputs[k]])
            return writer.term(writer.shape.results[0], k if self.plan.joint else 0)

        shared = writer_for(outputs)[1] if self.plan.joint else []
        return shared, self.of.sum_of(range(len(outputs)), term)

    # Backward

    @cached_property
    def _output_deltas(self) -> dict[int, Formula]:
        formulas = self.learning.output_deltas(self.plan.output_kinds)
        pairs = zip(self.plan.outputs, formulas, strict=True)
        return {i: formula for i, formula in pairs if self.of.has_target(i)}

    def _joint_deltas(self, i: int) -> tuple[Writer, list[Line]]:
        return self._across_outputs(self._output_deltas[i], self._group(i), "C")

    def shared_by_deltas(self, i: int) -> list[Line]:
        """What the deltas of joint outputs have in common."""
        if self.plan.activations[i].is_joint and self.of.has_target(i):
            return self._joint_deltas(i)[1]
        return []

    def _slope(self, i: int) -> tuple[Piece, list[Line]]:
        """f'(net) as a factor, with a line of its own unless it is a short form in y."""
        formula = self.plan.activations[i].own_slope
        writer = Writer.of(formula, {"net": self.of.net(i), "y": self.of.signal(i)})
        (place,) = writer.shape.results
        term, reasons = writer.write(place)
        if not formula.uses:
            return writer.value(place), []
        is_short = formula.uses == {"y"} and not reasons and len(formula.shape.steps) < 8
        if term and is_short and not self.every_line:
            return term, []
        slope = self.of.quantity(self.of.symbols.marked("f′", i), writer.value(place), "slope", i)
        if term is None or formula.is_opaque:
            remark = "the slope at its net input"
            lines = self.enter(Line(slope, writer.term(place), remark, is_printed=False))
        else:
            lines = self.enter(*writer.lines(slope, place))
        return lines[-1].subject, lines

    def arriving(self, i: int) -> list[Line]:
        """The sum of the weighted deltas that are sent back to a neuron. Deltas have the same sign
        on both sides, whichever that is."""
        of = self.of
        terms = of.sum_of(
            self.plan.outgoing(i), lambda link: of.delta(link.receiver) * self.kinds.by_signal(link)
        )
        return self.enter(Line(of.delta_input(i), _signed(total(terms), of.delta_sign)))

    def deltas(self, i: int) -> list[Line]:
        of, plan, delta = self.of, self.plan, self.of.delta(i)
        if plan.activations[i].is_joint and of.has_target(i):
            writer, _ = self._joint_deltas(i)
            return self.enter(
                *writer.lines(delta, writer.shape.results[0], self._group(i).index(i))
            )
        formula, hears = (
            self._output_deltas.get(i),
            plan.fan_out[i] and self.learning.backpropagates,
        )
        if not formula and not hears:
            why = "it has no target" if plan.roles[i] == "output" else "nothing is sent back to it"
            return self.enter(Line(delta, remark=why))
        needs_slope = hears or (formula and "slope" in formula.uses)
        slope, lines = self._slope(i) if needs_slope else (1.0, [])
        own = Line(delta)
        if formula:
            given = {"t": of.target(i), "y": of.signal(i), "net": of.net(i), "slope": slope}
            writer = Writer.of(formula, given)
            *asides, own = writer.lines(delta, writer.shape.results[0])
            lines += self.enter(*asides)
        if hears:
            lines += self.arriving(i)
            passed_on = as_term(multiplied(lines[-1].subject.signed, slope))
            own = replace(own, formula=own.formula + passed_on if own.formula else passed_on)
        return lines + self.enter(own)


def _signed(term: Term, sign: int) -> Term:
    return term if sign > 0 else -term


def _scaling(scale: Scale) -> tuple[Quantity, Quantity]:
    center = Quantity(plain("center"), scale.center, is_given=True)
    return center, Quantity(plain("spread"), scale.spread, is_given=True)


def _threshold(activation: Activation, y: float) -> str:
    """Why a step function gave this output."""
    if activation.is_joint:
        return "the winner" if y else "not the winner"
    if (zone := activation.dead_zone) is not None:
        return {1: f"above {zone:g}", 0: f"within {zone:g} of 0", -1: f"below -{zone:g}"}[int(y)]
    return "at least 0" if y == 1 else "below 0"
