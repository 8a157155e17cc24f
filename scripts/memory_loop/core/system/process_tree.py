"""Finds and ends everything that a program started, in whatever process group or session.

The guardian runs this file as a script once memory-loop is dead, so it imports only the standard library.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

assert sys.platform != "win32"

_MOST_SWEEPS = 50


class _Process(NamedTuple):
    pid: int
    parent: int
    group: int
    is_marked: bool


def find(mark: str, known: Iterable[int] = ()) -> set[int]:
    """The living processes that are known or bear the mark, with their groups and descendants.

    The mark is how a process is recognised once its parent has exited.
    """
    listed = _from_proc(mark) if os.path.exists("/proc/self/stat") else _from_ps(mark)
    living = [process for process in listed if process.pid != os.getpid()]
    family = {*known, *(process.pid for process in living if process.is_marked)}
    while (
        kin := {process.pid for process in living if process.parent in family or process.group in family}
        - family
    ):
        family |= kin
    return family & {process.pid for process in living}


def send(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def kill(mark: str, known: Iterable[int] = ()) -> None:
    """Kill what `find` finds, and look again, since a process can fork just before it dies."""
    killed: set[int] = set()
    known = set(known)
    for _ in range(_MOST_SWEEPS):
        pids = find(mark, known | killed) - killed
        if not pids:
            return
        send(signal.SIGKILL, pids)
        killed |= pids


def _from_proc(mark: str) -> Iterator[_Process]:
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as stat:
            state, parent, group = stat.read().rpartition(b")")[2].split()[:3]
            if state != b"Z":
                yield _Process(int(name), int(parent), int(group), _bears(mark, name))


def _bears(mark: str, pid: str) -> bool:
    """Whether a process has the mark in its environment or, if it emptied that, in its output's name."""
    with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as environment:
        if mark.encode() in environment.read():
            return True
    for descriptor in (1, 2):
        with suppress(OSError):
            if mark in os.readlink(f"/proc/{pid}/fd/{descriptor}"):
                return True
    return False


def _from_ps(mark: str) -> Iterator[_Process]:
    with_environment = "-E" if sys.platform == "darwin" else "e"
    columns = [word for name in ("pid", "ppid", "pgid", "stat", "command") for word in ("-o", f"{name}=")]
    with suppress(OSError, subprocess.SubprocessError):
        argv = ["/bin/ps", with_environment, "-A", "-ww", *columns]
        for line in subprocess.run(argv, capture_output=True, timeout=10, check=False).stdout.splitlines():
            with suppress(ValueError):  # the second line of a variable
                pid, parent, group, state, command = line.split(None, 4)
                if not state.startswith(b"Z"):
                    yield _Process(int(pid), int(parent), int(group), mark.encode() in command)


if __name__ == "__main__":
    for run in sys.argv[1:]:
        its_mark, *leader = run.split(":")
        kill(its_mark, map(int, leader))
