"""`memory-loop audit`."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import click

from memory_loop.audit import briefing, database, prompts, refusals, sample_view, samples, usage, views
from memory_loop.audit.events import ViolationMark
from memory_loop.audit.recording import Recorder
from memory_loop.audit.report import Audit, AuditReport
from memory_loop.audit.scope import SessionScope
from memory_loop.audit.tallies import Tallies
from memory_loop.claude_code import live
from memory_loop.claude_code.sessions.files import sessions_folder
from memory_loop.claude_code.settings import tool_hooks
from memory_loop.core import clock, console
from memory_loop.core.config import state_home
from memory_loop.core.errors import MemoryLoopError, Refused
from memory_loop.core.language import tr
from memory_loop.core.repository import checkout_root, project_of
from memory_loop.core.text import accepted_text
from memory_loop.core.usage import Commands
from memory_loop.monitors import review
from memory_loop.monitors.commands import open_monitors
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.review.decisions import Status
from memory_loop.rules import project_scripts
from memory_loop.transcripts.masking import masked

_MOMENTS_SHOWN = 20
_CLEAR = "clear"

monitors_option = click.option(
    "--monitors", "source", metavar="FILE|-", help="Try these monitors instead. Stores nothing."
)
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
@monitors_option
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
    report = run_audit((), source, folder, all_projects, with_hits=events)
    if as_json:
        console.say_json(report.to_json())
    else:
        views.show(report, is_trial=source is not None or folder is not None)


@group.command()
@click.argument("ids", metavar="[MONITOR]...", nargs=-1)
@monitors_option
@sessions_option
@all_projects_option
@click.option("--obeyed", is_flag=True, help="Show steps that obeyed, not violations.")
@click.option(
    "--limit", type=click.IntRange(1), default=5, metavar="N", help="For each monitor. 5 by default."
)
@console.json_option
def show(
    ids: Sequence[str],
    source: str | None,
    folder: Path | None,
    all_projects: bool,
    obeyed: bool,
    limit: int,
    as_json: bool,
) -> None:
    """Show a spread of each monitor's violations, with your request and the steps around each."""
    report = run_audit(ids, source, folder, all_projects, with_hits=True)
    spreads = samples.spreads(report, limit, console.warn, obeyed=obeyed)
    if as_json:
        console.say_json({"monitors": [spread.to_json() for spread in spreads]})
    else:
        console.say(sample_view.render(report, spreads, is_whole=len(ids) == 1))


@group.command("briefing", hidden=True)
@click.option(
    "--from", "first", type=click.IntRange(1), default=1, metavar="N", help="Start at the Nth rule."
)
def brief(first: int) -> None:
    """List the rules that have no monitor, a page at a time, for /memory-loop:audit."""
    store, rulebook = open_monitors()
    accepted = store.having(Status.ACCEPTED, rulebook.folder)
    rules = rulebook.unmonitored(rulebook.matches(accepted).values())
    in_use = [*accepted, *store.having(Status.PENDING, rulebook.folder)]
    for trouble in rulebook.troubles:
        console.warn(trouble)
    opening = briefing.ids_in_use([monitor.id for monitor in in_use])
    if rules and first == 1:
        scripts = project_scripts.in_folder(checkout_root(rulebook.folder) or rulebook.folder)
        opening += briefing.project_facts(usage.of_recent_sessions(_scope(store), console.warn), scripts)
        opening += briefing.host_hooks(tool_hooks(rulebook.folder))
    console.say(briefing.page(rules, first, opening))


@group.command("refusals")
@sessions_option
@all_projects_option
@click.option("--session", "session_id", metavar="ID|current", help="Only this session.")
@click.option(
    "--limit", type=click.IntRange(1), help=f"The newest N. Without --json, {_MOMENTS_SHOWN} by default."
)
@console.json_option
def list_refusals(
    folder: Path | None, all_projects: bool, session_id: str | None, limit: int | None, as_json: bool
) -> None:
    """List where you refused a call or interrupted, newest first, with what you said."""
    scope = _scope(open_monitors()[0], folder, all_projects)
    if session_id is not None:
        scope = refusals.narrowed(
            scope, _current_session() if session_id == "current" else session_id, console.warn
        )
    moments = refusals.newest_first(scope, console.warn)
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


# Its name in release 1.2.0.
group.add_command(
    click.Command("corrections", callback=list_refusals.callback, params=list_refusals.params, hidden=True)
)


