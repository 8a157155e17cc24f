"""What a running Claude Code tells the programs that it starts. On the hook's path, so it imports little."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def session_id() -> str:
    """The id of the session that started this program. Empty outside Claude Code."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def is_attended() -> bool:
    """Whether a person may be watching, as none is under `claude -p`."""
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


class SessionStart:
    """The event that a SessionStart hook reads."""

    def __init__(self, event: dict[str, Any]) -> None:
        self.session_id = str(event.get("session_id") or "")
        self.folder: str = event.get("cwd") or os.getcwd()
        self.is_opening = event.get("source", "startup") in ("startup", "resume")
        """False after `/clear` or a compaction."""


class HookEvent:
    """The event that any other hook reads."""

    START, PROMPT, STOP = "SessionStart", "UserPromptSubmit", "Stop"
    BEFORE, AFTER_FAILURE = "PreToolUse", "PostToolUseFailure"

    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.name, self.session_id = self.text("hook_event_name"), self.text("session_id")
        self.tool, self.call, self.cwd = self.text("tool_name"), self.text("tool_use_id"), self.text("cwd")
        self.agent = self.text("agent_id")
        """Empty for the main agent."""
        self.turn = self.text("prompt_id")
        """The same for a message that is typed in mid-turn. Empty in older releases."""
        self.project_folder = os.environ.get("CLAUDE_PROJECT_DIR", "")

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def begins_afresh(self) -> bool:
        """Whether a session starts with nothing before it, as a resumed or a forked one does not."""
        return self.name == self.START and self.text("source") in ("startup", "clear")

    @property
    def has_agents_at_work(self) -> bool:
        """At a stop, whether a subagent in the background is still at work."""
        tasks = self.fields.get("background_tasks") or ()
        return any(task.get("type") not in ("shell", "monitor") for task in tasks)

    @property
    def in_brief(self) -> str:
        """A call's `<Tool:`, with its command or path and its folder."""
        given = self.fields.get("tool_input")
        keys = ("command", "file_path", "notebook_path", "path")
        named = [str(given.get(key, "")) for key in keys] if isinstance(given, dict) else []
        return " ".join([f"<{self.tool}:", *named, self.cwd])

    def reply(self, to_person: str, to_model: str = "", decision: str = "") -> dict[str, object]:
        """A hook's output. `decision` is `block` or `ask`, so none of these approves a call."""
        said: dict[str, object] = {"systemMessage": to_person} if to_person else {}
        if self.name == self.STOP:
            return {**said, "decision": "block", "reason": to_model} if decision else said
        details = {
            "block": {"permissionDecision": "deny", "permissionDecisionReason": to_model},
            "ask": {"permissionDecision": "ask", "permissionDecisionReason": to_person},
            "": {},
        }[decision]
        if to_model and decision != "block":
            details["additionalContext"] = to_model
        if decision == "ask":
            said.clear()  # the question shows the line
        return {**said, "hookSpecificOutput": {"hookEventName": self.name, **details}} if details else said
