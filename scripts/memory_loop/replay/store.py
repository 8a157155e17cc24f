"""Replay's folder: a journal that is the truth, the event log drawn from it, and what its lines name."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.claude_code.conversation import Conversation
from memory_loop.core import clock
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.loose_json import Record
from memory_loop.core.text import accepted_text, digest
from memory_loop.replay.correction import Correction, fold, key_of, summarize
from memory_loop.replay.records import FORMAT, RAN, ReplayRun, is_record
from memory_loop.review.decisions import DraftStore, Status
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import STATE_LOCK, locked, locked_state
from memory_loop.storage.summary import Summary, replay_summary


class Snapshot(NamedTuple):
    texts: Mapping[str, str]
    """The text of each rule file, by its portable name."""
    has_every_file: bool = True
    """False for format 1, which kept only the tracked files, and so says nothing of the others."""


class ReplayStore(DraftStore[Correction]):
    def __init__(self, home: str, warn: Warn) -> None:
        self.home = home
        self.warn = warn
        self.folder = Path(home, "replay")
        self._journal = self.folder / "journal.jsonl"
        self._events = self.folder / "events.jsonl"
        self._folded = Summary(home, "replay-corrections", (str(self._journal),))
        self._published = Summary(home, "replay-published", (str(self._journal), str(self._events)))
        self._warned: set[str] = set()

    def everywhere(self) -> list[Correction]:
        """The corrections of every project. The fold is cached, so the time does not grow with the runs."""
        cached = self._folded.get(lambda: self._cacheable(fold(self._records())))
        with suppress(LookupError, TypeError):
            # A damaged line is to be named each time, in the reader's language.
            if not cached or not cached["is_damaged"]:
                return [Correction.from_cache(fields) for fields in cached.get("corrections", ())]
        return fold(self._records())

    def serving(self, here: Path) -> list[Correction]:
        return [correction for correction in self.everywhere() if correction.belongs_to(here)]

    def named(self, names: Sequence[str], here: Path) -> list[Correction]:
        """The corrections with these names. An id that projects share means that of the one around `here`."""
        corrections = self.everywhere()
        matches = (_named(corrections, accepted_text(name, "the id"), here) for name in names)
        return list({correction.key: correction for correction in matches}.values())

    def history_of(self, correction: Correction) -> list[Record]:
        return [record for record in self._records() if key_of(record) == correction.key]

    @contextmanager
    def changing(self) -> Iterator[None]:
        with locked_state(self.folder):
            yield
            self._refresh(self._records())

    def log(self, kind: str, correction: Correction, **fields: Any) -> Record:
        stamp = {"format": FORMAT, "type": kind, "correction_id": correction.id, "ts": clock.timestamp()}
        record = {**fields, **stamp, **({} if correction.key == correction.id else {"key": correction.key})}
        journal.append(self._journal, [record])
        return record

    def log_status(self, drafts: Iterable[Correction], status: Status) -> None:
        for correction in drafts:
            self.log(status, correction)

    def log_run(self, correction: Correction, run: ReplayRun) -> None:
        with locked(self.folder / STATE_LOCK):
            self.log(RAN, correction, **run.to_json())

    def running(self) -> AbstractContextManager[None]:
        """The lock to hold for a whole run, so that two runs cannot settle one checkpoint."""
        return locked(self.folder / ".run.lock")

    def publish(self, run: ReplayRun) -> None:
        # Not synced: `publish_missing` restores whatever a crash takes.
        journal.append(self._events, run.events, sync=False)

    def publish_missing(self) -> None:
        """Add the events of runs that were cut short. Neither log is read unless one has changed since."""
        self._published.get(self._compare_logs)

    def _compare_logs(self) -> dict[str, int]:
        with locked_state(self.folder):
            records = self._records()
            self._refresh(records)
        runs = [record for record in records if record["type"] == RAN]
        published = Counter(files.read_or_empty(self._events).splitlines())
        missing = []
        for run in sorted(runs, key=lambda run: (run["batch"], run["correction_id"], key_of(run))):
            for event in run["events"]:
                line = journal.encode(event)
                published[line] -= 1
                if published[line] < 0:
                    missing.append(event)
        if missing:
            journal.append(self._events, missing)
        return {"restored": len(missing)}

    def save_snapshot(self, texts: Mapping[str, str]) -> str:
        return self._save("snapshots", json.dumps({"format": FORMAT, "files": texts}).encode())

    def snapshot(self, name: str) -> Snapshot:
        remedy = tr(
            "A passing `replay run --all` makes a new baseline.",
            "`replay run --all`이 통과하면 기준이 새로 생깁니다.",
        )
        stored = json.loads(self._load("snapshots", name, remedy))
        return Snapshot(stored["files"], stored["format"] > 1)

    def save_history(self, history: Conversation) -> str:
        return self._save("histories", history.encode())

    def history(self, name: str) -> Conversation:
        remedy = tr("Add the correction again, or retire it.", "교정을 다시 추가하거나 폐기(retire)하세요.")
        return Conversation.from_json(json.loads(self._load("histories", name, remedy)))

    def _records(self) -> list[Record]:
        return [record for _, record in journal.read(self._journal, is_record, self._warn_once, FORMAT)]

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.warn(message)

    def _refresh(self, records: Sequence[Record]) -> list[Correction]:
        corrections = fold(records)
        replay_summary(self.home).put(summarize(corrections))
        self._folded.put(self._cacheable(corrections))
        return corrections

    def _cacheable(self, corrections: Sequence[Correction]) -> dict[str, Any]:
        return {
            "corrections": [correction.to_cache() for correction in corrections],
            "is_damaged": bool(self._warned),
        }

    def _save(self, kind: str, data: bytes) -> str:
        """Store data under its digest, and return that name. Equal data is stored once, and damage shows."""
        name = digest(data)
        path = self.folder / kind / f"{name}.json"
        if files.read_or_empty(path) != data:
            files.make_private_folder(path.parent)
            files.replace(path, data)
        return name

    def _load(self, kind: str, name: str, remedy: str) -> bytes:
        path = self.folder / kind / f"{name}.json"
        data = files.read_or_empty(path) if name.isalnum() else b""
        if digest(data) != name:
            raise Refused(
                tr(
                    f"{path} is missing or damaged. {remedy}",
                    f"{path} 파일이 없거나 손상되었습니다. {remedy}",
                )
            )
        return data


def _named(corrections: Sequence[Correction], name: str, here: Path) -> Correction:
    matches = [
        correction
        for correction in corrections
        if name == correction.id or ("@" in name and name == correction.full_name)
    ]
    if not matches:
        raise Refused(
            tr(
                f"no correction has the id {name!r}. See `memory-loop correction list`.",
                f"id가 {name!r}인 교정이 없습니다. `memory-loop correction list`를 보세요.",
            )
        )
    local = matches if len(matches) == 1 else [match for match in matches if match.belongs_to(here)]
    if not local:
        choices = ", ".join(f"{match.full_name} ({match.project})" for match in matches)
        raise Refused(
            tr(
                f"several projects have {name!r}. Run this in one of them, or name one of: {choices}.",
                f"{name!r} 교정이 여러 프로젝트에 있습니다. 해당 프로젝트에서 실행하거나 하나를 고르세요: "
                f"{choices}.",
            )
        )
    return max(local, key=lambda match: len(match.project.parts))
