"""A past conversation: cut out of a session file just before one call, stored, and sent again. Pure."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memory_loop.claude_code.loading import Loaded
from memory_loop.claude_code.loading.discovery import FileScope, InstructionFile
from memory_loop.claude_code.messages import CallOutcome, blocks_of, call_of, outcome_of, parse_row, text_of
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.loose_json import Record, text_in
from memory_loop.transcripts.site import with_paths_moved
from memory_loop.transcripts.steps import Ending, Step

OWN_FORM = "memory-loop-history"
_GO_ON = "Continue."
_LONG_AGO = "2000-01-01T00:00:00.000Z"
_FILE_TYPES = {
    FileScope.MANAGED: "Managed",
    FileScope.USER: "User",
    FileScope.PROJECT: "Project",
    FileScope.MEMORY: "AutoMem",
}

_NO_RESULT = "No result was recorded."
# The host wrote the instructions of that day into these.
_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)


class Message(NamedTuple):
    role: str
    content: list[Record]


class Conversation(NamedTuple):
    messages: Sequence[Message]
    folder: str
    """Where the session ran."""

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> Conversation:
        with suppress(LookupError, TypeError, ValueError):
            messages = [Message(role, list(content)) for role, content in fields["messages"]]
            if messages and all(block["type"] for message in messages for block in message.content):
                return Conversation(messages, str(fields["folder"]))
        raise Refused(
            tr("the history is damaged. Export it again.", "대화 기록이 손상되었습니다. 다시 내보내세요.")
        )

    def encode(self) -> bytes:
        return json.dumps({"type": OWN_FORM, "folder": self.folder, "messages": self.messages}).encode()

    def texts(self) -> Iterator[str]:
        """Every string in the messages, images aside."""
        return _strings([message.content for message in self.messages])

    def calls(self) -> tuple[Step, ...]:
        """The calls in the conversation, each with what became of it."""
        blocks = [block for message in self.messages for block in message.content]
        results = (block for block in blocks if block["type"] == "tool_result")
        outcomes = {text_in(result, "tool_use_id"): outcome_of(result, {}) for result in results}
        calls = (call_of(block, self.folder) for block in blocks if block["type"] == "tool_use")
        return tuple(outcomes.get(call.id, CallOutcome()).of(call) for call in calls)

    def moved_to(self, folder: str) -> Conversation:
        """The same conversation, with its paths leading into the folder where it is replayed."""
        messages = [
            message._replace(content=_moved(message.content, self.folder, folder))
            for message in self.messages
        ]
        return Conversation(messages, folder)

    def with_prompt(self, prompt: str) -> tuple[Conversation, str]:
        """The history and the prompt for a run.

        A run needs a prompt. If none is given and the history ends in the person's words, those serve.
        """
        last = self.messages[-1]
        if prompt or any(block["type"] != "text" for block in last.content):
            return self, prompt or _GO_ON
        return self._replace(messages=self.messages[:-1]), text_of(last.content)

    def as_session(self, instructions: Sequence[InstructionFile] = ()) -> bytes:
        """The file that `claude --resume` reads.

        Unless it says that the instruction files came with the first message, the host gives them again in
        the last, where they are far harder to overlook than they were in the real session.
        """
        rows: list[Record] = [
            {"type": role, "message": {"role": role, "content": content}} for role, content in self.messages
        ]
        if files := [
            _as_loaded(file) for file in instructions if file.loaded is Loaded.ALWAYS and file.shown
        ]:
            rows.insert(1, {"type": "attachment", "attachment": {"type": "instructions", "files": files}})
        session, parent = str(uuid.uuid4()), None
        for row in rows:
            row.update(uuid=str(uuid.uuid4()), parentUuid=parent, sessionId=session, timestamp=_LONG_AGO)
            if row["type"] == "assistant":
                row["message"]["id"] = row["uuid"]
            parent = row["uuid"]
        return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def _as_loaded(file: InstructionFile) -> Record:
    kind = "Local" if file.is_local else _FILE_TYPES[file.scope]
    return {"path": str(file.path), "type": kind, "content": file.shown}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)) and not (isinstance(value, dict) and value.get("type") == "image"):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)


def _moved(value: Any, old_folder: str, new_folder: str) -> Any:
    if isinstance(value, list):
        return [_moved(child, old_folder, new_folder) for child in value]
    if isinstance(value, dict):
        return {key: _moved(child, old_folder, new_folder) for key, child in value.items()}
    return with_paths_moved(value, old_folder, new_folder) if isinstance(value, str) else value


def history_before(lines: Iterable[bytes], call: str) -> tuple[Conversation, Step | None]:
    """The conversation from the last compaction up to the reply that made a call, and that call.

    `call` is its id, or words from its command or path. What `Conversation.encode` wrote is taken whole.
    """
    # A progress row is large, and matters only as a link in the chain.
    rows = [{**row, "data": None} for row in map(parse_row, lines) if row is not None]
    if rows and rows[0].get("type") == OWN_FORM:
        return Conversation.from_json(rows[0]), None
    reply, step = _find(call, rows)
    chain = list(_ancestors(reply, rows))[::-1]
    # The rest of that reply was written under the old rules, and already leads to the mistake.
    messages = _well_formed([row for row in chain if not _is_part_of(row, reply)], rows, reply)
    if not messages:
        raise Refused(
            tr(
                "nothing comes before that call. Name a later one.",
                "그 호출 앞에 대화가 없습니다. 더 뒤의 호출을 지정하세요.",
            )
        )
    return Conversation(messages, str(next((row["cwd"] for row in rows if "cwd" in row), ""))), step


def _attached(attachment: Record) -> list[Record]:
    """What the person gave beside their messages: one typed in mid-turn, or a file that they mentioned."""
    if attachment.get("type") == "queued_command":
        return [{"type": "text", "text": text_of(attachment.get("prompt"))}]
    content = attachment.get("content") if attachment.get("type") == "file" else None
    file = content.get("file") if isinstance(content, dict) else None
    if isinstance(file, dict) and (text := text_of(file.get("content"))):
        return [{"type": "text", "text": f"Contents of {attachment.get('filename')}:\n{text}"}]
    return []


def _blocks(row: Record) -> list[Record]:
    if isinstance(row.get("attachment"), dict):
        return _attached(row["attachment"])
    return blocks_of(row) if row.get("type") in ("user", "assistant") else []


def _reply_id(row: Record) -> str:
    return str(row["message"].get("id", "")) if row.get("type") == "assistant" and _blocks(row) else ""


def _is_part_of(row: Record, reply: Record) -> bool:
    return bool(_reply_id(reply)) and _reply_id(row) == _reply_id(reply)


def _find(call: str, rows: Sequence[Record]) -> tuple[Record, Step]:
    """The row and step of the call that has this id or these words.

    Of several with the words, it is the last that the person refused, or else the last.
    """
    main_rows = [row for row in rows if not row.get("isSidechain")]
    calls = [(row, call_of(block)) for row in main_rows for block in blocks_of(row, "tool_use")]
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
                f"the session has no call {call!r}, outside its subagents. See `memory-loop audit refusals`.",
                f"세션에 {call!r} 호출이 없습니다(서브에이전트 제외). `memory-loop audit refusals`를 보세요.",
            )
        )
    refused = {
        text_in(result, "tool_use_id")
        for row in rows
        for result in blocks_of(row, "tool_result")
        if outcome_of(result, row).ending is Ending.REFUSED
    }
    return max(reversed(named), key=lambda pair: pair[1].id in refused)


def _ancestors(row: Record, rows: Sequence[Record]) -> Iterator[Record]:
    """The rows that lead up to `row`, newest first. A compaction has no parent, so the walk ends there."""
    places = {
        str(other["uuid"]): place for place, other in reversed(list(enumerate(rows))) if "uuid" in other
    }
    index = next(place for place, other in enumerate(rows) if other is row)
    seen = {index}
    while rows[index].get("parentUuid") and rows[index].get("subtype") != "compact_boundary":
        # Where a damaged line has taken the parent, the row before it stands in.
        parent = places.get(str(rows[index]["parentUuid"]))
        index = (
            max((place for place in places.values() if place < index), default=index)
            if parent is None
            else parent
        )
        if index in seen:
            return
        seen.add(index)
        yield rows[index]


def _well_formed(chain: Sequence[Record], rows: Sequence[Record], until: Record) -> list[Message]:
    """The chain as valid messages: roles in turn, the person first, each call answered at once.

    Results are looked up by id, since those of parallel calls hang off the chain.
    """
    earlier = rows[: next(index for index, row in enumerate(rows) if row is until)]
    results = {str(block.get("tool_use_id")): block for row in earlier for block in _blocks(row)}
    replies: dict[str, list[Record]] = {}
    for row in earlier:
        replies.setdefault(_reply_id(row), []).append(row)

    messages: list[Message] = []

    def add(role: str, blocks: list[Record]) -> None:
        if blocks and messages and messages[-1].role == role:
            messages[-1].content.extend(blocks)
        elif blocks and (messages or role == "user"):
            messages.append(Message(role, blocks))

    for row in chain:
        parts = replies.pop(_reply_id(row), []) if _reply_id(row) else [row]
        blocks = [kept for part in parts for block in _blocks(part) if (kept := _sendable(block))]
        add("assistant" if row.get("type") == "assistant" else "user", blocks)
        if messages:
            add("user", [_result(block["id"], results) for block in blocks if block["type"] == "tool_use"])
    while messages and messages[-1].role != "user":
        messages.pop()
    return messages


def _sendable(block: Record) -> Record | None:
    """The block as it can be sent again, or None for thinking and for any unknown type.

    A model rejects thinking whose prefix has changed.
    """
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


def _result(call_id: str, results: dict[str, Record]) -> Record:
    result = results.get(call_id, {"content": _NO_RESULT, "is_error": True})
    content = result.get("content")
    if isinstance(content, list):
        content = [kept for block in content if isinstance(block, dict) and (kept := _sendable(block))]
    else:
        content = _REMINDER.sub("", text_of(content)).rstrip()
    return {
        "type": "tool_result",
        "tool_use_id": call_id,
        "content": content,
        "is_error": bool(result.get("is_error")),
    }
