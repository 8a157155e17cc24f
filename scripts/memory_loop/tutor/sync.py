"""Compares the lesson files with the items."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from memory_loop.lessons.files import all_lessons, file_exists
from memory_loop.lessons.lesson import Lesson, Reading, digest_in
from memory_loop.lessons.links import Fate, Link, Match, follow
from memory_loop.tutor.fold import State
from memory_loop.tutor.item import ARCHIVED, Item


class Comparison(NamedTuple):
    new: list[Lesson]
    matches: list[tuple[Item, Match]]

    def having(self, *fates: Fate) -> list[tuple[Item, Match]]:
        return [(item, match) for item, match in self.matches if match.fate in fates]

    def covered(self) -> int:
        return len({match.lesson for _, match in self.having(Fate.SAME)})

    def to_json(self) -> dict[str, Any]:
        def without_lesson(fate: Fate) -> list[dict[str, str]]:
            return [{"item_id": item.id, "old_text": link_of(item).old_text} for item, _ in self.having(fate)]

        return {
            "new": [lesson.to_json() for lesson in self.new],
            "changed": [
                {
                    "item_id": item.id,
                    "ref": lesson.ref,
                    "text": lesson.text,
                    "old_text": link_of(item).old_text,
                }
                for item, match in self.having(Fate.CHANGED)
                if (lesson := match.lesson)
            ],
            "orphaned": without_lesson(Fate.ORPHANED),
            "unlinked": without_lesson(Fate.UNLINKED),
            "covered": self.covered(),
        }


def link_of(item: Item) -> Link:
    return Link(item.source_ref, item.lesson_text)


def compare(state: State, readings: Sequence[Reading]) -> Comparison:
    linked = [item for item in state.listed() if not item.standalone]
    live = [item for item in linked if item.status != ARCHIVED]
    # A vetoed lesson is followed too, so that it is not taken for the rewording of a deleted one.
    followed = follow(
        [*map(link_of, live), *(Link(*veto) for veto in state.vetoes.items())], readings, file_exists
    )
    found = {link_of(item): followed[link_of(item)] for item in live}
    # Followed apart, so that an archived item cannot claim the rewording of a live one's lesson.
    archived = follow((link_of(item) for item in linked if item.status == ARCHIVED), readings, file_exists)

    settled = {match.lesson.digest for match in found.values() if match.lesson}
    settled |= {
        match.lesson.digest for match in archived.values() if match.lesson and match.fate is Fate.SAME
    }
    settled.update(filter(None, map(digest_in, state.vetoes)))
    new = [lesson for lesson in all_lessons(readings) if lesson.digest not in settled]
    return Comparison(new, [(item, found[link_of(item)]) for item in live])
