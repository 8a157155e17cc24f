"""Every file of rules for a project: those that Claude Code loads there, and the tracked ones."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from memory_loop.claude_code.loading import Loaded, advice
from memory_loop.claude_code.loading.discovery import Discovery, FileScope, discover
from memory_loop.claude_code.settings import config_folder
from memory_loop.core.config import Config
from memory_loop.core.repository import checkout_root, in_main_checkout, project_of
from memory_loop.core.system.disk import real
from memory_loop.rules import files
from memory_loop.rules.rule import Reading


def rule_sources(config: Config, project: Path) -> list[Reading]:
    """The text of each file, not yet parsed: those that load, then the other tracked ones."""
    discovery = discover(project)
    loaded = {real(file.path): file.loaded for file in discovery.files}
    found = (*(file.path for file in discovery.files), *discovery.unreadable)
    paths = [*map(str, found), *_unloaded(config, real(project), discovery)]
    readings = files.read_sources(config, paths) if paths else []
    return [reading._replace(loaded=loaded.get(real(reading.path), Loaded.NEVER)) for reading in readings]


def read_rules(config: Config, project: Path) -> list[Reading]:
    return [files.parse_reading(config, unparsed) for unparsed in rule_sources(config, project)]


def load_warnings(config: Config, project: Path) -> list[str]:
    """For each tracked file that Claude Code does not load here, why, and what would make it load."""
    project = real(project)
    discovery = discover(project)
    paths = [Path(path) for path in _unloaded(config, project, discovery) if os.path.isfile(path)]
    warnings = [advice.not_loaded(path, project, discovery) for path in paths]
    return [*warnings, *advice.cut_short(discovery)]


def _unloaded(config: Config, project: Path, discovery: Discovery) -> list[str]:
    """The tracked files that concern this project and do not load in it."""
    # A worktree loads its own copy of a file that was tracked in the main checkout.
    loaded = {in_main_checkout(real(file.path)) for file in discovery.files}
    tracked = list(config.lesson_files)
    is_default = Path(config.habits_path) == Path.home() / ".claude/groundwork/HABITS.md"
    if not os.path.lexists(config.habits_path) and (len(tracked) > 1 or (is_default and loaded)):
        tracked.remove(config.habits_path)
    return [
        path
        for path in {real(name): name for name in tracked}.values()
        if in_main_checkout(real(path)) not in loaded
        and (path == config.habits_path or not _is_anothers(Path(path), project))
    ]


def _is_anothers(path: Path, project: Path) -> bool:
    """Whether a file belongs to some other repository. A repository of dotfiles is the person's own."""
    root = checkout_root(real(path.parent))
    if root is None or path.is_relative_to(config_folder()) or real(Path.home()).is_relative_to(root):
        return False
    return project_of(root) != project_of(project)


def personal_files(folder: Path, readings: Iterable[Reading]) -> set[str]:
    """The files among `readings` that are the person's own.

    They are user files, auto-memory, CLAUDE.local.md, what those import, and any file outside the repository
    that is not a managed one.
    """
    personal: set[Path] = set()
    managed = set()
    for file in discover(folder).files:  # an importer comes before what it imports
        if file.scope is FileScope.MANAGED:
            managed.add(real(file.path))
        elif (
            file.scope is not FileScope.PROJECT
            or file.is_local
            or (file.origin and real(file.origin.importer) in personal)
        ):
            personal.add(real(file.path))
    root = real(checkout_root(folder) or folder)
    paths = {reading.file: real(reading.path) for reading in readings}
    return {
        file
        for file, path in paths.items()
        if path in personal or not (path in managed or root in path.parents)
    }
