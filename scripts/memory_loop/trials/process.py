"""Runs a program with a deadline and a bound on its output, and leaves none of it running."""

from __future__ import annotations

import os
import select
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
        family = _Family(child, mark)
        try:
            _guardian.watch(mark, child.pid)
            reason = _supervise(family, limits)
        except BaseException:
            family.kill()
            raise
        if reason:
            family.kill()
        elif child.returncode or not keep_children:
            family.kill_group()
        stdout, stderr = _text(out), _text(err)
        if isinstance(reason, Stopped):
            raise Stopped(stdout)
        return Finished(child.returncode, stdout, stderr, reason or limits.out_of_room(stderr))


def _supervise(family: _Family, limits: Limits) -> AgentError | Stopped | None:
    """Wait until the program exits, or until there is a reason to end it."""
    while not family.leader_exits_within(_POLL_SECONDS):
        if no_room := limits.out_of_room():
            return no_room
        if reason := Stopped() if stop_requested.is_set() else limits.out_of_time():
            family.ask_to_end()
            return reason
    return None


def _stream(mark: str, *, on_disk: bool) -> IO[bytes]:
    """A nameless file: in memory where possible, so that a full disk cannot cut it short."""
    if sys.platform == "linux" and not on_disk:
        with suppress(AttributeError, OSError):  # an old C library or kernel
            return open(os.memfd_create(mark), "w+b")
        with suppress(OSError):
            descriptor, path = tempfile.mkstemp(prefix=mark, dir="/dev/shm")
            os.unlink(path)
            return open(descriptor, "w+b")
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
            f"{argv[0]} 명령을 실행하지 못했습니다: {why}. 설치되어 있고 PATH에 있는지 확인하세요.",
        )
        raise AgentError("start", words) from None


class _Family:
    """A program, and all that it starts."""

    def __init__(self, leader: subprocess.Popen[bytes], mark: str) -> None:
        self._leader, self._mark = leader, mark
        self._known = {leader.pid}

    def leader_exits_within(self, seconds: float) -> bool:
        if sys.platform == "linux":
            # This wakes at once, while `Popen.wait` sleeps in steps when it has a time limit.
            with suppress(AttributeError, OSError), open(os.pidfd_open(self._leader.pid), "rb", 0) as handle:
                exits = select.poll()
                exits.register(handle)
                exits.poll(seconds * 1000)
                return self._leader.poll() is not None
        with suppress(subprocess.TimeoutExpired):
            self._leader.wait(seconds)
        return self._leader.returncode is not None

    def ask_to_end(self) -> None:
        # Listed first: once its parent has gone, a process without the mark could not be found.
        self._known |= offspring.find(self._mark, self._known)
        offspring.send(signal.SIGTERM, self._known)
        self.leader_exits_within(_GRACE_SECONDS)

    def kill(self) -> None:
        if sys.platform != "win32":
            offspring.kill(self._mark, self._known)
        self.kill_group()
        self._leader.wait()

    def kill_group(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._leader.kill()
            else:
                os.killpg(self._leader.pid, signal.SIGKILL)


def _text(output: IO[bytes]) -> str:
    size = os.fstat(output.fileno()).st_size
    output.seek(0)
    return output.read(min(size, MAX_OUTPUT_BYTES)).decode(errors="replace")
