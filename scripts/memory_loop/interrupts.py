"""Ctrl-C, SIGTERM and SIGHUP end a command: tidily if it lets them, and by force if not."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from memory_loop.errors import Unfinished

GRACE_SECONDS = 8.0
_UNHANDLED = (signal.SIG_DFL, signal.default_int_handler)


@contextmanager
def signals_as_interrupt() -> Iterator[None]:
    """Raise KeyboardInterrupt on each, since agents run in their own process groups and must be ended too.

    A finalizer or a library can swallow the exception. So the process exits after a grace period in any
    case, which is safe because every store survives a kill.
    """
    deadline = threading.Timer(GRACE_SECONDS, os._exit, [Unfinished.exit_code])
    deadline.daemon = True
    first = threading.Lock()

    def interrupt(number: int, frame: object) -> None:
        if first.acquire(blocking=False):
            deadline.start()
        raise KeyboardInterrupt

    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {
        each: signal.signal(each, interrupt) for each in numbers if signal.getsignal(each) in _UNHANDLED
    }
    try:
        yield
    finally:
        deadline.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)
