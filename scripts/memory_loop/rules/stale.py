"""The paths and scripts that the instruction files name, and that are gone. In doubt, none is listed."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.loading import Loaded
from memory_loop.core import git
from memory_loop.core.repository import checkout_root
from memory_loop.core.system import disk
from memory_loop.core.text import normalized
from memory_loop.rules import project_scripts
from memory_loop.rules.mentions import Mention, mentions_in
from memory_loop.rules.rule import Reading

_MADE_BY_TOOLS = re.compile(
    r"""(?x)(?:^|/)(?: node_modules | dist | build | out | target | bin | obj | coverage | vendor | tmp | temp
    | logs? | data | \.?venv | \.?cache | __\w+__ | generated | gen | \.git | \.next | \.vscode | \.idea
    | \.?worktrees | \.env[\w.]* | [\w.-]*\.local(?:\.\w+)? )(?:/|$)"""
)
_FILE = re.compile(r"[^/.]\.[a-z][a-z0-9]{0,5}$")
_HOST_OR_BRANCH = re.compile(
    r"(?:[\w-]+\.)+(?:com|org|io|dev|net|in|ai)/|(?:feat\w*|\w*fix|chore|release|origin)/"
)
_MOST_PATHS, _COMMITS_SEARCHED, _COMMITS_IN_A_HISTORY = 200_000, 5000, 10


class Stale(NamedTuple):
    name: str
    file: str
    line: int


def stale_in(readings: Sequence[Reading], here: Path) -> list[Stale]:
    project = _Inventory(checkout_root(here) or here)
    return list(
        dict.fromkeys(
            Stale(mention.name, reading.path, mention.line)
            for reading in readings
            if reading.loaded is not Loaded.NEVER and reading.path.lower().endswith(".md")
            for mention in mentions_in(reading.source)
            if project.lacks(mention, disk.real(reading.path))
        )
    )


class _Inventory:
    def __init__(self, root: Path) -> None:
        self._root = disk.real(root)
        self._scripts_of = cache(lambda runner: project_scripts.names_for(runner, self._root, self._paths))

    def lacks(self, mention: Mention, file: Path) -> bool:
        """Whether what this file names is gone."""
        is_ours = file.is_relative_to(self._root)
        # A project's file speaks of many people's homes, and a person's own file of many projects.
        if mention.target.startswith("~/"):
            return not is_ours and not disk.file_exists(mention.target)
        if not is_ours:
            return False
        return self._lacks_script(mention) if mention.runner else self._lacks_path(mention, file)

    def _lacks_path(self, mention: Mention, file: Path) -> bool:
        path = mention.target
        if not ("/" in path or _FILE.search(path) or path.startswith(".")):
            return False
        places = [Path(os.path.normpath(start / path)) for start in (file.parent, self._root)]
        if _MADE_BY_TOOLS.search(path) or _HOST_OR_BRANCH.match(path) or any(map(os.path.lexists, places)):
            return False
        inside = [
            place.relative_to(self._root).as_posix() for place in places if place.is_relative_to(self._root)
        ]
        tail = _key(posixpath.normpath(path).removeprefix("../"))
        if (
            not inside
            or f"/{tail}\n" in self._present
            or f"/{tail}/" in self._present
            or f"/{tail}." in self._present
        ):
            return False
        return self._was_meant(mention, tail, file) and not self._is_out_of_sight(inside)

    def _was_meant(self, mention: Mention, tail: str, file: Path) -> bool:
        """Whether a missing path was meant to exist. Half of them are plans, samples or a program's files."""
        first, _, rest = tail.partition("/")
        is_anchored = bool(rest) and (
            first == "docs"
            or f"\n/{first}/" in self._present
            or f"/{posixpath.dirname(tail)}/" in self._present
        )
        if mention.is_link or (is_anchored and tail.endswith(".md")):
            return True
        last_seen = next(
            (commit for commit, paths in self._deletions if f"/{tail}\n" in paths or f"/{tail}/" in paths), ""
        )
        if not self._has_a_history:
            return bool(last_seen or (is_anchored and (mention.target.endswith("/") or _FILE.search(tail))))
        # The surest sign: the file already named it while it was there.
        name = file.relative_to(self._root).as_posix()
        then = last_seen and git.ask(self._root, "cat-file", "blob", f"{last_seen}:{name}")
        return bool(then and mention.name.encode() in then)

    def _lacks_script(self, mention: Mention) -> bool:
        names = self._scripts_of(mention.runner)
        return names is not None and mention.target not in names

    def _is_out_of_sight(self, paths: Iterable[str]) -> bool:
        """Whether git ignores one of the paths, or it lies in a submodule or behind a link."""
        spellings = [f"{path}{end}" for path in paths for end in ("", "/")]
        is_ignored = git.ask(
            self._root, "--no-literal-pathspecs", "check-ignore", "--no-index", "--", *spellings
        )
        parents = {_key(parent.as_posix()) for path in spellings for parent in Path(path).parents}
        return bool(is_ignored) or any(f"\n/{parent}\n" in self._present for parent in parents)

    @cached_property
    def _paths(self) -> list[str]:
        listed = git.ask(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listed is None:
            return list(self._walked())
        removed = set(_names(git.ask(self._root, "ls-files", "-z", "--deleted")))
        return [path for path in _names(listed) if path not in removed]

    @cached_property
    def _present(self) -> str:
        return _searchable(self._paths)

    @cached_property
    def _deletions(self) -> list[tuple[str, str]]:
        """Each set of paths that was deleted, newest first, after the last commit that had it."""
        log = ("log", f"-{_COMMITS_SEARCHED}", "--no-show-signature", "--no-renames", "--diff-filter=D")
        commits = (git.ask(self._root, *log, "--name-only", "-z", "--format=%x01%H") or b"").split(b"\1")
        uncommitted = git.ask(self._root, "diff-index", "--diff-filter=D", "--name-only", "-z", "HEAD")
        return [
            ("HEAD", _searchable(_names(uncommitted))),
            *((f"{names[0]}^", _searchable(names[1:])) for names in map(_names, commits) if names),
        ]

    @cached_property
    def _has_a_history(self) -> bool:
        commits = git.ask(self._root, "rev-list", f"-{_COMMITS_IN_A_HISTORY}", "HEAD") or b""
        return len(commits.split()) == _COMMITS_IN_A_HISTORY

    def _walked(self) -> Iterator[str]:
        folders, count = [self._root], 0
        while folders and count < _MOST_PATHS:
            folder, inner, files = next(os.walk(folders.pop(0)), ("", [], []))
            folders += (Path(folder, name) for name in inner if not _MADE_BY_TOOLS.search(name))
            count += len(inner) + len(files)
            yield from (disk.relative_path(Path(folder, name), self._root) for name in files)


def _names(listing: bytes | None) -> list[str]:
    return [name.strip("\n") for name in (listing or b"").decode(errors="replace").split("\0") if name]


def _key(path: str) -> str:
    return normalized(path).casefold()


def _searchable(paths: Iterable[str]) -> str:
    """The paths as one text, in which any end of one can be looked for: first folders are left out."""
    return "\n" + "".join(f"/{_key(path)}\n" for path in paths)
