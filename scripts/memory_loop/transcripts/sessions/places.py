"""The checkouts that a past session worked in, so that `src/a.py` means the same in each."""

from __future__ import annotations

import posixpath
import re
from pathlib import Path, PurePosixPath

from memory_loop.repository import checkout_root, project_of, worktrees
from memory_loop.transcripts.sessions.files import folder_name
from memory_loop.transcripts.tools import normalized, project_path

# These are known by their place, since git forgets a worktree once it is removed.
_INNER_WORKTREE = re.compile(r"(.*?)/\.(?:claude/)?worktrees/[^/]+(?=/)")


class Places:
    def __init__(self, cwd: str, file: Path) -> None:
        """`cwd` is the first working folder that the session's `file` names."""
        # The agent may have changed folder by then, but the file is kept under the name of the first.
        above = map(str, PurePosixPath(cwd).parents)
        start = next((each for each in above if folder_name(each) == file.parent.name), cwd)
        inner = _INNER_WORKTREE.match(f"{start}/")
        self.project = project_of(Path(inner[1] if inner else start)) if start else Path()
        """The same for all sessions of one repository."""
        known = [self.project, checkout_root(Path(start)), *worktrees(self.project)] if start else []
        self._roots = sorted({normalized(str(root)) for root in known if root}, key=len, reverse=True)
        self.root = self._root_of(normalized(start)) or start

    def relative(self, path: str, cwd: str) -> str:
        """From the root of the checkout that holds it, and otherwise whole."""
        if path.startswith("~"):
            return path
        whole = posixpath.normpath(posixpath.join(normalized(cwd) or self.root, path))
        return project_path(whole, self._root_of(whole))

    def _root_of(self, path: str) -> str:
        root = next((each for each in self._roots if f"{path}/".startswith(f"{each}/")), "")
        inner = root and "worktrees/" in path and _INNER_WORKTREE.match(f"{path}/")
        return inner[0] if inner and len(inner[1]) >= len(root) else root
