"""Why a rule stays however its runs go. Prune and the ledger's advice both ask."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from memory_loop.audit.evidence import MonitorEvidence, stored_evidence
from memory_loop.checks.check import Check
from memory_loop.checks.reach import unreached_bans
from memory_loop.core.errors import Refused
from memory_loop.core.system import disk
from memory_loop.core.text import memory_loop
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import mode_of
from memory_loop.rules.identity.links import Fate, follow
from memory_loop.rules.rule import Rule
from memory_loop.trials.case import Mode

UNMEASURED, STALE = "unmeasured", "stale"
OBEYED, BROKEN, UNTESTED = "obeyed", "broken", "untested"


class KeepReason(str, Enum):
    """Why a rule stays."""

    NEEDED = "needed"
    COVERS = "covers"
    TEAM = "team"
    ABLATED = "ablated"
    ERRED = "erred"
    UNFAITHFUL = "unfaithful"
    BROKEN = "broken"
    ELSEWHERE = "elsewhere"
    GUESSED = "guessed"
    UNREACHED = "unreached"
    COMPOUND = "compound"
    UNLOADED = "unloaded"
    UNPATCHABLE = "unpatchable"
    UNVERIFIED = "unverified"
    UNTESTED = "untested"


class Kept(NamedTuple):
    reason: KeepReason
    detail: str = ""
    """The correction that decided it, the words that did, or the message of an error."""

    @property
    def commands(self) -> tuple[str, ...]:
        """What lifts the reason, where a command can."""
        return (memory_loop("prune", "--relink", self.detail),) if self.reason is KeepReason.GUESSED else ()


def objection(scope: ProjectRules, rule: Rule) -> Kept | None:
    """Why the rule stays however its runs go. One correction that is known to test it here is enough."""
    own = scope.measuring(rule)
    local = [each for each in own if each.belongs_to(scope.here)]
    if not local:
        return Kept(KeepReason.ELSEWHERE, ", ".join(map(scope.shown_correction, own)))
    certain = [each for each in local if each.key not in scope.guessed]
    if not certain:
        return Kept(KeepReason.GUESSED, local[0].name)
    if all(_unreached(scope, each) for each in certain):
        return Kept(KeepReason.UNREACHED, f"{certain[0].name} ({_unreached(scope, certain[0])[0]})")
    if items := [each.text for each in scope.further_demands(rule) if each.stands_alone]:
        return Kept(KeepReason.COMPOUND, items[0])
    return None


def to_try_as_a_teammate(scope: ProjectRules, rule: Rule) -> list[Correction]:
    """The corrections of a shared rule that one of the person's own files may be helping to pass."""
    if scope.is_personal(rule.file):
        return []
    local = (each for each in scope.measuring(rule) if each.belongs_to(scope.here))
    return [each for each in local if scope.personal_files_given_to(each)]


def _unreached(scope: ProjectRules, correction: Correction) -> Sequence[Check]:
    if mode_of(correction.case) is Mode.DRY:
        with suppress(Refused):  # it cannot run, and an attempt will say why
            return unreached_bans(scope.projects.of(correction).case_of(correction).checks)
    return ()


class RuleAudit(NamedTuple):
    monitors: tuple[MonitorEvidence, ...] = ()
    outdated: tuple[MonitorEvidence, ...] = ()
    """The monitors of an earlier wording."""

    @property
    def status(self) -> str:
        if any(each.as_worded.violations for each in self.monitors):
            return BROKEN
        if self.has_old_violations:
            return OBEYED if any(each.as_worded.opportunities for each in self.monitors) else STALE
        if any(each.counted.opportunities for each in self.monitors):
            return OBEYED
        return STALE if self.outdated and not self.monitors else UNMEASURED

    @property
    def has_old_violations(self) -> bool:
        """Whether an earlier wording was broken, which is not held against this one."""
        return any(each.counted.violations > each.as_worded.violations for each in self.monitors)

    @property
    def saw_it_broken(self) -> bool:
        """In any wording, and even where the agent may not have had it: each is a sign that it is needed."""
        tallies = ((each.counted, each.unknown) for each in (*self.monitors, *self.outdated))
        return any(tally.violations for both in tallies for tally in both)

    def to_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "opportunities": sum(each.counted.opportunities for each in self.monitors),
            "violations": sum(each.counted.violations for each in self.monitors),
            "violations_as_worded": sum(each.as_worded.violations for each in self.monitors),
            "monitors": [each.to_json() for each in self.monitors],
        }


def audits(scope: ProjectRules) -> defaultdict[str, RuleAudit]:
    """By the rule's ref."""
    linked = [(each, each.link) for each in stored_evidence(scope.home, scope.here, scope.warn) if each.link]
    matches = follow((link for _, link in linked), scope.readings, disk.file_exists)
    grouped: defaultdict[str, dict[Fate, list[MonitorEvidence]]] = defaultdict(lambda: defaultdict(list))
    for evidence, link in linked:
        if rule := matches[link].rule:
            for ref in scope.refs_of(rule):
                grouped[ref][matches[link].fate].append(evidence)
    found = {key: RuleAudit(tuple(own[Fate.SAME]), tuple(own[Fate.CHANGED])) for key, own in grouped.items()}
    return defaultdict(RuleAudit, found)
