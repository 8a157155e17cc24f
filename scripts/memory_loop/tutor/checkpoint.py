"""The bytes of items.json: the state, and how much of each log it covers. Pure."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.storage import journal
from memory_loop.storage.journal import Record
from memory_loop.text import digest
from memory_loop.tutor.entries import REVIEW, Entry
from memory_loop.tutor.fold import State
from memory_loop.tutor.item import Item, problem_with


class LogSizes(NamedTuple):
    reviews: int
    changes: int


class Checkpoint(NamedTuple):
    items: list[Record]
    log_sizes: LogSizes | None = None
    """None in the original's file, which stands for all of the logs beside it."""
    state: State | None = None
    """Given only when the digest shows that nothing else has touched the file."""
    damage: str = ""

    def covers(self, entry: Entry) -> bool:
        if self.log_sizes is None:
            return True
        return entry.offset < (self.log_sizes.reviews if entry.kind == REVIEW else self.log_sizes.changes)


def encode(state: State, log_sizes: LogSizes) -> bytes:
    """An item to a line: easy to edit, and much faster to write than indented JSON."""
    header = {"log_sizes": log_sizes._asdict(), "seq": state.seq, "vetoes": state.vetoes}
    items = b",\n".join(journal.encode(item.to_json()) for item in state.listed())
    body = b'"checkpoint": %b,\n"items": [\n%b\n]}\n' % (journal.encode(header), items)
    return _first_line(body) + b"\n" + body


def decode(data: bytes, path: Path) -> Checkpoint:
    """Of a damaged file, the items that are still whole."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        return Checkpoint([], damage=f"it is not valid JSON ({error})")
    if isinstance(document, dict):
        journal.require_known_format(document, path)
    if not isinstance(document, dict) or not isinstance(document.get("items"), list):
        return Checkpoint([], damage='it has no "items" list')

    header = document.get("checkpoint")
    first_line, _, body = data.partition(b"\n")
    if header and first_line == _first_line(body):
        state = State(map(Item.from_json, document["items"]), header["vetoes"], header["seq"])
        return Checkpoint(document["items"], _log_sizes(header), state)

    whole: dict[str, Record] = {}
    damage = ""
    for index, stored in enumerate(document["items"]):
        fields = {"source_ref": stored.get("source"), **stored} if isinstance(stored, dict) else stored
        problem = problem_with(fields) or ("repeats an id" if fields["id"] in whole else "")
        if problem:
            damage = damage or f"items[{index}] {problem}"
        else:
            whole[fields["id"]] = fields
    return Checkpoint(list(whole.values()), _log_sizes(header), damage=damage)


def _first_line(body: bytes) -> bytes:
    return f'{{"format": {journal.FORMAT}, "digest": "{digest(body)}",'.encode()


def _log_sizes(header: Any) -> LogSizes | None:
    try:
        return LogSizes(*(int(header["log_sizes"][name]) for name in LogSizes._fields))
    except (LookupError, TypeError, ValueError):
        return None
