"""The words that every view of the ledger shares."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from memory_loop.audit.evidence import MonitorEvidence, Tally
from memory_loop.core.language import Words, tr
from memory_loop.core.text import counted, printable
from memory_loop.ledger.advice import Need, NextStep
from memory_loop.ledger.report import AdvisedRow, Ledger, Orphan, Todo, Tokens
from memory_loop.ledger.rows import (
    ERROR,
    FAIL,
    MISSED,
    PASS,
    RECALLED,
    REGRESSION,
    STRUGGLING,
    CorrectionState,
    Row,
)
from memory_loop.pruning import wording
from memory_loop.pruning.ablation.effects import Effect, Staleness
from memory_loop.pruning.ablation.measurement import INCONCLUSIVE
from memory_loop.pruning.grounds import BROKEN, OBEYED, STALE, UNMEASURED, UNTESTED, RuleAudit

_KOREAN = {
    OBEYED: "준수",
    BROKEN: "위반",
    UNTESTED: "미검증",
    UNMEASURED: "미측정",
    STALE: "재확인 필요",
    RECALLED: "기억함",
    MISSED: "틀림",
    STRUGGLING: "거듭 틀림",
    PASS: "통과",
    FAIL: "실패",
    ERROR: "오류",
    REGRESSION: "재발",
    **wording.KOREAN_VERDICTS,
}
_CHANGED = {
    Staleness.WORDING: Words("its wording changed", "문구가 바뀜"),
    Staleness.CORRECTIONS: Words("its corrections changed", "교정이 바뀜"),
    Staleness.MODEL: Words("the model changed", "모델이 바뀜"),
    Staleness.OTHER_RULES: Words("other rules changed", "다른 규칙이 바뀜"),
}
WITHOUT_A_RULE = Words("Corrections without a rule", "규칙이 없는 교정")


def label(status: str) -> str:
    return tr("unclear" if status == INCONCLUSIVE else status, _KOREAN[status])


def summary(ledger: Ledger) -> str:
    parts = (tr(f"{count} {name}", f"{label(name)} {count}개") for name, count in ledger.standings.items())
    return f"{wording.rules(len(ledger.entries))}: {', '.join(parts)}"


def cost(paid: Tokens) -> str:
    sentences = {
        "always": tr(
            f"About {wording.tokens(paid.always)} on every request, {paid.context:,} of them context.",
            f"요청마다 약 {wording.tokens(paid.always)}이 들고, "
            f"그중 {wording.tokens(paid.context)}은 규칙이 아닌 설명입니다.",
        ),
        "on_demand": tr(
            f"About {wording.tokens(paid.on_demand)} load on demand.",
            f"약 {wording.tokens(paid.on_demand)}은 필요할 때만 불러옵니다.",
        ),
        "never": tr(
            f"About {wording.tokens(paid.never)} are in files that Claude Code does not load.",
            f"약 {wording.tokens(paid.never)}은 Claude Code가 불러오지 않는 파일에 있습니다.",
        ),
    }
    return " ".join(sentence for when, sentence in sentences.items() if getattr(paid, when))


def heading(task: Todo) -> str:
    return f"{task.need.reason} ({task.size}): {task.need.step.value}"


def facts(row: Row) -> Iterator[str]:
    """Each kind of evidence that there is, in a few words."""
    if row.replay.status != UNMEASURED:
        mark = wording.judged(any(correction.is_judged for correction in row.replay.corrections))
        yield f"{tr('replay', '리플레이')}: {label(row.replay.status)}{mark}"
    yield from (f"{tr('audit', '감사')}: {finding}" for finding in audit(row.audit))
    if row.effect.latest:
        yield f"{tr('effect', '효과')}: {effect(row.effect)}"
    if row.recall.status != UNMEASURED:
        yield f"{tr('you', '나')}: {label(row.recall.status)}"
    yield wording.tokens(row.rule.tokens)


def remarks(entry: AdvisedRow, *, in_full: bool = True) -> Iterator[str]:
    """What a person should know before taking the row's next step."""
    row = entry.row
    yield from correction_remarks(row.replay.corrections, entry.need)
    if row.objection and entry.need.name == row.objection.reason.name:
        yield printable(wording.why_kept(row.objection))
    elif in_full and (
        names := ", ".join(correction.name for correction in row.replay.corrections if correction.is_guess)
    ):
        yield tr(f"Linked by likeness only: {names}", f"유사도만으로 연결됨: {names}")
    if entry.need.step is NextStep.DROP:
        yield from filter(
            None, (wording.several_demands(row.further_demands), wording.within_reach(row.within_reach_of))
        )


