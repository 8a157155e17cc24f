"""The workspace that every trial starts from, without the checks or another road to the knowledge."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from memory_loop.config import state_home
from memory_loop.experiment.design import Design
from memory_loop.experiment.knowledge import Knowledge
from memory_loop.experiment.store import is_results_folder
from memory_loop.storage.user_files import MAX_FILE_BYTES
from memory_loop.text import digest
from memory_loop.trials import workspace
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Mode

# Shorter lines of a lesson file turn up anywhere by chance.
_TELLING_LINE_BYTES = 24
_CHECK_NAME = re.compile("check|test|verif|grade", re.IGNORECASE)


class Template:
    """Copied once, so that an edit to the real project during a run reaches neither arm."""

    def __init__(self, design: Design, knowledge: Knowledge, scratch: Path) -> None:
        self.folder = scratch / "template"
        self.origin = self.folder
        self.mode = Mode.SANDBOX if design.setting.is_sandboxed else Mode.COPY
        self.private = [design.path, *design.knowledge_files, *design.hide]
        self.hidden: list[str] = []
        self._design, self._knowledge = design, knowledge
        self._source = design.setting.workspace
        self._for_checks = scratch / "checks"
        self._for_checks.mkdir()
        self._check_files = {path.resolve() for path in (*design.hide, *check_scripts(design))}
        self._secrets = {
            path.resolve() for path in (design.path, Path(state_home()), *design.knowledge_files)
        }
        if self._source:
            workspace.copy(
                self._source, self.folder, self._hide, with_env_files=design.setting.gets_env_files
            )
        else:
            self.folder.mkdir()

    def copy_to(self, folder: Path) -> None:
        workspace.duplicate(self.folder, folder)

    def restore_checks(self, folder: Path) -> None:
        """After the agent has finished, and over anything that it put in their place."""
        for path in workspace.walk(self._for_checks):
            target = folder / path.relative_to(self._for_checks)
            if target.is_symlink() or target.is_file():
                target.unlink()
        shutil.copytree(self._for_checks, folder, dirs_exist_ok=True)

    def digests(self) -> tuple[str, str]:
        """Of what the agent gets, and of what only the checks get."""
        return _tree_digest(self.folder), _tree_digest(self._for_checks)

    def warnings(self) -> list[str]:
        return [*self._leaks(), *dict.fromkeys(self._doubtful_checks())]

    def _leaks(self) -> Iterator[str]:
        lines = (line.strip(b" \t-*#") for data in self._knowledge.values() for line in data.splitlines())
        telling = {line for line in lines if len(line) >= _TELLING_LINE_BYTES}
        for task in self._design.measured:
            if any(line in self._design.tasks[task].prompt.encode() for line in telling):
                yield f"The prompt of {task} quotes the knowledge, so the fresh arm has it too."
        for path in workspace.walk(self.folder) if telling else ():
            data = _small_file(path)
            if any(line in data for line in telling):
                yield (
                    f"{path.relative_to(self.folder)} in the workspace quotes the knowledge, so the fresh "
                    "arm can find it. List the file under `hide`."
                )

    def _doubtful_checks(self) -> Iterator[str]:
        """Only the user knows whether a file that a check names is a check, or the thing checked."""
        for task in self._design.tasks.values():
            scripts = (check.argv for check in task.all_checks if check.argv)
            for word in (word for argv in scripts for word in task.resolved(argv) if not os.path.isabs(word)):
                name = os.path.basename(word)
                if _CHECK_NAME.search(word) and os.path.exists(self.folder / word):
                    yield f"The agent can read and change {word}. If it is a check, list it under `hide`."
                elif not _CHECK_NAME.search(name) and os.path.isfile(self._for_checks / word):
                    yield (
                        f"{word} is kept from the agent, since a check runs it. If it is the code under "
                        "test, run it through [sh, -c, ...]."
                    )

    def describe(self) -> list[str]:
        agent = self._design.setting.agent
        facts = ["Each trial has a new conversation and its own copy of the workspace, without git history."]
        if self.hidden:
            facts.append(f"Left out of the copy: {', '.join(self.hidden)}.")
        if agent_for(self._design.setting).loads_instructions:
            facts.append("claude loads no CLAUDE.md, memory, plugin or setting, and may edit only its copy.")
            facts.append(f"Shell commands allowed, with no sandbox: {', '.join(agent.shell) or 'none'}.")
        else:
            facts.append("A copy is not a sandbox: the command agent runs with all of your rights.")
        return facts

    def _hide(self, path: Path) -> bool:
        if is_results_folder(path) or path.name == "__pycache__":
            return True
        real = Path(os.path.realpath(path))
        name = path.relative_to(self._source or path)
        if real in self._check_files:
            kept = self._for_checks / name
            kept.parent.mkdir(parents=True, exist_ok=True)
            (workspace.copy if path.is_dir() else shutil.copy2)(path, kept)
        elif real not in self._secrets and not self._is_knowledge(path):
            return False
        self.hidden.append(name.as_posix())
        return True

    def _is_knowledge(self, path: Path) -> bool:
        data = _small_file(path).replace(b"\r\n", b"\n").strip() if self._knowledge else b""
        return bool(data) and any(data == known.strip() for known in self._knowledge.values())


def check_scripts(design: Design) -> Iterator[Path]:
    """A script that only the workspace has may be the code under test, so there its name decides."""
    for task in design.tasks.values():
        for check in task.all_checks:
            script = task.program(check.argv) if check.argv else None
            if script and (_CHECK_NAME.search(script.name) or _is_named_from(task.base, script, check.value)):
                yield script


def _is_named_from(base: Path, script: Path, argv: Sequence[str]) -> bool:
    return any(base / word == script for word in argv)


def _small_file(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES else b""


def _tree_digest(folder: Path) -> str:
    def content(path: Path) -> object:
        if path.is_symlink():
            return os.readlink(path)
        return [digest(path.read_bytes()), bool(path.stat().st_mode & 0o100)]

    # Folders do not count: making the parent of --out must not change the snapshot.
    paths = (path for path in workspace.walk(folder) if path.is_symlink() or path.is_file())
    return digest({path.relative_to(folder).as_posix(): content(path) for path in paths})
