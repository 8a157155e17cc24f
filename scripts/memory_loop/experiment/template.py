"""The workspace that every trial starts from: what it hides from the agent, and what only the checks get."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from memory_loop.core import git
from memory_loop.core.config import state_home
from memory_loop.core.repository import checkout_root
from memory_loop.core.system.disk import real
from memory_loop.experiment.design import Design, is_results_folder
from memory_loop.experiment.knowledge import Files
from memory_loop.isolation import workspace
from memory_loop.isolation.scratch import scratch_folder
from memory_loop.isolation.workspace.layout import is_env_file
from memory_loop.storage.user_files import MAX_FILE_BYTES
from memory_loop.trials.case import Mode

CHECK_NAME = re.compile("check|test|verif|grade", re.IGNORECASE)

_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


class Hiding:
    def __init__(self, design: Design, knowledge: Files) -> None:
        self.checks = {path.resolve() for path in (*design.hide, *check_scripts(design))}
        self.secrets = {path.resolve() for path in (design.path, Path(state_home()), *design.knowledge_files)}
        self._texts = {data.strip() for data in knowledge.values()} - {b""}
        self._with_env_files = design.setting.gets_env_files

    def is_dropped(self, path: Path) -> bool:
        """Whether the path is left out of the copy without being listed as hidden."""
        is_withheld = not self._with_env_files and is_env_file(path)
        return is_withheld or path.name == "__pycache__" or is_results_folder(path)

    def is_check(self, path: Path) -> bool:
        return _followed(path) in self.checks

    def is_secret(self, path: Path) -> bool:
        if _followed(path) in self.secrets:
            return True
        return bool(self._texts) and small_file(path).replace(b"\r\n", b"\n").strip() in self._texts

    def hides(self, path: Path) -> bool:
        return self.is_dropped(path) or self.is_check(path) or self.is_secret(path)


def check_scripts(design: Design) -> Iterator[Path]:
    """The scripts that the checks run, which are kept from the agent.

    A script that only the workspace has may be the code under test, so there its name decides.
    """
    for task in design.tasks.values():
        for argv in filter(None, (check.argv for check in task.all_checks)):
            script = task.program(argv)
            if script and (
                CHECK_NAME.search(script.name) or any(task.base / word == script for word in argv)
            ):
                yield script


def small_file(path: Path) -> bytes:
    """The content of a regular file small enough for a person to have written. Empty for anything else."""
    try:
        status = path.stat()
    except OSError:  # a broken link
        return b""
    return path.read_bytes() if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES else b""


def _followed(path: Path) -> Path:
    """The path, resolved if it is a link. A walk follows no link, so only a path's last part can be one."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


class Survey(NamedTuple):
    """The workspace's files and links, by their names in the copy, grouped by who gets them."""

    given: dict[str, Path]
    """What the agent gets, but for what git ignores."""
    checks: dict[str, Path]
    """What only the checks get."""
    hidden: list[str]
    ignored: set[str]
    """The full paths of the files and whole folders that git ignores. The agent gets these too."""


def survey(source: Path | None, hiding: Hiding, *, heeds_git: bool = True) -> Survey:
    surveyed = Survey({}, {}, [], ignored_in(source) if source and heeds_git else set())
    if source is None:
        return surveyed

    def files(folder: Path, is_left_out: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
        """Files and links, but no folders: making the parent of --out must not change the snapshot."""
        for path in workspace.walk(folder, is_left_out, surveyed.ignored):
            if path.is_symlink() or path.is_file():
                yield path
            elif heeds_git and os.path.exists(path / ".git"):  # a repository inside has rules of its own
                surveyed.ignored.update(ignored_in(path))

    def keep_back(path: Path) -> None:
        name = path.relative_to(source)
        surveyed.hidden.append(name.as_posix())
        if hiding.is_check(path):
            target = path.resolve()
            inside = files(target) if target.is_dir() else [target]
            surveyed.checks.update({(name / file.relative_to(target)).as_posix(): file for file in inside})

    def is_set_aside(path: Path) -> bool:
        is_hidden = hiding.hides(path)
        if is_hidden and not hiding.is_dropped(path):
            keep_back(path)
        return is_hidden

    surveyed.given.update({path.relative_to(source).as_posix(): path for path in files(source, is_set_aside)})
    # What the experiment's file names counts even where git ignores it.
    for path in sorted({*hiding.checks, *hiding.secrets}):
        if path.exists() and not surveyed.ignored.isdisjoint(map(str, (path, *path.parents))):
            keep_back(path)
    return surveyed


def ignored_in(folder: Path) -> set[str]:
    """The full paths of the files and folders that git ignores, but not of what those folders hold.

    A folder that no repository tracks is judged by its own .gitignore files.
    """
    listed = git.ask(folder, *_LIST_IGNORED) if checkout_root(folder) else None
    if listed is None or b"./" in listed.split(b"\0"):
        with scratch_folder() as empty:
            git.ask(empty, "init", "--bare", "--template=")
            listed = git.ask(folder, f"--git-dir={empty}", "--work-tree=.", *_LIST_IGNORED) or b""
    names = os.fsdecode(listed).split("\0")[:-1]
    return {os.path.join(folder, name.rstrip("/")) for name in names if name != "./"}


class Template:
    """The copy of the workspace from which each trial's own copy is made.

    It is taken once, so that an edit to the real project during a run reaches neither arm.
    """

    def __init__(self, design: Design, hiding: Hiding, results: Path, scratch: Path) -> None:
        self.mode = Mode.SANDBOX if design.setting.is_sandboxed else Mode.COPY
        self.private = [results, *hiding.checks, *hiding.secrets]
        self.origin: Path | None = None
        self._workspace = design.setting.workspace
        self._for_checks = scratch / "checks"
        self._for_checks.mkdir()
        if source := design.setting.workspace:
            self.origin = scratch / "template"
            # Each trial keeps or removes these, as its arm requires.
            in_place = {path.resolve() for path in design.knowledge_files if design.is_in_place}

            def hides(path: Path) -> bool:
                if hiding.is_check(path):
                    self._keep_for_checks(path, path.relative_to(source))
                return hiding.hides(path) and real(path) not in in_place

            workspace.copy(source, self.origin, hides)

    def copy_to(self, folder: Path) -> None:
        if self.origin:
            workspace.copy(self.origin, folder)
        else:
            folder.mkdir()

    def copy_as_checkout(self, checkout: Path, folder: Path) -> None:
        """Make `folder` stand for the checkout, of which the workspace may be only a part."""
        target = folder / real(self._workspace or checkout).relative_to(checkout)
        target.parent.mkdir(parents=True, exist_ok=True)
        self.copy_to(target)

    def restore_checks(self, folder: Path) -> None:
        """Put the checks' files back once the agent has finished, over anything it put in their place."""
        for path in workspace.walk(self._for_checks):
            target = folder / path.relative_to(self._for_checks)
            if target.is_symlink() or (target.exists() and not target.is_dir()):
                target.unlink()
            elif target.is_dir() and not path.is_dir():
                shutil.rmtree(target)
        shutil.copytree(self._for_checks, folder, dirs_exist_ok=True)

    def _keep_for_checks(self, path: Path, name: Path) -> None:
        kept = self._for_checks / name
        kept.parent.mkdir(parents=True, exist_ok=True)
        (workspace.copy if path.is_dir() else shutil.copy2)(path, kept)
