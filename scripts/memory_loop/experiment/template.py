"""The workspace that every trial of an experiment starts from."""

from __future__ import annotations

import shutil
from pathlib import Path

from memory_loop.experiment.design import Design
from memory_loop.experiment.hiding import Hiding
from memory_loop.lessons.discovery.disk import real
from memory_loop.trials import workspace
from memory_loop.trials.case import Mode


class Template:
    """Copied once, so that an edit to the real project during a run reaches neither arm."""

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
        """After the agent has finished, and over anything that it put in their place."""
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
