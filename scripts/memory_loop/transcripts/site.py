"""Where a call was made, so that `src/a.py` means the same from every folder and checkout."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple

from memory_loop.core.patterns import lazy_regex
from memory_loop.core.system import paths
from memory_loop.core.text import normalized

# A worktree inside a checkout is known by its place, since git forgets a worktree once it is removed.
INNER_WORKTREE = lazy_regex(r"(.*?)/\.(?:claude/)?worktrees/[^/]+(?=/)")


class Site(NamedTuple):
    """The folders around a call, all in the one form of `system.paths`."""

    root: str
    """The root of the checkout in which the run or session began. Empty if that is not known."""
    cwd: str = ""
    """The call's working folder. Empty if that is not known: the call is then taken to start at the root."""
    checkouts: tuple[str, ...] = ()
    """The root of each checkout of the project."""

    @lru_cache(maxsize=2048)  # noqa: B019 (a site is a small value)
    def relative(self, path: str) -> str:
        """The path from the root of its checkout. One outside them all is whole, as far as `cwd` tells."""
        typed = paths.joined(self.cwd, paths.one_form(path, self.root))
        if typed.startswith("$"):
            return typed
        whole = paths.joined(self.root, _with_home(typed))
        root = self.checkout_of(whole)
        return paths.inside(root, whole) if root else typed

    def checkout_of(self, path: str) -> str:
        """The root of the innermost checkout that holds an absolute path, or "" if none does."""
        root = ""
        for checkout in (self.root, *self.checkouts):
            if len(checkout) > len(root) and paths.inside(checkout, path):
                root = checkout
        inner = root and "worktrees/" in path and INNER_WORKTREE.match(f"{path}/")
        return inner[0] if inner and len(inner[1]) >= len(root) else root

    def is_outside(self, path: str) -> bool:
        """Whether a path that `relative` gave lies outside the project."""
        return f"{path}/".startswith(("~", "../")) or (paths.is_absolute(path) and bool(self.root))

    def holds(self, path: str) -> bool:
        """Whether a path that `relative` gave may be one of the project's files."""
        return not (self.is_outside(path) or path.startswith("$") or "/.git/" in f"/{path}")


def _with_home(path: str) -> str:
    return (
        paths.one_form(os.path.expanduser("~")) + path[1:] if path == "~" or path.startswith("~/") else path
    )


def project_path(path: str, folder: str) -> str:
    """The path relative to `folder` if it lies inside, and otherwise as it was given."""
    root = paths.joined("", normalized(folder)) if folder else ""
    given = paths.joined("", paths.one_form(path, root))
    return (root and paths.inside(root, paths.joined(root, path))) or given


def with_paths_moved(text: str, old_folder: str, new_folder: str) -> str:
    """The text, with each path into `old_folder` leading into `new_folder` instead."""
    if not old_folder.strip("/"):
        return text
    return re.sub(
        rf"(?<![\w.-]){paths.spellings(old_folder)}(?![\w-]|\.\w)", lambda _: paths.one_form(new_folder), text
    )
