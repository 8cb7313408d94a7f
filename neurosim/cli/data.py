"""The commands that work on tables."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import click

import neurosim as ns
from neurosim.cli.options import together
from neurosim.cli.rules import OPTIONS, rule_from, rule_options
from neurosim.engines.choice import ENGINES
from neurosim.patterns.coder import input_coder
from neurosim.system import write_file

SEPARATORS = {",": ",", ";": ";", "tab": "\t", "space": " ", "|": "|"}


file_options = together(
    click.option("--header/--no-header", default=None, help="Found unless given."),
    click.option("--separator", type=click.Choice(list(SEPARATORS)), help="Found unless given."),
    click.option("--decimal", type=click.Choice([".", ","]), help="Found unless given."),
    click.option("--encoding", help="Such as cp1251, unless it is Unicode or Western text."),
    click.option("--sheet", help="Of a workbook that has several."),
    click.option("--missing", multiple=True, help="Only this marks a missing value, not NA or ?."),
    click.option("--engine", type=click.Choice(ENGINES), default="auto"),
)


def _read(file: str, options: dict[str, Any], expect: list[str]) -> ns.Table:
    """It takes the file's options out of `options`."""
    given = {name: options.pop(name) for name in ("header", "decimal", "encoding", "sheet")}
    if markers := options.pop("missing"):
        given["missing"] = markers
    separator = SEPARATORS.get(options.pop("separator"))
    return ns.read_table(file, separator=separator, expect=expect, **given)


def _columns(given: list[str], table: ns.Table) -> list[str]:
    """Names or numbers, from options that may hold a list such as a,b or a range such as 4-7."""
    columns = []
    for text in given:
        parts = [text] if text in table.columns else text.split(",")
        for part in parts:
            columns += [part] if part in table.columns else _expanded(part)
    return columns


def _expanded(text: str) -> list[str]:
    """The numbers of a range, or else the text as it is."""
    span = re.fullmatch(r"(\d{1,5})-(\d{1,5})", text)
    if span is None or int(span[1]) > int(span[2]):
        return [text]
    return [str(n) for n in range(int(span[1]), int(span[2]) + 1)]


def _sizes(hidden: str | None) -> list[int] | None:
    if hidden is None:
        return None
    if not re.fullmatch(r"\d{1,9}([,-]\d{1,9})*", hidden):
        raise ns.InvalidValueError(f"--hidden takes sizes such as 8 or 16,8, not {hidden!r}")
    return [size for size in map(int, re.split("[,-]", hidden)) if size]


def _check_output(out: str | None, *inputs: str) -> None:
    """Before the work is done, rather than after."""
    if out and Path(out).resolve() in [Path(each).resolve() for each in inputs]:
        raise ns.InvalidValueError(f"writing {out} would replace an input: choose another name")
    if out and not Path(out).resolve().parent.is_dir():
        raise ns.FileAccessError(f"cannot write {out}: its folder does not exist")


@click.command(
    epilog="""\b
Examples:
  neurosim train penguins.csv --target species --out net.json
  neurosim train iris.data --target 5 --hidden 8 --seed 0
  neurosim train letters.csv --target 64-70 --rule perceptron
"""
)
@click.argument("file")
@click.option("--target", multiple=True, help="The columns to learn: names, or numbers from 1.")
@click.option("-o", "--out", help="Where to save the network.")
@click.option(
    "--hidden", help="Hidden layer sizes, such as 8 or 16,8, or 0 for none. Chosen unless given."
)
@click.option("--activation", help="Of the hidden neurons.")
@click.option("--seed", default=0, help="Of the weights, the split and the shuffling.")
@click.option("--task", type=click.Choice(["classes", "numbers"]), help="What the targets are.")
@click.option("--inputs", multiple=True, help="Exactly these input columns.")
@click.option("--ignore", multiple=True, help="Columns to leave out.")
@click.option("--categorical", multiple=True, help="Columns of numbers that are categories.")
@click.option("--holdout", type=float, help="The share of rows held out.  [default: 0.2]")
@rule_options
@click.option("--epochs", type=int, help="Chosen unless given.")
@click.option("--batch-size", type=int, help="Rows for each update: 32, or 128 in a large table.")
@click.option("--tolerance", type=float, help="Stop when an epoch's error is below this.")
@file_options
def train(file: str, out: str | None, hidden: str | None, **options: Any) -> None:
    """Train a network on the table in FILE, and report on held-out rows."""
    sizes = _sizes(hidden)
    _check_output(out, file)
    targets = [name for each in options["target"] for name in (each, *each.split(","))]
    table = _read(file, options, expect=targets)
    for key in ("target", "inputs", "ignore", "categorical"):
        options[key] = _columns(options[key], table) or None
    settings = {name: options.pop(name) for name in OPTIONS}
    fit = ns.fit(table, hidden=sizes, rule=lambda default: rule_from(settings, default), **options)
    click.echo(fit)
    if out:
        fit.net.save(out)
        click.echo(f"\nSaved the network to {out}")
    else:
        click.echo("\nNothing was saved: add --out net.json")


@click.command(
    epilog="""\b
Example:
  neurosim predict net.json new_penguins.csv > answers.csv
"""
)
@click.argument("network")
@click.argument("file")
@click.option("-o", "--out", help="Write to this file instead of printing.")
@file_options
def predict(network: str, file: str, out: str | None, engine: str, **options: Any) -> None:
    """Print the NETWORK's answer for each row of FILE, as CSV. Columns are matched by name."""
    from neurosim.tables.answering import as_csv

    _check_output(out, network, file)
    net = ns.load(network)
    table = _read(file, options, input_coder(net.snapshot().plan).columns)
    answers = ns.predict_table(net, table, engine)
    if out:
        write_file(out, as_csv(answers))
    else:
        click.echo(as_csv(answers), nl=False)
    gaps = next(iter(answers.values())).count(None)
    note = f" Rows with missing cells, and so no answer: {gaps:,}." if gaps else ""
    click.echo(f"Read {file}: {table.how}.{note}", err=True)
