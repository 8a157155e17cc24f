"""A run's verdict, with the reasons for it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent

from memory_loop.language import Words, tr
from memory_loop.replay.records import Run
from memory_loop.replay.views.words import LABEL_WIDTH, labelled, word
from memory_loop.trials.result import ERROR, FAIL, PASS

_MOST_CHANGES = 10
# A run's difference is stored in English, since events hold its digest.
_DIFFERENCE_LABELS = [
    Words("expected", "기댓값"),
    Words("ran", "실행"),
    Words("wrote", "수정"),
    Words("answered", "답변"),
]


def verdict(record: Run) -> str:
    title = f"{word(record.status).upper():<5} {record.correction_id}"
    if record.attempts > 1:
        failed, tried = record.failed_attempts, record.attempts
        title += tr(f" ({failed} of {tried} attempts failed)", f" ({tried}회 중 {failed}회 실패)")
    if record.judged:
        title += tr(" (judged by a model)", " (모델 판정)")
    return "\n".join([title, *(indent(line, "  ") for line in _details(record) if line)])


def verdicts(records: Sequence[Run], cost: str) -> str:
    lines = []
    for folder in dict.fromkeys(record.folder for record in records):
        lines.append(tr(f"In {folder}", f"위치: {folder}"))
        lines += [verdict(record) for record in records if record.folder == folder]
    statuses = Counter(record.status for record in records)
    passed, failed, errored = statuses[PASS], statuses[FAIL], statuses[ERROR]
    total = tr(
        f"{passed} passed, {failed} failed, {errored} errored",
        f"통과 {passed}, 실패 {failed}, 오류 {errored}",
    )
    return "\n".join([*lines, f"{total}; {cost}"])


def _details(record: Run) -> Iterator[str]:
    for line in record.difference.split("\n"):
        label = next((each for each in _DIFFERENCE_LABELS if line.startswith(f"{each.english} ")), None)
        yield labelled(str(label), line[LABEL_WIDTH:]) if label else line
    for reason in record.checks:
        if not reason.holds and record.status != PASS and record.failed_attempts:
            step = tr(f" (step {reason.step})", f" ({reason.step}단계)") if reason.step else ""
            yield labelled(tr("because", "이유"), f"{Words(reason.why, reason.why_ko)}{step}")
    yield str(Words(record.message, record.message_ko))
    if record.status != FAIL or record.lesson_changes is None:
        return
    from memory_loop.lessons.changes import describe

    changes = record.lesson_changes
    if record.never_passed:
        yield tr(
            "It has never passed, so the fault may lie in the case, or the rule may never have worked.",
            "통과한 적이 없으므로 케이스가 잘못되었거나 규칙이 처음부터 효과가 없었을 수 있습니다.",
        )
    since = Words("it was accepted", "승인") if record.never_passed else Words("the last pass", "마지막 통과")
    yield tr(
        f"Rules changed since {since}: {len(changes) or 'none'}",
        f"{since} 이후 바뀐 규칙: {len(changes) or '없음'}",
    )
    yield from (indent(describe(change), "  ") for change in changes[:_MOST_CHANGES])
