"""Gives a new date to entries that were written while a clock ran ahead. Pure.

The new date is logged, as an edit that changes no field and `redates` the entry. So every machine folds it
alike whatever its own clock says, and release 1.1 reads past it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from memory_loop.core.clock import as_timestamp, days_after, parse_day, parse_instant
from memory_loop.core.language import tr
from memory_loop.tutor.entries import ADD, ADOPT, Entry

DAYS_KEPT = 4
"""How many of the latest days a checkpoint keeps: up to three wrong ones, and a right one before them."""
_SURE_LEAD_DAYS = 7


class Stamp(NamedTuple):
    ts: str
    day: str


def redated(entries: Sequence[Entry]) -> list[Entry]:
    """The entries, with any new dates that were logged. Where two machines gave one, the earlier holds."""
    stamps: dict[str, Stamp] = {}
    for entry in entries:
        if target := entry.record.get("redates"):
            stamps[target] = min(_stamp(entry), stamps.get(target, _stamp(entry)))
    return [_moved(entry, stamps[entry.id]) if entry.id in stamps else entry for entry in entries]


def dated_ahead(entries: Iterable[Entry], today: str) -> list[Entry]:
    """The items' entries dated after tomorrow. Tomorrow itself may be today in another time zone."""
    tomorrow = days_after(today, 1)
    return [entry for entry in entries if entry.item_id and entry.day > tomorrow]


def is_a_leap(days: Collection[str], today: str) -> bool:
    """Whether the days after today are a few that lie far ahead. Otherwise today may be what is wrong."""
    leads = [(parse_day(day) - parse_day(today)).days for day in days if day > today]
    return 0 < len(leads) < DAYS_KEPT and min(leads) > _SURE_LEAD_DAYS + max(leads) - min(leads)


def surely_ahead(entries: Sequence[Entry], today: str) -> list[Entry]:
    """The entries to date back unasked, once `is_a_leap` holds.

    There are none if the very first entry is dated ahead too, since no earlier date speaks for today's.
    """
    ahead = dated_ahead(entries, today)
    first_seq = min((entry.seq for entry in entries if entry.item_id), default=0)
    return ahead if all(entry.seq > first_seq for entry in ahead) else []


def new_dates(ahead: Sequence[Entry], entries: Sequence[Entry], now: Stamp) -> Iterator[tuple[Entry, Stamp]]:
    """Each entry of `ahead`, with its new date.

    Each run of entries goes just before the first one that its writer cannot have seen, or to `now`.
    """
    wrong = {entry.id for entry in ahead}
    dated = [entry for entry in entries if entry.seq and entry.kind != ADOPT and entry.item_id]
    sound = [(entry.seq, _stamp(entry)) for entry in dated if entry.id not in wrong]
    stamp, last_seq = now, None
    for entry in sorted(ahead, key=lambda other: other.seq):
        if last_seq is None or entry.seq > last_seq + 1:
            floor = max((other for seq, other in sound if seq < entry.seq), default=Stamp("", ""))
            unseen = [other for seq, other in sound if seq >= entry.seq and other >= floor]
            stamp = max(floor, _just_before(min(unseen)) if unseen else now)
        last_seq = entry.seq
        yield entry, stamp


def _summary(ahead: Sequence[Entry]) -> str:
    ids, latest = ", ".join(sorted({entry.item_id for entry in ahead})), max(entry.day for entry in ahead)
    return tr(f"{ids} (up to {latest})", f"{ids}({latest}까지)")


def notice(ahead: Sequence[Entry]) -> str:
    return tr(
        f"a clock ran ahead, so the entries of these items were dated back: {_summary(ahead)}.",
        f"시계가 빨라서 미래로 기록된 날짜를 바로잡았습니다: {_summary(ahead)}.",
    )


def warning(ahead: Sequence[Entry], today: str) -> str:
    return tr(
        f"these items have entries dated after today: {_summary(ahead)}. If today is not {today}, set this "
        "machine's clock. If it is, run `memory-loop tutor redate`.",
        f"미래 날짜로 된 기록이 있습니다: {_summary(ahead)}. 오늘 날짜({today})가 틀렸다면 "
        "이 컴퓨터의 시계를 맞추고, 맞다면 `memory-loop tutor redate`를 실행하세요.",
    )


def _stamp(entry: Entry) -> Stamp:
    return Stamp(entry.record["ts"], entry.day)


def _just_before(stamp: Stamp) -> Stamp:
    return stamp._replace(ts=as_timestamp(parse_instant(stamp.ts) - timedelta(seconds=1)))


def _moved(entry: Entry, stamp: Stamp) -> Entry:
    record = {**entry.record, **stamp._asdict()}
    if entry.kind == ADD:
        record["fields"] = {**record["fields"], "due": stamp.day, "added_on": stamp.day}
    return entry._replace(when=stamp.ts, day=stamp.day, record=record)
