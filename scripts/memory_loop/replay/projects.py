"""A correction's project gives it its config and lessons, wherever replay is started."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from memory_loop.config import Config, load_config
from memory_loop.lessons import files, setup
from memory_loop.lessons.changes import Revision
from memory_loop.lessons.lesson import Reading
from memory_loop.replay.correction import Correction
from memory_loop.replay.store import Snapshot
from memory_loop.replay.verdict import Verdict, confirmed
from memory_loop.storage.journal import Warn
from memory_loop.trials import claude, trial
from memory_loop.trials.case import CLAUDE
from memory_loop.trials.outcome import AgentError
from memory_loop.trials.pool import Budget


class Project:
    """Read once, so that every run of one command sees the same lessons."""

    def __init__(self, folder: Path, warn: Warn) -> None:
        self.folder = folder
        self.config: Config = load_config(str(folder))
        sources = files.read_sources(self.config)
        for problem in (*self.config.problems, *files.troubles(each for each in sources if each.error)):
            warn(problem)
        self.snapshot: Snapshot = {each.file: each.source for each in sources if not each.error}

    @cached_property
    def readings(self) -> list[Reading]:
        """Parsed on first use, since a run that passes needs only the text."""
        return files.parse_sources(self.config, self.snapshot)

    def revision_since(self, earlier: Snapshot) -> Revision:
        return Revision(files.parse_sources(self.config, earlier), self.readings)

    def attempt(
        self, correction: Correction, budget: Budget, variant: Snapshot | None = None
    ) -> trial.Result:
        """One dry run, with the real lessons or with a variant of them."""
        texts = self.snapshot if variant is None else variant
        lessons = {os.path.expanduser(file): text for file, text in texts.items()}
        return trial.rehearse(correction.case, self.folder, lessons, budget, is_variant=variant is not None)

    def verdict(self, correction: Correction, budget: Budget, variant: Snapshot | None = None) -> Verdict:
        return confirmed(lambda: self.attempt(correction, budget, variant), correction.attempts)

    def unloaded_files(self) -> Iterator[str]:
        """A warning for each lesson file that Claude Code would not see here."""
        loaded = claude.loaded_memory_files(self.folder) if self.snapshot else set()
        for path in map(os.path.expanduser, self.snapshot):
            if os.path.realpath(path) not in loaded:
                yield (
                    f"Claude Code does not load {path} in {self.folder}, so a replay tests nothing of it. "
                    f"Add this line to CLAUDE.md: {setup.import_line(path)}"
                )


def open_projects(
    corrections: Iterable[Correction], warn: Warn, *, to_run: bool = True
) -> dict[Path, Project]:
    """Before a run, this also asks Claude Code whether it loads the lesson files."""
    listed = list(corrections)
    projects = {folder: Project(folder, warn) for folder in dict.fromkeys(each.project for each in listed)}
    for folder in dict.fromkeys(each.project for each in listed if to_run and each.case.agent.type == CLAUDE):
        try:
            for warning in projects[folder].unloaded_files():
                warn(warning)
        except AgentError as error:
            warn(f"could not ask Claude Code which files it loads in {folder}: {error}")
    return projects
