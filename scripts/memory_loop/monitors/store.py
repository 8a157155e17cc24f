"""The monitors' folder: one journal for all projects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from memory_loop import clock
from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.monitors.stored import ADDED, Status, StoredMonitor, fold, is_record, serving
from memory_loop.repository import project_of
from memory_loop.storage import journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked_state
from memory_loop.text import accepted_text


class Store:
    def __init__(self, home: str, warn: Warn) -> None:
        self.warn = warn
        self._folder = Path(home, "monitors")
        self._journal = self._folder / "journal.jsonl"

    def monitors(self, folder: Path) -> dict[str, StoredMonitor]:
        """Those that serve the project around `folder`, by id."""
        records = (record for _, record in journal.read(self._journal, is_record, self.warn))
        return serving(fold(records), project_of(folder))

    def having(self, status: Status, folder: Path) -> list[StoredMonitor]:
        return [each for each in self.monitors(folder).values() if each.status is status]

    def named(self, folder: Path, ids: Sequence[str]) -> list[StoredMonitor]:
        monitors = self.monitors(folder)
        wanted = dict.fromkeys(accepted_text(each, "the id") for each in ids)
        if missing := ", ".join(repr(each) for each in wanted if each not in monitors):
            raise Refused(
                tr(
                    f"no monitor of this project has the id {missing}. See `memory-loop monitor list`.",
                    f"이 프로젝트에 {missing} 모니터가 없습니다. `memory-loop monitor list`를 보세요.",
                )
            )
        return [monitors[each] for each in wanted]

    def changing(self) -> AbstractContextManager[None]:
        """Hold this from reading a monitor until logging what was decided about it."""
        return locked_state(self._folder)

    def log_added(self, monitors: Iterable[StoredMonitor]) -> None:
        journal.append(self._journal, ({**_stamp(ADDED, each), **each.definition()} for each in monitors))

    def log_status(self, monitors: Iterable[StoredMonitor], status: Status) -> None:
        journal.append(self._journal, (_stamp(status.value, each) for each in monitors))


def accepted_specs(home: str, project: Path, warn: Warn) -> dict[str, Mapping[str, object]]:
    """What `obeys: ID` may name in this project."""
    return {each.id: each.spec for each in Store(home, warn).having(Status.ACCEPTED, project)}


def _stamp(kind: str, monitor: StoredMonitor) -> journal.Record:
    return {
        "format": journal.FORMAT,
        "type": kind,
        "monitor_id": monitor.id,
        "project": str(monitor.project),
        "ts": clock.timestamp(),
    }
