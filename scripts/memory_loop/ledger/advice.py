"""From each rule's evidence to the one thing most worth doing about it. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum

from memory_loop.core.language import Words
from memory_loop.ledger.rows import ERROR, FAIL, PASS, REGRESSION, STRUGGLING, CorrectionState, Row
from memory_loop.pruning.ablation.measurement import HURTS, INCONCLUSIVE
from memory_loop.pruning.grounds import KeepReason


class NextStep(Enum):
    """What to do about a rule. The English words are the values of `next_step` in the JSON."""

    LOOK = Words("look at the regression", "재발 원인 살펴보기")
    DROP = Words("consider dropping it", "삭제 검토하기")
    REWORD = Words("reword it", "문구 고치기")
    REVIEW = Words("review it", "복습하기")
    REPLAY = Words("replay it", "리플레이하기")
    RETIRE = Words("retire the correction", "교정 폐기하기")
    LOAD = Words("load it", "불러오도록 설정하기")
    READ = Words("read the violations", "위반 내용 읽어 보기")
    GUARD = Words("guard it", "가드 켜기")
    AUDIT = Words("audit it", "감사 실행하기")
    CORRECT = Words("add a correction", "교정 추가하기")
    MEASURE = Words("measure it", "효과 측정하기")
    KEEP = Words("keep it", "그대로 두기")


class Need(Enum):
    """Why a rule needs a step, worst first: the agent's troubles, the person's, then gaps in the evidence."""

    REGRESSION = NextStep.LOOK, "A correction regressed", "고친 실수가 재발했습니다"
    HARMFUL = NextStep.DROP, "The agent does better without it", "이 규칙이 없을 때 결과가 더 좋습니다"
    MIXED = NextStep.REWORD, "It hurts, but cannot just be dropped", "방해가 되지만 그냥 지울 수는 없습니다"
    OUTGROWN = (
        NextStep.RETIRE,
        "The rule changed, and its correction fails",
        "규칙이 바뀐 뒤 교정이 실패합니다",
    )
    FAILING = NextStep.REPLAY, "The last replay did not pass", "마지막 리플레이를 통과하지 못했습니다"
    OWED = NextStep.REPLAY, "A replay is owed", "리플레이할 때가 되었습니다"
    PREVENTABLE = (
        NextStep.GUARD,
        "Broken in real sessions, with no guard",
        "실제 세션에서 어겼고 가드가 없습니다",
    )
    UNGUARDED = (
        NextStep.CORRECT,
        "Broken in real sessions, with no correction",
        "실제 세션에서 어겼고 교정이 없습니다",
    )
    IGNORED = NextStep.REWORD, "Broken in real sessions", "실제 세션에서 어겼습니다"
    UNREAD = (
        NextStep.READ,
        "The audit reports violations that nobody has read",
        "아직 읽지 않은 위반이 있습니다",
    )
    UNKNOWN = NextStep.AUDIT, "The audit's counts are missing", "감사 집계가 없습니다"
    UNLOADED = (
        NextStep.LOAD,
        "Claude Code does not load its file",
        "Claude Code가 이 파일을 불러오지 않습니다",
    )
    NEEDLESS = NextStep.DROP, "The agent passes without it", "이 규칙 없이도 에이전트가 통과합니다"
    CONFUSING = NextStep.REWORD, "You keep missing it in the quiz", "퀴즈에서 거듭 틀립니다"
    REWORDED = NextStep.REVIEW, "The quiz asks about an earlier wording", "퀴즈가 예전 문구를 묻고 있습니다"
    DUE = NextStep.REVIEW, "Due in the quiz, or new to it", "복습할 때가 되었거나 아직 퀴즈에 없습니다"
    UNREPLAYED = NextStep.REPLAY, "Not replayed in this wording", "이 문구로는 리플레이한 적이 없습니다"
    OUTDATED = NextStep.AUDIT, "Its monitor is for an earlier wording", "모니터가 예전 문구에 맞춰져 있습니다"
    UNAUDITED = NextStep.AUDIT, "Its monitor has not been applied", "모니터를 아직 적용하지 않았습니다"
    GUARDED = NextStep.KEEP, "A guard holds it", "가드가 지키고 있습니다"
    PENDING = NextStep.CORRECT, "Its correction waits for your review", "교정이 승인을 기다리고 있습니다"
    UNCORRECTED = NextStep.CORRECT, "No correction tests it", "이 규칙을 검증하는 교정이 없습니다"
    UNMEASURED = NextStep.MEASURE, "Its effect is not measured", "효과를 측정하지 않았습니다"
    ELSEWHERE = NextStep.CORRECT, "It was tested only in other projects", "다른 프로젝트에서만 검증했습니다"
    GUESSED = NextStep.MEASURE, "Its correction is for other words", "교정이 다른 문구에 맞춰져 있습니다"
    UNREACHED = (
        NextStep.CORRECT,
        "A dry run may stop short of it",
        "모의 실행이 규칙 적용 전에 멈출 수 있습니다",
    )
    COMPOUND = NextStep.REWORD, "It holds several demands", "요구 사항이 여러 개입니다"
    EVIDENCE = NextStep.AUDIT, "Evidence on it is missing or damaged", "근거가 없거나 손상되었습니다"
    BAN = (
        NextStep.KEEP,
        "It passes without it, but bans a command",
        "없어도 통과하지만 명령을 금지하는 규칙입니다",
    )
    UNCONFIRMED = NextStep.MEASURE, "It may be needless", "필요 없는 규칙일 수 있습니다"
    NOTHING = NextStep.KEEP, "Nothing to do", "할 일이 없습니다"

    def __init__(self, step: NextStep, english: str, korean: str) -> None:
        self.step, self.reason = step, Words(english, korean)

    @property
    def is_trouble(self) -> bool:
        """Whether the agent has done something wrong."""
        return self in (
            Need.REGRESSION,
            Need.HARMFUL,
            Need.MIXED,
            Need.OUTGROWN,
            Need.FAILING,
            Need.PREVENTABLE,
            Need.UNGUARDED,
            Need.IGNORED,
            Need.UNREAD,
        )

    @property
    def is_routine(self) -> bool:
        """Whether most rules in a long file have this need, so that a count says more than their rows."""
        return self in (Need.DUE, Need.UNAUDITED, Need.UNCORRECTED, Need.UNCONFIRMED, Need.NOTHING)


_OBJECTIONS = {
    KeepReason.ELSEWHERE: Need.ELSEWHERE,
    KeepReason.GUESSED: Need.GUESSED,
    KeepReason.UNREACHED: Need.UNREACHED,
    KeepReason.COMPOUND: Need.COMPOUND,
    KeepReason.EVIDENCE: Need.EVIDENCE,
    KeepReason.BAN: Need.BAN,
}


def advise(rows: Sequence[Row]) -> list[Need]:
    """The need of each row. Every rule that is advised to go can go at the same time."""
    if any(row.is_pruned is not None for row in rows):
        return [_need(row, may_go=bool(row.is_pruned)) for row in rows]
    # An ablation leaves out one rule, so it cannot show that two may go: each may have covered for the other.
    allowed = (
        row
        for row in rows
        if row.effect.allows_dropping
        and not (row.audit.saw_it_broken or row.objection or row.may_lean_on_personal_files)
    )
    first = max(allowed, key=lambda row: (row.effect.status == HURTS, row.rule.tokens), default=None)
    return [_need(row, may_go=first is not None and row.rule.digest == first.rule.digest) for row in rows]


def correction_need(correction: CorrectionState) -> Need:
    """What a correction needs for its own sake."""
    if correction.status == REGRESSION:
        return Need.REGRESSION
    if correction.status == FAIL and correction.is_outgrown:
        return Need.OUTGROWN
    if correction.status in (FAIL, ERROR):
        return Need.FAILING
    return Need.OWED if correction.is_owed else Need.NOTHING if correction.status == PASS else Need.UNREPLAYED


def overrules_prune(rows: Sequence[Row]) -> bool:
    """Whether later evidence speaks for a rule of which prune's patch would leave no copy."""
    staying = {row.rule.digest for row in rows if not row.is_pruned}
    going = (row for row in rows if row.rule.digest not in staying)
    return any(row.audit.saw_it_broken or row.audit.unknown or row.effect.has_failed_without for row in going)


