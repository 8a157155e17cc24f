"""Small digests of large state, so that the hook need not load it. On the hook's path."""

from __future__ import annotations

import json
import os

from memory_loop import __version__
from memory_loop.storage import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Summary:
    """A cache of one part of the state, valid until one of its source files changes."""

    def __init__(self, home: str, part: str, sources: tuple[str, ...], name: str = "") -> None:
        self._path = os.path.join(home, "cache", f"{name or part}.json")
        self._sources = [os.path.join(home, part, name) for name in sources]

    def get(self, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """The cached value, or if that is stale what `compute` gives. Empty where there is no state yet."""
        stamp = self._stamp()  # taken first, so that a write in between leaves the cache stale, not wrong
        if not any(stamp):
            return {}
        try:
            cached = json.loads(files.read_or_empty(self._path))
            if cached["stamp"] == stamp and cached["version"] == __version__:
                return dict(cached["value"])
        except (OSError, ValueError, LookupError, TypeError):
            pass
        value = compute()
        self._save(stamp, value)
        return value

    def put(self, value: dict[str, Any]) -> None:
        """Cache a value for the state as it is. Only for a writer that still holds the lock."""
        self._save(self._stamp(), value)

    def _stamp(self) -> list[list[int]]:
        stats = [os.stat(path) if os.path.exists(path) else None for path in self._sources]
        return [[stat.st_size, stat.st_mtime_ns, stat.st_ino] if stat else [] for stat in stats]

    def _save(self, stamp: list[list[int]], value: dict[str, Any]) -> None:
        try:
            files.make_private_folder(os.path.dirname(self._path))
            files.replace(
                self._path, json.dumps({"version": __version__, "stamp": stamp, "value": value}).encode()
            )
        except OSError:
            pass  # only a cache


def tutor_summary(home: str) -> Summary:
    return Summary(home, "tutor", ("items.json", "reviews.jsonl", "changes.jsonl"))


def replay_summary(home: str) -> Summary:
    return Summary(home, "replay", ("journal.jsonl",))
