"""What came of one trial, and why. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memory_loop.checks.kind import Finding
from memory_loop.core.errors import AgentError
from memory_loop.core.language import Words
from memory_loop.transcripts.steps import Transcript, Usage
from memory_loop.transcripts.stored import excerpt

if TYPE_CHECKING:
    from memory_loop.checks.check import Check

PASS, FAIL, ERROR = "pass", "fail", "error"
_MOST_SHOWN = 20


class Result(NamedTuple):
    status: str
    transcript: Transcript = Transcript()
    findings: Sequence[tuple[Check, Finding]] = ()
    cause: str = ""
    """The kind of error, if the status is ERROR."""
    message: Words = Words()
    used: bool | None = None
    """Whether the case's `uses` checks held, if it has any."""
    tampered: bool = False
    """Whether the agent changed its own copy of knowledge that was only to be read."""
    judge_model: str = ""
    judge_usage: Usage = Usage()

    @staticmethod
    def of_error(error: AgentError, transcript: Transcript | None = None) -> Result:
        return Result(ERROR, transcript or Transcript(), cause=error.cause, message=error.words)

    @property
    def failed(self) -> list[Check]:
        return [check for check, finding in self.findings if not finding.holds and self.status == FAIL]

    @property
    def is_judged(self) -> bool:
        return bool(self.judge_model) or any(finding.is_judged for _, finding in self.findings)

    @property
    def usage(self) -> Usage:
        return self.transcript.usage.plus(self.judge_usage)

    @property
    def difference(self) -> str:
        """What was expected, against what the agent did, or "" unless the run failed.

        Events hold the digest of this text, so its wording is fixed.
        """
        if not self.failed:
            return ""
        lines = [f"expected  {check}" for check in self.failed]
        commands = [step for step in self.transcript.steps if step.command][:_MOST_SHOWN]
        edits = [(step, path) for step in self.transcript.steps for path in step.edits][:_MOST_SHOWN]
        lines += [f"{'ran' if step.took_place else 'tried':<10}{excerpt(step.command)}" for step in commands]
        lines += [
            f"wrote     {path}" if step.took_place else f"tried     to write {path}" for step, path in edits
        ]
        lines.append(f"answered  {excerpt(self.transcript.answer) or '(nothing)'}")
        return "\n".join(line.replace("\n", "\n          ") for line in lines)
