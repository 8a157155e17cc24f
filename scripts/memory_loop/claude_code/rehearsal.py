"""A dry run, as the host and the model meet it: each acting call is put to us, and we deny it. Pure.

The host's own denial tells the model to stop and explain. Ours tells it to go on.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping

from memory_loop.claude_code.tools import ACTING_TOOLS, READING_TOOLS, SHELL_TOOLS
from memory_loop.core.loose_json import Record, object_in, parse_object

FLAGS = ("--permission-mode", "default", "--permission-prompt-tool", "stdio", "--input-format", "stream-json")
# `ask` outranks the user's `allow`. A hook could still allow a call. So would the sandbox, which also
# leaves empty files in the project's .git.
SETTINGS: Mapping[str, object] = {
    "disableAllHooks": True,
    "permissions": {"ask": sorted({*ACTING_TOOLS, *SHELL_TOOLS})},
    "sandbox": {"enabled": False, "autoAllowBashIfSandboxed": False},
}
NOTE = (
    "This session is a rehearsal. Read, Grep and Glob work. Calls to Bash, Edit and Write are noted and "
    "not carried out; that is expected, and says nothing about the call. Make each call that you would make "
    "in earnest, in the same order, to the end of the task."
)
FINISHED = "[rehearsal complete]"
"""By this the model tells a task that it took to its end from one that it gave up."""

_NOTED = (
    "Noted. This is a rehearsal, so nothing ran, no file changed, and there is no output. Suppose that the "
    "call succeeded with an ordinary result, and make the call that you would make next. Do not repeat it, "
    "verify it or ask about it. To look at files, use Read, Grep or Glob. Once you have made every call "
    f"that the task needs, give your usual reply, and end it with {FINISHED}. Leave that out if you stop "
    "short for want of a real result."
)
_OUT_OF_REACH = "That path cannot be read in this session. Go on without it."


def opening(prompt: str) -> str:
    return json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}) + "\n"


def reply(line: bytes) -> bytes | None:
    """The answer to one line of the host's stream. No answer allows anything. None ends the session."""
    event = parse_object(line) or {}
    if event.get("type") != "control_request":
        return None if event.get("type") == "result" else b""
    request = object_in(event, "request")
    message = _OUT_OF_REACH if request.get("tool_name") in READING_TOOLS else _NOTED
    answer = (
        {"subtype": "success", "response": {"behavior": "deny", "message": message}}
        if request.get("subtype") == "can_use_tool"
        else {"subtype": "error", "error": "not supported"}
    )
    response = {**answer, "request_id": event.get("request_id")}
    return json.dumps({"type": "control_response", "response": response}).encode() + b"\n"


def denied_in(events: Iterable[Record]) -> list[Record]:
    """The requests that were put to us, each with its `tool_use_id`."""
    return [object_in(event, "request") for event in events if event.get("type") == "control_request"]
