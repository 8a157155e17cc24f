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
    ignored: set[str]
    """The full paths of files and whole folders. The agent gets these too."""


def survey(source: Path | None, hiding: Hiding, *, heeds_git: bool = True) -> Survey:
    found = Survey({}, {}, [], ignored_in(source) if source and heeds_git else set())
    if source is None:
        return found

    def files(folder: Path, is_left_out: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
        """Folders do not count: making the parent of --out must not change the snapshot."""
        for path in workspace.walk(folder, is_left_out, found.ignored):
            if path.is_symlink() or path.is_file():
                yield path
            elif heeds_git and os.path.exists(path / ".git"):  # a repository inside has rules of its own
                found.ignored.update(ignored_in(path))

    def keep_back(path: Path) -> None:
        name = path.relative_to(source)
        found.hidden.append(name.as_posix())
        if hiding.is_check(path):
            real = path.resolve()
            inside = files(real) if real.is_dir() else [real]
            found.checks.update({(name / each.relative_to(real)).as_posix(): each for each in inside})

    def is_set_aside(path: Path) -> bool:
        is_hidden = hiding.hides(path)
        if is_hidden and not hiding.is_dropped(path):
            keep_back(path)
        return is_hidden

    found.given.update({path.relative_to(source).as_posix(): path for path in files(source, is_set_aside)})
    # What the experiment's file names counts even where git ignores it.
    for path in sorted({*hiding.checks, *hiding.secrets}):
        if path.exists() and not found.ignored.isdisjoint(map(str, (path, *path.parents))):
            keep_back(path)
    return found
