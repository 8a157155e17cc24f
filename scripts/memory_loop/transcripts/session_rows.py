"""The rows of a session file. Most of its bytes say nothing of what the agent did, and are not parsed."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

Row = dict[str, Any]

DAMAGED, OTHER = "damaged", "other"
_BUFFER_BYTES = 1 << 18
_ROWS_OF_PREAMBLE = 200

# A quote inside a string is escaped, so these match only JSON's own structure. They stop at the first
# nested object, and a row whose keys come in another order is simply parsed.
_KIND = re.compile(rb'\{[^{]*?"(?:attachment": ?\{")?type": ?"([\w-]+)"')
_RESULT = re.compile(
    rb'[^{]*\{"role": ?"user", ?"content": ?\[\{(?:"type": ?"tool_result", ?)?"tool_use_id": ?"([\w-]+)"'
)
_ERROR = re.compile(rb'"is_error": ?true')
_WANTED = {b"user", b"assistant", b"system", b"attachment", b"instructions", b"nested_memory"}


def rows(path: Path, skipped: Counter[str]) -> Iterator[Row | str]:
    """Each row that may matter. A result that reports no error is given as only the id of its call."""
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        for line in file:
            kind = _KIND.match(line)
            if kind and not _is_wanted(kind[1], line):
                skipped[OTHER] += 1
                continue
            result = kind and kind[1] == b"user" and _RESULT.match(line, kind.end())
            if result and not _ERROR.search(line):
                yield result[1].decode()
            elif (row := _parsed(line)) is not None:
                yield row
            elif line.strip() and line.endswith(b"\n"):  # else it is still being written
                skipped[DAMAGED] += 1


def first_value(path: Path, key: str) -> str:
    """What the first row that has this key says."""
    with path.open("rb") as file:
        parsed = (_parsed(line) for line in islice(file, _ROWS_OF_PREAMBLE) if key.encode() in line)
        return next(filter(None, (text_in(row, key) for row in parsed)), "")


def text_in(row: object, key: str) -> str:
    value = row.get(key) if isinstance(row, dict) else None
    return value if isinstance(value, str) else ""


def object_in(row: Row, key: str) -> Row:
    value = row.get(key)
    return value if isinstance(value, dict) else {}


def objects_in(row: Row, key: str) -> list[Row]:
    """A list of objects. Bare text stands for one block of text, as it does in a message."""
    value = row.get(key)
    if isinstance(value, str):
        return [{"type": "text", "text": value}]
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _is_wanted(kind: bytes, line: bytes) -> bool:
    return kind in _WANTED or (kind == b"progress" and b'"agent_progress"' in line)


def _parsed(line: bytes) -> Row | None:
    try:
        row = json.loads(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
