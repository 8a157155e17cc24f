"""What the `correction` and `replay` commands share."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from memory_loop import clock, console
from memory_loop.config import state_home
from memory_loop.errors import FOUND_A_PROBLEM, Unfinished
from memory_loop.language import tr
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Projects
from memory_loop.replay.records import Run
from memory_loop.replay.runner import Halt
from memory_loop.replay.store import Store
from memory_loop.replay.views.corrections import what_will_run
from memory_loop.replay.views.runs import verdicts
from memory_loop.trials.budget import Budget
from memory_loop.trials.result import ERROR, FAIL

id_argument = click.argument("name", metavar="ID")
ids_argument = click.argument("names", nargs=-1, required=True, metavar="ID...")


class Opened(NamedTuple):
    store: Store
    here: Path
    projects: Projects

    def named(self, *names: str) -> list[Correction]:
        return self.store.named(names, self.here)

    def drafts(self, sources: Sequence[str], *, is_strict: bool) -> Mapping[Correction, str]:
        from memory_loop.replay.drafts import Reader

        return Reader(self.store, self.here, os.environ, is_strict=is_strict).read(sources)

    def describe(self, corrections: Sequence[Correction]) -> str:
        return "\n".join(what_will_run(each, self.projects.of(each)) for each in corrections)


def open_replay() -> Opened:
    clock.require_valid_pins()
    store, here = Store(state_home(), console.warn), Path.cwd()
    return Opened(store, here, Projects(store, here))


def report_runs(
    runs: Sequence[Run], budget: Budget, as_json: bool, not_run: Sequence[str] = (), halt: Halt | None = None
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
