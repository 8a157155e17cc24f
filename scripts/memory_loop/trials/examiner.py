"""Runs the scripts, and calls the judge, for the checks of one transcript."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from memory_loop.checks.finding import CheckError, ScriptExit
from memory_loop.language import Words
from memory_loop.transcripts import stored
from memory_loop.transcripts.steps import Transcript, Usage
from memory_loop.trials import headless, process, sandbox
from memory_loop.trials.case import Case, Mode, script_name
from memory_loop.trials.environment import Site
from memory_loop.trials.errors import AgentError


class Examiner:
    def __init__(self, case: Case, site: Site, transcript: Transcript) -> None:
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
        flags = [
            "--safe-mode",
            "--tools",
            "",
            "--system-prompt",
            instructions,
            "--json-schema",
            json.dumps(schema),
        ]
        # Without the turn cap, a reply in prose would end as a success.
        flags += ["--model", self._case.judge_model, "--effort", "low", "--max-turns=1"]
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
        """A script may run code that the agent wrote, so it is held as the agent was."""
        private = [*self._site.environment.private, *filter(None, [self._case.workspace])]
        argv = sandbox.confined_argv(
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
