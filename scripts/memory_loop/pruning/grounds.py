"""Why a rule stays however its runs go, and what the audit saw of it. Prune and the ledger both ask."""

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
        """The command that lifts the reason, if there is one."""
        return (memory_loop("prune", "--relink", self.detail),) if self.reason is KeepReason.GUESSED else ()


def objection(scope: ProjectRules, rule: Rule) -> Kept | None:
    """Why the rule stays however its runs go. One correction that is known to test it here is enough."""
    corrections = scope.measuring(rule)
    local = [correction for correction in corrections if correction.belongs_to(scope.here)]
    if not local:
        return Kept(KeepReason.ELSEWHERE, ", ".join(map(scope.shown_correction, corrections)))
    certain = [correction for correction in local if correction.key not in scope.guessed]
    if not certain:
        return Kept(KeepReason.GUESSED, local[0].name)
    if all(_unreached(scope, correction) for correction in certain):
        return Kept(KeepReason.UNREACHED, f"{certain[0].name} ({_unreached(scope, certain[0])[0]})")
    if demands := [demand.text for demand in scope.further_demands(rule) if demand.stands_alone]:
        return Kept(KeepReason.COMPOUND, demands[0])
    return None


def to_try_as_a_teammate(scope: ProjectRules, rule: Rule) -> list[Correction]:
    """The corrections of a shared rule that one of the person's own files may be helping to pass."""
    if scope.is_personal(rule.file):
        return []
    local = (correction for correction in scope.measuring(rule) if correction.belongs_to(scope.here))
    return [correction for correction in local if scope.personal_files_given_to(correction)]


def _unreached(scope: ProjectRules, correction: Correction) -> Sequence[Check]:
    """The correction's bans that its dry run is not shown to reach."""
    if mode_of(correction.case) is Mode.DRY:
        with suppress(Refused):  # it cannot run, and an attempt will say why
            return unreached_bans(scope.projects.of(correction).case_of(correction).checks)
    return ()


class RuleAudit(NamedTuple):
    """What the audit's monitors saw of one rule."""

    monitors: tuple[MonitorEvidence, ...] = ()
    outdated: tuple[MonitorEvidence, ...] = ()
    """The monitors of an earlier wording."""

    @property
    def status(self) -> str:
        if self.broken:
            return BROKEN
        if self.errors:
            return UNMEASURED
        if self.has_old_violations:
            return OBEYED if any(monitor.as_worded.opportunities for monitor in self.monitors) else STALE
        if any(monitor.counted.opportunities for monitor in self.monitors):
            return OBEYED
        return STALE if self.outdated and not self.monitors else UNMEASURED

    @property
    def errors(self) -> list[MonitorEvidence]:
        """The monitors of which nothing is known, and which may have seen the rule broken."""
        return [monitor for monitor in (*self.monitors, *self.outdated) if monitor.error]

    @property
    def broken(self) -> list[MonitorEvidence]:
        """The monitors that saw today's wording broken, worst first."""
        broken = (monitor for monitor in self.monitors if monitor.as_worded.violations)
        return sorted(broken, key=lambda monitor: monitor.as_worded.worst_first)

    @property
    def is_confirmed_broken(self) -> bool:
        return any(monitor.confirmed_as_worded for monitor in self.monitors)

    @property
    def has_old_violations(self) -> bool:
        """Whether an earlier wording was broken, which is not held against this one."""
        return any(monitor.counted.violations > monitor.as_worded.violations for monitor in self.monitors)

    @property
    def saw_it_broken(self) -> bool:
        """Whether the audit saw the rule broken, which is a sign that it is needed.

        Any wording counts, and so does a session in which the agent may not have had the rule.
        """
        return any(
            tally.violations
            for monitor in (*self.monitors, *self.outdated)
            for tally in (monitor.counted, monitor.other_words, monitor.unknown)
        )

    def to_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "opportunities": sum(monitor.counted.opportunities for monitor in self.monitors),
            "violations": sum(monitor.counted.violations for monitor in self.monitors),
            "violations_as_worded": sum(monitor.as_worded.violations for monitor in self.monitors),
            "confirmed": sum(monitor.confirmed for monitor in self.monitors),
            "monitors": [monitor.to_json() for monitor in self.monitors],
        }


def audits(scope: ProjectRules) -> defaultdict[str, RuleAudit]:
    """What the audit saw of each rule, by the rule's ref."""
    linked = [
        (monitor, monitor.link)
        for monitor in stored_evidence(scope.home, scope.here, scope.warn)
        if monitor.link
    ]
    matches = follow((link for _, link in linked), scope.readings, disk.file_exists)
    grouped: defaultdict[str, dict[Fate, list[MonitorEvidence]]] = defaultdict(lambda: defaultdict(list))
    for monitor, link in linked:
        if rule := matches[link].rule:
            for ref in scope.refs_of(rule):
                grouped[ref][matches[link].fate].append(monitor)
    by_ref = {
        key: RuleAudit(tuple(by_fate[Fate.SAME]), tuple(by_fate[Fate.CHANGED]))
        for key, by_fate in grouped.items()
    }
    return defaultdict(RuleAudit, by_ref)
