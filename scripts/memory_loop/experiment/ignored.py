"""Asks git which files of a workspace it ignores, without letting it run anything that a repository names."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from memory_loop.repository import checkout_root
from memory_loop.trials.scratch import scratch_folder

_GIT = ("git", "-c", "core.fsmonitor=", "-c", "protocol.allow=never")
_LIST = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_GIT_SECONDS = 120


def ignored_in(folder: Path) -> set[str]:
    """The full paths of the ignored files and folders, but not of what those folders hold.

    A folder that no repository tracks is judged by its own .gitignore files.
    """
    names = _git(folder, *_LIST) if checkout_root(folder) else None
    if names is None or "./" in names:
        with scratch_folder() as empty:
            _git(empty, "init", "--bare", "--template=")
            names = _git(folder, f"--git-dir={empty}", "--work-tree=.", *_LIST) or []
    return {os.path.join(folder, name.rstrip("/")) for name in names if name != "./"}


def _git(folder: Path, *arguments: str) -> list[str] | None:
    """The names that it printed, which need not be UTF-8. None if it failed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        printed = subprocess.run(
            [*_GIT, *arguments],
            cwd=folder,
            env={**environment, "GIT_NO_LAZY_FETCH": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(printed).split("\0")[:-1]
