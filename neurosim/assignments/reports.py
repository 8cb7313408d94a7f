"""Writes the table of marks, and each student's feedback."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

from neurosim.assignments.loading import PASSED_OVER
from neurosim.assignments.outcome import Outcome
from neurosim.system import write_file
from neurosim.testing.scheme import Part

NOTES_IN_A_REMARK = 2


class Result(NamedTuple):
    """A row of the table."""

    name: str
    marks: dict[str, float]  # by part; none, if it was not marked
    remark: str


def remark_on(outcomes: dict[str, Outcome]) -> str:
    """What a teacher may want to look into. A statement that was passed over matters only if some
    part could not be checked."""
    unchecked = {each.text for each in outcomes.values() if each.status in ("missing", "stopped")}
    notes = _notes(outcomes)
    if not unchecked:
        notes = [note for note in notes if not note.startswith(PASSED_OVER)]
    return " ".join(sorted(unchecked) + notes[:NOTES_IN_A_REMARK])


def _notes(outcomes: dict[str, Outcome]) -> list[str]:
    """Each once, as a sentence."""
    notes = [f"{note}." for part in sorted(outcomes) for note in outcomes[part].notes]
    return list(dict.fromkeys(notes))


def write_feedback(
    out: Path, result: Result, parts: dict[str, Part], outcomes: dict[str, Outcome]
) -> None:
    most = sum(part.marks for part in parts.values())
    blocks = [f"{result.name}: {sum(result.marks.values()):g} out of {most:g}"]
    for name, part in parts.items():
        outcome = outcomes[name]
        block = f"{name}: {result.marks[name]:g} out of {part.marks:g}\n{outcome.text}"
        if outcome.picture:
            picture = out / f"{result.name}-{name}.svg"
            write_file(picture, outcome.picture)
            block += f"\nThe network is drawn in {picture.name}."
        blocks.append(block)
    if notes := _notes(outcomes):
        blocks.append("\n".join(notes))
    text = "\n\n".join(blocks) + "\n"
    write_file(out / f"{result.name}.txt", text.encode(errors="replace"))


def write_table(out: Path, results: list[Result], parts: list[str]) -> None:
    """With a byte-order mark, by which spreadsheets know UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["name", *parts, "total", "remark"])
    for name, marks, remark in results:
        if marks:
            cells = [f"{each:g}" for each in (*marks.values(), sum(marks.values()))]
        else:
            cells = [""] * (len(parts) + 1)
        writer.writerow([_as_text(name), *cells, _as_text(remark)])
    write_file(out / "marks.csv", text.getvalue().encode("utf-8-sig", errors="replace"))


def _as_text(cell: str) -> str:
    """A spreadsheet would take =A1 for a formula, and 007 for a number."""
    return f"'{cell}" if cell and not cell[0].isalpha() else cell
