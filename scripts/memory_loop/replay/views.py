"""Corrections and their runs, as a person reads them."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent

from rich.cells import set_cell_size

from memory_loop.claude_code.conversation import Conversation
from memory_loop.core.language import Words, tr
from memory_loop.core.loose_json import Record
from memory_loop.core.text import counted, estimated_tokens, memory_loop, shell_word
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, mode_of
from memory_loop.replay.records import ADDED, RAN, RESOLVED, CheckReason, ReplayRun
from memory_loop.review.decisions import Status
from memory_loop.transcripts.steps import Ending, Kind, Step, Transcript
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Case, Mode
from memory_loop.trials.result import ERROR, FAIL, PASS

LABEL_WIDTH = 10
_KOREAN = {
    ADDED: "추가됨",
    RAN: "실행",
    RESOLVED: "해결됨",
    PASS: "통과",
    FAIL: "실패",
    ERROR: "오류",
}

_MOST_CHANGES = 10
# A run's difference is stored in English, since events hold its digest.
_DIFFERENCE_LABELS = [
    Words("expected", "기댓값"),
    Words("ran", "실행"),
    Words("tried", "시도"),
    Words("wrote", "수정"),
    Words("answered", "답변"),
]

_MOST_LINES = 8
_LABELS = {Kind.PROMPT: Words("prompt", "프롬프트"), Kind.MESSAGE: Words("said", "한 말")}
_ENDINGS = {Ending.DENIED: Words("(denied)", "(거부됨)"), Ending.FAILED: Words("(failed)", "(실패)")}


def word(status: str) -> str:
    """The status of a correction or a run, or the type of a record, in the reader's language."""
    return tr(status, _KOREAN[status]) if status in _KOREAN else Status(status).label


def labelled(label: str, text: str) -> str:
    return set_cell_size(label, LABEL_WIDTH) + text.replace("\n", "\n" + " " * LABEL_WIDTH)


def blame_command(name: str, folder: str) -> str:
    """The command line that blames a correction.

    Blame tests the checkout in which it is started, so a failure in another one needs its `folder`.
    """
    blame = memory_loop("replay", "blame", name)
    return f"(cd {shell_word(folder)} && {blame})" if folder else blame


def what_will_run(correction: Correction, project: Project) -> str:
    case, link = project.case_of(correction), correction.link
    checks = [
        check._replace(value=case.resolved(check.argv)) if check.argv else check for check in case.checks
    ]
    unlinked = tr(
        "none is linked, so no rule gets its evidence", "연결된 교훈이 없어 어느 규칙의 근거도 되지 않습니다"
    )
    attempts, seconds = correction.attempts, f"{case.timeout:g}"
    rows = [
        (tr("history", "대화 기록"), _history(case.history) if case.history else ""),
        (tr("up to", "재생 끝"), correction.definition.history_before),
        (
            tr("prompt", "프롬프트"),
            (case.history.with_prompt(case.prompt)[1] if case.history else case.prompt).strip(),
        ),
        (tr("agent", "에이전트"), shlex.join(agent_for(case).command_line(case))),
        (tr("runs in", "실행 위치"), _place(case)),
        *((tr("check", "검사"), str(check)) for check in checks),
        (tr("judge", "판정 모델"), case.judge_model if any(check.is_judged for check in checks) else ""),
        (tr("wrong", "틀린 예"), correction.definition.spec.get("wrong", "")),
        (
            tr("lesson", "교훈"),
            " › ".join([*(link.under or ()), link.text]) if link and link.text else unlinked,
        ),
        (
            tr("limits", "한도"),
            tr(f"{counted(attempts, 'attempt')} of {seconds} s", f"{seconds}초씩 {attempts}회"),
        ),
    ]
    lines = [indent(labelled(name, value), "  ") for name, value in rows if value]
    return "\n".join([f"{correction.name} ({word(correction.status)})", *lines])


def history(records: Sequence[Record]) -> str:
    def line(record: Record) -> str:
        detail = word(record["status"]) if record["type"] == RAN else record.get("note", "")
        return f"  {record['ts']}  {word(record['type'])} {detail}".rstrip()

    return "\n".join([tr("History", "이력"), *map(line, records)])


def acceptance(correction: Correction) -> str:
    accepted_at, upcoming = correction.accepted_at, correction.next_checkpoint()
    text = tr(
        f"{correction.id}: accepted at session {accepted_at}.",
        f"{correction.id}: {accepted_at}번째 세션에서 승인했습니다.",
    )
    return (
        text + tr(f" Next replay: session {upcoming}.", f" 다음 리플레이: {upcoming}번째 세션.")
        if upcoming
        else text
    )


def overview(corrections: Sequence[Correction]) -> tuple[list[str], list[list[object]]]:
    """The headings and rows of the table of corrections."""
    headings = ["id", tr("status", "상태"), tr("last run", "마지막 실행"), tr("next session", "다음 세션")]
    return headings, [
        [
            correction.name,
            word(correction.status),
            _last_result(correction),
            correction.next_checkpoint() or "-",
        ]
        for correction in corrections
    ]


def regression_heading(correction: Correction, run: ReplayRun) -> str:
    heading = tr(f"Open regression, from {run.ts[:10]}.", f"미해결 재발({run.ts[:10]}).")
    if correction.last_run and correction.last_run.status == PASS:
        heading += tr(
            " It has passed since, and stays open until you resolve it.",
            " 그 뒤에 통과했지만 직접 해결 처리할 때까지 남아 있습니다.",
        )
    return heading


