"""Replay's folder: a journal that is the truth, the event log drawn from it, and lesson snapshots."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from memory_loop import clock
from memory_loop.errors import Refused
from memory_loop.replay.correction import RAN, Correction, fold, is_record, summarize
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Record, Warn
from memory_loop.storage.locks import STATE_LOCK, locked, locked_state
from memory_loop.storage.summary import replay_summary
from memory_loop.text import accepted_text, digest

Snapshot = Mapping[str, str]
"""The text of each lesson file, by its portable name."""


class Store:
    def __init__(self, home: str, warn: Warn) -> None:
        self.home = home
        self.warn = warn
        self.folder = Path(home, "replay")
        self._journal = self.folder / "journal.jsonl"
        self._events = self.folder / "events.jsonl"

    def corrections(self) -> dict[str, Correction]:
        return fold(record for _, record in journal.read(self._journal, is_record, self.warn))

    def correction(self, correction_id: str) -> Correction:
        found = self.corrections().get(accepted_text(correction_id, "the id"))
        if found is None:
            raise Refused(f"no correction has the id {correction_id!r}. See `memory-loop correction list`.")
        return found

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold this from reading a correction until logging what was decided about it."""
        with locked_state(self.folder):
            yield
            replay_summary(self.home).put(summarize(self.corrections().values()))

    def log(self, kind: str, correction_id: str, **fields: Any) -> Record:
        stamp = {
            "format": journal.FORMAT,
            "type": kind,
            "correction_id": correction_id,
            "ts": clock.timestamp(),
        }
        record = {**stamp, **fields}
        journal.append(self._journal, [record])
        return record

    def log_run(self, correction_id: str, **fields: Any) -> Record:
        with locked(self.folder / STATE_LOCK):
            return self.log(RAN, correction_id, **fields)

    def running(self) -> AbstractContextManager[None]:
        """Held for a whole run, so that two runs cannot settle one checkpoint."""
        return locked(self.folder / ".run.lock")

    def publish(self, run: Record) -> None:
        # Not synced: `publish_missing` restores whatever a crash takes.
        journal.append(self._events, run["events"], sync=False)

    def publish_missing(self) -> dict[str, Correction]:
        """Add the events of runs that were cut short, and return the corrections as they stand."""
        with locked_state(self.folder):
            corrections = self.corrections()
            replay_summary(self.home).put(summarize(corrections.values()))
        runs = [record for each in corrections.values() for record in each.history if record["type"] == RAN]
        published = Counter(files.read_or_empty(self._events).splitlines())
        missing = []
        for run in sorted(runs, key=lambda run: (run["batch"], run["correction_id"])):
            for event in run["events"]:
                line = journal.encode(event)
                published[line] -= 1
                if published[line] < 0:
                    missing.append(event)
        if missing:
            journal.append(self._events, missing)
        return corrections

    def save_snapshot(self, snapshot: Snapshot) -> str:
        data = json.dumps({"format": journal.FORMAT, "files": snapshot}).encode()
        name = digest(data)
        path = self._snapshot_path(name)
        if not path.exists():
            files.make_private_folder(path.parent)
            files.replace(path, data)
        return name

    def snapshot(self, name: str) -> Snapshot:
        path = self._snapshot_path(name)
        data = files.read_or_empty(path)
        if digest(data) != name:
            raise Refused(f"{path} is missing or damaged. A passing `replay run --all` makes a new baseline.")
        return dict(json.loads(data)["files"])

    def _snapshot_path(self, name: str) -> Path:
        return self.folder / "snapshots" / f"{name}.json"
