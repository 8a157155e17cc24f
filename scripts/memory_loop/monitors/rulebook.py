"""Today's rules of a project, and the monitors' links to them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from memory_loop.claude_code.loading.discovery import FileScope, discover
from memory_loop.core.config import Config
from memory_loop.core.repository import project_of
from memory_loop.core.system import disk
from memory_loop.monitors.store import StoredMonitor
from memory_loop.rules import files
from memory_loop.rules.identity.links import Fate, Link, Match, follow
from memory_loop.rules.identity.lookup import copies, find_rule
from memory_loop.rules.rule import Reading, Rule
from memory_loop.rules.rulebook import read_rules


class Rulebook:
    """The rules that hold in a folder today. Their files are read once, when they are first needed."""

    def __init__(self, config: Config, folder: Path) -> None:
        self.folder = folder
        self.project = project_of(folder)
        self._config = config

    @cached_property
    def readings(self) -> list[Reading]:
        return read_rules(self._config, self.folder)

    @property
    def troubles(self) -> list[str]:
        """A warning for each rule file that cannot be read, or whose instructions may have been missed."""
        existing = (reading for reading in self.readings if disk.file_exists(reading.path))
        return files.troubles(reading for reading in existing if not reading.is_lesson_file)

    def linked(self, monitor: StoredMonitor, name: str) -> StoredMonitor:
        """The monitor, linked to the rule that a ref or a phrase names. Raises Refused unless one does."""
        rule = find_rule(self.readings, name)
        return monitor._replace(link=Link.to(rule), is_user_level=self._is_user_level(rule))

    def matches(self, monitors: Iterable[StoredMonitor]) -> dict[str, Match]:
        """What has become of each monitor's rule, by the monitor's id."""
        links = {monitor.id: monitor.link for monitor in monitors}
        named = [link for link in links.values() if link]
        followed = follow(named, self.readings, disk.file_exists) if named else {}
        return {
            monitor_id: followed[link] if link else Match(Fate.UNLINKED) for monitor_id, link in links.items()
        }

    def unmonitored(self, matches: Iterable[Match]) -> list[Rule]:
        watched = {
            copy.fingerprint for match in matches if match.rule for copy in copies(self.readings, match.rule)
        }
        return [rule for rule in files.all_rules(self.readings) if rule.fingerprint not in watched]

    def as_written(self, rule: Rule) -> str:
        """A rule's lines as its file has them. Its `text` may leave out a part, or add a table's headers."""
        source = next(reading.source for reading in self.readings if reading.file == rule.file)
        return "\n".join(source.split("\n")[rule.line - 1 : rule.end_line])

    def _is_user_level(self, rule: Rule) -> bool:
        return os.path.realpath(os.path.expanduser(rule.file)) in self._user_files

    @cached_property
    def _user_files(self) -> set[str]:
        loaded = [
            file.path
            for file in discover(self.folder).files
            if file.scope in (FileScope.USER, FileScope.MANAGED)
        ]
        habits = Path(self._config.personal_lesson_files[0])
        is_project_file = project_of(habits.parent) == self.project and not Path.home().is_relative_to(
            self.project
        )
        return set(map(os.path.realpath, loaded if is_project_file else [*loaded, habits]))
