"""The tutor's folder: two logs that are the truth, and items.json, a checkpoint of them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.errors import Refused
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked_state
from memory_loop.storage.summary import tutor_summary
from memory_loop.text import accepted_text, digest
from memory_loop.tutor import checkpoint, entries, queue
from memory_loop.tutor.adoption import adoptions
from memory_loop.tutor.checkpoint import Checkpoint, LogSizes
from memory_loop.tutor.entries import REVIEW, Entry
from memory_loop.tutor.fold import Review, State, fold
from memory_loop.tutor.item import Item

_REPAIR = "Run `memory-loop doctor --repair` to rebuild it from the logs."


class History(NamedTuple):
    state: State
    reviews: list[Review]
    entries: list[Entry]
    unlogged: list[Entry]
    """Those of the entries that adopt an outside change, and that the next write will log."""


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
            raise Refused(f"no item has the id {item_id!r}. See `memory-loop tutor list`.")
        return item

    def log(self, kind: str, **fields: Any) -> None:
        record = {
            "format": journal.FORMAT,
            "id": os.urandom(16).hex(),
            "seq": self.state.seq + 1,
            "ts": self._timestamp,
            "day": self.day,
            **({} if kind == REVIEW else {"type": kind}),
            **fields,
        }
        item = self.state.items.get(fields.get("item_id", ""))
        if item and item.as_of > self._timestamp:
            record["after"] = item.as_of
        entry = entries.entry(record, kind)
        self.pending.append(entry)
        self.state.apply(entry)


class Store:
    """Reads take no lock and write nothing."""

    def __init__(self, folder: Path, warn: Warn) -> None:
        self.folder = folder
        self.items_path = folder / "items.json"
        self.reviews_path = folder / "reviews.jsonl"
        self.changes_path = folder / "changes.jsonl"
        self._warn = warn

    @staticmethod
    def in_home(home: str, warn: Warn) -> Store:
        return Store(Path(home, "tutor"), warn)

    def state(self) -> State:
        saved = self._checkpoint(writing=False)
        return self._current(saved) or self._history(saved).state

    def history(self) -> History:
        return self._history(self._checkpoint(writing=False))

    def damage(self) -> str:
        """What `repair` would mend, if anything."""
        return self._damage(self._read_checkpoint())

    @contextmanager
    def transaction(self, day: str, timestamp: str) -> Iterator[Transaction]:
        with locked_state(self.folder):
            saved = self._checkpoint(writing=True)
            if state := self._current(saved):
                transaction = Transaction(state, [], day, timestamp)
            else:
                history = self._history(saved)
                transaction = Transaction(history.state, history.unlogged, day, timestamp)
            yield transaction
            self._commit(transaction.state, transaction.pending)

    @contextmanager
    def revision(self, day: str, timestamp: str) -> Iterator[tuple[History, Transaction]]:
        """For entries that change the past. The transaction's state is folded anew at the end."""
        with locked_state(self.folder):
            history = self._history(self._checkpoint(writing=True))
            transaction = Transaction(history.state, history.unlogged, day, timestamp)
            yield history, transaction
            transaction.state, _ = fold([*history.entries, *transaction.pending])
            self._commit(transaction.state, transaction.pending)

    def repair(self) -> tuple[History, Path | None]:
        """Rebuild the checkpoint. Returns what the logs held, and where the damaged file was kept."""
        with locked_state(self.folder):
            saved = self._read_checkpoint()
            history = self._history(saved)
            kept = None
            if saved.damage:
                damaged = self.items_path.read_bytes()
                kept = self.folder / f"items.json.damaged-{digest(damaged)[:8]}"
                files.replace(kept, damaged)
            self._commit(history.state, history.unlogged)
            return history, kept

    def _damage(self, saved: Checkpoint) -> str:
        if saved.damage:
            return f"{self.items_path} is corrupt: {saved.damage}. {_REPAIR}"
        if not self.items_path.exists() and files.size_of(self.changes_path):
            return f"{self.items_path} is missing. {_REPAIR}"
        return ""

    def _read_checkpoint(self) -> Checkpoint:
        try:
            return checkpoint.decode(self.items_path.read_bytes(), self.items_path)
        except FileNotFoundError:
            return Checkpoint([])

    def _checkpoint(self, *, writing: bool) -> Checkpoint:
        saved = self._read_checkpoint()
        if writing and saved.damage:
            raise Refused(self._damage(saved))
        # A missing file holds nothing to lose, so a write simply rebuilds it.
        if not writing and (damage := self._damage(saved)):
            self._warn(damage)
        return saved

    def _log_sizes(self) -> LogSizes:
        return LogSizes(files.size_of(self.reviews_path), files.size_of(self.changes_path))

    def _current(self, saved: Checkpoint) -> State | None:
        return saved.state if saved.log_sizes == self._log_sizes() else None

    def _history(self, saved: Checkpoint) -> History:
        log = list(entries.reviews(journal.read(self.reviews_path, entries.is_review, self._warn)))
        for offset, record in journal.read(self.changes_path, entries.is_change, self._warn):
            log.append(entries.entry(record, record["type"], offset))
        unlogged = adoptions(saved, log)
        return History(*fold(log + unlogged), log + unlogged, unlogged)

    def _commit(self, state: State, pending: list[Entry]) -> None:
        def lines(path: Path, reviews: bool) -> bytes:
            records = (entry.record for entry in pending if (entry.kind == REVIEW) == reviews)
            return files.on_a_new_line(path, journal.encode_lines(records))

        changes, reviews = lines(self.changes_path, False), lines(self.reviews_path, True)
        before = self._log_sizes()
        after = LogSizes(before.reviews + len(reviews), before.changes + len(changes))
        # Changes go first: a review needs the adoption or the add that comes before it.
        appends: dict[files.StrPath, bytes] = {self.changes_path: changes, self.reviews_path: reviews}
        files.commit(appends, self.items_path, checkpoint.encode(state, after))
        tutor_summary(str(self.folder.parent)).put(queue.summarize(state.items.values()))
