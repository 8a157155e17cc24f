"""Runs an audit, and gathers what it found."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.audit.evaluation import with_their_rules
from memory_loop.audit.events import Opportunity
from memory_loop.audit.evidence import MonitorEvidence, Tally, evidence_of
from memory_loop.audit.recording import Recorder
from memory_loop.audit.scan import UNREADABLE, Progress, Scan
from memory_loop.audit.scope import SessionScope
from memory_loop.audit.tallies import Tallies, Totals
from memory_loop.claude_code.sessions.rows import DAMAGED, OTHER
from memory_loop.core.language import Words
from memory_loop.core.text import one_line
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.review.decisions import Status
from memory_loop.rules.identity.links import Fate, Match
from memory_loop.rules.rule import Rule, words_digest


class Audited(NamedTuple):
    monitor: StoredMonitor
    match: Match
    evidence: MonitorEvidence
    sample: Opportunity | None = None
    hits: Sequence[Opportunity] | None = None
    """Every opportunity that has a verdict, if they were asked for."""

    @property
    def wordings(self) -> list[tuple[str, Tally]]:
        """If the agent has had the rule in earlier words: each wording with its tally, and today's last."""
        texts = [link.text for link in self.monitor.links] + (
            [self.match.rule.text] if self.match.rule else []
        )
        *earlier, todays = list(dict.fromkeys(map(one_line, reversed(texts))))[::-1] or [""]
        tallies = self.evidence.by_wording
        had = [(text, tallies[words_digest(text)]) for text in earlier if words_digest(text) in tallies]
        return [*had, (todays, tallies.get(words_digest(todays), Tally()))] if had else []

    def to_json(self) -> dict[str, object]:
        rule = self.match.rule
        fields = {
            **self.evidence.to_json(),
            "rule": rule and rule.to_json(),
            "reworded": self.match.fate is Fate.CHANGED,
            "wordings": [{"text": text, **tally.to_json()} for text, tally in self.wordings],
            "sample": self.sample and self.sample.to_json(),
        }
        if self.hits is not None:
            fields["events"] = [hit.to_json() for hit in self.hits if hit.counts]
            fields["uncounted_events"] = [hit.to_json() for hit in self.hits if not hit.counts]
        return fields


class AuditReport(NamedTuple):
    scope: SessionScope
    scan: Scan
    totals: Totals
    monitors: list[Audited]
    unmonitored: list[Rule]
    pending: list[str]

    @property
    def worst_first(self) -> list[Audited]:
        return sorted(self.monitors, key=lambda audited: audited.evidence.counted.worst_first)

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

    def run(
        self, connection: sqlite3.Connection, progress: Progress, now: str, *, with_hits: bool = False
    ) -> AuditReport:
        recorder = Recorder(connection)
        tallies = Tallies(connection, None if self.scope.has_all_projects else self.scope.project)
        matches = self.rulebook.matches(self.monitors)
        to_apply = list(with_their_rules(self.monitors, matches, self.rulebook, self.store))
        if self.scope.is_named:
            to_apply = [applied._replace(rule=None) for applied in to_apply]
        scan = Scan(self.scope, to_apply, recorder)
        scan.run(progress)

        def audited(monitor: StoredMonitor) -> Audited:
            recorder.put_audit(monitor, now, scan.errors.get(monitor.id, Words()))
            audited = Audited(
                monitor, matches[monitor.id], evidence_of(monitor, tallies).with_guard(monitor, self.store)
            )
            if audited.evidence.error:
                return audited._replace(hits=[] if with_hits else None)
            hits = tallies.opportunities(monitor) if with_hits else None
            return audited._replace(sample=tallies.sample(monitor), hits=hits)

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
