"""One run of a case, from a scratch folder to a result."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memory_loop.checks.kind import ScriptExit
from memory_loop.claude_code import headless
from memory_loop.claude_code.launch import judging_flags
from memory_loop.core.errors import AgentError, CheckError, describe_os_error
from memory_loop.core.language import Words
from memory_loop.isolation import confinement, process
from memory_loop.isolation.scratch import scratch_folder
from memory_loop.transcripts import stored
from memory_loop.transcripts.steps import Kind, Step, Transcript, Usage
from memory_loop.trials import alarm, scoring
from memory_loop.trials.agents import agent_for
from memory_loop.trials.agents.agent import CutShort
from memory_loop.trials.case import Case, Mode, script_name
from memory_loop.trials.environment import Environment, Worksite
from memory_loop.trials.instructions import Rules
from memory_loop.trials.result import Result


class Trial(NamedTuple):
    case: Case
    environment: Environment
    rules: Rules
    key: Hashable = ""
    """Identifies the trial in a log, so that a command can resume."""
    given: Transcript | None = None
    """A transcript to score in place of a run."""


def carry_out(trial: Trial, budget_usd: float | None) -> Result:
    """Run and score one trial in a scratch folder. Call it through the executor, which holds the budget."""
    case, rules = trial.case, trial.rules
    if rules.trouble:
        return Result.of_error(AgentError("workspace", rules.trouble))
    examiner, error = None, None
    try:
        with scratch_folder() as scratch:
            site = Worksite(trial.environment, scratch)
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


class Examiner:
    """The `CheckedRun` of a trial: it runs scripts and asks the judge on behalf of the checks."""

    def __init__(self, case: Case, site: Worksite, transcript: Transcript) -> None:
        self._case, self._site = case, site
        self.transcript = transcript
        self.timeout = case.timeout
        self.judge_model = ""
        self.judge_usage = Usage()

    def script(self, argv: Sequence[str]) -> ScriptExit:
        with _as_check_error():
            folder, command = self._folder, self._case.resolved(argv)
            if (name := script_name(command)) and not (folder / name).exists():
                raise CheckError(
                    Words(
                        f"{name} does not exist. Paths are relative to the case file.",
                        f"{name} 파일이 없습니다. 경로는 케이스 파일을 기준으로 적습니다.",
                    )
                )
            path = self._site.scratch / "transcript.json"
            path.unlink(missing_ok=True)
            path.write_bytes(json.dumps(stored.to_json(self.transcript)).encode())
            variables = {**self._site.variables(self._case.workspace), "MEMORY_LOOP_TRANSCRIPT": str(path)}
            if self._site.environment.mode is Mode.SANDBOX:
                return self._confined(command, path, variables)
            done = process.run(command, folder, self.timeout, self.transcript.answer, variables).whole()
        return ScriptExit(done.code, done.stdout, done.stderr)

    def ask_judge(self, instructions: str, data: str, schema: Mapping[str, object]) -> object:
        flags = judging_flags(self._case.judge_model, instructions, schema)
        empty = self._site.scratch / "judge"
        empty.mkdir(exist_ok=True)
        with _as_check_error():
            stream, error = headless.ask(flags, empty, self.timeout, data, None)
            self.judge_usage = self.judge_usage.plus(stream.transcript.usage)
            self.judge_model = stream.transcript.model or self.judge_model
            if error and error.cause != "max_turns":
                raise AgentError(error.cause, Words("the judge: ", "판정 모델: ") + error.words)
        return stream.end and stream.end.structured

    def heed_stop(self) -> None:
        if process.stop_requested.is_set():
            raise process.Stopped

    def _confined(self, command: Sequence[str], readable: Path, variables: Mapping[str, str]) -> ScriptExit:
        """Run a check's script confined as the agent was, since it may run code that the agent wrote."""
        private = [*self._site.environment.private, *filter(None, [self._case.workspace])]
        argv = confinement.confined_argv(
            command,
            self._folder,
            [readable],
            private=private,
            variables=variables,
            localhost=self._case.localhost,
        )
        done = process.run(argv, self._folder, self.timeout, self.transcript.answer, variables).whole()
        if done.code in (126, 127):
            raise CheckError(Words(f"{command[0]} ") + done.complaint())
        return ScriptExit(128 - done.code if done.code > 128 else done.code, done.stdout, done.stderr)

    @cached_property
    def _folder(self) -> Path:
        folder = self._site.copy()
        self._site.environment.restore_checks(folder)
        return folder


@contextmanager
def _as_check_error() -> Iterator[None]:
    try:
        yield
    except AgentError as error:
        raise CheckError(error.words) from None
