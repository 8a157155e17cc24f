"""When a correction is replayed: integer arithmetic on the session count. Pure."""

from __future__ import annotations

INTERVALS = (5, 25, 125, 625)


def owed(accepted_at: int, settled: int, session_count: int) -> list[int]:
    """The intervals that have come round, beyond the last one settled."""
    return [each for each in INTERVALS if settled < each <= session_count - accepted_at]


def next_checkpoint(accepted_at: int, settled: int) -> int | None:
    return next((accepted_at + each for each in INTERVALS if each > settled), None)
