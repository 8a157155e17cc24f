"""Runs an audit, and gathers what it found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.audit.evaluation import with_their_rules
from memory_loop.audit.evidence import MonitorEvidence, evidence_of
from memory_loop.audit.scan import UNREADABLE, Progress, Scan
from memory_loop.audit.scope import SessionScope
from memory_loop.audit.tallies import Opportunity, Presence, Tallies, Totals, ViolationMark
from memory_loop.claude_code.sessions.rows import DAMAGED, OTHER
from memory_loop.core.language import Words
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.review.decisions import Status
from memory_loop.rules.identity.links import Fate, Match
from memory_loop.rules.rule import Rule


class Audited(NamedTuple):
    monitor: StoredMonitor
    match: Match
    evidence: MonitorEvidence
    sample: Opportunity | None = None
    error: Words | None = None
    """Why the monitor could not be applied. It then has no counts."""
    hits: Sequence[tuple[Opportunity, Presence, ViolationMark | None]] | None = None
    """Every opportunity, if they were asked for."""

    def to_json(self) -> dict[str, object]:
        rule = self.match.rule
        fields = {
            **self.evidence.to_json(),
            "rule": rule and rule.to_json(),
            "reworded": self.match.fate is Fate.CHANGED,
            "sample": self.sample and self.sample.to_json(),
            "error": self.error.english if self.error else None,
        }
        if self.hits is not None:
            counted, uncounted = [], []
            for hit, presence, mark in self.hits:
                if mark is None and presence is Presence.THERE:
                    counted.append(hit.to_json())
                else:
                    uncounted.append({**hit.to_json(), "rule": presence.value, "mark": mark and mark.value})
            fields |= {"events": counted, "uncounted_events": uncounted}
        return fields


class AuditReport(NamedTuple):
    scope: SessionScope
    scan: Scan
    totals: Totals
    monitors: list[Audited]
    unmonitored: list[Rule]
    pending: list[str]

    def to_json(self) -> dict[str, object]:
        return {
            "sessions": self.totals.sessions,
            "first_day": self.totals.first_day or None,
            "last_day": self.totals.last_day or None,
            "calls": self.totals.calls,
            "refusals": self.totals.refusals,
            "read": {
                "sessions": self.scan.read,
                "without_steps": len(self.scan.empty),
                "unreadable": len(self.scan.unreadable),
                "damaged_lines": self.scan.skipped[DAMAGED],
                "unreadable_commands": self.scan.skipped[UNREADABLE],
                "other_rows": self.scan.skipped[OTHER],
            },
            "monitors": [audited.to_json() for audited in self.monitors],
            "pending": self.pending,
            "unmonitored": [rule.to_json() for rule in self.unmonitored],
        }


class Audit(NamedTuple):
    scope: SessionScope
    monitors: Sequence[StoredMonitor]
    rulebook: Rulebook
    store: MonitorStore

    def run(self, tallies: Tallies, progress: Progress, now: str, *, with_hits: bool = False) -> AuditReport:
        matches = self.rulebook.matches(self.monitors)
        to_apply = list(with_their_rules(self.monitors, matches, self.rulebook))
        if self.scope.is_named:
            to_apply = [applied._replace(rule=None) for applied in to_apply]
        scan = Scan(self.scope, to_apply, tallies)
        scan.run(progress)
        tallies.put_audit((monitor for monitor in self.monitors if monitor.id not in scan.errors), now)

        def audited(monitor: StoredMonitor) -> Audited:
            match = matches[monitor.id]
            if error := scan.errors.get(monitor.id):
                nothing = MonitorEvidence(monitor.id, monitor.link)
                return Audited(monitor, match, nothing, error=error, hits=[] if with_hits else None)
            hits = list(tallies.hits(monitor)) if with_hits else None
            return Audited(monitor, match, evidence_of(monitor, tallies), tallies.sample(monitor), hits=hits)

        folder = self.rulebook.folder
        watched = self.rulebook.matches(self.store.having(Status.ACCEPTED, folder)) | matches
        return AuditReport(
            scope=self.scope,
            scan=scan,
            totals=tallies.totals(),
            monitors=[audited(monitor) for monitor in self.monitors],
            unmonitored=self.rulebook.unmonitored(watched.values()),
            pending=[monitor.id for monitor in self.store.having(Status.PENDING, folder)],
        )
