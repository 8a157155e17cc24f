"""The one order that every machine gives the entries, even when a clock was wrong. Pure.

If an entry is dated before one of its item that its writer had already seen, one of the two dates is wrong.
The date that is nearer to those of the entries before is trusted, and both are placed there, as written.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from memory_loop.core.clock import parse_day
from memory_loop.storage import journal
from memory_loop.tutor.entries import Entry, marks_in
from memory_loop.tutor.redating import redated

_DAYS_CONSULTED = 5
_ENTRIES_CONSULTED = 200

Place = tuple[str, int, int, str]
"""Time, sequence number, rank and id."""


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """Each entry once, however many copies of a log were joined, with the time at which it is placed."""
    unique = redated(_unique(entries))
    places: dict[str, Place] = {each.id: (each.when, each.seq, each.rank, each.id) for each in unique}
    if any("after" in each.record for each in unique):
        _settle_clocks(sorted(unique, key=lambda each: (each.seq, each.rank, each.id)), places)
        unique = [each._replace(when=places[each.id][0]) for each in unique]
    return sorted(unique, key=lambda each: places[each.id])


def _unique(entries: Iterable[Entry]) -> list[Entry]:
    """Of a line that was edited on one machine and not on the other, both choose the same version."""
    by_id: dict[str, Entry] = {}
    for entry in entries:
        kept = by_id.setdefault(entry.id, entry)
        if kept is not entry and journal.encode(entry.record) > journal.encode(kept.record):
            by_id[entry.id] = entry
    return list(by_id.values())


def _settle_clocks(by_seq: Sequence[Entry], places: dict[str, Place]) -> None:
    """Only earlier sequence numbers are consulted, so a new entry never reopens a decision."""
    sequence = [each.seq for each in by_seq]
    histories: dict[str, list[Entry]] = defaultdict(list)
    for entry in by_seq:
        history = histories[entry.item_id]
        seen = _seen_by(entry, history) if entry.item_id and "after" in entry.record else []
        history.append(entry)
        later = sorted(
            (each.id for each in seen if places[each.id] > places[entry.id]), key=places.__getitem__
        )
        if not later:
            continue
        disputed = places[later[-1]][0]
        end = bisect_left(sequence, entry.seq)
        if _ran_ahead(disputed, entry.when, by_seq[max(0, end - _ENTRIES_CONSULTED) : end]):
            for rank, entry_id in enumerate(later, -len(later)):
                places[entry_id] = (entry.when, entry.seq, rank, entry_id)
        else:
            places[entry.id] = (disputed, entry.seq, entry.rank, entry.id)


def _seen_by(entry: Entry, history: Sequence[Entry]) -> list[Entry]:
    earlier = [each for each in history if each.seq < entry.seq]
    if "saw" in entry.record:
        marks = marks_in(entry.record["saw"])
        return [each for each in earlier if each.mark in marks]
    # Release 1.1 gave only the time to go after. Whatever is numbered before that reading may have been seen.
    first = min((each.seq for each in earlier if each.at == entry.at), default=entry.seq)
    return [each for each in earlier if each.at == entry.at or (each.at < entry.at and each.seq < first)]


def _ran_ahead(disputed: str, now: str, before: Sequence[Entry]) -> bool:
    """Whether the days on which the entries before were written are nearer to `now` than to `disputed`."""
    rivals = disputed[:10], now[:10]
    days = dict.fromkeys(each.when[:10] for each in reversed(before) if each.when)
    others = [parse_day(day) for day in days if day not in rivals][:_DAYS_CONSULTED]

    def distance(day: str) -> int:
        # A product, so that one near day outweighs a far one.
        return math.prod(abs((parse_day(day) - other).days) for other in others)

    return distance(rivals[1]) <= distance(rivals[0])
