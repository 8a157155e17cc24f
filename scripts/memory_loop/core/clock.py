"""The one definition of "now" and "today". On the hook's path, so it imports little."""

from __future__ import annotations

import os
from datetime import date, datetime, timedelta, timezone

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr

# Leaves room for the longest wait before `date` overflows.
YEARS = range(1970, 9000)


def parse_day(text: str) -> date:
    """Read exactly YYYY-MM-DD; newer Pythons would accept other ISO forms too."""
    day = date.fromisoformat(text)
    if day.isoformat() != text:
        raise ValueError(text)
    return day


def day_of(moment: datetime, day_start_hour: int) -> date:
    """The day that a local moment belongs to, by the wall clock, so that DST cannot shift it."""
    return moment.date() - timedelta(days=moment.hour < day_start_hour)


def today(day_start_hour: int) -> date:
    return _pinned_day() or day_of(_instant().astimezone(), day_start_hour)


def timestamp() -> str:
    """Now, as the logs write it."""
    pinned = _pinned_day()
    if pinned:
        return f"{pinned}T12:00:00Z"
    return as_timestamp(_instant())


def as_timestamp(moment: datetime) -> str:
    return moment.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def require_valid_pins() -> None:
    """Refuse a bad TUTOR_TODAY or MEMORY_LOOP_NOW at once, before a command pays for a run."""
    timestamp()


def parse_instant(text: str) -> datetime:
    moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    if moment.tzinfo is None or moment.year not in YEARS:
        raise ValueError(text)
    return moment


def _pinned_day() -> date | None:
    text = os.environ.get("TUTOR_TODAY")
    if not text:
        return None
    try:
        day = parse_day(text)
        if day.year not in YEARS:
            raise ValueError(text)
    except ValueError:
        raise Refused(
            tr(
                f"TUTOR_TODAY is {text!r}. Set it to a day such as 2026-03-01, or unset it.",
                f"TUTOR_TODAY 값이 {text!r}입니다. 2026-03-01 같은 날짜로 바꾸거나 해제하세요.",
            )
        ) from None
    return day


def _instant() -> datetime:
    text = os.environ.get("MEMORY_LOOP_NOW")
    try:
        return parse_instant(text) if text else datetime.now(timezone.utc)
    except ValueError:
        example = "2026-03-01T09:00:00+09:00"
        raise Refused(
            tr(
                f"MEMORY_LOOP_NOW is {text!r}. Set it to a time such as {example}, or unset it.",
                f"MEMORY_LOOP_NOW 값이 {text!r}입니다. {example} 같은 시각으로 바꾸거나 해제하세요.",
            )
        ) from None


def days_after(day: str, days: int) -> str:
    return (date.fromisoformat(day) + timedelta(days=days)).isoformat()
