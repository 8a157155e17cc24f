"""Where Claude Code keeps its sessions, and which files make up each one."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_loop.system import host
from memory_loop.transcripts.sessions.rows import first_value

# The host's own requests, to compact or to suggest a prompt, are stored as if a subagent had made them.
_SIDE_REQUESTS = ("agent-acompact", "agent-aprompt_suggestion", "agent-aside_question")
# The host cuts a longer name here, and adds a hash.
_LONGEST_NAME = 200


class SessionFiles(NamedTuple):
    main: Path
    subagents: tuple[Path, ...] = ()

    @property
    def present(self) -> tuple[Path, ...]:
        return (self.main, *self.subagents) if os.path.isfile(self.main) else self.subagents


def sessions_folder(environ: Mapping[str, str]) -> Path:
    return Path(os.path.expanduser(environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"), "projects").absolute()


def find_session(folder: Path, session_id: str) -> Path | None:
    """The file of a session, in whichever project under `folder`."""
    if not re.fullmatch(r"[\w-]{1,200}", session_id):
        return None
    return max(filter(Path.is_file, folder.glob(f"*/{session_id}.jsonl")), key=os.path.getmtime, default=None)


def folder_name(directory: Path | str) -> str:
    """What the host calls the folder of the sessions that start in `directory`."""
    return re.sub("[^A-Za-z0-9]", "-", host.spelled(directory))[:_LONGEST_NAME]


def folders_near(folder: Path, directories: Iterable[Path]) -> list[Path]:
    """The folders that may hold sessions of these directories or their subfolders. Many share one name."""
    starts = tuple(_loosely(folder_name(directory)) for directory in directories)
    return [each for each in sorted(folder.glob("*/")) if _loosely(each.name).startswith(starts)]


def _loosely(name: str) -> str:
    """One letter may have become several dashes, and Windows spells one folder in either case."""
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
    return next((each for each in sessions_under(path.parent) if each.main == path), SessionFiles(path))


def _transcript_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        for name in sorted(names):
            if name.endswith(".jsonl") and os.path.isfile(path := os.path.join(parent, name)):
                yield Path(path)


def _parent_of(subagent: Path) -> Path:
    """Release 2.0 put a subagent's file beside its parent's, and later ones in `<session>/subagents`."""
    for folder in list(subagent.parents)[:3]:
        if folder.name == "subagents":
            return Path(f"{folder.parent}.jsonl")
    with suppress(OSError, ValueError):
        if session := first_value(subagent, "sessionId"):
            return subagent.with_name(f"{session}.jsonl")
    return subagent
