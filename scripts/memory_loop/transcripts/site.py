"""Where a call was made, so that `src/a.py` means the same from every folder and checkout."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple

from memory_loop.core.system import paths
from memory_loop.core.text import normalized

# These are known by their place, since git forgets a worktree once it is removed.
INNER_WORKTREE = re.compile(r"(.*?)/\.(?:claude/)?worktrees/[^/]+(?=/)")


class Site(NamedTuple):
    """Its folders are in the one form of `system.paths`."""

    root: str
    """Of the checkout in which the run or session began. Empty if that is not known."""
    cwd: str = ""
    """Empty if that is not known. The call is then taken to start at the root."""
    checkouts: tuple[str, ...] = ()
    """The root of each checkout of the project."""

    @lru_cache(maxsize=2048)  # noqa: B019 (a site is a small value)
    def relative(self, path: str) -> str:
        """From the root of the checkout that holds it. Any other path is whole, as far as `cwd` tells."""
        typed = paths.joined(self.cwd, paths.one_form(path, self.root))
        if typed.startswith("$"):
            return typed
        whole = paths.joined(self.root, _with_home(typed))
        root = self.checkout_of(whole)
        return paths.inside(root, whole) if root else typed

    def checkout_of(self, path: str) -> str:
        """The innermost that holds an absolute path, or "" if none does."""
        root = ""
        for each in (self.root, *self.checkouts):
            if len(each) > len(root) and paths.inside(each, path):
                root = each
        inner = root and "worktrees/" in path and INNER_WORKTREE.match(f"{path}/")
        return inner[0] if inner and len(inner[1]) >= len(root) else root

    def holds(self, path: str) -> bool:
        """Whether a path that `relative` gave may be one of the project's files."""
        is_outside = path.startswith(("~", "../", "$")) or (paths.is_absolute(path) and bool(self.root))
        return not is_outside and "/.git/" not in f"/{path}"


def _with_home(path: str) -> str:
    return (
        paths.one_form(os.path.expanduser("~")) + path[1:] if path == "~" or path.startswith("~/") else path
    )


def project_path(path: str, folder: str) -> str:
    """From `folder` if it lies inside, and otherwise as it was given."""
    root = paths.joined("", normalized(folder)) if folder else ""
    given = paths.joined("", paths.one_form(path, root))
    return (root and paths.inside(root, paths.joined(root, path))) or given


def with_paths_moved(text: str, was: str, now: str) -> str:
    """The text, with each path into one folder leading into another."""
    if not was.strip("/"):
        return text
    return re.sub(rf"(?<![\w.-]){paths.spellings(was)}(?![\w-]|\.\w)", lambda _: paths.one_form(now), text)
