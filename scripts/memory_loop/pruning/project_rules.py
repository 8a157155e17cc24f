"""The rules of one project, the corrections that bear on them, and the lineage that links the two."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memory_loop.claude_code.loading import Loaded
from memory_loop.core.config import Config
from memory_loop.core.errors import Refused
from memory_loop.core.repository import checkout_root, in_checkout_of
from memory_loop.core.system.disk import file_exists, portable_name, relative_path
from memory_loop.core.text import digest, one_line
from memory_loop.monitors.store import MonitorStore
from memory_loop.pruning.ablation import measurement
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, Projects
from memory_loop.replay.store import ReplayStore
from memory_loop.review.decisions import Status
from memory_loop.rules.files import all_rules, parse_sources
from memory_loop.rules.identity import lookup
from memory_loop.rules.identity.links import Fate, Link, Match, follow
from memory_loop.rules.identity.lookup import find_rule
from memory_loop.rules.parse.demands import Demand, further_demands
from memory_loop.rules.rule import Reading, Ref, Rule, digest_in, parse_ref
from memory_loop.rules.rulebook import personal_files, read_rules
from memory_loop.storage.journal import Warn
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Case

_TODAY = "today"


class ProjectRules:
    """The rules of one project, each with its corrections.

    Another project's correction counts here only if its rule is in a file that both projects have.
    """

    def __init__(self, home: str, config: Config, here: Path, warn: Warn) -> None:
        self.home, self.config, self.here, self.warn = home, config, here, warn
        self.root = checkout_root(here) or here
        self.name = digest(str(here))[:12]
        self.readings = read_rules(config, here)
        self._lines = {reading.file: reading.source.split("\n") for reading in self.readings}
        self.store = store = ReplayStore(home, warn)
        self.projects = Projects(store, here)
        self.lineage = Lineage(store, config, here, self.readings)
        stored = store.everywhere()
        self._live = [
            candidate for candidate in stored if candidate.status is Status.ACCEPTED or candidate.regression
        ]
        self._pending = [candidate for candidate in stored if candidate.status is Status.PENDING]
        self._blocks: dict[Project, dict[str, Rule]] = {}
        self._definitions: dict[str, str] = {}
        self._loaded: dict[Path, dict[str, bool]] = {}
        self._personal: dict[Path, set[str]] = {}

        self._linked: dict[str, list[Correction]] = defaultdict(list)
        self.orphans: list[Correction] = []
        """The corrections whose rule is gone, or that never had one."""
        self.guessed: dict[str, Rule] = {}
        """By a correction's key, the rule that it reached only by likeness."""
        files = {reading.file for reading in self.readings}
        for correction in self._live:
            ref = correction.link and parse_ref(correction.link.ref)
            if correction.belongs_to(here) or (ref and ref.file in files):
                self._place(correction)

    def is_personal(self, file: str) -> bool:
        return file in self._personal_in(self.here, self.readings)

    def personal_files_given_to(self, correction: Correction) -> set[str]:
        """The personal rule files that this correction's agent reads."""
        project, is_claude = self.projects.of(correction), agent_for(correction.case).loads_instructions
        readings = self._readings_of(project)
        return self._personal_in(project.folder, readings) & {
            reading.file
            for reading in readings
            if (reading.entries if reading.loaded is not Loaded.NEVER else reading.rules and not is_claude)
        }

    def shown_correction(self, correction: Correction) -> str:
        """The correction's name, with its project if that is another."""
        if correction.belongs_to(self.here):
            return correction.name
        return f"{correction.name} ({portable_name(str(correction.project))})"

    def shown_name(self, file: str) -> str:
        """The name to show: a project file's path from here, or any other file's portable name."""
        path = Path(os.path.expanduser(file))
        return relative_path(path, self.here) if path.is_relative_to(self.root) else file

    def further_demands(self, rule: Rule) -> list[Demand]:
        return further_demands("\n".join(self._lines[rule.file][rule.line - 1 : rule.end_line]))

    def refs_of(self, rule: Rule) -> set[str]:
        """The rule's ref, and the refs of its copies in other files, which share its evidence."""
        return {rule.ref, *(copy.ref for copy in lookup.copies(self.readings, rule))}

    def linked(self, rule: Rule) -> list[Correction]:
        return self._linked.get(rule.ref, [])

    def measuring(self, rule: Rule) -> list[Correction]:
        """The rule's accepted corrections whose agent is given the rule."""
        return [
            correction
            for correction in self.linked(rule)
            if correction.status is Status.ACCEPTED and self._is_given(rule, correction)
        ]

    def blocks_given_to(self, corrections: Iterable[Correction]) -> dict[str, Rule]:
        """Every rule and block of context in these corrections' projects, by fingerprint."""
        blocks: dict[str, Rule] = {}
        for project in dict.fromkeys(map(self.projects.of, corrections)):
            if project not in self._blocks:
                entries = (block for reading in self._readings_of(project) for block in reading.entries)
                self._blocks[project] = {block.fingerprint: block for block in entries}
            blocks |= self._blocks[project]
        return blocks

    def pending(self, rule: Rule) -> list[Correction]:
        return [
            correction
            for correction in self._pending
            if correction.link and self._is_about(correction.link, rule)
        ]

    def affected_by(self, files: Iterable[str]) -> list[Correction]:
        """The accepted corrections of this project, and of any other that has one of these files."""
        changed = set(files)
        return [
            correction
            for correction in self._live
            if correction.status is Status.ACCEPTED
            and (
                correction.belongs_to(self.here)
                or (correction.project.is_dir() and changed & self._texts_of(correction))
            )
        ]

    @cached_property
    def damaged_evidence(self) -> list[str]:
        """A message for each damaged line of the logs that can hold a reason to keep a rule."""
        damaged: list[str] = []
        MonitorStore(self.home, damaged.append).everywhere()
        measurement.stored(self.home, damaged.append)
        return damaged

    @cached_property
    def accepted(self) -> dict[str, Correction]:
        """The accepted corrections of every project, by key."""
        return {
            correction.key: correction for correction in self._live if correction.status is Status.ACCEPTED
        }

    def definition(self, correction: Correction) -> str:
        """A digest that changes with the correction's case, and with the monitors and scripts it names."""
        if correction.key not in self._definitions:
            parts = [correction.digest]
            with suppress(Refused, OSError):  # it cannot run, and an attempt will say why
                parts += _named_by(self.projects.of(correction).case_of(correction))
            self._definitions[correction.key] = digest(parts)[:16]
        return self._definitions[correction.key]

    def _place(self, correction: Correction) -> None:
        """File the correction under today's rule and its copies, or else among the orphans."""
        link = correction.link
        if link and (rule := self.lineage.rule_of(link, correction.snapshots)):
            if self.lineage.is_guess(link, correction.definition.spec.get("lesson", link.ref), rule):
                self.guessed[correction.key] = rule
            for ref in self.refs_of(rule):
                self._linked[ref].append(correction)
        else:
            self.orphans.append(correction)

    def _is_about(self, link: Link, rule: Rule) -> bool:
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

    def _is_given(self, rule: Rule, correction: Correction) -> bool:
        loaded = self._loaded_in(self.projects.of(correction)).get(rule.digest)
        return loaded is not None and (loaded or not agent_for(correction.case).loads_instructions)

    def _loaded_in(self, project: Project) -> dict[str, bool]:
        """Whether Claude Code loads each rule of a project, by digest."""
        if project.folder not in self._loaded:
            self._loaded[project.folder] = {
                rule.digest: reading.loaded is not Loaded.NEVER
                for reading in sorted(
                    self._readings_of(project), key=lambda candidate: candidate.loaded is not Loaded.NEVER
                )
                for rule in reading.rules
            }
        return self._loaded[project.folder]


