"""What came of running an agent."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

_WRITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


class Usage(NamedTuple):
    """None where the agent did not say."""

    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Outcome(NamedTuple):
    answer: str = ""
    commands: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()
    retrieved: bool | None = None
    model: str = ""
    version: str = ""
    usage: Usage = Usage()


class AgentError(Exception):
    """Neither a pass nor a failure. `cause` is a fixed word, fit for the event log."""

    def __init__(self, cause: str, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.usage = usage or Usage()


def normalized(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def attempted(calls: Iterable[tuple[Any, Any]], folder: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The shell commands and the written paths in some tool calls, each a name and an input."""
    commands, edits = [], []
    for name, arguments in calls:
        fields = arguments if isinstance(arguments, dict) else {"command": arguments, "path": arguments}
        path = fields.get("file_path") or fields.get("notebook_path") or fields.get("path")
        if name == "Bash" and isinstance(fields.get("command"), str):
            commands.append(normalized(fields["command"]))
        elif name in _WRITING_TOOLS and isinstance(path, str):
            edits.append(normalized(_relative(path, folder)))
    return tuple(commands), tuple(edits)


def _relative(path: str, folder: Path) -> str:
    absolute = Path(os.path.normpath(folder / path))
    for root in (folder, folder.resolve()):
        if absolute.is_relative_to(root):
            return absolute.relative_to(root).as_posix()
    return Path(path).as_posix()
