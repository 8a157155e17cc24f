"""The monitors that a person has added: one journal for all projects, and what it folds to."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from memory_loop.core import clock, git
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.loose_json import Record
from memory_loop.core.repository import project_of
from memory_loop.core.system import disk
from memory_loop.core.text import accepted_text, digest
from memory_loop.monitors import guarding
from memory_loop.review.decisions import DraftStore, Status
from memory_loop.rules.identity.links import Link
from memory_loop.rules.rule import parse_ref
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked_state
from memory_loop.storage.shapes import all_of, by_type, checker

FORMAT = 2
ADDED, MOVED, GUARDED = "added", "moved", "guarded"
_OFF = "off"
_NAMES = ("id", "lesson")


def _is_condition(value: object) -> bool:
    return _is_sound_condition(value)


_ANY_OF = (str, [str])
_is_sound_condition = all_of(
    {"except?": (_is_condition, [_is_condition]), "passed?": bool},
    lambda keys: (
        bool(patterns := [keys[key] for key in keys.keys() - {"except", "passed"}])
        and checker([_ANY_OF])(patterns)
    ),
)
# Only its shape: the schema was applied when it was added, and is slow to load.
_SPEC = {
    "id?": str,
    "lesson?": str,
    "when": _is_condition,
    **dict.fromkeys(("must?", "never?"), _is_condition),
    **dict.fromkeys(("after?", "then?"), (_is_condition, [_is_condition])),
    "since?": (_is_condition, {"never"}),
    "unless?": {"asked": _ANY_OF},
}
_ADDED = {
    "monitor_id": str,
    "spec": _SPEC,
    "wordings": [{"ref": str, "text": str, "under": [str]}],
    "user_level": bool,
    "repository?": str,
}
_is_record = all_of(
    {"project": str, "ts": str},
    by_type(
        {
            ADDED: _ADDED,
            GUARDED: {"monitor_id": str, "mode": {*guarding.MODES, _OFF}, "name": str},
            MOVED: {"to": str, "files": {"from": str, "to": str}},
            **{status.value: {"monitor_id": str} for status in Status},
        }
    ),
)


_is_act = checker({"monitor_id": str, "guard": str, "act": set(guarding.MODES), "call": str})


class Guard(NamedTuple):
    """A person's decision to apply a monitor while the agent works."""

    mode: str
    name: str
    """What the log of acts calls it, from when it is turned on until it is turned off."""
    revision: int
    """Changes whenever it may have missed something, so that older notes on a session are not trusted."""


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
    repository: str = ""
    """The first commit of its project, by which that is known again under another name."""
    origin: tuple[str, list[str]] | None = None
    """Its project and first ref from before the project was renamed, which its version still goes by."""
    guard: Guard | None = None
    """It acts only while the monitor is accepted."""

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
        project, first_ref = self._identity
        return digest([self.id, project, self.conditions, first_ref])[:16]

    @property
    def _identity(self) -> tuple[str, list[str]]:
        return self.origin or (str(self.project), [link.ref for link in self.links[:1]])

    @property
    def links(self) -> tuple[Link, ...]:
        return (*self.former, self.link) if self.link else ()

    def linked_to(self, link: Link) -> StoredMonitor:
        """The same monitor, for a new wording of the same rule."""
        return self if link == self.link else self._replace(link=link, former=self.links)

    def moved(self, project: Path, old_files: str, new_files: str) -> StoredMonitor:
        """The same monitor in a renamed project. The other two name its folders as a ref does."""

        def moved(link: Link) -> Link:
            ref = parse_ref(link.ref)
            if not (ref and ref.file.startswith(f"{old_files}/")):
                return link
            return link._replace(ref=link.ref.replace(old_files, new_files, 1))

        link, former = self.link and moved(self.link), tuple(map(moved, self.former))
        return self._replace(project=project, origin=self._identity, link=link, former=former)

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
        return {
            "monitor_id": self.id,
            "spec": self.spec,
            "wordings": wordings,
            "user_level": self.is_user_level,
        }


