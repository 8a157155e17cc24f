"""Claude Code's tools: their names, which stop here, and the step that a call of one stands for. Pure."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from memory_loop.core.loose_json import Record, objects_in, text_in
from memory_loop.core.patterns import lazy_regex
from memory_loop.core.text import clip, normalized
from memory_loop.transcripts.site import project_path
from memory_loop.transcripts.steps import Deed, Kind, Step, added_lines

READING_TOOLS = ("Read", "Grep", "Glob")
ACTING_TOOLS = ("Bash", "Edit", "Write")
SHELL_TOOLS = ("Bash", "PowerShell")
SKILL_TOOL, PLAN_TOOL, MESSAGE_TOOL = "Skill", "ExitPlanMode", "SendMessage"
SUBAGENT_TOOLS = ("Agent", "Task")
_WRITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_WATCHING_TOOL = "Monitor"
_READING_SUBAGENTS = ("Explore", "Plan", "claude-code-guide")
_BRIEF_BYTES = 300

# Any other tool, such as an MCP server's, is known only by the words of its name and the keys of its input.
_PATH_KEYS = ("file_path", "notebook_path", "path", "relative_path", "filePath", "pathInProject")
_OLD_KEYS = ("old_string", "oldText", "old_str", "needle")
_NEW_KEYS = ("new_string", "content", "new_source", "newText", "new_str", "file_text", "body", "repl", "text")
_EDITS = lazy_regex(r"\b(write|edit|replace|insert|create|update|patch|append|modify)\b(?!.*(dir|folder))")
_RUNS = lazy_regex(r"\b(shell|bash|terminal|command|process|exec|execute|run)\b")
_READS = lazy_regex(r"\b(read|view)\b")
_LEAVES_FILES_ALONE = lazy_regex(
    r"""(?x)\b(get|list|search|find|grep|read|view|show|describe|query|fetch|resolve|tree|directory|docs?
    |browser|playwright|puppeteer|chrome|navigate|screenshot|preview|artifact|lsp|think\w*|memory|session
    |issues?|comments?|messages?|pull|tasks?|git(hub|lab)|linear|jira|slack|notion|sentry|figma)\b"""
)
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def call_step(tool: str, given: object, folder: str, call_id: str = "") -> Step:
    """The step for one call. `given` is its input, or a bare command or path from a command agent."""
    fields = given if isinstance(given, dict) else {"command": given, "path": given}
    named = _first_text(fields, _PATH_KEYS)
    files = (project_path(named, folder),) if named else ()
    deed = _deed_of(tool, fields, has_path=bool(named))
    if deed is Deed.RUNNING:
        return Step(
            Kind.CALL,
            id=call_id,
            tool=tool,
            command=_first_text(fields, ("command",)),
            is_powershell=tool == "PowerShell",
            is_status_hidden=tool not in SHELL_TOOLS or fields.get("run_in_background") is True,
        )
    if deed is Deed.EDITING:
        replaced = _first_text(fields, _OLD_KEYS)
        return Step(Kind.CALL, id=call_id, tool=tool, edits=files, added=_added_by(fields), replaced=replaced)
    brief = "" if tool == "Read" else clip(_as_json(given), _BRIEF_BYTES)
    if deed is Deed.READING:
        return Step(Kind.CALL, brief, call_id, tool, reads=files)
    is_unknown = tool.startswith("mcp__") and not _LEAVES_FILES_ALONE.search(_words_of(tool))
    return Step(
        Kind.CALL,
        brief,
        call_id,
        tool,
        helper=_first_text(fields, ("skill", "subagent_type")).removeprefix("/"),
        unseen=(Deed.EDITING,) if is_unknown else (),
    )


def writes_whole_file(step: Step) -> bool:
    return step.tool == "Write" and bool(step.edits)


def new_among(lines: Sequence[str], report: Record) -> tuple[str, ...]:
    """The written lines that the file's old text lacked. If the report omits that text, its patch tells."""
    old, new = text_in(report, "originalFile"), "\n".join(lines)
    if not old and (patch := objects_in(report.get("structuredPatch"))):
        hunks = (hunk["lines"] for hunk in patch if isinstance(hunk.get("lines"), list))
        changed = [line for hunk in hunks for line in hunk if isinstance(line, str)]
        old, new = ("\n".join(line[1:] for line in changed if line.startswith(sign)) for sign in "-+")
    return tuple(added_lines(normalized(old), normalized(new)))


def tools_for(deed: Deed) -> tuple[str, ...]:
    """The host's own tools that do this."""
    known = (*SHELL_TOOLS, _WATCHING_TOOL, *_WRITING_TOOLS, *READING_TOOLS)
    return tuple(tool for tool in known if _deed_of(tool, {}, has_path=False) is deed)


def deeds_of_subagent(call: Step) -> tuple[Deed, ...]:
    """What the subagent that this call starts is able to do."""
    return (Deed.READING,) if call.helper in _READING_SUBAGENTS else tuple(Deed)


def _deed_of(tool: str, fields: Mapping[str, object], *, has_path: bool) -> Deed:
    if tool in SHELL_TOOLS or tool == _WATCHING_TOOL:
        return Deed.RUNNING
    if tool in _WRITING_TOOLS:
        return Deed.EDITING
    if tool in ("Read", "Grep"):
        return Deed.READING
    # A path in a repository that is named is on some server, and not on the disk.
    if not tool.startswith("mcp__") or "repo" in fields or "project_id" in fields:
        return Deed.USING
    words = _words_of(tool.rpartition("__")[2])
    if has_path and _EDITS.search(words) and fields.get("dryRun") is not True:
        return Deed.EDITING
    if has_path and _READS.search(words):
        return Deed.READING
    return Deed.RUNNING if text_in(fields, "command") and _RUNS.search(words) else Deed.USING


@lru_cache(maxsize=256)
def _words_of(name: str) -> str:
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", name)).lower()


def _added_by(fields: Mapping[str, object]) -> tuple[str, ...]:
    several, added = fields.get("edits"), []
    for edit in several if isinstance(several, list) else [fields]:
        if isinstance(edit, dict):
            added += added_lines(_first_text(edit, _OLD_KEYS), _first_text(edit, _NEW_KEYS))
    return tuple(added)


def _first_text(fields: Mapping[str, object], keys: tuple[str, ...]) -> str:
    for key in keys:
        if (value := fields.get(key)) and isinstance(value, str):
            return normalized(value)
    return ""
