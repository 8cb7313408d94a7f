"""Options that several commands share."""

from collections.abc import Callable

import click

from neurosim.notation.notation import PRESETS

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def together(*decorators: Decorator) -> Decorator:
    """As if they stood above a command, in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


notation = click.option(
    "--notation", type=click.Choice(list(PRESETS)), help="By default, the network's."
)
activations = together(
    click.option("--activation", help="With layer sizes: the activation.  [default: sigmoid]"),
    click.option("--output-activation", help="With layer sizes: the outputs' activation."),
)
