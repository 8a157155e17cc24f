"""Brings the tallies up to date, one session at a time, reading only those that have changed."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memory_loop import __version__
from memory_loop.audit import workers
from memory_loop.audit.evaluation import AppliedMonitor, SessionEvaluator
from memory_loop.audit.scope import Located, SessionScope
from memory_loop.audit.tallies import Event, Tallies
from memory_loop.claude_code.sessions.files import Places, SessionFiles
from memory_loop.claude_code.sessions.reader import read_session
from memory_loop.core.errors import CheckError
from memory_loop.core.language import Words, tr
from memory_loop.shell.commands import is_unreadable
from memory_loop.transcripts.steps import Ending, Kind

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

UNREADABLE = "unreadable"
"""The key in `Scan.skipped` that counts the shell lines that cannot be read."""
_SESSIONS_PER_COMMIT = 100
_SESSIONS_PER_WORKER = 10
_OBJECTS_PER_COLLECTION = 100_000


class _SessionToRead(NamedTuple):
    files: SessionFiles
    stamp: str
    located: Located
    due: list[str]
    """The versions of the monitors to apply."""


class _Findings(NamedTuple):
    started: str
    steps: int
    refused: dict[str, bool]
    """By each call's id, whether it was refused."""
    events: dict[str, list[Event]]
    """By the version of the monitor."""
    errors: dict[str, Words]
    skipped: Counter[str]


class Scan:
    def __init__(self, scope: SessionScope, monitors: Sequence[AppliedMonitor], tallies: Tallies) -> None:
        self.read = 0
        self.skipped: Counter[str] = Counter()
        self.empty: list[Path] = []
        """Files that yielded no step."""
        self.unreadable: list[OSError] = []
        self.errors: dict[str, Words] = {}
        """Why a monitor could not be applied, by the monitor's id."""
        self._scope, self._tallies = scope, tallies
        self._watches = {monitor.stored.version: monitor for monitor in monitors}

    def run(self, progress: Progress) -> None:
        jobs = list(self._jobs())
        count = min(workers.available(), len(jobs) // _SESSIONS_PER_WORKER)
        with (
            _fewer_collections(),
            workers.results(self._examine, jobs, count) as results,
            progress(tr("Reading sessions", "세션 읽는 중"), len(jobs)) as advance,
        ):
            for job, result in zip(jobs, results):
                if isinstance(result, OSError):
                    self.unreadable.append(result)
                else:
                    self._store(job, result)
                advance()

    def _jobs(self) -> Iterator[_SessionToRead]:
        around = cache(Places.around)
        for files in self._scope.candidates():
            if files.main not in files.present and self._tallies.has_session(files.main):
                continue  # the host has begun to delete it
            try:
                stamp = _stamp(files)
                is_current = self._due(files, stamp, self._scope.project) is None
                located = None if is_current else self._scope.locate(files, around)
            except OSError as error:
                self.unreadable.append(error)
                continue
            if located and (due := self._due(files, stamp, located.project)) is not None:
                yield _SessionToRead(files, stamp, located, due)

    def _due(self, files: SessionFiles, stamp: str, project: Path) -> list[str] | None:
        """The versions of the monitors that have yet to see a session. None if it need not be read."""
        applied = self._tallies.applied(files.main, stamp, project)
        is_this_project = project == self._scope.project
        due = [
            version
            for version, monitor in self._watches.items()
            if version not in (applied or ()) and (is_this_project or monitor.stored.is_user_level)
        ]
        return due if due or applied is None else None

    def _examine(self, job: _SessionToRead) -> _Findings | OSError:
        """Read one session and apply its due monitors. This may run in a worker, so it stores nothing."""
        try:
            session = read_session(job.files, job.located.places)
        except OSError as error:
            return error
        evaluator, events = SessionEvaluator(session, job.files.main.stem), {}
        for version in job.due:
            monitor = self._watches[version]
            try:
                if monitor.stored.id not in self.errors:
                    events[version] = evaluator.events(monitor)
            except CheckError as error:
                self.errors[monitor.stored.id] = error.words
        steps = session.transcript.steps
        session.skipped[UNREADABLE] = sum(is_unreadable(step.line) for step in steps if step.command)
        refused = {
            step.id: step.ending is Ending.REFUSED for step in steps if step.kind is Kind.CALL and step.id
        }
        return _Findings(session.started, len(steps), refused, events, self.errors, session.skipped)

    def _store(self, job: _SessionToRead, findings: _Findings) -> None:
        tallies, path = self._tallies, job.files.main
        number = tallies.put_session(path, job.stamp, job.located.project, findings.started, findings.steps)
        tallies.put_calls(number, findings.refused)
        for version, events in findings.events.items():
            tallies.put_events(number, job.stamp, version, events)
        self.read += 1
        self.skipped += findings.skipped
        self.errors.update(findings.errors)
        if not findings.steps:
            self.empty.append(path)
        if self.read % _SESSIONS_PER_COMMIT == 0:
            tallies.commit()


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Collect garbage less often. Reading makes millions of short-lived objects, and next to no cycles."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _stamp(files: SessionFiles) -> str:
    """A text that changes when one of the session's files does, or when a new release may read it better."""
    stats = [path.stat() for path in files.present]
    size, written = sum(stat.st_size for stat in stats), sum(stat.st_mtime_ns for stat in stats)
    return f"{__version__} {size} {written}"
