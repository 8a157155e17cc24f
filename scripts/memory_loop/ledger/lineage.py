"""Follows a correction's lesson through each snapshot since, to the lesson that it has become."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from memory_loop.config import Config
from memory_loop.errors import Refused
from memory_loop.lessons.files import all_lessons, file_exists, parse_sources
from memory_loop.lessons.lesson import Lesson, Reading
from memory_loop.lessons.links import Link, Match, follow
from memory_loop.replay.correction import Correction
from memory_loop.replay.store import Store
from memory_loop.text import one_line

_TODAY = "today"


class Lineage:
    def __init__(self, store: Store, config: Config, today: Sequence[Reading]) -> None:
        self._store, self._config = store, config
        self._readings = {_TODAY: today}
        self._steps: dict[tuple[str, str], dict[Link, Match]] = {}

    def grouped(self, corrections: Iterable[Correction]) -> dict[str, list[Correction]]:
        """By the digest of today's lesson."""
        groups = defaultdict(list)
        for correction in corrections:
            if correction.link and (lesson := self._lesson_of(correction, correction.link)):
                groups[lesson.digest].append(correction)
        return groups

    def had(self, snapshot: str, lesson: Lesson) -> bool:
        return any(one_line(each.text) == one_line(lesson.text) for each in all_lessons(self._read(snapshot)))

    def _lesson_of(self, correction: Correction, link: Link) -> Lesson | None:
        seen_in = ""
        for snapshot in [*correction.snapshots, _TODAY]:
            matches = (
                self._step(seen_in, snapshot)
                if seen_in
                else follow([link], self._read(snapshot), file_exists)
            )
            if lesson := matches[link].lesson:
                link, seen_in = Link(lesson.ref, lesson.text), snapshot
        return lesson

    def _step(self, earlier: str, later: str) -> dict[Link, Match]:
        """All move together, so that an old neighbour is not taken for a lesson's rewording."""
        if (earlier, later) not in self._steps:
            links = (Link(lesson.ref, lesson.text) for lesson in all_lessons(self._read(earlier)))
            self._steps[earlier, later] = follow(links, self._read(later), file_exists)
        return self._steps[earlier, later]

    def _read(self, snapshot: str) -> Sequence[Reading]:
        if snapshot not in self._readings:
            try:
                texts = self._store.snapshot(snapshot).texts
            except Refused as error:
                self._store.warn(str(error))
                texts = {}
            self._readings[snapshot] = parse_sources(self._config, texts)
        return self._readings[snapshot]
