"""Finds the rule that a person means by a ref or a phrase, and its copies in other files. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import clip, normalized, one_line
from memory_loop.rules.parse import wording
from memory_loop.rules.rule import Reading, Rule, parse_ref, place

_SHORTEST_PREFIX = 4
_MOST_SHOWN = 5


def find_rule(readings: Sequence[Reading], name: str) -> Rule:
    """The one rule that a ref, the start of a ref, or a phrase names. Raises Refused unless there is one.

    Copies in several files count as one rule, the first. Context is found only when no rule fits, and only
    by its ref: an earlier release may have given that out.
    """
    matches = _named([rule for reading in readings for rule in reading.rules], name)
    if not matches and parse_ref(name):
        matches = _named([block for reading in readings for block in reading.context], name)
    firsts = {rule.digest: rule for rule in reversed(matches)}
    distinct = [
        rule
        for rule in matches
        if rule is firsts[rule.digest] or rule not in copies(readings, firsts[rule.digest])
    ]
    return _the_one(distinct, name)


def find_entry(readings: Iterable[Reading], name: str) -> Rule:
    """The one rule or block of context that a ref, the start of a ref, or a phrase names."""
    entries = {entry.ref: entry for reading in readings for entry in reversed(reading.entries)}
    return _the_one(_named(list(entries.values()), name), name)


def name_among(readings: Sequence[Reading], rule: Rule) -> str:
    """A name for a rule that has no local path: its words if they name it alone, else its digest."""
    for phrase in (one_line(rule.text), rule.in_context):
        with suppress(Refused):
            if rule in copies(readings, find_rule(readings, phrase)):
                return phrase
    return rule.digest


def _named(entries: Sequence[Rule], name: str) -> list[Rule]:
    if ref := parse_ref(name):
        in_file = [entry for entry in entries if entry.file == ref.file]
        exact = [entry for entry in in_file if entry.digest == ref.digest]
        return (exact or [entry for entry in in_file if ref.digest in entry.digests])[:1]
    phrase = _searchable(name)
    return (
        [entry for entry in entries if len(name) >= _SHORTEST_PREFIX and entry.ref.startswith(name)]
        or [entry for entry in entries if phrase in _searchable(entry.text)]
        or [entry for entry in entries if phrase in _searchable(entry.in_context)]
        or [entry for entry in entries if entry.parts and _named(entry.parts, name)]
    )


def _searchable(text: str) -> str:
    return one_line(normalized(text).replace("›", " ").replace(" > ", " ")).casefold()


def _the_one(matches: Sequence[Rule], name: str) -> Rule:
    if len(matches) == 1:
        return matches[0]
    problem = tr(
        f"{name!r} names {len(matches)} lessons. Take a ref from `memory-loop rules`.",
        f"{name!r}에 해당하는 교훈이 {len(matches)}개입니다. `memory-loop rules`에서 ref를 확인하세요.",
    )
    candidates = (f"  {entry.ref}  {clip(entry.in_context, 120)}" for entry in matches[:_MOST_SHOWN])
    raise Refused("\n".join([problem, *candidates]))


def copies(readings: Iterable[Reading], rule: Rule) -> list[Rule]:
    """Every occurrence of a rule.

    In its own file, the same words under another heading are another rule. Another file has headings of its
    own, so there the words suffice, unless that file tells two such rules apart or says the opposite.
    """
    words = one_line(rule.text)
    occurrences = []
    for reading in readings:
        alike = [entry for entry in reading.entries if one_line(entry.text) == words]
        same = [entry for entry in alike if place(entry.under) == place(rule.under)]
        if same or reading.file == rule.file:
            occurrences += same
        else:
            occurrences += (
                entry
                for entry in alike
                if wording.forbids(entry.under) == wording.forbids(rule.under) or wording.forbids([words])
            )
    return occurrences
