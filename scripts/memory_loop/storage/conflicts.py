"""Finds the copies that a sync tool leaves when two machines wrote one file, and merges those of logs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memory_loop.core import loose_json
from memory_loop.storage import files

# " 2" is iCloud's, " (...)" Dropbox's and Drive's, ".sync-conflict-..." Syncthing's and "-HOST" OneDrive's.
_MARK = r"(?: \d+| ?[(\[].*|[._-](?i:(?:sync-)?conflict).*|-[A-Z][\w-]*)"
_SUFFIX = r"(\.(?:jsonl|json|log|sqlite3?|db))"
_COPY_NAMES = [
    re.compile(rf"([a-z0-9_-]+?){ending}") for ending in (_MARK + _SUFFIX, _SUFFIX + _MARK, _MARK + "()")
]
_DISPOSABLE = ("cache", "snapshots")

Line = tuple[bytes, int]
"""A line of a log: its text, and how many equal lines come before it."""


class Copy(NamedTuple):
    path: Path
    original: Path


class LogKind(NamedTuple):
    """Which lines of a log depend on each other's order. By default, all."""

    subject: str = ""
    """The key that names what a line is about. Lines about different things are independent."""
    observations: tuple[str, ...] = ()
    """The types of line that only record a result, and so can be put in order by their time."""
    is_ordered: bool = True


class Merge(NamedTuple):
    lines: list[bytes]
    added: int
    disputed: list[str]
    """The subjects on which both files hold a decision that the other lacks. Their lines are left out."""


def copies_in(folder: Path, original: Path | None = None) -> Iterator[Copy]:
    """The conflicted copies in a folder, at any depth. A whole folder may have been copied, too."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        named = (original or folder) / _without_mark(path.name)
        if not path.is_dir():
            if named != path and re.fullmatch(_SUFFIX, named.suffix) and path.is_file():
                yield Copy(path, named)
        elif not (path.name.startswith(".") or named.name in _DISPOSABLE or _leads_back(path)):
            yield from copies_in(path, named)


def merged(copy: Copy, kind: LogKind) -> Merge:
    """The log with the copy's own lines put in by their time. Each file's lines keep their order."""
    ours = _lines(copy.original)
    theirs = [line for line in _lines(copy.path) if loose_json.parse(line[0]) is not None]
    index_of, in_copy = {line: index for index, line in enumerate(ours)}, set(theirs)

    def decided(lines: set[Line]) -> set[str]:
        return {_value(line, kind.subject) for line in lines if _value(line, "type") not in kind.observations}

    disputed = decided(in_copy - set(ours)) & decided(set(ours) - in_copy) if kind.is_ordered else set()
    result: list[Line] = []
    taken = 0
    for line in theirs:
        if line in index_of:
            result += ours[taken : index_of[line] + 1]
            taken = max(taken, index_of[line] + 1)
        elif _value(line, kind.subject) not in disputed:
            written = _value(line, "ts")
            while taken < len(ours) and ours[taken] not in in_copy and _value(ours[taken], "ts") <= written:
                result.append(ours[taken])
                taken += 1
            result.append(line)
    result += ours[taken:]
    return Merge([text for text, _ in result], len(result) - len(ours), sorted(disputed))


def merge(copy: Copy, kind: LogKind) -> int:
    """Merge a copy into its log, and count the new lines. Only reads the copy. The caller holds the lock."""
    lines, added, _ = merged(copy, kind)
    if added:
        files.replace(copy.original, b"".join(line + b"\n" for line in lines))
    return added


def _without_mark(name: str) -> str:
    match = next(filter(None, (pattern.fullmatch(name) for pattern in _COPY_NAMES)), None)
    return "".join(match.groups()) if match else name


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.samefile(parent) for parent in folder.parents)


def _lines(path: Path) -> list[Line]:
    seen: Counter[bytes] = Counter()
    lines = []
    for text in filter(None, files.read_or_empty(path).splitlines()):
        lines.append((text, seen[text]))
        seen[text] += 1
    return lines


def _value(line: Line, key: str) -> str:
    return str((loose_json.parse_object(line[0]) or {}).get(key, ""))
