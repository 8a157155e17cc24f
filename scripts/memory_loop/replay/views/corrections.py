"""What a correction runs, and where it stands."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from textwrap import indent

from memory_loop.language import tr
from memory_loop.lessons.tokens import estimated_tokens
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, mode_of
from memory_loop.replay.records import RAN
from memory_loop.replay.views.shell import blame_command, memory_loop
from memory_loop.replay.views.words import labelled, word
from memory_loop.storage.journal import Record
from memory_loop.text import counted
from memory_loop.transcripts.history import History
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Case, Mode
from memory_loop.trials.result import FAIL


def what_will_run(correction: Correction, project: Project) -> str:
    case, link = project.case_of(correction), correction.link
    checks = [each._replace(value=case.resolved(each.argv)) if each.argv else each for each in case.checks]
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
    at, upcoming = correction.accepted_at, correction.next_checkpoint()
    text = tr(
        f"{correction.id}: accepted at session {at}.", f"{correction.id}: {at}번째 세션에서 승인했습니다."
    )
    return (
        text + tr(f" Next replay: session {upcoming}.", f" 다음 리플레이: {upcoming}번째 세션.")
        if upcoming
        else text
    )


def overview(corrections: Sequence[Correction]) -> tuple[list[str], list[list[object]]]:
    """A table's headings and rows."""
    headings = ["id", tr("status", "상태"), tr("last run", "마지막 실행"), tr("next session", "다음 세션")]
    return headings, [
        [each.name, word(each.status), _last_result(each), each.next_checkpoint() or "-"]
        for each in corrections
    ]


def ways_on(name: str, failed_in: str) -> str:
    """From an open regression."""
    ways = {
        tr("see it", "보기"): memory_loop("replay", "show", name),
        tr("cause", "원인"): blame_command(name, failed_in),
        tr("close", "해결"): memory_loop("replay", "resolve", name, "--note", "TEXT"),
    }
    return "\n".join(f"  {labelled(label, command)}" for label, command in ways.items())


def _last_result(correction: Correction) -> str:
    if correction.last_run is None:
        return "-"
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


def _history(history: History) -> str:
    messages, size = len(history.messages), f"{len(history.encode()) / 1000:,.1f} KB"
    tokens = sum(map(estimated_tokens, history.texts()))
    return tr(
        f"{counted(messages, 'message')}, {size}: about {tokens:,} tokens for each run.\n"
        "It is stored on this machine, unmasked, and sent to the model at each run.",
        f"메시지 {messages}개, {size}: 실행마다 약 {tokens:,}토큰.\n"
        "마스킹 없이 이 컴퓨터에 저장하고, 실행할 때마다 모델에 보냅니다.",
    )
