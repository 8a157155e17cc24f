"""Today's rules of a project, and the monitors' links to them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from memory_loop.config import Config
from memory_loop.lessons import files
from memory_loop.lessons.discovery import Scope, discover
from memory_loop.lessons.lesson import Lesson, Reading
from memory_loop.lessons.links import Fate, Link, Match, follow
from memory_loop.lessons.lookup import find_among
from memory_loop.lessons.rulebook import read_rules
from memory_loop.monitors.stored import StoredMonitor
from memory_loop.repository import project_of


class Rulebook:
    """The files are read once, when they are first needed."""

    def __init__(self, config: Config, folder: Path) -> None:
        self.folder = folder
        self.project = project_of(folder)
        self._config = config

    @cached_property
    def readings(self) -> list[Reading]:
        return read_rules(self._config, self.folder)

    @property
    def unreadable(self) -> list[str]:
        """Why each file that is there gave no rules."""
        return [each.error for each in self.readings if each.error and files.file_exists(each.path)]

    def linked(self, monitor: StoredMonitor, name: str) -> StoredMonitor:
        """The monitor, linked to the rule that a ref or a phrase names. Raises Refused unless one does."""
        rule = find_among(self.readings, name)
        return monitor._replace(link=Link.to(rule), is_user_level=self._is_user_level(rule))

    def matches(self, monitors: Iterable[StoredMonitor]) -> dict[str, Match]:
        """By the monitor's id, what has become of its rule."""
        links = {monitor.id: monitor.link for monitor in monitors}
        named = [link for link in links.values() if link]
        followed = follow(named, self.readings, files.file_exists) if named else {}
        return {name: followed[link] if link else Match(Fate.UNLINKED) for name, link in links.items()}

    def unmonitored(self, matches: Iterable[Match]) -> list[Lesson]:
        watched = {match.lesson.fingerprint for match in matches if match.lesson}
        return [rule for rule in files.all_lessons(self.readings) if rule.fingerprint not in watched]

    def as_written(self, rule: Lesson) -> str:
        """A rule's own lines, which its text may leave out a part of, or add a table's headers to."""
        source = next(reading.source for reading in self.readings if reading.file == rule.file)
        return "\n".join(source.split("\n")[rule.line - 1 : rule.end_line])

    def _is_user_level(self, rule: Lesson) -> bool:
        return os.path.realpath(os.path.expanduser(rule.file)) in self._user_files

    @cached_property
    def _user_files(self) -> set[str]:
        loaded = [
            file.path for file in discover(self.folder).files if file.scope in (Scope.USER, Scope.MANAGED)
        ]
        habits = Path(self._config.personal_lesson_files[0])
        is_projects = project_of(habits.parent) == self.project and not Path.home().is_relative_to(
            self.project
        )
        return set(map(os.path.realpath, loaded if is_projects else [*loaded, habits]))
