"""Runs corrections and writes down what happened. It changes nothing else."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memory_loop.errors import Refused
from memory_loop.replay.correction import ACCEPTED, RAN, Correction
from memory_loop.replay.events import events_for
from memory_loop.replay.projects import Project, open_projects
from memory_loop.replay.store import Store
from memory_loop.replay.verdict import Verdict
from memory_loop.sessions import session_count
from memory_loop.storage.journal import Record
from memory_loop.text import clip
from memory_loop.trials.checks import SHOWN_BYTES
from memory_loop.trials.pool import Budget, for_each
from memory_loop.trials.trial import FAIL


def details(verdict: Verdict) -> dict[str, Any]:
    result = verdict.result
    return {
        "status": result.status,
        "attempts": verdict.attempts,
        "failed_attempts": verdict.failures,
        "answer": clip(result.outcome.answer, SHOWN_BYTES),
        "difference": result.difference,
        "cause": result.cause,
        "message": result.message,
        "model": result.outcome.model,
        "agent_version": result.outcome.version,
    }


def select(corrections: Mapping[str, Correction], count: int, *, audit: bool) -> list[Correction]:
    return [each for each in corrections.values() if each.status == ACCEPTED and (audit or each.owed(count))]


class Batch:
    """One run of several corrections. Make and use it while holding `Store.running`."""

    def __init__(self, store: Store, *, audit: bool) -> None:
        self._store, self._audit = store, audit
        self._count = session_count(store.home)
        corrections = store.publish_missing()
        self.chosen = select(corrections, self._count, audit=audit)
        earlier = (
            run["batch"] for each in corrections.values() for run in each.history if run["type"] == RAN
        )
        self._number = max(earlier, default=0) + 1
        self.runs: dict[str, Record] = {}

    def run(self, budget: Budget, jobs: int, on_done: Callable[[], None]) -> None:
        projects = open_projects(self.chosen, self._store.warn)
        snapshots = {folder: self._store.save_snapshot(each.snapshot) for folder, each in projects.items()}
        unpublished = deque(each.id for each in self.chosen)
        lock = threading.Lock()

        def replay(correction: Correction) -> None:
            project = projects[correction.project]
            verdict = project.verdict(correction, budget)
            with lock:
                self.log(correction, project, snapshots[correction.project], verdict)
                # The journal takes runs as they end; the event log takes them in the order of their ids.
                while unpublished and unpublished[0] in self.runs:
                    self._store.publish(self.runs[unpublished.popleft()])
            on_done()

        try:
            for_each(self.chosen, replay, jobs)
        finally:
            self._store.publish_missing()

    def log(self, correction: Correction, project: Project, snapshot: str, verdict: Verdict) -> None:
        owed = [] if self._audit else correction.owed(self._count)
        self.runs[correction.id] = self._store.log_run(
            correction.id,
            batch=self._number,
            acceptance=correction.acceptance,
            settles=max(owed, default=0),
            session_count=self._count,
            snapshot=snapshot,
            lesson_changes=self._changes(correction, project) if verdict.result.status == FAIL else [],
            events=events_for(correction, owed, self._count, verdict),
            **details(verdict),
        )

    def _changes(self, correction: Correction, project: Project) -> Sequence[dict[str, str]] | None:
        """None if the baseline is lost, which must not cost the failure its record."""
        try:
            earlier = self._store.snapshot(correction.baseline["snapshot"]) if correction.baseline else {}
        except Refused as error:
            self._store.warn(str(error))
            return None
        return [change.to_json() for change in project.revision_since(earlier).changes]