def _need(row: Row, *, may_go: bool) -> Need:
    effect, has_correction = row.effect.current, bool(row.replay.corrections)
    hurts = row.effect.status == HURTS
    is_for_prune = row.is_pruned is None and row.effect.suggests_dropping and not row.audit.saw_it_broken
    unguarded = [monitor for monitor in row.audit.broken if not (monitor.guard and monitor.can_be_guarded)]
    is_ignored = any(monitor.confirmed_as_worded for monitor in unguarded)
    applies = {
        **dict.fromkeys(map(correction_need, row.replay.corrections), True),
        Need.HARMFUL: hurts and may_go,
        Need.MIXED: hurts and not is_for_prune,
        Need.PREVENTABLE: any(monitor.needs_a_guard for monitor in row.audit.monitors),
        Need.UNGUARDED: is_ignored and not has_correction,
        Need.IGNORED: is_ignored,
        Need.UNREAD: bool(unguarded),
        Need.UNKNOWN: bool(row.audit.errors),
        Need.UNLOADED: row.effect.is_out_of_reach,
        Need.NEEDLESS: may_go,
        Need.CONFUSING: row.recall.status == STRUGGLING,
        Need.REWORDED: bool(row.recall.to_relink),
        Need.DUE: row.recall.needs_review,
        Need.OUTDATED: bool(row.audit.outdated),
        Need.UNAUDITED: any(not monitor.audited_at for monitor in row.audit.monitors),
        Need.GUARDED: bool(row.audit.broken) and not unguarded,
        Need.PENDING: bool(row.replay.pending) and not has_correction,
        Need.UNCORRECTED: not has_correction,
        Need.UNMEASURED: effect is None or (effect.verdict == INCONCLUSIVE and not effect.is_whole),
        Need.UNCONFIRMED: is_for_prune,
    }
    if row.objection and not row.audit.saw_it_broken:
        applies[_OBJECTIONS[row.objection.reason]] = True
    return next((need for need in Need if applies.get(need)), Need.NOTHING)
