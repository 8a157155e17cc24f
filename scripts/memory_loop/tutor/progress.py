"""Figures and exports from the review history. Pure."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Sequence
from typing import Any

from memory_loop.clock import parse_instant
from memory_loop.tutor import queue, schedule
from memory_loop.tutor.fold import Review
from memory_loop.tutor.item import LAST_BOX, STATUSES, Item

FORECAST_DAYS = 30


def stats(items: Sequence[Item], reviews: Sequence[Review], today: str) -> dict[str, Any]:
    active = queue.scheduled(items)
    # A warm-up comes minutes after reading the lesson, so it says nothing of recall.
    added_on = {item.id: item.added_on for item in items}
    ratings = [
        each.rating for each in reviews if each.counted and each.entry.day != added_on.get(each.entry.item_id)
    ]
    correct = sum(map(schedule.is_correct, ratings))
    due_on = Counter(max(item.due, today) for item in active)
    days = (schedule.days_after(today, ahead) for ahead in range(FORECAST_DAYS))
    return {
        "items": {status: sum(item.status == status for item in items) for status in STATUSES},
        "boxes": [sum(item.box == box for item in active) for box in range(LAST_BOX + 1)],
        "retired": sum(item.retired for item in active),
        "reviews": len(ratings),
        "correct": correct,
        "recall_rate": correct / len(ratings) if ratings else None,
        "struggling": [item.id for item in active if schedule.is_struggling(item)],
        "forecast": [{"day": day, "due": due_on[day]} for day in days],
    }


def fsrs_rows(reviews: Sequence[Review]) -> list[dict[str, Any]]:
    return [
        {
            "card_id": each.entry.item_id,
            "review_time": int(parse_instant(each.entry.record["ts"]).timestamp() * 1000),
            "review_rating": each.rating,
        }
        for each in reviews
        if each.counted
    ]


def fsrs_csv(reviews: Sequence[Review]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, ["card_id", "review_time", "review_rating"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(fsrs_rows(reviews))
    return text.getvalue()


def chart(figures: dict[str, Any], width: int = 40) -> str:
    def scaled(number: int, largest: int, steps: int) -> int:
        return -(-number * steps // max(largest, 1))  # rounded up, so that one item still shows

    lines = [", ".join(f"{number} {status}" for status, number in figures["items"].items()), ""]
    for box, number in enumerate(figures["boxes"]):
        bar = "█" * scaled(number, max(*figures["boxes"], width), width)
        lines.append(f"box {box} {schedule.BOX_WAIT_DAYS[box]:>3}d {number:>5} {bar}".rstrip())
    recall = "unmeasured"
    if figures["reviews"]:
        recall = f"{figures['recall_rate']:.0%} ({figures['correct']} of {figures['reviews']})"
    forecast = [each["due"] for each in figures["forecast"]]
    spark = "".join("·▁▂▃▄▅▆▇█"[scaled(number, max(forecast), 8)] * 2 for number in forecast)
    first, last = figures["forecast"][0]["day"], figures["forecast"][-1]["day"]
    return "\n".join(
        [
            *lines,
            "",
            f"Retired:    {figures['retired']}",
            f"Recall:     {recall}",
            f"Struggling: {', '.join(figures['struggling']) or 'none'}",
            "",
            f"Next {FORECAST_DAYS} days: {sum(forecast)} due, {max(forecast)} on the fullest day",
            spark,
            f"{first}{last:>{len(spark) - len(first)}}",
        ]
    )
