"""Runs one part of an assignment on one submission, in a process of its own."""

import json
import os
import runpy
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from neurosim.assignments.loading import Missing, Student, notes_of
from neurosim.errors import NeurosimError
from neurosim.testing import Mismatch
from neurosim.testing.scheme import Part


def parts_in(scheme: Path) -> dict[str, Part]:
    """The teacher's file may import modules that lie beside it."""
    sys.path.append(str(scheme.parent))
    names = runpy.run_path(str(scheme))
    return {name: part for name, part in names.items() if isinstance(part, Part)}


def _limit_memory(megabytes: int) -> None:
    """Where the system has such a limit."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 10**6,) * 2)


def _outcome(part: Part, student: Student) -> dict[str, object]:
    try:
        part.check(student)
    except Mismatch as error:
        picture = ""
        with suppress(NeurosimError):
            picture = error.diagram.svg if error.wrong else ""
        return {"status": "wrong", "text": str(error), "picture": picture}
    except Missing as error:
        return {"status": "missing", "text": str(error)}
    except BaseException as error:
        said = str(error) if isinstance(error, AssertionError | NeurosimError) else ""
        return {
            "status": "wrong",
            "text": said or "".join(traceback.format_exception(error, limit=-1)),
        }
    return {"status": "right", "text": "Correct."}


def main(scheme: str, name: str, submission: str, report: str, megabytes: str) -> None:
    part = parts_in(Path(scheme))[name]
    _limit_memory(int(megabytes))
    sys.argv = [submission]
    student = Student(Path(submission))
    outcome = _outcome(part, student) | {"notes": notes_of(student)[:20]}
    Path(report).write_text(json.dumps(outcome), "ascii")
    os._exit(0)  # without waiting for any thread that the student's code has started


if __name__ == "__main__":
    main(*sys.argv[1:])
