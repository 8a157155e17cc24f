"""Where a folder stands in its git repository. Read from files, since git runs what a repository names."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path


def checkout_root(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if os.path.exists(parent / ".git")), None)


def in_main_checkout(folder: Path) -> Path:
    """The same place in the main checkout, for a folder of a linked worktree. Any other is itself."""
    root = checkout_root(folder)
    shared = root and _shared_git_folder(root)
    if root is None or shared is None or shared.name != ".git":
        return folder
    return shared.parent / folder.relative_to(root)


def in_checkout_of(here: Path, path: Path) -> Path:
    """The same place as `path` in the checkout around `here`. Just `path`, unless they share a repository."""
    ours, theirs = checkout_root(here), checkout_root(path)
    if ours is None or theirs is None or _git_folder_of_all(ours) != _git_folder_of_all(theirs):
        return path
    return ours / path.relative_to(theirs)


def branch_of(root: Path) -> str:
    """The branch that is checked out, or "" if none is."""
    git_folder = _path_in(root / ".git", "gitdir:") or root / ".git"
    return _line_in(git_folder / "HEAD").partition("ref: refs/heads/")[2]


def project_of(folder: Path) -> Path:
    """The folder that ids belong to: one for a whole repository, with its worktrees and subfolders."""
    main = in_main_checkout(folder)
    return checkout_root(main) or main


def worktrees(project: Path) -> list[Path]:
    """The linked worktrees that git still knows, whether or not their folders remain."""
    folders = []
    for pointer in sorted(project.glob(".git/worktrees/*/gitdir")):
        if git_file := _path_in(pointer):
            folders.append(git_file.parent)
    return folders


def _shared_git_folder(root: Path) -> Path | None:
    git_folder = _path_in(root / ".git", "gitdir:")
    return git_folder and _path_in(git_folder / "commondir")


def _git_folder_of_all(root: Path) -> Path:
    return _shared_git_folder(root) or Path(os.path.realpath(root / ".git"))


def _path_in(file: Path, prefix: str = "") -> Path | None:
    named = _line_in(file).removeprefix(prefix).strip()
    return Path(os.path.realpath(file.parent / named)) if named else None


def _line_in(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return os.fsdecode(opened.readline(4096)).replace("\0", "").strip()
    return ""
