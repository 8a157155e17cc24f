"""Takes in what items.json holds and the logs do not explain, as it stands. Pure.

The original wrote it, or a person edited it, or the logs have lost lines.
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
    if checkpoint.logs is None:
        return Coverage(list(log), {})  # the original's file stands for all of the logs beside it
    if checkpoint.marks is None:
        return _by_size_and_time(checkpoint, checkpoint.logs, log, now)
    logged = {each.mark for each in log}
    marks = {item_id: marks_in(joined) for item_id, joined in checkpoint.marks.items()}
    covered = set().union(*marks.values())
    missing = {item_id: "".join(sorted(lost)) for item_id, each in marks.items() if (lost := each - logged)}
    return Coverage([each for each in log if each.mark in covered], missing)


def _by_size_and_time(checkpoint: Checkpoint, then: Logs, log: Sequence[Entry], now: Logs) -> Coverage:
    """Release 1.1 stored only the logs' sizes, and the time of each item's newest entry."""
    newest = {fields["id"]: fields.get("as_of", "") for fields in checkpoint.items}

    def accounted_for(entries: Sequence[Entry]) -> set[str]:
        return {each.item_id for each in entries if each.at == newest.get(each.item_id)}

    prefix = [
        each for each in log if each.offset < (then.reviews if each.kind == REVIEW else then.changes).size
    ]
    found = accounted_for(log)
    is_shorter = any(after.size < before.size for before, after in zip(then, now))
    missing = {item_id: "" for item_id in newest if is_shorter or item_id not in found}
    if accounted_for(prefix) == found:
        return Coverage(prefix, missing)
    known = (each for each in log if not each.item_id or each.item_id in newest)
    return Coverage([each for each in known if not each.item_id or each.at <= newest[each.item_id]], missing)


def adoptions(checkpoint: Checkpoint, log: Sequence[Entry], covered: Coverage) -> list[Entry]:
    """The entries that `log` lacks to explain what the checkpoint holds."""
    # A file that nobody touched says nothing of its own: only what the logs have lost is taken from it.
    is_untouched = checkpoint.state is not None
    if is_untouched and not covered.missing:
        return []
    explained, _ = fold(covered.entries)
    # The original changes an item as it appends a review, so the item reflects those lines too.
    known = in_order([*covered.entries, *(each for each in log if each.is_from_the_original)])
    last_entry = {each.item_id: each for each in known}
    last_review = {each.item_id: each for each in known if each.kind == REVIEW}
    adopted_before = {digest(each.record["fields"]) for each in log if each.kind == ADOPT}

    found = []
    for position, fields in enumerate(checkpoint.items):
        item_id = fields["id"]
        changed = _changed_keys(explained.items.get(item_id), fields)
        if not changed or (is_untouched and item_id not in covered.missing):
            continue
        if checkpoint.logs is None and digest(fields) in adopted_before:
            continue  # a copy of the original's file from before the reviews logged here
        review = last_review.get(item_id)
        defaults: Record = {"position": position}
        if review:
            # The original's lines have only a UTC day, but a review always comes before its due date.
            day = min(review.day, days_after(max(fields["due"], "1970-01-02"), -1))
            defaults.update(last_reviewed=day, last_rating=review.record["rating"])
        stands_for = covered.missing[item_id] if is_untouched else ""
        found.append(_adoption(fields, changed, defaults, last_entry.get(item_id), stands_for))

    if checkpoint.logs is not None and not (is_untouched or checkpoint.damage):
        kept = {fields["id"] for fields in checkpoint.items}
        for item in explained.items.values():
            if item.id not in kept and item.status != ARCHIVED:
                found.append(
                    _adoption(item._replace(status=ARCHIVED).to_json(), ["status"], {}, last_entry[item.id])
                )

    logged = {each.id for each in log}
    return [each for each in found if each.id not in logged]


def _changed_keys(known: Item | None, fields: Record) -> list[str]:
    """Only these override the item, so that mending a typo cannot undo another machine's review."""
    before = known.to_json() if known else {}
    changed = {key for key, value in fields.items() if known and (key not in before or before[key] != value)}
    if not known or changed & _SCHEDULE:
        changed |= _SCHEDULE & fields.keys()
    return sorted(changed)


def _adoption(
    fields: Record, changed: list[str], defaults: Record, last: Entry | None, stands_for: str = ""
) -> Entry:
    """Placed just after the last entry it reflects, so that a stale copy cannot undo a later lapse.

    Nothing in it depends on the clock, so two machines that adopt the same item write the same entry.
    It lapses when the entries that it `stands_for` reach the logs after all.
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
