"""A past conversation, in a form that can be stored and sent again. Pure."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.transcripts.steps import Step
from memory_loop.transcripts.tools import REFUSALS, call_step, text_of, with_paths_moved

_Block = dict[str, Any]

OWN_FORM = "memory-loop-history"
_GO_ON = "Continue."


class Message(NamedTuple):
    role: str
    content: list[_Block]


class History(NamedTuple):
    messages: Sequence[Message]
    folder: str
    """Where the session ran."""

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> History:
        with suppress(LookupError, TypeError, ValueError):
            messages = [Message(role, list(content)) for role, content in fields["messages"]]
            if messages and all(block["type"] for message in messages for block in message.content):
                return History(messages, str(fields["folder"]))
        raise Refused(
            tr("the history is damaged. Export it again.", "대화 기록이 손상되었습니다. 다시 내보내세요.")
        )

    def encode(self) -> bytes:
        return json.dumps({"type": OWN_FORM, "folder": self.folder, "messages": self.messages}).encode()

    def texts(self) -> Iterator[str]:
        """Every string in it."""
        return _strings([message.content for message in self.messages])

    def calls(self) -> tuple[Step, ...]:
        """Those that the person did not refuse."""
        blocks = [block for message in self.messages for block in message.content]
        refused = {
            each.get("tool_use_id") for each in blocks if text_of(each.get("content")).startswith(REFUSALS)
        }
        return tuple(
            call_step(str(block.get("name")), block.get("input"), self.folder, str(block.get("id")))
            for block in blocks
            if block["type"] == "tool_use" and block.get("id") not in refused
        )

    def moved_to(self, folder: str) -> History:
        """With its paths leading into the folder where it is replayed."""
        messages = [
            each._replace(content=_moved(each.content, self.folder, folder)) for each in self.messages
        ]
        return History(messages, folder)

    def with_prompt(self, prompt: str) -> tuple[History, str]:
        """A run needs a prompt. If the history ends in the person's words, those serve."""
        last = self.messages[-1]
        if prompt or any(block["type"] != "text" for block in last.content):
            return self, prompt or _GO_ON
        return self._replace(messages=self.messages[:-1]), text_of(last.content)

    def as_session(self) -> bytes:
        """The file that `claude --resume` reads."""
        session, parent, lines = str(uuid.uuid4()), None, []
        for role, content in self.messages:
            own = str(uuid.uuid4())
            message = {"role": role, "content": content, **({"id": own} if role == "assistant" else {})}
            row = {"type": role, "uuid": own, "parentUuid": parent, "message": message}
            lines.append(json.dumps({**row, "sessionId": session, "timestamp": "2000-01-01T00:00:00.000Z"}))
            parent = own
        return "".join(f"{line}\n" for line in lines).encode()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)) and not (isinstance(value, dict) and value.get("type") == "image"):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)


def _moved(value: Any, was: str, now: str) -> Any:
    if isinstance(value, list):
        return [_moved(child, was, now) for child in value]
    if isinstance(value, dict):
        return {key: _moved(child, was, now) for key, child in value.items()}
    return with_paths_moved(value, was, now) if isinstance(value, str) else value
