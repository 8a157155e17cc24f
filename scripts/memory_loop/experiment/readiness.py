"""The gate between learning and replay: can what was learned be read yet?"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from memory_loop.core.errors import AgentError, Unfinished
from memory_loop.core.language import tr
from memory_loop.experiment.design import Design
from memory_loop.isolation import process

READY, NOT_READY, UNVERIFIED, UNSUPPORTED = "ready", "not_ready", "unverified", "unsupported"

_KOREAN = {READY: "준비됨", NOT_READY: "준비 안 됨", UNVERIFIED: "확인 안 됨", UNSUPPORTED: "확인할 수 없음"}
_QUIET_SECONDS = 0.5
_SHORTEST_PROBE_TIMEOUT = 5


class Readiness(NamedTuple):
    status: str
    detail: str

    def require_open(self, allow_unverified: bool) -> None:
        shut = tr("readiness is ", "준비 상태: ") + f"{status_word(self.status)}: {self.detail} "
        if self.status == NOT_READY:
            raise Unfinished(
                shut + tr("Run it again, or raise `wait`.", "다시 실행하거나 `wait`를 늘리세요.")
            )
        if self.status != READY and not allow_unverified:
            raise Unfinished(
                shut
                + tr(
                    "Mend that, or pass --allow-unverified.",
                    "문제를 해결하거나 --allow-unverified를 지정하세요.",
                )
            )


def status_word(status: str) -> str:
    return tr(status, _KOREAN.get(status, status))


def await_readiness(design: Design, read_files: Callable[[], object], wait: float) -> Readiness:
    """Wait up to `wait` seconds for the knowledge to be ready, and give its status.

    An external store is probed. Files are ready once two readings by `read_files` agree.
    """
    if design.is_external and not design.probe:
        return Readiness(
            UNSUPPORTED, tr("the external store has no probe.", "외부 저장소에 probe가 없습니다.")
        )
    deadline = time.monotonic() + wait
    while True:
        readiness = _probe(design) if design.is_external else _settled(read_files)
        if readiness.status != NOT_READY or time.monotonic() >= deadline:
            return readiness
        if design.is_external:
            time.sleep(_QUIET_SECONDS)


def _settled(read_files: Callable[[], object]) -> Readiness:
    try:
        before = read_files()
        time.sleep(_QUIET_SECONDS)
        if read_files() == before:
            return Readiness(
                READY, tr("the knowledge files have settled.", "지식 파일이 더 이상 바뀌지 않습니다.")
            )
    except FileNotFoundError:
        pass  # removed while being read
    return Readiness(
        NOT_READY, tr("the knowledge files are still changing.", "지식 파일이 아직 바뀌고 있습니다.")
    )


def _probe(design: Design) -> Readiness:
    timeout, probe = max(design.wait, _SHORTEST_PROBE_TIMEOUT), tr("the probe", "probe:")
    try:
        done = process.run(design.probe, design.path.parent, timeout).whole()
    except AgentError as error:
        detail = tr("timed out.", "시간이 초과되었습니다.") if error.cause == "timeout" else error
        return Readiness(UNVERIFIED, f"{probe} {detail}")
    return Readiness({0: READY, 1: NOT_READY}.get(done.code, UNVERIFIED), f"{probe} {done.complaint()}.")
