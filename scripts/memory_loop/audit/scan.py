"""Brings the tallies up to date, one session at a time, reading only those that have changed."""

from __future__ import annotations

import gc
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from errno import ENOMEM
from functools import cache
from os import strerror
from pathlib import Path
from typing import NamedTuple

from memory_loop import __version__
from memory_loop.audit import workers
from memory_loop.audit.evaluation import AppliedMonitor, SessionEvaluator, results_wanted_by
from memory_loop.audit.recording import Application, Recorder, SessionRecord
from memory_loop.audit.scope import Located, SessionScope
from memory_loop.claude_code.sessions.files import SessionFiles
from memory_loop.claude_code.sessions.places import Places
from memory_loop.claude_code.sessions.reader import read_session
from memory_loop.core.errors import CheckError
from memory_loop.core.language import Words, tr
from memory_loop.core.text import printable
from memory_loop.shell.commands import is_unreadable
from memory_loop.transcripts.steps import Ending, Kind

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

UNREADABLE = "unreadable"
"""The key in `Scan.skipped` that counts the shell lines that cannot be read."""
_SECONDS_PER_COMMIT = 0.5
_SESSIONS_PER_WORKER = 10
_OBJECTS_PER_COLLECTION = 100_000


class _SessionToRead(NamedTuple):
    files: SessionFiles
    stamp: str
    located: Located
    due: list[Application]


class _Findings(NamedTuple):
    record: SessionRecord
    errors: dict[str, Words]
    skipped: Counter[str]


class Scan:
    def __init__(self, scope: SessionScope, monitors: Sequence[AppliedMonitor], recorder: Recorder) -> None:
        self.read = 0
        self.skipped: Counter[str] = Counter()
        self.empty: list[Path] = []
        """Files that yielded no step."""
        self.unreadable: list[OSError] = []
        self.errors: dict[str, Words] = {}
        """Why a monitor could not be applied, by the monitor's id."""
        self._scope, self._recorder = scope, recorder
        self._monitors = {monitor.application: monitor for monitor in monitors}
        self._committed_at = time.monotonic()

    def run(self, progress: Progress) -> None:
        self._recorder.move_sessions(self._scope.former, self._scope.project)
        self._recorder.commit()
        jobs = list(self._jobs())
        count = min(workers.available(), len(jobs) // _SESSIONS_PER_WORKER)
        with (
            _fewer_collections(),
            workers.results(self._examine, jobs, count) as results,
            progress(tr("Reading sessions", "세션 읽는 중"), len(jobs)) as advance,
        ):
            for result in self._committing(results):
                if isinstance(result, OSError):
                    self.unreadable.append(result)
                else:
                    self._store(result)
                advance()
        for (version, _), monitor in self._monitors.items():
            if monitor.rule:
                self._recorder.ask_git(version, monitor.rule.by_history)

    def _jobs(self) -> Iterator[_SessionToRead]:
        around = cache(Places.around)
        for files in self._scope.candidates(self.unreadable.append):
            if not files.has_main and self._recorder.has_session(files.main):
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

    def _due(self, files: SessionFiles, stamp: str, project: Path) -> list[Application] | None:
        """The monitors that have yet to see a session. None if it need not be read."""
        applied = self._recorder.applied(files.main, stamp, project)
        is_this_project = project == self._scope.project
        due = [
            application
            for application, monitor in self._monitors.items()
            if application not in (applied or ()) and (is_this_project or monitor.stored.is_user_level)
        ]
        return due if due or applied is None else None

    def _examine(self, job: _SessionToRead) -> _Findings | OSError:
        """Read one session and apply its due monitors. This may run in a worker, so it stores nothing."""
        try:
            return self._findings(job)
        except OSError as error:
            return error
        except MemoryError:
            return OSError(ENOMEM, strerror(ENOMEM), str(job.files.main))

    def _findings(self, job: _SessionToRead) -> _Findings:
        due = {application: self._monitors[application] for application in job.due}
        session = read_session(job.files, job.located.places, results_wanted_by(due.values()))
        evaluator, events = SessionEvaluator(session, job.files.main.stem), {}
        for application, monitor in due.items():
            try:
                if monitor.stored.id not in self.errors:
                    events[application] = evaluator.events(monitor)
            except CheckError as error:
                self.errors[monitor.stored.id] = error.words
        steps = session.transcript.steps
        session.skipped[UNREADABLE] = sum(is_unreadable(step.line) for step in steps if step.command)
        calls = (step for step in steps if step.kind is Kind.CALL and step.id)
        record = SessionRecord(
            path=job.files.main,
            stamp=job.stamp,
            project=job.located.project,
            started=session.started,
            steps=len(steps),
            subagents=frozenset(printable(path.name) for path in job.files.subagents),
            refused={call.id: call.ending is Ending.REFUSED for call in calls},
            events=events,
        )
        return _Findings(record, self.errors, session.skipped)

    def _committing(self, results: Iterator[_Findings | OSError]) -> Iterator[_Findings | OSError]:
        """The results, with commits between them, so that an audit that is stopped keeps whole sessions."""
        while True:
            try:
                result = next(results, None)
            except BaseException:
                self._recorder.commit()
                raise
            if result is None:
                return
            yield result
            if time.monotonic() - self._committed_at >= _SECONDS_PER_COMMIT:
                self._recorder.commit()
                self._committed_at = time.monotonic()

    def _store(self, findings: _Findings) -> None:
        self._recorder.put_session(findings.record)
        self.read += 1
        self.skipped += findings.skipped
        self.errors.update(findings.errors)
        if not findings.record.steps:
            self.empty.append(findings.record.path)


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
