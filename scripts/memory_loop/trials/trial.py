"""One run of a case, from a scratch folder to a result."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from memory_loop.errors import describe_os_error
from memory_loop.language import Words
from memory_loop.transcripts.steps import Kind, Step, Transcript
from memory_loop.trials import alarm, scoring
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Case
from memory_loop.trials.environment import Environment, Site
from memory_loop.trials.errors import AgentError, CutShort
from memory_loop.trials.examiner import Examiner
from memory_loop.trials.result import Result
from memory_loop.trials.rules import Rules
from memory_loop.trials.scratch import scratch_folder


class Trial(NamedTuple):
    case: Case
    environment: Environment
    rules: Rules
    key: Hashable = ""
    """By which a log knows it again."""
    given: Transcript | None = None
    """A transcript to score in place of a run."""


def carry_out(trial: Trial, budget_usd: float | None) -> Result:
    """For the executor, which holds the budget."""
    case, rules = trial.case, trial.rules
    if rules.trouble:
        return Result.of_error(AgentError("workspace", rules.trouble))
    examiner, error = None, None
    try:
        with scratch_folder() as scratch:
            site = Site(trial.environment, scratch)
            try:
                transcript = trial.given or agent_for(case).run(case, site, rules, budget_usd)
            except CutShort as cut_short:
                transcript, error = cut_short.transcript, cut_short
            examiner = Examiner(case, site, _with_its_task(transcript, case))
            result = _scored(case, examiner, error)._replace(tampered=rules.was_tampered_with(site.knowledge))
    except AgentError as never_started:
        return Result.of_error(never_started)
    except OSError as trouble:
        failure = AgentError("workspace", Words(describe_os_error(trouble)))
        result = Result.of_error(failure, examiner.transcript if examiner else None)
    if examiner is None:
        return result
    return result._replace(judge_model=examiner.judge_model, judge_usage=examiner.judge_usage)


def _scored(case: Case, examiner: Examiner, error: AgentError | None) -> Result:
    if error is None:
        return scoring.score(case, examiner)
    if error.cause == alarm.CAUSE:
        return Result.of_error(error, examiner.transcript)
    return scoring.score_cut_short(case, examiner, error)


def _with_its_task(transcript: Transcript, case: Case) -> Transcript:
    prompt = case.history.with_prompt(case.prompt)[1] if case.history else case.prompt
    earlier = case.history.calls() if case.history else ()
    return transcript._replace(steps=(Step(Kind.PROMPT, prompt), *transcript.steps), earlier=earlier)
