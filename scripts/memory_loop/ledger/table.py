"""The ledger at 80 columns, in English or Korean: a line for the lesson, and a line for its figures."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from memory_loop.ledger.advice import STALE, UNMEASURED, Row
from memory_loop.text import one_line, printable

WIDTH = 80
_COLUMNS = (13, 13, 23, 7)

_KOREAN = {
    "you": "나",
    "agent": "에이전트",
    "passes with : without": "통과 (있음 : 없음)",
    "tokens": "토큰",
    "next": "다음 할 일",
    UNMEASURED: "미측정",
    STALE: "수정 전 기록",
    "recalled": "기억함",
    "missed": "틀림",
    "struggling": "거듭 틀림",
    "pass": "통과",
    "fail": "실패",
    "error": "오류",
    "regression": "회귀",
    "helps": "도움",
    "hurts": "방해",
    "unclear": "불분명",
    "look at the regression": "회귀 살펴보기",
    "consider dropping it": "삭제 검토하기",
    "reword it": "다시 쓰기",
    "review it": "복습하기",
    "replay it": "리플레이하기",
    "add a correction": "교정 추가하기",
    "measure it": "효과 측정하기",
    "keep it": "그대로 두기",
    "Lessons: {}. Estimated tokens on every request: {}.": "교훈 {}개. 요청마다 드는 토큰은 약 {}개.",
}
_COMMANDS = {
    "look at the regression": "memory-loop replay status",
    "review it": "/memory-loop:tutor",
    "replay it": "memory-loop replay run --all",
    "add a correction": "/memory-loop:correct",
    "measure it": "memory-loop experiment ablate",
}


def render(rows: Sequence[Row], *, korean: bool) -> str:
    def say(words: str) -> str:
        return _KOREAN[words] if korean else words

    def effect(found: Row) -> str:
        if found["status"] in (UNMEASURED, STALE):
            return say(found["status"])
        verdict = say(found["status"].replace("inconclusive", "unclear"))
        return (
            f"{verdict} {found['passed_with']}/{found['pairs']} : {found['passed_without']}/{found['pairs']}"
        )

    lines = [_cells(*map(say, ("you", "agent", "passes with : without", "tokens", "next"))), "─" * WIDTH]
    for row in rows:
        text = printable(one_line(row["text"]))
        lines.append(text if cell_len(text) <= WIDTH else set_cell_size(text, WIDTH - 1) + "…")
        cells = say(row["recall"]["status"]), say(row["replay"]["status"]), effect(row["effect"])
        lines.append(_cells(*cells, str(row["tokens"]), say(row["next_step"])))
    total = say("Lessons: {}. Estimated tokens on every request: {}.")
    lines += ["─" * WIDTH, total.format(len(rows), sum(row["tokens"] for row in rows))]
    steps = {row["next_step"] for row in rows}
    return "\n".join(
        [*lines, *(f"{say(step)}: {command}" for step, command in _COMMANDS.items() if step in steps)]
    )


def _cells(*cells: str) -> str:
    padded = (cell + " " * max(1, width - cell_len(cell)) for cell, width in zip(cells, _COLUMNS))
    return "  " + "".join(padded) + cells[-1]
