"""The entries of the two logs. Pure."""

from __future__ import annotations

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memory_loop.clock import YEARS, as_timestamp, parse_instant
from memory_loop.config import is_texts
from memory_loop.storage.journal import Record, has_fields
from memory_loop.text import digest
from memory_loop.tutor.item import is_day, problem_with
from memory_loop.tutor.schedule import RATINGS

REVIEW, ADD, ADOPT, EDIT, UNDO, VETO, UNVETO = "review", "add", "adopt", "edit", "undo", "veto", "unveto"

_MARK_CHARS = 8
_DAY_FIRST = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_STAMP: dict[str, type] = {"id": str, "seq": int, "ts": str, "day": str}
_CHANGE_FIELDS: dict[str, dict[str, type]] = {
    ADD: {"item_id": str},
    ADOPT: {"item_id": str, "changed": list, "defaults": dict},
    EDIT: {"item_id": str},
    UNDO: {"review": str},
    VETO: {"ref": str, "text": str},
    UNVETO: {"ref": str},
}
_OPTIONAL_TEXTS = ("item_id", "after", "saw", "stands_for", "redates", "notes", "session")
_OPTIONAL_LISTS = ("follows", "under", "changed")


class Entry(NamedTuple):
    at: str
    """Its time, or that of its item's newest entry if that is later. Release 1.1 sorts by this."""
    when: str
    """Its time by the writer's clock, until the timeline corrects that."""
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
    def mark(self) -> str:
        """A short name, by which a checkpoint or another entry says that it has seen this one."""
        return f"{zlib.crc32(self.id.encode(errors='replace')):0{_MARK_CHARS}x}"

    @property
    def is_from_the_original(self) -> bool:
        return self.kind == REVIEW and not _is_stamped(self.record)


def marks_in(joined: str) -> set[str]:
    return {joined[start : start + _MARK_CHARS] for start in range(0, len(joined), _MARK_CHARS)}


def is_review(record: Record) -> bool:
    if not has_fields(record, {"item_id": str, "rating": int, "ts": str}) or record["rating"] not in RATINGS:
        return False
    if not (_is_time(record["ts"]) and _has_sound_options(record)):
        return False
    if "format" not in record and "seq" not in record:
        return True  # the original's
    return _is_stamped(record) and _is_usable_day(record["day"])


def is_change(record: Record) -> bool:
    kind = str(record.get("type"))
    if kind not in _CHANGE_FIELDS or not has_fields(record, {**_STAMP, **_CHANGE_FIELDS[kind]}):
        return False
    is_dated = _is_time(record["ts"]) and _is_usable_day(record["day"])
    goes_first = kind == ADOPT and not (record["ts"] or record["day"] or "redates" in record)
    if not ((is_dated or goes_first) and _has_sound_options(record)):
        return False
    if kind not in (ADD, ADOPT, EDIT):
        return True
    fields = record.get("fields", "")
    if problem_with(fields, whole=kind != EDIT) or problem_with(record.get("defaults", {}), whole=False):
        return False
    return bool(fields.get("id", record["item_id"]) == record["item_id"])


def entry(record: Record, kind: str, offset: int = -1) -> Entry:
    # A veto belongs to no item whose clock could order it, so the sequence number alone does.
    when = "" if kind in (VETO, UNVETO) else record["ts"]
    at = when and str(record.get("after", when))
    item_id = "" if kind in (VETO, UNVETO, UNDO) else record["item_id"]
    return Entry(
        at, when, record["seq"], kind != ADOPT, record["id"], kind, item_id, record["day"], record, offset
    )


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
            at, at, 0, 1, f"{content}-{seen[content]}", REVIEW, record["item_id"], at[:10], record, offset
        )


def _is_stamped(record: Record) -> bool:
    return has_fields(record, _STAMP)


def _is_usable_day(text: str) -> bool:
    return is_day(text) and int(text[:4]) in YEARS


def _is_time(text: str) -> bool:
    try:
        return bool(parse_instant(text) and _DAY_FIRST.match(text))
    except ValueError:
        return False


def _has_sound_options(record: Record) -> bool:
    return (
        all(isinstance(record[key], str) for key in _OPTIONAL_TEXTS if key in record)
        and all(is_texts(record[key]) for key in _OPTIONAL_LISTS if key in record)
        and ("after" not in record or _is_time(record["after"]))
    )
