"""A person's word that one block is a rule, or is context. It is kept in the config, never in their file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.core.config import Config, is_rule_marks, resolve_path, user_config_path
from memory_loop.core.language import tr
from memory_loop.rules.identity.similarity import look_alikes, pair_placed
from memory_loop.rules.rule import CONTEXT, RULE, Reading, Rule, fingerprint
from memory_loop.storage import user_config


class RuleMark(NamedTuple):
    kind: str
    text: str
    under: tuple[str, ...] = ()
    unlike: tuple[str, ...] = ()
    """The fingerprints of similar blocks, so that none inherits the mark when its own block is deleted."""


def marks_of(config: Config, real_path: str) -> list[RuleMark]:
    return [_loaded(each) for each in config.rule_marks.get(real_path, ())]


def applied(reading: Reading, marks: Sequence[RuleMark]) -> Reading:
    """The reading with each marked block, or what it was edited into, of the kind that was chosen."""
    if not marks:
        return reading
    kinds = {entry.fingerprint: mark.kind for mark, entry in zip(marks, _marked(reading, marks)) if entry}
    chosen = [(entry, kinds.get(entry.fingerprint, kind) == RULE) for entry, kind in reading.kinds]
    return reading.having(chosen)


def store(reading: Reading, entry: Rule, kind: str | None) -> bool:
    """Replace the person's mark on a block; None only removes it. Return whether it had one."""
    real, folder = os.path.realpath(reading.path), os.path.dirname(user_config_path())
    with user_config.editing() as document:
        stored = document.get("ruleMarks", {})
        if not is_rule_marks(stored):
            raise ValueError(tr("ruleMarks is damaged", "ruleMarks가 손상되었습니다"))
        names = [name for name in stored if os.path.realpath(resolve_path(name, folder)) == real]
        old = [_loaded(each) for name in names for each in stored.pop(name)]
        marks = [
            mark
            for mark, marked in zip(old, _marked(reading, old))
            if not (marked and marked.fingerprint == entry.fingerprint)
        ]
        had_one = len(marks) < len(old)
        if kind:
            others = [each for each in reading.entries if each.fingerprint != entry.fingerprint]
            unlike = (
                others[at].fingerprint for at in look_alikes(entry.text, [each.text for each in others])
            )
            marks.append(RuleMark(kind, entry.text, entry.under, tuple(unlike)))
        if marks:
            stored[reading.file] = [mark._asdict() for mark in marks]
        document["ruleMarks"] = stored
    return had_one


def _loaded(stored: dict[str, object]) -> RuleMark:
    def texts(key: str) -> tuple[str, ...]:
        value = stored.get(key)
        return tuple(value) if isinstance(value, list) else ()

    return RuleMark(
        RULE if stored["kind"] == RULE else CONTEXT, str(stored["text"]), texts("under"), texts("unlike")
    )


def _marked(reading: Reading, marks: Sequence[RuleMark]) -> list[Rule | None]:
    """For each mark, the block that it is on now."""
    entries = {entry.fingerprint: entry for entry in reading.entries}
    own = [fingerprint(mark.text, mark.under) for mark in marks]
    found = [entries.get(each) for each in own]
    # A mark on a piece says nothing of the lesson that the piece is now part of.
    pieces = {part.fingerprint for entry in reading.entries for part in entry.parts}
    lost = [at for at, entry in enumerate(found) if entry is None and own[at] not in pieces]
    taken = {*own, *(other for at in lost for other in marks[at].unlike)}
    free = [entry for name, entry in entries.items() if name not in taken]
    pairs = pair_placed(
        [(marks[at].text, marks[at].under) for at in lost], [(each.text, each.under) for each in free]
    )
    for at, (partner, _) in pairs.items():
        found[lost[at]] = free[partner]
    return found
