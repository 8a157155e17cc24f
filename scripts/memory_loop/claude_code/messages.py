"""The messages in Claude Code's session files and in its stream, which have one form. Pure."""

from __future__ import annotations

from collections.abc import Iterable

from memory_loop.claude_code.tools import call_step
from memory_loop.core.loose_json import Record, object_in, objects_in, parse_object, text_in
from memory_loop.core.text import normalized, printable
from memory_loop.transcripts.steps import Step

_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")


def parse_row(line: bytes) -> Record | None:
    """One line of a session file, or None if it is damaged."""
    return parse_object(line.decode(errors="replace").removeprefix("\ufeff"))


def blocks_of(row: Record, kind: str = "") -> list[Record]:
    """The blocks of the message in a row, or those of one type. Bare text stands for one block."""
    content = object_in(row, "message").get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else objects_in(content)
    return [block for block in blocks if block.get("type") == kind] if kind else blocks


def text_of(content: object) -> str:
    """The words of a message or a result, which the host gives as text or as a list of blocks."""
    if isinstance(content, str):
        return content
    return normalized("\n".join(filter(None, (text_in(block, "text") for block in objects_in(content)))))


def call_of(block: Record, folder: str = "") -> Step:
    """The step that a `tool_use` block stands for."""
    return call_step(text_in(block, "name"), block.get("input"), folder, printable(text_in(block, "id")))


def is_refusal(result: Record) -> bool:
    """Whether a `tool_result` block says that the person refused the call."""
    return text_of(result.get("content")).startswith(_REFUSALS)


def refused_ids(blocks: Iterable[Record]) -> set[str]:
    """The ids of the calls that the person refused."""
    return {text_in(block, "tool_use_id") for block in blocks if is_refusal(block)}


def is_synthetic(row: Record) -> bool:
    """Whether the host wrote this reply itself, as it does for an error."""
    return object_in(row, "message").get("model") == "<synthetic>"
