"""Cuts out of a session file the conversation as it stood just before one call. Pure."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.transcripts.history import OWN_FORM, History, Message
from memory_loop.transcripts.steps import Step
from memory_loop.transcripts.tools import REFUSALS, call_step, text_of

_Row = dict[str, Any]

_NO_RESULT = "No result was recorded."
# The host wrote the instructions of that day into these.
_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)


def history_before(lines: Iterable[bytes], call: str) -> tuple[History, Step | None]:
    """From the last compaction up to the reply that made the call, and that call.

    `call` is its id, or words from its command or path. What `History.encode` wrote is taken whole.
    """
    rows = list(_rows(lines))
    if rows and rows[0].get("type") == OWN_FORM:
        return History.from_json(rows[0]), None
    made_it, step = _find(call, rows)
    chain = list(_ancestors(made_it, rows))[::-1]
    # The rest of that reply was written under the old rules, and already leads to the mistake.
    messages = _well_formed([row for row in chain if not _is_part_of(row, made_it)], rows, made_it)
    if not messages:
        raise Refused(
            tr(
                "nothing comes before that call. Name a later one.",
                "그 호출 앞에 대화가 없습니다. 더 뒤의 호출을 지정하세요.",
            )
        )
    return History(messages, str(next((row["cwd"] for row in rows if "cwd" in row), ""))), step


def _rows(lines: Iterable[bytes]) -> Iterator[_Row]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            if isinstance(row := json.loads(line), dict):
                # A progress row is large, and matters only as a link in the chain.
                yield {**row, "data": None}


def _attached(attachment: _Row) -> list[_Row]:
    """What the person gave beside their messages: one typed in mid-turn, or a file that they mentioned."""
    if attachment.get("type") == "queued_command":
        return [{"type": "text", "text": text_of(attachment.get("prompt"))}]
    content = attachment.get("content") if attachment.get("type") == "file" else None
    file = content.get("file") if isinstance(content, dict) else None
    if isinstance(file, dict) and (text := text_of(file.get("content"))):
        return [{"type": "text", "text": f"Contents of {attachment.get('filename')}:\n{text}"}]
    return []


def _blocks(row: _Row) -> list[_Row]:
    if isinstance(row.get("attachment"), dict):
        return _attached(row["attachment"])
    message = row.get("message") if row.get("type") in ("user", "assistant") else None
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _reply_id(row: _Row) -> str:
    return str(row["message"].get("id", "")) if row.get("type") == "assistant" and _blocks(row) else ""


def _is_part_of(row: _Row, reply: _Row) -> bool:
    return bool(_reply_id(reply)) and _reply_id(row) == _reply_id(reply)


def _find(call: str, rows: Sequence[_Row]) -> tuple[_Row, Step]:
    """Of several calls with these words, the last that the person refused, or else the last."""
    calls = [
        (row, call_step(str(block.get("name")), block.get("input"), "", str(block.get("id"))))
        for row in rows
        for block in _blocks(row)
        if block.get("type") == "tool_use" and not row.get("isSidechain")
    ]
    words = re.compile(rf"(?<![\w-]){re.escape(call)}(?![\w-])")
    named = [(row, step) for row, step in calls if step.id == call][:1] or [
        (row, step)
        for row, step in calls
        # The command that adds the case quotes the same words.
        if any(map(words.search, (step.command, *step.edits))) and "memory-loop " not in step.command
    ]
    if not named:
        raise Refused(
            tr(
                f"the session has no call {call!r}, outside its subagents. "
                "See `memory-loop audit corrections`.",
                f"세션에 {call!r} 호출이 없습니다(서브에이전트 제외). "
                "`memory-loop audit corrections`를 보세요.",
            )
        )
    results = (block for row in rows for block in _blocks(row) if block.get("type") == "tool_result")
    refused = {
        str(each.get("tool_use_id")) for each in results if text_of(each.get("content")).startswith(REFUSALS)
    }
    return max(reversed(named), key=lambda each: each[1].id in refused)


def _ancestors(row: _Row, rows: Sequence[_Row]) -> Iterator[_Row]:
    """Newest first. A compaction has no parent, so the walk ends there."""
    places = {str(each["uuid"]): at for at, each in reversed(list(enumerate(rows))) if "uuid" in each}
    at = next(place for place, each in enumerate(rows) if each is row)
    seen = {at}
    while rows[at].get("parentUuid") and rows[at].get("subtype") != "compact_boundary":
        # Where a damaged line has taken the parent, the row before it stands in.
        parent = places.get(str(rows[at]["parentUuid"]))
        at = max((each for each in places.values() if each < at), default=at) if parent is None else parent
        if at in seen:
            return
        seen.add(at)
        yield rows[at]


def _well_formed(chain: Sequence[_Row], rows: Sequence[_Row], until: _Row) -> list[Message]:
    """Roles in turn, the person first, and each call answered at once.

    Results are looked up by id, since those of parallel calls hang off the chain.
    """
    earlier = rows[: next(at for at, row in enumerate(rows) if row is until)]
    results = {str(block.get("tool_use_id")): block for row in earlier for block in _blocks(row)}
    replies: dict[str, list[_Row]] = {}
    for row in earlier:
        replies.setdefault(_reply_id(row), []).append(row)

    messages: list[Message] = []

    def add(role: str, blocks: list[_Row]) -> None:
        if blocks and messages and messages[-1].role == role:
            messages[-1].content.extend(blocks)
        elif blocks and (messages or role == "user"):
            messages.append(Message(role, blocks))

    for row in chain:
        parts = replies.pop(_reply_id(row), []) if _reply_id(row) else [row]
        blocks = [kept for part in parts for block in _blocks(part) if (kept := _sendable(block))]
        add("assistant" if row.get("type") == "assistant" else "user", blocks)
        if messages:
            add("user", [_result(each["id"], results) for each in blocks if each["type"] == "tool_use"])
    while messages and messages[-1].role != "user":
        messages.pop()
    return messages


def _sendable(block: _Row) -> _Row | None:
    """A model rejects thinking whose prefix has changed, so that goes, with all that is unknown."""
    if block.get("type") == "tool_use":
        return {
            "type": "tool_use",
            "id": str(block.get("id")),
            "name": block.get("name"),
            "input": block.get("input"),
        }
    if block.get("type") == "text" and (text := _REMINDER.sub("", text_of([block])).strip()):
        return {"type": "text", "text": text}
    return block if block.get("type") == "image" else None


def _result(call_id: str, results: dict[str, _Row]) -> _Row:
    found = results.get(call_id, {"content": _NO_RESULT, "is_error": True})
    content = found.get("content")
    if isinstance(content, list):
        content = [kept for block in content if isinstance(block, dict) and (kept := _sendable(block))]
    else:
        content = _REMINDER.sub("", text_of(content)).rstrip()
    return {
        "type": "tool_result",
        "tool_use_id": call_id,
        "content": content,
        "is_error": bool(found.get("is_error")),
    }
