"""The commands that work a step by hand: a solution, a handout, or an exam's variants."""

import os
import re
from typing import Any, NamedTuple

import click

from neurosim import Backprop, Network, Perceptron, Rule, Trace, checks
from neurosim.cli.options import activations, notation, together
from neurosim.cli.rules import OPTIONS, rule_from, rule_options
from neurosim.errors import InvalidValueError
from neurosim.formulas.learning import learning_of
from neurosim.formulas.rules import is_built_in
from neurosim.patterns.coder import Coder, input_coder, output_coder
from neurosim.sources import network_from, parts_from

FORMATS = "A .tex, .md, .html or .txt file"


class ListsOfValues(click.Command):
    """Lets `--input 1 -0.5` stand for `--input=1 --input=-0.5`, which Click alone cannot."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread = []
        option = None
        for arg in args:
            if arg in ("--input", "--target"):
                option = arg
            elif option and not re.match(r"--|-[oh]", arg):
                spread.append(f"{option}={arg}")
            else:
                option = None
                spread.append(arg)
        return super().parse_args(ctx, spread)


class Exercise(NamedTuple):
    net: Network
    inputs: list[list[str]]
    trace: Trace | None  # a forward pass has none


patterns = together(
    click.option(
        "--input",
        "x",
        multiple=True,
        required=True,
        metavar="VALUE...",
        help="One row after another.",
    ),
    click.option("--target", multiple=True, metavar="VALUE...", help="Their targets."),
    click.option(
        "--reduction", type=click.Choice(["mean", "sum"]), default="mean", help="Of a batch."
    ),
)
working = together(
    click.argument("network"),
    rule_options,
    notation,
    click.option("--digits", default=4, help="Decimals in each result."),
    click.option(
        "--numbers", type=click.Choice(["full", "rounded", "exact"]), help="[default: full]"
    ),
    click.option("--matrix", is_flag=True, default=None, help="Work in vectors and matrices."),
    activations,
)


@click.command(
    cls=ListsOfValues,
    epilog="""\b
Examples:
  neurosim explain net.json --input 1 0 --target 1
  neurosim explain net.json --input 1 0 --notation layers --matrix
  neurosim explain 2-2-1 --input 1 -1 --target 1 --learning-rate 0.5 -o step.html
""",
)
@patterns
@working
@click.option("--about", multiple=True, help="Only this neuron, or SOURCE->TARGET.")
@click.option("-o", "--out", help="A .txt, .md or .tex file, or .html for the step player.")
def explain(about: list[str], out: str | None, **options: Any) -> None:
    """Work through one step of learning on NETWORK or, with no --target, its forward pass.
    NETWORK is layer sizes such as 2-2-1, or a saved file, which is not changed.

    The rule is by default the one that last trained the network; for a new network it is the
    perceptron's if the outputs are steps, and else backpropagation at a rate of 0.5.

    Several rows are a batch or, if the network has delays, the steps of a sequence.
    """
    if about:
        options["about"] = parts_from(about)
    net, inputs, trace = _exercise(options)
    if trace and out:
        trace.save(out, **options)
        return
    solution = trace.explain(**options) if trace else net.explain(inputs, **options)
    if out:
        solution.save(out)
    else:
        click.echo(solution)


@click.command(
    cls=ListsOfValues,
    epilog="""\b
Examples:
  neurosim handout net.json --input 1 0 --target 1 --blanks -o question.tex
  neurosim handout net.json --input 1 0 --target 1 --notation numbered -o answer.html
""",
)
@patterns
@working
@click.option("--answers/--blanks", default=True, help="The worked solution, or room for it.")
@click.option("--title")
@click.option("-o", "--out", required=True, help=f"{FORMATS}.")
def handout(out: str, answers: bool, title: str | None, **options: Any) -> None:
    """Write a question on NETWORK, with its figure and its solution. The step is chosen as in
    `neurosim explain`."""
    net, inputs, trace = _exercise(options)
    solution = trace.explain(**options) if trace else net.explain(inputs, **options)
    solution.handout(out, answers=answers, title=title)


@click.command(
    epilog="""\b
Examples:
  neurosim variants 2-2-1 --count 30 --seed 2027 -o exam.tex --key key.tex
"""
)
@working
@click.option("--count", default=30, help="How many variants.")
@click.option("--seed", default=0, help="Another seed gives other numbers.")
@click.option("--rows", type=int, help="Patterns in a batch, or steps in a sequence.")
@click.option("--title", default="")
@click.option("-o", "--out", required=True, help=f"{FORMATS} for the questions.")
@click.option("--key", required=True, help=f"{FORMATS} for their solutions.")
def variants(out: str, key: str, count: int, seed: int, rows: int | None, **options: Any) -> None:
    """Write different questions on one step of learning, with friendly numbers, and their key."""
    from neurosim.exams import Exam

    if os.path.realpath(out) == os.path.realpath(key):
        raise InvalidValueError("the key would replace the questions: give it a file of its own")
    net = _network(options)
    exam = Exam(net, count, seed, _rule(net, options), rows=rows)
    options = {name: value for name, value in options.items() if value is not None}
    questions = exam.questions(**options)
    exam.key(key, **options)
    questions.save(out)


def _network(options: dict[str, Any]) -> Network:
    settings = {name: options.pop(name) for name in ("activation", "output_activation")}
    return network_from(options.pop("network"), **settings)


def _rule(net: Network, options: dict[str, Any]) -> Rule:
    has_steps = any(neuron.activation.levels for neuron in net.outputs)
    return rule_from(options, net.last_rule or (Perceptron() if has_steps else Backprop(0.5)))


def _exercise(options: dict[str, Any]) -> Exercise:
    """It takes its options out, and leaves those that were given for the solution."""
    net = _network(options)
    values = options.pop("x")
    target = options.pop("target")
    reduction = options.pop("reduction")
    chose_a_rule = any(options[name] is not None for name in OPTIONS)
    rule = _rule(net, options) if target or chose_a_rule or _learns_alone(net) else None
    for name, value in list(options.items()):
        if value is None:
            del options[name]
    plan = net.snapshot().plan
    inputs = _rows(values, input_coder(plan))
    targets = _rows(target, output_coder(plan)) or None
    trace = None if rule is None else net.step(inputs, targets, rule, reduction)
    return Exercise(net, inputs, trace)


def _learns_alone(net: Network) -> bool:
    rule = net.last_rule
    return rule is not None and is_built_in(rule) and not learning_of(rule).needs_targets


def _rows(values: list[str], coder: Coder) -> list[list[str]]:
    width = len(coder.columns)
    if not width or len(values) % width:
        raise InvalidValueError(
            f"each row has {checks.count(width, coder.what)} ({checks.listing(coder.columns)}), "
            f"so --{coder.what} cannot have {checks.count(len(values), 'value')}"
        )
    return [values[start : start + width] for start in range(0, len(values), width)]
