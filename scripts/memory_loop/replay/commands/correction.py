"""`memory-loop correction`."""

from __future__ import annotations

import click

from memory_loop import console
from memory_loop.replay import review, runner, views
from memory_loop.replay.commands.replay import id_argument, open_store, report_runs
from memory_loop.replay.correction import ACCEPTED, REJECTED, RETIRED, Correction
from memory_loop.replay.projects import Project, open_projects
from memory_loop.trials.options import max_cost_option
from memory_loop.trials.pool import Budget
from memory_loop.trials.trial import PASS


@click.group("correction")
def group() -> None:
    """Add and review the corrections that replay runs."""


@group.command()
@click.argument("source", metavar="FILE|-")
@console.json_option
def add(source: str, as_json: bool) -> None:
    """Store a correction as pending. Changing an accepted one makes it pending again."""
    store = open_store()
    draft = review.read_correction(source, console.warn)
    is_new = review.add(store, draft)
    stored = store.correction(draft.id)
    text = f"pending. To replay it: memory-loop correction accept {stored.id}"
    console.report(
        as_json, stored.to_json(), f"{stored.id}: {text if is_new else f'unchanged, {stored.status}'}"
    )


@group.command()
@id_argument
@click.option("--verify", is_flag=True, help="Run it once first, and accept it only if it passes.")
@max_cost_option
@console.json_option
def accept(correction_id: str, verify: bool, max_cost: float | None, as_json: bool) -> int:
    """Show what will be run, and start replaying it."""
    store = open_store()
    shown = store.correction(correction_id)
    (console.note if as_json else console.say)(views.what_will_run(shown))
    if not verify:
        _report_acceptance(review.accept(store, shown, Project(shown.project, console.warn)), as_json)
        return 0

    review.verify_wrong_fails(shown)
    budget = Budget(max_cost)
    with store.running():
        project = open_projects([shown], console.warn)[shown.project]
        verdict = project.verdict(shown, budget)
        has_passed = verdict.result.status == PASS
        if has_passed or shown.status == ACCEPTED:
            audit = runner.Batch(store, audit=True)
            audit.log(
                review.accept(store, shown, project), project, store.save_snapshot(project.snapshot), verdict
            )
            store.publish_missing()
        if not has_passed:
            console.note(f"{shown.id} stays {shown.status}.")
            return report_runs([{"correction_id": shown.id, **runner.details(verdict)}], budget, as_json)
    console.note(f"It passes; {budget.line()}.")
    _report_acceptance(store.correction(shown.id), as_json)
    return 0


def _report_acceptance(correction: Correction, as_json: bool) -> None:
    upcoming = correction.next_checkpoint()
    text = f"Accepted at session {correction.accepted_at}."
    console.report(
        as_json, correction.to_json(), f"{text} Next replay: session {upcoming}." if upcoming else text
    )


def _status_command(name: str, status: str, summary: str) -> None:
    @group.command(name, help=summary)
    @id_argument
    @console.json_option
    def set_status(correction_id: str, as_json: bool) -> None:
        correction = review.set_status(open_store(), correction_id, status)
        console.report(as_json, correction.to_json(), f"{correction.id}: {status}")


_status_command("reject", REJECTED, "Turn a correction down. It is kept, and never replayed.")
_status_command("retire", RETIRED, "Stop replaying a correction that no longer applies.")


@group.command("list")
@console.json_option
def list_corrections(as_json: bool) -> None:
    """List the corrections."""
    corrections = open_store().corrections().values()
    if as_json:
        console.say_json({"corrections": [each.to_json() for each in corrections]})
    elif corrections:
        console.table(
            ("id", "status", "project"), ((each.id, each.status, each.project) for each in corrections)
        )
    else:
        console.note("No corrections yet. Use /memory-loop:correct, or `memory-loop correction add FILE`.")


@group.command()
@id_argument
@console.json_option
def show(correction_id: str, as_json: bool) -> None:
    """Show what a correction runs, and its history."""
    correction = open_store().correction(correction_id)
    console.report(
        as_json,
        {**correction.to_json(), "case": correction.added["spec"], "history": correction.history},
        f"{views.what_will_run(correction)}\nHistory\n{views.history(correction)}",
    )
