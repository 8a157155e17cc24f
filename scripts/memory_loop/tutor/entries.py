"""The entries of the two logs, and the shapes that their lines must have. Pure."""

from __future__ import annotations

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from memory_loop.core.clock import YEARS, as_timestamp, parse_instant
from memory_loop.core.loose_json import Record
from memory_loop.core.text import digest
from memory_loop.storage.shapes import all_of, by_type, checker, whole_number
from memory_loop.tutor.item import is_day, problem_with
from memory_loop.tutor.schedule import RATINGS

REVIEW, ADD, ADOPT, EDIT, UNDO, VETO, UNVETO = "review", "add", "adopt", "edit", "undo", "veto", "unveto"

_MARK_CHARS = 8
_DAY_FIRST = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


class Entry(NamedTuple):
    at: str
    """Its time, or that of its item's newest entry if that is later. Release 1.1 sorts by this."""
    when: str
    """Its time by the writer's clock, until the timeline corrects that."""
    seq: int
    rank: int
    """Breaks a tie in the order. An adoption borrows its place, so goes before the entry that has it."""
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


def entry(record: Record, kind: str, offset: int = -1) -> Entry:
    # A veto belongs to no item whose clock could order it, so the sequence number alone does.
    when = "" if kind in (VETO, UNVETO) else record["ts"]
    at = when and str(record.get("after", when))
    item_id = "" if kind in (VETO, UNVETO, UNDO) else record["item_id"]
    return Entry(
        at, when, record["seq"], kind != ADOPT, record["id"], kind, item_id, record["day"], record, offset
    )


def reviews(lines: Iterable[tuple[int, Record]]) -> Iterator[Entry]:
    """The entries for these lines of the review log.

    The bash plugin wrote no id, so its lines are known by their content and their occurrence.
    """
    seen: Counter[str] = Counter()
    for offset, record in lines:
        if _is_stamped(record):
            yield entry(record, REVIEW, offset)
            continue
        content = digest(record)[:16]
        seen[content] += 1
        when = as_timestamp(parse_instant(record["ts"]))
        yield Entry(
            when,
            when,
            0,
            1,
            f"{content}-{seen[content]}",
            REVIEW,
            record["item_id"],
            when[:10],
            record,
            offset,
        )


def _is_usable_day(value: Any) -> bool:
    return is_day(value) and int(value[:4]) in YEARS


def _is_time(text: Any) -> bool:
    try:
        return bool(isinstance(text, str) and _DAY_FIRST.match(text) and parse_instant(text))
    except ValueError:
        return False


def _has_an_items_fields(record: Record) -> bool:
    fields = record.get("fields")
    if problem_with(fields, whole=record["type"] != EDIT) or problem_with(
        record.get("defaults", {}), whole=False
    ):
        return False
    return bool(record["fields"].get("id", record["item_id"]) == record["item_id"])


def _is_the_originals(record: Record) -> bool:
    return "format" not in record and "seq" not in record


def _is_adoption_before_all(record: Record) -> bool:
    """Whether it adopts an item that no entry came before, and so has no date."""
    return record["type"] == ADOPT and not (record["ts"] or record["day"] or "redates" in record)


_STAMP = {"id": str, "seq": int, "ts": str, "day": str}
_OPTIONS = {
    **dict.fromkeys(("item_id?", "saw?", "stands_for?", "redates?", "notes?", "session?"), str),
    "after?": _is_time,
    "follows?": [str],
    "under?": [str],
    "changed?": [str],
}
_OF_AN_ITEM = all_of({"item_id": str}, _has_an_items_fields)
_is_stamped = checker(_STAMP)
is_review = all_of(
    {**_OPTIONS, "item_id": str, "rating": whole_number(min(RATINGS), max(RATINGS)), "ts": _is_time},
    ({**_STAMP, "day": _is_usable_day}, _is_the_originals),
)
is_change = all_of(
    {**_OPTIONS, **_STAMP},
    by_type(
        {
            ADD: _OF_AN_ITEM,
            ADOPT: all_of({"changed": list, "defaults": dict}, _OF_AN_ITEM),
            EDIT: _OF_AN_ITEM,
            UNDO: {"review": str},
            VETO: {"ref": str, "text": str},
            UNVETO: {"ref": str},
        }
    ),
    ({"ts": _is_time, "day": _is_usable_day}, _is_adoption_before_all),
)
