"""From a call of one of Claude Code's tools to a step. Its tool names stop here. Pure."""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

from memory_loop.system import paths
from memory_loop.text import clip
from memory_loop.transcripts.steps import Kind, Step

READING_TOOLS = ("Read", "Grep", "Glob")
ACTING_TOOLS = ("Bash", "Edit", "Write")
SHELL_TOOLS = ("Bash", "PowerShell")
# How the result of a call that the person refused begins.
REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_WRITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_BRIEF_BYTES = 300
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def normalized(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def call_step(tool: str, given: object, folder: str, call_id: str = "") -> Step:
    """`given` is the call's input. A command agent may give a bare command or path instead."""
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


def project_path(path: str, folder: str) -> str:
    """From `folder` if it lies inside, and otherwise as it was given."""
    root = paths.joined("", normalized(folder)) if folder else ""
    given = paths.joined("", paths.one_form(path, root))
    return (root and paths.inside(root, paths.joined(root, path))) or given


def with_paths_moved(text: str, was: str, now: str) -> str:
    """The text, with each path into one folder leading into another."""
    if not was.strip("/"):
        return text
    return re.sub(rf"(?<![\w.-]){paths.spellings(was)}(?![\w-]|\.\w)", lambda _: paths.one_form(now), text)


def added_lines(old: str, new: str) -> list[str]:
    """The lines of `new` that do not merely repeat one of `old`, however it is indented."""
    if not old:
        return new.splitlines()
    before, added = Counter(map(str.strip, old.splitlines())), []
    for line in new.splitlines():
        if before.get(bare := line.strip()):
            before[bare] -= 1
        else:
            added.append(line)
    return added


def _added_by(fields: Mapping[str, object]) -> tuple[str, ...]:
    several, added = fields.get("edits"), []
    for edit in several if isinstance(several, list) else [fields]:
        if isinstance(edit, dict):
            new = _text(edit, "new_string") or _text(edit, "content") or _text(edit, "new_source")
            added += added_lines(_text(edit, "old_string"), new)
    return tuple(added)


def _text(fields: Mapping[str, object], key: str) -> str:
    value = fields.get(key)
    return normalized(value) if isinstance(value, str) else ""


def text_of(content: object) -> str:
    """The words of a message or a result, which the host gives as text or as a list of blocks."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    return "\n".join(filter(None, (_text(block, "text") for block in content if isinstance(block, dict))))
