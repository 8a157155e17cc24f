"""Ends the runs under way if memory-loop is killed, when it can no longer do so itself.

The guardian is one idle shell in a session of its own. Each line on its input lists the runs under way. The
system closes that pipe however memory-loop ends, and the guardian then acts on the last line.
"""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from contextlib import suppress

from memory_loop.core.system import process_tree

_SCRIPT = 'while read -r line; do runs=$line; done; [ -z "$runs" ] || exec "$@" $runs'


class Guardian:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs: dict[str, str] = {}
        self._shell: subprocess.Popen[bytes] | None = None

    def watch(self, mark: str, leader: int | None = None) -> None:
        """Watch a program. Call this before it starts, and again once its process id is known."""
        with self._lock:
            self._runs[mark] = f"{mark}:{leader}" if leader else mark
            self._tell()

    def release(self, mark: str) -> None:
        with self._lock:
            del self._runs[mark]
            self._tell()

    def _tell(self) -> None:
        with suppress(OSError):  # with no guardian, a run is still worth making
            self._shell = self._shell or _start()
            assert self._shell.stdin
            self._shell.stdin.write(f"{' '.join(self._runs.values())}\n".encode())


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, "memory-loop-guardian", sys.executable, "-I", "-S", process_tree.__file__],
        bufsize=0,
        cwd=os.sep,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
