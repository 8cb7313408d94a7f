"""`neurosim draw`."""

from typing import Any

import click

from neurosim.cli.options import activations, notation
from neurosim.drawing.colours import THEMES
from neurosim.sources import network_from, parts_from, path_from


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
@click.option("--names/--no-names", default=True, help="Without them, neurons are small.")
@click.option("--chain", help="A path, such as 'X1->Z1->Y1', to show with its chain rule.")
@click.option("--dropped", multiple=True, help="A neuron to cross out. May be repeated.")
@click.option("--opened", help="One neuron, to show from the inside.")
@click.option("--caption", "captions", multiple=True, help="Once for each layer.")
@click.option("--colours", is_flag=True, help="Colour the inputs, hidden layers and outputs.")
@click.option("--width", help="The most, such as 8cm.")
@click.option("--legend/--no-legend", default=True)
@activations
@click.option("--seed", type=int, help="With layer sizes: the weights' seed.  [default: 0]")
def draw(network: str, out: str, highlight: list[str], chain: str | None, **options: Any) -> None:
    """Draw NETWORK: layer sizes such as 3-4-2, or a saved file."""
    settings = {key: options.pop(key) for key in ("activation", "output_activation", "seed")}
    options = {key: None if value == "none" else value for key, value in options.items()}
    options["chain"] = path_from(chain or "")
    network_from(network, **settings).draw(out, highlight=parts_from(highlight), **options)
