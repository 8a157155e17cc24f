"""Takes in what items.json holds and the logs do not explain, as it stands. Pure.

The bash plugin wrote it, or a person edited it, or the logs have lost lines.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.core.clock import days_after
from memory_loop.core.loose_json import Record
from memory_loop.core.text import digest
from memory_loop.storage.journal import FORMAT
from memory_loop.tutor.checkpoint import Checkpoint, Logs
from memory_loop.tutor.entries import ADOPT, REVIEW, Entry, entry, marks_in
from memory_loop.tutor.fold import fold
from memory_loop.tutor.item import ARCHIVED, Item
from memory_loop.tutor.timeline import in_order

_SCHEDULE = {"box", "due", "streak_ge_21d", "retired"}


class Coverage(NamedTuple):
    entries: list[Entry]
    missing: dict[str, str]
    """By item: the marks of the entries that the checkpoint reflects and the logs lack; "" if not known."""


def coverage(checkpoint: Checkpoint, log: Sequence[Entry], now: Logs) -> Coverage:
    """Which entries of `log` the checkpoint reflects, and which it reflects that `log` lacks."""
    if checkpoint.logs is None:
        return Coverage(list(log), {})  # the bash plugin's file stands for all of the logs beside it
    if checkpoint.marks is None:
        return _by_size_and_time(checkpoint, checkpoint.logs, log, now)
    logged_marks = {logged.mark for logged in log}
    marks = {item_id: marks_in(joined) for item_id, joined in checkpoint.marks.items()}
    covered = set().union(*marks.values())
    missing = {
        item_id: "".join(sorted(lost))
        for item_id, of_item in marks.items()
        if (lost := of_item - logged_marks)
    }
    return Coverage([logged for logged in log if logged.mark in covered], missing)


def _by_size_and_time(checkpoint: Checkpoint, then: Logs, log: Sequence[Entry], now: Logs) -> Coverage:
    """The coverage of a release 1.1 file, which has only the logs' sizes and each item's newest time."""
    newest = {fields["id"]: fields.get("as_of", "") for fields in checkpoint.items}

    def accounted_for(entries: Sequence[Entry]) -> set[str]:
        return {logged.item_id for logged in entries if logged.at == newest.get(logged.item_id)}

    prefix = [
        logged
        for logged in log
        if logged.offset < (then.reviews if logged.kind == REVIEW else then.changes).size
    ]
    accounted = accounted_for(log)
    is_shorter = any(after.size < before.size for before, after in zip(then, now))
    missing = {item_id: "" for item_id in newest if is_shorter or item_id not in accounted}
    if accounted_for(prefix) == accounted:
        return Coverage(prefix, missing)
    known = (logged for logged in log if not logged.item_id or logged.item_id in newest)
    return Coverage(
        [logged for logged in known if not logged.item_id or logged.at <= newest[logged.item_id]], missing
    )


def adoptions(checkpoint: Checkpoint, log: Sequence[Entry], covered: Coverage) -> list[Entry]:
    """The entries that `log` lacks to explain what the checkpoint holds."""
    # A file that nobody touched says nothing of its own: only what the logs have lost is taken from it.
    is_untouched = checkpoint.state is not None
    if is_untouched and not covered.missing:
        return []
    explained, _ = fold(covered.entries)
    # The bash plugin changes an item as it appends a review, so the item reflects those lines too.
    known = in_order([*covered.entries, *(logged for logged in log if logged.is_from_the_original)])
    last_entry = {logged.item_id: logged for logged in known}
    last_review = {logged.item_id: logged for logged in known if logged.kind == REVIEW}
    adopted_before = {digest(logged.record["fields"]) for logged in log if logged.kind == ADOPT}

    adopted = []
    for position, fields in enumerate(checkpoint.items):
        item_id = fields["id"]
        changed = _changed_keys(explained.items.get(item_id), fields)
        if not changed or (is_untouched and item_id not in covered.missing):
            continue
        if checkpoint.logs is None and digest(fields) in adopted_before:
            continue  # a copy of the bash plugin's file from before the reviews logged here
        review = last_review.get(item_id)
        defaults: Record = {"position": position}
        if review:
            # The bash plugin's lines have only a UTC day, but a review always comes before its due date.
            day = min(review.day, days_after(max(fields["due"], "1970-01-02"), -1))
            defaults.update(last_reviewed=day, last_rating=review.record["rating"])
        stands_for = covered.missing[item_id] if is_untouched else ""
        adopted.append(_adoption(fields, changed, defaults, last_entry.get(item_id), stands_for))

    if checkpoint.logs is not None and not (is_untouched or checkpoint.damage):
        kept = {fields["id"] for fields in checkpoint.items}
        for item in explained.items.values():
            if item.id not in kept and item.status != ARCHIVED:
                adopted.append(
                    _adoption(item._replace(status=ARCHIVED).to_json(), ["status"], {}, last_entry[item.id])
                )

    logged_ids = {logged.id for logged in log}
    return [adoption for adoption in adopted if adoption.id not in logged_ids]


def _changed_keys(known: Item | None, fields: Record) -> list[str]:
    """The keys in which `fields` differs from the known item. The schedule's keys change together.

    Only these override the item, so that mending a typo cannot undo another machine's review.
    """
    before = known.to_json() if known else {}
    changed = {key for key, value in fields.items() if known and (key not in before or before[key] != value)}
    if not known or changed & _SCHEDULE:
        changed |= _SCHEDULE & fields.keys()
    return sorted(changed)


def _adoption(
    fields: Record, changed: list[str], defaults: Record, last: Entry | None, stands_for: str = ""
) -> Entry:
    """The entry that adopts an item with these fields.

    It is placed just after the last entry it reflects, so that a stale copy cannot undo a later lapse.
    Nothing in it depends on the clock, so two machines that adopt the same item write the same entry.
    It is void once the entries that it `stands_for` reach the logs after all.
    """
    record = {
        "format": FORMAT,
        "type": ADOPT,
        "item_id": fields["id"],
        "fields": fields,
        "changed": changed,
        "defaults": defaults,
        "ts": last.when if last else "",
        "day": last.day if last else "",
        "seq": last.seq + 1 if last else 0,
        **({"stands_for": stands_for} if stands_for else {}),
    }
    return entry({**record, "id": digest(record)[:32]}, ADOPT)
