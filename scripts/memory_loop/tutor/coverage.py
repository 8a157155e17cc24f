"""Which log entries a checkpoint reflects, whatever has happened to the logs since. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.tutor.checkpoint import Checkpoint, Logs
from memory_loop.tutor.entries import REVIEW, Entry, marks_in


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
