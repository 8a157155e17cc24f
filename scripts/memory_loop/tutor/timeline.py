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
    """The entries in order, with the times at which they are placed.

    Each comes once, however many copies of a log were joined.
    """
    unique = redated(_unique(entries))
    places: dict[str, Place] = {entry.id: (entry.when, entry.seq, entry.rank, entry.id) for entry in unique}
    if any("after" in entry.record for entry in unique):
        _settle_clocks(sorted(unique, key=lambda entry: (entry.seq, entry.rank, entry.id)), places)
        unique = [entry._replace(when=places[entry.id][0]) for entry in unique]
    return sorted(unique, key=lambda entry: places[entry.id])


def _unique(entries: Iterable[Entry]) -> list[Entry]:
    """One entry for each id. If a line was edited on only one machine, both choose the same version."""
    by_id: dict[str, Entry] = {}
    for entry in entries:
        kept = by_id.setdefault(entry.id, entry)
        if kept is not entry and journal.encode(entry.record) > journal.encode(kept.record):
            by_id[entry.id] = entry
    return list(by_id.values())


def _settle_clocks(by_seq: Sequence[Entry], places: dict[str, Place]) -> None:
    """Change `places` so that no entry comes before one of its item that its writer had seen.

    Only earlier sequence numbers are consulted, so a new entry never reopens a decision.
    """
    sequence = [entry.seq for entry in by_seq]
    histories: dict[str, list[Entry]] = defaultdict(list)
    for entry in by_seq:
        history = histories[entry.item_id]
        seen = _seen_by(entry, history) if entry.item_id and "after" in entry.record else []
        history.append(entry)
        later = sorted(
            (other.id for other in seen if places[other.id] > places[entry.id]), key=places.__getitem__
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
    """The earlier entries of the item that this entry's writer had seen."""
    earlier = [other for other in history if other.seq < entry.seq]
    if "saw" in entry.record:
        marks = marks_in(entry.record["saw"])
        return [other for other in earlier if other.mark in marks]
    # Release 1.1 gave only the time to go after. Whatever is numbered before that reading may have been seen.
    first_seq = min((other.seq for other in earlier if other.at == entry.at), default=entry.seq)
    return [
        other for other in earlier if other.at == entry.at or (other.at < entry.at and other.seq < first_seq)
    ]


def _ran_ahead(disputed: str, now: str, before: Sequence[Entry]) -> bool:
    """Whether the clock that gave `disputed` ran ahead: the days of the entries before are nearer `now`."""
    rivals = disputed[:10], now[:10]
    days = dict.fromkeys(entry.when[:10] for entry in reversed(before) if entry.when)
    others = [parse_day(day) for day in days if day not in rivals][:_DAYS_CONSULTED]

    def distance(day: str) -> int:
        # A product, so that one near day outweighs a far one.
        return math.prod(abs((parse_day(day) - other).days) for other in others)

    return distance(rivals[1]) <= distance(rivals[0])
