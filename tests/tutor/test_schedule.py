from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory_loop.core.clock import days_after
from memory_loop.tutor.item import Item
from memory_loop.tutor.schedule import is_struggling, review

TODAY = "2026-03-10"
YESTERDAY, TOMORROW = "2026-03-09", "2026-03-11"


def item(**fields):
    return Item("a", "concept", "rubric", "ref", **{"due": TODAY, **fields})


def position(reviewed):
    wait = (date.fromisoformat(reviewed.due) - date.fromisoformat(TODAY)).days
    return reviewed.box, reviewed.streak_ge_21d, wait, reviewed.retired


TABLE = {
    "reviewed today: right": ({"box": 2, "last_reviewed": TODAY}, 4, (2, 0, 0, False)),
    "reviewed today: wrong": ({"box": 2, "last_reviewed": TODAY}, 1, (2, 0, 0, False)),
    "reviewed yesterday": ({"last_reviewed": YESTERDAY}, 3, (1, 0, 3, False)),
    "wrong": ({"box": 4, "streak_ge_21d": 2}, 1, (0, 0, 1, False)),
    "wrong before it is due": ({"box": 3, "due": "2026-04-01"}, 1, (0, 0, 1, False)),
    "wrong on the day it was added": ({"added_on": TODAY}, 1, (0, 0, 1, False)),
    "added today: easy": ({"added_on": TODAY}, 4, (0, 0, 1, False)),
    "added today: hard": ({"added_on": TODAY}, 2, (0, 0, 1, False)),
    "added yesterday": ({"added_on": YESTERDAY, "due": YESTERDAY}, 3, (1, 0, 3, False)),
    "due tomorrow: good": ({"box": 1, "due": TOMORROW}, 3, (1, 0, 1, False)),
    "due tomorrow: hard": ({"box": 4, "streak_ge_21d": 1, "due": TOMORROW}, 2, (4, 1, 1, False)),
    "hard in the first box": ({}, 2, (0, 0, 1, False)),
    "hard": ({"box": 3, "streak_ge_21d": 1}, 2, (3, 0, 21, False)),
    "good": ({"box": 1}, 3, (2, 0, 7, False)),
    "good, long overdue": ({"box": 1, "due": "2025-01-01"}, 3, (2, 0, 7, False)),
    "good below the long boxes": ({"box": 2, "streak_ge_21d": 2}, 3, (3, 0, 21, False)),
    "easy in a long box": ({"box": 3}, 4, (4, 1, 60, False)),
    "good in the last box": ({"box": 4, "streak_ge_21d": 1}, 3, (4, 2, 60, False)),
    "retiring": ({"box": 4, "streak_ge_21d": 2}, 3, (4, 3, 180, True)),
    "retired: good": ({"box": 4, "streak_ge_21d": 3, "retired": True}, 3, (4, 4, 180, True)),
    "retired: hard": ({"box": 4, "streak_ge_21d": 3, "retired": True}, 2, (4, 0, 60, False)),
    "retired: wrong": ({"box": 4, "streak_ge_21d": 3, "retired": True}, 1, (0, 0, 1, False)),
    "third miss": ({"misses": 2}, 1, (0, 0, 1, False)),
    "fourth miss": ({"misses": 3}, 1, (0, 0, 7, False)),
    "fourth miss in a long box": ({"misses": 3, "box": 3}, 2, (3, 0, 21, False)),
    "right after struggling": ({"misses": 5}, 3, (1, 0, 3, False)),
}


@pytest.mark.parametrize(("fields", "rating", "expected"), TABLE.values(), ids=TABLE)
def test_review_table(fields, rating, expected):
    assert position(review(item(**fields), rating, TODAY)) == expected


def test_practice_neither_starts_nor_ends_a_struggle():
    assert not is_struggling(review(item(misses=3, due=TOMORROW), 2, TODAY))
    assert is_struggling(review(item(misses=4, due=TOMORROW), 4, TODAY))


# Timing says nothing of correctness, and fails on a busy machine.
seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
ratings = st.integers(1, 4)
items = st.builds(
    item,
    box=st.integers(0, 4),
    streak_ge_21d=st.integers(0, 4),
    misses=st.integers(0, 5),
    due=st.sampled_from([YESTERDAY, TODAY, TOMORROW]),
    added_on=st.sampled_from(["", TODAY]),
)


@seeded
@given(items, ratings, st.lists(ratings, min_size=1))
def test_no_run_of_same_day_reviews_moves_an_item_twice(start, first, retries):
    once = again = review(start, first, TODAY)
    for rating in retries:
        again = review(again, rating, TODAY)
    assert again == once
    assert once.box <= start.box + 1
    assert once.due > TODAY


@seeded
@given(st.lists(st.tuples(st.integers(0, 70), ratings), max_size=30))
def test_no_history_retires_an_item_faster_than_the_waits_allow(history):
    current, day = item(added_on=TODAY), TODAY
    for gap, rating in history:
        day = days_after(day, gap)
        current = review(current, rating, day)
        assert 0 <= current.box <= 4
        assert not current.retired or day >= days_after(TODAY, 1 + 3 + 7 + 21 + 60 + 60)
