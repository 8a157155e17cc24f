"""The checkouts that a past session worked in."""

from __future__ import annotations

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from memory_loop.repository import checkout_root, project_of, worktrees
from memory_loop.system import paths
from memory_loop.transcripts.sessions.files import folder_name
from memory_loop.transcripts.site import INNER_WORKTREE, Site
from memory_loop.transcripts.tools import normalized

_WORKTREE_ADD = re.compile(r"(?:^|[;&\n]) *git worktree add ([^;&|<>\n]+)")
_CD = re.compile(r"\b(?:cd|pushd) ")
_VALUED = ("-b", "-B", "--reason")


class Places(NamedTuple):
    project: Path
    """The same for all sessions of one repository."""
    root: str
    """Of the checkout in which the session began. Empty if its file names no folder."""
    checkouts: tuple[str, ...]

    @classmethod
    def around(cls, cwd: str, kept_in: str) -> Places:
        """`cwd` is the first working folder that a session's file names, and `kept_in` that file's folder."""
        if not cwd:
            return cls(Path(), "", ())
        cwd = paths.one_form(cwd)
        # The agent may have changed folder by then, but the file is kept under the name of the first.
        above = (cwd[: slash.start()] or "/" for slash in re.finditer("/", cwd))
        start = next((each for each in above if folder_name(each).lower() == kept_in.lower()), cwd)
        inner = INNER_WORKTREE.match(f"{start}/")
        project = Path(inner[1] if inner else start)
        known: list[Path | None] = [project]
        if project.is_absolute():  # a folder of another system would be looked for in the working one
            project = project_of(project)
            known = [project, checkout_root(Path(start)), *worktrees(project)]
        checkouts = tuple({normalized(paths.one_form(str(root))) for root in known if root})
        start = normalized(start)
        return cls(project, Site("", checkouts=checkouts).checkout_of(start) or start, checkouts)


def worktrees_added(command: str, cwd: str) -> tuple[str, ...]:
    """The worktrees that a shell line makes, which git may since have forgotten.

    After a `cd` there are none, since it may have led to another repository.
    """
    found = []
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
            found.append(paths.joined(cwd, path))
    return tuple(found)
