"""Throwaway copies of a project, with nothing in them that leads back to it."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Callable, Container, Iterator, Mapping
from pathlib import Path

from memory_loop.core.errors import AgentError
from memory_loop.core.language import Words
from memory_loop.core.repository import branch_of, worktrees
from memory_loop.core.system import disk
from memory_loop.isolation import process
from memory_loop.isolation.workspace import layout
from memory_loop.isolation.workspace.relocation import Relocation, bring_interpreter

IsHidden = Callable[[Path], bool]

_BRANCH = re.compile(r"\w[\w./+@-]*")
_GIT_SECONDS = 300
NEUTRAL_GIT = {
    "GIT_CONFIG_GLOBAL": "/dev/null",  # git reads this name on Windows too
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "memory-loop" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "memory-loop@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}
_FIXED_DATES = {f"GIT_{role}_DATE": "2000-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")}


def _nothing(_: Path) -> bool:
    return False


def walk(root: Path, is_hidden: IsHidden = _nothing, skipped: Container[str] = ()) -> Iterator[Path]:
    """Folders, regular files and inward links, parents first and sorted. Never `.git`."""
    real_root = root.resolve()
    for path, entry in layout.entries(root, is_hidden, skipped):
        if not (disk.is_link(entry) and layout.leads_out(path, real_root)):
            yield path


def inward_target(link: Path) -> str:
    return os.path.relpath(os.path.realpath(link), link.parent.resolve())


def copy(
    source: Path,
    target: Path,
    is_hidden: IsHidden = _nothing,
    *,
    with_env_files: bool = True,
    replaced: Mapping[Path, str] | None = None,
) -> None:
    """Copy a project so that its tools work in the copy, and on the copy.

    A repository becomes a new one with a single commit: no remote, no hooks and no history. `replaced` gives
    other texts, by path from `source`, and an empty one for no file. Git never sees the real ones.
    """
    is_secret = _nothing if with_env_files else layout.is_env_file
    twins = worktrees(source) if replaced else []
    _copy_files(source, target, lambda path: is_hidden(path) or is_secret(path) or path in twins)
    for name, text in (replaced or {}).items():
        (target / name).unlink(missing_ok=True)
        if text:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes(text.encode())
    if (source / ".git").exists():
        start_history(target, branch_of(source))


def copy_for_reading(source: Path, target: Path, is_hidden: IsHidden = _nothing) -> None:
    """A cheaper copy, in which nothing will be run. Of installed packages, it has only the Markdown."""
    installed: set[Path] = set()

    def is_left_out(path: Path) -> bool:
        if path.parent in installed and not disk.can_link() and disk.is_link(path):
            return True
        if path.is_dir() and (path.parent in installed or layout.holds_dependencies(path)):
            installed.add(path)
        elif path.parent in installed and path.suffix != ".md":
            return True
        return is_hidden(path)

    copy(source, target, is_left_out)


def start_history(copied: Path, branch: str = "") -> None:
    """Make the copy a repository of one commit. Call it again after a change that git must not reveal."""
    branch = branch or branch_of(copied)
    disk.remove(copied / ".git")
    # A rule may be about the branch. A repository in the reftable format names a false one, `.invalid`.
    named = ["-c", f"init.defaultBranch={branch}"] if _BRANCH.fullmatch(branch) else []
    steps = (["init", "--template="], ["add", "-A"], ["commit", "--allow-empty", "-m", "Start"])
    for step in steps if shutil.which("git") else ():
        argv = ["git", "-c", "gc.auto=0", *named, *step]
        done = process.run(argv, copied, _GIT_SECONDS, "", {**NEUTRAL_GIT, **_FIXED_DATES}).whole()
        if done.code:
            where = Words(f"git {step[0]} in the copy ", f"사본에서 git {step[0]} 실행에 실패했습니다. ")
            raise AgentError("workspace", where + done.complaint())


def file_states(folder: Path) -> dict[str, tuple[int, int]]:
    """Each file's size and time of change, by relative path: enough to tell which are written later."""
    stats = ((path, path.lstat()) for path in walk(folder) if not path.is_dir())
    return {
        path.relative_to(folder).as_posix(): (status.st_size, status.st_mtime_ns) for path, status in stats
    }


def _copy_files(given: Path, target: Path, is_hidden: IsHidden) -> None:
    source, target = given.resolve(), target.absolute()
    target.mkdir()
    scratch = target.parent.resolve()  # may lie inside the source
    relocation = Relocation({source: target, Path(os.path.abspath(given)): target})
    installed, scripts = [], []
    for path, entry in layout.entries(source, lambda path: path == scratch or is_hidden(path)):
        copied = target / path.relative_to(source)
        if disk.is_link(entry):
            _copy_link(path, copied, source)
        elif entry.is_dir():
            copied.mkdir()
            if layout.holds_dependencies(path):
                installed.append(copied)
        # pytest's cached code keeps the path of the real test, and snapshot tools write to that path.
        elif not (path.suffix == ".pyc" and "-pytest-" in path.name):
            shutil.copy2(path, copied)
            if entry.stat().st_mode & stat.S_IXUSR:
                scripts.append(copied)
    for folder in installed:
        if folder.name == layout.NODE_MODULES:
            relocation.mend_node_modules(folder)
        else:
            relocation.mend_python_environment(folder, target)
    relocation.mend_shebangs(scripts)


def _copy_link(link: Path, copied: Path, source: Path) -> None:
    """Copy a link. One that leads out of the source is left out, but for a virtual environment's Python."""
    if not layout.leads_out(link, source):
        disk.link(copied, inward_target(link))
    elif layout.is_interpreter_link(link):
        named = link.parent / os.readlink(link)
        if named.parent == link.parent:
            disk.link(copied, named.name)
        else:
            bring_interpreter(link.resolve(), copied)
