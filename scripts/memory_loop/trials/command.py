"""The command agent: any program that takes a prompt on stdin and answers on stdout."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

from memory_loop.storage import files
from memory_loop.text import digest
from memory_loop.trials import process, workspace
from memory_loop.trials.case import Case
from memory_loop.trials.outcome import AgentError, Outcome, Usage, attempted, normalized

READ_WRITE, READ, NONE = "read-write", "read", "none"
_MAX_SCRIPT_BYTES = 1_000_000


def version(case: Case) -> str:
    """The version that the file gives, and a hash of the agent's script."""
    script = case.program(case.agent.argv)
    if script is None or script.stat().st_size > _MAX_SCRIPT_BYTES:
        return case.agent.version
    return f"{case.agent.version} {digest(script.read_bytes())[:12]}".strip()


def ask(case: Case, folder: Path, knowledge: Path | None, access: str) -> Outcome:
    trace_path = folder.parent / "trace.jsonl"
    variables = {"MEMORY_LOOP_KNOWLEDGE_ACCESS": access, "MEMORY_LOOP_TRACE": str(trace_path)}
    if knowledge:
        variables["MEMORY_LOOP_KNOWLEDGE"] = str(knowledge)
    watches_edits = any(check.kind == "edits" for check in case.all_checks)
    before = workspace.file_states(folder) if watches_edits else {}
    ran_version = version(case)

    argv = case.resolved(case.agent.argv)
    done = process.run(argv, folder, case.timeout, case.prompt, variables, keep_children=access == READ_WRITE)
    trace = _read_trace(trace_path)
    if done.code:
        raise AgentError("exit", f"{argv[0]} {done.complaint()}", _usage(trace))

    calls = [(event.get("name"), event.get("input")) for event in trace if event.get("type") == "tool"]
    commands, edits = attempted(calls, folder)
    if watches_edits:
        written = sorted({name for name, _ in before.items() ^ workspace.file_states(folder).items()})
        edits = tuple(dict.fromkeys([*edits, *map(normalized, written)]))
    hits = [event.get("hit") is True for event in trace if event.get("type") == "retrieval"]
    if knowledge and any(name == "Read" and str(knowledge) in str(given) for name, given in calls):
        hits.append(True)
    models = sorted({str(event["model"]) for event in trace if event.get("model")})
    answer = normalized(done.stdout).strip()
    retrieved = any(hits) if hits else None
    return Outcome(answer, commands, edits, retrieved, ", ".join(models), ran_version, _usage(trace))


def _read_trace(path: Path) -> list[dict[str, Any]]:
    """A damaged line is an error: it might have been the command that a `not-runs` check forbids."""
    if files.size_of(path) > process.MAX_OUTPUT_BYTES:
        raise AgentError("output", "its trace is too large. Write less to MEMORY_LOOP_TRACE.")
    events = []
    for number, line in enumerate(files.read_or_empty(path).splitlines(), 1):
        try:
            event = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            event = None
        if not isinstance(event, dict):
            raise AgentError("trace", f"line {number} of MEMORY_LOOP_TRACE is not a JSON object. Correct it.")
        events.append(event)
    return events


def _usage(trace: list[dict[str, Any]]) -> Usage:
    def total(name: str) -> Any:
        given = [event.get(name) for event in trace if event.get("type") == "usage"]
        numbers = [each for each in given if isinstance(each, (int, float)) and 0 <= each < math.inf]
        return sum(numbers) if numbers else None

    return Usage(*map(total, Usage._fields))
