"""Turns repeated attempts into one verdict, since a model varies. Pure."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from memory_loop.core.language import Words
from memory_loop.replay.records import CheckReason, ReplayRun
from memory_loop.transcripts.masking import masked
from memory_loop.transcripts.stored import excerpt
from memory_loop.trials.budget import OverBudget
from memory_loop.trials.result import ERROR, FAIL, PASS, Result


class Verdict(NamedTuple):
    result: Result
    """The attempt that decided it."""
    attempts: int
    failures: int

    def as_run(self, correction_id: str, folder: str) -> ReplayRun:
        result = self.result
        reasons = [
            CheckReason(
                check=excerpt(str(check)),
                holds=finding.holds,
                why=excerpt(finding.why.english),
                why_ko=excerpt(finding.why.korean),
                step=None if finding.step is None else finding.step + 1,
                judged=finding.is_judged,
            )
            for check, finding in result.findings
        ]
        return ReplayRun(
            correction_id=correction_id,
            status=result.status,
            attempts=self.attempts,
            failed_attempts=self.failures,
            answer=excerpt(result.transcript.answer),
            difference=result.difference,
            cause=result.cause,
            message=masked(result.message.english),
            message_ko=masked(result.message.korean),
            model=result.transcript.model,
            agent_version=result.transcript.version,
            checks=reasons,
            judged=result.is_judged,
            folder=folder,
        )


def confirmed(attempt: Callable[[], Result], allowed: int) -> Verdict:
    """Repeat `attempt` until there is a verdict.

    It is a pass if the first attempt passes. After a failure, most of the allowed attempts must agree.
    """
    needed = allowed // 2 + 1
    attempts = failures = 0
    failed = None
    while True:
        try:
            result = attempt()
        except OverBudget as error:
            if failed is None:
                raise
            return _unconfirmed(
                failed, Result(ERROR, cause="budget", message=error.words), attempts, failures
            )
        attempts += 1
        if result.status == ERROR:
            return (
                _unconfirmed(failed, result, attempts, failures) if failed else Verdict(result, attempts, 0)
            )
        if result.status == FAIL:
            failed, failures = result, failures + 1
        cleared = result.status == PASS and (not failures or failures + allowed - attempts < needed)
        if cleared or failures == needed:
            return Verdict(result, attempts, failures)


def _unconfirmed(failed: Result, error: Result, attempts: int, failures: int) -> Verdict:
    """The verdict when an error keeps a failure from being confirmed.

    It is an error, which keeps the steps and the findings of the attempt that failed.
    """
    why = Words(
        "An attempt failed, but that could not be confirmed: ", "한 번 실패했지만 재확인하지 못했습니다: "
    )
    return Verdict(
        failed._replace(status=ERROR, cause=error.cause, message=why + error.message), attempts, failures
    )
