"""Starts a program in such a way that all that it starts can be ended, even if memory-loop is killed."""

from __future__ import annotations

import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple

_GRACE_SECONDS = 1


class Program(NamedTuple):
    argv: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    streams: Sequence[IO[bytes]]
    """The program's stdin, stdout and stderr."""
    mark: str
    """A random word in its environment, by which its processes are known."""


def nameless_file(mark: str, *, on_disk: bool) -> IO[bytes]:
    """A file for a program's stream: in memory where possible, so that a full disk cannot cut it short."""
    if sys.platform == "linux" and not on_disk:
        with suppress(AttributeError, OSError):  # an old C library or kernel
            return open(os.memfd_create(mark), "w+b")
        with suppress(OSError):
            descriptor, path = tempfile.mkstemp(prefix=mark, dir="/dev/shm")
            os.unlink(path)
            return open(descriptor, "w+b")
    return tempfile.TemporaryFile()


class _FamilyBase:
    _leader: subprocess.Popen[bytes]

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

    @property
    def exit_code(self) -> int:
        """The leader's exit code, negative if it was killed or crashed. On Windows a crash sets bit 31."""
        code = self._leader.returncode
        return code - 2**32 if code >= 2**31 else code


if sys.platform == "win32":
    from memory_loop.core.system import windows_job

    class Family(_FamilyBase):
        """A program and all that it starts, in one job object. It is watched until `stack` closes."""

        def __init__(self, program: Program, stack: ExitStack) -> None:
            self._job = stack.enter_context(windows_job.Job())
            given, out, err = program.streams
            self._leader = subprocess.Popen(
                [_located(program), *program.argv[1:]],
                cwd=program.folder,
                env=program.environment,
                stdin=given,
                stdout=out,
                stderr=err,
                creationflags=subprocess.CREATE_NEW_PROCESS_GROUP | windows_job.CREATE_SUSPENDED,
            )
            self._job.adopt(self._leader)

        def ask_to_end(self) -> None:
            """Do nothing: Windows has no signal that asks a program to end."""

        def kill(self) -> None:
            self._job.kill(_GRACE_SECONDS)
            self._leader.wait()

        kill_group = kill

else:
    from memory_loop.core.system import process_tree
    from memory_loop.core.system.guardian import Guardian

    _guardian = Guardian()

    class Family(_FamilyBase):
        """A program and all that it starts, in a session of their own. It is watched until `stack` closes."""

        def __init__(self, program: Program, stack: ExitStack) -> None:
            self._mark = program.mark
            _guardian.watch(self._mark)
            stack.callback(_guardian.release, self._mark)
            given, out, err = program.streams
            self._leader = subprocess.Popen(
                program.argv,
                cwd=program.folder,
                env=program.environment,
                stdin=given,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
            self._known = {self._leader.pid}
            _guardian.watch(self._mark, self._leader.pid)

        def ask_to_end(self) -> None:
            # Listed first: once its parent has gone, a process without the mark could not be found.
            self._known |= process_tree.find(self._mark, self._known)
            process_tree.send(signal.SIGTERM, self._known)
            self.leader_exits_within(_GRACE_SECONDS)

        def kill(self) -> None:
            process_tree.kill(self._mark, self._known)
            self.kill_group()
            self._leader.wait()

        def kill_group(self) -> None:
            with suppress(OSError):
                os.killpg(self._leader.pid, signal.SIGKILL)


def _located(program: Program) -> str:
    """Find the executable by the program's folder and PATH. Windows would use ours, system folders first."""
    name = program.argv[0]
    named = os.path.join(program.folder, name) if os.path.dirname(name) else name
    return shutil.which(named, path=program.environment.get("PATH")) or named
