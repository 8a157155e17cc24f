"""The command agent: any program that takes a prompt on stdin and answers on stdout."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.claude_code.messages import text_of
from memory_loop.claude_code.tools import call_step
from memory_loop.core.errors import AgentError
from memory_loop.core.language import Words, tr
from memory_loop.core.loose_json import Record, parse_object
from memory_loop.core.system import paths
from memory_loop.core.text import digest, normalized
from memory_loop.isolation import process
from memory_loop.isolation.process import MAX_OUTPUT_BYTES
from memory_loop.transcripts.steps import Kind, Step, Transcript, Usage
from memory_loop.trials.agents.agent import CutShort, Objection
from memory_loop.trials.case import Case
from memory_loop.trials.environment import Worksite
from memory_loop.trials.instructions import READ_WRITE, Rules
from memory_loop.trials.written import WriteTracker, without_old_lines

_MAX_SCRIPT_BYTES = 1_000_000


class CommandAgent:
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
        """The version that the case gives, and a hash of the agent's script."""
        script = case.program(case.agent.argv)
        if script is None or script.stat().st_size > _MAX_SCRIPT_BYTES:
            return case.agent.version
        return f"{case.agent.version} {digest(script.read_bytes())[:12]}".strip()

    def run(self, case: Case, site: Worksite, rules: Rules, budget_usd: float | None) -> Transcript:
        folder, trace_path = site.copy(), site.scratch / "trace.jsonl"
        variables = {"MEMORY_LOOP_KNOWLEDGE_ACCESS": rules.access, "MEMORY_LOOP_TRACE": str(trace_path)}
        variables.update(site.variables(case.workspace))
        if knowledge := rules.hand_over(site.knowledge):
            variables["MEMORY_LOOP_KNOWLEDGE"] = str(knowledge)
        prompt, variables["MEMORY_LOOP_HISTORY"] = _prompt_and_history(case, site)
        tracker, version = WriteTracker(case, folder, site.environment.origin), self.version(case)

        argv = self.command_line(case)
        may_index = rules.access == READ_WRITE
        done = process.run(
            argv, folder, case.timeout, prompt, variables, keep_children=may_index, watched=[trace_path]
        )
        traced, damaged_line = read_trace(_head(trace_path), str(folder), str(knowledge or ""))
        transcript = tracker.completed(
            without_old_lines(traced, site.environment.origin)._replace(version=version)
        )
        if error := done.problem or _error(argv[0], done, damaged_line):
            raise CutShort(error, transcript)
        answer = normalized(done.stdout).strip()
        said = [Step(Kind.MESSAGE, answer)] if answer else []
        return transcript._replace(steps=(*transcript.steps, *said), answer=answer)


def _prompt_and_history(case: Case, site: Worksite) -> tuple[str, str]:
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


class Trace(NamedTuple):
    transcript: Transcript
    damaged_line: int | None


def read_trace(data: bytes, folder: str, knowledge: str = "") -> Trace:
    """Parse an agent's trace into a transcript, and the number of its first damaged line.

    `knowledge` is the folder that the agent was given: a Read of it counts as a retrieval.
    """
    events, damaged = [], None
    for number, line in enumerate(data.splitlines(), 1):
        event = parse_object(line) if line.strip() else {}
        if event is not None:
            events.append(event)
        else:
            damaged = damaged or number

    steps = tuple(_traced_steps(events, folder))
    hits = [event.get("hit") is True for event in events if event.get("type") == "retrieval"]
    hits += [True for step in steps for path in step.reads if knowledge and paths.one_form(knowledge) in path]
    transcript = Transcript(
        steps,
        folder=paths.one_form(folder),
        model=", ".join(sorted({str(event["model"]) for event in events if event.get("model")})),
        usage=Usage(*(_total(events, name) for name in Usage._fields)),
        retrieved=any(hits) if hits else None,
    )
    return Trace(transcript, damaged)


def _traced_steps(events: Sequence[Record], folder: str) -> Iterator[Step]:
    for event in events:
        if event.get("type") == "tool":
            step = call_step(str(event.get("name")), event.get("input"), folder, str(event.get("id", "")))
            yield step._replace(result=text_of(event.get("result")))
        elif event.get("type") in ("message", "text"):
            yield Step(Kind.MESSAGE, normalized(text_of(event.get("text"))))


def _total(events: Sequence[Record], name: str) -> Any:
    given = [event.get(name) for event in events if event.get("type") == "usage"]
    numbers = [value for value in given if isinstance(value, (int, float)) and 0 <= value < math.inf]
    return sum(numbers) if numbers else None
