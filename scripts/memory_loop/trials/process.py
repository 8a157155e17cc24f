"""Runs a program with a deadline and a bound on its output, and leaves none of it running."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple

from memory_loop.language import Words
from memory_loop.sessions import AGENT_RUN_VARIABLE
from memory_loop.text import clip, one_line
from memory_loop.trials import offspring
from memory_loop.trials.errors import AgentError
from memory_loop.trials.guardian import Guardian
from memory_loop.trials.limits import MAX_OUTPUT_BYTES, Limits

_POLL_SECONDS = 0.02
_GRACE_SECONDS = 1
_MARKS_VARIABLE = "MEMORY_LOOP_MARKS"

# These would tie the agent to the session, the repository or the trial that started memory-loop.
_NOT_INHERITED = (
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PROJECT_DIR"),
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("PWD", "OLDPWD", "MEMORY_LOOP_KNOWLEDGE", "MEMORY_LOOP_KNOWLEDGE_ACCESS", "MEMORY_LOOP_TRACE"),
)

stop_requested = threading.Event()
_guardian = Guardian()


class Stopped(Exception):
    """The run was ended from outside, and says nothing of the agent. `stdout` is what it had printed."""

    def __init__(self, stdout: str = "") -> None:
        super().__init__()
        self.stdout = stdout


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str
    problem: AgentError | None = None
    """Why the output may be cut short, whatever the exit code says."""

    def whole(self) -> Finished:
        """Raise the problem, for a caller that has no use for part of a run."""
        if self.problem:
            raise self.problem
        return self

    def complaint(self) -> Words:
        last_words = clip(one_line(self.stderr[-400:]), 400)
        said = f": {last_words}" if last_words else ""
        return Words(f"exited with {self.code}{said}", f"종료 코드 {self.code}{said}")


def run(
    argv: Sequence[str],
    folder: Path,
    timeout: float,
    stdin: str = "",
    variables: Mapping[str, str] | None = None,
    *,
    keep_children: bool = False,
    watched: Sequence[Path] = (),
) -> Finished:
    """Run a program until it exits or passes a limit. `watched` files are capped like its output.

    With `keep_children`, what it started may go on after a clean exit, as an indexer must.
    """
    mark = os.urandom(8).hex()
    with ExitStack() as stack:
        # Files, not pipes: a child that inherits a pipe would hold it open after the agent has exited.
        given, out, err = (stack.enter_context(_stream(mark, on_disk=keep_children)) for _ in range(3))
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        limits = Limits(timeout, (out.fileno(), err.fileno()), watched)
        _guardian.watch(mark)
        stack.callback(_guardian.release, mark)
        child = _start(argv, folder, _environment(mark, variables or {}), (given, out, err))
        watchdog = _Watchdog(child, mark, limits)
        try:
            _guardian.watch(mark, child.pid)
            watchdog.start()
            child.wait()
        finally:
            watchdog.child_exited.set()
            if child.returncode is None or watchdog.reason:
                watchdog.kill_all()
            elif child.returncode or not keep_children:
                _kill_group(child)
            child.wait()
        stdout, stderr = _text(out), _text(err)
        if isinstance(watchdog.reason, Stopped):
            raise Stopped(stdout)
        return Finished(child.returncode, stdout, stderr, watchdog.reason or limits.out_of_room(stderr))


def _stream(mark: str, *, on_disk: bool) -> IO[bytes]:
    """A nameless file: in memory where possible, so that a full disk cannot cut it short."""
    if sys.platform == "linux" and not on_disk:
        with suppress(AttributeError, OSError):  # an old C library or kernel
            return open(os.memfd_create(mark), "w+b")
    return tempfile.TemporaryFile()


def _environment(mark: str, variables: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    marks = f"{inherited.get(_MARKS_VARIABLE, '')} {mark}".strip()
    return {**inherited, AGENT_RUN_VARIABLE: "1", **variables, _MARKS_VARIABLE: marks}


def _start(
    argv: Sequence[str], folder: Path, environment: Mapping[str, str], streams: Sequence[IO[bytes]]
) -> subprocess.Popen[bytes]:
    given, out, err = streams
    try:
        return subprocess.Popen(
            argv, cwd=folder, env=environment, stdin=given, stdout=out, stderr=err, start_new_session=True
        )
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        words = Words(
            f"could not start {argv[0]}: {why}. Check that it is installed and on PATH.",
            f"{argv[0]}을(를) 시작하지 못했습니다: {why}. 설치되어 있고 PATH에 있는지 확인하세요.",
        )
        raise AgentError("start", words) from None


class _Watchdog(threading.Thread):
    """Ends the program when it passes a limit or a stop is requested, and keeps the reason."""

    def __init__(self, child: subprocess.Popen[bytes], mark: str, limits: Limits) -> None:
        super().__init__(daemon=True)
        self._child, self._mark, self._limits = child, mark, limits
        self._family = {child.pid}
        self.child_exited = threading.Event()
        self.reason: AgentError | Stopped | None = None

    def run(self) -> None:
        while not self.child_exited.wait(_POLL_SECONDS):
            if no_room := self._limits.out_of_room():
                self.reason = no_room
                self.kill_all()
                return
            if reason := Stopped() if stop_requested.is_set() else self._limits.out_of_time():
                self.reason = reason
                self._ask_to_end()
                return

    def _ask_to_end(self) -> None:
        # Listed first: once its parent has gone, a process without the mark could not be found.
        self._family |= offspring.find(self._mark, self._family)
        offspring.send(signal.SIGTERM, self._family)
        if not self.child_exited.wait(_GRACE_SECONDS):
            self.kill_all()

    def kill_all(self) -> None:
        if sys.platform != "win32":
            offspring.kill(self._mark, self._family)
        _kill_group(self._child)


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)


def _text(output: IO[bytes]) -> str:
    size = os.fstat(output.fileno()).st_size
    output.seek(0)
    return output.read(min(size, MAX_OUTPUT_BYTES)).decode(errors="replace")