def fold(records: Iterable[Record], accepted: list[StoredMonitor] | None = None) -> list[StoredMonitor]:
    """The monitors of every project, as the journal's records leave them.

    Each version that was ever accepted is added to `accepted`.
    """
    monitors: dict[tuple[str, str], StoredMonitor] = {}
    accepted = [] if accepted is None else accepted
    for position, record in enumerate(records):
        key = (record["project"], record.get("monitor_id", ""))
        if record["type"] == ADDED:
            monitors[key] = _added(record, monitors.get(key))
        elif record["type"] == MOVED:
            accepted[:] = (_moved(monitor, record) for monitor in accepted)
            for old in [old for old in monitors if old[0] == record["project"]]:
                if (record["to"], old[1]) not in monitors:
                    monitors[record["to"], old[1]] = _moved(monitors.pop(old), record)
        elif key in monitors:
            monitors[key] = _decided(monitors[key], record, position)
            accepted += [monitors[key]] if record["type"] == Status.ACCEPTED else []
    return list(monitors.values())


def _decided(monitor: StoredMonitor, record: Record, position: int) -> StoredMonitor:
    """The monitor after a decision on it or on its guard. A guard ends with its monitor."""
    if record["type"] == GUARDED:
        guard: Guard | None = Guard(
            record["mode"], record["name"], monitor.guard.revision if monitor.guard else position
        )
        return monitor._replace(guard=None if record["mode"] == _OFF else guard)
    status = Status(record["type"])
    guard = monitor.guard if status is Status.ACCEPTED else None
    return monitor._replace(status=status, guard=guard and guard._replace(revision=position))


def _moved(monitor: StoredMonitor, record: Record) -> StoredMonitor:
    if str(monitor.project) != record["project"]:
        return monitor
    return monitor.moved(Path(record["to"]), record["files"]["from"], record["files"]["to"])


def _added(record: Record, earlier: StoredMonitor | None) -> StoredMonitor:
    monitor = StoredMonitor(
        record["monitor_id"],
        Path(record["project"]),
        record["spec"],
        is_user_level=record["user_level"],
        repository=record.get("repository", ""),
        guard=earlier.guard if earlier else None,
    )
    for wording in record["wordings"]:
        monitor = monitor.linked_to(Link(wording["ref"], wording["text"], tuple(wording["under"])))
    if earlier and earlier.links[:1] == monitor.links[:1]:
        monitor = monitor._replace(origin=earlier.origin)
    return _dated(monitor, earlier, record["ts"])


def _dated(monitor: StoredMonitor, earlier: StoredMonitor | None, now: str) -> StoredMonitor:
    """The monitor with its `reworded_at` set. A rule that only moved to another file was not reworded."""
    if not (monitor.former and monitor.link and earlier and earlier.link):
        return monitor
    is_same = (earlier.link.text, earlier.link.under) == (monitor.link.text, monitor.link.under)
    return monitor._replace(reworded_at=earlier.reworded_at if is_same else now)


