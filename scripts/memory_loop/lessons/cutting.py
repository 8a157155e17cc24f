"""The texts of the files with some rules cut out. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from memory_loop.lessons.changes import _swap
from memory_loop.lessons.lesson import Lesson, Reading


def copies(readings: Iterable[Reading], rule: Lesson) -> list[Lesson]:
    return [each for reading in readings for each in reading.entries if each.digest == rule.digest]


def without(readings: Iterable[Reading], unwanted: Lesson) -> dict[str, str]:
    """The text of each file with every copy of one rule cut out."""
    listed = list(readings)
    return cut(listed, copies(listed, unwanted))


def cut(readings: Iterable[Reading], unwanted: Collection[Lesson]) -> dict[str, str]:
    """The text of each file with exactly these occurrences cut out."""
    return {
        reading.file: _swap(
            reading, reading, [(each, None) for each in unwanted if each.file == reading.file]
        )
        for reading in readings
    }
