"""Which of today's lessons each piece of evidence is about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from memory_loop.lessons.files import file_exists
from memory_loop.lessons.lesson import Reading
from memory_loop.lessons.links import Link, follow
from memory_loop.replay.correction import Correction

_T = TypeVar("_T")


def by_lesson(linked: Iterable[tuple[Link, _T]], readings: Sequence[Reading]) -> dict[str, list[_T]]:
    """Keyed by the lesson's digest. Evidence gathered over time may name several wordings of one lesson."""
    pairs = list(linked)
    matches = follow((link for link, _ in pairs), readings, file_exists, exclusive=False)
    grouped = defaultdict(list)
    for link, value in pairs:
        if lesson := matches[link].lesson:
            grouped[lesson.digest].append(value)
    return grouped


def corrections_by_lesson(
    corrections: Iterable[Correction], readings: Sequence[Reading]
) -> dict[str, list[Correction]]:
    linked = (
        (Link(each.lesson_ref, each.added["lesson_text"]), each) for each in corrections if each.lesson_ref
    )
    return by_lesson(linked, readings)
