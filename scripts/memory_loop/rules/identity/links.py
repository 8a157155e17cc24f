"""Follows stored links to today's rules, through rewording and moves."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from memory_loop.rules.identity.similarity import headline, pair_placed, words
from memory_loop.rules.parse.vocabulary import INCIDENT, POINTER
from memory_loop.rules.rule import Reading, Ref, Rule, fingerprint, in_context, parse_ref

# What the bash plugin's users put before a lesson's words: "HABITS.md 🛑 Hard lines: Never...".
_CITATION = re.compile(
    r"^(\W|\S{1,200}\.md\b|(habits?|lessons?|practices?|hard lines?)\s*[:>/—-])+", re.IGNORECASE
)
# Free text at least this similar to a rule is a quotation of it, and not a mere label.
_QUOTED_FROM = 0.75


class Link(NamedTuple):
    ref: str
    text: str = ""
    """The rule as it read when the link was made."""
    under: tuple[str, ...] | None = None
    """The headings above the rule then, or None where they were not recorded."""

    @classmethod
    def to(cls, rule: Rule) -> Link:
        return cls(rule.ref, rule.text, rule.under)

    @property
    def in_context(self) -> str:
        """The rule as it read then, on one line."""
        return in_context(self.under, self.text)

    @property
    def old_text(self) -> str:
        return self.text if parse_ref(self.ref) else self.ref


class Fate(Enum):
    SAME = "same"
    CHANGED = "changed"
    ORPHANED = "orphaned"
    UNLINKED = "unlinked"
    OUT_OF_SIGHT = "out of sight"
    """Its file was not read, so nothing is known."""


class Match(NamedTuple):
    fate: Fate
    rule: Rule | None = None
    likely: Rule | None = None
    """A guess to offer, for free text that only hints at a rule."""


def follow(
    links: Iterable[Link], readings: Sequence[Reading], file_exists: Callable[[str], bool]
) -> dict[Link, Match]:
    refs = {link: parse_ref(link.ref) for link in links}
    if not refs:
        return {}
    rules = [rule for reading in readings for rule in _with_parts(reading.rules)]
    # A link to a part of a rule is followed to that part, and only then to the whole.
    wholes = {part: entry for reading in readings for entry in reading.entries for part in entry.parts}
    files_read = {reading.file for reading in readings if not reading.error}
    index = _Index(readings)
    by_citation = _citations(rules) if None in refs.values() else {}

    matches: dict[Link, Match] = {}
    elsewhere = set()
    for link, ref in refs.items():
        if ref is None:
            cited = by_citation.get(_citation_key(link.ref))
            matches[link] = Match(Fate.SAME if cited else Fate.UNLINKED, cited)
        elif unchanged := index.in_its_file(link, ref):
            matches[link] = Match(Fate.SAME, unchanged)
        elif copy := index.in_any_file(link, ref):
            # Where the old file may still hold it, this is a second copy, as in another checkout.
            moved = ref.file in files_read or not file_exists(ref.file)
            matches[link] = Match(Fate.CHANGED if moved else Fate.SAME, copy)
        else:
            matches[link] = Match(Fate.ORPHANED if ref.file in files_read else Fate.OUT_OF_SIGHT)
            if ref.file not in files_read and file_exists(ref.file):
                elsewhere.add(link)

    claimed = {match.rule for match in matches.values()}
    free = [rule for rule in rules if rule not in claimed]
    lost = [link for link, match in matches.items() if match.rule is None and link not in elsewhere]
    wordings = {link: (link.old_text, link.under or ()) for link in lost}
    olds = list(dict.fromkeys(wordings.values()))
    pairs = pair_placed(olds, [(rule.text, rule.under) for rule in free])
    reworded = {olds[old]: (free[new], likeness) for old, (new, likeness) in pairs.items()}
    for link in lost:
        if wordings[link] not in reworded:
            continue
        rule, likeness = reworded[wordings[link]]
        if refs[link] or likeness >= _QUOTED_FROM:
            matches[link] = Match(Fate.CHANGED, rule)
        else:
            matches[link] = Match(Fate.UNLINKED, likely=rule)

    def whole(block: Rule | None) -> Rule | None:
        return wholes.get(block, block) if block else None

    return {link: Match(fate, whole(sure), whole(likely)) for link, (fate, sure, likely) in matches.items()}


def _with_parts(entries: Iterable[Rule]) -> list[Rule]:
    return [block for entry in entries for block in (*entry.parts, entry)]


class _Index:
    """Today's entries, by each digest that a link may hold for one that has not changed."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._in_file: dict[Ref, Rule] = {}
        self._anywhere: dict[str, Rule] = {}
        for reading in readings:
            for rule in _with_parts(reading.rules):
                for digest in rule.digests:
                    self._in_file.setdefault(Ref(digest, rule.file), rule)
                    self._anywhere.setdefault(digest, rule)
            # Not by its words alone: a rule that was moved into the context is gone.
            for block in _with_parts(reading.context):
                for digest in (block.fingerprint, *block.former_digests):
                    self._in_file.setdefault(Ref(digest, block.file), block)

    def in_its_file(self, link: Link, ref: Ref) -> Rule | None:
        by_ref = self._in_file.get(ref)
        is_only_read_anew = (
            by_ref is not None and by_ref.text != link.text and ref.digest in by_ref.former_digests
        )
        return by_ref if is_only_read_anew else self._in_file.get(Ref(_digest(link, ref), ref.file))

    def in_any_file(self, link: Link, ref: Ref) -> Rule | None:
        return self._anywhere.get(_digest(link, ref))


def _digest(link: Link, ref: Ref) -> str:
    return fingerprint(link.text, link.under) if link.under is not None and link.text else ref.digest


def _citations(rules: Sequence[Rule]) -> dict[str, Rule | None]:
    """The rules by each key that free text may cite, with None where several share a key.

    Only the whole wording counts: a part of it would still match after a "never" was added.
    """
    cited: dict[str, Rule | None] = {}
    for rule in rules:
        names = (rule.text, headline(rule.text), *POINTER.findall(rule.incident))
        for key in set(map(_citation_key, names)) - {""}:
            cited[key] = None if key in cited else rule
    return cited


def _citation_key(text: str) -> str:
    return " ".join(words(_CITATION.sub("", INCIDENT.sub("", text))) or words(text))
