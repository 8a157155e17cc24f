"""Follows a link through each snapshot of the rule files since, to the rule that it has become."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.config import Config
from memory_loop.errors import Refused
from memory_loop.lessons.files import all_lessons, file_exists, parse_sources
from memory_loop.lessons.lesson import Lesson, Reading
from memory_loop.lessons.links import Link, Match, follow
from memory_loop.replay.store import Store

_TODAY = "today"


class Lineage:
    def __init__(self, store: Store, config: Config, today: Sequence[Reading]) -> None:
        self._store, self._config = store, config
        self._today = {rule.ref: rule for rule in all_lessons(today)}
        self._readings = {_TODAY: today}
        self._parsed = {(each.file, each.source): each for each in today}
        self._steps: dict[tuple[str, str], dict[Link, Match]] = {}
        self._fingerprints: dict[str, set[str]] = {}

    def rule_of(self, link: Link, snapshots: Sequence[str]) -> Lesson | None:
        """Today's rule, for a link that was made before these snapshots."""
        if link.ref in self._today:
            return self._today[link.ref]
        seen_in = ""
        for snapshot in (*snapshots, _TODAY):
            matches = self._step(seen_in, snapshot) if seen_in else {}
            match = matches.get(link) or follow([link], self._read(snapshot), file_exists)[link]
            if match.lesson:
                link, seen_in = Link.to(match.lesson), snapshot
        return self._today.get(link.ref) if match.lesson else None

    def had(self, snapshot: str, rule: Lesson) -> bool:
        """Whether the rule was there in these words, under these headings."""
        if snapshot not in self._fingerprints:
            self._fingerprints[snapshot] = {each.fingerprint for each in all_lessons(self._read(snapshot))}
        return rule.fingerprint in self._fingerprints[snapshot]

    def _step(self, earlier: str, later: str) -> dict[Link, Match]:
        """All move together, so that an old neighbour is not taken for a rule's rewording."""
        if (earlier, later) not in self._steps:
            links = map(Link.to, all_lessons(self._read(earlier)))
            self._steps[earlier, later] = follow(links, self._read(later), file_exists)
        return self._steps[earlier, later]

    def _read(self, snapshot: str) -> Sequence[Reading]:
        if snapshot not in self._readings:
            try:
                texts = self._store.snapshot(snapshot).texts
            except Refused as error:
                self._store.warn(str(error))
                texts = {}
            unseen = {file: text for file, text in texts.items() if (file, text) not in self._parsed}
            self._parsed.update(zip(unseen.items(), parse_sources(self._config, unseen)))
            self._readings[snapshot] = [self._parsed[each] for each in texts.items()]
        return self._readings[snapshot]
