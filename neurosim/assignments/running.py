"""Starts the process that marks one part of one submission, under limits of time and memory."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import neurosim
from neurosim.assignments.outcome import Outcome
from neurosim.assignments.submissions import files_in, is_code, is_litter

MAX_BYTES = 500_000_000  # of a submission, with the data beside it
LONGEST = 20_000  # characters of feedback on one part

ENVIRONMENT = {
    "MPLBACKEND": "agg",  # so that plt.show() does not wait
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}


class Limits(NamedTuple):
    seconds: float
    megabytes: int


class Runner:
    """`ours` are the teacher's own file and the folder for the marks, which are never copied."""

    def __init__(self, scheme: Path, limits: Limits, ours: set[Path]) -> None:
        self.scheme = scheme
        self.limits = limits
        self.ours = ours
        self.running: set[subprocess.Popen[bytes]] = set()

    def run(self, part: str, submission: Path) -> Outcome:
        """On a copy, so that nothing that was handed in is changed."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            work = Path(folder, "work").resolve()
            report = Path(folder, "report.json")
            try:
                copy = self._copy(submission, work)
            except OSError as error:
                return Outcome("stopped", f"It could not be copied: {error.strerror or error}.")
            arguments = [self.scheme, part, copy, report, self.limits.megabytes]
            if trouble := self._wait_for([*map(str, arguments)], work):
                return Outcome("stopped", trouble)
            try:
                said = json.loads(report.read_text("ascii"))
                return Outcome(
                    status=said["status"],
                    text=said["text"][:LONGEST],
                    notes=tuple(said["notes"]),
                    picture=said["picture"],
                )
            except (OSError, ValueError, KeyError, TypeError):
                return Outcome("stopped", "Its process ended before the check did.")

    def _copy(self, submission: Path, work: Path) -> Path:
        """A single file may use the data files and the modules that lie beside it."""
        root = submission if submission.is_dir() else submission.parent
        files = list(files_in(root) if submission.is_dir() else self._beside(submission))
        if sum(each.stat().st_size for each in files) > MAX_BYTES:
            raise OSError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB")
        for each in files:
            copy = work / each.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(each, copy)
        return work / submission.relative_to(root)

    def _beside(self, submission: Path) -> list[Path]:
        """With all beside it but notebooks and folders of code, which can only be others' work."""
        found = [submission]
        for path in submission.parent.iterdir():
            if is_litter(path) or path.is_symlink():
                continue
            if path == submission or path.resolve() in self.ours:
                continue
            if path.is_file() and path.suffix.lower() != ".ipynb":
                found.append(path)
            elif path.is_dir():
                files = list(files_in(path))
                if not any(map(is_code, files)):
                    found += files
        return found

    def _wait_for(self, arguments: list[str], work: Path) -> str:
        """Returns what went wrong, if anything did."""
        paths = [os.environ.get("PYTHONPATH", ""), str(Path(neurosim.__file__).parent.parent)]
        environment = ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "neurosim.assignments.child", *arguments],
            cwd=work,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.running.add(process)
        try:
            process.wait(self.limits.seconds)
        except subprocess.TimeoutExpired:
            return f"It did not finish in {self.limits.seconds:g} seconds."
        finally:
            _stop(process)
            self.running.discard(process)
        return ""

    def stop_all(self) -> None:
        for process in list(self.running):
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With any processes that it has started."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
