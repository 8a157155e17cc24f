"""Reads JSON that may be damaged, or of another shape than expected, without raising."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path

Record = dict[str, Any]


def parse(data: bytes | str) -> object:
    """The value, or None if it is not valid JSON."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def parse_object(data: bytes | str) -> Record | None:
    value = parse(data)
    return value if isinstance(value, dict) else None


def read_object(path: Path) -> Record:
    """The object in a file. Empty if the file is missing, unreadable or damaged."""
    try:
        return (path.is_file() and parse_object(path.read_bytes())) or {}
    except (OSError, ValueError):
        return {}


def text_in(record: object, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def object_in(record: Record, key: str) -> Record:
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[Record]:
    """The objects in a list. Empty for anything else."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
