"""Decides what a workspace's copy leaves out: the checks, and every other road to the knowledge."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from memory_loop.config import state_home
from memory_loop.experiment.design import Design
from memory_loop.experiment.knowledge import Files
from memory_loop.experiment.store import is_results_folder
from memory_loop.storage.user_files import MAX_FILE_BYTES
from memory_loop.trials.workspace.layout import is_env_file

CHECK_NAME = re.compile("check|test|verif|grade", re.IGNORECASE)


class Hiding:
    def __init__(self, design: Design, knowledge: Files) -> None:
        self.checks = {path.resolve() for path in (*design.hide, *check_scripts(design))}
        self.secrets = {path.resolve() for path in (design.path, Path(state_home()), *design.knowledge_files)}
        self._texts = {data.strip() for data in knowledge.values()} - {b""}
        self._with_env_files = design.setting.gets_env_files

    def is_dropped(self, path: Path) -> bool:
        """Left out with no need to say so here."""
        is_secret = not self._with_env_files and is_env_file(path)
        return is_secret or path.name == "__pycache__" or is_results_folder(path)

    def is_check(self, path: Path) -> bool:
        return _followed(path) in self.checks

    def is_secret(self, path: Path) -> bool:
        if _followed(path) in self.secrets:
            return True
        return bool(self._texts) and small_file(path).replace(b"\r\n", b"\n").strip() in self._texts

    def hides(self, path: Path) -> bool:
        return self.is_dropped(path) or self.is_check(path) or self.is_secret(path)


def check_scripts(design: Design) -> Iterator[Path]:
    """A script that only the workspace has may be the code under test, so there its name decides."""
    for task in design.tasks.values():
        for argv in filter(None, (check.argv for check in task.all_checks)):
            script = task.program(argv)
            if script and (
                CHECK_NAME.search(script.name) or any(task.base / word == script for word in argv)
            ):
                yield script


def small_file(path: Path) -> bytes:
    """Its content, if it is a file that a person could have written."""
    try:
        found = path.stat()
    except OSError:  # a broken link
        return b""
    return path.read_bytes() if stat.S_ISREG(found.st_mode) and found.st_size <= MAX_FILE_BYTES else b""


def _followed(path: Path) -> Path:
    """A walk follows no link, so only the last part of its paths can be one."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path
