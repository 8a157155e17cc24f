"""The review table: what a rating does to an item. Pure."""

from __future__ import annotations

from memory_loop.core.clock import days_after
from memory_loop.tutor.item import LAST_BOX, Item

WRONG, HARD, GOOD, EASY = RATINGS = (1, 2, 3, 4)

BOX_WAIT_DAYS = (1, 3, 7, 21, 60)
FIRST_LONG_BOX = 3
RETIRING_STREAK = 3
MAINTENANCE_WAIT_DAYS = 180
STRUGGLING_MISSES = 4
STRUGGLING_WAIT_DAYS = 7


def is_correct(rating: int) -> bool:
    return rating >= GOOD


def is_struggling(item: Item) -> bool:
    return item.misses >= STRUGGLING_MISSES


def is_practice(item: Item, rating: int, day: str) -> bool:
    """Whether a review is only practice, which is logged and moves nothing."""
    if item.last_reviewed == day:
        return True
    return rating != WRONG and item.added_on != day and item.due > day


def review(item: Item, rating: int, day: str, session: str = "") -> Item:
    """The item as it is after a review with this rating."""
    moved = item if is_practice(item, rating, day) else _reschedule(item, rating, day)
    if item.last_reviewed != day:
        return moved._replace(
            last_reviewed=day,
            last_rating=rating,
            last_sessions=session,
            was_struggling=is_struggling(item),
            reviewed_ref=item.source_ref,
        )
    sessions = {*item.last_sessions.split("\n"), session} - {""}
    return moved._replace(last_sessions="\n".join(sorted(sessions)))


def _reschedule(item: Item, rating: int, day: str) -> Item:
    item = item._replace(misses=0 if is_correct(rating) else item.misses + 1)
    if rating == WRONG:
        box, streak = 0, 0
    elif item.added_on == day:
        return item._replace(due=days_after(day, 1))
    elif rating == HARD:
        box, streak = item.box, 0
    else:
        box = min(item.box + 1, LAST_BOX)
        streak = item.streak_ge_21d + 1 if item.box >= FIRST_LONG_BOX else 0

    retired = streak >= RETIRING_STREAK or (item.retired and streak > 0)
    wait = MAINTENANCE_WAIT_DAYS if retired else BOX_WAIT_DAYS[box]
    if is_struggling(item):
        wait = max(wait, STRUGGLING_WAIT_DAYS)
    return item._replace(box=box, streak_ge_21d=streak, retired=retired, due=days_after(day, wait))
