"""Follows a link through each snapshot of the rule files since, to the rule that it has become."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memory_loop.config import Config
from memory_loop.errors import Refused
from memory_loop.lessons import cutting
from memory_loop.lessons.files import all_lessons, file_exists, parse_sources, portable_name
from memory_loop.lessons.lesson import Lesson, Reading, Ref, digest_in, parse_ref
from memory_loop.lessons.links import Fate, Link, Match, follow
from memory_loop.lessons.naming import find_rule
from memory_loop.replay.store import Store
from memory_loop.repository import in_checkout_of
from memory_loop.text import one_line

_TODAY = "today"


class Lineage:
    """Whichever checkout a link or a snapshot was made in, its files are taken for those around `here`."""

    def __init__(self, store: Store, config: Config, here: Path, today: Sequence[Reading]) -> None:
        self._store, self._config, self._here = store, config, here
        self._today = {rule.ref: rule for rule in all_lessons(today)}
        self._readings = {_TODAY: today}
        self._parsed = {(each.file, each.source): each for each in today}
        self._steps: dict[tuple[str, str], dict[Link, Match]] = {}
        self._fingerprints: dict[str, set[str]] = {}
        self._names: dict[str, str] = {}

    def rule_of(self, link: Link, snapshots: Sequence[str]) -> Lesson | None:
        """Today's rule, for a link that was made before these snapshots."""
        if ref := parse_ref(link.ref):
            link = link._replace(ref=self.ref_here(ref))
        elif named := self._named(link.ref, (*snapshots, _TODAY)[0]):
            link = Link.to(named)
        if link.ref in self._today:
            return self._today[link.ref]
        seen_in, rule = "", None
        # Free text is never followed by likeness, and nor is a rule that has been seen to be gone.
        may_be_reworded = parse_ref(link.ref) is not None
        for snapshot in (*snapshots, _TODAY):
            matches = self._step(seen_in, snapshot) if seen_in else {}
            fate, rule, _ = matches.get(link) or follow([link], self._read(snapshot), file_exists)[link]
            if not (rule and _has_the_words(rule, link)):
                rule = self._copy_of(link, snapshot) or rule
            if rule and (may_be_reworded or fate is Fate.SAME or _has_the_words(rule, link)):
                link, seen_in, may_be_reworded = Link.to(rule), snapshot, True
            else:
                rule, may_be_reworded = None, False
        return self._today.get(rule.ref) if rule else None

    def ref_here(self, ref: Ref) -> str:
        return f"{ref.digest}@{self._name_here(ref.file)}"

    def is_guess(self, link: Link, name: str, rule: Lesson) -> bool:
        """Whether only likeness led from the link to this rule. `name` is the case's `lesson`."""
        if _has_the_words(rule, link):
            return False
        today = self._read(_TODAY)
        is_cited = not parse_ref(link.ref) and follow([link], today, file_exists)[link].fate is Fate.SAME
        return not is_cited and self._named(name, _TODAY) not in cutting.copies(today, rule)

    def is_today(self, snapshot: str) -> bool:
        """Whether no file has changed since."""
        then, now = (
            {(each.file, each.source) for each in self._read(name) if not each.error}
            for name in (snapshot, _TODAY)
        )
        return then == now

    def had(self, snapshot: str, rule: Lesson) -> bool:
        """Whether the rule was there in these words, under these headings."""
        if snapshot not in self._fingerprints:
            self._fingerprints[snapshot] = {each.fingerprint for each in all_lessons(self._read(snapshot))}
        return rule.fingerprint in self._fingerprints[snapshot]

    def _copy_of(self, link: Link, snapshot: str) -> Lesson | None:
        """A copy in another file, which has shared the rule's evidence all along."""
        if not (link.text and (ref := parse_ref(link.ref))):
            return None
        readings = self._read(snapshot)
        copies = cutting.copies(readings, Lesson(ref.file, link.text, 0, 0, under=link.under or ()))
        return next((each for each in copies if each in all_lessons(readings)), None)

    def _named(self, name: str, snapshot: str) -> Lesson | None:
        with suppress(Refused):
            return find_rule(self._read(snapshot), name)
        return None

    def _name_here(self, file: str) -> str:
        if file not in self._names:
            path = Path(os.path.expanduser(file))
            moved = in_checkout_of(self._here, path)
            self._names[file] = file if moved == path else portable_name(str(moved))
        return self._names[file]

    def _step(self, earlier: str, later: str) -> dict[Link, Match]:
        """All move together, so that an old neighbour is not taken for a rule's rewording."""
        if (earlier, later) not in self._steps:
            links = map(Link.to, all_lessons(self._read(earlier)))
            self._steps[earlier, later] = follow(links, self._read(later), file_exists)
        return self._steps[earlier, later]

    def _read(self, snapshot: str) -> Sequence[Reading]:
        if snapshot not in self._readings:
            try:
                texts = self._moved_here(self._store.snapshot(snapshot).texts)
            except Refused as error:
                self._store.warn(str(error))
                texts = {}
            unseen = {file: text for file, text in texts.items() if (file, text) not in self._parsed}
            self._parsed.update(zip(unseen.items(), parse_sources(self._config, unseen)))
            self._readings[snapshot] = [self._parsed[each] for each in texts.items()]
        return self._readings[snapshot]

    def _moved_here(self, texts: Mapping[str, str]) -> dict[str, str]:
        return {self._name_here(file): text for file, text in texts.items()}


def _has_the_words(rule: Lesson, link: Link) -> bool:
    return one_line(link.text) == one_line(rule.text) or digest_in(link.ref) in rule.digests
