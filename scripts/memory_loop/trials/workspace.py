"""Throwaway copies of a project, with nothing in them that leads back to it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from memory_loop.language import Words
from memory_loop.trials import process
from memory_loop.trials.errors import AgentError
from memory_loop.trials.scratch import scratch_folder as scratch_folder

_GIT_SECONDS = 300
_NEUTRAL_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "memory-loop" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "memory-loop@example.invalid" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_DATE": "2000-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")},
}


def walk(root: Path, is_hidden: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Folders, regular files and inward links, parents first and sorted. Never `.git`."""
    real_root = root.resolve()
    folders = [root]
    while folders:
        for path in sorted(folders.pop().iterdir()):
            if path.name == ".git" or is_hidden(path):
                continue
            if path.is_symlink():
                if Path(os.path.realpath(path)).is_relative_to(real_root):
                    yield path
            elif path.is_dir():
                folders.append(path)
                yield path
            elif path.is_file():
                yield path


def inward_target(link: Path) -> str:
    return os.path.relpath(os.path.realpath(link), link.parent.resolve())


def copy(source: Path, target: Path, is_hidden: Callable[[Path], bool] = lambda _: False) -> None:
    """A repository becomes a new one with a single commit: no remote, no hooks and no history."""
    source = source.resolve()
    target.mkdir()
    scratch = target.parent.resolve()  # may lie inside the source
    for path in walk(source, lambda path: path == scratch or is_hidden(path)):
        duplicate = target / path.relative_to(source)
        if path.is_symlink():
            duplicate.symlink_to(inward_target(path))
        elif path.is_dir():
            duplicate.mkdir()
        else:
            shutil.copy2(path, duplicate)
    if (source / ".git").exists() and shutil.which("git"):
        for step in (["init", "--template="], ["add", "-A"], ["commit", "--allow-empty", "-m", "Start"]):
            done = process.run(
                ["git", "-c", "gc.auto=0", *step], target, _GIT_SECONDS, "", _NEUTRAL_GIT
            ).whole()
            if done.code:
                raise AgentError(
                    "workspace",
                    Words(
                        f"git {step[0]} in the copy of {source} ",
                        f"{source}의 복사본에서 git {step[0]} 실패, ",
                    )
                    + done.complaint(),
                )


def file_states(folder: Path) -> dict[str, tuple[int, int]]:
    """Enough to tell which files have been written since."""
    stats = ((path, path.lstat()) for path in walk(folder) if not path.is_dir())
    return {path.relative_to(folder).as_posix(): (stat.st_size, stat.st_mtime_ns) for path, stat in stats}
