"""The lines of working for each weight of a step: its correction, its change and its new value."""

from collections.abc import Mapping
from dataclasses import replace

from neurosim.explain.lines import Line
from neurosim.explain.terms import Quantity, Term, as_term, total
from neurosim.explain.working import Working
from neurosim.explain.writer import Piece, Writer
from neurosim.formulas.formula import Formula
from neurosim.model.plan import Link
from neurosim.notation.runs import of_name, plain


class Updating:
    def __init__(self, working: Working) -> None:
        self.working, self.of, self.enter = working, working.of, working.enter
        self.step, self.plan, self.learning = working.step, working.plan, working.learning

    def learns(self, link: Link) -> bool:
        """If not, there is nothing to say of it. Some rules leave the biases alone."""
        if self.step.purpose == "gradients":
            return not (link.is_bias and self.of.is_absent(link))
        if self.step.before.is_frozen(link):
            return False
        if link.is_bias and "is_bias" in self.learning.correction.uses:
            return bool(self.step.changes[link.parameter]) or self._use(link) != as_term(0)
        return True

    def _writer(self, formula: Formula, given: Mapping[str, Piece]) -> Writer:
        writer = Writer.of(formula, given)
        writer.show_settings_as(self.of.setting)
        return writer

    def _writer_of_use(self, link: Link) -> Writer:
        of, i = self.of, link.receiver
        x: Piece = 1.0 if link.is_bias else of.signal(link.sender)
        if i in self.plan.folded and self.learning.backpropagates and not link.is_bias:
            x = self.working.kinds.by_weight(link)
        given: dict[str, Piece] = {
            "x": x,
            "y": of.signal(i),
            "t": of.target(i),
            "w": of.weight(link).signed,
            "delta": of.delta(i).signed,
            "is_bias": float(link.is_bias),
        }
        return self._writer(self.learning.correction, given)

    def _use(self, link: Link) -> Term:
        return self._writer_of_use(link).term(self.learning.correction.shape.results[0])

    def _correction(self, link: Link) -> list[Line]:
        """They end with the line for g or, in books that go by gradients, for ∂L/∂w. For a tied
        weight that is the sum over its uses, and in a batch over the patterns."""
        of = self.of
        value = float(self.step.corrections[link.parameter])
        g = of.slope_of_loss(link) if of.by_gradients else of.about_weight("g", value, link)
        uses = list(self.plan.uses(link.parameter)) if self.plan.has_ties else [link]
        if self.learning.outputs_only and self.learning.needs_targets:
            uses = [each for each in uses if of.has_target(each.receiver)] or uses
        if len(uses) == 1:
            return self._writer_of_use(uses[0]).lines(g, self.learning.correction.shape.results[0])
        # Where the books' deltas have the other sign, that is taken outside the sum.
        turned = of.delta_sign < 0
        whole = total(of.sum_of(uses, lambda use: -self._use(use) if turned else self._use(use)))
        whole = whole / as_term(self.step.divisor) if self.step.divisor > 1 else whole
        remark = f"the sum over its {len(uses):,} uses"
        if self.step.is_batch:
            remark = f"the {'mean' if self.step.divisor > 1 else 'sum'} over the patterns"
        return [Line(g, -whole if turned else whole, remark)]

    def gradient(self, link: Link) -> list[Line]:
        return self.enter(*self._correction(link))

    def penalised_gradient(self, link: Link) -> list[Line]:
        """With any weight decay. It is minus the change, in a step whose learning rate is 1."""
        *asides, g = self._correction(link)
        lines = self.enter(*asides)
        decay = 0.0 if link.is_bias else getattr(self.step.rule, "weight_decay", 0.0)
        formula = g.formula or as_term(0)
        if decay:
            formula = formula - self.of.setting("weight_decay", decay) * self.of.weight(link)
        slope = self.of.slope_of_loss(link)
        subject = replace(slope, value=slope.sign * float(self.step.changes[link.parameter]) + 0.0)
        return lines + self.enter(replace(g, subject=subject, formula=formula))

    def remembered(self, link: Link) -> dict[str, Quantity]:
        """What the rule had in its memory before the step."""
        old: dict[str, Quantity] = {}
        for name in self.learning.memories:
            value = float(self.step.before.state.memory[name][link.parameter])
            old[name] = self.of.about_weight(name, value, link, "old")
            if self._is_the_change(name):
                runs = (*self.of.change(link).runs, *plain("(old)"))
                old[name] = self.of.of_weight(runs, value, "old change", link)
        return old

    def _is_the_change(self, memory: str) -> bool:
        change, *places = self.learning.change.shape.results
        return (
            memory == "previous_change" and change == places[self.learning.memories.index(memory)]
        )

    def change(self, link: Link) -> list[Line]:
        """The correction, each new memory, and the change. Alone, g needs no line of its own.
        Nor does the change, where a weight simply goes down its gradient."""
        of, (*asides, g) = self.of, self._correction(link)
        names = [name for name in self.learning.memories if not self._is_the_change(name)]
        own_line = self.working.every_line or of.by_gradients or names or asides or g.reasons
        lines = self.enter(*asides, g) if own_line or g.remark or not g.formula else []
        writer = self._change_writer(link, lines[-1].subject.signed if lines else g.formula)
        change_place, *places = writer.shape.results
        for place, name in sorted(zip(places, self.learning.memories, strict=True)):
            if name in names:
                now = float(self.step.after.memory[name][link.parameter])
                memory = of.about_weight(name, now, link, "kept" if name == "g" else "")
                lines += self.enter(*writer.lines(memory, place))
                if place in writer.steps:
                    writer.named[place] = lines[-1].subject
        if change_place in writer.named:
            return lines + self.enter(Line(of.change(link), writer.named[change_place]))
        if self._goes_straight_down:
            return lines
        return lines + self.enter(*writer.lines(of.change(link), change_place))

    @property
    def _goes_straight_down(self) -> bool:
        is_short = not self.learning.memories and len(self.learning.change.shape.steps) < 6
        return self.of.by_gradients and is_short and not self.working.every_change

    def _change_writer(self, link: Link, g: Term | None) -> Writer:
        given: dict[str, Piece] = {
            "g": g or 0.0,
            "w": self.of.weight(link).signed,
            "n": Quantity(of_name("n"), float(self.step.after.steps), is_given=True),
            "is_bias": float(link.is_bias),
        }
        given |= {f"memory.{name}": old.signed for name, old in self.remembered(link).items()}
        return self._writer(self.learning.change, given)

    def update(self, link: Link) -> list[Line]:
        """Both sides have the sign of the notation's weight, or of its threshold."""
        of, new = self.of, self.of.new_weight(link)
        change: Term = of.change(link)
        if self._goes_straight_down:
            writer = self._change_writer(link, of.slope_of_loss(link).signed)
            change = writer.term(writer.shape.results[0])
            change = change if new.sign > 0 else -change
        return self.enter(Line(replace(new, sign=1), of.weight(link) + change))
