"""Turns repeated attempts into one verdict, since a model varies. Pure."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from memory_loop.replay.records import Reason, Run
from memory_loop.transcripts.masking import masked
from memory_loop.transcripts.stored import excerpt
from memory_loop.trials.result import ERROR, FAIL, PASS, Result


class Verdict(NamedTuple):
    result: Result
    """The attempt that decided it."""
    attempts: int
    failures: int

    def as_run(self, correction_id: str, folder: str) -> Run:
        result = self.result
        reasons = [
            Reason(
                excerpt(str(check)),
                finding.holds,
                excerpt(finding.why.english),
                excerpt(finding.why.korean),
                None if finding.step is None else finding.step + 1,
                finding.is_judged,
            )
            for check, finding in result.findings
        ]
        return Run(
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
    """Pass if the first attempt does. After a failure, try on until most of the allowed attempts agree."""
    needed = allowed // 2 + 1
    attempts = failures = 0
    while True:
        result = attempt()
        attempts += 1
        failures += result.status == FAIL
        cleared = result.status == PASS and (not failures or failures + allowed - attempts < needed)
        if cleared or failures == needed or result.status == ERROR:
            return Verdict(result, attempts, failures)
