"""Counts sessions: a line for each id. On the hook's path, so it imports little.

One append is atomic and the count is of distinct lines, so no lock is needed and none is waited for.
"""

from __future__ import annotations

import json
import os

from memory_loop.storage import files

# Set for every agent that memory-loop starts, so that its own runs are not counted.
AGENT_RUN_VARIABLE = "MEMORY_LOOP_AGENT_RUN"


def session_count(home: str) -> int:
    return len(_ids(_path(home)))


def count_session(home: str, session_id: str) -> int:
    """Note the session, once, and return the count."""
    path = _path(home)
    ids = _ids(path)
    line = json.dumps(session_id).encode()
    if line not in ids:
        files.make_private_folder(home)
        files.append(path, files.on_a_new_line(path, line + b"\n"), sync=False)
    return len(ids) + (line not in ids)


def _path(home: str) -> str:
    return os.path.join(home, "sessions.log")


def _ids(path: str) -> set[bytes]:
    ids = set(files.read_or_empty(path).splitlines())
    ids.discard(b"")
    return ids
