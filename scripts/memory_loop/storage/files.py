"""Writes that leave a file whole, private and on disk. On the hook's path, so it imports little."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Union

    StrPath = Union[str, os.PathLike[str]]

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700


def read_or_empty(path: StrPath) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def size_of(path: StrPath) -> int:
    try:
        return os.stat(path).st_size
    except FileNotFoundError:
        return 0


def make_private_folder(path: StrPath) -> None:
    """Make a folder that only its owner can open. Unlike `os.makedirs`, missing parents get that mode too."""
    if not os.path.isdir(path):
        make_private_folder(os.path.dirname(os.path.abspath(path)))
        os.makedirs(path, PRIVATE_FOLDER, exist_ok=True)


def on_a_new_line(path: StrPath, lines: bytes) -> bytes:
    """The `lines` to append, after a newline if the file's last line is torn and would swallow the first."""
    if not lines or not size_of(path):
        return lines
    with open(path, "rb") as file:
        file.seek(-1, os.SEEK_END)
        return lines if file.read(1) == b"\n" else b"\n" + lines


def append(path: StrPath, data: bytes, *, sync: bool = True) -> None:
    _write(path, data, os.O_APPEND, PRIVATE_FILE, sync)


def cut_back(path: StrPath, size: int) -> None:
    """Take back an append that failed part of the way."""
    if size_of(path) > size:
        os.truncate(path, size)


def replace(path: StrPath, data: bytes, mode: int = PRIVATE_FILE) -> None:
    commit({}, path, data, mode)


def commit(appends: Mapping[StrPath, bytes], path: StrPath, data: bytes, mode: int = PRIVATE_FILE) -> None:
    """Append to logs, then replace a file; after an error, all is as it was.

    The new file is staged first, so a full disk stops the write before any log has grown.
    """
    target = os.path.realpath(path)  # a symlink stays a symlink
    staged = f"{target}.{os.getpid()}.tmp"
    sizes = {log: size_of(log) for log, lines in appends.items() if lines}
    try:
        _write(staged, data, os.O_TRUNC, mode, sync=True)
        for log in sizes:
            append(log, appends[log])
        os.replace(staged, target)
    except OSError:
        for log, size in sizes.items():
            cut_back(log, size)
        raise
    finally:
        if os.path.exists(staged):
            os.unlink(staged)
    _sync_folder(os.path.dirname(target))


def _write(path: StrPath, data: bytes, flag: int, mode: int, sync: bool) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flag | getattr(os, "O_BINARY", 0), mode)
    try:
        if os.fstat(descriptor).st_mode & 0o777 & ~mode and os.path.isfile(path):
            os.chmod(path, mode)
        while data:
            data = data[os.write(descriptor, data) :]
        if sync:
            os.fsync(descriptor)
    except OSError as error:
        error.filename = error.filename or os.fspath(path)
        raise
    finally:
        os.close(descriptor)


def _sync_folder(folder: str) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        pass  # Windows and some network file systems cannot; the data itself is synced.
