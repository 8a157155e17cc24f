"""The gate between learning and replay: can what was learned be read yet?"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from memory_loop.errors import Unfinished
from memory_loop.experiment.design import Design
from memory_loop.trials import process
from memory_loop.trials.errors import AgentError

READY, NOT_READY, UNVERIFIED, UNSUPPORTED = "ready", "not_ready", "unverified", "unsupported"

_QUIET_SECONDS = 0.5
_SHORTEST_PROBE_TIMEOUT = 5


class Readiness(NamedTuple):
    status: str
    detail: str

    def require_open(self, allow_unverified: bool) -> None:
        shut = f"readiness is {self.status}: {self.detail}"
        if self.status == NOT_READY:
            raise Unfinished(f"{shut} Run it again, or raise `wait`.")
        if self.status != READY and not allow_unverified:
            raise Unfinished(f"{shut} Mend that, or pass --allow-unverified.")


def await_readiness(design: Design, managed: Callable[[], object], wait: float) -> Readiness:
    """`managed` reads the managed files, which are ready once two readings agree."""
    if design.is_external and not design.probe:
        return Readiness(UNSUPPORTED, "the external store has no probe.")
    deadline = time.monotonic() + wait
    while True:
        readiness = _probe(design) if design.is_external else _settled(managed)
        if readiness.status != NOT_READY or time.monotonic() >= deadline:
            return readiness
        if design.is_external:
            time.sleep(_QUIET_SECONDS)


def _settled(managed: Callable[[], object]) -> Readiness:
    try:
        before = managed()
        time.sleep(_QUIET_SECONDS)
        if managed() == before:
            return Readiness(READY, "the knowledge files have settled.")
    except FileNotFoundError:
        pass  # removed while being read
    return Readiness(NOT_READY, "the knowledge files are still changing.")


def _probe(design: Design) -> Readiness:
    try:
        done = process.run(
            design.probe, design.path.parent, max(design.wait, _SHORTEST_PROBE_TIMEOUT)
        ).whole()
    except AgentError as error:
        detail = "timed out." if error.cause == "timeout" else error.words.english
        return Readiness(UNVERIFIED, f"the probe {detail}")
    return Readiness(
        {0: READY, 1: NOT_READY}.get(done.code, UNVERIFIED), f"the probe {done.complaint().english}."
    )
