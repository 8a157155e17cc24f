"""The entries of the two logs, and the one order that every machine gives them. Pure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memory_loop.clock import as_timestamp, parse_instant
from memory_loop.storage.journal import Record, has_fields
from memory_loop.text import digest
from memory_loop.tutor.item import is_day, problem_with
from memory_loop.tutor.schedule import RATINGS

REVIEW, ADD, ADOPT, EDIT, UNDO, VETO, UNVETO = "review", "add", "adopt", "edit", "undo", "veto", "unveto"

_STAMP: dict[str, type] = {"id": str, "seq": int, "ts": str, "day": str}
_CHANGE_FIELDS: dict[str, dict[str, type]] = {
    ADD: {"item_id": str},
    ADOPT: {"item_id": str, "changed": list, "defaults": dict},
    EDIT: {"item_id": str},
    UNDO: {"review": str},
    VETO: {"ref": str, "text": str},
    UNVETO: {"ref": str},
}


class Entry(NamedTuple):
    """Tuples compare field by field, so sorting entries gives the order of the fold."""

    at: str
    seq: int
    rank: int
    """An adoption borrows its place, and so goes before an entry that really has it."""
    id: str
    kind: str
    item_id: str
    day: str
    record: Record
    """The line, as it is written."""
    offset: int = -1

    @property
    def is_from_the_original(self) -> bool:
        return self.kind == REVIEW and not _is_stamped(self.record)


def is_review(record: Record) -> bool:
    if not has_fields(record, {"item_id": str, "rating": int, "ts": str}) or record["rating"] not in RATINGS:
        return False
    try:
        parse_instant(record["ts"])
    except ValueError:
        return False
    return not _is_stamped(record) or is_day(record["day"])


def is_change(record: Record) -> bool:
    kind = str(record.get("type"))
    if kind not in _CHANGE_FIELDS or not has_fields(record, {**_STAMP, **_CHANGE_FIELDS[kind]}):
        return False
    return kind not in (ADD, ADOPT, EDIT) or not problem_with(record.get("fields"), whole=kind != EDIT)


def entry(record: Record, kind: str, offset: int = -1) -> Entry:
    # A veto belongs to no item whose clock could order it, so the sequence number alone does.
    at = "" if kind in (VETO, UNVETO) else str(record.get("after", record["ts"]))
    item_id = record.get("item_id", "")
    return Entry(at, record["seq"], kind != ADOPT, record["id"], kind, item_id, record["day"], record, offset)


def reviews(lines: Iterable[tuple[int, Record]]) -> Iterator[Entry]:
    """The original wrote no id, so its lines are known by their content and their occurrence."""
    seen: Counter[str] = Counter()
    for offset, record in lines:
        if _is_stamped(record):
            yield entry(record, REVIEW, offset)
            continue
        content = digest(record)[:16]
        seen[content] += 1
        at = as_timestamp(parse_instant(record["ts"]))
        yield Entry(
            at, 0, 1, f"{content}-{seen[content]}", REVIEW, record["item_id"], at[:10], record, offset
        )


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """Each entry once, however many copies of a log were joined."""
    return sorted({each.id: each for each in entries}.values())


def _is_stamped(record: Record) -> bool:
    return has_fields(record, _STAMP)
