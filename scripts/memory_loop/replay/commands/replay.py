"""`memory-loop replay`."""

from __future__ import annotations

from pathlib import Path

import click

from memory_loop.core import console
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.usage import Commands
from memory_loop.replay import review, runner
from memory_loop.replay.commands import id_argument, open_replay, report_runs
from memory_loop.replay.projects import other_checkout
from memory_loop.replay.store import ReplayStore
from memory_loop.replay.views import overview, regression_heading, verdict, ways_on
from memory_loop.review.decisions import Status
from memory_loop.storage.session_count import session_count
from memory_loop.trials import alarm
from memory_loop.trials.executor import Executor
from memory_loop.trials.options import dry_run_option, jobs_option, max_cost_option
from memory_loop.trials.result import ERROR

_SECTIONS = {"Replay": ("run", "status", "show"), "When one fails": ("blame", "resolve")}


@click.group("replay", cls=Commands, sections=_SECTIONS)
def group() -> None:
    """Does your agent still obey its corrections?

    \b
    Save one with /memory-loop:correct in Claude Code.
    Then start with `memory-loop replay run`.
    """


@group.command()
@console.json_option
def status(as_json: bool) -> None:
    """Show each correction's verdict, what is owed, and the open regressions. Exits 0 with those too."""
    store = open_replay().store
    corrections, count = (
        [correction for correction in store.everywhere() if correction.status is not Status.RETIRED],
        session_count(store.home),
    )
    due = [correction.id for correction in corrections if correction.owed(count)]
    regressed = [(correction, correction.regression) for correction in corrections if correction.regression]
    errors = [
        correction.last_run
        for correction in corrections
        if correction.last_run and correction.last_run.status == ERROR
    ]
    if standing := alarm.standing(store.home):
        console.warn(standing)
    if as_json:
        console.say_json(
            {
                "session_count": count,
                "due": due,
                "open_regressions": [run.correction_id for _, run in regressed],
                "corrections": [correction.to_json() for correction in corrections],
                "regressions": [run.to_json() for _, run in regressed],
                "errors": [run.to_json() for run in errors],
                "alarm": standing or None,
            }
        )
        return
    console.say(
        tr(
            f"Session {count}. Due: {len(due)}. Open regressions: {len(regressed)}.",
            f"{count}번째 세션. 대기 중인 리플레이 {len(due)}개. 미해결 재발 {len(regressed)}건.",
        )
    )
    if corrections:
        console.table(*overview(corrections))
    for run in errors:
        console.say(f"\n{verdict(run)}")
    for failing, run in regressed:
        failed_in = other_checkout(Path.cwd(), failing, run.folder)
        ways = ways_on(failing.name, failed_in if Path(failed_in).expanduser().is_dir() else "")
        console.say(f"\n{regression_heading(failing, run)}\n{verdict(run)}\n{ways}")


@group.command()
@click.argument("names", nargs=-1, metavar="[ID]...")
@click.option(
    "--all", "every", is_flag=True, help="Run every accepted correction now. Settles nothing that is owed."
)
@dry_run_option
@jobs_option
@max_cost_option
@console.json_option
def run(
    names: tuple[str, ...], every: bool, dry_run: bool, jobs: int, max_cost: float | None, as_json: bool
) -> int:
    """Run the replays that are owed, or the named corrections now.

    Exits 1 if one failed, else 3 if one errored.
    """
    replay = open_replay()
    store, named = replay.store, replay.named(*names) if names else []
    for requested in named:
        review.require_accepted(requested)
    keys = {correction.key for correction in named}
    if dry_run:
        chosen = runner.select(store.everywhere(), session_count(store.home), keys, every=every)
        text = replay.describe(chosen) or tr("Nothing would run.", "실행할 것이 없습니다.")
        console.report(as_json, {"would_run": [correction.id for correction in chosen]}, text)
        return 0

    executor = Executor(store.home, jobs, max_cost)
    with store.running():
        batch = runner.Batch(store, keys, settles=not every)
        with console.progress(tr("Replaying", "리플레이 중"), len(batch.chosen)) as advance:
            halt = batch.run(executor, replay.projects, advance)
    if not batch.chosen:
        console.note(_why_nothing_ran(store))
    runs = [batch.runs[correction.key] for correction in batch.chosen if correction.key in batch.runs]
    not_run = [correction.id for correction in batch.chosen if correction.key not in batch.runs]
    return report_runs(runs, executor.budget, as_json, not_run, halt)


