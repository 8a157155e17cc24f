"""The words and the layout that replay's views share."""

from __future__ import annotations

from rich.cells import set_cell_size

from memory_loop.language import tr
from memory_loop.replay.records import ACCEPTED, ADDED, PENDING, RAN, REJECTED, RESOLVED, RETIRED
from memory_loop.trials.result import ERROR, FAIL, PASS

LABEL_WIDTH = 10
_KOREAN = {
    PENDING: "대기 중",
    ACCEPTED: "승인됨",
    REJECTED: "거부됨",
    RETIRED: "폐기됨",
    ADDED: "추가됨",
    RAN: "실행",
    RESOLVED: "해결됨",
    PASS: "통과",
    FAIL: "실패",
    ERROR: "오류",
}


def word(status: str) -> str:
    return tr(status, _KOREAN.get(status, status))


def labelled(label: str, text: str) -> str:
    return set_cell_size(label, LABEL_WIDTH) + text.replace("\n", "\n" + " " * LABEL_WIDTH)
