"""The bytes of items.json: the state, and which log entries it reflects. Pure."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.core.language import tr
from memory_loop.core.loose_json import Record
from memory_loop.core.text import digest
from memory_loop.storage import journal
from memory_loop.storage.journal import Extent
from memory_loop.tutor.fold import State
from memory_loop.tutor.item import Item, problem_with
from memory_loop.tutor.redating import DAYS_KEPT


class Logs(NamedTuple):
    reviews: Extent
    changes: Extent


class Checkpoint(NamedTuple):
    items: list[Record]
    logs: Logs | None = None
    """The logs' extents when the file was written. None in the bash plugin's file."""
    marks: dict[str, str] | None = None
    """`State.marks`, which release 1.1 did not store."""
    state: State | None = None
    """Given only when the digest shows that nothing else has touched the file."""
    damage: str = ""


def encode(state: State, logs: Logs) -> bytes:
    """The file's bytes, an item to a line: easy to edit, and much faster to write than indented JSON."""
    header = {
        "log_sizes": {name: log.size for name, log in logs._asdict().items()},
        "log_checksums": {name: log.checksum for name, log in logs._asdict().items()},
        "seq": state.seq,
        "vetoes": state.vetoes,
        "vetoed_under": state.vetoed_under,
        "last_reviews": state.last_reviews,
        "days": sorted(state.days)[-DAYS_KEPT:],
        "marks": state.marks,
    }
    items = b",\n".join(journal.encode(item.to_json()) for item in state.listed())
    body = b'"checkpoint": %b,\n"items": [\n%b\n]}\n' % (journal.encode(header), items)
    return _first_line(body) + b"\n" + body


def decode(data: bytes, path: Path) -> Checkpoint:
    """Parse items.json. A damaged file gives the items that are still whole, and says what is wrong."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        return Checkpoint(
            [], damage=tr(f"it is not valid JSON ({error})", f"올바른 JSON이 아닙니다({error})")
        )
    if isinstance(document, dict):
        journal.require_known_format(document, path)
    if not isinstance(document, dict) or not isinstance(document.get("items"), list):
        return Checkpoint([], damage=tr('it has no "items" list', '"items" 목록이 없습니다'))

    header = document.get("checkpoint")
    # Git may have changed the line ends, which is nobody's edit.
    first_line, _, body = data.replace(b"\r\n", b"\n").partition(b"\n")
    if header and first_line == _first_line(body):
        return Checkpoint(
            document["items"], _logs(header), header.get("marks"), _state(document["items"], header)
        )

    whole: dict[str, Record] = {}
    damage = ""
    for index, stored in enumerate(document["items"]):
        fields = {"source_ref": stored.get("source"), **stored} if isinstance(stored, dict) else stored
        problem = problem_with(fields) or (
            tr("repeats an id", "id가 중복됩니다") if fields["id"] in whole else ""
        )
        if problem:
            damage = damage or f"items[{index}] {problem}"
        else:
            whole[fields["id"]] = fields
    return Checkpoint(list(whole.values()), _logs(header), _marks(header), damage=damage)


def _first_line(body: bytes) -> bytes:
    return f'{{"format": {journal.FORMAT}, "digest": "{digest(body)}",'.encode()


def _state(items: list[Record], header: Record) -> State:
    state = State(map(Item.from_json, items))
    state.vetoes, state.seq = header["vetoes"], header["seq"]
    state.vetoed_under, state.marks = header.get("vetoed_under", {}), dict(header.get("marks", {}))
    state.last_reviews, state.days = header.get("last_reviews", []), set(header.get("days", ()))
    return state


def _logs(header: Any) -> Logs | None:
    try:
        sizes, checksums = header["log_sizes"], header.get("log_checksums", {})
        return Logs(*(Extent(int(sizes[name]), checksums.get(name, -1)) for name in Logs._fields))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return None


def _marks(header: Any) -> dict[str, str] | None:
    marks = header.get("marks") if isinstance(header, dict) else None
    return (
        marks
        if isinstance(marks, dict) and all(isinstance(joined, str) for joined in marks.values())
        else None
    )
