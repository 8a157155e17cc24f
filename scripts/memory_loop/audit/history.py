"""What a file of rules held at an earlier time, by git."""

from __future__ import annotations

import os
import subprocess
from functools import cached_property
from pathlib import Path

from memory_loop.repository import checkout_root

_SECONDS = 30
# Plumbing starts no pager, hook or filter. These stop a monitor of the tree, and a partial clone's fetch.
_GIT = ("git", "-c", "core.fsmonitor=false", "--literal-pathspecs")
_NO_FETCH = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}


class History:
    """The commits of one file on the branch that is checked out. Git is asked only when it is needed."""

    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.realpath(path))
        self._root = checkout_root(self._path.parent)
        self._name = self._path.relative_to(self._root or self._path.parent).as_posix()
        self._texts: dict[str, str | None] = {}

    def text_at(self, time: float) -> str | None:
        """Empty before the file was first committed, and None where git cannot tell."""
        commit = next((commit for committed, commit in self._commits if committed <= time), None)
        if commit is None:
            return "" if self._commits and not self._is_shallow else None
        if commit not in self._texts:
            self._texts[commit] = self._git("cat-file", "blob", f"{commit}:{self._name}")
        return self._texts[commit]

    def has_commit_after(self, time: float) -> bool:
        return any(committed > time for committed, _ in self._commits)

    @cached_property
    def _commits(self) -> list[tuple[int, str]]:
        """Newest first."""
        listing = self._git("rev-list", "--first-parent", "--timestamp", "HEAD", "--", self._name) or ""
        return [(int(time), commit) for time, commit in map(str.split, listing.splitlines())]

    @cached_property
    def _is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository") != "false\n"

    def _git(self, *arguments: str) -> str | None:
        if self._root is None:
            return None
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            done = subprocess.run(
                [*_GIT, *arguments],
                cwd=self._root,
                env=inherited | _NO_FETCH,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        return done.stdout.decode(errors="replace")
