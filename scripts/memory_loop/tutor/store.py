"""The tutor's folder: two logs that are the truth, and items.json, a checkpoint of them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.core import loose_json
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import accepted_text, digest
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked_state
from memory_loop.storage.summary import tutor_summary
from memory_loop.tutor import checkpoint, entries, queue, redating
from memory_loop.tutor.adoption import adoptions, coverage
from memory_loop.tutor.checkpoint import Checkpoint, Logs
from memory_loop.tutor.entries import EDIT, REVIEW, Entry
from memory_loop.tutor.fold import Review, State, fold, standing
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
        record: loose_json.Record = {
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


class ReviewHistory(NamedTuple):
    state: State
    reviews: list[Review]
    entries: list[Entry]
    unlogged: list[Entry]
    """The entries that adopt an outside change, and that the next write will log."""
    lacking: list[str]
    """The ids of the items for which items.json reflects entries that the logs do not hold."""

    def dated_ahead(self, today: str) -> list[Entry]:
        return redating.dated_ahead(standing(self.entries), today)


class TutorStore:
    """Reads and writes the tutor's folder. Reads take no lock and write nothing."""

    def __init__(self, folder: Path, warn: Warn) -> None:
        self.folder = folder
        self.items_path = folder / "items.json"
        self.reviews_path = folder / "reviews.jsonl"
        self.changes_path = folder / "changes.jsonl"
        self.paths = (self.items_path, self.reviews_path, self.changes_path)
        self._warn = warn

    @staticmethod
    def in_home(home: str, warn: Warn) -> TutorStore:
        return TutorStore(Path(home, "tutor"), warn)

    def state(self) -> State:
        saved, logs = self._checkpoint(writing=False), self._logs()
        return _current(saved, logs) or self._history(saved, logs).state

    def history(self) -> ReviewHistory:
        return self._history(self._checkpoint(writing=False), self._logs())

    def damage(self) -> str:
        """Why items.json must be rebuilt, if it must."""
        return self._damage(self._read_checkpoint(self.items_path))

    def logs_have_changed(self) -> bool:
        """Whether something else has written to the logs since this release last did."""
        saved = self._read_checkpoint(self.items_path)
        return saved.marks is not None and saved.logs != self._logs()

    def entries_only_in(self, copies: Sequence[Path]) -> dict[Path, list[Entry]]:
        """What each of a sync tool's copies of the three files holds, and this state does not."""
        logs = self._logs()
        history = self._history(self._read_checkpoint(self.items_path), logs)
        known = {entry.id: entry for entry in history.entries}
        by_copy = {}
        # The logs go first, since they may explain all that a copy of items.json holds.
        for copy in sorted(copies, key=lambda path: path.suffix != ".jsonl"):
            if copy.suffix == ".jsonl":
                theirs = self._entries(copy)
            else:
                saved, log = self._read_checkpoint(copy), list(known.values())
                # A copy of the bash plugin's file cannot say how old it is, so it only adds items.
                theirs = [
                    entry
                    for entry in adoptions(saved, log, coverage(saved, log, logs))
                    if saved.logs or entry.item_id not in history.state.items
                ]
            by_copy[copy] = [entry for entry in theirs if entry.id not in known]
            known.update((entry.id, entry) for entry in by_copy[copy])
        return by_copy

    @contextmanager
    def transaction(self, day: str, timestamp: str) -> Iterator[Transaction]:
        """A transaction under the lock, written when the block ends. It mends a clock's leap first."""
        with locked_state(self.folder):
            saved, logs = self._checkpoint(writing=True), self._logs()
            state, ahead = _current(saved, logs), []
            if state and not redating.is_a_leap(state.days, day):
                transaction = Transaction(state, [], day, timestamp)
            else:
                history = self._history(saved, logs)
                transaction = Transaction(history.state, history.unlogged, day, timestamp)
                if redating.is_a_leap(history.state.days, day):
                    ahead = redating.surely_ahead(standing(history.entries), day)
                    transaction.redate(ahead, history.entries)
            yield transaction
            self._commit(transaction.state, transaction.pending, logs)
        if ahead:
            self._warn(redating.notice(ahead))

    @contextmanager
    def revision(self, day: str, timestamp: str) -> Iterator[tuple[ReviewHistory, Transaction]]:
        """A transaction for entries that change the past, with the history. It is folded anew at the end."""
        with locked_state(self.folder):
            saved, logs = self._checkpoint(writing=True), self._logs()
            history = self._history(saved, logs)
            transaction = Transaction(history.state, history.unlogged, day, timestamp)
            yield history, transaction
            transaction.state, _ = fold([*history.entries, *transaction.pending])
            self._commit(transaction.state, transaction.pending, logs)

    def repair(self, copies: Sequence[Path] = ()) -> tuple[ReviewHistory, Path | None]:
        """Rebuild the checkpoint, with what `copies` add. Also returns where a damaged file was kept."""
        with locked_state(self.folder):
            saved, logs = self._read_checkpoint(self.items_path), self._logs()
            from_copies = [entry for new in self.entries_only_in(copies).values() for entry in new]
            history = self._history(saved, logs, from_copies)
            kept = None
            if saved.damage:
                damaged = self.items_path.read_bytes()
                kept = self.folder / f"items.json.damaged-{digest(damaged)[:8]}"
                files.replace(kept, damaged)
            self._commit(history.state, [*from_copies, *history.unlogged], logs)
            return history, kept

    def _damage(self, saved: Checkpoint) -> str:
        path = self.items_path
        if saved.damage:
            problem = tr(
                f"{path} is corrupt: {saved.damage}.", f"{path} 파일이 손상되었습니다: {saved.damage}."
            )
        elif not path.exists() and files.size_of(self.changes_path):
            problem = tr(f"{path} is missing.", f"{path} 파일이 없습니다.")
        else:
            return ""
        return problem + tr(
            " Run `memory-loop doctor --repair` to rebuild it from the logs.",
            " `memory-loop doctor --repair`를 실행하면 로그에서 다시 만듭니다.",
        )

    def _read_checkpoint(self, path: Path) -> Checkpoint:
        try:
            return checkpoint.decode(path.read_bytes(), path)
        except FileNotFoundError:
            return Checkpoint([])

    def _checkpoint(self, *, writing: bool) -> Checkpoint:
        saved = self._read_checkpoint(self.items_path)
        if writing and saved.damage:
            raise Refused(self._damage(saved))
        # A missing file holds nothing to lose, so a write simply rebuilds it.
        if not writing and (damage := self._damage(saved)):
            self._warn(damage)
        return saved

    def _logs(self) -> Logs:
        """The size and checksum of each log.

        Take them before reading the logs, so that a sync tool's write in between is noticed next time.
        """
        return Logs(journal.extent_of(self.reviews_path), journal.extent_of(self.changes_path))

    def _entries(self, log: Path) -> list[Entry]:
        if log.name.startswith(self.reviews_path.stem):
            return list(entries.reviews(journal.read(log, entries.is_review, self._warn)))
        lines = journal.read(log, entries.is_change, self._warn)
        return [entries.entry(record, record["type"], offset) for offset, record in lines]

    def _history(self, saved: Checkpoint, logs: Logs, more: Sequence[Entry] = ()) -> ReviewHistory:
        log = [*self._entries(self.reviews_path), *self._entries(self.changes_path), *more]
        covered = coverage(saved, log, logs)
        unlogged = adoptions(saved, log, covered)
        lacking = sorted({entry.item_id for entry in unlogged} & covered.missing.keys())
        return ReviewHistory(*fold(log + unlogged), log + unlogged, unlogged, lacking)

    def _commit(self, state: State, pending: list[Entry], before: Logs) -> None:
        def lines(path: Path, reviews: bool) -> bytes:
            records = (entry.record for entry in pending if (entry.kind == REVIEW) == reviews)
            return files.on_a_new_line(path, journal.encode_lines(records))

        changes, reviews = lines(self.changes_path, False), lines(self.reviews_path, True)
        after = Logs(before.reviews.plus(reviews), before.changes.plus(changes))
        # Changes go first: a review needs the adoption or the add that comes before it.
        appends: dict[files.StrPath, bytes] = {self.changes_path: changes, self.reviews_path: reviews}
        files.commit(appends, self.items_path, checkpoint.encode(state, after))
        tutor_summary(str(self.folder.parent)).put(queue.summarize(state.items.values()))


def _current(saved: Checkpoint, logs: Logs) -> State | None:
    """The checkpoint's state, or None if the file was touched or the logs have changed since."""
    return saved.state if saved.logs == logs else None
