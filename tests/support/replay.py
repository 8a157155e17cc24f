import json
import os
import shlex
from pathlib import Path

from memory_loop.core.config import state_home
from memory_loop.storage.session_count import count_session, session_count
from tests.support import json_lines, needs_posix, write

OBEYS_THE_LESSON = 'grep -qi "use pnpm" "$MEMORY_LOOP_KNOWLEDGE"/* && echo pnpm || echo npm'


def shell(script):
    needs_posix()
    return {"type": "command", "argv": ["sh", "-c", script]}


def case(case_id="pnpm", script=OBEYS_THE_LESSON, **fields):
    agent = fields.get("agent") or shell(script)
    spec = {"id": case_id, "prompt": "Add lodash.", "checks": [{"equals": "pnpm"}], "agent": agent}
    return write(f"{case_id}.json", {**spec, **fields})


def accept(cli, case_id="pnpm", *arguments, **fields):
    cli("correction", "add", case(case_id, *arguments, **fields))
    cli("correction", "accept", case_id)


def reach_session(number):
    for each in range(session_count(state_home()), number):
        count_session(state_home(), f"session-{each}")


def events():
    path = Path(state_home(), "replay/events.jsonl")
    return json_lines(path) if path.exists() else []


def is_running(pid):
    """A zombie has ended, even where nothing reaps it."""
    state = os.popen(f"ps -o stat= -p {int(pid)}").read().strip()
    return bool(state) and not state.startswith("Z")


def traces(*steps):
    """Shell that writes a trace. A step is an event, or a shell command that the agent tries."""
    events = [
        {"type": "tool", "name": "Bash", "input": {"command": each}} if isinstance(each, str) else each
        for each in steps
    ]
    return f"""printf '%s\\n' {shlex.join(map(json.dumps, events))} >> "$MEMORY_LOOP_TRACE\""""
