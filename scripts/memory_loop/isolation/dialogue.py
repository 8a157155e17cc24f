"""Talks with a running program over pipes, and keeps a copy of all that it prints."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Optional

Reply = Callable[[bytes], Optional[bytes]]
"""From a line of the program's to what it is told, if anything. None closes its stdin."""

_LONGEST_LINE_BYTES = 1 << 24
_DRAIN_SECONDS = 2


class Dialogue:
    """One thread reads and one writes, so that neither side can wait for the other with a full pipe."""

    def __init__(self, opening: bytes, reply: Reply, copy: IO[bytes]) -> None:
        self._reply, self._copy = reply, copy
        self._to_say: SimpleQueue[bytes | None] = SimpleQueue()
        self._to_say.put(opening)
        (their_input, saying), (hearing, their_output) = os.pipe(), os.pipe()
        self.their_ends: list[IO[bytes]] = [os.fdopen(their_input, "rb"), os.fdopen(their_output, "wb")]
        self._listener = threading.Thread(target=self._listen, args=(hearing,), daemon=True)
        self._listener.start()
        threading.Thread(target=self._speak, args=(saying,), daemon=True).start()

    def finish(self) -> None:
        """Once the program has ended, wait for its last lines. A stray child may hold the pipe for ever."""
        if not self.their_ends:  # finished already
            return
        while self.their_ends:
            self.their_ends.pop().close()
        self._to_say.put(None)
        self._listener.join(_DRAIN_SECONDS)

    def __enter__(self) -> Dialogue:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()

    def _listen(self, descriptor: int) -> None:
        with suppress(OSError, ValueError), os.fdopen(descriptor, "rb") as pipe:
            while line := pipe.readline(_LONGEST_LINE_BYTES):
                self._copy.write(line)
                self._copy.flush()
                self._to_say.put(self._reply(line))

    def _speak(self, descriptor: int) -> None:
        with suppress(OSError), os.fdopen(descriptor, "wb") as pipe:
            while (words := self._to_say.get()) is not None:
                pipe.write(words)
                pipe.flush()
