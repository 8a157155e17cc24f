"""What blame found, as a person reads it."""

from __future__ import annotations

from textwrap import indent

from memory_loop.core.language import Words, tr
from memory_loop.core.text import counted
from memory_loop.replay import search
from memory_loop.replay.blame import Blame
from memory_loop.rules.variants.changes import describe

_FINDINGS = {
    search.PASSES: Words(
        "It passes with today's rules, so there is nothing to blame.",
        "현재 규칙으로는 통과하므로 원인을 찾을 필요가 없습니다.",
    ),
    search.NOT_REPRODUCED: Words(
        "It fails in the real project and passes in a copy with the same rules, so no rule is blamed.",
        "실제 프로젝트에서는 실패하고 규칙이 같은 사본에서는 통과하므로 규칙을 원인으로 지목하지 않습니다.",
    ),
    search.UNSURE: Words(
        "Unsure: the agent varies too much for these runs to single out a change. "
        "Tighten the case, or run this again.",
        "판단 보류: 에이전트의 편차가 커서 어느 변경이 원인인지 가려내지 못했습니다. "
        "케이스를 다듬거나 다시 실행하세요.",
    ),
    search.ELSEWHERE: Words(
        "It fails with the earlier rules too, so the cause lies elsewhere: "
        "in the model, the agent or the project.",
        "이전 규칙으로도 실패하므로 원인은 모델이나 에이전트, 프로젝트에 있습니다.",
    ),
}


def blame_finding(blame: Blame, name: str, cost: str) -> str:
    lines = [tr(f"In {blame.folder}", f"위치: {blame.folder}")]
    if blame.culprits:
        number = len(blame.culprits)
        together = "this one breaks it" if number == 1 else f"these {number} break it together"
        lines.append(
            tr(
                f"Of {counted(blame.changes, 'change')}, {together}:",
                f"변경 {blame.changes}개 중 원인은 다음 {number}개입니다:",
            )
        )
        lines += [indent(describe(change.to_json()), "  ") for change in blame.culprits]
    else:
        lines.append(str(_FINDINGS[blame.finding]))
    if blame.finding == search.ELSEWHERE and not blame.has_passed:
        lines.append(tr("It has never passed.", "이 교정은 통과한 적이 없습니다."))
    for key, *values in blame.agent_changes:
        part = Words("model", "모델") if key == "model" else Words("agent version", "에이전트 버전")
        was, now = (value or "?" for value in values)
        lines.append(tr(f"The {part} changed from {was} to {now}.", f"{part}이 바뀌었습니다({was} → {now})."))
    if blame.judged:
        lines.append(tr("A model judged these runs.", "실행 결과는 모델이 판정했습니다."))
    if blame.assumed_deterministic:
        command = f"memory-loop replay blame {name} --confirm"
        lines.append(
            tr(
                f"This assumed a deterministic agent. To confirm it with repeated runs: {command}",
                f"에이전트가 항상 똑같이 행동한다고 가정했습니다. 반복 실행으로 확인하려면: {command}",
            )
        )
    return "\n".join([*lines, tr(f"{counted(blame.runs, 'run')}; {cost}", f"{blame.runs}회 실행, {cost}")])
