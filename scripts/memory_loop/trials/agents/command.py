"""The command agent: any program that takes a prompt on stdin and answers on stdout."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memory_loop.language import Words, tr
from memory_loop.text import digest
from memory_loop.transcripts.steps import Kind, Step, Transcript
from memory_loop.transcripts.tools import normalized
from memory_loop.transcripts.trace import read_trace
from memory_loop.trials import process
from memory_loop.trials.agents.agent import Objection
from memory_loop.trials.case import Case
from memory_loop.trials.environment import Site
from memory_loop.trials.errors import AgentError, CutShort
from memory_loop.trials.limits import MAX_OUTPUT_BYTES
from memory_loop.trials.rules import READ_WRITE, Rules
from memory_loop.trials.written import Watch, without_old_lines

_MAX_SCRIPT_BYTES = 1_000_000


class Command:
    attempts = 1
    loads_instructions = False

    def objections(self, case: Case) -> Iterator[Objection]:
        if case.is_sandboxed:
            yield (
                ("mode",),
                tr(
                    "only the claude agent has a sandbox. Remove `mode`.",
                    "샌드박스는 claude 에이전트에만 있습니다. `mode`를 지우세요.",
                ),
            )

    def command_line(self, case: Case) -> list[str]:
        return case.resolved(case.agent.argv)

    def version(self, case: Case) -> str:
        """The version that the file gives, and a hash of the agent's script."""
        script = case.program(case.agent.argv)
        if script is None or script.stat().st_size > _MAX_SCRIPT_BYTES:
            return case.agent.version
        return f"{case.agent.version} {digest(script.read_bytes())[:12]}".strip()

    def run(self, case: Case, site: Site, rules: Rules, budget_usd: float | None) -> Transcript:
        folder, trace_path = site.copy(), site.scratch / "trace.jsonl"
        variables = {"MEMORY_LOOP_KNOWLEDGE_ACCESS": rules.access, "MEMORY_LOOP_TRACE": str(trace_path)}
        variables.update(site.variables(case.workspace))
        if knowledge := rules.hand_over(site.knowledge):
            variables["MEMORY_LOOP_KNOWLEDGE"] = str(knowledge)
        prompt, variables["MEMORY_LOOP_HISTORY"] = _prompt_and_history(case, site)
        watch, version = Watch(case, folder, site.environment.origin), self.version(case)

        argv = self.command_line(case)
        may_index = rules.access == READ_WRITE
        done = process.run(
            argv, folder, case.timeout, prompt, variables, keep_children=may_index, watched=[trace_path]
        )
        traced, damaged_line = read_trace(_head(trace_path), str(folder), str(knowledge or ""))
        transcript = watch.completed(
            without_old_lines(traced, site.environment.origin)._replace(version=version)
        )
        if error := done.problem or _error(argv[0], done, damaged_line):
            raise CutShort(error, transcript)
        answer = normalized(done.stdout).strip()
        said = [Step(Kind.MESSAGE, answer)] if answer else []
        return transcript._replace(steps=(*transcript.steps, *said), answer=answer)


def _prompt_and_history(case: Case, site: Site) -> tuple[str, str]:
    if case.history is None:
        return case.prompt, ""
    history, prompt = case.history.moved_to(str(site.copy())).with_prompt(case.prompt)
    path = site.scratch / "history.json"
    path.write_bytes(json.dumps([message._asdict() for message in history.messages]).encode())
    return prompt, str(path)


def _head(path: Path) -> bytes:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_OUTPUT_BYTES))
    return b""


def _error(program: str, done: process.Finished, damaged_line: int | None) -> AgentError | None:
    if done.code:
        return AgentError("exit", Words(f"{program} ") + done.complaint())
    if damaged_line is None:
        return None
    # That line might have been the command that a check forbids.
    return AgentError(
        "trace",
        Words(
            f"line {damaged_line} of MEMORY_LOOP_TRACE is not a JSON object. Correct it.",
            f"MEMORY_LOOP_TRACE의 {damaged_line}번째 줄이 JSON 객체가 아닙니다. 그 줄을 고치세요.",
        ),
    )
