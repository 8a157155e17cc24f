"""Where a run takes place: the files that it starts from, and its scratch folder."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from memory_loop.core.system import disk
from memory_loop.isolation import workspace
from memory_loop.isolation.workspace import relocation
from memory_loop.trials.case import Mode


class Environment(Protocol):
    @property
    def mode(self) -> Mode: ...

    @property
    def origin(self) -> Path | None:
        """The folder that a copy starts out equal to."""

    @property
    def private(self) -> Sequence[Path]:
        """What a sandbox must keep from the agent, beside the real workspace."""

    def copy_to(self, folder: Path) -> None:
        """Make the folder, with the files that a run starts from."""

    def restore_checks(self, folder: Path) -> None:
        """Put back what was kept from the agent, once it has finished."""


class Checkout(NamedTuple):
    """A person's own project, or with no `origin` an empty folder."""

    mode: Mode
    origin: Path | None
    with_env_files: bool
    replacements: Mapping[str, str]
    """Other texts for rule files, by their real paths. No text at all stands for no file."""
    private: Sequence[Path] = ()

    def copy_to(self, folder: Path) -> None:
        if self.origin is None:
            folder.mkdir()
            return
        root = self.origin.resolve()
        texts = {disk.real(path): text for path, text in self.replacements.items()}
        replaced = {path.relative_to(root): text for path, text in texts.items() if path.is_relative_to(root)}
        workspace.copy(self.origin, folder, with_env_files=self.with_env_files, replaced=replaced)

    def restore_checks(self, folder: Path) -> None:
        """Nothing was kept back."""


class Worksite:
    """One run's scratch folder. The copy in it is made when first needed, as a dry run may need none."""

    def __init__(self, environment: Environment, scratch: Path) -> None:
        self.environment = environment
        self.scratch = scratch
        self.knowledge = scratch / "knowledge"
        self._copy: Path | None = None

    def copy(self) -> Path:
        if self._copy is None:
            self.environment.copy_to(self.scratch / "workspace")
            self._copy = self.scratch / "workspace"
        return self._copy

    def variables(self, real: Path | None) -> dict[str, str]:
        """The environment variables that lead into the real workspace, made to lead into the copy.

        An activated PATH is one example.
        """
        return relocation.moved_variables(real, self.copy(), os.environ) if real else {}

    def adopt(self, copy: Path) -> None:
        """Take a copy that the agent laid out for itself as the one that scripts check."""
        self._copy = copy
