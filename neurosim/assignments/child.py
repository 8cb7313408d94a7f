"""Runs one part of an assignment on one submission, in a process of its own."""

import json
import os
import runpy
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from neurosim.assignments.loading import Loader, Missing, Student
from neurosim.assignments.outcome import Outcome
from neurosim.errors import NeurosimError
from neurosim.testing import Mismatch
from neurosim.testing.scheme import Part

MOST_NOTES = 20


def parts_in(scheme: Path) -> dict[str, Part]:
    """The teacher's file may import modules that lie beside it."""
    sys.path.append(str(scheme.parent))
    names = runpy.run_path(str(scheme))
    return {name: part for name, part in names.items() if isinstance(part, Part)}


def _limit_memory(megabytes: int) -> None:
    """Where the system has such a limit."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        limit = megabytes * 10**6
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def _outcome(part: Part, student: Student) -> Outcome:
    try:
        part.check(student)
    except Mismatch as error:
        return Outcome("wrong", str(error), picture=_picture(error))
    except Missing as error:
        return Outcome("missing", str(error))
    except BaseException as error:
        if isinstance(error, AssertionError | NeurosimError) and str(error):
            return Outcome("wrong", str(error))
        return Outcome("wrong", "".join(traceback.format_exception(error, limit=-1)))
    return Outcome("right", "Correct.")


def _picture(error: Mismatch) -> str:
    """Or "", if there is nothing to highlight or it cannot be drawn."""
    try:
        return error.diagram.svg if error.wrong else ""
    except NeurosimError:
        return ""


def main(scheme: str, name: str, submission: str, report: str, megabytes: str) -> None:
    part = parts_in(Path(scheme))[name]
    _limit_memory(int(megabytes))
    sys.argv = [submission]
    loader = Loader(Path(submission))
    outcome = _outcome(part, Student(loader))
    outcome = outcome._replace(notes=tuple(loader.notes[:MOST_NOTES]))
    Path(report).write_text(json.dumps(outcome._asdict()), "ascii")
    os._exit(0)  # without waiting for any thread that the student's code has started


if __name__ == "__main__":
    main(*sys.argv[1:])
