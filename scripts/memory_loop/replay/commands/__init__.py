"""What the `correction` and `replay` commands share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from memory_loop.core import clock, console
from memory_loop.core.config import state_home
from memory_loop.core.errors import FOUND_A_PROBLEM, Unfinished
from memory_loop.core.language import tr
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Projects
from memory_loop.replay.records import ReplayRun
from memory_loop.replay.runner import Halt
from memory_loop.replay.store import ReplayStore
from memory_loop.replay.views import verdicts, what_will_run
from memory_loop.trials.budget import Budget
from memory_loop.trials.result import ERROR, FAIL

id_argument = click.argument("name", metavar="ID")


class Opened(NamedTuple):
    store: ReplayStore
    here: Path
    projects: Projects

    def named(self, *names: str) -> list[Correction]:
        return self.store.named(names, self.here)

    def drafts(self, sources: Sequence[str]) -> Mapping[Correction, str]:
        from memory_loop.replay.case_files import CaseReader

        return CaseReader(self.store, self.here).read(sources)

    def describe(self, corrections: Sequence[Correction]) -> str:
        return "\n".join(
            what_will_run(correction, self.projects.of(correction)) for correction in corrections
        )


def open_replay() -> Opened:
    clock.require_valid_pins()
    store, here = ReplayStore(state_home(), console.warn), Path.cwd()
    return Opened(store, here, Projects(store, here))


def report_runs(
    runs: Sequence[ReplayRun],
    budget: Budget,
    as_json: bool,
    not_run: Sequence[str] = (),
    halt: Halt | None = None,
) -> int:
    """Print the results, and return the exit code."""
    if halt:
        console.note(tr(f"stopped: {halt.message}", f"중단됨: {halt.message}"))
    summary = {"runs": [run.to_json() for run in runs], "not_run": not_run, "cost_usd": budget.spent_usd}
    console.report(as_json, summary, verdicts(runs, budget.line()))
    statuses = {run.status for run in runs}
    if FAIL in statuses:
        return FOUND_A_PROBLEM
    return Unfinished.exit_code if ERROR in statuses or not_run else 0
