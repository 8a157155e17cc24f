"""`memory-loop audit`."""

from __future__ import annotations

from pathlib import Path

import click

from memory_loop.audit import briefing, corrections, database, views
from memory_loop.audit.report import Audit
from memory_loop.audit.scope import SessionScope
from memory_loop.audit.tallies import Tallies, ViolationMark
from memory_loop.claude_code import live
from memory_loop.claude_code.sessions.files import sessions_folder
from memory_loop.core import clock, console
from memory_loop.core.config import state_home
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.repository import project_of
from memory_loop.core.text import accepted_text
from memory_loop.core.usage import Commands
from memory_loop.monitors import review
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import MonitorStore
from memory_loop.review.decisions import Status
from memory_loop.transcripts.masking import masked

_MOMENTS_SHOWN = 20
_CLEAR = "clear"

sessions_option = click.option(
    "--sessions",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, path_type=Path),
    help="Read every transcript under DIR, whatever its project or date. Stores nothing.",
)
all_projects_option = click.option(
    "--all-projects", is_flag=True, help="Read the sessions of other projects too, for user-level rules."
)


@click.group("audit", cls=Commands, invoke_without_command=True, subcommand_metavar="[COMMAND [ARGS]...]")
@click.option("--monitors", "source", metavar="FILE|-", help="Try these monitors instead. Stores nothing.")
@sessions_option
@all_projects_option
@click.option("--events", is_flag=True, help="List every opportunity.")
@console.json_option
@click.pass_context
def group(
    context: click.Context,
    source: str | None,
    folder: Path | None,
    all_projects: bool,
    events: bool,
    as_json: bool,
) -> None:
    """Count how often the agent obeyed each rule in past sessions. Calls no model."""
    if command := context.invoked_subcommand:
        if any(context.params.values()):
            raise Refused(tr(f"put the options after `{command}`.", f"옵션은 `{command}` 뒤에 쓰세요."))
        return
    store, rulebook = MonitorStore(state_home(), console.warn), Rulebook(console.settings(), Path.cwd())
    if source is None:
        monitors = store.having(Status.ACCEPTED, rulebook.folder)
    else:
        from memory_loop.monitors.files import read_drafts

        monitors = review.with_rules(read_drafts([source], rulebook.project, console.warn), rulebook, store)
    audit = Audit(_scope(folder, all_projects), monitors, rulebook, store)
    is_trial = source is not None or folder is not None
    with database.throwaway() if is_trial else database.writing(state_home()) as connection:
        tallies = Tallies(connection, None if all_projects else rulebook.project)
        report = audit.run(tallies, console.progress, clock.timestamp(), with_hits=events)
    for trouble in (*rulebook.unreadable, *views.troubles(report.scan)):
        console.warn(trouble)
    if as_json:
        console.say_json(report.to_json())
    else:
        views.show(report, is_trial=is_trial)


@group.command("briefing", hidden=True)
@click.option(
    "--from", "first", type=click.IntRange(1), default=1, metavar="N", help="Start at the Nth rule."
)
def brief(first: int) -> None:
    """List the rules that have no monitor, a page at a time, for /memory-loop:audit."""
    store, rulebook = MonitorStore(state_home(), console.warn), Rulebook(console.settings(), Path.cwd())
    accepted = store.having(Status.ACCEPTED, rulebook.folder)
    rules = rulebook.unmonitored(rulebook.matches(accepted).values())
    in_use = [*accepted, *store.having(Status.PENDING, rulebook.folder)]
    for trouble in rulebook.unreadable:
        console.warn(trouble)
    console.say(briefing.page(rules, first, [monitor.id for monitor in in_use]))


@group.command("corrections")
@sessions_option
@all_projects_option
@click.option("--session", "session_id", metavar="ID|current", help="Only this session.")
@click.option(
    "--limit", type=click.IntRange(1), help=f"The newest N. Without --json, {_MOMENTS_SHOWN} by default."
)
@console.json_option
def list_corrections(
    folder: Path | None, all_projects: bool, session_id: str | None, limit: int | None, as_json: bool
) -> None:
    """List where you refused a call or interrupted, newest first, with what you said."""
    scope = _scope(folder, all_projects)
    if session_id is not None:
        scope = corrections.narrowed(scope, _current_session() if session_id == "current" else session_id)
    moments = corrections.newest_first(scope, console.warn)
    if as_json:
        console.say_json({"moments": [moment.to_json() for moment in moments[:limit]]})
        return
    shown = moments[: limit or _MOMENTS_SHOWN]
    views.show_moments(shown)
    if not moments:
        console.note(
            tr("You have refused no call, and never interrupted.", "거부하거나 중단한 적이 없습니다.")
        )
    elif more := len(moments) - len(shown):
        console.note(tr(f"{more} more: raise --limit.", f"{more}개가 더 있습니다. --limit을 늘리세요."))


@group.command()
@click.argument("monitor_id", metavar="MONITOR")
@click.argument("call", metavar="CALL")
@click.argument("verdict", type=click.Choice([*(choice.value for choice in ViolationMark), _CLEAR]))
@click.option("--note", default="", help="Why.")
@console.json_option
def mark(monitor_id: str, call: str, verdict: str, note: str, as_json: bool) -> None:
    """Take one violation out of the counts: the monitor was wrong, or you excused the agent."""
    (monitor,) = MonitorStore(state_home(), console.warn).named([monitor_id], Path.cwd())
    chosen = None if verdict == _CLEAR else ViolationMark(verdict)
    with database.writing(state_home()) as connection:
        tallies = Tallies(connection)
        if not any(hit.call == call and not hit.obeyed for hit, _, _ in tallies.hits(monitor)):
            raise Refused(
                tr(
                    f"{monitor.id} has no violation at {call!r}. Take its id from `memory-loop audit`.",
                    f"{monitor.id}에 {call!r} 위반이 없습니다. `memory-loop audit`에서 id를 확인하세요.",
                )
            )
        tallies.put_mark(monitor, call, chosen, masked(accepted_text(note, "--note")), clock.timestamp())
    text = (
        tr("no longer counts", "이제 집계하지 않습니다") if chosen else tr("counts again", "다시 집계합니다")
    )
    fields = {"monitor": monitor.id, "call": call, "mark": chosen and chosen.value}
    console.report(as_json, fields, f"{monitor.id}, {call}: {text}.")


def _scope(folder: Path | None, all_projects: bool) -> SessionScope:
    project = project_of(Path.cwd())
    if folder is not None:
        return SessionScope(project, folder.resolve(), is_named=True)
    return SessionScope(project, sessions_folder(), has_all_projects=all_projects)


def _current_session() -> str:
    if session_id := live.session_id():
        return session_id
    raise Refused(
        tr(
            "there is a current session only inside Claude Code. Give --session an id.",
            "현재 세션은 Claude Code 안에서만 알 수 있습니다. --session에 id를 지정하세요.",
        )
    )