class MonitorStore(DraftStore[StoredMonitor]):
    def __init__(self, home: str, warn: Warn) -> None:
        self.warn, self._warn_once = warn, cache(warn)
        self._home, self._folder = home, Path(home, "monitors")
        self._journal = self._folder / "journal.jsonl"

    @classmethod
    def opened(cls, home: str, here: Path, warn: Warn) -> MonitorStore:
        """The store, after following the project around `here` through a renaming, if git shows one."""
        store, project = cls(home, warn), project_of(here)
        known = {monitor.project: monitor.repository for monitor in store.stranded() if monitor.repository}
        ours = git.first_commit(project) if known else ""
        for folder in (folder for folder, repository in known.items() if repository == ours):
            store.move(folder, project)
            warn(tr(f"took over the monitors of {folder}.", f"{folder}의 모니터를 이 프로젝트로 옮겼습니다."))
        return store

    def everywhere(self) -> list[StoredMonitor]:
        return fold(self._records())

    def formerly_accepted(self, here: Path) -> list[StoredMonitor]:
        """The versions that once served the project around `here`, and no longer do."""
        ever: list[StoredMonitor] = []
        fold(self._records(), ever)
        project, current = (
            project_of(here),
            {monitor.version for monitor in self.having(Status.ACCEPTED, here)},
        )
        serving = {each.version: each for each in ever if each.project == project or each.is_user_level}
        return [monitor for version, monitor in serving.items() if version not in current]

    def stranded(self) -> list[StoredMonitor]:
        """The monitors whose project's folder is gone, and was never said to have moved."""
        records = self._records()
        moved = {Path(record["project"]) for record in records if record["type"] == MOVED}
        return [
            monitor
            for monitor in fold(records)
            if monitor.project not in moved and not os.path.exists(monitor.project)
        ]

    def former_folders(self, project: Path) -> tuple[Path, ...]:
        """The names that a project had. One that has been given to a folder again is left out."""
        names = [str(project)]
        for record in reversed(self._records()):
            if record["type"] == MOVED and record["to"] in names:
                names.append(record["project"])
        return tuple(Path(name) for name in names[1:] if not os.path.exists(name))

    def move(self, old: Path, new: Path) -> None:
        """Give a project the monitors of its former folder, but for those whose ids it uses itself."""
        names = {"from": disk.portable_name(str(old)), "to": disk.portable_name(str(new))}
        with self.changing():
            journal.append(self._journal, [{**_stamp(MOVED, old), "to": str(new), "files": names}])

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
        repository_of = cache(git.first_commit)
        records = [
            {
                **_stamp(ADDED, monitor.project),
                **monitor.definition(),
                "repository": repository_of(monitor.project),
            }
            for monitor in monitors
        ]
        journal.append(self._journal, records)

    def log_status(self, drafts: Iterable[StoredMonitor], status: Status) -> None:
        records = ({**_stamp(status.value, draft.project), "monitor_id": draft.id} for draft in drafts)
        journal.append(self._journal, records)
        self.switch_hooks()

    def log_guard(self, monitors: Iterable[StoredMonitor], mode: str | None) -> None:
        """Turn guards on in this mode, or with None off."""
        records = (
            {
                **_stamp(GUARDED, monitor.project),
                "monitor_id": monitor.id,
                "mode": mode or _OFF,
                "name": monitor.guard.name if monitor.guard else os.urandom(6).hex(),
            }
            for monitor in monitors
        )
        journal.append(self._journal, records)
        self.switch_hooks()

    def switch_hooks(self) -> None:
        """Make the folder that wakes the hooks if any guard is on. Otherwise remove it, with its notes."""
        folder = Path(guarding.live_folder(self._home))
        if any(monitor.guard for monitor in self.everywhere()):
            files.make_private_folder(folder)
        else:
            disk.remove(folder)

    def acts_of(self, monitor: StoredMonitor) -> Counter[str]:
        """How often the monitor's guard has acted in each way, since it was turned on."""
        name = monitor.guard and monitor.guard.name
        return Counter(record["act"] for record in self._acts if record["guard"] == name)

    def calls_asked_about(self, monitor: StoredMonitor) -> frozenset[str]:
        """The calls that any guard of this monitor has put to the person."""
        asks = (record for record in self._acts if record["act"] == guarding.ASK)
        return frozenset(record["call"] for record in asks if record["monitor_id"] == monitor.id)

    @cached_property
    def _acts(self) -> list[Record]:
        path = Path(guarding.acts_file(self._home))
        return [record for _, record in journal.read(path, _is_act, self._warn_once)]

    def _records(self) -> list[Record]:
        return [record for _, record in journal.read(self._journal, _is_record, self._warn_once, FORMAT)]


def accepted_specs(home: str, project: Path, warn: Warn) -> dict[str, Mapping[str, object]]:
    """The specs of this project's accepted monitors, by id: what `obeys: ID` may name."""
    return {monitor.id: monitor.spec for monitor in MonitorStore(home, warn).having(Status.ACCEPTED, project)}


def _stamp(kind: str, project: Path) -> Record:
    return {"format": FORMAT, "type": kind, "project": str(project), "ts": clock.timestamp()}
