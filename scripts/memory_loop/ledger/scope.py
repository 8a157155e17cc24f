"""The rules of one project, and the corrections that bear on them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memory_loop.config import Config
from memory_loop.errors import Refused
from memory_loop.ledger.demands import Demand, further_demands
from memory_loop.ledger.lineage import Lineage
from memory_loop.ledger.personal import personal_files
from memory_loop.lessons import cutting
from memory_loop.lessons.files import portable_name
from memory_loop.lessons.lesson import Lesson, Loaded, Reading, parse_ref
from memory_loop.lessons.links import Link
from memory_loop.lessons.rulebook import read_rules
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, Projects
from memory_loop.replay.records import ACCEPTED, PENDING
from memory_loop.replay.store import Store
from memory_loop.repository import checkout_root
from memory_loop.storage.journal import Warn
from memory_loop.system.disk import relative_path
from memory_loop.text import digest
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Case


class Scope:
    """Another project's correction counts here only if its rule is in a file that both projects have."""

    def __init__(self, home: str, config: Config, here: Path, warn: Warn) -> None:
        self.home, self.config, self.here, self.warn = home, config, here, warn
        self.root = checkout_root(here) or here
        self.name = digest(str(here))[:12]
        self.readings = read_rules(config, here)
        self._lines = {each.file: each.source.split("\n") for each in self.readings}
        self.store = store = Store(home, warn)
        self.projects = Projects(store, here)
        self.lineage = Lineage(store, config, here, self.readings)
        stored = store.corrections()
        self._live = [each for each in stored if each.status == ACCEPTED or each.regression]
        self._pending = [each for each in stored if each.status == PENDING]
        self._blocks: dict[Project, dict[str, Lesson]] = {}
        self._definitions: dict[str, str] = {}
        self._loaded: dict[Path, dict[str, bool]] = {}
        self._personal: dict[Path, set[str]] = {}

        self._linked: dict[str, list[Correction]] = defaultdict(list)
        self.orphans: list[Correction] = []
        """Those whose rule is gone, or that never had one."""
        self.guessed: dict[str, Lesson] = {}
        """By a correction's key, the rule that it reached only by likeness."""
        files = {reading.file for reading in self.readings}
        for correction in self._live:
            ref = correction.link and parse_ref(correction.link.ref)
            if correction.belongs_to(here) or (ref and ref.file in files):
                self._place(correction)

    def is_personal(self, file: str) -> bool:
        return file in self._personal_in(self.here, self.readings)

    def personal_files_given_to(self, correction: Correction) -> set[str]:
        """Those that tell its agent anything."""
        project, is_claude = self.projects.of(correction), agent_for(correction.case).loads_instructions
        readings = self._readings_of(project)
        return self._personal_in(project.folder, readings) & {
            each.file
            for each in readings
            if (each.entries if each.loaded is not Loaded.NEVER else each.lessons and not is_claude)
        }

    def shown_correction(self, correction: Correction) -> str:
        """Its name, with its project if that is another."""
        if correction.belongs_to(self.here):
            return correction.name
        return f"{correction.name} ({portable_name(str(correction.project))})"

    def shown_name(self, file: str) -> str:
        """A file of the project by its path from here, and any other by its portable name."""
        path = Path(os.path.expanduser(file))
        return relative_path(path, self.here) if path.is_relative_to(self.root) else file

    def further_demands(self, rule: Lesson) -> list[Demand]:
        return further_demands("\n".join(self._lines[rule.file][rule.line - 1 : rule.end_line]))

    def refs_of(self, rule: Lesson) -> set[str]:
        """Its own ref, and those of its copies in other files, which share its evidence."""
        return {rule.ref, *(each.ref for each in cutting.copies(self.readings, rule))}

    def linked(self, rule: Lesson) -> list[Correction]:
        return self._linked.get(rule.ref, [])

    def measuring(self, rule: Lesson) -> list[Correction]:
        """The rule's accepted corrections whose agent is given the rule."""
        return [each for each in self.linked(rule) if each.status == ACCEPTED and self._is_given(rule, each)]

    def blocks_given_to(self, corrections: Iterable[Correction]) -> dict[str, Lesson]:
        """Every rule and block of context in their projects, by fingerprint."""
        blocks: dict[str, Lesson] = {}
        for project in dict.fromkeys(map(self.projects.of, corrections)):
            if project not in self._blocks:
                entries = (block for reading in self._readings_of(project) for block in reading.entries)
                self._blocks[project] = {block.fingerprint: block for block in entries}
            blocks |= self._blocks[project]
        return blocks

    def pending(self, rule: Lesson) -> list[Correction]:
        return [each for each in self._pending if each.link and self._is_about(each.link, rule)]

    def affected_by(self, files: Iterable[str]) -> list[Correction]:
        """The accepted corrections of this project, and of any other that has one of these files."""
        changed = set(files)
        return [
            each
            for each in self._live
            if each.status == ACCEPTED
            and (each.belongs_to(self.here) or (each.project.is_dir() and changed & self._texts_of(each)))
        ]

    @cached_property
    def accepted(self) -> dict[str, Correction]:
        """Those of every project, by key."""
        return {each.key: each for each in self._live if each.status == ACCEPTED}

    def definition(self, correction: Correction) -> str:
        """Changes with the case, and with the monitors and scripts that it names."""
        if correction.key not in self._definitions:
            parts = [correction.digest]
            with suppress(Refused, OSError):  # it cannot run, and an attempt will say why
                parts += _named_by(self.projects.of(correction).case_of(correction))
            self._definitions[correction.key] = digest(parts)[:16]
        return self._definitions[correction.key]

    def _place(self, correction: Correction) -> None:
        link = correction.link
        if link and (rule := self.lineage.rule_of(link, correction.snapshots)):
            if self.lineage.is_guess(link, correction.definition.spec.get("lesson", link.ref), rule):
                self.guessed[correction.key] = rule
            for ref in self.refs_of(rule):
                self._linked[ref].append(correction)
        else:
            self.orphans.append(correction)

    def _is_about(self, link: Link, rule: Lesson) -> bool:
        """Whether a link names this wording, in any checkout or copy."""
        ref = parse_ref(link.ref)
        if ref is None or ref.digest not in (rule.digest, *(part.digest for part in rule.parts)):
            return False
        return self.lineage.ref_here(ref._replace(digest=rule.digest)) in self.refs_of(rule)

    def _personal_in(self, folder: Path, readings: Iterable[Reading]) -> set[str]:
        if folder not in self._personal:
            self._personal[folder] = personal_files(folder, readings)
        return self._personal[folder]

    def _readings_of(self, project: Project) -> list[Reading]:
        return self.readings if project.folder == self.here else project.readings

    def _texts_of(self, correction: Correction) -> set[str]:
        return set(self.projects.of(correction).texts)

    def _is_given(self, rule: Lesson, correction: Correction) -> bool:
        loaded = self._loaded_in(self.projects.of(correction)).get(rule.digest)
        return loaded is not None and (loaded or not agent_for(correction.case).loads_instructions)

    def _loaded_in(self, project: Project) -> dict[str, bool]:
        """Whether Claude Code loads each rule of a project, by digest."""
        if project.folder not in self._loaded:
            self._loaded[project.folder] = {
                rule.digest: reading.loaded is not Loaded.NEVER
                for reading in sorted(
                    self._readings_of(project), key=lambda each: each.loaded is not Loaded.NEVER
                )
                for rule in reading.lessons
            }
        return self._loaded[project.folder]


def _named_by(case: Case) -> Iterator[str]:
    """Claude Code's own version is left out: it changes every few days, and asking for it would start it."""
    agent = agent_for(case)
    if not agent.loads_instructions:
        yield agent.version(case)
    for check in case.checks:
        yield digest(check.value)
        if script := check.argv and case.program(check.argv):
            yield digest(script.read_bytes())
