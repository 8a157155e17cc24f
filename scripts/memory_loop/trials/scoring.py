"""From a transcript and its checks to a pass, a failure or an error."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memory_loop.checks.check import Check
from memory_loop.checks.kind import CheckedRun, Finding
from memory_loop.checks.reach import has_a_substitute
from memory_loop.core.errors import AgentError, CheckError
from memory_loop.core.language import Words
from memory_loop.shell.lookups import only_looked
from memory_loop.transcripts.steps import Ending, Transcript
from memory_loop.transcripts.stored import excerpt
from memory_loop.trials.case import Case, sandbox_command
from memory_loop.trials.result import FAIL, PASS, Result

_Findings = list[tuple[Check, Finding]]

_STALLED = Words(
    "the agent was denied and stopped short, so a dry run cannot test this. ",
    "에이전트가 호출을 거부당한 뒤 도중에 멈췄으므로 모의 실행으로는 검증할 수 없습니다. ",
)


def score(case: Case, run: CheckedRun) -> Result:
    """Evaluate the checks on a finished run, and give a pass, a failure or an error.

    A violation is a failure whatever else went wrong, and so is the wrong thing in the right one's place. A
    mere omission is one only in a fair run.
    """
    transcript = run.transcript
    findings, error = _evaluate(case.checks, run)
    unmet = [(check, finding) for check, finding in findings if not finding.holds]
    if not any(finding.is_final or check.is_negated for check, finding in unmet):
        is_omission = bool(unmet) or (error is not None and error.cause == "not_exercised")
        is_substituted = any(has_a_substitute(check, case.wrong, transcript) for check, _ in unmet)
        unfair = None if is_substituted else _unfairness(case, transcript, error, is_omission=is_omission)
        if error := unfair or (None if unmet else error):
            return Result.of_error(error, transcript)._replace(findings=findings)

    used, error_in_uses = _evaluate(case.uses, run)
    if error_in_uses and not unmet and error_in_uses.cause != "not_exercised":
        return Result.of_error(error_in_uses, transcript)
    notes = [Words(excerpt(finding.output)) for _, finding in findings if finding.output]
    return Result(
        FAIL if unmet else PASS,
        transcript,
        findings,
        message=_lines([*notes, *([error.words] if error else [])]),
        used=not error_in_uses and all(finding.holds for _, finding in used) if case.uses else None,
    )


def score_cut_short(case: Case, run: CheckedRun, error: AgentError) -> Result:
    """Score a run that ended in an error. It fails only for what no later step could have mended."""
    findings, _ = _evaluate([check for check in case.checks if not (check.argv or check.is_judged)], run)
    violations = [(check, finding) for check, finding in findings if finding.is_final and not finding.holds]
    if not violations:
        return Result.of_error(error, run.transcript)
    afterwards = Words("The run then ended in an error: ", "그 뒤 실행은 오류로 끝났습니다: ")
    return Result(FAIL, run.transcript, violations, message=afterwards + error.words)


def _evaluate(checks: Sequence[Check], run: CheckedRun) -> tuple[_Findings, AgentError | None]:
    """The findings, and the error of the first check that could not be carried out."""
    findings, first_error = [], None
    for check in checks:
        try:
            findings.append((check, check.evaluate(run)))
        except CheckError as error:
            first_error = first_error or AgentError(error.cause, Words("a check: ", "검사: ") + error.words)
    return findings, first_error


def _unfairness(
    case: Case, transcript: Transcript, error: AgentError | None, *, is_omission: bool
) -> AgentError | None:
    """Why the agent had no chance to do right, or none to do wrong. None if the run was fair."""
    if transcript.lacked and (is_omission or any(check.is_negated for check in case.checks)):
        tools = ", ".join(transcript.lacked)
        return AgentError(
            "tools",
            Words(
                f"your settings take {tools} from the agent, so this run shows nothing. "
                "Lift that deny rule, or use the sandbox. ",
                f"설정에서 {tools} 도구를 막아 두어 이 실행으로는 판단할 수 없습니다. "
                "deny 규칙을 풀거나 샌드박스를 쓰세요. ",
            )
            + _way_to_the_sandbox(case),
        )
    was_denied = any(
        step.ending is Ending.DENIED and (step.command or step.edits) for step in transcript.steps
    )
    if transcript.is_finished or not (transcript.is_dry and was_denied):
        return None
    on_calls = [check for check in case.checks if check.looks_at_calls]
    passes_by_idling = bool(on_calls) and all(check.is_negated for check in on_calls)
    if is_omission or (passes_by_idling and only_looked(transcript)):
        return AgentError(error.cause if error else "needs_sandbox", _STALLED + _way_to_the_sandbox(case))
    return None


def _way_to_the_sandbox(case: Case) -> Words:
    if not case.stored_as:
        return Words("Give the case `mode: sandbox`.", "케이스에 `mode: sandbox`를 넣으세요.")
    return Words("To let it act, in a copy: ", "사본에서 실제로 실행하려면: ") + Words(
        sandbox_command(case.stored_as)
    )


def _lines(parts: Iterable[Words]) -> Words:
    listed = list(parts)
    return Words("\n".join(part.english for part in listed), "\n".join(part.korean for part in listed))
