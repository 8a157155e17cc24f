"""Asks git about a person's repository. It may fetch nothing, and run nothing that the repository names."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

_SECONDS = 120
_GIT = ("git", "-c", "core.fsmonitor=", "-c", "protocol.allow=never", "--literal-pathspecs")
_NO_FETCH = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}


def ask(folder: Path, *arguments: str) -> bytes | None:
    """What git printed, or None if it failed. Use plumbing, which starts no pager, hook or filter."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        return subprocess.run(
            [*_GIT, *arguments],
            cwd=folder,
            env=inherited | _NO_FETCH,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def first_commit(folder: Path) -> str:
    """The commit that the checked-out history begins with, or "" if git cannot tell."""
    roots = ask(folder, "rev-list", "--first-parent", "--max-parents=0", "HEAD")
    return (roots or b"").decode().strip()
