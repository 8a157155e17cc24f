"""`memory-loop monitor`."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

import click

from memory_loop.core import console
from memory_loop.core.config import state_home
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.usage import Commands
from memory_loop.monitors import review
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.review.commands import add_reject_and_retire, all_pending_option, show_list
from memory_loop.review.decisions import Status


@click.group("monitor", cls=Commands)
def group() -> None:
    """Add and review the monitors that say what obeying a rule looks like."""


@group.command()
@click.argument("sources", metavar="FILE|DIR|-...", nargs=-1, required=True)
@console.json_option
def add(sources: Sequence[str], as_json: bool) -> None:
    """Store monitors as pending. Changing an accepted one makes it pending again."""
    from memory_loop.monitors import files  # with YAML and the schemas, which an audit does not need

    store, rulebook = open_monitors()
    added = review.add(store, files.read_drafts(sources, rulebook.project, console.warn), rulebook)
    unchanged = tr("unchanged, ", "변경 없음, ")
    lines = [
        f"{monitor.id}: {'' if is_changed else unchanged}{monitor.status.label}"
        for monitor, is_changed in added
    ]
    if pending := [monitor.id for monitor, _ in added if monitor.status is Status.PENDING]:
        ids = " ".join(["--", *pending] if any(name.startswith("-") for name in pending) else pending)
        lines.append(
            f"{tr('To review and use them', '검토하고 사용하려면')}: memory-loop monitor accept {ids}"
        )
    console.report(as_json, _as_json(monitor for monitor, _ in added), "\n".join(lines))


@group.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@all_pending_option
@console.json_option
def accept(ids: Sequence[str], every: bool, as_json: bool) -> None:
    """Show monitors, and start using them. For a rule that was reworded, take its new wording."""
    store, rulebook = open_monitors()
    shown = store.to_accept(ids, rulebook.folder, every=every)
    matches = rulebook.matches(shown)
    for monitor in shown:
        (console.note if as_json else console.say)(review.in_full(monitor, matches[monitor.id]))
    accepted = review.accept(store, shown, matches)
    count = len(accepted)
    text = tr(
        f"Accepted {count}. Next: memory-loop audit", f"{count}개를 승인했습니다. 다음: memory-loop audit"
    )
    nothing = tr("No monitor is pending.", "대기 중인 모니터가 없습니다.")
    console.report(as_json, _as_json(accepted), text if accepted else nothing)


@group.command("list")
@console.json_option
def list_monitors(as_json: bool) -> None:
    """List the monitors of every project, this one's first."""
    store, rulebook = open_monitors()
    serving, others = store.serving(rulebook.folder), store.elsewhere(rulebook.folder)
    if as_json:
        console.say_json({**_as_json(serving), "other_projects": [monitor.to_json() for monitor in others]})
    elif serving or others:
        matches = rulebook.matches(serving)
        rules: dict[Hashable, str] = {
            monitor.key: monitor.link.in_context for monitor in others if monitor.link
        }
        rules |= {monitor.key: review.rule_of(monitor, matches[monitor.id]) for monitor in serving}
        show_list(serving, others, rules)
    else:
        console.note(
            tr(
                "No monitors yet. Use /memory-loop:audit, or `memory-loop monitor add FILE`.",
                "아직 모니터가 없습니다. /memory-loop:audit 또는 `memory-loop monitor add FILE`을 쓰세요.",
            )
        )


@group.command()
@click.argument("monitor_id", metavar="ID")
@console.json_option
def show(monitor_id: str, as_json: bool) -> None:
    """Show a monitor and its rule."""
    store, rulebook = open_monitors()
    (monitor,) = store.named([monitor_id], rulebook.folder)
    match = rulebook.matches([monitor])[monitor.id]
    rule = match.rule and match.rule.to_json()
    text = f"{review.in_full(monitor, match)}\n  {tr('status', '상태')}: {monitor.status.label}"
    console.report(as_json, {**monitor.to_json(), "monitor": monitor.spec, "rule": rule}, text)


@group.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--force", is_flag=True, help="Overwrite files that differ.")
@console.json_option
def export(folder: Path, ids: Sequence[str], force: bool, as_json: bool) -> None:
    """Write monitors as files to commit. Without an ID, the accepted ones of this project's own rules."""
    from memory_loop.monitors.files import export_to

    store, rulebook = open_monitors()
    accepted = [
        monitor for monitor in store.having(Status.ACCEPTED, rulebook.folder) if not monitor.is_user_level
    ]
    monitors = store.named(ids, rulebook.folder) if ids else accepted
    if not monitors:
        raise Refused(
            tr(
                "this project has no accepted monitor of its own. Name some from `memory-loop monitor list`.",
                "이 프로젝트에 승인된 모니터가 없습니다. `memory-loop monitor list`에서 골라 지정하세요.",
            )
        )
    paths = [str(path) for path in export_to(folder, monitors, rulebook, force=force)]
    console.report(as_json, {"files": paths}, "\n".join(paths))
    console.hint(f"{tr('A teammate adds them with', '팀원이 추가하려면')}: memory-loop monitor add {folder}")


@group.command()
@click.argument("folder", metavar="OLD", type=click.Path(path_type=Path))
@console.json_option
def move(folder: Path, as_json: bool) -> None:
    """Say that this project was once the folder OLD, and take over its monitors and their counts."""
    store, rulebook = open_monitors()
    old = Path(os.path.realpath(folder.expanduser()))
    stranded = [monitor for monitor in store.stranded() if monitor.project == old]
    if not stranded:
        raise Refused(
            tr(
                f"{old} still exists, or has no monitors. See `memory-loop monitor list`.",
                f"{old} 폴더가 아직 있거나 모니터가 없습니다. `memory-loop monitor list`를 보세요.",
            )
        )
    store.move(old, rulebook.project)
    moved = [monitor for monitor in store.serving(rulebook.folder) if monitor.origin]
    console.report(as_json, _as_json(moved), "\n".join(monitor.id for monitor in moved))


def open_monitors() -> tuple[MonitorStore, Rulebook]:
    """The store, and the rules of the working folder."""
    here = Path.cwd()
    return MonitorStore.opened(state_home(), here, console.warn), Rulebook(console.settings(), here)


def _as_json(monitors: Iterable[StoredMonitor]) -> dict[str, object]:
    return {"monitors": [monitor.to_json() for monitor in monitors]}


add_reject_and_retire(group, lambda: open_monitors()[0], _as_json)
