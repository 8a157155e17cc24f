"""Sorts the files of a workspace by who will get them, without copying any."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from memory_loop.experiment.hiding import Hiding
from memory_loop.experiment.ignored import ignored_in
from memory_loop.trials import workspace


class Survey(NamedTuple):
    """Files and links by their names in the copy."""

    given: dict[str, Path]
    """What the agent gets, but for what git ignores."""
    checks: dict[str, Path]
    """What only the checks get."""
    hidden: list[str]
    ignored: list[Path]
    """Files and whole folders. The agent gets these too."""


def survey(source: Path | None, hiding: Hiding, *, heeds_git: bool = True) -> Survey:
    found = Survey({}, {}, [], [])
    if source is None:
        return found
    is_ignored = _Ignored(source) if heeds_git else lambda _: False

    def keep_back(path: Path) -> None:
        name = path.relative_to(source).as_posix()
        found.hidden.append(name)
        if hiding.is_check(path):
            real = path.resolve()
            inside = _files(real, is_ignored) if real.is_dir() else [real]
            found.checks.update({(name / each.relative_to(real)).as_posix(): each for each in inside})

    def is_set_aside(path: Path) -> bool:
        if is_ignored(path):
            found.ignored.append(path)
        elif hiding.is_dropped(path):
            pass
        elif hiding.hides(path):
            keep_back(path)
        else:
            return False
        return True

    found.given.update({path.relative_to(source).as_posix(): path for path in _files(source, is_set_aside)})
    # What the file names counts even where git ignores it.
    for path in sorted({*hiding.checks, *hiding.secrets}):
        if source in path.parents and path.exists() and any(map(is_ignored, (path, *path.parents))):
            keep_back(path)
    return found


def _files(folder: Path, is_left_out: Callable[[Path], bool]) -> Iterator[Path]:
    """Folders do not count: making the parent of --out must not change the snapshot."""
    return (path for path in workspace.walk(folder, is_left_out) if path.is_symlink() or path.is_file())


class _Ignored:
    """Tells whether git ignores a path. Ask of parents first: a repository inside has rules of its own."""

    def __init__(self, source: Path) -> None:
        self._source, self._paths = source, ignored_in(source)

    def __call__(self, path: Path) -> bool:
        if str(path) in self._paths:
            return True
        if self._source in path.parents and os.path.exists(path / ".git") and not path.is_symlink():
            self._paths |= ignored_in(path)
        return False
