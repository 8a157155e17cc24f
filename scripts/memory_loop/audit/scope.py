"""Which past sessions an audit reads."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.sessions.files import (
    Places,
    SessionFiles,
    folder_name,
    folders_near,
    session_at,
    sessions_under,
)
from memory_loop.claude_code.sessions.reader import places_of
from memory_loop.core.repository import checkout_root, worktrees
from memory_loop.core.system import paths
from memory_loop.core.text import normalized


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

    def candidates(self) -> list[SessionFiles]:
        """The sessions that may be in scope, with an original before its fork.

        No file is opened, so some may be another project's.
        """
        if self.folder.is_file():
            return [session_at(self.folder)]
        folders = [self.folder]
        if not (self.is_named or self.has_all_projects):
            folders = folders_near(self.folder, [self.project, *worktrees(self.project)])
        return sorted((files for folder in folders for files in sessions_under(folder)), key=_last_written)

    def locate(
        self, files: SessionFiles, around: Callable[[str, str], Places] = Places.around
    ) -> Located | None:
        """Where a session ran and which project it counts for, or None if it is out of scope."""
        places = places_of(files, around)
        theirs, ours = (Path(normalized(str(project))) for project in (places.project, self.project))
        if self.is_named or theirs == ours:
            return Located(places, self.project)
        is_beneath = theirs.is_relative_to(ours) and checkout_root(places.project) is None
        if is_beneath or (not places.root and files.main.parent.name == folder_name(self.project)):
            return Located(around(str(self.project), files.main.parent.name), self.project)
        if self.has_all_projects and not _is_own_run(places.root):
            return Located(places, places.project)
        return None


def _last_written(files: SessionFiles) -> float:
    try:
        return files.main.stat().st_mtime
    except OSError:
        return 0


def _is_own_run(folder: str) -> bool:
    """Whether a session's folder is in one of our scratch folders.

    Our runs of Claude Code keep no transcript, but a command agent may start it in a scratch copy.
    """
    temp_roots = {paths.one_form(os.path.realpath(root)) for root in (tempfile.gettempdir(), "/tmp")}
    return any(
        re.match(rf"{re.escape(root)}/memory-loop-(demo-)?\w{{8}}(/|$)", folder) for root in temp_roots
    )
