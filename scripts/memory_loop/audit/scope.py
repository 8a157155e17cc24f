"""Which past sessions an audit reads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.sessions.files import (
    Report,
    SessionFiles,
    folder_name,
    folders_near,
    session_at,
    sessions_under,
)
from memory_loop.claude_code.sessions.places import Places, places_of
from memory_loop.claude_code.sessions.reader import Session, read_session
from memory_loop.core.errors import describe_os_error
from memory_loop.core.repository import checkout_root, worktrees
from memory_loop.core.text import normalized
from memory_loop.isolation.scratch import is_scratch
from memory_loop.storage.journal import Warn


class Located(NamedTuple):
    places: Places
    project: Path


class SessionScope(NamedTuple):
    project: Path
    folder: Path
    """Claude Code's folder of all projects' sessions, or one that the person named."""
    is_named: bool = False
    """Whether the person named the folder. Every transcript in it then counts as this project's."""
    has_all_projects: bool = False
    former: tuple[Path, ...] = ()
    """The folders that the project had before it was renamed."""

    def candidates(self, report: Report) -> list[SessionFiles]:
        """The sessions that may be in scope, with an original before its fork.

        No file is opened, so some may be another project's.
        """
        if os.path.isfile(self.folder):
            return [session_at(self.folder, report)]
        folders = [self.folder]
        if not (self.is_named or self.has_all_projects):
            near = folders_near(self.folder, [self.project, *self.former, *worktrees(self.project)], report)
            folders = list({os.path.realpath(folder): folder for folder in near}.values())
        sessions = (files for folder in folders for files in sessions_under(folder, report))
        return sorted(sessions, key=_last_written)

    def sessions(
        self, warn: Warn, choose: Callable[[list[SessionFiles]], Iterable[SessionFiles]] = iter
    ) -> Iterator[tuple[SessionFiles, Session]]:
        """Read the sessions in scope, one at a time. `choose` picks among the candidates, and orders them."""
        around = cache(Places.around)
        for files in choose(self.candidates(lambda error: warn(describe_os_error(error)))):
            try:
                if located := self.locate(files, around):
                    yield files, read_session(files, located.places)
            except OSError as error:
                warn(describe_os_error(error))

    def locate(
        self, files: SessionFiles, around: Callable[[str, str], Places] = Places.around
    ) -> Located | None:
        """Where a session ran and which project it counts for, or None if it is out of scope."""
        places, kept_in = places_of(files, around), files.main.parent.name
        theirs = Path(normalized(str(places.project)))
        for folder in (self.project, *self.former):
            ours = Path(normalized(str(folder)))
            if self.is_named or theirs == ours:
                return Located(places, self.project)
            is_beneath = theirs.is_relative_to(ours) and checkout_root(places.project) is None
            if is_beneath or (not places.root and kept_in == folder_name(folder)):
                return Located(around(str(folder), kept_in), self.project)
        # Our runs of Claude Code keep no transcript, but a command agent may start it in a scratch copy.
        if self.has_all_projects and not is_scratch(places.root):
            return Located(places, places.project)
        return None


def _last_written(files: SessionFiles) -> float:
    try:
        return files.main.stat().st_mtime
    except OSError:
        return 0
