"""Marks every submission in a folder, and writes the marks and each student's feedback."""

import csv
import io
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from neurosim import checks
from neurosim.assignments import sources
from neurosim.assignments.child import parts_in
from neurosim.assignments.running import Limits, Outcome, Runner
from neurosim.assignments.submissions import Submission, found_in, is_code
from neurosim.errors import InvalidValueError
from neurosim.system import FilePath, file_errors, write_file
from neurosim.testing.scheme import Part
from neurosim.training.progress import in_a_terminal


class Result(NamedTuple):
    name: str
    marks: dict[str, float]  # by part; none, if it was not marked
    remark: str


def mark(scheme: FilePath, folder: FilePath, out: FilePath, limits: Limits) -> list[Result]:
    checks.number(limits.seconds, "seconds", low=1)
    checks.whole(limits.megabytes, "megabytes", low=200)
    scheme, folder, out = (Path(each).expanduser().resolve() for each in (scheme, folder, out))
    parts, submissions = _parts(scheme), found_in(folder, {scheme, out})
    if folder.is_relative_to(out):
        raise InvalidValueError("the marks need a folder of their own, apart from the submissions")
    with file_errors("make", out):
        out.mkdir(parents=True, exist_ok=True)
    outcomes = _run_all(Runner(scheme, limits, {scheme, out}), list(parts), submissions)
    users = _users_of_modules(submissions)
    results = []
    for each in submissions:
        own = outcomes.get(each, {})
        if own and each.path.stem in users and {o.status for o in own.values()} == {"missing"}:
            each = each._replace(
                reason=f"it is a helper module of {checks.listing(users[each.path.stem], 3)}"
            )
        if each.reason:
            results.append(Result(each.name, {}, f"Not marked: {each.reason}."))
            continue
        marks = {name: parts[name].marks if own[name].status == "right" else 0.0 for name in parts}
        results.append(Result(each.name, marks, _remark(own)))
        _write_feedback(out, results[-1], parts, own)
    write_file(out / "marks.csv", _table(results, list(parts)))
    return results


def _parts(scheme: Path) -> dict[str, Part]:
    with file_errors("read", scheme):
        scheme.read_bytes()
    try:
        parts = parts_in(scheme)
    except Exception as error:  # the teacher's own code may raise anything
        raise InvalidValueError(f"{scheme.name} failed: {type(error).__name__}: {error}") from error
    if not parts:
        raise InvalidValueError(
            f"{scheme.name} has no parts: write each as a function of the student's code, under "
            "@worth(marks) from neurosim.testing"
        )
    return parts


def _run_all(
    runner: Runner, parts: list[str], submissions: list[Submission]
) -> dict[Submission, dict[str, Outcome]]:
    from tqdm import tqdm

    outcomes: dict[Submission, dict[str, Outcome]] = {
        each: {} for each in submissions if not each.reason
    }
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPoolExecutor(min(cores or 1, 8)) as pool:
        jobs = {
            pool.submit(runner.run, part, each.path): (each, part)
            for each in outcomes
            for part in parts
        }
        try:
            for job in tqdm(
                as_completed(jobs), total=len(jobs), unit="check", disable=not in_a_terminal()
            ):
                submission, part = jobs[job]
                outcomes[submission][part] = job.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop_all()
    return outcomes


def _users_of_modules(submissions: list[Submission]) -> dict[str, list[str]]:
    """For each module that a single file imports, those that do."""
    users: dict[str, list[str]] = {}
    for each in submissions:
        if each.path.is_file() and is_code(each.path):
            for module in sources.read(each.path).imports - {each.path.stem}:
                users.setdefault(module, []).append(each.name)
    return users


def _notes(outcomes: dict[str, Outcome]) -> list[str]:
    return list(dict.fromkeys(note for _, each in sorted(outcomes.items()) for note in each.notes))


def _remark(outcomes: dict[str, Outcome]) -> str:
    """What a teacher may want to look into."""
    unchecked = [each.text for each in outcomes.values() if each.status in ("missing", "stopped")]
    notes = [note for note in _notes(outcomes) if unchecked or not note.startswith("On loading")]
    return " ".join(dict.fromkeys([*sorted(unchecked), *(f"{note}." for note in notes[:2])]))


def _write_feedback(
    out: Path, result: Result, parts: dict[str, Part], outcomes: dict[str, Outcome]
) -> None:
    most = sum(part.marks for part in parts.values())
    blocks = [f"{result.name}: {sum(result.marks.values()):g} out of {most:g}"]
    for name, part in parts.items():
        blocks.append(
            f"{name}: {result.marks[name]:g} out of {part.marks:g}\n{outcomes[name].text}"
        )
        picture = out / f"{result.name}-{name}.svg"
        if outcomes[name].picture:
            write_file(picture, outcomes[name].picture)
            blocks[-1] += f"\nThe network is drawn in {picture.name}."
    blocks += ["\n".join(f"{note}." for note in _notes(outcomes))] if _notes(outcomes) else []
    write_file(out / f"{result.name}.txt", ("\n\n".join(blocks) + "\n").encode(errors="replace"))


def _table(results: list[Result], parts: list[str]) -> bytes:
    """With a byte-order mark, by which spreadsheets know UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["name", *parts, "total", "remark"])
    for name, marks, remark in results:
        cells = [f"{each:g}" for each in (*marks.values(), sum(marks.values()))]
        writer.writerow(
            [_as_text(name), *(cells if marks else [""] * (len(parts) + 1)), _as_text(remark)]
        )
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _as_text(cell: str) -> str:
    """A spreadsheet would take =A1 for a formula, and 007 for a number."""
    return f"'{cell}" if cell and not cell[0].isalpha() else cell
