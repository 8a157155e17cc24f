"""Monitors, as folded from their journal. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from memory_loop.language import Words
from memory_loop.lessons.links import Link
from memory_loop.storage.journal import Record, has_fields
from memory_loop.text import digest

ADDED = "added"
_NAMES = ("id", "lesson")


class Status(str, Enum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    RETIRED = "retired"

    @property
    def label(self) -> str:
        korean = {"pending": "대기 중", "accepted": "승인됨", "rejected": "거부됨", "retired": "폐기됨"}
        return str(Words(self.value, korean[self.value]))


class StoredMonitor(NamedTuple):
    id: str
    project: Path
    spec: Mapping[str, object]
    """As its file gave it."""
    link: Link | None = None
    is_user_level: bool = False
    """Its rule holds in every project, so it serves them all."""
    status: Status = Status.PENDING
    former: tuple[Link, ...] = ()
    """The rule's earlier wordings that the monitor was linked to, oldest first."""
    reworded_at: str = ""
    """When it was linked to today's wording, if it had another before."""

    @property
    def conditions(self) -> dict[str, object]:
        return {key: value for key, value in self.spec.items() if key not in _NAMES}

    @property
    def version(self) -> str:
        """Changes with whatever could change a count, so that old counts are not taken for its own."""
        first = [link.ref for link in self.links[:1]]
        return digest([self.id, str(self.project), self.conditions, first])[:16]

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


def is_record(record: Record) -> bool:
    if not has_fields(record, {"type": str, "monitor_id": str, "project": str, "ts": str}):
        return False
    if record["type"] != ADDED:
        return record["type"] in tuple(Status)
    return (
        has_fields(record, {"spec": dict, "wordings": list, "user_level": bool})
        and _is_spec(record["spec"])
        and all(map(_is_wording, record["wordings"]))
    )


def fold(records: Iterable[Record]) -> list[StoredMonitor]:
    """Those of every project."""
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


def serving(monitors: Iterable[StoredMonitor], project: Path) -> dict[str, StoredMonitor]:
    """By id, in order. A project's own monitor hides a user-level one with the same id."""
    in_reach = [each for each in monitors if each.project == project or each.is_user_level]
    in_reach.sort(key=lambda each: (each.id, each.project == project))
    return {each.id: each for each in in_reach}


def _dated(monitor: StoredMonitor, earlier: StoredMonitor | None, now: str) -> StoredMonitor:
    """A rule that only moved to another file has not been reworded."""
    if not (monitor.former and monitor.link and earlier and earlier.link):
        return monitor
    is_same = (earlier.link.text, earlier.link.under) == (monitor.link.text, monitor.link.under)
    return monitor._replace(reworded_at=earlier.reworded_at if is_same else now)


def _is_spec(spec: Record) -> bool:
    """Only its shape: the schema was applied when it was added, and is slow to load."""

    def is_texts(value: object) -> bool:
        return all(isinstance(each, str) for each in (value if isinstance(value, list) else [value]))

    return "when" in spec and all(
        isinstance(value, str)
        if key in _NAMES
        else isinstance(value, dict) and len(value) == 1 and is_texts(*value.values())
        for key, value in spec.items()
    )


def _is_wording(rule: object) -> bool:
    return (
        isinstance(rule, dict)
        and has_fields(rule, {"ref": str, "text": str, "under": list})
        and all(isinstance(heading, str) for heading in rule["under"])
    )
