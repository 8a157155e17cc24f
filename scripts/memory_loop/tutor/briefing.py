"""What `tutor start` tells the model: one sitting's worth, however large the collection."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from memory_loop.core.system.disk import file_exists
from memory_loop.core.text import clip, one_line, printable
from memory_loop.rules.identity.links import Fate
from memory_loop.rules.rule import Reading, in_context
from memory_loop.tutor import queue, schedule, sync
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.fold import Review
from memory_loop.tutor.item import ACTIVE, Item

# With the skill, this stays under 8 KB.
BUDGET_BYTES = 3000
EARLIER_NOTES = 3
_LESSON_BYTES = 500
_NOTE_BYTES = 240
_RUBRIC_BYTES = 1800
_MOST_TROUBLES = 4
_TROUBLE_BYTES = 400
_UNSETTLED = (Fate.CHANGED, Fate.ORPHANED, Fate.UNLINKED)

Briefing = dict[str, Any]


def brief(tutor: Tutor, readings: Sequence[Reading]) -> Briefing:
    history = tutor.store.history()
    items = history.state.listed()
    # A part of a rubric would grade an answer wrongly.
    too_long = [
        item.id
        for item in tutor.due(items)
        if len(item.model_answer.encode(errors="replace")) > _RUBRIC_BYTES
    ]
    if too_long:
        tutor.warn(
            "These rubrics are too long for the skill, so only `memory-loop tutor quiz` asks them. "
            f"Shorten each with `tutor edit`: {', '.join(too_long)}"
        )
    sitting = tutor.sitting([item for item in items if item.id not in too_long])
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
        fields: dict[str, Any] = {
            "id": item.id,
            "concept": _short(item.concept, _NOTE_BYTES),
            "rubric": item.model_answer,
        }
        match = matches.get(item.id)
        if match and (lesson := match.rule or match.likely):
            fields["lesson"] = _short(lesson.in_context)
            fields["incident"] = _short(lesson.incident, _NOTE_BYTES)
            if item.id in unsettled or schedule.is_struggling(item):
                fields["ref"] = lesson.ref
        if match and item.id in unsettled:
            fields["settle_first"] = match.fate.value
            fields["lesson_was"] = _short(in_context(item.lesson_under, sync.link_of(item).old_text))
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
    new = comparison.to_offer()
    room = queue.room(items, tutor.today, tutor.config.session_cap, tutor.session)
    # An item that has to be settled first is not asked today.
    spare = min(room - sum("settle_first" not in block for block in due), sync.HANDFUL)
    briefing: Briefing = {
        "today": tutor.today,
        "language": "ko" if tutor.config.speaks_korean(any(map(queue.has_korean, sitting))) else "en",
        "room_in_sitting": room,
        "due_in_all": len(tutor.due(items)),
        "so_far": queue.tally(items, tutor.today, tutor.session).line(),
        "due": due,
        "settle": [describe(item) for item in list(unsettled.values())[: sync.HANDFUL]],
        "new": [{"ref": lesson.ref, "lesson": _short(lesson.in_context)} for lesson in new[:spare]],
    }
    briefing["new_for_next_time"] = len(new) - len(briefing["new"])
    return briefing


def fitted(briefing: Briefing, troubles: Sequence[str]) -> Briefing:
    """The briefing with its troubles, cut to the budget in place. A rubric is whole, or its item waits."""
    briefing["trouble"] = [clip(trouble, _TROUBLE_BYTES) for trouble in troubles[:_MOST_TROUBLES]]
    steps = _shed(briefing)
    while len(printable(render(briefing)).encode()) >= BUDGET_BYTES and next(steps, False):
        pass
    if not briefing.get("new_for_next_time"):
        briefing.pop("new_for_next_time", None)
    return briefing


def _shed(briefing: Briefing) -> Iterator[bool]:
    """Shrink the briefing. A step drops one thing that can wait for a later sitting, least needed first."""

    def down_to(name: str, count: int) -> Iterator[bool]:
        while len(briefing.get(name, ())) > count:
            briefing[name].pop()
            if name == "new":
                briefing["new_for_next_time"] += 1
            yield True

    def blank(key: str) -> Iterator[bool]:
        for block in reversed(due):
            if key in block and "settle_first" not in block:
                block[key] = type(block[key])()
                yield True

    due = briefing.get("due", [])
    for name in ("new", "settle"):
        yield from down_to(name, 1)
    for block in due:
        del block["earlier"][:-1]
        yield True
    yield from blank("incident")
    for block in due:
        block.update(
            {key: _short(block[key], _NOTE_BYTES) for key in ("lesson", "lesson_was") if key in block}
        )
        yield True
    yield from down_to("trouble", 1)
    for name in ("settle", "new", "could_track"):
        yield from down_to(name, 0)
    yield from blank("earlier")
    yield from down_to("due", 1)
    yield from blank("lesson")
    yield from down_to("trouble", 0)
    yield from down_to("due", 0)


def render(briefing: Briefing) -> str:
    """The briefing as text. Each value is on one line, so that a lesson's text cannot pose as a field."""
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
        f"{name}: {one_line('yes' if part is True else part)}"
        for name, value in block.items()
        for part in (value if isinstance(value, list) else [value])
        if part
    ]


def _short(text: str, limit: int = _LESSON_BYTES) -> str:
    """The text on one line, cut to about `limit` bytes.

    The middle goes, since a lesson often ends on its rule, and a note on the misconception.
    """
    data = one_line(text).encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    return " … ".join(part.decode(errors="ignore") for part in (data[: limit // 2], data[-limit // 2 :]))


def _earlier_notes(item: Item, reviews: Sequence[Review]) -> list[str]:
    noted = [
        review for review in reviews if review.entry.item_id == item.id and review.entry.record.get("notes")
    ]
    return [
        f"{review.entry.day} rated {review.rating}: {_short(str(review.entry.record['notes']), _NOTE_BYTES)}"
        for review in noted[-EARLIER_NOTES:]
    ]
