"""Runs a program with a deadline and a bound on its output, and leaves none of it running."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from memory_loop.sessions import AGENT_RUN_VARIABLE
from memory_loop.text import clip, one_line
from memory_loop.trials.outcome import AgentError

MAX_OUTPUT_BYTES = 16_000_000
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1

# These would tie the agent to the session, the repository or the trial that started memory-loop.
_NOT_INHERITED = (
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PROJECT_DIR"),
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("PWD", "OLDPWD", "MEMORY_LOOP_KNOWLEDGE", "MEMORY_LOOP_KNOWLEDGE_ACCESS", "MEMORY_LOOP_TRACE"),
)

stop_requested = threading.Event()


class Stopped(Exception):
    """The run was ended from outside, and says nothing of the agent."""


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str

    def complaint(self) -> str:
        last_words = one_line(self.stderr[-400:])
        return f"exited with {self.code}" + (f": {clip(last_words, 400)}" if last_words else "")


def run(
    argv: Sequence[str],
    folder: Path,
    timeout: float,
    stdin: str = "",
    variables: Mapping[str, str] | None = None,
    *,
    keep_children: bool = False,
) -> Finished:
    """With `keep_children`, what it started may go on after a clean exit, as an indexer must."""
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment.update({AGENT_RUN_VARIABLE: "1", **(variables or {})})
    # Files, not pipes: a child that inherits a pipe would hold it open after the agent has exited.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        try:
            child = subprocess.Popen(
                argv, cwd=folder, env=environment, stdin=given, stdout=out, stderr=err, start_new_session=True
            )
        except OSError as error:
            message = f"could not start {argv[0]}: {error.strerror}. Check that it is installed and on PATH."
            raise AgentError("start", message) from None
        watchdog = _Watchdog(child, timeout, (out, err))
        try:
            watchdog.start()
            child.wait()
        finally:
            watchdog.child_exited.set()
            if child.returncode != 0 or watchdog.reason or not keep_children:
                _signal_group(child, kill=True)
            child.wait()
        if reason := watchdog.reason or watchdog.overflow():
            raise reason
        return Finished(child.returncode, _text(out), _text(err))


class _Watchdog(threading.Thread):
    def __init__(self, child: subprocess.Popen[bytes], timeout: float, outputs: Sequence[IO[bytes]]) -> None:
        super().__init__(daemon=True)
        self._child, self._timeout, self._outputs = child, timeout, [each.fileno() for each in outputs]
        self.child_exited = threading.Event()
        self.reason: Exception | None = None

    def overflow(self) -> AgentError | None:
        with suppress(OSError):  # closed, if the child exited a moment ago
            if sum(os.fstat(output).st_size for output in self._outputs) > MAX_OUTPUT_BYTES:
                return AgentError("output", f"printed more than {MAX_OUTPUT_BYTES // 10**6} MB. Quieten it.")
        return None

    def run(self) -> None:
        deadline = time.monotonic() + self._timeout
        while not self.child_exited.wait(_POLL_SECONDS):
            overflow = self.overflow()
            if stop_requested.is_set():
                self.reason = Stopped()
            elif time.monotonic() > deadline:
                self.reason = AgentError("timeout", f"timed out after {self._timeout:g} s. Raise `timeout`.")
            elif overflow:
                self.reason = overflow
            else:
                continue
            # Asked first, so that it can end what it started in groups of their own.
            _signal_group(self._child, kill=bool(overflow))
            if not self.child_exited.wait(_GRACE_SECONDS):
                _signal_group(self._child, kill=True)
            return


def _signal_group(child: subprocess.Popen[bytes], *, kill: bool) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL if kill else signal.SIGTERM)


def _text(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(MAX_OUTPUT_BYTES).decode(errors="replace")
