"""Runs a program within limits on its time, output and disk space, and leaves none of it running."""

from __future__ import annotations

import os
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from memory_loop.core.errors import AgentError
from memory_loop.core.language import Words
from memory_loop.core.system import disk
from memory_loop.core.system.processes import Family, Program, nameless_file
from memory_loop.core.text import clip, one_line
from memory_loop.isolation import scratch
from memory_loop.isolation.dialogue import Dialogue, Reply
from memory_loop.storage.session_count import AGENT_RUN_VARIABLE

MAX_OUTPUT_BYTES = 16_000_000
_MB = MAX_OUTPUT_BYTES // 10**6

_POLL_SECONDS = 0.02
_MARKS_VARIABLE = "MEMORY_LOOP_MARKS"

# These would tie the agent to the session, the repository or the trial that started memory-loop.
_NOT_INHERITED = (
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PROJECT_DIR"),
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("PWD", "OLDPWD", "MEMORY_LOOP_KNOWLEDGE", "MEMORY_LOOP_KNOWLEDGE_ACCESS", "MEMORY_LOOP_TRACE"),
)

stop_requested = threading.Event()


class ProcessLimits:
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
        """The error for too much output or a full disk, if any.

        Only `stderr` can tell of a quota, or of a disk freed since.
        """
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
        """This result, for a caller that has no use for part of a run. Raises its problem, if any."""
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
    reply: Reply | None = None,
) -> Finished:
    """Run a program until it exits or passes a limit. `watched` files are capped like its output.

    With `keep_children`, what it started may go on after a clean exit, as an indexer must.
    With `reply`, its stdin stays open, and gets the reply to each line that it prints.
    """
    mark = os.urandom(8).hex()
    with ExitStack() as stack:
        # Files, not pipes: a child that inherits a pipe would hold it open after the agent has exited.
        given, out, err = (stack.enter_context(nameless_file(mark, on_disk=keep_children)) for _ in range(3))
        opening, streams = stdin.encode(errors="replace"), [given, out, err]
        dialogue = reply and stack.enter_context(Dialogue(opening, reply, out))
        if dialogue:
            streams[:2] = dialogue.their_ends
        else:
            given.write(opening)
            given.seek(0)
        limits = ProcessLimits(timeout, (out.fileno(), err.fileno()), watched)
        family = _start(Program(argv, folder, _environment(mark, variables or {}), streams, mark), stack)
        try:
            reason = _supervise(family, limits)
        except BaseException:
            family.kill()
            raise
        if reason:
            family.kill()
        elif family.exit_code or not keep_children:
            family.kill_group()
        if dialogue:
            dialogue.finish()
        stdout, stderr = _text(out), _text(err)
        if isinstance(reason, Stopped):
            raise Stopped(stdout)
        return Finished(family.exit_code, stdout, stderr, reason or limits.out_of_room(stderr))


def _supervise(family: Family, limits: ProcessLimits) -> AgentError | Stopped | None:
    """Wait until the program exits, or until there is a reason to end it."""
    while not family.leader_exits_within(_POLL_SECONDS):
        if no_room := limits.out_of_room():
            return no_room
        if reason := Stopped() if stop_requested.is_set() else limits.out_of_time():
            family.ask_to_end()
            return reason
    return None


def _environment(mark: str, variables: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    marks = f"{inherited.get(_MARKS_VARIABLE, '')} {mark}".strip()
    return {**inherited, AGENT_RUN_VARIABLE: "1", **variables, _MARKS_VARIABLE: marks}


def _start(program: Program, stack: ExitStack) -> Family:
    try:
        return Family(program, stack)
    except (OSError, ValueError) as error:
        name, why = program.argv[0], error.strerror if isinstance(error, OSError) else error
        words = Words(
            f"could not start {name}: {why}. Check that it is installed and on PATH.",
            f"{name} 명령을 실행하지 못했습니다: {why}. 설치되어 있고 PATH에 있는지 확인하세요.",
        )
        raise AgentError("start", words) from None


def _text(output: IO[bytes]) -> str:
    size = os.fstat(output.fileno()).st_size
    output.seek(0)
    return output.read(min(size, MAX_OUTPUT_BYTES)).decode(errors="replace")
