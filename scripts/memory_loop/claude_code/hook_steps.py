"""The step that a hook's event stands for, as the session's file will later give it."""

from __future__ import annotations

import os

from memory_loop.claude_code.live import HookEvent
from memory_loop.claude_code.messages import NOT_PROMPTS, outcome_of
from memory_loop.claude_code.tools import SKILL_TOOL, call_step, new_among, writes_whole_file
from memory_loop.core.loose_json import object_in, text_in
from memory_loop.core.text import normalized
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Kind, Step

_MOST_BYTES_COMPARED = 4 << 20


def prompt_of(event: HookEvent) -> Step | None:
    """What the person typed, or None for a notice of the host's."""
    text = normalized(event.text("prompt")).strip()
    if text.startswith(NOT_PROMPTS):
        return None
    skill = text.split()[0][1:] if text.startswith("/") else ""
    return Step(Kind.PROMPT, text, tool=SKILL_TOOL if skill else "", helper=skill)


def call_of(event: HookEvent, site: Site) -> Step:
    """The call, and if it has ended, what became of it."""
    step = call_step(event.tool, event.fields.get("tool_input"), "", event.call)
    step = step._replace(
        reads=tuple(map(site.relative, step.reads)), edits=tuple(map(site.relative, step.edits)), site=site
    )
    report = object_in(event.fields, "tool_response")
    if event.name != event.BEFORE:
        has_failed = event.name == event.AFTER_FAILURE
        text = event.text("error") if has_failed else _words_in(event.fields.get("tool_response"))
        details = {**report, "interrupted": True} if event.fields.get("is_interrupt") else report
        step = outcome_of({"content": text, "is_error": has_failed}, {"toolUseResult": details}).of(step)
    elif writes_whole_file(step):
        path = text_in(event.fields["tool_input"], "file_path")
        report = {"originalFile": _present_text(os.path.join(event.cwd, os.path.expanduser(path)))}
    return step._replace(added=new_among(step.added, report)) if writes_whole_file(step) else step


def _words_in(response: object) -> str:
    if isinstance(response, (dict, list)):
        parts = response.values() if isinstance(response, dict) else response
        return "\n".join(filter(None, map(_words_in, parts)))
    return response if isinstance(response, str) else ""


def _present_text(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MOST_BYTES_COMPARED)
