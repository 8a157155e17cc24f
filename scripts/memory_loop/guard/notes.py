"""What the guards keep of a running session. On the hook's path, so it imports little."""

from __future__ import annotations

import json
import os
import time

from memory_loop.core import system
from memory_loop.storage.files import PRIVATE_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DAYS_KEPT = 7
_UNSOUND = b"!"


class Notes:
    """A session's notes, locked for one hook.

    They stay marked as unsound until that hook ends well. Notes that have missed a step would block a call
    that deserves to run, so after any failure the session starts again from knowing nothing.
    """

    def __init__(self, folder: str, session_id: str) -> None:
        self._path = os.path.join(folder, f"{_plain(session_id)}.json")
        self._notes: dict[str, Any] = {}

    def forget(self) -> None:
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.truncate(self._path, 0)
        except OSError:
            pass

    def __enter__(self) -> dict[str, Any]:
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
        self._file = open(os.open(self._path, flags, PRIVATE_FILE), "r+b", buffering=0)
        try:
            system.lock_file(self._file.fileno())
            stored = self._file.readall()
            self._file.seek(0)
            self._file.write(_UNSOUND)
            self._notes = dict(json.loads(stored or b"{}"))
        except BaseException:
            self._close(b"")
            raise
        return self._notes

    def __exit__(self, failure: object, *_: object) -> None:
        self._close(b"" if failure else json.dumps(self._notes, separators=(",", ":")).encode())

    def _close(self, data: bytes) -> None:
        with self._file as file:
            written = 0
            try:
                file.seek(0)
                written = file.write(data)
            finally:
                file.truncate(len(data) if written == len(data) else 0)


def clear_old(folder: str) -> None:
    for entry in os.scandir(folder):
        try:
            if time.time() - entry.stat().st_mtime > DAYS_KEPT * 86_400:
                os.unlink(entry)
        except OSError:
            continue


def is_first_trouble(folder: str, session_id: str) -> bool:
    """Whether the person has yet to hear of a trouble in this session. An empty file needs no room."""
    import tempfile

    for place in (folder, None):
        try:
            path = os.path.join(place or tempfile.gettempdir(), f"memory-loop-told-{_plain(session_id)}")
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, PRIVATE_FILE))
        except FileExistsError:
            return False
        except OSError:
            continue
        return True
    return False


def _plain(session_id: str) -> str:
    return "".join(letter for letter in session_id[:100] if letter.isalnum() or letter == "-")
