"""Figures and exports from the review history. Pure."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from memory_loop.core import clock
from memory_loop.core.clock import parse_instant
from memory_loop.core.language import Words, tr
from memory_loop.tutor import queue, schedule
from memory_loop.tutor.fold import Review
from memory_loop.tutor.item import LAST_BOX, STATUSES, Item

FORECAST_DAYS = 30
_STATUS_WORDS = tuple(map(Words, STATUSES, ("활성", "중지", "보관")))
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def stats(items: Sequence[Item], reviews: Sequence[Review], today: str) -> dict[str, Any]:
    active = queue.scheduled(items)
    # A warm-up comes minutes after reading the lesson, so it says nothing of recall.
    added_on = {item.id: item.added_on for item in items}
    ratings = [
        review.rating
        for review in reviews
        if review.counted and review.entry.day != added_on.get(review.entry.item_id)
    ]
    correct = sum(map(schedule.is_correct, ratings))
    due_on = Counter(max(item.due, today) for item in active)
    days = (clock.days_after(today, ahead) for ahead in range(FORECAST_DAYS))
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
            "card_id": review.entry.item_id,
            "review_time": int(parse_instant(review.entry.record["ts"]).timestamp() * 1000),
            "review_rating": review.rating,
        }
        for review in reviews
        if review.counted
    ]


def fsrs_csv(reviews: Sequence[Review]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, ["card_id", "review_time", "review_rating"], lineterminator="\n")
    writer.writeheader()
    for row in fsrs_rows(reviews):
        # An apostrophe keeps a spreadsheet from running the id. One of its own is doubled, so ids stay apart.
        is_risky = _FORMULA.match(row["card_id"].lstrip("'"))
        writer.writerow({**row, "card_id": "'" + row["card_id"]} if is_risky else row)
    return text.getvalue()


def chart(figures: dict[str, Any], width: int = 40) -> str:
    def scaled(number: int, largest: int, steps: int) -> int:
        return -(-number * steps // max(largest, 1))  # rounded up, so that one item still shows

    counts = zip(figures["items"].values(), _STATUS_WORDS)
    lines = [", ".join(tr(f"{number} {status}", f"{status} {number}개") for number, status in counts), ""]
    for box, number in enumerate(figures["boxes"]):
        bar = "█" * scaled(number, max(*figures["boxes"], width), width)
        wait = f"{schedule.BOX_WAIT_DAYS[box]:>3}"
        lines.append(tr(f"box {box} {wait}d", f"상자 {box} {wait}일") + f" {number:>5} {bar}".rstrip())
    recall = tr("unmeasured", "미측정")
    if figures["reviews"]:
        rate, correct, total = figures["recall_rate"], figures["correct"], figures["reviews"]
        recall = tr(f"{rate:.0%} ({correct} of {total})", f"{rate:.0%} ({total}번 중 {correct}번)")
    forecast = [day["due"] for day in figures["forecast"]]
    spark = "".join("·▁▂▃▄▅▆▇█"[scaled(number, max(forecast), 8)] * 2 for number in forecast)
    first, last = figures["forecast"][0]["day"], figures["forecast"][-1]["day"]
    return "\n".join(
        [
            *lines,
            "",
            tr("Retired:    ", "졸업:        ") + str(figures["retired"]),
            tr("Recall:     ", "정답률:      ") + recall,
            tr("Struggling: ", "어려운 항목: ") + (", ".join(figures["struggling"]) or tr("none", "없음")),
            "",
            tr(
                f"Next {FORECAST_DAYS} days: {sum(forecast)} due, {max(forecast)} on the fullest day",
                f"앞으로 {FORECAST_DAYS}일: 복습 {sum(forecast)}개, 가장 많은 날 {max(forecast)}개",
            ),
            spark,
            f"{first}{last:>{len(spark) - len(first)}}",
        ]
    )
