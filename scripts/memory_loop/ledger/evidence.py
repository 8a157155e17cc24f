"""Gathers, for each lesson, what the tutor, replay and the ablations know of it."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.config import Config, state_home
from memory_loop.ledger import ablation
from memory_loop.ledger.advice import STALE, UNMEASURED, Row, estimated_tokens, next_step
from memory_loop.ledger.lineage import Lineage
from memory_loop.lessons.lesson import Lesson, Reading, digest_in
from memory_loop.lessons.links import Fate
from memory_loop.replay import store as replay_store
from memory_loop.replay.correction import Correction
from memory_loop.replay.records import ACCEPTED
from memory_loop.sessions import session_count
from memory_loop.storage.journal import Record, Warn
from memory_loop.tutor import schedule, sync
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.item import ACTIVE, Item


def rows(config: Config, readings: Sequence[Reading], warn: Warn) -> list[Row]:
    home = state_home()
    tutor = Tutor(config, warn)
    comparison = sync.compare(tutor.store.state(), readings)
    unasked = {lesson.digest for lesson in comparison.new}
    items: dict[str, list[tuple[Item, Fate]]] = {}
    for item, match in comparison.matches:
        if match.lesson:
            items.setdefault(match.lesson.digest, []).append((item, match.fate))

    store = replay_store.Store(home, warn)
    lineage = Lineage(store, config, readings)
    corrections = lineage.grouped(store.corrections())
    count = session_count(home)
    ablations = [record for record in ablation.stored(home, warn) if record["pairs"]]

    found = []
    for reading in readings:
        lines = reading.source.split("\n")
        for lesson in reading.lessons:
            recall = _recall(lesson, items.get(lesson.digest, []), tutor.today, lesson.digest in unasked)
            linked = corrections.get(lesson.digest, [])
            replay = _replay(lesson, linked, count, lineage)
            effect = _effect(lesson, linked, ablations)
            found.append(
                {
                    **lesson.to_json(),
                    "tokens": estimated_tokens("\n".join(lines[lesson.line - 1 : lesson.end_line]).strip()),
                    "recall": recall,
                    "replay": replay,
                    "effect": effect,
                    "next_step": next_step(recall, replay, effect),
                }
            )
    return found


def _recall(lesson: Lesson, linked: Sequence[tuple[Item, Fate]], today: str, is_unasked: bool) -> Row:
    """A lesson that was split into several items is known as well as the weakest of them."""

    def status(item: Item, fate: Fate) -> str:
        if not item.last_reviewed or item.last_reviewed == item.added_on:
            return UNMEASURED  # a warm-up is no measure
        ref = item.reviewed_ref or item.source_ref
        is_quoted_still = fate is Fate.SAME and ref == item.source_ref
        if not (is_quoted_still or digest_in(ref) == lesson.digest):
            return STALE
        if schedule.is_struggling(item):
            return "struggling"
        return "recalled" if schedule.is_correct(item.last_rating) else "missed"

    statuses = {status(item, fate) for item, fate in linked}
    worst = next(
        (each for each in ("struggling", STALE, "missed", UNMEASURED, "recalled") if each in statuses),
        UNMEASURED,
    )
    active = [(item, fate) for item, fate in linked if item.status == ACTIVE]
    return {
        "status": worst,
        "items": [item.id for item, _ in linked],
        "box": min((item.box for item, _ in linked), default=None),
        "due": min((item.due for item, _ in active), default=None),
        "needs_review": is_unasked or any(item.due <= today or fate is Fate.CHANGED for item, fate in active),
    }


def _replay(lesson: Lesson, linked: Sequence[Correction], count: int, lineage: Lineage) -> Row:
    def status(correction: Correction) -> str:
        run = correction.last_run
        if correction.regression:
            return "regression"
        if run is None:
            return UNMEASURED
        return run.status if lineage.had(run.snapshot, lesson) else STALE

    live = [each for each in linked if each.status == ACCEPTED or each.regression]
    statuses = set(map(status, live))
    order = ("regression", STALE, "fail", "error", UNMEASURED, "pass")
    return {
        "status": next((each for each in order if each in statuses), UNMEASURED),
        "corrections": [each.id for each in live],
        "due": any(each.owed(count) for each in live),
    }


def _effect(lesson: Lesson, linked: Sequence[Correction], records: Sequence[Record]) -> Row:
    """The latest ablation of this wording, a whole one before one that was cut short."""
    current = [record for record in records if digest_in(record["lesson"]) == lesson.digest]
    whole = [record for record in current if not (record["errors"] or record["not_run"])]
    earlier = [record for record in records if any(each.id in record["corrections"] for each in linked)]
    if not (current or earlier):
        return {"status": UNMEASURED}
    record = (whole or current or earlier)[-1]
    figures = {
        key: record.get(key) for key in ("pairs", "passed_with", "passed_without", "interval", "p_value")
    }
    return {"status": record["verdict"] if current else STALE, **figures}
