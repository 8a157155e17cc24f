"""A person's marks, each saying that a block is a rule or is context. Kept in the config, not their file."""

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
    return [_loaded(stored) for stored in config.rule_marks.get(real_path, ())]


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
        old = [_loaded(record) for name in names for record in stored.pop(name)]
        marks = [
            mark
            for mark, marked in zip(old, _marked(reading, old))
            if not (marked and marked.fingerprint == entry.fingerprint)
        ]
        had_one = len(marks) < len(old)
        if kind:
            others = [block for block in reading.entries if block.fingerprint != entry.fingerprint]
            unlike = (
                others[index].fingerprint
                for index in look_alikes(entry.text, [block.text for block in others])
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
    """For each mark, the block that it is on now, or None."""
    entries = {entry.fingerprint: entry for entry in reading.entries}
    fingerprints = [fingerprint(mark.text, mark.under) for mark in marks]
    marked = [entries.get(name) for name in fingerprints]
    # A mark on a part says nothing of the rule that the part was joined into.
    parts = {part.fingerprint for entry in reading.entries for part in entry.parts}
    lost = [index for index, entry in enumerate(marked) if entry is None and fingerprints[index] not in parts]
    taken = {*fingerprints, *(other for index in lost for other in marks[index].unlike)}
    free = [entry for name, entry in entries.items() if name not in taken]
    pairs = pair_placed(
        [(marks[index].text, marks[index].under) for index in lost],
        [(entry.text, entry.under) for entry in free],
    )
    for index, (partner, _) in pairs.items():
        marked[lost[index]] = free[partner]
    return marked
