"""Finds the rule that a person means by a ref or a phrase. Pure."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.lessons.lesson import Lesson, Reading, parse_ref
from memory_loop.text import clip, one_line

_SHORTEST_PREFIX = 4
_MOST_SHOWN = 5


def find_among(readings: Iterable[Reading], name: str) -> Lesson:
    """The one rule that a ref, the start of a ref, or a phrase names.

    Context is found only when no rule fits, and only by its ref: an earlier release may have given that out.
    """
    listed = list(readings)
    found = _named([rule for reading in listed for rule in reading.lessons], name)
    if not found and parse_ref(name):
        found = _named([block for reading in listed for block in reading.context], name)
    return _the_one(found, name)


def find_entry(readings: Iterable[Reading], name: str) -> Lesson:
    """The one rule or block of context that a ref, the start of a ref, or a phrase names."""
    entries = {entry.ref: entry for reading in readings for entry in reversed(reading.entries)}
    return _the_one(_named(list(entries.values()), name), name)


def name_among(readings: Sequence[Reading], rule: Lesson) -> str:
    """A name with no path of this machine: its words if they name it alone, else the start of its ref."""
    for phrase in (one_line(rule.text), rule.in_context):
        with suppress(Refused):
            if find_among(readings, phrase) == rule:
                return phrase
    return rule.digest


def _named(entries: Sequence[Lesson], name: str) -> list[Lesson]:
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
    return one_line(unicodedata.normalize("NFC", text).replace("›", " ").replace(" > ", " ")).casefold()


def _the_one(found: Sequence[Lesson], name: str) -> Lesson:
    if len(found) == 1:
        return found[0]
    problem = tr(
        f"{name!r} names {len(found)} lessons. Take a ref from `memory-loop rules`.",
        f"{name!r}에 해당하는 교훈이 {len(found)}개입니다. `memory-loop rules`에서 ref를 확인하세요.",
    )
    candidates = (f"  {entry.ref}  {clip(entry.in_context, 120)}" for entry in found[:_MOST_SHOWN])
    raise Refused("\n".join([problem, *candidates]))
