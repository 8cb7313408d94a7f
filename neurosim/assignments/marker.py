"""Marks every submission in a folder."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from neurosim import checks
from neurosim.assignments import reports, sources
from neurosim.assignments.child import parts_in
from neurosim.assignments.outcome import Outcome
from neurosim.assignments.reports import Result
from neurosim.assignments.running import Limits, Runner
from neurosim.assignments.submissions import Submission, found_in, is_code
from neurosim.errors import InvalidValueError
from neurosim.system import FilePath, file_errors
from neurosim.testing.scheme import Part
from neurosim.training.progress import in_a_terminal

MOST_AT_ONCE = 8  # processes


def mark(scheme: FilePath, folder: FilePath, out: FilePath, limits: Limits) -> list[Result]:
    """Run each part of the scheme on each submission, and write the reports in `out`."""
    checks.number(limits.seconds, "seconds", low=1)
    checks.whole(limits.megabytes, "megabytes", low=200)
    scheme, folder, out = (Path(each).expanduser().resolve() for each in (scheme, folder, out))
    ours = {scheme, out}  # which may lie among the submissions
    parts = _parts(scheme)
    submissions = found_in(folder, ours)
    if folder.is_relative_to(out):
        raise InvalidValueError("the marks need a folder of their own, apart from the submissions")
    with file_errors("make", out):
        out.mkdir(parents=True, exist_ok=True)
    outcomes = _run_all(Runner(scheme, limits, ours), list(parts), submissions)
    users = _users_of_modules(submissions)
    results = []
    for submission in submissions:
        own = outcomes.get(submission, {})
        if reason := submission.reason or _as_a_helper(submission, own, users):
            results.append(Result(submission.name, {}, f"Not marked: {reason}."))
            continue
        marks = {name: parts[name].marks if own[name].status == "right" else 0.0 for name in parts}
        result = Result(submission.name, marks, reports.remark_on(own))
        reports.write_feedback(out, result, parts, own)
        results.append(result)
    reports.write_table(out, results, list(parts))
    return results


def _as_a_helper(
    submission: Submission, outcomes: dict[str, Outcome], users: dict[str, list[str]]
) -> str:
    """The reason not to mark a module that others import, and that has nothing to be marked."""
    its_users = users.get(submission.path.stem)
    if its_users and all(each.status == "missing" for each in outcomes.values()):
        return f"it is a helper module of {checks.listing(its_users, most=3)}"
    return ""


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
    with ThreadPoolExecutor(min(cores or 1, MOST_AT_ONCE)) as pool:
        jobs = {
            pool.submit(runner.run, part, each.path): (each, part)
            for each in outcomes
            for part in parts
        }
        try:
            done = as_completed(jobs)
            for job in tqdm(done, total=len(jobs), unit="check", disable=not in_a_terminal()):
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
