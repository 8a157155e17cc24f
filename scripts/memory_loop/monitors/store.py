"""The monitors that a person has added: one journal for all projects, and what it folds to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memory_loop.core import clock, loose_json
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.loose_json import Record
from memory_loop.core.repository import project_of
from memory_loop.core.text import accepted_text, digest
from memory_loop.review.decisions import DraftStore, Status
from memory_loop.rules.identity.links import Link
from memory_loop.storage import journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked_state
from memory_loop.storage.shapes import all_of, by_type

ADDED = "added"
_NAMES = ("id", "lesson")


_CONDITION = all_of({str: (str, [str])}, lambda condition: len(condition) == 1)
# Only its shape: the schema was applied when it was added, and is slow to load.
_SPEC = all_of(
    {"id?": str, "lesson?": str, "when": dict},
    lambda spec: all(_CONDITION(value) for key, value in spec.items() if key not in _NAMES),
)
_ADDED = {"spec": _SPEC, "wordings": [{"ref": str, "text": str, "under": [str]}], "user_level": bool}
_is_record = all_of(
    {"monitor_id": str, "project": str, "ts": str},
    by_type({ADDED: _ADDED, **{status.value: dict for status in Status}}),
)


class StoredMonitor(NamedTuple):
    id: str
    project: Path
    spec: Mapping[str, object]
    """The monitor as its file gave it."""
    link: Link | None = None
    is_user_level: bool = False
    """Whether its rule holds in every project, so that it serves them all."""
    status: Status = Status.PENDING
    former: tuple[Link, ...] = ()
    """The rule's earlier wordings that the monitor was linked to, oldest first."""
    reworded_at: str = ""
    """When it was linked to today's wording, if it had another before."""

    @property
    def key(self) -> tuple[Path, str]:
        return self.project, self.id

    @property
    def name(self) -> str:
        return self.id

    @property
    def conditions(self) -> dict[str, object]:
        return {key: value for key, value in self.spec.items() if key not in _NAMES}

    @property
    def version(self) -> str:
        """A digest of all that could change a count, so that old counts are not taken for this monitor's."""
        first_ref = [link.ref for link in self.links[:1]]
        return digest([self.id, str(self.project), self.conditions, first_ref])[:16]

    @property
    def links(self) -> tuple[Link, ...]:
        return (*self.former, self.link) if self.link else ()

    def linked_to(self, link: Link) -> StoredMonitor:
        """The same monitor, for a new wording of the same rule."""
        return self if link == self.link else self._replace(link=link, former=self.links)

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "status": self.status.value,
            "project": str(self.project),
            "lesson": self.link.ref if self.link else None,
            "user_level": self.is_user_level,
        }

    def definition(self) -> Record:
        """The fields of the record that adds it."""
        wordings = [{"ref": link.ref, "text": link.text, "under": link.under or ()} for link in self.links]
        return {"spec": self.spec, "wordings": wordings, "user_level": self.is_user_level}


def fold(records: Iterable[Record]) -> list[StoredMonitor]:
    """The monitors of every project, as the journal's records leave them."""
    monitors: dict[tuple[str, str], StoredMonitor] = {}
    for record in records:
        key = (record["project"], record["monitor_id"])
        if record["type"] == ADDED:
            monitor = StoredMonitor(key[1], Path(key[0]), record["spec"], None, record["user_level"])
            for wording in record["wordings"]:
                monitor = monitor.linked_to(Link(wording["ref"], wording["text"], tuple(wording["under"])))
            monitors[key] = _dated(monitor, monitors.get(key), record["ts"])
        elif key in monitors:
            monitors[key] = monitors[key]._replace(status=Status(record["type"]))
    return list(monitors.values())


def _dated(monitor: StoredMonitor, earlier: StoredMonitor | None, now: str) -> StoredMonitor:
    """The monitor with its `reworded_at` set. A rule that only moved to another file was not reworded."""
    if not (monitor.former and monitor.link and earlier and earlier.link):
        return monitor
    is_same = (earlier.link.text, earlier.link.under) == (monitor.link.text, monitor.link.under)
    return monitor._replace(reworded_at=earlier.reworded_at if is_same else now)


class MonitorStore(DraftStore[StoredMonitor]):
    def __init__(self, home: str, warn: Warn) -> None:
        self.warn, self._warn_once = warn, cache(warn)
        self._folder = Path(home, "monitors")
        self._journal = self._folder / "journal.jsonl"

    def everywhere(self) -> list[StoredMonitor]:
        return fold(record for _, record in journal.read(self._journal, _is_record, self._warn_once))

    def serving(self, here: Path) -> list[StoredMonitor]:
        return list(self.by_id(here).values())

    def by_id(self, here: Path) -> dict[str, StoredMonitor]:
        """The monitors that serve the project around `here`. Its own hide user-level ones of the same id."""
        project = project_of(here)
        in_reach = [
            monitor for monitor in self.everywhere() if monitor.project == project or monitor.is_user_level
        ]
        in_reach.sort(key=lambda monitor: (monitor.id, monitor.project == project))
        return {monitor.id: monitor for monitor in in_reach}

    def named(self, names: Sequence[str], here: Path) -> list[StoredMonitor]:
        monitors = self.by_id(here)
        wanted = dict.fromkeys(accepted_text(name, "the id") for name in names)
        if missing := ", ".join(repr(name) for name in wanted if name not in monitors):
            raise Refused(
                tr(
                    f"no monitor of this project has the id {missing}. See `memory-loop monitor list`.",
                    f"이 프로젝트에 {missing} 모니터가 없습니다. `memory-loop monitor list`를 보세요.",
                )
            )
        return [monitors[name] for name in wanted]

    def changing(self) -> AbstractContextManager[None]:
        return locked_state(self._folder)

    def log_added(self, monitors: Iterable[StoredMonitor]) -> None:
        journal.append(
            self._journal, ({**_stamp(ADDED, monitor), **monitor.definition()} for monitor in monitors)
        )

    def log_status(self, drafts: Iterable[StoredMonitor], status: Status) -> None:
        journal.append(self._journal, (_stamp(status.value, monitor) for monitor in drafts))


def accepted_specs(home: str, project: Path, warn: Warn) -> dict[str, Mapping[str, object]]:
    """The specs of this project's accepted monitors, by id: what `obeys: ID` may name."""
    return {monitor.id: monitor.spec for monitor in MonitorStore(home, warn).having(Status.ACCEPTED, project)}


def _stamp(kind: str, monitor: StoredMonitor) -> loose_json.Record:
    return {
        "format": journal.FORMAT,
        "type": kind,
        "monitor_id": monitor.id,
        "project": str(monitor.project),
        "ts": clock.timestamp(),
    }