def correction_remarks(corrections: Iterable[CorrectionState], need: Need) -> Iterator[str]:
    for correction in corrections:
        if folder := printable(correction.failed_in):
            yield tr(
                f"{correction.name} failed in {folder}, with that checkout's rules.",
                f"{correction.name} 교정은 {folder}에서 그 폴더의 규칙으로 실행했을 때 실패했습니다.",
            )
    if need is Need.OUTGROWN:
        yield tr(
            "If the change was not deliberate, undo it instead.",
            "일부러 바꾼 것이 아니라면 폐기하지 말고 규칙을 되돌리세요.",
        )


def on_monitors(ledger: Ledger) -> str:
    """A hint on how past sessions could test the untested rules."""
    if names := wording.shortened(", ".join(ledger.idle_monitors), 200):
        return tr(
            f"No audited session has tested your accepted monitors yet: {names}. "
            "After your next sessions, run `memory-loop audit`.",
            f"감사한 세션에는 승인된 모니터를 적용할 기회가 아직 없었습니다: {names}. "
            "세션이 더 쌓이면 `memory-loop audit` 명령을 실행하세요.",
        )
    return tr(
        "To test rules on past sessions, type /memory-loop:audit in Claude Code.",
        "지난 세션으로 규칙을 검증하려면 Claude Code에서 /memory-loop:audit 명령을 입력하세요.",
    )


def audit(rule_audit: RuleAudit) -> list[str]:
    """What each monitor found, with its id, worst first."""
    if rule_audit.status == STALE:
        return [label(STALE)]

    def shown(monitor: MonitorEvidence) -> Tally:
        return monitor.as_worded if rule_audit.has_old_violations else monitor.counted

    monitors = sorted(rule_audit.monitors, key=lambda monitor: shown(monitor).worst_first)
    findings = (
        (monitor.id, ", ".join(filter(None, [_finding(monitor, shown(monitor)), _guarding(monitor)])))
        for monitor in monitors
    )
    return [printable(f"{finding} [{name}]") for name, finding in findings if finding]


def _guarding(monitor: MonitorEvidence) -> str:
    if not monitor.guard:
        return ""
    mode, acted = monitor.guard
    stopped = (
        tr(f"{monitor.prevented} prevented, ", f"위반 {monitor.prevented}개 차단, ")
        if monitor.prevented
        else ""
    )
    return stopped + tr(f"guard ({mode}) acted {counted(acted, 'time')}", f"가드({mode}) {acted}번 작동")


def _finding(monitor: MonitorEvidence, tally: Tally) -> str:
    if monitor.error:
        return tr("not known: ", "알 수 없음: ") + wording.shortened(str(monitor.error), 120)
    if chances := tally.opportunities:
        kept, confirmed = chances - tally.violations, monitor.confirmed_as_worded
        said = tr(f"obeyed {kept} of {chances}, ", f"{chances}번 중 {kept}번 준수, ") + tally.in_words()
        read = (
            tr(f", {confirmed} confirmed", f", 위반 {confirmed}개 확인")
            if confirmed
            else tr(", unread", ", 미확인")
        )
        return said + (read if tally.violations else "")
    if monitor.unknown.opportunities:
        return tr("not known if the agent had the rule", "당시 규칙이 있었는지 알 수 없음")
    if monitor.undecided or monitor.other_words.opportunities:
        return tr("no verdict", "판정 없음")
    return tally.in_words() if monitor.seen else ""


def effect(found: Effect) -> str:
    if found.stale_by:
        return f"{label(STALE)} ({_CHANGED[found.stale_by]})"
    if not found.latest:
        return label(UNMEASURED)
    return f"{label(found.status)}, {wording.passes(found.latest.score)}{wording.judged(found.latest.judged)}"


def orphan(entry: Orphan) -> str:
    text = f"{entry.correction.name}: {label(entry.correction.status)}"
    if entry.link and entry.link.text:
        was = wording.shortened(entry.link.in_context, 150)
        text += tr(f". Its rule was: {was}", f". 연결되었던 규칙: {was}")
    return " ".join([text, *correction_remarks([entry.correction], entry.need)])
