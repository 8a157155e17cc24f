"""Where a session ran: its project, and the checkouts that it worked in."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.sessions.files import SessionFiles, folder_name
from memory_loop.claude_code.sessions.rows import first_value, values_of
from memory_loop.core.repository import checkout_root, project_of, worktrees
from memory_loop.core.system import paths
from memory_loop.core.text import normalized, printable
from memory_loop.transcripts.site import INNER_WORKTREE, Site

_WORKTREE_ADD = re.compile(r"(?:^|[;&\n]) *git worktree add ([^;&|<>\n]+)")
_CD = re.compile(r"\b(?:cd|pushd) ")
_VALUED = ("-b", "-B", "--reason")


class Places(NamedTuple):
    project: Path
    """The same for all sessions of one repository."""
    root: str
    """The top of the checkout in which the session began. Empty if its file names no folder."""
    checkouts: tuple[str, ...]
    former: tuple[Places, ...] = ()
    """Where the session ran before `/cd` moved it here."""

    @classmethod
    def around(cls, cwd: str, kept_in: str) -> Places:
        """The places of a session, from the first working folder that its file names.

        `kept_in` is the name of that file's folder.
        """
        if not cwd:
            return cls(Path(), "", ())
        cwd = paths.one_form(cwd)
        # The agent may have changed folder by then, but the file is kept under the name of the first.
        above = (cwd[: slash.start()] or "/" for slash in re.finditer("/", cwd))
        start = next((folder for folder in above if folder_name(folder).lower() == kept_in.lower()), cwd)
        inner = INNER_WORKTREE.match(f"{start}/")
        project = Path(inner[1] if inner else start)
        known: list[Path | None] = [project]
        if project.is_absolute():  # a folder of another system would be looked for in the working one
            project = project_of(project)
            known = [project, checkout_root(Path(start)), *worktrees(project)]
        checkouts = tuple({normalized(paths.one_form(str(root))) for root in known if root})
        start = normalized(start)
        return cls(project, Site("", checkouts=checkouts).checkout_of(start) or start, checkouts)

    def site_at(self, cwd: str, added: tuple[str, ...] = ()) -> Site:
        """The site of a call in `cwd`. `added` are the worktrees that the session has made."""
        sites = [Site(places.root, cwd, places.checkouts + added) for places in (self, *self.former)]
        return next((site for site in sites if site.checkout_of(cwd)), sites[0])


def places_of(files: SessionFiles, around: Callable[[str, str], Places] = Places.around) -> Places:
    """Where a session ran. For many sessions, give a cached `around`."""
    named = (first_value(path, "cwd") for path in files.present)
    kept_in = files.main.parent.name
    first = around(printable(next(filter(None, named), "")), kept_in)
    # A file that was moved lies under another folder's name. Only then must all of it be read.
    if folder_name(first.root).lower() == kept_in.lower() or not files.has_main:
        return first
    moves = (around(printable(cwd), kept_in) for cwd in values_of(files.main, "relocatedCwd"))
    *former, last = first, *moves
    return last._replace(former=tuple(places for places in former if places.project != last.project))


def worktrees_added(command: str, cwd: str) -> tuple[str, ...]:
    """The worktrees that a shell line makes, which git may since have forgotten.

    After a `cd` there are none, since it may have led to another repository.
    """
    added = []
    for match in _WORKTREE_ADD.finditer(_CD.split(command, maxsplit=1)[0]):
        try:
            words = shlex.split(match[1])
        except ValueError:
            continue
        operands = (
            word
            for flag, word in zip(["", *words], words)
            if flag not in _VALUED and not word.startswith("-")
        )
        if path := next(operands, ""):
            added.append(paths.joined(cwd, path))
    return tuple(added)
