"""`memory-loop replay`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from memory_loop import clock, console
from memory_loop.config import state_home
from memory_loop.errors import FOUND_A_PROBLEM, Unfinished
from memory_loop.replay import review, runner, views
from memory_loop.replay.blame import blame
from memory_loop.replay.projects import open_projects
from memory_loop.replay.store import Store
from memory_loop.replay.verdict import Verdict
from memory_loop.sessions import session_count
from memory_loop.storage.journal import Record
from memory_loop.trials.options import dry_run_option, jobs_option, max_cost_option
from memory_loop.trials.outcome import Outcome
from memory_loop.trials.pool import Budget, OverBudget, for_each
from memory_loop.trials.trial import ERROR, FAIL, Result

id_argument = click.argument("correction_id", metavar="ID")


def open_store() -> Store:
    clock.require_valid_pins()
    return Store(state_home(), console.warn)


def report_runs(runs: Sequence[Record], budget: Budget, as_json: bool, not_run: Sequence[str] = ()) -> int:
    """Print the results, and return the exit code."""
    summary = {"runs": runs, "not_run": not_run, "cost_usd": budget.spent_usd}
    console.report(as_json, summary, views.runs(runs, budget.line()))
    statuses = {run["status"] for run in runs}
    if FAIL in statuses:
        return FOUND_A_PROBLEM
    return Unfinished.exit_code if ERROR in statuses or not_run else 0


@click.group("replay")
def group() -> None:
    """Does your agent still obey its corrections?"""


@group.command()
@console.json_option
def status(as_json: bool) -> None:
    """Show each correction's verdict, what is owed, and the open regressions. Exits 0 with those too."""
    store = open_store()
    corrections, count = store.corrections(), session_count(store.home)
    due = [each.id for each in runner.select(corrections, count, audit=False)]
    regressions = [each.regressions[-1] for each in corrections.values() if each.regressions]
    errors = [
        each.last_run for each in corrections.values() if each.last_run and each.last_run["status"] == ERROR
    ]
    rows = [each.to_json() for each in corrections.values()]
    if as_json:
        console.say_json(
            {
                "session_count": count,
                "due": due,
                "open_regressions": [run["correction_id"] for run in regressions],
                "corrections": rows,
                "regressions": regressions,
                "errors": errors,
            }
        )
        return
    console.say(f"Session {count}. Due: {len(due)}. Open regressions: {len(regressions)}.")
    if rows:
        cells = ("id", "status", "last_result", "next_checkpoint")
        console.table(
            ("id", "status", "last run", "next session"), ([row[c] or "-" for c in cells] for row in rows)
        )
    for run in (*errors, *regressions):
        console.say(f"\n{views.run(run)}")
    if regressions:
        console.say("\nFind the cause with `replay blame ID`. Close it with `replay resolve ID --note TEXT`.")


@group.command()
@click.option("--all", "audit", is_flag=True, help="Audit every accepted correction; uses up no checkpoint.")
@dry_run_option
@jobs_option
@max_cost_option
@console.json_option
def run(audit: bool, dry_run: bool, jobs: int, max_cost: float | None, as_json: bool) -> int:
    """Run the replays that are owed. Exits 1 if one failed, else 3 if one errored."""
    store = open_store()
    if dry_run:
        chosen = runner.select(store.corrections(), session_count(store.home), audit=audit)
        text = "\n".join(map(views.what_will_run, chosen)) or "Nothing would run."
        console.report(as_json, {"would_run": [each.id for each in chosen]}, text)
        return 0

    budget = Budget(max_cost)
    with store.running():
        batch = runner.Batch(store, audit=audit)
        try:
            with console.progress("Replaying", len(batch.chosen)) as advance:
                batch.run(budget, jobs, advance)
        except OverBudget as error:
            console.note(f"stopped: {error}")
    if not batch.chosen:
        console.note(
            f"Nothing ran: {'no correction is accepted' if audit else 'none is owed. --all runs each now'}."
        )
    runs = [batch.runs[each.id] for each in batch.chosen if each.id in batch.runs]
    return report_runs(runs, budget, as_json, [each.id for each in batch.chosen if each.id not in batch.runs])


@group.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE...")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here.")
@jobs_option
@max_cost_option
@console.json_option
def check(
    paths: tuple[str, ...], junit: Path | None, jobs: int, max_cost: float | None, as_json: bool
) -> int:
    """Run case files with no state at all, for a team's CI."""
    from memory_loop.replay.junit import junit_xml

    cases = {path: review.read_correction(path, console.warn) for path in paths}
    projects = open_projects(cases.values(), console.warn)
    budget = Budget(max_cost)
    verdicts = {}

    def check_one(path: str) -> None:
        try:
            verdicts[path] = projects[cases[path].project].verdict(cases[path], budget)
        except OverBudget as error:
            verdicts[path] = Verdict(Result(Outcome(), cause="budget", message=str(error)), 0, 0)
        advance()

    with console.progress("Checking", len(cases)) as advance:
        for_each(cases, check_one, jobs)
    runs = [
        {"correction_id": case.id, "file": path, **runner.details(verdicts[path])}
        for path, case in cases.items()
    ]
    code = report_runs(runs, budget, as_json)
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_bytes(junit_xml(runs))
    return code


@group.command()
@id_argument
@click.option("--note", required=True, help="What you found or changed.")
@console.json_option
def resolve(correction_id: str, note: str, as_json: bool) -> None:
    """Close a regression. Nothing else does, not even a later pass."""
    correction = review.resolve(open_store(), correction_id, note)
    console.report(as_json, correction.to_json(), f"{correction.id}: resolved")


@group.command("blame")
@id_argument
@max_cost_option
@console.json_option
def blame_command(correction_id: str, max_cost: float | None, as_json: bool) -> None:
    """Name the lesson change that broke a correction."""
    store, budget = open_store(), Budget(max_cost)
    with console.progress("Bisecting", None) as advance:
        found = blame(store, store.correction(correction_id), budget, advance)
    console.report(as_json, found, views.blame(found, budget.line()))
