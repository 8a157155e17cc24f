"""The lines of events.jsonl. No time, path or duration is in them, so equal runs give equal bytes. Pure."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.checks.check import expected_digest
from memory_loop.replay.correction import Correction
from memory_loop.replay.verdict import Verdict
from memory_loop.storage.journal import Record
from memory_loop.text import digest
from memory_loop.trials.result import ERROR, FAIL, PASS

REPLAY = "spaced_correction_replay"
AUDIT = "correction_audit"
REGRESSION = "regression_against_prior_correction"
REPLAY_ERROR = "correction_replay_error"


def events_for(
    correction: Correction, owed: Sequence[int], session_count: int, verdict: Verdict
) -> list[Record]:
    """With nothing `owed`, the run was asked for, and settles nothing."""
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
