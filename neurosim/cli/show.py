"""The commands that show a network."""

import re
from typing import Any

import click

from neurosim import Backprop, Perceptron
from neurosim.cli.rules import rule_from, rule_options
from neurosim.drawing.options import THEMES
from neurosim.drawing.symbols import NOTATIONS
from neurosim.errors import InvalidValueError
from neurosim.patterns.coder import Coder, input_coder, output_coder
from neurosim.sources import network_from, parts_from

notation = click.option("--notation", type=click.Choice(NOTATIONS[1:]), help="Vij, Wjk or Wij.")


@click.command(
    epilog="""\b
Examples:
  neurosim draw 3-4-2 -o net.svg
  neurosim draw 2-2-1 --no-weights --biases units -o figure.tex
  neurosim draw net.json --highlight 'X1->Z1' -o net.pdf
"""
)
@click.argument("network")
@click.option("-o", "--out", required=True, help="A .svg, .png, .pdf, .dot, .tex or .tikz file.")
@click.option(
    "--labels", type=click.Choice(["auto", "values", "symbols", "both", "none"]), default="auto"
)
@click.option("--weights/--no-weights", default=True, help="Show sign and size on the lines.")
@click.option("--biases", type=click.Choice(["inside", "units", "none"]), default="inside")
@notation
@click.option("--direction", type=click.Choice(["LR", "BT"]), help="LR, unless it is unrolled.")
@click.option("--theme", type=click.Choice(list(THEMES)), default="light")
@click.option("--digits", default=2, help="Decimals in each number.")
@click.option("--highlight", multiple=True, help="A neuron, or SOURCE->TARGET. May be repeated.")
@click.option("--elide/--no-elide", default=None, help="Shorten a large network with dots.")
@click.option("--grids/--no-grids", default=True, help="Draw a convolution as its grids.")
@click.option("--legend/--no-legend", default=True)
@click.option("--activation", help="With layer sizes: the activation.  [default: sigmoid]")
@click.option("--output-activation", help="With layer sizes: the outputs' activation.")
@click.option("--seed", type=int, help="With layer sizes: the weights' seed.  [default: 0]")
def draw(network: str, out: str, highlight: list[str], **options: Any) -> None:
    """Draw NETWORK: layer sizes such as 3-4-2, or a saved file."""
    settings = {key: options.pop(key) for key in ("activation", "output_activation", "seed")}
    options = {key: None if value == "none" else value for key, value in options.items()}
    network_from(network, **settings).draw(out, highlight=parts_from(highlight), **options)


class ListsOfValues(click.Command):
    """Lets `--input 1 -0.5` stand for `--input=1 --input=-0.5`, which Click alone cannot."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread, option = [], None
        for arg in args:
            if arg in ("--input", "--target"):
                option = arg
            elif option and not re.match(r"--|-[oh]", arg):
                spread.append(f"{option}={arg}")
            else:
                option = None
                spread.append(arg)
        return super().parse_args(ctx, spread)


@click.command(
    cls=ListsOfValues,
    epilog="""\b
Examples:
  neurosim explain net.json --input 1 0 --target 1
  neurosim explain 2-2-1 --input 1 -1 --target 1 --learning-rate 0.5 -o step.html
""",
)
@click.argument("network")
@click.option("--input", "x", multiple=True, required=True, metavar="VALUE...", help="One pattern.")
@click.option(
    "--target", multiple=True, metavar="VALUE...", help="Its targets, if the rule takes any."
)
@rule_options
@click.option("--about", multiple=True, help="Only this neuron, or SOURCE->TARGET.")
@click.option("--digits", default=4, help="Decimals in each number.")
@notation
@click.option("-o", "--out", help="A .txt, .md, .tex or .html file, instead of printing.")
def explain(
    network: str, x: list[str], target: list[str], about: list[str], out: str | None, **options: Any
) -> None:
    """Work through one step of learning on NETWORK. Its file is not changed.

    The rule is by default the one that last trained the network; for a new network it is the
    perceptron's if the outputs are steps, and else backpropagation at a rate of 0.5.

    If it has delays, --input lists one step after another, and --target every step or the last.
    """
    net = network_from(network)
    steps = any(neuron.activation.levels for neuron in net.outputs)
    rule = rule_from(options, net.last_rule or (Perceptron() if steps else Backprop(0.5)))
    plan = net.snapshot().plan
    if plan.is_recurrent:
        trace = net.step(
            _steps(x, input_coder(plan)), _steps(target, output_coder(plan)) or None, rule
        )
    else:
        trace = net.step(x, target or None, rule)
    options |= {"about": parts_from(about)} if about else {}
    if out:
        trace.save(out, **options)
    else:
        click.echo(trace.explain(**options))


def _steps(values: list[str], coder: Coder) -> list[list[str]]:
    width = len(coder.columns)
    if not width or len(values) % width:
        raise InvalidValueError(
            f"each step has {width} {coder.what}s, so --{coder.what} cannot have {len(values)}"
        )
    return [values[start : start + width] for start in range(0, len(values), width)]
