"""What a reader is told before the working: the rule's settings, and the conventions."""

import unicodedata
from collections.abc import Sequence

from neurosim.explain.lines import Line
from neurosim.explain.quantities import Quantities
from neurosim.explain.sections import Name, Prose
from neurosim.explain.terms import Quantity, symbol_alone
from neurosim.explain.writer import Writer
from neurosim.formulas.formula import Formula
from neurosim.formulas.rule import Rule, name_of, settings_of
from neurosim.formulas.rules import is_built_in
from neurosim.notation.runs import letters, of_name
from neurosim.training.step import Step

LOSSES = {
    "squared": "half the sum of the squared errors",
    "sum_squared": "the sum of the squared errors",
    "mean_squared": "the mean of the squared errors",
    "absolute": "the sum of the absolute errors",
    "cross_entropy": "the cross-entropy",
}


def rule_name(rule: Rule) -> str:
    return rule.title if is_built_in(rule) and rule.title else name_of(rule)


def title_of(step: Step) -> str:
    if step.learning.only_measures:
        return "The gradient of a computation graph"
    if step.purpose == "forward":
        return "The forward pass"
    if step.purpose == "gradients":
        return "The gradients of the loss"
    return f"One {'batch' if step.is_batch else 'step'} of {rule_name(step.rule)}"


def stated(of: Quantities, quantity: Quantity) -> Line:
    """As it is given in a question."""
    return of.sheet.printed(Line(quantity))


def settings_in_use(of: Quantities) -> Prose:
    """Those that the rule's formulas use, such as: Learning rate α = 0.5, momentum μ = 0.9."""
    learning = of.learning
    if learning.only_measures:
        return ["f is the sum of the outputs, and each δ is the derivative of f by a net input. "]
    formulas = [learning.correction, learning.change, *learning.output_deltas(of.plan.output_kinds)]
    used = {name for formula in formulas for name in formula.shape.settings}
    parts: Prose = []
    for name, value in settings_of(learning.rule).items():
        if name in used and of.step.purpose == "update":
            setting = of.setting(name, float(value))
            words = "" if _speaks_for_itself(setting, name) else name.replace("_", " ") + " "
            parts += [f", {words}" if parts else words.capitalize(), stated(of, setting)]
    if loss := learning.loss:
        parts += ["; the loss " if parts else "The loss ", symbol_alone(of.loss_symbol), " is "]
        if loss.built_in:
            parts.append(LOSSES[loss.name])
        else:
            parts += [Name(loss.name), *_in_symbols(loss.value, ", the sum of ")]
        if of.step.is_batch:
            parts.append(f", {'averaged' if of.step.divisor > 1 else 'added up'} over the patterns")
    return [*parts, ". "] if parts else []


def _speaks_for_itself(setting: Quantity, name: str) -> bool:
    """Whether a setting's symbol is just its name, as β₁ is that of beta1."""
    if name == "learning_rate":
        return False
    text = letters(setting.runs)
    spelt_out = unicodedata.name(text[0], "?").split()[-1].lower()
    return text == name or name.startswith(spelt_out)


def _in_symbols(formula: Formula, opening: str) -> Prose:
    """A formula of the user's own, if it has no branches."""
    if formula.is_opaque or formula.is_joint:
        return []
    any_value = 0.5  # with no branches, it changes nothing that is printed
    given = {name: Quantity(of_name(name), any_value) for name in formula.shape.arguments}
    writer = Writer.of(formula, given)
    term, reasons = writer.write(writer.result)
    has_branches = any(step.operation.conditions for step in formula.shape.steps)
    if term is None or reasons or has_branches:
        return []
    return [opening, term]


def conventions(of: Quantities) -> Prose:
    """How to read a weight's indices, and what a threshold is."""
    template = of.symbols.weight_template
    notation = of.notation
    parts: Prose = []
    if "<from>" in template and "<to>" in template:
        first = "sender" if template.index("<from>") < template.index("<to>") else "receiver"
        has_index_0 = notation.bias is None and not notation.threshold and of.has_biases
        bias = ", and index 0 is the bias" if has_index_0 else ""
        parts.append(f"A weight's first index is its {first}'s{bias}. ")
    if notation.threshold and of.has_biases:
        parts.append("A neuron's threshold is taken from its weighted sum. ")
    return parts


def introduction(of: Quantities, neurons: Sequence[int], convention: Prose) -> list[Prose]:
    """The opening paragraph, if there is anything to say."""
    plan = of.plan
    parts = [*settings_in_use(of), *convention]
    if of.delta_sign < 0 and of.step.purpose != "forward":
        parts.append("A delta is the derivative of the loss by a net input. ")
    if plan.is_unrolled:
        unit = "a pattern of the batch" if of.step.is_batch else "a step of time"
        parts.append(f"A number in brackets after a symbol is {unit}. ")
    activations = {plan.activations[i]: i for i in reversed(neurons) if i in plan.computing}
    for activation, i in activations.items():
        if activation.dead_zone is not None:
            parts.append(
                f"The step gives 0 within {activation.dead_zone:g} of 0, and else 1 or -1. "
            )
        elif activation.built_in and activation.name == "leaky_relu":
            parts.append(f"Below 0, the leaky ReLU's slope is {activation.derivative(-1.0):g}. ")
        elif not activation.built_in:
            parts += [symbol_alone(of.symbols.name(i)), " has the activation "]
            parts += [Name(activation.name), *_in_symbols(activation.printed, ", which is "), ". "]
    if parts and isinstance(parts[-1], str):
        parts[-1] = parts[-1].rstrip()
    return [parts] if parts else []
