"""Claude Code's tools: their names, which stop here, and the step that a call of one stands for. Pure."""

from __future__ import annotations

import json
from collections.abc import Mapping

from memory_loop.core.loose_json import text_in
from memory_loop.core.text import clip, normalized
from memory_loop.transcripts.site import project_path
from memory_loop.transcripts.steps import Kind, Step, added_lines

READING_TOOLS = ("Read", "Grep", "Glob")
ACTING_TOOLS = ("Bash", "Edit", "Write")
SHELL_TOOLS = ("Bash", "PowerShell")
_WRITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_BRIEF_BYTES = 300
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def call_step(tool: str, given: object, folder: str, call_id: str = "") -> Step:
    """The step for one call. `given` is its input, or a bare command or path from a command agent."""
    fields = given if isinstance(given, dict) else {"command": given, "path": given}
    if tool in SHELL_TOOLS:
        command = _text(fields, "command")
        return Step(Kind.CALL, "", call_id, tool, command=command, is_powershell=tool == "PowerShell")
    named = _text(fields, "file_path") or _text(fields, "notebook_path") or _text(fields, "path")
    files = (project_path(named, folder),) if named else ()
    if tool in _WRITING_TOOLS:
        return Step(Kind.CALL, "", call_id, tool, edits=files, added=_added_by(fields))
    brief = "" if tool == "Read" else clip(_as_json(given), _BRIEF_BYTES)
    return Step(Kind.CALL, brief, call_id, tool, reads=files if tool in ("Read", "Grep") else ())


def writes_whole_file(step: Step) -> bool:
    return step.tool == "Write" and bool(step.edits)


def _added_by(fields: Mapping[str, object]) -> tuple[str, ...]:
    several, added = fields.get("edits"), []
    for edit in several if isinstance(several, list) else [fields]:
        if isinstance(edit, dict):
            new = _text(edit, "new_string") or _text(edit, "content") or _text(edit, "new_source")
            added += added_lines(_text(edit, "old_string"), new)
    return tuple(added)


def _text(fields: Mapping[str, object], key: str) -> str:
    return normalized(text_in(fields, key))
