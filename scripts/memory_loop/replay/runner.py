"""Runs corrections and writes down what happened. It changes nothing else."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from memory_loop.checks.check import expected_digest
from memory_loop.core import clock
from memory_loop.core.errors import Refused
from memory_loop.core.language import Words
from memory_loop.core.loose_json import Record
from memory_loop.core.text import digest
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, Projects
from memory_loop.replay.records import ReplayRun
from memory_loop.replay.store import ReplayStore
from memory_loop.replay.verdict import Verdict, confirmed
from memory_loop.review.decisions import Status
from memory_loop.storage.session_count import session_count
from memory_loop.transcripts.stored import Shelf
from memory_loop.trials import alarm
from memory_loop.trials.budget import OverBudget
from memory_loop.trials.executor import Alarm, Executor
from memory_loop.trials.result import ERROR, FAIL, PASS, Result

Progress = Callable[[], None]

REPLAY = "spaced_correction_replay"
AUDIT = "correction_audit"
REGRESSION = "regression_against_prior_correction"
REPLAY_ERROR = "correction_replay_error"


class Halt(NamedTuple):
    """Why some corrections did not run."""

    cause: str
    message: Words


def try_each(
    executor: Executor,
    projects: Projects,
    corrections: Sequence[Correction],
    on_verdict: Callable[[Correction, Verdict], None],
) -> Halt | None:
    """Run each correction to a verdict. Returns a Halt if the budget or the alarm stopped the runs.

    `on_verdict` is called as each correction ends, one call at a time.
    """
    projects.prepare(corrections)
    lock = threading.Lock()

    def try_one(correction: Correction) -> None:
        trial, verdict = projects.of(correction).trial(correction), None
        try:
            verdict = confirmed(lambda: executor.run(trial), correction.attempts)
        except Alarm as raised:
            verdict = Verdict(raised.result, 1, 0)
            raise
        finally:
            if verdict:
                with lock:
                    on_verdict(correction, verdict)

    try:
        executor.each(corrections, try_one)
    except OverBudget as error:
        return Halt("budget", error.words)
    except Alarm as error:
        return Halt(alarm.CAUSE, Words(str(error)))
    return None


def check(
    executor: Executor, projects: Projects, drafts: Mapping[Correction, str], advance: Progress
) -> list[ReplayRun]:
    """Run cases and store nothing. `drafts` gives the file of each."""
    verdicts: dict[Correction, Verdict] = {}

    def note(draft: Correction, verdict: Verdict) -> None:
        verdicts[draft] = verdict
        advance()

    if halt := try_each(executor, projects, list(drafts), note):
        not_run = Verdict(Result(ERROR, cause=halt.cause, message=halt.message), 0, 0)
        verdicts = {**dict.fromkeys(drafts, not_run), **verdicts}
    return [
        verdicts[draft].as_run(draft.id, str(projects.of(draft).folder))._replace(file=file)
        for draft, file in drafts.items()
    ]


def select(
    corrections: Sequence[Correction], count: int, keys: Collection[str], *, every: bool
) -> list[Correction]:
    """The accepted corrections that `keys` name; with no keys, those that are owed, or `every` one."""
    accepted = [correction for correction in corrections if correction.status is Status.ACCEPTED]
    return [
        correction
        for correction in accepted
        if (correction.key in keys if keys else every or correction.owed(count))
    ]


def transcripts(store: ReplayStore) -> Shelf:
    return Shelf(store.folder / "transcripts")


class Batch:
    """One run of several corrections. Make and use it while holding `ReplayStore.running`."""

    def __init__(self, store: ReplayStore, keys: Collection[str] = (), *, settles: bool) -> None:
        self._store, self._settles, self._shelf = store, settles, transcripts(store)
        self._count = session_count(store.home)
        store.publish_missing()
        corrections = store.everywhere()
        self.chosen = select(corrections, self._count, keys, every=not settles)
        self._number = max((correction.last_batch for correction in corrections), default=0) + 1
        self.runs: dict[str, ReplayRun] = {}

    def run(self, executor: Executor, projects: Projects, advance: Progress) -> Halt | None:
        unpublished = deque(correction.key for correction in self.chosen)

        def note(correction: Correction, verdict: Verdict) -> None:
            self.log(correction, projects.of(correction), verdict)
            # The journal takes runs as they end; the event log takes them in the order of their ids.
            while unpublished and unpublished[0] in self.runs:
                self._store.publish(self.runs[unpublished.popleft()])
            advance()

        try:
            return try_each(executor, projects, self.chosen, note)
        finally:
            self.close()

    def log(self, correction: Correction, project: Project, verdict: Verdict) -> None:
        owed = correction.owed(self._count) if self._settles else []
        has_failed = verdict.result.status == FAIL
        run = verdict.as_run(correction.id, str(project.folder))._replace(
            ts=clock.timestamp(),
            never_passed=has_failed and not correction.has_passed,
            batch=self._number,
            acceptance=correction.acceptance,
            settles=max(owed, default=0),
            session_count=self._count,
            snapshot=project.snapshot,
            lesson_changes=self._changes(correction, project) if has_failed else [],
            events=events_for(correction, owed, self._count, verdict),
        )
        self._store.log_run(correction, run)
        self._shelf.put(correction.key, self._number, verdict.result.transcript)
        self.runs[correction.key] = run

    def close(self) -> None:
        self._store.publish_missing()
        self._shelf.trim()

    def _changes(self, correction: Correction, project: Project) -> Sequence[Mapping[str, Any]] | None:
        """The rule changes since the baseline, or None if the baseline is lost.

        That loss must not cost the failure its record.
        """
        try:
            changes = project.revision_since(correction.baseline).changes if correction.baseline else []
        except Refused as error:
            self._store.warn(str(error))
            return None
        return [change.to_json() for change in changes]


def events_for(
    correction: Correction, owed: Sequence[int], session_count: int, verdict: Verdict
) -> list[Record]:
    """The event log's entries for one run. With nothing `owed`, it was asked for, and settles nothing."""
    result = verdict.result
    event: Record = {
        "correction_id": correction.id,
        "original_session_count": correction.accepted_at,
        "ran_at_session_count": session_count,
    }
    if owed:
        event.update(interval=owed[-1], replay_session_count=correction.accepted_at + owed[-1])
    if result.status == ERROR:
        return [{**event, "type": REPLAY_ERROR, "cause": result.cause}]

    event.update(
        actual_output_digest=digest(result.transcript.answer),
        expected_output_digest=expected_digest(correction.case.checks),
        trace_hash_delta=digest(result.difference) if result.failed else "",
    )
    if correction.attempts > 1:
        event.update(attempts=verdict.attempts, failed_attempts=verdict.failures)
    if result.is_judged:
        event.update(judged=True)
    kind = {"type": REPLAY, "missed_intervals": list(owed[:-1])} if owed else {"type": AUDIT}
    regression = [{**event, "type": REGRESSION}] if result.status == FAIL else []
    return [{**event, **kind, "passed": result.status == PASS}, *regression]
