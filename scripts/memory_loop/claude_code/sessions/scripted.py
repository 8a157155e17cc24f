"""Writes scripted sessions as Claude Code would have kept them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from memory_loop.claude_code.live import HookEvent
from memory_loop.claude_code.sessions.files import folder_name, sessions_folder
from memory_loop.core.clock import days_after

_Call = Mapping[str, str]


def write_sessions(scripts: Sequence[Mapping[str, Any]], project: Path, first_day: str) -> None:
    """Write one session a day from `first_day` on, taking the scripts in turns."""
    rounds = zip_longest(*([script["calls"]] * int(script["times"]) for script in scripts))
    folder = sessions_folder() / folder_name(str(project))
    folder.mkdir(parents=True)
    for number, calls in enumerate(calls for turn in rounds for calls in turn if calls):
        name, day = f"day-{number + 1}", days_after(first_day, number)
        rows = (
            {
                **row,
                "uuid": f"{name}-{index}",
                "sessionId": name,
                "cwd": str(project),
                "timestamp": f"{day}T12:00:{index:02}Z",
            }
            for index, row in enumerate(_rows(name, calls, project))
        )
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")


def _rows(session: str, calls: Sequence[_Call], project: Path) -> Iterator[dict[str, object]]:
    rules = project / "CLAUDE.md"
    loaded = [{"path": str(rules), "type": "Project", "content": rules.read_text("utf-8")}]
    yield {"type": "attachment", "attachment": {"type": "instructions", "files": loaded}}
    yield {"type": "user", "message": {"role": "user", "content": "Make the change, and commit it."}}
    for number, (tool, given) in enumerate((pair for call in calls for pair in call.items()), 1):
        fields = {"command": given} if tool == "Bash" else {"file_path": given, "content": "export {}"}
        use = {"type": "tool_use", "id": f"{session}.{number}", "name": tool, "input": fields}
        yield {"type": "assistant", "message": {"role": "assistant", "model": "scripted", "content": [use]}}
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": "ok"}
        yield {"type": "user", "message": {"role": "user", "content": [result]}}


def scripted_event(folder: Path, command: str = "") -> dict[str, object]:
    """What a hook reads before a shell command, or without one as the session starts."""
    call = {"hook_event_name": HookEvent.BEFORE, "tool_name": "Bash", "tool_input": {"command": command}}
    start = {"hook_event_name": HookEvent.START, "source": "startup"}
    return {"session_id": "scripted", "cwd": str(folder), **(call if command else start)}
