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

SHORT_CHANGE = 5  # operations, up to which a change is written in the new weight's own line


class Updating:
    """`change` and then `update` give all the lines of one weight."""

    def __init__(self, working: Working) -> None:
        self.working = working
        self.enter = working.enter
        self.of = working.of
        self.step = working.step
        self.plan = working.plan
        self.learning = working.learning

    def learns(self, link: Link) -> bool:
        """If not, there is nothing to say of it. Some rules leave the biases alone."""
        if self.step.purpose == "gradients":
            return not self.of.step.before.is_absent(link)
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
        of = self.of
        i = link.receiver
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
        """The correction from one use of a weight."""
        writer = self._writer_of_use(link)
        return writer.term(writer.result)

    def _correction(self, link: Link) -> list[Line]:
        """They end with the line for g or, in books that go by gradients, for ∂L/∂w. For a tied
        weight that is the sum over its uses, and in a batch over the patterns."""
        of = self.of
        g = of.slope_of_loss(link) if of.by_gradients else of.correction(link)
        uses = list(self.plan.uses(link.parameter)) if self.plan.has_ties else [link]
        if self.learning.outputs_only and self.learning.needs_targets:
            uses = [each for each in uses if of.has_target(each.receiver)] or uses
        if len(uses) == 1:
            writer = self._writer_of_use(uses[0])
            return writer.lines(g, writer.result)
        if of.delta_sign < 0:  # each use has a minus sign, which is taken outside the sum
            whole = -of.averaged(total(of.sum_of(uses, lambda use: -self._use(use))))
        else:
            whole = of.averaged(total(of.sum_of(uses, self._use)))
        if self.step.is_batch:
            remark = f"the {'mean' if self.step.divisor > 1 else 'sum'} over the patterns"
        else:
            remark = f"the sum over its {len(uses):,} uses"
        return [Line(g, whole, remark)]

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
            if self._is_the_change(name):
                runs = (*self.of.change(link).runs, *plain("(old)"))
                value = self.step.before.state.memory[name][link.parameter]
                old[name] = self.of.of_weight(runs, value, "old change", link)
            else:
                old[name] = self.of.old_memory(name, link)
        return old

    def _is_the_change(self, memory: str) -> bool:
        """Whether what is remembered is just the change, as it is under momentum."""
        if memory != "previous_change":
            return False
        change_place, *memory_places = self.learning.change.shape.results
        return change_place == memory_places[self.learning.memories.index(memory)]

    def change(self, link: Link) -> list[Line]:
        """The correction, each new memory, and the change. Alone, g needs no line of its own.
        Nor does the change, where a weight simply goes down its gradient."""
        *asides, g = self._correction(link)
        memories = [name for name in self.learning.memories if not self._is_the_change(name)]
        is_asked_for = self.working.every_line or self.of.by_gradients
        has_more_to_say = asides or g.reasons or g.remark
        if is_asked_for or memories or has_more_to_say or g.formula is None:
            lines = self.enter(*asides, g)
            writer = self._change_writer(link, lines[-1].subject.signed)
        else:
            lines = []
            writer = self._change_writer(link, g.formula)
        lines += self._new_memories(link, memories, writer)
        if writer.result in writer.named:  # the change is one of the memories
            lines += self.enter(Line(self.of.change(link), writer.named[writer.result]))
        elif not self._goes_straight_down:
            lines += self.enter(*writer.lines(self.of.change(link), writer.result))
        return lines

    def _new_memories(self, link: Link, names: list[str], writer: Writer) -> list[Line]:
        """In the order in which the rule works them out. Later lines use their symbols."""
        _, *places = writer.shape.results
        lines: list[Line] = []
        for place, name in sorted(zip(places, self.learning.memories, strict=True)):
            if name in names:
                lines += self.enter(*writer.lines(self.of.new_memory(name, link), place))
                if place in writer.steps:
                    writer.named[place] = lines[-1].subject
        return lines

    @property
    def _goes_straight_down(self) -> bool:
        """Whether the new weight is written as w - α ∂L/∂w, with no line for the change."""
        if not self.of.by_gradients or self.learning.memories or self.working.every_change:
            return False
        return len(self.learning.change.shape.steps) <= SHORT_CHANGE

    def _change_writer(self, link: Link, g: Term) -> Writer:
        given: dict[str, Piece] = {
            "g": g,
            "w": self.of.weight(link).signed,
            "n": Quantity(of_name("n"), float(self.step.after.steps), is_given=True),
            "is_bias": float(link.is_bias),
        }
        given |= {f"memory.{name}": old.signed for name, old in self.remembered(link).items()}
        return self._writer(self.learning.change, given)

    def update(self, link: Link) -> list[Line]:
        """The new weight is the old one plus the change, and so is a new threshold."""
        of = self.of
        new = of.new_weight(link)
        change: Term = of.change(link)
        if self._goes_straight_down:
            writer = self._change_writer(link, of.slope_of_loss(link).signed)
            change = writer.term(writer.result)
            if new.sign < 0:
                change = -change
        return [of.sheet.enter(Line(new, of.weight(link) + change))]
