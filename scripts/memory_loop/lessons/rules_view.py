"""What `memory-loop rules` prints."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop import console
from memory_loop.language import Words, tr
from memory_loop.lessons.lesson import CONTEXT, RULE, Lesson, Loaded, Reading
from memory_loop.text import clip, counted, one_line

_LOADED = {
    Loaded.ALWAYS: Words("always loaded", "항상 불러옴"),
    Loaded.ON_DEMAND: Words("loaded on demand", "필요할 때 불러옴"),
    Loaded.NEVER: Words("not loaded here", "여기서는 불러오지 않음"),
}
_KINDS = {RULE: Words("rule", "규칙"), CONTEXT: Words("context", "설명")}
_SHOWN_BYTES = {RULE: 400, CONTEXT: 80}


def to_json(readings: Sequence[Reading]) -> dict[str, object]:
    return {
        "files": [
            {"path": each.path, "loaded": each.loaded.value, "tokens": each.tokens} for each in readings
        ],
        "rules": [
            {**entry.to_json(), "kind": kind, "end_line": entry.end_line, "tokens": entry.tokens}
            for reading in readings
            for entry, kind in reading.kinds
        ],
    }


def show(readings: Sequence[Reading]) -> None:
    headers = [tr("Line", "줄"), tr("Kind", "종류"), "Ref", tr("Text", "내용")]
    for index, reading in enumerate(readings):
        console.say(("\n" if index else "") + _summary(reading))
        if rows := [_row(entry, kind) for entry, kind in reading.kinds]:
            console.table(headers, rows)
    if readings:
        console.hint(
            tr(
                "\nTo correct a reading: memory-loop rules --mark-rule REF, or --mark-context REF.",
                "\n잘못 읽은 블록을 바로잡으려면: memory-loop rules --mark-rule REF 또는 --mark-context REF",
            )
        )


def _summary(reading: Reading) -> str:
    rules, described = len(reading.lessons), sum(block.tokens for block in reading.context)
    cost = tr(
        f"{counted(rules, 'rule')}, about {reading.tokens:,} tokens, {described:,} of them context",
        f"규칙 {rules}개, 약 {reading.tokens:,}토큰(설명 {described:,}토큰)",
    )
    return f"{reading.file} ({_LOADED[reading.loaded]}): {cost}"


def _row(entry: Lesson, kind: str) -> list[object]:
    text = clip(one_line(entry.text), _SHOWN_BYTES[kind])
    return [entry.line, _KINDS[kind], entry.digest, entry._replace(text=text).in_context]