def _why_nothing_ran(store: ReplayStore) -> str:
    if runner.select(store.everywhere(), 0, (), every=True):
        return tr(
            "Nothing ran: no replay is due. --all runs each now.",
            "대기 중인 리플레이가 없습니다. 지금 모두 실행하려면 --all을 쓰세요.",
        )
    return tr(
        "Nothing ran: no correction is accepted. Save one with /memory-loop:correct in Claude Code, "
        "or see `memory-loop correction --help`.",
        "승인된 교정이 없어 실행하지 않았습니다. Claude Code에서 /memory-loop:correct로 저장하거나 "
        "`memory-loop correction --help`를 참고하세요.",
    )


@group.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE|DIR...")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here.")
@jobs_option
@max_cost_option
@console.json_option
def check(
    paths: tuple[str, ...], junit: Path | None, jobs: int, max_cost: float | None, as_json: bool
) -> int:
    """Run case files, or folders of them, and store nothing. For a team's CI."""
    from memory_loop.replay.junit import junit_xml

    replay = open_replay()
    drafts, executor = replay.drafts(paths), Executor(replay.store.home, jobs, max_cost)
    with console.progress(tr("Checking", "검사 중"), len(drafts)) as advance:
        runs = runner.check(executor, replay.projects, drafts, advance)
    code = report_runs(runs, executor.budget, as_json)
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_bytes(junit_xml(runs))
    return code


@group.command()
@id_argument
@console.json_option
def show(name: str, as_json: bool) -> None:
    """Print the last run of a correction, step by step, with what each check found."""
    from memory_loop.replay.views import steps
    from memory_loop.transcripts.stored import to_json

    replay = open_replay()
    [correction] = replay.named(name)
    last = correction.last_run or correction.unresolved
    if last is None:
        command = f"memory-loop replay run {correction.name}"
        raise Refused(
            tr(
                f"{name} has not run yet. Run it: {command}",
                f"{name} 교정은 아직 실행한 적이 없습니다: {command}",
            )
        )
    transcript = runner.transcripts(replay.store).get(correction.key, last.batch)
    console.report(
        as_json,
        {"run": last.to_json(), "transcript": transcript and to_json(transcript)},
        steps(last, transcript),
    )


@group.command()
@id_argument
@click.option("--note", required=True, help="What you found or changed.")
@console.json_option
def resolve(name: str, note: str, as_json: bool) -> None:
    """Close a regression. A later pass does not."""
    replay = open_replay()
    correction = review.resolve(replay.store, name, replay.here, note)
    console.report(as_json, correction.to_json(), f"{correction.id}: {tr('resolved', '해결됨')}")


@group.command("blame")
@id_argument
@click.option(
    "--confirm", is_flag=True, help="Allow for an agent that varies, even if the case has one attempt."
)
@max_cost_option
@console.json_option
def blame_command(name: str, confirm: bool, max_cost: float | None, as_json: bool) -> None:
    """Name the change to your rules that broke a correction."""
    from memory_loop.replay.blame import blame
    from memory_loop.replay.blame_view import blame_finding

    replay = open_replay()
    [correction] = replay.named(name)
    with console.progress(tr("Searching", "찾는 중"), None) as advance:
        executor = Executor(replay.store.home, max_cost=max_cost, steady=True, on_run=advance)
        outcome = blame(correction, replay.projects, executor, confirm=confirm)
    console.report(
        as_json, outcome.to_json(), blame_finding(outcome, correction.name, executor.budget.line())
    )


@group.command("clear-alarm")
@console.json_option
def clear_alarm(as_json: bool) -> None:
    """Let agents run again after a dry run has acted. Look at what it did first."""
    cleared = alarm.clear(open_replay().store.home)
    text = (
        tr("The alarm is cleared.", "경보를 해제했습니다.")
        if cleared
        else tr("There is no alarm.", "경보가 없습니다.")
    )
    console.report(as_json, {"cleared": cleared}, text)
