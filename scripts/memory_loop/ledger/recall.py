"""What the tutor knows of each rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from memory_loop.config import Config
from memory_loop.ledger.rows import MISSED, RECALLED, STALE, STRUGGLING, UNMEASURED, Recall, worst
from memory_loop.lessons.lesson import Lesson, Reading, digest_in
from memory_loop.lessons.links import Fate
from memory_loop.storage.journal import Warn
from memory_loop.tutor import schedule, sync
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.item import ACTIVE, Item


def recalls(config: Config, opted_in: Sequence[Reading], warn: Warn) -> dict[str, Recall]:
    """By ref, for the rules of the files that the person chose to be quizzed on."""
    tutor = Tutor(config, warn)
    comparison = sync.compare(tutor.store.state(), opted_in)
    unasked = {lesson.digest for lesson in comparison.new}
    items = defaultdict(list)
    for item, match in comparison.matches:
        if match.lesson:
            items[match.lesson.digest].append((item, match.fate))
    return {
        lesson.ref: _recall(lesson, items[lesson.digest], tutor.today, is_unasked=lesson.digest in unasked)
        for reading in opted_in
        for lesson in reading.lessons
    }


def _recall(lesson: Lesson, linked: Sequence[tuple[Item, Fate]], today: str, *, is_unasked: bool) -> Recall:
    """A lesson that was split into several items is known as well as the weakest of them."""
    active = [(item, fate) for item, fate in linked if item.status == ACTIVE]
    to_relink = tuple(item.id for item, fate in active if fate is Fate.CHANGED)
    return Recall(
        worst((_status(lesson, *each) for each in linked), (STRUGGLING, STALE, MISSED, UNMEASURED, RECALLED)),
        tuple(item.id for item, _ in linked),
        min((item.box for item, _ in linked), default=None),
        min((item.due for item, _ in active), default=None),
        is_unasked or bool(to_relink) or any(item.due <= today for item, _ in active),
        to_relink,
    )


def _status(lesson: Lesson, item: Item, fate: Fate) -> str:
    if not item.last_reviewed or item.last_reviewed == item.added_on:
        return UNMEASURED  # a warm-up is no measure
    ref = item.reviewed_ref or item.source_ref
    is_quoted_still = fate is Fate.SAME and ref == item.source_ref
    is_moved = fate is Fate.CHANGED and item.source_ref == lesson.ref
    if is_moved or not (is_quoted_still or digest_in(ref) in lesson.digests):
        return STALE
    if schedule.is_struggling(item):
        return STRUGGLING
    return RECALLED if schedule.is_correct(item.last_rating) else MISSED
