"""`memory-loop monitor`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from memory_loop import console
from memory_loop.config import state_home
from memory_loop.errors import Refused
from memory_loop.help_pages import Commands
from memory_loop.language import tr
from memory_loop.monitors import drafts, review, views
from memory_loop.monitors.export import export_to
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import Store
from memory_loop.monitors.stored import Status, StoredMonitor


@click.group("monitor", cls=Commands)
def group() -> None:
    """Add and review the monitors that say what obeying a rule looks like."""


@group.command()
@click.argument("sources", metavar="FILE|DIR|-...", nargs=-1, required=True)
@console.json_option
def add(sources: Sequence[str], as_json: bool) -> None:
    """Store monitors as pending. Changing an accepted one makes it pending again."""
    store, rulebook = _open()
    added = review.add(store, drafts.read_drafts(sources, rulebook.project, console.warn), rulebook)
    unchanged = tr("unchanged, ", "변경 없음, ")
    lines = [f"{each.id}: {'' if is_changed else unchanged}{each.status.label}" for each, is_changed in added]
    if pending := [each.id for each, _ in added if each.status is Status.PENDING]:
        ids = " ".join(["--", *pending] if any(each.startswith("-") for each in pending) else pending)
        lines.append(
            f"{tr('To review and use them', '검토하고 사용하려면')}: memory-loop monitor accept {ids}"
        )
    console.report(as_json, _as_json(each for each, _ in added), "\n".join(lines))


@group.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every pending monitor of this project.")
@console.json_option
def accept(ids: Sequence[str], every: bool, as_json: bool) -> None:
    """Show monitors, and start using them. For a rule that was reworded, take its new wording."""
    store, rulebook = _open()
    if bool(ids) == every:
        raise Refused(
            tr("give either the ids of monitors, or --all.", "모니터 id나 --all 중 하나를 지정하세요.")
        )
    shown = store.named(rulebook.folder, ids) if ids else store.having(Status.PENDING, rulebook.folder)
    matches = rulebook.matches(shown)
    for monitor in shown:
        (console.note if as_json else console.say)(views.in_full(monitor, matches[monitor.id]))
    accepted = review.accept(store, shown, matches, rulebook)
    count = len(accepted)
    text = tr(
        f"Accepted {count}. Next: memory-loop audit", f"{count}개를 승인했습니다. 다음: memory-loop audit"
    )
    nothing = tr("No monitor is pending.", "대기 중인 모니터가 없습니다.")
    console.report(as_json, _as_json(accepted), text if accepted else nothing)


def _status_command(name: str, status: Status, summary: str) -> None:
    @group.command(name, help=summary)
    @click.argument("ids", metavar="ID...", nargs=-1, required=True)
    @console.json_option
    def set_status(ids: Sequence[str], as_json: bool) -> None:
        store, rulebook = _open()
        monitors = review.set_status(store, ids, status, rulebook)
        text = "\n".join(f"{each.id}: {status.label}" for each in monitors)
        console.report(as_json, _as_json(monitors), text)


_status_command("reject", Status.REJECTED, "Turn monitors down. They are kept, and never used.")
_status_command("retire", Status.RETIRED, "Stop using monitors that no longer apply.")


@group.command("list")
@console.json_option
def list_monitors(as_json: bool) -> None:
    """List the monitors of this project, and those of user-level rules."""
    store, rulebook = _open()
    monitors = store.monitors(rulebook.folder).values()
    if as_json:
        console.say_json(_as_json(monitors))
    elif monitors:
        matches = rulebook.matches(monitors)
        console.table(
            ("id", tr("status", "상태"), tr("rule", "규칙")),
            ((each.id, each.status.label, views.rule_of(each, matches[each.id])) for each in monitors),
        )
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
    store, rulebook = _open()
    (monitor,) = store.named(rulebook.folder, [monitor_id])
    match = rulebook.matches([monitor])[monitor.id]
    rule = match.lesson and match.lesson.to_json()
    console.report(
        as_json, {**monitor.to_json(), "monitor": monitor.spec, "rule": rule}, views.in_full(monitor, match)
    )


@group.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--force", is_flag=True, help="Overwrite files that differ.")
@console.json_option
def export(folder: Path, ids: Sequence[str], force: bool, as_json: bool) -> None:
    """Write monitors as files to commit. Without an ID, the accepted ones of this project's own rules."""
    store, rulebook = _open()
    own = [each for each in store.having(Status.ACCEPTED, rulebook.folder) if not each.is_user_level]
    monitors = store.named(rulebook.folder, ids) if ids else own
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


def _open() -> tuple[Store, Rulebook]:
    return Store(state_home(), console.warn), Rulebook(console.settings(), Path.cwd())


def _as_json(monitors: Iterable[StoredMonitor]) -> dict[str, object]:
    return {"monitors": [each.to_json() for each in monitors]}
