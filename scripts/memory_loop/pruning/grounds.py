"""Why a rule stays however its runs go, and what the audit saw of it. Prune and the ledger both ask."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from memory_loop.audit.evidence import UNREAD_TALLIES, MonitorEvidence, stored_evidence
from memory_loop.checks.check import Check
from memory_loop.checks.reach import bans_a_command, unreached_bans
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.system import disk
from memory_loop.core.text import memory_loop
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import mode_of
from memory_loop.rules.identity.links import Fate, Match, follow
from memory_loop.rules.parse.wording import forbids
from memory_loop.rules.rule import Rule
from memory_loop.shell.programs import VALUED
from memory_loop.trials.case import Mode, sandbox_command

UNMEASURED, STALE = "unmeasured", "stale"
OBEYED, BROKEN, UNTESTED = "obeyed", "broken", "untested"

_QUOTED_PROGRAM = re.compile(r"`(?:sudo )?([\w-]+) [^`]*`")


class KeepReason(str, Enum):
    """Why a rule stays."""

    NEEDED = "needed"
    COVERS = "covers"
    TEAM = "team"
    ABLATED = "ablated"
    ERRED = "erred"
    UNFAITHFUL = "unfaithful"
    BROKEN = "broken"
    EVIDENCE = "evidence"
    BAN = "ban"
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
    commands: tuple[str, ...] = ()
    """The command that lifts the reason, if there is one."""


def objection(scope: ProjectRules, rule: Rule, audit: RuleAudit, *, with_bans: bool = False) -> Kept | None:
    """Why the rule stays however its runs go. One correction that is known to test it here is enough."""
    for damage in scope.damaged_evidence:
        return Kept(KeepReason.EVIDENCE, damage + tr(" Mend or delete it.", " 그 줄을 고치거나 지우세요."))
    if unknown := ", ".join(audit.unknown):
        return Kept(KeepReason.EVIDENCE, unknown, (memory_loop("audit"),))
    corrections = scope.measuring(rule)
    local = [correction for correction in corrections if correction.belongs_to(scope.here)]
    if not local:
        return Kept(KeepReason.ELSEWHERE, ", ".join(map(scope.shown_correction, corrections)))
    certain = [correction for correction in local if correction.key not in scope.guessed]
    if not certain:
        return Kept(KeepReason.GUESSED, local[0].name, (memory_loop("prune", "--relink", local[0].name),))
    if all(_unreached(scope, correction) for correction in certain):
        name = certain[0].name
        return Kept(
            KeepReason.UNREACHED, f"{name} ({_unreached(scope, certain[0])[0]})", (sandbox_command(name),)
        )
    if demands := [demand.text for demand in scope.further_demands(rule) if demand.stands_alone]:
        return Kept(KeepReason.COMPOUND, demands[0])
    return Kept(KeepReason.BAN) if not with_bans and _is_a_ban(scope, rule) else None


def could_read(scope: ProjectRules, rule: Rule) -> list[str]:
    """The rule's corrections whose agent nothing keeps from the rule's real file."""
    path = os.path.expanduser(rule.file)
    return [
        correction.name
        for correction in scope.measuring(rule)
        if mode_of(correction.case) is Mode.COPY
        and not (
            correction.case.workspace and disk.real(path).is_relative_to(scope.projects.of(correction).folder)
        )
    ]


def _is_a_ban(scope: ProjectRules, rule: Rule) -> bool:
    """Whether the rule forbids a command, by its corrections' checks or by its own words."""
    checks = [_checks_of(scope, correction) for correction in scope.measuring(rule)]
    is_on_commands = any(check.kind in ("invokes", "runs") for group in checks for check in group)
    names_a_command = any(
        program in VALUED or program == "rm" for program in _QUOTED_PROGRAM.findall(rule.text)
    )
    is_prohibition = forbids(rule.under) or forbids([rule.text])
    return any(map(bans_a_command, checks)) or (is_prohibition and (is_on_commands or names_a_command))


def _checks_of(scope: ProjectRules, correction: Correction) -> Sequence[Check]:
    with suppress(Refused):  # it cannot run, and an attempt will say why
        return scope.projects.of(correction).case_of(correction).checks
    return ()


def to_try_as_a_teammate(scope: ProjectRules, rule: Rule) -> list[Correction]:
    """The corrections of a shared rule that one of the person's own files may be helping to pass."""
    if scope.is_personal(rule.file):
        return []
    local = (correction for correction in scope.measuring(rule) if correction.belongs_to(scope.here))
    return [correction for correction in local if scope.personal_files_given_to(correction)]


def _unreached(scope: ProjectRules, correction: Correction) -> Sequence[Check]:
    """The correction's bans that its dry run is not shown to reach."""
    return unreached_bans(_checks_of(scope, correction)) if mode_of(correction.case) is Mode.DRY else ()


class RuleAudit(NamedTuple):
    """What the audit's monitors saw of one rule."""

    monitors: tuple[MonitorEvidence, ...] = ()
    outdated: tuple[MonitorEvidence, ...] = ()
    """The monitors of an earlier wording."""
    former: tuple[MonitorEvidence, ...] = ()
    """The monitors that have since been edited or retired."""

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
    def unknown(self) -> list[str]:
        """The ids of the monitors whose counts cannot be read, or have yet to be made."""
        unaudited = (monitor for monitor in (*self.monitors, *self.outdated) if not monitor.audited_at)
        unread = (monitor for monitor in self.former if monitor.error is UNREAD_TALLIES)
        return sorted({monitor.id for monitor in (*self.errors, *unaudited, *unread)})

    @property
    def broken(self) -> list[MonitorEvidence]:
        """The monitors that saw today's wording broken, worst first."""
        broken = (monitor for monitor in self.monitors if monitor.as_worded.violations)
        return sorted(broken, key=lambda monitor: monitor.as_worded.worst_first)

    @property
    def has_old_violations(self) -> bool:
        """Whether an earlier wording was broken, which is not held against this one."""
        return any(monitor.counted.violations > monitor.as_worded.violations for monitor in self.monitors)

    @property
    def saw_it_broken(self) -> bool:
        """Whether the audit saw the rule broken, which is a sign that it is needed.

        Any wording and any version of a monitor counts, and so does a session that may not have had the rule.
        """
        return any(
            tally.violations
            for monitor in (*self.monitors, *self.outdated, *self.former)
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
    evidence = stored_evidence(scope.home, scope.here, scope.warn)
    links = (monitor.link for monitor in evidence if monitor.link)
    matches = follow(links, scope.readings, disk.file_exists)
    by_ref: defaultdict[str, RuleAudit] = defaultdict(RuleAudit)
    for monitor in evidence:
        fate, rule, _ = matches[monitor.link] if monitor.link else Match(Fate.UNLINKED)
        group = "former" if monitor.is_former else "monitors" if fate is Fate.SAME else "outdated"
        for ref in scope.refs_of(rule) if rule else ():
            by_ref[ref] = by_ref[ref]._replace(**{group: (*getattr(by_ref[ref], group), monitor)})
    return by_ref