@group.command("prompts")
@click.option("--match", "pattern", default="", metavar="REGEX", help="Only those with a match, in any case.")
@sessions_option
@click.option("--page", type=click.IntRange(1), default=1, metavar="N", help="The Nth page. JSON has all.")
@console.json_option
def list_prompts(pattern: str, folder: Path | None, page: int, as_json: bool) -> None:
    """List what you typed, newest first, masked and clipped. Stores nothing."""
    found = prompts.newest_first(
        _scope(open_monitors()[0], folder), accepted_text(pattern, "--match"), console.warn
    )
    if as_json:
        console.say_json({"prompts": [prompt._asdict() for prompt in found]})
    else:
        console.say(prompts.page(found, page))


@group.command()
@click.argument("monitor_id", metavar="MONITOR")
@click.argument("calls", metavar="CALL...", nargs=-1, required=True)
@click.argument("verdict", type=click.Choice([*(choice.value for choice in ViolationMark), _CLEAR]))
@click.option("--note", default="", help="Why.")
@console.json_option
def mark(monitor_id: str, calls: Sequence[str], verdict: str, note: str, as_json: bool) -> None:
    """Confirm violations that you have read, or take them out of the counts as wrong or excused."""
    store, rulebook = open_monitors()
    (monitor,) = store.named([monitor_id], rulebook.folder)
    chosen, note = (
        None if verdict == _CLEAR else ViolationMark(verdict),
        masked(accepted_text(note, "--note")),
    )
    with database.writing(state_home(), console.warn) as connection:
        tallies = Tallies(connection)
        if not tallies.last_audit(monitor)[0]:  # its violations were read while it was a draft
            Audit(_scope(store), [monitor], rulebook, store).run(
                connection, console.progress, clock.timestamp()
            )
        violations = {hit.call for hit in tallies.opportunities(monitor) if not hit.obeyed}
        if unknown := ", ".join(repr(call) for call in calls if call not in violations):
            raise Refused(
                tr(
                    f"{monitor.id} has no violation at {unknown}. See `memory-loop audit show {monitor.id}`.",
                    f"{monitor.id}에 {unknown} 위반이 없습니다. `memory-loop audit show {monitor.id}` 참고.",
                )
            )
        for call in calls:
            Recorder(connection).put_mark(monitor.id, call, chosen, note, clock.timestamp())
    fields = {"monitor": monitor.id, "call": calls[0], "calls": calls, "mark": chosen and chosen.value}
    console.report(
        as_json, fields, "\n".join(f"{monitor.id}, {call}: {views.MARKED[chosen]}." for call in calls)
    )


def run_audit(
    ids: Sequence[str],
    source: str | None = None,
    folder: Path | None = None,
    all_projects: bool = False,
    *,
    with_hits: bool,
) -> AuditReport:
    """Apply the accepted monitors or the drafts of `source`, or only those of them with these ids."""
    store, rulebook = open_monitors()
    if source is not None:
        from memory_loop.monitors.files import named_among, read_drafts

        drafts = named_among(read_drafts([source], rulebook.project, console.warn), ids)
        monitors = review.with_rules(drafts, rulebook, store)
    else:
        monitors = (
            store.named(ids, rulebook.folder) if ids else store.having(Status.ACCEPTED, rulebook.folder)
        )
    is_trial = source or folder or any(monitor.status is not Status.ACCEPTED for monitor in monitors)
    audit = Audit(_scope(store, folder, all_projects), monitors, rulebook, store)
    with database.throwaway() if is_trial else database.writing(state_home(), console.warn) as connection:
        if is_trial:
            _copy_confirmations(monitors, connection)
        report = audit.run(connection, console.progress, clock.timestamp(), with_hits=with_hits)
    stranded = [] if folder else review.stranded_advice(store, rulebook.project)
    for trouble in (*rulebook.troubles, *stranded, *views.troubles(report.scan)):
        console.warn(trouble)
    return report


def _copy_confirmations(monitors: Sequence[StoredMonitor], trial: sqlite3.Connection) -> None:
    """Carry over what was confirmed under the same ids. A new draft should miss what was set aside."""
    try:
        with database.reading(state_home()) as stored:
            for monitor in monitors:
                for call in Tallies(stored).confirmed_calls(monitor):
                    Recorder(trial).put_mark(monitor.id, call, ViolationMark.CONFIRMED, "", "")
    except MemoryLoopError as error:
        console.warn(str(error))


def _scope(store: MonitorStore, folder: Path | None = None, all_projects: bool = False) -> SessionScope:
    project = project_of(Path.cwd())
    if folder is not None:
        return SessionScope(project, folder.resolve(), is_named=True)
    former = store.former_folders(project)
    return SessionScope(project, sessions_folder(), has_all_projects=all_projects, former=former)


def _current_session() -> str:
    if session_id := live.session_id():
        return session_id
    raise Refused(
        tr(
            "there is a current session only inside Claude Code. Give --session an id.",
            "현재 세션은 Claude Code 안에서만 알 수 있습니다. --session에 id를 지정하세요.",
        )
    )
