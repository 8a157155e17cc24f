"""Where Claude Code keeps its sessions, which files make up each one, and the checkouts that it worked in."""

from __future__ import annotations

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code import installation
from memory_loop.claude_code.sessions.rows import first_value
from memory_loop.core.repository import checkout_root, project_of, worktrees
from memory_loop.core.system import paths
from memory_loop.core.text import normalized
from memory_loop.transcripts.site import INNER_WORKTREE, Site

# The host's own requests, to compact or to suggest a prompt, are stored as if a subagent had made them.
_SIDE_REQUESTS = ("agent-acompact", "agent-aprompt_suggestion", "agent-aside_question")
# The host cuts a longer name here, and adds a hash.
_LONGEST_NAME = 200

_WORKTREE_ADD = re.compile(r"(?:^|[;&\n]) *git worktree add ([^;&|<>\n]+)")
_CD = re.compile(r"\b(?:cd|pushd) ")
_VALUED = ("-b", "-B", "--reason")


class SessionFiles(NamedTuple):
    main: Path
    subagents: tuple[Path, ...] = ()

    @property
    def present(self) -> tuple[Path, ...]:
        return (self.main, *self.subagents) if os.path.isfile(self.main) else self.subagents


def sessions_folder() -> Path:
    return Path(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"), "projects").absolute()


def find_session(folder: Path, session_id: str) -> Path | None:
    """The file of a session, in whichever project under `folder`."""
    if not re.fullmatch(r"[\w-]{1,200}", session_id):
        return None
    return max(filter(Path.is_file, folder.glob(f"*/{session_id}.jsonl")), key=os.path.getmtime, default=None)


def folder_name(directory: Path | str) -> str:
    """What the host calls the folder of the sessions that start in `directory`."""
    return re.sub("[^A-Za-z0-9]", "-", installation.spelled(directory))[:_LONGEST_NAME]


def folders_near(folder: Path, directories: Iterable[Path]) -> list[Path]:
    """The folders that may hold sessions of these directories or their subfolders. Many share one name."""
    starts = tuple(_loosely(folder_name(directory)) for directory in directories)
    return [
        candidate for candidate in sorted(folder.glob("*/")) if _loosely(candidate.name).startswith(starts)
    ]


def _loosely(name: str) -> str:
    """A folder's name in lower case, with runs of dashes made one.

    One letter may have become several dashes, and Windows spells one folder in either case.
    """
    return re.sub("-+", "-", name).lower()


def sessions_under(folder: Path) -> Iterator[SessionFiles]:
    """Every session at any depth. The files of a subagent whose parent is gone stand for that parent."""
    subagents: dict[Path, list[Path]] = defaultdict(list)
    mains = []
    for path in _transcript_files(folder):
        if not path.name.startswith("agent-"):
            if "subagents" not in path.relative_to(folder).parts:
                mains.append(path)
        elif not path.name.startswith(_SIDE_REQUESTS):
            subagents[_parent_of(path)].append(path)
    for main in dict.fromkeys([*mains, *subagents]):
        yield SessionFiles(main, tuple(subagents.get(main, ())))


def session_at(path: Path) -> SessionFiles:
    """The session whose main file this is, with its subagents."""
    return next(
        (session for session in sessions_under(path.parent) if session.main == path), SessionFiles(path)
    )


def _transcript_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        for name in sorted(names):
            if name.endswith(".jsonl") and os.path.isfile(path := os.path.join(parent, name)):
                yield Path(path)


def _parent_of(subagent: Path) -> Path:
    """The main file of the session that a subagent's file belongs to.

    Release 2.0 put a subagent's file beside its parent's, and later ones in `<session>/subagents`.
    """
    for folder in list(subagent.parents)[:3]:
        if folder.name == "subagents":
            return Path(f"{folder.parent}.jsonl")
    with suppress(OSError, ValueError):
        if session := first_value(subagent, "sessionId"):
            return subagent.with_name(f"{session}.jsonl")
    return subagent


class Places(NamedTuple):
    project: Path
    """The same for all sessions of one repository."""
    root: str
    """The top of the checkout in which the session began. Empty if its file names no folder."""
    checkouts: tuple[str, ...]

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
