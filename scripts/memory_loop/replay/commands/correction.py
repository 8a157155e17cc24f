"""`memory-loop correction`."""

from __future__ import annotations

import shlex
from collections.abc import Hashable, Sequence
from pathlib import Path

import click

from memory_loop.core import console
from memory_loop.core.language import tr
from memory_loop.core.usage import Commands
from memory_loop.replay import review
from memory_loop.replay.commands import id_argument, open_replay, report_runs
from memory_loop.replay.correction import Correction
from memory_loop.replay.views import acceptance, history, word
from memory_loop.review.commands import add_reject_and_retire, all_pending_option, show_list
from memory_loop.review.decisions import Status
from memory_loop.trials.executor import Executor
from memory_loop.trials.options import max_cost_option
from memory_loop.trials.result import PASS


@click.group("correction", cls=Commands)
def group() -> None:
    """Add and review the corrections that replay runs."""


def _as_json(corrections: Sequence[Correction]) -> dict[str, object]:
    """The corrections as JSON, in a list. A single correction's fields stand at the top as well."""
    listed = [correction.to_json() for correction in corrections]
    return {**(listed[0] if len(listed) == 1 else {}), "corrections": listed}


add_reject_and_retire(group, lambda: open_replay().store, _as_json)


@group.command()
@click.argument("sources", nargs=-1, required=True, metavar="FILE|DIR|-...")
@console.json_option
def add(sources: tuple[str, ...], as_json: bool) -> None:
    """Store cases as pending corrections. Changing an accepted one makes it pending again.

    A file holds one case or a list, and a folder stands for the case files in it. Either all are added or
    none is.
    """
    replay = open_replay()
    added = review.add(replay.store, list(replay.drafts(sources)), replay.here)
    pending = [stored for stored, _ in added if stored.status is Status.PENDING]
    lines = [replay.describe(pending)] if len(added) > 1 and pending else []
    for correction, is_new in added:
        if not is_new:
            lines.append(f"{correction.id}: {tr('unchanged', '변경 없음')}, {word(correction.status)}")
        elif len(added) == 1:
            lines.append(f"{correction.id}: {word(Status.PENDING)}, {tr('in', '위치')} {correction.project}")
    if pending:
        command = shlex.join(["memory-loop", "correction", "accept", *(draft.name for draft in pending)])
        lines.append(tr(f"To start replaying: {command}", f"리플레이를 시작하려면: {command}"))
    console.report(as_json, _as_json([stored for stored, _ in added]), "\n".join(lines))


@group.command()
@click.argument("names", nargs=-1, metavar="[ID]...")
@all_pending_option
@click.option("--verify", is_flag=True, help="Run each once first, and accept it only if it passes.")
@click.option("--sandbox", is_flag=True, help="From now on, let the agent really act, in a sandboxed copy.")
@max_cost_option
@console.json_option
def accept(
    names: tuple[str, ...], every: bool, verify: bool, sandbox: bool, max_cost: float | None, as_json: bool
) -> int:
    """Show what will be run, and start replaying it."""
    replay = open_replay()
    shown = replay.store.to_accept(names, replay.here, every=every)
    if not shown:
        console.report(as_json, _as_json([]), tr("No correction is pending.", "대기 중인 교정이 없습니다."))
        return 0
    if sandbox:
        review.move_to_sandbox(replay.store, shown)
    (console.note if as_json else console.say)(replay.describe(shown))
    if verify:
        executor = Executor(replay.store.home, max_cost=max_cost)
        runs, halt = review.verify(replay.store, shown, replay.projects, executor)
        unproven = [draft for draft in shown if draft.key not in runs or runs[draft.key].status != PASS]
        for correction in unproven:
            console.note(
                tr(
                    f"{correction.id} stays {correction.status}.",
                    f"{correction.id}: {word(correction.status)} 상태를 유지합니다.",
                )
            )
        if unproven:
            not_run = [draft.id for draft in shown if draft.key not in runs]
            return report_runs(list(runs.values()), executor.budget, as_json, not_run, halt)
        console.note(tr(f"It passes; {executor.budget.line()}.", f"통과했습니다({executor.budget.line()})."))
    accepted = review.accept(replay.store, shown, replay.projects)
    console.report(as_json, _as_json(accepted), "\n".join(map(acceptance, accepted)))
    return 0


@group.command("list")
@console.json_option
def list_corrections(as_json: bool) -> None:
    """List the corrections of every project, this one's first."""
    store, here, _ = open_replay()
    corrections = store.everywhere()
    if as_json:
        console.say_json({"corrections": [correction.to_json() for correction in corrections]})
    elif corrections:
        rules: dict[Hashable, str] = {
            correction.key: correction.link.in_context for correction in corrections if correction.link
        }
        show_list(store.serving(here), store.elsewhere(here), rules)
    else:
        console.note(
            tr(
                "No corrections yet. Use /memory-loop:correct, or `memory-loop correction add FILE`.",
                "아직 교정이 없습니다. /memory-loop:correct 또는 `memory-loop correction add FILE`을 쓰세요.",
            )
        )


@group.command()
@id_argument
@console.json_option
def show(name: str, as_json: bool) -> None:
    """Show what a correction runs, and its history."""
    replay = open_replay()
    [correction] = replay.named(name)
    records = replay.store.history_of(correction)
    if as_json:
        console.say_json({**correction.to_json(), "case": correction.definition.spec, "history": records})
    else:
        console.say(f"{replay.describe([correction])}\n{history(records)}")


@group.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, metavar="[ID]...")
@click.option(
    "--with-history", is_flag=True, help="Also write the conversation of each case that has a moment."
)
@click.option("--force", is_flag=True, help="Overwrite files that differ.")
@console.json_option
def export(folder: Path, names: tuple[str, ...], with_history: bool, force: bool, as_json: bool) -> None:
    """Write corrections as case files to commit. Without an ID, all that this project has accepted."""
    from memory_loop.replay.case_files import export_to

    replay = open_replay()
    chosen = replay.named(*names) or replay.store.having(Status.ACCEPTED, replay.here)
    written = export_to(folder, chosen, replay.projects, console.warn, with_history=with_history, force=force)
    console.report(as_json, {"files": list(map(str, written))}, "\n".join(map(str, written)))
