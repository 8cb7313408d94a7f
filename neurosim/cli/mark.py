"""`neurosim mark`."""

from pathlib import Path

import click


@click.command(
    epilog="""\b
Examples:
  neurosim mark assignment.py submissions -o feedback
"""
)
@click.argument("assignment")
@click.argument("submissions")
@click.option("-o", "--out", default="feedback", help="The folder for the marks and the feedback.")
@click.option("--seconds", default=60.0, help="The most time for one part of one submission.")
@click.option("--megabytes", default=2000, help="The most memory for it, on Linux.")
def mark(assignment: str, submissions: str, out: str, seconds: float, megabytes: int) -> None:
    """Mark each script, notebook or student's folder in SUBMISSIONS.

    ASSIGNMENT is a Python file of checks, each a function under @worth(marks).

    This is no sandbox. Students' code runs with all your rights, and could forge its own marks.
    Run code that you do not trust in a container.
    """
    from neurosim.assignments import marker
    from neurosim.assignments.running import Limits

    results = marker.mark(assignment, submissions, out, Limits(seconds, megabytes))
    for name, marks, remark in results:
        line = f"{name}: {sum(marks.values()):g}. {remark}" if marks else f"{name}: {remark}"
        click.echo("".join(char if char.isprintable() else "?" for char in line.rstrip()))
    marked = sum(bool(result.marks) for result in results)
    click.echo(f"Marked {marked:,} of {len(results):,}. The marks are in {Path(out, 'marks.csv')}")
