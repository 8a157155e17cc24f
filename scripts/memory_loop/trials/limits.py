"""What a running program may use up: its time, its output, and the room in the temporary folder."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from memory_loop.language import Words
from memory_loop.system import disk
from memory_loop.trials import scratch
from memory_loop.trials.errors import AgentError

MAX_OUTPUT_BYTES = 16_000_000
_MB = MAX_OUTPUT_BYTES // 10**6


class Limits:
    """The limits of one run, counted from now. `outputs` are file descriptors."""

    def __init__(self, timeout: float, outputs: Sequence[int], watched: Sequence[Path]) -> None:
        self._timeout, self._outputs, self._watched = timeout, outputs, watched
        self._started = time.monotonic()

    def out_of_time(self) -> AgentError | None:
        if time.monotonic() - self._started <= self._timeout:
            return None
        words = Words(
            f"timed out after {self._timeout:g} s. Raise `timeout`.",
            f"제한 시간 {self._timeout:g}초를 넘겼습니다. `timeout`을 늘리세요.",
        )
        return AgentError("timeout", words)

    def out_of_room(self, stderr: str = "") -> AgentError | None:
        """Too much output, or a full disk. Only `stderr` can tell of a quota, or of a disk freed since."""
        if sum(map(_size, self._outputs)) > MAX_OUTPUT_BYTES:
            words = Words(
                f"printed more than {_MB} MB. Quieten it.", f"{_MB} MB 넘게 출력했습니다. 출력을 줄이세요."
            )
            return AgentError("output", words)
        for path in self._watched:
            if _size(path) > MAX_OUTPUT_BYTES:
                words = Words(
                    f"{path.name} is too large: more than {_MB} MB. Write less to it.",
                    f"{path.name} 파일이 {_MB} MB를 넘었습니다. 기록하는 양을 줄이세요.",
                )
                return AgentError("output", words)
        if scratch.was_full_since(self._started) or disk.complains_of_no_room(stderr):
            folder = tempfile.gettempdir()
            words = Words(
                f"the temporary folder {folder} ran out of space, so some of the run may be lost. "
                "Free some space, or set TMPDIR.",
                f"임시 폴더 {folder}의 공간이 부족해 실행 내용 일부가 사라졌을 수 있습니다. "
                "공간을 확보하거나 TMPDIR을 지정하세요.",
            )
            return AgentError("workspace", words)
        return None


def _size(file: int | Path) -> int:
    try:
        return os.stat(file).st_size
    except OSError:  # not written yet, or closed a moment ago
        return 0
