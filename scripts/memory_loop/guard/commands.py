"""`memory-loop guard`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import click

from memory_loop.audit import sample_view, samples
from memory_loop.audit.commands import run_audit
from memory_loop.audit.report import Audited
from memory_loop.core import console
from memory_loop.core.config import state_home
from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.core.text import clip, counted, memory_loop
from memory_loop.core.usage import Commands
from memory_loop.guard import roster
from memory_loop.monitors.commands import open_monitors
from memory_loop.monitors.guarding import ASK, BLOCK, MODES, REMIND
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.review import rule_of
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.review.decisions import Status, require_ids_or_all

_SAMPLES_SHOWN, _RULE_BYTES = 3, 100
_WOULD_HAVE = {
    BLOCK: Words("would have blocked {} of {}", "기회 {1}번 중 {0}번을 막았을 것입니다"),
    ASK: Words("would have asked you about {} of {}", "기회 {1}번 중 {0}번을 물어보았을 것입니다"),
    REMIND: Words("would have spoken up at {} of {}", "기회 {1}번 중 {0}번을 알렸을 것입니다"),
}
_SENT_BACK = Words(
    "would have sent the agent back in {} of {} turns", "{1}턴 중 {0}턴에서 돌려보냈을 것입니다"
)
_TOLD = Words("would have told you after {} of {} turns", "{1}턴 중 {0}턴이 끝날 때 알렸을 것입니다")


@click.group("guard", cls=Commands)
def group() -> None:
    """Apply accepted monitors while the agent works, so that it cannot forget a rule."""


@group.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option(
    "--mode", type=click.Choice(MODES), default=BLOCK, help="What to do on a violation. block by default."
)
@click.option("--dry-run", is_flag=True, help="Only show what it would have done.")
@console.json_option
def on(ids: Sequence[str], mode: str, dry_run: bool, as_json: bool) -> None:
    """Show what guards would have done in past sessions, and turn them on."""
    store, rulebook = open_monitors()
    monitors = store.named(ids, rulebook.folder)
    if damage := _damage():
        raise Refused(damage)
    if obstacles := [f"{monitor.id}: {why}." for monitor in monitors if (why := _obstacle(monitor))]:
        raise Refused("\n".join([tr("no guard was turned on.", "가드를 켜지 않았습니다."), *obstacles]))
    report = run_audit(ids, with_hits=True)
    if broken := [audited.monitor.id for audited in report.monitors if audited.evidence.error]:
        names = ", ".join(broken)
        raise Refused(
            tr(
                f"{names} could not be applied. Mend it first.",
                f"{names}: 적용하지 못했습니다. 먼저 고치세요.",
            )
        )
    spreads = samples.spreads(report, _SAMPLES_SHOWN, console.warn, obeyed=False)
    for spread in () if as_json else spreads:
        console.say(
            "\n".join([*_preview(spread.audited, mode), *map(sample_view.laid_out, spread.samples), ""])
        )
    for audited in report.monitors:
        for doubt in _doubts(audited):
            console.warn(f"{audited.monitor.id}: {doubt}")
    if not dry_run:
        with store.accepting(monitors) as current:
            store.log_guard(current, mode)
    entries = [
        {**spread.to_json(), "mode": mode, "on": not dry_run, **_past(spread.audited)} for spread in spreads
    ]
    off = memory_loop("guard", "off", *ids)
    done = tr(f"On, in running sessions too. To undo: {off}", f"실행 중인 세션에서도 켰습니다. 끄려면: {off}")
    console.report(
        as_json, {"guards": entries}, tr("Nothing was turned on.", "켜지는 않았습니다.") if dry_run else done
    )


@group.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="All of them, in every project.")
@console.json_option
def off(ids: Sequence[str], every: bool, as_json: bool) -> None:
    """Turn guards off, in running sessions too. Their monitors stay."""
    require_ids_or_all(ids, every=every)
    store, rulebook = open_monitors()
    with store.changing():
        chosen = store.everywhere() if every else store.named(ids, rulebook.folder)
        guarded = [monitor for monitor in chosen if monitor.guard]
        store.log_guard(guarded, None)
    lines = [f"{monitor.id}: {tr('off', '꺼짐')}" for monitor in guarded]
    nothing = tr("No such guard was on.", "켜져 있던 가드가 없습니다.")
    console.report(as_json, {"off": [monitor.id for monitor in guarded]}, "\n".join(lines) or nothing)


@group.command("list")
@console.json_option
def list_guards(as_json: bool) -> None:
    """List the guards, each with its mode and how often it has acted."""
    store, rulebook = open_monitors()
    own = [monitor for monitor in store.serving(rulebook.folder) if monitor.guard]
    others = [monitor for monitor in store.elsewhere(rulebook.folder) if monitor.guard]
    if own or others:
        store.switch_hooks()  # a backup or a sync may have left out an empty folder
    if damage := _damage():
        console.warn(damage)
    if as_json:
        entries = {"guards": own, "other_projects": others}
        console.say_json(
            {key: [_as_json(monitor, store, damage) for monitor in group] for key, group in entries.items()}
        )
        return
    matches = rulebook.matches(own)
    rows = [
        (monitor.id, entry["mode"], entry["acted"], clip(rule_of(monitor, matches[monitor.id]), _RULE_BYTES))
        for monitor, entry in ((monitor, _as_json(monitor, store, damage)) for monitor in own)
    ]
    if rows:
        console.table(tr("id|mode|acted|rule", "id|모드|작동 횟수|규칙").split("|"), rows)
    else:
        console.note(
            tr(
                "No guard is on here. See `memory-loop guard on --help`.",
                "여기에는 켜진 가드가 없습니다. `memory-loop guard on --help`를 보세요.",
            )
        )
    for monitor in own:
        if why := _obstacle(monitor):
            console.warn(
                tr(f"{monitor.id} does nothing: {why}.", f"{monitor.id} 가드는 작동하지 않습니다: {why}.")
            )
    if others:
        console.note(
            tr(
                f"Other projects have {counted(len(others), 'guard')}.",
                f"다른 프로젝트의 가드: {len(others)}개",
            )
        )


def _damage() -> str:
    """Why no guard can act at all, if none can."""
    problem = roster.compiled(state_home()).get("problem", "")
    return str(problem) and tr(
        f"{problem} No guard acts until you mend or delete that line.",
        f"{problem} 그 줄을 고치거나 지울 때까지 가드가 작동하지 않습니다.",
    )


def _obstacle(monitor: StoredMonitor) -> str:
    if monitor.status is Status.ACCEPTED:
        return str(Monitor.from_json(monitor.spec).why_not_live() or "")
    accept = memory_loop("monitor", "accept", monitor.id)
    return tr(
        f"it is {monitor.status}. Review it with `{accept}`",
        f"{monitor.status.label} 상태입니다. `{accept}` 명령으로 검토하세요",
    )


def _past(audited: Audited) -> dict[str, int]:
    """Its counts in all past sessions. A guard heeds no mark, nor whether the agent had the rule."""
    hits = audited.hits or ()
    return {"opportunities": len(hits), "violations": sum(not hit.obeyed for hit in hits)}


def _preview(audited: Audited, mode: str) -> Iterator[str]:
    past, monitor = _past(audited), Monitor.from_json(audited.monitor.spec)
    yield f"{audited.monitor.id}: {rule_of(audited.monitor, audited.match)}"
    turns = audited.evidence.turns
    if turns and turns.opportunities and not monitor.judges_a_call:
        yield "  " + str(_TOLD if mode == REMIND else _SENT_BACK).format(
            turns.violations, turns.opportunities
        )
    else:
        counts = str(_WOULD_HAVE[mode]).format(past["violations"], past["opportunities"])
        yield f"  {counts}{tr(' steps that fit', '. 대상:')} {monitor.when}"


def _doubts(audited: Audited) -> Iterator[str]:
    marks = [hit.mark for hit in audited.hits or () if not hit.obeyed]
    show = memory_loop("audit", "show", audited.monitor.id)
    if not marks:
        yield tr(
            "the rule was never broken, so nothing shows that this guard blocks the right thing.",
            "어긴 기록이 없어, 이 가드가 올바른 것을 막는지 확인할 수 없습니다.",
        )
    if unread := marks.count(None):
        yield tr(
            f"{counted(unread, 'violation')} unread. If any is false, it will be in the way: {show}",
            f"읽지 않은 위반이 {unread}개입니다. 실제 위반이 아니라면 가드가 방해가 됩니다: {show}",
        )
    if aside := sum(mark.sets_aside for mark in marks if mark):
        yield tr(
            f"{counted(aside, 'violation')} marked wrong or excused. The guard would act on those too.",
            f"오판이나 예외로 표시한 위반이 {aside}개입니다. 가드는 그런 경우에도 작동합니다.",
        )


def _as_json(monitor: StoredMonitor, store: MonitorStore, damage: str) -> dict[str, object]:
    acts = store.acts_of(monitor)
    return {
        "id": monitor.id,
        "project": str(monitor.project),
        "mode": monitor.guard and monitor.guard.mode,
        "active": not (_obstacle(monitor) or damage),
        "acted": sum(acts.values()),
        "acts": {mode: acts[mode] for mode in MODES},
    }
