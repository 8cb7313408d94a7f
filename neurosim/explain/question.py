"""The question that a worked solution answers: the network, what is given, and what to do."""

from neurosim.drawing import diagram, views
from neurosim.drawing.diagram import Diagram
from neurosim.drawing.selection import LEGIBLE
from neurosim.errors import TooLargeError
from neurosim.explain.introduction import introduction, rule_name, stated
from neurosim.explain.lines import Line
from neurosim.explain.quantities import Quantities
from neurosim.explain.sections import Name, Prose, Section, with_commas
from neurosim.explain.sheets import Exact, Rounded
from neurosim.explain.terms import Quantity
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.formulas.rules import is_built_in
from neurosim.model.plan import Plan, Snapshot

MAX_GIVEN = 400  # numbers
MOST_DRAWN_DIGITS = 4
MOST_DRAWN_VALUES = 20  # connections, up to which the figure gives their weights
ASKED = ("net_input", "output", "loss", "error", "delta", "gradient", "change", "new_weight")


def is_asked(line: Line) -> bool:
    return next(line.subject.quantities()).kind in ASKED


def sections(of: Quantities, convention: Prose) -> list[Section]:
    check_size(of.plan)
    opening = [_task(of), *introduction(of, of.plan.declared, convention)]
    return [Section("", opening, figure=_figure(of)), Section("Given", _givens(of))]


def check_size(plan: Plan) -> None:
    if (count := plan.parameter_count + len(plan.inputs)) > MAX_GIVEN:
        raise TooLargeError(
            f"a question would have to give {count:,} numbers, and the limit is {MAX_GIVEN}: use a "
            "smaller network, or explain() alone"
        )


def _task(of: Quantities) -> Prose:
    step = of.step
    task: Prose
    if step.learning.only_measures:
        task = ["Work out f, and its derivative by each input. "]
    elif step.purpose == "forward":
        task = ["Work out the outputs of this network. "]
    elif step.purpose == "gradients":
        task = ["Work out the loss of this network, and its derivative by each weight. "]
    else:
        rule = rule_name(step.rule) if is_built_in(step.rule) else Name(rule_name(step.rule))
        batch = ", with all the patterns as one batch" if step.is_batch else ""
        task = ["Take one step of ", rule, f" on this network{batch}. "]
    places = f"{of.sheet.digits} decimal places"
    if isinstance(of.sheet, Exact):
        return [*task, "Give exact fractions."]
    if isinstance(of.sheet, Rounded):
        return [*task, f"Round each result to {places}, and carry the rounded value on."]
    return [*task, f"Give your answers to {places}."]


def _figure(of: Quantities) -> Diagram:
    network = Snapshot(of.step.own_plan, of.step.before.state)
    values = network.state.values
    connections = len(network.plan.connections)

    def is_exact_to(digits: int) -> bool:
        return bool(abs(values.round(digits) - values).max() < 1e-12)

    most = min(of.sheet.digits, MOST_DRAWN_DIGITS)
    digits = next(filter(is_exact_to, range(most)), most)
    if connections > LEGIBLE:
        labels = None
    elif connections <= MOST_DRAWN_VALUES and is_exact_to(digits):
        labels = "both"
    else:  # the values are only given below
        labels = "symbols"
    options = {
        "labels": labels,
        "notation": of.notation,
        "digits": digits,
        "weights": False,
    }
    return diagram.draw(views.of_network(network), None, options)


def _givens(of: Quantities) -> list[Prose]:
    plan = of.plan
    frozen = of.step.before.is_frozen
    links = [link for link in of.symbols.first_uses if not of.step.before.is_absent(link)]
    weights = [link for link in links if not link.is_bias]
    biases = [link for link in links if link.is_bias]
    groups = {
        "Inputs": [of.signal(i) for i in plan.declared if i in plan.inputs],
        "Targets": [of.target(i) for i in plan.outputs if plan.names[i] in of.step.target],
        "Weights": [of.weight(link) for link in weights],
        "Thresholds" if of.notation.threshold else "Biases": [of.weight(link) for link in biases],
    }
    learning = [link for link in weights + biases if not frozen(link)]
    updating = Updating(Working(of))
    memory = [old for link in learning for old in updating.remembered(link).values()]
    if any(old.value for old in memory):
        groups["From earlier steps"] = memory
    prose = []
    for title, quantities in groups.items():
        if quantities:
            prose.append(_listed(title, [stated(of, each) for each in quantities]))
    if memory and not any(old.value for old in memory):
        prose.append(["All that the rule remembers from earlier steps is 0."])
    if "n" in of.learning.change.uses:
        prose.append([f"This is update number {of.step.after.steps:,}."])
    fixed = [of.weight(link) for link in weights + biases if frozen(link)]
    if fixed and of.step.purpose == "update" and not of.learning.only_measures:
        prose.append(_listed("These do not change", fixed))
    return prose


def _listed(title: str, items: list[Line] | list[Quantity]) -> Prose:
    return [f"{title}: ", *with_commas(items), "."]