def _named_by(case: Case) -> Iterator[str]:
    """The versions and digests of what a case names: its agent, its checks and their scripts.

    Claude Code's own version is left out: it changes every few days, and asking for it would start it.
    """
    agent = agent_for(case)
    if not agent.loads_instructions:
        yield agent.version(case)
    for check in case.checks:
        yield digest(check.value)
        if script := check.argv and case.program(check.argv):
            yield digest(script.read_bytes())


class Lineage:
    """Follows a link through snapshots of the rule files to today's rule.

    Whichever checkout a link or a snapshot was made in, its files are taken for those around `here`.
    """

    def __init__(self, store: ReplayStore, config: Config, here: Path, today: Sequence[Reading]) -> None:
        self._store, self._config, self._here = store, config, here
        self._today = {rule.ref: rule for rule in all_rules(today)}
        self._readings = {_TODAY: today}
        self._parsed = {(reading.file, reading.source): reading for reading in today}
        self._steps: dict[tuple[str, str], dict[Link, Match]] = {}
        self._fingerprints: dict[str, set[str]] = {}
        self._names: dict[str, str] = {}

    def rule_of(self, link: Link, snapshots: Sequence[str]) -> Rule | None:
        """Today's rule, for a link that was made before these snapshots."""
        if ref := parse_ref(link.ref):
            link = link._replace(ref=self.ref_here(ref))
        elif named := self._named(link.ref, (*snapshots, _TODAY)[0]):
            link = Link.to(named)
        if link.ref in self._today:
            return self._today[link.ref]
        seen_in, rule = "", None
        # Free text is never followed by likeness, and nor is a rule that has been seen to be gone.
        may_be_reworded = parse_ref(link.ref) is not None
        for snapshot in (*snapshots, _TODAY):
            matches = self._step(seen_in, snapshot) if seen_in else {}
            fate, rule, _ = matches.get(link) or follow([link], self._read(snapshot), file_exists)[link]
            if not (rule and _has_the_words(rule, link)):
                rule = self._copy_of(link, snapshot) or rule
            if rule and (may_be_reworded or fate is Fate.SAME or _has_the_words(rule, link)):
                link, seen_in, may_be_reworded = Link.to(rule), snapshot, True
            else:
                rule, may_be_reworded = None, False
        return self._today.get(rule.ref) if rule else None

    def ref_here(self, ref: Ref) -> str:
        return f"{ref.digest}@{self._name_here(ref.file)}"

    def is_guess(self, link: Link, name: str, rule: Rule) -> bool:
        """Whether only likeness led from the link to this rule. `name` is the case's `lesson`."""
        if _has_the_words(rule, link):
            return False
        today = self._read(_TODAY)
        is_cited = not parse_ref(link.ref) and follow([link], today, file_exists)[link].fate is Fate.SAME
        return not is_cited and self._named(name, _TODAY) not in lookup.copies(today, rule)

    def is_today(self, snapshot: str) -> bool:
        """Whether no rule file has changed since the snapshot."""
        then, now = (
            {(reading.file, reading.source) for reading in self._read(name) if not reading.error}
            for name in (snapshot, _TODAY)
        )
        return then == now

    def had(self, snapshot: str, rule: Rule) -> bool:
        """Whether the snapshot has the rule in these words, under these headings."""
        if snapshot not in self._fingerprints:
            self._fingerprints[snapshot] = {
                old_rule.fingerprint for old_rule in all_rules(self._read(snapshot))
            }
        return rule.fingerprint in self._fingerprints[snapshot]

    def _copy_of(self, link: Link, snapshot: str) -> Rule | None:
        """A copy of the linked rule in another file, which has shared the rule's evidence all along."""
        if not (link.text and (ref := parse_ref(link.ref))):
            return None
        readings = self._read(snapshot)
        copies = lookup.copies(readings, Rule(ref.file, link.text, 0, 0, under=link.under or ()))
        return next((copy for copy in copies if copy in all_rules(readings)), None)

    def _named(self, name: str, snapshot: str) -> Rule | None:
        with suppress(Refused):
            return find_rule(self._read(snapshot), name)
        return None

    def _name_here(self, file: str) -> str:
        if file not in self._names:
            path = Path(os.path.expanduser(file))
            moved = in_checkout_of(self._here, path)
            self._names[file] = file if moved == path else portable_name(str(moved))
        return self._names[file]

    def _step(self, earlier: str, later: str) -> dict[Link, Match]:
        """Where each rule of one snapshot is in a later one.

        All are followed together, so that an old neighbour is not taken for a rule's rewording.
        """
        if (earlier, later) not in self._steps:
            links = map(Link.to, all_rules(self._read(earlier)))
            self._steps[earlier, later] = follow(links, self._read(later), file_exists)
        return self._steps[earlier, later]

    def _read(self, snapshot: str) -> Sequence[Reading]:
        if snapshot not in self._readings:
            try:
                texts = self._moved_here(self._store.snapshot(snapshot).texts)
            except Refused as error:
                self._store.warn(str(error))
                texts = {}
            unseen = {file: text for file, text in texts.items() if (file, text) not in self._parsed}
            self._parsed.update(zip(unseen.items(), parse_sources(self._config, unseen)))
            self._readings[snapshot] = [self._parsed[file_and_text] for file_and_text in texts.items()]
        return self._readings[snapshot]

    def _moved_here(self, texts: Mapping[str, str]) -> dict[str, str]:
        return {self._name_here(file): text for file, text in texts.items()}


def _has_the_words(rule: Rule, link: Link) -> bool:
    return one_line(link.text) == one_line(rule.text) or digest_in(link.ref) in rule.digests