def ways_on(name: str, failed_in: str) -> str:
    """The commands that a person can go on with from an open regression: show, blame and resolve."""
    ways = {
        tr("see it", "보기"): memory_loop("replay", "show", name),
        tr("cause", "원인"): blame_command(name, failed_in),
        tr("close", "해결"): memory_loop("replay", "resolve", name, "--note", "TEXT"),
    }
    return "\n".join(f"  {labelled(label, command)}" for label, command in ways.items())


def _last_result(correction: Correction) -> str:
    if correction.last_run is None:
        return "-"
    if correction.regression and correction.last_run.status != FAIL:
        return word(correction.last_run.status) + tr(", regression open", ", 재발 미해결")
    never = correction.last_run.status == FAIL and not correction.has_passed
    return tr("never passed", "통과한 적 없음") if never else word(correction.last_run.status)


def _place(case: Case) -> str:
    folder, mode = case.workspace, mode_of(case)
    if mode is Mode.DRY:
        return tr(f"{folder}, as a dry run", f"{folder} (모의 실행)")
    if mode is Mode.SANDBOX:
        opened = tr(", with its .env files", ", .env 파일 포함") if case.env_files else ""
        opened += tr(", with localhost open", ", localhost 허용") if case.localhost else ""
        return tr(f"a sandboxed copy of {folder}{opened}", f"{folder}의 샌드박스 사본{opened}")
    return tr(f"a copy of {folder}", f"{folder}의 사본") if folder else tr("an empty folder", "빈 폴더")


def _history(history: Conversation) -> str:
    messages, size = len(history.messages), f"{len(history.encode()) / 1000:,.1f} KB"
    tokens = sum(map(estimated_tokens, history.texts()))
    return tr(
        f"{counted(messages, 'message')}, {size}: about {tokens:,} tokens for each run.\n"
        "It is stored on this machine, unmasked, and sent to the model at each run.",
        f"메시지 {messages}개, {size}: 실행마다 약 {tokens:,}토큰.\n"
        "마스킹 없이 이 컴퓨터에 저장하고, 실행할 때마다 모델에 보냅니다.",
    )


def verdict(record: ReplayRun) -> str:
    title = f"{word(record.status).upper():<5} {record.correction_id}"
    if record.attempts > 1:
        failed, tried = record.failed_attempts, record.attempts
        title += tr(f" ({failed} of {tried} attempts failed)", f" ({tried}회 중 {failed}회 실패)")
    if record.judged:
        title += tr(" (judged by a model)", " (모델 판정)")
    return "\n".join([title, *(indent(line, "  ") for line in _details(record) if line)])


def verdicts(records: Sequence[ReplayRun], cost: str) -> str:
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


def _details(record: ReplayRun) -> Iterator[str]:
    for line in record.difference.split("\n"):
        label = next((words for words in _DIFFERENCE_LABELS if line.startswith(f"{words.english} ")), None)
        text = line[LABEL_WIDTH:]
        if label and label.english == "tried":
            text = re.sub("^to write ", tr("to write ", "파일 쓰기: "), text)
        yield labelled(str(label), text) if label else line
    for reason in record.checks:
        if not reason.holds and record.status != PASS and record.failed_attempts:
            step = tr(f" (step {reason.step})", f" ({reason.step}단계)") if reason.step else ""
            yield labelled(tr("because", "이유"), f"{Words(reason.why, reason.why_ko)}{step}")
    yield str(Words(record.message, record.message_ko))
    if record.status != FAIL or record.lesson_changes is None:
        return
    from memory_loop.rules.variants.changes import describe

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


def steps(run: ReplayRun, transcript: Transcript | None) -> str:
    lines = ["  ".join(filter(None, [run.ts, run.folder, run.model])), ""]
    if transcript is None:
        lines.append(
            tr("The steps of this run were not kept.", "이 실행은 단계별 기록이 남아 있지 않습니다.")
        )
    for number, step in enumerate(transcript.steps if transcript else (), 1):
        marks = [_mark(reason) for reason in run.checks if reason.step == number]
        text = labelled(
            str(_LABELS.get(step.kind) or step.tool or tr("wrote", "수정")), "\n".join([*_body(step), *marks])
        )
        lines.append(f"{number:>3} {indent(text, ' ' * 4).lstrip()}")
    if transcript and transcript.is_cut_short:
        lines.append(tr("    (cut short)", "    (중간에 끊김)"))
    unplaced = [_mark(reason) for reason in run.checks if reason.step is None]
    return "\n".join([*lines, *unplaced, "", verdict(run)])


def _body(step: Step) -> Iterator[str]:
    what = step.command or ", ".join([*step.edits, *step.reads]) or step.text
    yield f"{what.strip()}  {_ENDINGS.get(step.ending, '')}".rstrip()
    yield from _first("+ ", step.added)
    if step.command and step.ending is not Ending.DENIED:
        yield from _first("| ", tuple(step.result.splitlines()))


def _first(prefix: str, lines: tuple[str, ...]) -> Iterator[str]:
    yield from (prefix + line for line in lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield f"{prefix}…"


def _mark(reason: CheckReason) -> str:
    return f"{'✓' if reason.holds else '✗'} {reason.check}: {Words(reason.why, reason.why_ko)}"
