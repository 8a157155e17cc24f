"""Turns what a command does into log entries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any

from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.storage import journal
from memory_loop.text import accepted_text
from memory_loop.tutor import entries
from memory_loop.tutor.entries import EDIT, REVIEW, Entry
from memory_loop.tutor.fold import State, fold, standing
from memory_loop.tutor.item import Item
from memory_loop.tutor.redating import Stamp, new_dates


class Transaction:
    """Entries that are written together, and the state as it will be after them."""

    def __init__(self, state: State, pending: Iterable[Entry], day: str, timestamp: str) -> None:
        self.state = state
        self.pending = list(pending)
        self.day = day
        self._timestamp = timestamp

    def item(self, item_id: str) -> Item:
        item = self.state.items.get(item_id) or self.state.items.get(accepted_text(item_id, "the id"))
        if item is None:
            raise Refused(
                tr(
                    f"no item has the id {item_id!r}. See `memory-loop tutor list`.",
                    f"id가 {item_id!r}인 항목이 없습니다. `memory-loop tutor list`로 확인하세요.",
                )
            )
        return item

    def log(self, kind: str, **fields: Any) -> None:
        item = self.state.items.get(fields.get("item_id", ""))
        if item and item.as_of > self._timestamp:
            fields.update(after=item.as_of, saw=self.state.marks[item.id])
        self._append(kind, **fields)

    def redate(self, ahead: Sequence[Entry], log: Sequence[Entry]) -> None:
        """Give new dates to the entries `ahead`, and fold the state anew from all of `log`."""
        for entry, stamp in new_dates(ahead, standing(log), Stamp(self._timestamp, self.day)):
            self._append(EDIT, item_id=entry.item_id, fields={}, redates=entry.id, **stamp._asdict())
        self.state, _ = fold([*log, *self.pending])

    def _append(self, kind: str, **fields: Any) -> None:
        record: journal.Record = {
            "format": journal.FORMAT,
            "id": os.urandom(16).hex(),
            "seq": self.state.seq + 1,
            "ts": self._timestamp,
            "day": self.day,
            **({"follows": self.state.last_reviews} if kind == REVIEW else {"type": kind}),
            **fields,
        }
        entry = entries.entry(record, kind)
        self.pending.append(entry)
        self.state.apply(entry)
