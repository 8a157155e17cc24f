"""Brings the tallies up to date, one session at a time, reading only those that have changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from memory_loop import __version__
from memory_loop.audit.scope import Scope
from memory_loop.audit.tallies import Tallies
from memory_loop.audit.watch import Watch, Watched
from memory_loop.checks.finding import CheckError
from memory_loop.language import Words
from memory_loop.transcripts.session import Session, read_session
from memory_loop.transcripts.session_files import SessionFiles
from memory_loop.transcripts.steps import Ending, Kind

_SESSIONS_PER_COMMIT = 100


class Scan:
    def __init__(self, scope: Scope, watches: Sequence[Watch], tallies: Tallies) -> None:
        self.read = 0
        self.skipped: Counter[str] = Counter()
        self.empty: list[Path] = []
        """Files that yielded no step."""
        self.unreadable: list[OSError] = []
        self.errors: dict[str, Words] = {}
        """By the id of a monitor that could not be applied."""
        self._scope, self._tallies = scope, tallies
        self._watches = {watch.stored.version: watch for watch in watches}

    def take(self, files: SessionFiles) -> None:
        try:
            stamp = _stamp(files)
            if self._due(files, stamp, self._scope.project) is None:
                return
            located = self._scope.locate(files)
            if located is None or (due := self._due(files, stamp, located.project)) is None:
                return
            session = read_session(files, located.places)
        except OSError as error:
            self.unreadable.append(error)
            return
        self._store(files.main, stamp, located.project, session, due)

    def _due(self, files: SessionFiles, stamp: str, project: Path) -> list[str] | None:
        """The versions of the monitors that have yet to see a session. None if it need not be read."""
        applied = self._tallies.applied(files.main, stamp, project)
        due = [
            version
            for version, watch in self._watches.items()
            if version not in (applied or ()) and watch.stored.id not in self.errors
            if project == self._scope.project or watch.stored.is_user_level
        ]
        return due if due or applied is None else None

    def _store(self, path: Path, stamp: str, project: Path, session: Session, due: Sequence[str]) -> None:
        tallies, steps = self._tallies, session.transcript.steps
        number = tallies.put_session(path, stamp, project, session.started, len(steps))
        calls = (step for step in steps if step.kind is Kind.CALL and step.id)
        tallies.put_calls(number, {call.id: call.ending is Ending.REFUSED for call in calls})
        watched = Watched(session, path.stem)
        for version in due:
            try:
                tallies.put_events(number, stamp, version, watched.events(self._watches[version]))
            except CheckError as error:
                self.errors[self._watches[version].stored.id] = error.words
        self.read += 1
        self.skipped += session.skipped
        if not steps:
            self.empty.append(path)
        if self.read % _SESSIONS_PER_COMMIT == 0:
            tallies.commit()


def _stamp(files: SessionFiles) -> str:
    """Changes when a file of the session does, or when a new release may read it better."""
    stats = [path.stat() for path in files.present]
    size, written = sum(each.st_size for each in stats), sum(each.st_mtime_ns for each in stats)
    return f"{__version__} {size} {written}"
