"""What `tutor start` tells the model: one sitting's worth, however large the collection."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from memory_loop.lessons.files import file_exists
from memory_loop.lessons.lesson import Reading
from memory_loop.lessons.links import Fate
from memory_loop.text import one_line
from memory_loop.tutor import queue, schedule, sync
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.fold import Review
from memory_loop.tutor.item import ACTIVE, Item

HANDFUL = 3
EARLIER_NOTES = 3
_LESSON_BYTES = 500
_NOTE_BYTES = 240
_BUDGET_BYTES = 4800
_UNSETTLED = (Fate.CHANGED, Fate.ORPHANED, Fate.UNLINKED)

Briefing = dict[str, Any]


def brief(tutor: Tutor, readings: Sequence[Reading]) -> Briefing:
    history = tutor.store.history()
    items = history.state.listed()
    sitting = tutor.sitting(items)
    comparison = sync.compare(history.state, readings)
    matches = {item.id: match for item, match in comparison.matches}
    # Free text names no file, so it can be called unlinked only when all the person's own files were read.
    read = {reading.path for reading in readings if not reading.error}
    saw_all = read and all(
        path in read or not file_exists(path) for path in tutor.config.personal_lesson_files
    )
    unsettled = {
        item.id: item
        for item, match in comparison.having(*_UNSETTLED)
        if item.status == ACTIVE and (saw_all or match.likely or match.fate is not Fate.UNLINKED)
    }

    def describe(item: Item) -> dict[str, Any]:
        fields: dict[str, Any] = {"id": item.id, "concept": item.concept, "rubric": item.model_answer}
        match = matches.get(item.id)
        if match and (lesson := match.lesson or match.likely):
            fields["lesson"] = _short(lesson.text)
            fields["incident"] = _short(lesson.incident, _NOTE_BYTES)
            if item.id in unsettled or schedule.is_struggling(item):
                fields["ref"] = lesson.ref
        if match and item.id in unsettled:
            fields["settle_first"] = match.fate.value
            fields["lesson_was"] = _short(sync.link_of(item).old_text)
        return fields

    due = [
        {
            **describe(item),
            "warm_up": item.added_on == tutor.today,
            "struggling": schedule.is_struggling(item),
            "earlier": _earlier_notes(item, history.reviews),
        }
        for item in sitting
    ]
    for item in sitting:
        unsettled.pop(item.id, None)
    spoken_for = {match.likely for match in matches.values()}
    new = [lesson for lesson in comparison.new if lesson not in spoken_for]
    cap = tutor.config.session_cap
    briefing: Briefing = {
        "today": tutor.today,
        "language": "ko" if tutor.config.speaks_korean(any(map(queue.has_korean, sitting))) else "en",
        "room_in_sitting": queue.room(items, tutor.today, cap, tutor.session),
        "due_in_all": len(tutor.due(items)),
        "so_far": queue.tally(items, tutor.today, tutor.session).line(),
        "due": due,
        "settle": [describe(item) for item in list(unsettled.values())[:HANDFUL]],
        "new": [{"ref": each.ref, "lesson": _short(each.text)} for each in new[:HANDFUL]],
    }
    _fit(briefing)
    if waiting := len(new) - len(briefing["new"]):
        briefing["new_for_next_time"] = waiting
    return briefing


def _fit(briefing: Briefing) -> None:
    """Shed what can wait for another sitting, the least needed first. A due item's rubric always stays."""

    def is_too_long() -> bool:
        return len(render(briefing).encode(errors="replace")) > _BUDGET_BYTES

    for blocks in (briefing["new"], briefing["settle"]):
        while len(blocks) > 1 and is_too_long():
            blocks.pop()
    for block in briefing["due"]:
        while len(block["earlier"]) > 1 and is_too_long():
            block["earlier"].pop(0)
    for blocks in (briefing["settle"], briefing["new"]):
        if is_too_long():
            blocks.clear()


def render(briefing: Briefing) -> str:
    """Every value is folded onto one line, so that a lesson's text cannot pose as a field."""
    lines, blocks = [], []
    for name, value in briefing.items():
        if not isinstance(value, list):
            lines.append(f"{name}: {value}")
            continue
        for block in value:
            blocks.append(f"\n[{name}]")
            blocks += _block_lines(block) if isinstance(block, dict) else [one_line(block)]
    return "\n".join(lines + blocks)


def _block_lines(block: dict[str, Any]) -> list[str]:
    return [
        f"{name}: {one_line('yes' if each is True else each)}"
        for name, value in block.items()
        for each in (value if isinstance(value, list) else [value])
        if each
    ]


def _short(text: str, limit: int = _LESSON_BYTES) -> str:
    """A lesson often ends on its rule, and a note on the misconception, so the middle goes."""
    data = one_line(text).encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    return " … ".join(part.decode(errors="ignore") for part in (data[: limit // 2], data[-limit // 2 :]))


def _earlier_notes(item: Item, reviews: Sequence[Review]) -> list[str]:
    noted = [each for each in reviews if each.entry.item_id == item.id and each.entry.record.get("notes")]
    return [
        f"{each.entry.day} rated {each.rating}: {_short(str(each.entry.record['notes']), _NOTE_BYTES)}"
        for each in noted[-EARLIER_NOTES:]
    ]
