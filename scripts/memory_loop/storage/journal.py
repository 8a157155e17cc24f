"""Append-only files of JSON lines."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.loose_json import Record, parse_object
from memory_loop.storage import files

# Each store has its own version, so that a change to one leaves the others readable by older releases.
FORMAT = 1

Warn = Callable[[str], None]

_to_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode


class NewerFormat(Refused):
    """State from a later release, which this one must not touch."""


class Extent(NamedTuple):
    """A log's size and checksum, which tell whether anything has touched it."""

    size: int = 0
    checksum: int = 0

    def plus(self, data: bytes) -> Extent:
        return Extent(self.size + len(data), zlib.crc32(data, self.checksum))


def extent_of(path: Path) -> Extent:
    extent = Extent()
    if files.size_of(path):
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                extent = extent.plus(chunk)
    return extent


def require_known_format(record: Mapping[str, Any], path: Path, newest: int = FORMAT) -> None:
    version = record.get("format", FORMAT)
    if isinstance(version, int) and version > newest:
        raise NewerFormat(
            tr(
                f"{path} has format {version}, and this release reads up to {newest}. Update memory-loop.",
                f"{path}의 형식 버전은 {version}인데 지금은 {newest}까지만 읽을 수 있습니다. "
                "memory-loop를 업데이트하세요.",
            )
        )


def encode(record: Mapping[str, Any]) -> bytes:
    # A lone surrogate becomes its own JSON escape.
    return _to_json(record).encode(errors="backslashreplace")


def encode_lines(records: Iterable[Mapping[str, Any]]) -> bytes:
    return b"".join(encode(record) + b"\n" for record in records)


def read(
    path: Path, is_valid: Callable[[Record], bool], warn: Warn, newest: int = FORMAT
) -> Iterator[tuple[int, Record]]:
    """Each valid record with its offset in the file. A damaged line is skipped with a warning."""
    if not files.size_of(path):
        return
    offset = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            record = parse_object(line)
            if record is not None:
                require_known_format(record, path, newest)
            if record is not None and type(record.get("format", FORMAT)) is int and is_valid(record):
                yield offset, record
            elif line.strip():
                warn(f"{path}:{number}: " + tr("skipped a damaged line.", "손상된 줄을 건너뛰었습니다."))
            offset += len(line)


def append(path: Path, records: Iterable[Mapping[str, Any]], *, sync: bool = True) -> None:
    """Add all the records or none. The caller holds the lock."""
    size = files.size_of(path)
    try:
        files.append(path, files.on_a_new_line(path, encode_lines(records)), sync=sync)
    except OSError:
        files.cut_back(path, size)
        raise
