"""What the agent really runs, edits and calls on in a project, so that monitors can name just that."""

from __future__ import annotations

import posixpath
from collections import Counter
from itertools import islice
from typing import NamedTuple

from memory_loop.audit.scope import SessionScope
from memory_loop.shell.commands import commands_in
from memory_loop.shell.gists import gists_in
from memory_loop.shell.options import program_of
from memory_loop.storage.journal import Warn
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Transcript

_RECENT_SESSIONS = 60
_FOLDER_DEPTH = 2


class ProjectUsage(NamedTuple):
    sessions: int
    commands: Counter[str]
    wrappers: Counter[str]
    """The programs through which commands were run, such as `npx`."""
    edited: Counter[str]
    """By a glob for the folder and the kind of file."""
    helpers: Counter[str]
    """Skills, subagents and MCP tools, as `uses` names them."""


def of_recent_sessions(scope: SessionScope, warn: Warn) -> ProjectUsage:
    usage = ProjectUsage(0, Counter(), Counter(), Counter(), Counter())
    for _, session in islice(scope.sessions(warn, reversed), _RECENT_SESSIONS):
        usage = _with(usage, session.transcript)
    return usage


def _with(usage: ProjectUsage, transcript: Transcript) -> ProjectUsage:
    for step in transcript.steps:
        if step.command:
            usage.commands.update(gist for _, gist in gists_in(step.line))
            wrapped = (command.forms for command in commands_in(step.line) if command.forms[1:])
            usage.wrappers.update(program_of(forms[0]) for forms in wrapped)
        usage.edited.update(map(_glob_of, filter((step.site or Site(transcript.folder)).holds, step.edits)))
        if step.helper or step.tool.startswith("mcp__"):
            usage.helpers[f"{step.tool}({step.helper})" if step.helper else step.tool] += 1
    return usage._replace(sessions=usage.sessions + 1)


def _glob_of(path: str) -> str:
    *folders, name = path.split("/")
    if not folders:
        return name
    stem, extension = posixpath.splitext(name)
    kind = next((mark for mark in (".test", ".spec", "_test") if stem.endswith(mark)), "")
    return "/".join([*folders[:_FOLDER_DEPTH], "**", f"*{kind}{extension}"])
