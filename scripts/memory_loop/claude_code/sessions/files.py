"""Where Claude Code keeps its sessions, and which files make up each one."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code import installation
from memory_loop.claude_code.sessions.rows import first_value
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr

# The host's own requests, to compact or to suggest a prompt, are stored as if a subagent had made them.
_SIDE_REQUESTS = ("agent-acompact", "agent-aprompt_suggestion", "agent-aside_question")
# The host cuts a longer name here, and adds a hash.
_LONGEST_NAME = 200


Report = Callable[[OSError], None]
"""Is told of each folder that cannot be read."""


class SessionFiles(NamedTuple):
    main: Path
    subagents: tuple[Path, ...] = ()
    has_main: bool = True
    """False once the host has deleted the main file."""

    @property
    def present(self) -> tuple[Path, ...]:
        return (self.main, *self.subagents) if self.has_main else self.subagents


def sessions_folder() -> Path:
    return Path(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"), "projects").absolute()


def find_session(folder: Path, session_id: str) -> Path | None:
    """The file of a session, in whichever project under `folder`. The start of its id will do."""
    if not re.fullmatch(r"[\w-]{1,200}", session_id):
        return None
    return session_named(session_id, filter(Path.is_file, folder.glob(f"*/{session_id}*.jsonl")))


def session_named(session_id: str, paths: Iterable[Path]) -> Path | None:
    """The newest file of the session with this id, or of the only one whose id begins so."""
    fitting = [path for path in paths if path.stem.startswith(session_id)]
    fitting = [path for path in fitting if path.stem == session_id] or fitting
    if len(ids := sorted({path.stem for path in fitting})) > 1:
        raise Refused(
            tr(
                f"{len(ids)} sessions begin with {session_id!r}, such as {ids[0]}. Give more of the id.",
                f"{session_id!r}로 시작하는 세션이 {ids[0]} 등 {len(ids)}개입니다. id를 더 길게 적으세요.",
            )
        )
    return max(fitting, key=os.path.getmtime, default=None)


def folder_name(directory: Path | str) -> str:
    """What the host calls the folder of the sessions that start in `directory`."""
    return re.sub("[^A-Za-z0-9]", "-", installation.spelled(directory))[:_LONGEST_NAME]


def folders_near(folder: Path, directories: Iterable[Path], report: Report) -> list[Path]:
    """The folders that may hold sessions of these directories or their subfolders. Many share one name."""
    starts = tuple(_loosely(folder_name(directory)) for directory in directories)
    near = (entry for entry in _entries(folder, report) if _loosely(entry.name).startswith(starts))
    return [Path(entry) for entry in near if os.path.isdir(entry)]


def _loosely(name: str) -> str:
    """A folder's name in lower case, with runs of dashes made one.

    One letter may have become several dashes, and Windows spells one folder in either case.
    """
    return re.sub("-+", "-", name).lower()


def sessions_under(folder: Path, report: Report) -> Iterator[SessionFiles]:
    """Every session at any depth. The files of a subagent whose parent is gone stand for that parent."""
    subagents: dict[Path, list[Path]] = defaultdict(list)
    mains: dict[Path, None] = {}
    for path in _transcript_files(folder, report):
        if not path.name.startswith("agent-"):
            if "subagents" not in path.relative_to(folder).parts:
                mains[path] = None
        elif not path.name.startswith(_SIDE_REQUESTS):
            subagents[_parent_of(path)].append(path)
    for main in dict.fromkeys([*mains, *subagents]):
        yield SessionFiles(main, tuple(subagents.get(main, ())), has_main=main in mains)


def session_at(path: Path, report: Report) -> SessionFiles:
    """The session whose main file this is, with its subagents."""
    return next(
        (session for session in sessions_under(path.parent, report) if session.main == path),
        SessionFiles(path),
    )


def _transcript_files(folder: Path, report: Report) -> Iterator[Path]:
    waiting = [folder]  # `os.walk` recurses, and fails on folders that are nested very deep
    while waiting:
        for entry in _entries(waiting.pop(), report):
            if entry.is_dir(follow_symlinks=False):
                waiting.append(Path(entry))
            elif entry.name.endswith(".jsonl") and (
                entry.is_file(follow_symlinks=False) or os.path.isfile(entry)
            ):
                yield Path(entry)


def _entries(folder: Path, report: Report) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(os.fspath(folder)) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except FileNotFoundError:
        return []
    except OSError as error:
        report(error)
        return []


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
