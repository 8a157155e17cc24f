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
