"""The lines of working for each neuron of a step. Every formula is the one that the engines ran."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from neurosim.explain.lines import Line
from neurosim.explain.other_kinds import OtherKinds
from neurosim.explain.quantities import Quantities
from neurosim.explain.terms import Call, Quantity, Term, as_term, largest, total
from neurosim.explain.writer import Piece, Writer, multiplied
from neurosim.formulas import operations as op
from neurosim.formulas.activation import Activation
from neurosim.formulas.formula import Formula
from neurosim.formulas.losses import Loss
from neurosim.model.coding import Scale
from neurosim.model.plan import Link
from neurosim.notation.runs import at_level, of_name, plain
from neurosim.symbols import SLOPE

# The letter of a sum that outputs share: in their activation, their loss and their deltas
DENOMINATOR = "D"
IN_THE_LOSS = "S"
IN_THE_DELTAS = "C"
MAXIMUM = "M"

MOST_COMPARED = 8  # terms of a maximum that is printed
SHORT_SLOPE = 7  # operations, up to which a slope in y needs no line of its own
LOWEST_NET = -3  # between these, the largest net input leaves softmax's plain form usable
HIGHEST_NET = 20


class Working:
    """With `every_line`, no slope or correction is folded into the line that uses it. With
    `every_change`, no change of a weight is."""

    def __init__(
        self, quantities: Quantities, *, every_line: bool = False, every_change: bool = False
    ) -> None:
        self.of = quantities
        self.step = quantities.step
        self.plan = quantities.plan
        self.learning = quantities.learning
        self.kinds = OtherKinds(quantities)
        self.every_line = every_line
        self.every_change = every_change
        self._across: dict[tuple[Formula, int, str], tuple[Writer, list[Line]]] = {}

    def enter(self, *lines: Line) -> list[Line]:
        """Enter lines whose formulas are the engines' on the sheet. Where the notation's quantity
        is minus the engines', as a threshold is, so is its formula."""
        entered = []
        for line in lines:
            if line.formula and line.subject.sign < 0:
                line = replace(line, formula=-line.formula)
            entered.append(self.of.sheet.enter(line))
        return entered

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
        arguments = {"t": self.of.target, "y": self.of.signal, "net": self.of.net}
        count = self.plan.output_kinds.at_a_step
        numbers = {
            name: np.array([arguments[name](i).value for i in outputs], float)
            for name in formula.uses & arguments.keys()
        }

        def symbol(name: str, k: int) -> Piece:
            return float(count) if name == "outputs" else arguments[name](outputs[k])

        writer = Writer(formula, {**numbers, "outputs": count}, symbol)
        lines: list[Line] = []
        used: Counter[str] = Counter()
        for place, (operation, (operand,)) in writer.reductions().items():
            terms = [writer.term(operand, k) for k in range(len(outputs))]
            is_sum = operation is op.SUM
            name = letter if is_sum else MAXIMUM
            used[name] += 1
            needs_no_index = used[name] == 1 and (is_sum or letter == DENOMINATOR)
            index = plain("" if needs_no_index else f"{letter}{used[name]}")
            runs = (*of_name(name), *at_level(index, "sub"), *self.of.symbols.when(outputs[0]))
            subject = self.of.quantity(runs, writer.value(place), letter, outputs[0], place)
            if is_sum:
                line = Line(subject, total(self.of.sum_of(terms, lambda term: term)))
            elif len(terms) <= MOST_COMPARED:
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
        raw = _unscaled(recorded[self.plan.names[i]], scale)
        center, spread = _scaling(scale)
        value = Quantity(plain("value"), raw, is_given=True)
        return self.enter(Line(subject, (value - center) / spread, remark))

    def _scale(self, i: int) -> Scale | None:
        coding = self.plan.codings[i]
        return coding if isinstance(coding, Scale) and coding.changes_values else None

    def net_input(self, i: int) -> list[Line]:
        """A bias that is the weight from index 0 comes first, and the signals before their weights.
        In other books it is w x + b."""
        of = self.of
        bias = self.plan.biases[i]
        bias_first = of.notation.bias is None and not of.notation.threshold

        def weighted(link: Link) -> Term:
            x = of.signal(link.sender)
            w = of.weight(link)
            return x * w if of.notation.bias is None else w * x

        if i in self.plan.folded:
            terms = [self.kinds.joined(i)]
        else:
            terms = of.sum_of(self.plan.incoming(i), weighted)
        if not of.step.before.is_absent(bias):
            terms.insert(0 if bias_first else len(terms), of.weight(bias).signed)
        return self.enter(Line(of.net(i), total(terms)))

    def activation(self, i: int) -> list[Line]:
        """A neuron's output and, if that is scaled, the answer that it stands for."""
        activation = self.plan.activations[i]
        y = self.of.signal(i)
        if activation.levels and activation.built_in:
            step = self._step_function(i)
            lines = self.enter(Line(y, step, _threshold(activation, float(step.evaluate()))))
        elif activation.is_joint:
            writer, _ = self._joint_activation(self._group(i))
            lines = self.enter(*writer.lines(y, writer.result, self._group(i).index(i)))
        else:
            writer = Writer.of(activation.printed, {"net": self.of.net(i)})
            lines = self.enter(*writer.lines(y, writer.result))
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
        output = float(outputs[group.index(i)])
        return Call((self.of.net(i),), "f", lambda _: output, is_rational=True)

    def _joint_activation(self, group: list[int]) -> tuple[Writer, list[Line]]:
        """Net inputs far from 0 would trouble a calculator too, so they get the stable form."""
        activation = self.plan.output_activations[0]
        is_usual = LOWEST_NET < max(self.of.net(i).value for i in group) < HIGHEST_NET
        formula = activation.printed if is_usual else activation.value
        return self._across_outputs(formula, group, DENOMINATOR)

    def shared_by_activations(self, i: int) -> list[Line]:
        """What joint outputs work out together before they fire, such as softmax's sum."""
        activation = self.plan.activations[i]
        if not activation.is_joint or (activation.levels and activation.built_in):
            return []
        _, shared = self._joint_activation(self._group(i))
        return shared

    # The loss

    def losses(self) -> list[Line]:
        """The loss that is differentiated or, under a rule that has none, the squared error E."""
        of = self.of
        if self.step.loss is None or self.learning.loss is None:
            return self.squared_error()
        lines: list[Line] = []
        parts: list[Term] = []
        for group in self.plan.outputs_by_step:
            if not of.has_target(group[0]):
                continue
            shared, terms = self._loss_terms(self.learning.loss, group)
            lines += shared
            if self.plan.is_unrolled:
                runs = (*of.loss_symbol, *of.symbols.when(group[0]))
                subject = of.quantity(runs, float(total(terms).evaluate()), "loss", group[0])
                lines += self.enter(Line(subject, total(terms)))
                terms = [lines[-1].subject]
            parts += terms
        if self.plan.is_unrolled:
            parts = of.sum_of(parts, lambda part: part)
        loss = of.quantity(of.loss_symbol, self.step.loss, "loss")
        return lines + self.enter(Line(loss, of.averaged(total(parts))))

    def squared_error(self) -> list[Line]:
        of = self.of
        error = self.step.error
        if error is None:
            return []
        outputs = list(filter(of.has_target, self.plan.outputs))
        squares = of.sum_of(outputs, lambda i: (of.target(i) - of.signal(i)) ** 2)
        return self.enter(Line(of.quantity(of_name("E"), error, "error"), total(squares)))

    def _loss_terms(self, loss: Loss, outputs: list[int]) -> tuple[list[Line], list[Term]]:
        """The lines that these outputs share, and each one's term of the loss."""

        def writer_for(group: list[int]) -> tuple[Writer, list[Line]]:
            y = [float(self.of.signal(i).value) for i in group]
            formula = loss.formula_at(self.plan.activations[group[0]], y)
            return self._across_outputs(formula, group, IN_THE_LOSS)

        def own_term(i: int) -> Term:
            writer, _ = writer_for([i])
            return writer.term(writer.result)

        if not self.plan.joint:
            return [], self.of.sum_of(outputs, own_term)
        joint, shared = writer_for(outputs)
        return shared, self.of.sum_of(range(len(outputs)), lambda k: joint.term(joint.result, k))

    # Backward

    @cached_property
    def _output_deltas(self) -> dict[int, Formula]:
        formulas = self.learning.output_deltas(self.plan.output_kinds)
        pairs = zip(self.plan.outputs, formulas, strict=True)
        return {i: formula for i, formula in pairs if self.of.has_target(i)}

    def _joint_deltas(self, i: int) -> tuple[Writer, list[Line]]:
        return self._across_outputs(self._output_deltas[i], self._group(i), IN_THE_DELTAS)

    def shared_by_deltas(self, i: int) -> list[Line]:
        """What the deltas of joint outputs have in common."""
        if self.plan.activations[i].is_joint and self.of.has_target(i):
            _, shared = self._joint_deltas(i)
            return shared
        return []

    def _slope(self, i: int) -> tuple[Piece, list[Line]]:
        """f'(net) as a factor, with a line of its own unless it is a short form in y."""
        formula = self.plan.activations[i].own_slope
        writer = Writer.of(formula, {"net": self.of.net(i), "y": self.of.signal(i)})
        place = writer.result
        term, reasons = writer.write(place)
        if not formula.uses:
            return writer.value(place), []
        is_short = formula.uses == {"y"} and not reasons and len(formula.shape.steps) <= SHORT_SLOPE
        if term and is_short and not self.every_line:
            return term, []
        slope = self.of.quantity(self.of.symbols.marked(SLOPE, i), writer.value(place), "slope", i)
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
        return [of.sheet.enter(Line(of.delta_input(i), total(terms)))]

    def deltas(self, i: int) -> list[Line]:
        """A delta comes from the neuron's own target, from what is sent back to it, or both."""
        of = self.of
        plan = self.plan
        delta = of.delta(i)
        if plan.activations[i].is_joint and of.has_target(i):
            writer, _ = self._joint_deltas(i)
            return self.enter(*writer.lines(delta, writer.result, self._group(i).index(i)))
        formula = self._output_deltas.get(i)
        hears = plan.fan_out[i] > 0 and self.learning.backpropagates
        if not formula and not hears:
            why = "it has no target" if plan.roles[i] == "output" else "nothing is sent back to it"
            return self.enter(Line(delta, remark=why))
        slope: Piece = 1.0
        lines: list[Line] = []
        if hears or (formula and "slope" in formula.uses):
            slope, lines = self._slope(i)
        own = Line(delta)
        if formula:
            given = {"t": of.target(i), "y": of.signal(i), "net": of.net(i), "slope": slope}
            writer = Writer.of(formula, given)
            *asides, own = writer.lines(delta, writer.result)
            lines += self.enter(*asides)
        if hears:
            lines += self.arriving(i)
            passed_on = as_term(multiplied(lines[-1].subject.signed, slope))
            own = replace(own, formula=own.formula + passed_on if own.formula else passed_on)
        return lines + self.enter(own)


def _unscaled(signal: float, scale: Scale) -> float:
    """The user's own value, without the float's error from scaling it there and back."""
    value = signal * scale.spread + scale.center
    if abs(value) < 1e-13 * abs(scale.center):
        return 0.0
    return float(f"{value:.12g}")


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
