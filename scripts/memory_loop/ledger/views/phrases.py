"""The words that every view of the ledger shares."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size

from memory_loop.language import Words, tr
from memory_loop.ledger.ablation.measurement import HELPS, HURTS, INCONCLUSIVE
from memory_loop.ledger.advice import Need, Step
from memory_loop.ledger.report import Entry, Ledger, Orphan, Task, Tokens
from memory_loop.ledger.rows import (
    BROKEN,
    ERROR,
    FAIL,
    MISSED,
    OBEYED,
    PASS,
    RECALLED,
    REGRESSION,
    STALE,
    STRUGGLING,
    UNMEASURED,
    UNTESTED,
    Audit,
    Effect,
    Guard,
    Row,
    Staleness,
)
from memory_loop.ledger.views import reasons
from memory_loop.statistics import Score, failure_bound
from memory_loop.text import counted, one_line, printable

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
    HELPS: "도움",
    HURTS: "방해",
    INCONCLUSIVE: "결론 없음",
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


def rules(number: int) -> str:
    return tr(counted(number, "rule"), f"규칙 {number}개")


def tokens(number: int) -> str:
    return tr(f"{number:,} token{'s' * (number != 1)}", f"{number:,}토큰")


def summary(ledger: Ledger) -> str:
    parts = (tr(f"{count} {name}", f"{label(name)} {count}개") for name, count in ledger.standings.items())
    return f"{rules(len(ledger.entries))}: {', '.join(parts)}"


def cost(paid: Tokens) -> str:
    sentences = {
        "always": tr(
            f"About {tokens(paid.always)} on every request, {paid.context:,} of them context.",
            f"요청마다 약 {tokens(paid.always)}이 들고, "
            f"그중 {tokens(paid.context)}은 규칙이 아닌 설명입니다.",
        ),
        "on_demand": tr(
            f"About {tokens(paid.on_demand)} load on demand.",
            f"약 {tokens(paid.on_demand)}은 필요할 때만 불러옵니다.",
        ),
        "never": tr(
            f"About {tokens(paid.never)} are in files that Claude Code does not load.",
            f"약 {tokens(paid.never)}은 Claude Code가 불러오지 않는 파일에 있습니다.",
        ),
    }
    return " ".join(sentence for when, sentence in sentences.items() if getattr(paid, when))


def heading(task: Task) -> str:
    return f"{task.need.reason} ({task.size}): {task.need.step.value}"


def facts(row: Row) -> Iterator[str]:
    """Each kind of evidence that there is, in a few words."""
    if row.replay.status != UNMEASURED:
        mark = judged(any(each.is_judged for each in row.replay.guards))
        yield f"{tr('replay', '리플레이')}: {label(row.replay.status)}{mark}"
    if audited := audit(row.audit):
        yield f"{tr('audit', '감사')}: {audited}"
    if row.effect.latest:
        yield f"{tr('effect', '효과')}: {effect(row.effect)}"
    if row.recall.status != UNMEASURED:
        yield f"{tr('you', '나')}: {label(row.recall.status)}"
    yield tokens(row.rule.tokens)


def remarks(entry: Entry, *, in_full: bool = True) -> Iterator[str]:
    """What a person should know before taking the row's next step."""
    row = entry.row
    yield from guard_remarks(row.replay.guards, entry.need)
    if row.objection and entry.need.name == row.objection.reason.name:
        yield printable(reasons.in_words(row.objection))
    elif in_full and (names := ", ".join(each.name for each in row.replay.guards if each.is_guess)):
        yield tr(f"Linked by likeness only: {names}", f"유사도만으로 연결됨: {names}")
    if entry.need.step is Step.DROP and (caution := several_demands(row.further_demands)):
        yield caution


def guard_remarks(guards: Iterable[Guard], need: Need) -> Iterator[str]:
    for guard in guards:
        if folder := printable(guard.failed_in):
            yield tr(
                f"{guard.name} failed in {folder}, with that checkout's rules.",
                f"{guard.name} 교정은 {folder}에서 그 폴더의 규칙으로 실행했을 때 실패했습니다.",
            )
    if need is Need.OUTGROWN:
        yield tr(
            "If the change was not deliberate, undo it instead.",
            "일부러 바꾼 것이 아니라면 폐기하지 말고 규칙을 되돌리세요.",
        )


def several_demands(further: Iterable[str]) -> str:
    others = " ".join(f"“{shortened(each, 100)}”" for each in further)
    return others and tr(
        f"Caution: it holds several demands, and its corrections may test only one. It also says: {others}",
        f"주의: 요구 사항이 여러 개인데 교정은 하나만 검증할 수도 있습니다. 함께 지워지는 내용: {others}",
    )


def on_monitors(ledger: Ledger) -> str:
    """How past sessions could test the untested rules."""
    if names := shortened(", ".join(ledger.idle_monitors), 200):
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


def audit(found: Audit) -> str:
    if found.status == STALE:
        return label(STALE)
    shown = (each.as_worded if found.has_old_violations else each.counted for each in found.monitors)
    tallies = [each for each in shown if each.opportunities]
    if tallies:
        lowest = min(tallies, key=lambda tally: tally.rate or 0)
        kept, chances = lowest.opportunities - lowest.violations, lowest.opportunities
        return tr(f"obeyed {kept} of {chances}, ", f"{chances}번 중 {kept}번 준수, ") + lowest.in_words()
    if any(each.unknown.opportunities for each in found.monitors):
        return tr("not known if the agent had the rule", "당시 규칙이 있었는지 알 수 없음")
    return next((each.counted.in_words() for each in found.monitors if each.seen), "")


def effect(found: Effect) -> str:
    if found.stale_by:
        return f"{label(STALE)} ({_CHANGED[found.stale_by]})"
    if not found.latest:
        return label(UNMEASURED)
    return f"{label(found.status)}, {passes(found.latest.score)}{judged(found.latest.judged)}"


def judged(is_judged: bool) -> str:
    """The mark of a result that rests on a model's opinion."""
    return tr(" (judged)", " (모델 판정)") if is_judged else ""


def passes(score: Score) -> str:
    present, absent = f"{score.first}/{score.pairs}", f"{score.second}/{score.pairs}"
    return tr(f"{present} with, {absent} without", f"있을 때 {present}, 없을 때 {absent}")


def orphan(found: Orphan) -> str:
    text = f"{found.guard.name}: {label(found.guard.status)}"
    if found.link and found.link.text:
        was = shortened(" › ".join([*(found.link.under or ()), found.link.text]), 150)
        text += tr(f". Its rule was: {was}", f". 연결되었던 규칙: {was}")
    return " ".join([text, *guard_remarks([found.guard], found.need)])


def bound(clean_runs: int) -> str:
    """What it shows that every run without a rule passed."""
    percent = round(100 * failure_bound(clean_runs))
    return tr(
        f"The agent fails less than {percent}% of the time without it, on these cases, with this model.",
        f"이 케이스와 모델 기준으로, 규칙을 뺐을 때 실패할 확률은 {percent}% 미만입니다.",
    )


def shortened(text: str, cells: int) -> str:
    """On one line, safe to print, and at most this wide."""
    text = printable(one_line(text))
    return text if cell_len(text) <= cells else set_cell_size(text, cells - 1).rstrip() + "…"
