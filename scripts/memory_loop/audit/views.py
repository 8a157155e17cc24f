"""An audit, as a person sees it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memory_loop.audit.events import Opportunity, Presence, ViolationMark
from memory_loop.audit.evidence import MonitorEvidence, Tally
from memory_loop.audit.refusals import Act, Moment
from memory_loop.audit.report import Audited, AuditReport
from memory_loop.audit.scan import UNREADABLE, Scan
from memory_loop.audit.tallies import LATE_FROM_CALL
from memory_loop.claude_code.sessions.rows import DAMAGED
from memory_loop.core import clock, console
from memory_loop.core.language import Words, tr
from memory_loop.core.text import clip, counted, memory_loop, one_line
from memory_loop.monitors.review import rule_of
from memory_loop.rules.identity.links import Fate

MARKED: dict[ViolationMark | None, Words] = {
    ViolationMark.CONFIRMED: Words("confirmed", "확인됨"),
    **dict.fromkeys(
        (ViolationMark.WRONG, ViolationMark.EXCUSED), Words("no longer counts", "이제 집계하지 않습니다")
    ),
    None: Words("counts again, as unread", "읽지 않은 위반으로 다시 집계합니다"),
}
NO_VERDICT = Words("no verdict", "판정 없음")
HOW_TO_MARK = Words("Say which are real", "실제 위반인지 표시하기") + Words(
    ": memory-loop audit mark MONITOR CALL... confirmed|wrong|excused"
)

_MONITORS_IN_DETAIL, _RULES_SHOWN, _VIOLATIONS_SHOWN, _COMMANDS_SHOWN, _LINE_BYTES = 3, 3, 2, 6, 200
_APART = {
    Presence.ABSENT: Words("before the rule", "규칙 이전"),
    Presence.OTHER_WORDS: Words("rule in other words", "다른 문구일 때"),
    Presence.UNKNOWN: Words("rule unknown", "규칙 유무 모름"),
}
_GROUPS = {
    "early": Words(f"in the first {LATE_FROM_CALL} calls", f"{LATE_FROM_CALL}번째 호출까지"),
    "late": Words("later", "그 이후"),
    "pre": Words("before compaction", "압축 전"),
    "post": Words("after compaction", "압축 후"),
}
_ACTS = {Act.REFUSED: Words("refused", "거부"), Act.INTERRUPTED: Words("interrupted", "중단")}


def troubles(scan: Scan) -> Iterator[str]:
    for error in scan.unreadable:
        yield f"{error.filename}: {error.strerror}. {tr('It was skipped.', '건너뛰었습니다.')}"
    if damaged := scan.skipped[DAMAGED]:
        yield tr(f"skipped {counted(damaged, 'damaged line')}.", f"손상된 줄 {damaged}개를 건너뛰었습니다.")
    if unreadable := scan.skipped[UNREADABLE]:
        yield tr(
            f"could not tell what {counted(unreadable, 'PowerShell line')} did. "
            "Whatever depends on such a line gets no verdict.",
            f"PowerShell 명령 {unreadable}개는 동작을 알 수 없어, 그 명령에 따라 달라지는 판정은 뺐습니다.",
        )
    if empty := scan.empty:
        yield tr(
            f"found no steps in {counted(len(empty), 'file')}, such as {empty[0]}.",
            f"{empty[0]} 등 파일 {len(empty)}개에서 단계를 찾지 못했습니다.",
        )
    for monitor_id, why in scan.errors.items():
        yield f"{monitor_id}: {why}"


def show(report: AuditReport, *, is_trial: bool) -> None:
    """Print the report.

    `is_trial` marks an audit that stores nothing. Its monitors may be bad, so each shows a sample hit.
    """
    console.say(summary(report))
    monitors = report.worst_first
    wants_all = is_trial or any(audited.hits is not None for audited in monitors)
    count = len(monitors) if wants_all else _MONITORS_IN_DETAIL
    if monitors:
        console.say()
        headers = tr(
            "monitor|opportunities|violations|sessions|obeyed (95%)", "모니터|기회|위반|세션|준수율 (95%)"
        )
        rows = (_rows(audited, in_detail=rank < count) for rank, audited in enumerate(monitors))
        console.table(headers.split("|"), (row for group in rows for row in group))
    for audited in monitors[:count]:
        if details := list(_details(audited, report.totals.sessions, is_trial=is_trial)):
            console.say("\n  ".join([f"\n{title(audited)}", *details]))
    for paragraph in () if is_trial else (*_unmonitored(report), *_next_steps(report)):
        console.say(f"\n{paragraph}")


def show_moments(moments: Sequence[Moment]) -> None:
    for moment in moments:
        names = "  ".join(
            filter(None, [_local(moment.at), str(_ACTS[moment.act]), moment.file.stem, moment.call])
        )
        fields = {tr("tried", "시도"): moment.tried, tr("said", "한 말"): one_line(moment.said)}
        lines = (f"{label}: {clip(text, 2 * _LINE_BYTES)}" for label, text in fields.items() if text)
        console.say("\n  ".join([names, *lines]))


def summary(report: AuditReport) -> str:
    sessions, calls, refusals, first, last = report.totals
    if not sessions:
        scope = report.scope
        whose = "" if scope.is_named or scope.has_all_projects else f" ({scope.project})"
        return tr(f"No sessions in {scope.folder}{whose}.", f"{scope.folder}{whose}에 세션이 없습니다.")
    days = "" if not first else f" ({first})" if first == last else f" ({first} – {last})"
    return tr(
        f"{counted(sessions, 'session')}{days}, with {counted(calls, 'tool call')}. You refused {refusals}.",
        f"세션 {sessions}개{days}, 도구 호출 {calls}회, 사용자 거부 {refusals}회",
    )


def title(audited: Audited) -> str:
    return f"{audited.monitor.id}: {clip(rule_of(audited.monitor, audited.match), _LINE_BYTES)}"


def other_tallies(evidence: MonitorEvidence) -> list[tuple[str, Tally]]:
    """Each tally but the counted one that has an opportunity, with its label."""
    tallies = [
        (tr("in turns", "턴 단위"), evidence.turns or Tally()),
        (str(_APART[Presence.ABSENT]), evidence.before),
        (str(_APART[Presence.OTHER_WORDS]), evidence.other_words),
        (str(_APART[Presence.UNKNOWN]), evidence.unknown),
    ]
    return [(label, tally) for label, tally in tallies if tally.opportunities]


def remarks(evidence: MonitorEvidence) -> Iterator[str]:
    """How many violations were read, how many steps got no verdict, and what ran instead."""
    unread = evidence.counted.violations - evidence.confirmed
    counts = (
        (evidence.confirmed, tr("{} confirmed", "확인한 위반 {}개")),
        (unread, tr("{} unread", "읽지 않은 위반 {}개")),
        (evidence.prevented, tr("{} prevented by a guard", "가드가 막은 위반 {}개")),
        (evidence.marked, tr("{} marked wrong or excused", "오판이나 예외로 표시한 것 {}개")),
        (evidence.undecided, tr("{} more with no verdict", "판정하지 못한 기회 {}개")),
    )
    if said := ", ".join(words.format(count) for count, words in counts if count):
        yield said
    if commands := ", ".join(f"{command} ({count})" for command, count in evidence.instead[:_COMMANDS_SHOWN]):
        yield f"{tr('ran instead', '대신 실행한 명령')}: {commands}"


def whereabouts(hit: Opportunity) -> str:
    verdict = tr("obeyed", "준수") if hit.obeyed else tr("violated", "위반")
    place = tr(f"session {hit.session[:8]}, step {hit.step}", f"세션 {hit.session[:8]}, 단계 {hit.step}")
    notes = (_APART.get(hit.presence), hit.mark and MARKED[hit.mark])
    return f"{verdict} {_local(hit.at)}, {place}, {hit.call}" + "".join(
        f" ({note})" for note in notes if note
    )


def _rows(audited: Audited, *, in_detail: bool) -> Iterator[Sequence[object]]:
    def row(label: str, tally: Tally) -> Sequence[object]:
        return (label, tally.opportunities, tally.violations, tally.sessions, tally.in_words())

    evidence, wordings = audited.evidence, audited.wordings
    others = other_tallies(evidence)
    if evidence.error:
        yield (evidence.id, "", "", "", tr("could not be applied", "적용하지 못함"))
    elif not evidence.seen:
        yield (evidence.id, "", "", "", tr("not applied", "적용 안 됨"))
    elif not evidence.counted.opportunities and (others or evidence.undecided):
        yield (evidence.id, 0, 0, 0, str(NO_VERDICT))
    else:
        yield row(evidence.id, evidence.counted)
    yield from (row(f"  {tr('earlier wording', '예전 문구')}", tally) for _, tally in wordings[:-1])
    yield from (row(f"  {tr('present wording', '지금 문구')}", tally) for _, tally in wordings[-1:])
    is_all_there_is = not evidence.counted.opportunities
    yield from (row(f"  {label}", tally) for label, tally in others if in_detail or is_all_there_is)


def _details(audited: Audited, sessions: int, *, is_trial: bool) -> Iterator[str]:
    evidence = audited.evidence
    if evidence.seen < sessions and not evidence.error:
        yield tr(
            f"Applied to {evidence.seen} of {counted(sessions, 'session')}.",
            f"세션 {sessions}개 중 {evidence.seen}개에 적용했습니다.",
        )
    yield from remarks(evidence)
    for split, groups in evidence.splits.items() if evidence.counted.violations else ():
        labels = [name for name in _GROUPS if name in groups] if split != "model" else groups
        yield "; ".join(f"{_GROUPS.get(name, name)} {groups[name].in_words()}" for name in labels)
    if audited.hits is not None:
        hits = [hit for hit in audited.hits if hit.counts]
    else:
        hits = [audited.sample] if is_trial and audited.sample else [*evidence.latest[:_VIOLATIONS_SHOWN]]
    for hit in hits:
        yield whereabouts(hit)
        yield from [f"  {hit.excerpt}"] if hit.excerpt else []


def _unmonitored(report: AuditReport) -> Iterator[str]:
    if rules := report.unmonitored:
        lines = [clip(rule.words_first, _LINE_BYTES // 2) for rule in rules[:_RULES_SHOWN]]
        if more := len(rules[_RULES_SHOWN:]):
            lines.append(tr(f"and {more} more, which --json lists", f"외 {more}개 (--json으로 모두 표시)"))
        heading = tr(f"{counted(len(rules), 'rule')} with no monitor:", f"모니터가 없는 규칙 {len(rules)}개:")
        yield "\n  ".join([heading, *lines])


def _next_steps(report: AuditReport) -> Iterator[str]:
    all_evidence = [audited.evidence for audited in report.monitors]
    if any(evidence.before.opportunities for evidence in all_evidence):
        yield tr(
            "The rate before a rule is an observation, not its effect: the work and the model changed too.",
            "규칙 도입 전 준수율은 관찰값일 뿐 규칙의 효과가 아닙니다. 작업과 모델도 달라졌기 때문입니다.",
        )
    if any(audited.wordings for audited in report.monitors):
        yield tr(
            "The rates of two wordings are an observation: they may differ for other reasons.",
            "문구별 준수율은 관찰값입니다. 문구 말고 다른 이유로 달라졌을 수도 있습니다.",
        )
    if any(evidence.unknown.opportunities for evidence in all_evidence):
        yield tr(
            "Where neither the transcript nor git shows that the rule was there, a session is not counted.",
            "세션 기록으로도 git으로도 규칙이 있었는지 알 수 없는 세션은 집계하지 않습니다.",
        )
    reworded = [audited.monitor.id for audited in report.monitors if audited.match.fate is Fate.CHANGED]
    to_guard = [evidence.id for evidence in all_evidence if evidence.needs_a_guard]
    steps = [
        (
            any(evidence.counted.violations > evidence.confirmed for evidence in all_evidence),
            tr("Read the violations before you believe them", "위반 내용을 직접 읽고 확인하기"),
            "memory-loop audit show MONITOR",
        ),
        (
            to_guard,
            tr("Stop it from happening again", "다시 어기지 못하게 막기"),
            memory_loop("guard", "on", *to_guard),
        ),
        (
            reworded,
            tr(
                "The rule has changed. If the monitor still fits",
                "규칙이 바뀌었습니다. 모니터가 여전히 맞으면",
            ),
            memory_loop("monitor", "accept", *reworded),
        ),
        (
            report.pending,
            tr("Review the pending monitors", "대기 중인 모니터 검토"),
            "memory-loop monitor list",
        ),
        (
            report.unmonitored,
            tr("Draft monitors, in Claude Code", "Claude Code에서 모니터 작성"),
            "/memory-loop:audit",
        ),
        (
            not (report.unmonitored or all_evidence),
            tr("See why no rule was found", "규칙을 찾지 못한 이유 확인"),
            "memory-loop rules",
        ),
        (
            report.totals.refusals,
            tr("See what you refused", "거부한 호출 보기"),
            "memory-loop audit refusals",
        ),
    ]
    if lines := [f"{what}: {command}" for is_due, what, command in steps if is_due]:
        yield "\n".join(lines)


def _local(timestamp: str) -> str:
    try:
        return clock.parse_instant(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")
    except (ValueError, OverflowError):
        return tr("(no date)", "(날짜 없음)")
