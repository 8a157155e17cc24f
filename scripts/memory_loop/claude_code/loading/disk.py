"""The files that a session would find, on disk or in a variant, and the globs that exclude some."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from memory_loop.claude_code.installation import spelled
from memory_loop.core.system.disk import real

ABSENT = ""
"""In a variant, the text of a file that does not exist."""

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_WALKED_ENTRIES = 200_000
RESULTS_MARKER = ".memory-loop-results"

_NOT_WALKED = frozenset({".git", "node_modules", "site-packages", "__pycache__"})
# These mark another checkout, a virtual environment, a cache or an experiment's results.
_FOREIGN_MARKS = frozenset({".git", "pyvenv.cfg", "CACHEDIR.TAG", RESULTS_MARKER})
_INSTRUCTION_NAMES = frozenset({"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude"})


class Disk:
    def __init__(self, changed: Mapping[Path, str] | None = None) -> None:
        """`changed` gives, by real path, the texts that stand in for what is on disk."""
        self._changed = changed or {}
        self.unreadable: set[Path] = set()
        """The files that were asked for and exist, but could not be opened."""

    def text(self, path: Path) -> str | None:
        """A file's text, or None if Claude Code cannot read it. Claude Code takes any file for UTF-8."""
        try:
            if (text := self._changed.get(real(path))) is not None:
                return None if text == ABSENT else text
            if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                return path.read_bytes().decode(errors="surrogateescape")
        except (OSError, ValueError):
            self.unreadable.update([path] if os.path.isfile(path) else [])
        return None

    def markdown_under(self, top: Path) -> Iterator[Path]:
        """The .md files at any depth, through links, in the file system's order as Claude Code has them."""
        waiting, walked = [top], set()
        for _ in range(MAX_WALKED_ENTRIES):
            if not waiting:
                return
            path = waiting.pop()
            target = real(path)
            restored = [file.relative_to(target).parts[0] for file in self._changed if target in file.parents]
            if restored or os.path.isdir(path):
                names = dict.fromkeys([*(entry.name for entry in _entries(path)), *restored])
                waiting += [] if target in walked else [path / name for name in reversed(names)]
                walked.add(target)
            elif path.name.endswith(".md"):
                yield path

    def nested_folders(self, top: Path) -> list[Path]:
        """The folders below `top` that may hold instruction files. A huge tree is cut off at its deepest."""
        restored = (
            name for file in self._changed if not os.path.exists(file) for name in (file, *file.parents)
        )
        holders = {
            name.parent for name in restored if name.name in _INSTRUCTION_NAMES and top in name.parents
        }
        waiting, budget = deque([str(top)]), MAX_WALKED_ENTRIES
        while waiting and budget > 0:
            folder = waiting.popleft()
            entries = _entries(folder)
            names = {entry.name for entry in entries}
            budget -= len(entries) + 1
            if folder == str(top) or not names & _FOREIGN_MARKS:
                holders.update([Path(folder)] if names & _INSTRUCTION_NAMES else [])
                subfolders = (entry for entry in entries if entry.is_dir(follow_symlinks=False))
                waiting += (entry.path for entry in subfolders if entry.name not in _NOT_WALKED)
        return sorted(holders - {top})


def is_excluded(path: Path, patterns: tuple[str, ...]) -> bool:
    """Whether one of the globs of `claudeMdExcludes` fits this absolute path."""
    name = spelled(path)
    return any(pattern == name or _compiled(pattern).fullmatch(name) for pattern in patterns)


def glob_for(path: Path) -> str:
    """A glob for one path. Claude Code honours no backslash, so a special character becomes `?`."""
    return re.sub(r"[][*(){}!+@|\\]", "?", spelled(path))


@cache
def _compiled(glob: str) -> re.Pattern[str]:
    wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}
    regex, depth = "", 0
    for piece in re.findall(r"(?<![^/])\*\*(?:/|$)|\[[^]/]+\]|.", glob):
        depth += {"{": 1, "}": -1}.get(piece, 0)
        if piece == "," and depth:
            regex += "|"
        elif piece[0] == "[" and piece != "[":
            regex += "[" + re.escape(piece[1:-1]).replace(r"\-", "-").replace(r"\^", "^") + "]"
        else:
            regex += wild.get(piece) or re.escape(piece)
    try:
        return re.compile(regex)
    except re.error:
        return re.compile(re.escape(glob))


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(str(folder)) as entries:
        return list(entries)
    return []
