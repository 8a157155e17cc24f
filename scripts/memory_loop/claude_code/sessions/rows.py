"""The rows of a session file. Most of its bytes say nothing of what the agent did, and are not parsed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from memory_loop.claude_code.messages import parse_row
from memory_loop.core.loose_json import Record, text_in

DAMAGED, OTHER = "damaged", "other"
_BUFFER_BYTES = 1 << 18
_LONGEST_LINE_BYTES = 16 << 20
LOST_CALL: Record = {"type": "lost call"}
"""Stands for a line that held a call, and could not be read."""

# A quote inside a string is escaped, so these match only JSON's own structure. They stop at the first
# nested object, and a row whose keys come in another order is simply parsed.
_KIND = re.compile(rb'\{[^{]*"(?:attachment": ?\{")?type": ?"([\w-]+)"')
_RESULT = re.compile(
    rb'[^{]*(?:\{"message":\{"type":"user",[^{]*)?'  # as a progress row wraps it
    rb'\{"role": ?"user", ?"content": ?\[\{(?:"type": ?"tool_result", ?)?"tool_use_id": ?"([\w-]+)"'
)
_ERROR = re.compile(rb'"is_error": ?true')
_WANTED = {
    b"user",
    b"assistant",
    b"system",
    b"attachment",
    b"instructions",
    b"nested_memory",
    b"queued_command",
}


def rows(
    path: Path, skipped: Counter[str], writes: Container[str], wanted: Container[str]
) -> Iterator[Record | str]:
    """Each row that may matter. A result that reports no error is given as only the id of its call.

    But it is given whole for a call among `wanted`, and for one among `writes` that replaced a file, since
    that result tells what was there.
    """
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        for whole in _lines(file):
            kind = _KIND.match(whole)
            line = whole if kind is None or kind[1] in _WANTED else _subagents_part(kind[1], whole)
            call = _plain_result(line, kind.end(), writes) if kind and line else ""
            if not line:
                skipped[OTHER] += 1
            elif call and call not in wanted:
                yield call
            elif (row := parse_row(line) or parse_row(whole)) is not None:
                yield row
            elif line.strip() and line.endswith(b"\n"):  # else it is still being written
                skipped[DAMAGED] += 1
                yield from [LOST_CALL] if b'"tool_use"' in line else []


def values_of(path: Path, key: str) -> Iterator[str]:
    """The text under `key` in each row that has any."""
    wanted = f'"{key}"'.encode()
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        yield from filter(None, (text_in(parse_row(line), key) for line in _lines(file) if wanted in line))


def first_value(path: Path, key: str) -> str:
    return next(values_of(path, key), "")


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """The file's lines. Of one that is too long to hold, only its start, which then reads as damaged."""
    read_line = partial(file.readline, _LONGEST_LINE_BYTES)
    for line in iter(read_line, b""):
        if len(line) < _LONGEST_LINE_BYTES or line.endswith(b"\n"):
            yield line
            continue
        while (rest := file.readline(_BUFFER_BYTES)) and not rest.endswith(b"\n"):
            pass
        yield line[:_BUFFER_BYTES] + b"\n"


def _plain_result(line: bytes, start: int, writes: Container[str]) -> str:
    """The id of the call, if the line is its result and need not be parsed."""
    result = _RESULT.match(line, start)
    flag = line.find(b'"is_error"', start) if result else -1  # far quicker than a regex
    if not result or (flag >= 0 and _ERROR.search(line, flag)):
        return ""
    call = result[1].decode()
    return "" if call in writes and b'"update"' in line else call


def _subagents_part(kind: bytes, line: bytes) -> bytes:
    """A row that reports a subagent's step, less its copy of all the steps before. Empty for any other."""
    end = line.rfind(b'"agent_progress"') if kind == b"progress" else -1
    if end < 0:
        return b""
    start = line.find(b'"normalizedMessages":[', 0, end)
    return line if start < 0 else line[:start] + b'"type":' + line[end:]
