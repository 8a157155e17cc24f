"""Scratch homes, and the timing of whole processes in them."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
LAUNCHER = str(ROOT / "bin/memory-loop")
FLOOR = ["python3", "-I", "-S", "-c", "import json"]
HOOK = ["/bin/sh", "-c", f'"{ROOT}/hooks/run" session_start']
ROUNDS = 80

Row = tuple[str, str]


class Cost(NamedTuple):
    seconds: float
    peak_memory: int
    output: bytes
    cpu_seconds: float


class Home:
    """A scratch home with generated state."""

    def __init__(
        self,
        scratch: Path,
        *,
        items: int = 0,
        corrections: int = 0,
        sessions: int = 0,
        agent: Sequence[str] = ("echo", "ok"),
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.environment = {
            # A version manager's shim for python3 would be slower than all that is measured.
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "HOME": str(self.folder),
            "XDG_CACHE_HOME": str(scratch / "cache"),
        }
        counts = json.dumps([items, corrections, sessions, agent])
        self.run(["python3", "-B", str(ROOT / "benchmarks/populate.py"), counts])

    def run(self, argv: Sequence[str], stdin: str = "") -> Cost:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
            given.write(stdin.encode())
            given.seek(0)
            started = time.perf_counter()
            child = subprocess.Popen(argv, env=self.environment, cwd=self.folder, stdin=given, stdout=output)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - started
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                raise subprocess.CalledProcessError(child.returncode, argv)
            output.seek(0)
            return Cost(seconds, usage.ru_maxrss, output.read(), usage.ru_utime + usage.ru_stime)

    def cli(self, *arguments: str) -> Cost:
        return self.run([LAUNCHER, *arguments])


def ratio(
    measured: Callable[[int], Cost],
    baseline: Callable[[int], Cost],
    rounds: int = ROUNDS,
    *,
    by_cpu: bool = False,
) -> str:
    """The fastest run of each, taken in turns, since other load only ever adds time."""
    time_of = attrgetter("cpu_seconds" if by_cpu else "seconds")
    pairs = [(time_of(measured(turn)), time_of(baseline(turn))) for turn in range(rounds)]
    return f"{min(first for first, _ in pairs) / min(second for _, second in pairs):.2f}x"
