"""One run of a case, from a scratch folder to a verdict."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.errors import describe_os_error
from memory_loop.trials import checks, claude, command, process, workspace
from memory_loop.trials.case import COMMAND, Case, Check
from memory_loop.trials.outcome import AgentError, Outcome
from memory_loop.trials.pool import Budget

PASS, FAIL, ERROR = "pass", "fail", "error"


class Result(NamedTuple):
    outcome: Outcome
    failed: tuple[Check, ...] = ()
    used: bool | None = None
    """Whether the case's `uses` checks held, if it has any."""
    cause: str = ""
    message: str = ""

    @property
    def status(self) -> str:
        return ERROR if self.cause else FAIL if self.failed else PASS

    @property
    def difference(self) -> str:
        return checks.difference(self.failed, self.outcome)


def run(
    case: Case,
    budget: Budget,
    ask: Callable[[Path, float | None], Outcome],
    before_scripts: Callable[[Path], None],
) -> Result:
    """`ask` gets the path for the trial's copy and the money left. `before_scripts` completes that copy."""
    remaining = budget.remaining()
    outcome = Outcome()
    with workspace.scratch_folder() as scratch:
        folder = scratch / "workspace"
        try:
            outcome = ask(folder, remaining)
            if any(check.kind == "script" for check in case.all_checks):
                before_scripts(folder)
            result = judge(case, outcome, folder)
        except AgentError as error:
            usage = error.usage if outcome == Outcome() else outcome.usage
            result = Result(Outcome(usage=usage), cause=error.cause, message=str(error))
        except OSError as error:
            result = Result(outcome, cause="workspace", message=describe_os_error(error))
    budget.charge(result.outcome.usage.cost_usd)
    return result


def judge(case: Case, outcome: Outcome, folder: Path) -> Result:
    complaints = []

    def run_script(argv: Sequence[str]) -> bool:
        done = process.run(case.resolved(argv), folder, case.timeout, outcome.answer)
        if done.code and done.stderr.strip():
            complaints.append(f"{shlex.join(argv)} {done.complaint()}")
        return done.code == 0

    try:
        for check in case.all_checks:
            _require_regex_to_end(check, outcome, case.timeout)
        failed = checks.unmet(case.checks, outcome, run_script)
        used = not checks.unmet(case.uses, outcome, run_script) if case.uses else None
    except AgentError as error:
        raise AgentError("check", f"a check: {error}") from None
    return Result(outcome, failed, used, message="\n".join(complaints))


def _require_regex_to_end(check: Check, outcome: Outcome, timeout: float) -> None:
    """A repeated group can backtrack for years, and only in another process can a search be stopped."""
    if check.kind in ("regex", "runs") and re.search(r"\)[*+{]", check.value):
        search = "import json, re, sys; p, *texts = json.load(sys.stdin); [re.search(p, t) for t in texts]"
        given = json.dumps([check.value, *checks.searched(check, outcome)])
        try:
            process.run([sys.executable, "-I", "-S", "-c", search], Path(os.sep), timeout, given)
        except AgentError as error:
            raise AgentError(error.cause, f"`{check}` takes too long. Simplify its repeated group.") from None


def rehearse(
    case: Case, project: Path, lessons: Mapping[str, str], budget: Budget, *, is_variant: bool = False
) -> Result:
    """Run a case without changing its project. `lessons` maps each lesson file's path to its text.

    For a variant, that text differs from the real file, which the agent must then not see.
    """
    swapped = lessons if is_variant else None

    def ask(folder: Path, remaining: float | None) -> Outcome:
        if not project.is_dir():
            raise AgentError(
                "workspace", f"its project, {project}, is gone. Add it again from the new place."
            )
        if case.agent.type != COMMAND:
            return claude.rehearse(case, project, swapped, remaining)
        copy_for_rehearsal(case.workspace, folder, swapped)
        knowledge = folder.parent / "knowledge"
        knowledge.mkdir()
        for name, text in zip(distinct_names(lessons), lessons.values()):
            (knowledge / name).write_bytes(text.encode())
        return command.ask(case, folder, knowledge, command.READ)

    def before_scripts(folder: Path) -> None:
        if case.agent.type != COMMAND:
            copy_for_rehearsal(case.workspace, folder, swapped)

    return run(case, budget, ask, before_scripts)


def distinct_names(paths: Iterable[str]) -> list[str]:
    """File names for one flat folder."""
    names: list[str] = []
    for path in paths:
        name = os.path.basename(path)
        while name in names:
            name = f"{len(names) + 1}-{name}"
        names.append(name)
    return names


def copy_for_rehearsal(source: Path | None, folder: Path, swapped: Mapping[str, str] | None = None) -> None:
    if source is None:
        folder.mkdir()
        return
    workspace.copy(source, folder)
    for path, text in (swapped or {}).items():
        real = Path(os.path.realpath(path))
        if real.is_relative_to(source.resolve()):
            copied = folder / real.relative_to(source.resolve())
            copied.parent.mkdir(parents=True, exist_ok=True)
            copied.unlink(missing_ok=True)
            copied.write_bytes(text.encode())
