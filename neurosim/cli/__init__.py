"""The `neurosim` command."""

import sys

import click

from neurosim import NeurosimError, __version__
from neurosim.cli.data import predict, train
from neurosim.cli.demo import demo
from neurosim.cli.mark import mark
from neurosim.cli.show import draw
from neurosim.cli.solve import explain, handout, variants

INTERRUPTED = 130  # the status that shells give for Ctrl-C
EXAMPLES = """\b
Examples:
  neurosim demo
  neurosim train penguins.csv --target species --out net.json
  neurosim predict net.json new_penguins.csv
  neurosim draw 3-4-2 -o net.svg
  neurosim explain net.json --input 1 0 --target 1
  neurosim variants 2-2-1 --count 30 -o exam.tex --key key.tex
"""


@click.group(
    commands=[demo, draw, explain, handout, mark, predict, train, variants],
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="neurosim")
def neurosim() -> None:
    """A neural-network simulator in which nothing is hidden."""


def main(arguments: list[str] | None = None) -> int:
    """Run a command. A mistake is one line on stderr, with no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8")
    try:
        neurosim.main(arguments, "neurosim", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except NeurosimError as error:
        return _fail(str(error), 1)
    except click.Abort:
        return _fail("interrupted", INTERRUPTED)
    return 0


def _fail(message: str, status: int) -> int:
    click.echo("neurosim: " + " ".join(message.splitlines()), err=True)
    return status
