"""`memory-loop status`, and `memory-loop experiment` with its `ablate`."""

from __future__ import annotations

from pathlib import Path

import click

from memory_loop import clock, console
from memory_loop.config import state_home
from memory_loop.errors import Refused, Unfinished
from memory_loop.experiment.commands import group as experiment
from memory_loop.ledger import ablation, evidence
from memory_loop.lessons import files
from memory_loop.replay.projects import Projects
from memory_loop.replay.records import ACCEPTED
from memory_loop.replay.store import Store
from memory_loop.text import counted, is_korean, one_line
from memory_loop.trials.executor import Executor
from memory_loop.trials.options import dry_run_option, jobs_option, max_cost_option


@click.command()
@console.json_option
def status(as_json: bool) -> None:
    """Show each lesson: known by you, obeyed by the agent, worth its tokens. Only advises."""
    from memory_loop.ledger.table import render

    config = console.settings()
    readings = files.read_lessons(config)
    for trouble in files.troubles(readings):
        console.warn(trouble)
    rows = evidence.rows(config, readings, console.warn)
    mostly_korean = 2 * sum(is_korean(row["text"]) for row in rows) > len(rows)
    text = render(rows, korean=config.speaks_korean(mostly_korean)) if rows else ""
    console.report(as_json, {"lessons": rows}, text)


@experiment.command()
@click.argument("lesson", required=False)
@click.option(
    "--repeats", type=click.IntRange(1, 1000), default=5, show_default=True, help="Runs in each arm."
)
@dry_run_option
@jobs_option
@max_cost_option
@console.json_option
def ablate(
    lesson: str | None, repeats: int, dry_run: bool, jobs: int, max_cost: float | None, as_json: bool
) -> int:
    """Run a lesson's corrections with all lessons, and with all but that one.

    LESSON is a ref, or a phrase from the lesson. Without it, every lesson that has an accepted correction
    is measured. As in replay, claude changes nothing.
    """
    clock.require_valid_pins()
    store = Store(state_home(), console.warn)
    corrections = [each for each in store.corrections() if each.status == ACCEPTED and each.link]
    projects = {each.project: Projects(store, Path.cwd()).of(each) for each in corrections}
    targets = ablation.targets(store, corrections, projects)
    if lesson:
        wanted = files.find_lesson(console.settings(), lesson).digest
        targets = [target for target in targets if target.lesson.digest == wanted]
    if not targets:
        raise Refused(
            f"no accepted correction is linked to {'that' if lesson else 'a'} lesson. Give one a `lesson`."
        )
    for warning in dict.fromkeys(filter(None, (ablation.design_warning(each, repeats) for each in targets))):
        console.warn(warning)
    runs = 2 * repeats * sum(len(target.corrections) for target in targets)
    if dry_run:
        plan = [
            {"lesson": each.lesson.ref, "corrections": [c.id for c in each.corrections]} for each in targets
        ]
        text = "\n".join(
            [*(one_line(each.lesson.text) for each in targets), f"{counted(runs, 'run')} in all"]
        )
        console.report(as_json, {"would_run": plan, "runs": runs}, text)
        return 0

    records = []
    with console.progress("Ablating", runs) as advance:
        executor = Executor(store.home, jobs, max_cost, on_run=advance)
        budget = executor.budget
        for target in targets:
            records.append(ablation.ablate(target, projects, repeats, executor))
            ablation.save(state_home(), records[-1])
    text = "\n".join([*map(ablation.describe, records), budget.line().capitalize()])
    console.report(as_json, {"ablations": records, "cost_usd": budget.spent_usd}, text)
    return Unfinished.exit_code if any(each["errors"] or each["not_run"] for each in records) else 0


prune = click.Command("prune")
