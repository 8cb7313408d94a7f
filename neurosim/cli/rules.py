"""The options that choose a learning rule, shared by the commands that learn."""

import dataclasses
from typing import Any

import click

from neurosim import Backprop, InvalidValueError, Rule
from neurosim.cli.options import together
from neurosim.formulas.losses import LOSSES
from neurosim.formulas.rules import RULES, is_built_in

KINDS = {name.lower().removesuffix("rule"): kind for name, kind in RULES.items()}
OPTIONS = {
    "rule": (click.Choice(list(KINDS)), "The learning rule. In train, Adam by default."),
    "learning_rate": (float, "Of any rule."),
    "momentum": (float, "Of backprop."),
    "weight_decay": (float, "Of backprop or adam."),
    "loss": (click.Choice(list(LOSSES)), "Of backprop, rprop or adam."),
    "update": (click.Choice(["error", "target"]), "The perceptron's delta: t - y, or t."),
}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


rule_options = together(
    *(click.option(_flag(name), type=kind, help=about) for name, (kind, about) in OPTIONS.items())
)


def rule_from(options: dict[str, Any], default: Rule) -> Rule:
    """Take the rule's options out of `options`. What they leave unsaid comes from `default`."""
    given = {name: value for name in OPTIONS if (value := options.pop(name)) is not None}
    if not given and is_built_in(default):
        return default
    if "rule" not in given and not is_built_in(default):
        raise InvalidValueError(f"the network was trained by your own {default!r}: give --rule")
    kind: Any = KINDS[given.pop("rule")] if "rule" in given else type(default)
    known = {field.name for field in dataclasses.fields(kind)}
    if unknown := given.keys() - known:
        raise InvalidValueError(
            f"{kind.__name__} takes no {_flag(min(unknown))}: choose another --rule"
        )
    kept = vars(default) if kind is type(default) else {"loss": default.loss}
    settings: dict[str, Any] = {"learning_rate": 0.1} if kind is Backprop else {}
    settings |= {key: value for key, value in kept.items() if key in known}
    rule: Rule = kind(**(settings | given))
    return rule
