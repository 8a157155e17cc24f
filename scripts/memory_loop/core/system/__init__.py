"""All that differs between Linux, macOS and Windows. No other package asks which of them it runs on.

This module is on the hook's path, and is used before the dependencies are installed, so it imports little.
"""

from __future__ import annotations

import os
import sys

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr


def name() -> str:
    """The system's name: `linux`, `darwin` or `win32`. For a table of what another program does on each."""
    return sys.platform


def prepare_process() -> None:
    """Make output, and the search for a program, the same on every system.

    Pipes and C-locale terminals get UTF-8. Other terminals keep their encoding, and escape the rest.
    """
    import codecs
    import io

    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.closed:
            native = stream.isatty() and codecs.lookup(stream.encoding).name != "ascii"
            wanted = (stream.encoding if native else "utf-8", "backslashreplace")
            if (stream.encoding, stream.errors) != wanted:
                stream.reconfigure(encoding=wanted[0], errors=wanted[1])
            if stream is not sys.stdin and not stream.isatty():
                stream.reconfigure(newline="\n")
    if sys.platform == "win32":
        # Otherwise a `git.exe` in a cloned repository would be found before the real one.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"


def locale_is_korean() -> bool:
    chosen = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    if not chosen and sys.platform == "win32":
        import locale

        chosen = locale.setlocale(locale.LC_CTYPE)
    return chosen.replace("-", "_").partition("_")[0].partition(".")[0] in ("ko", "Korean")


def wheel_tag() -> str:
    """A name that two interpreters share only if they can load the same compiled packages."""
    from importlib.machinery import EXTENSION_SUFFIXES

    tag = EXTENSION_SUFFIXES[0].split(".")[1]
    if sys.platform == "darwin":  # where the suffix is the same for both chips
        return f"{tag}-{os.uname().machine}"
    return tag


def pip_target_flags() -> list[str]:
    """The flags that keep a `prefix` or `root` in pip.conf from moving an install out of its `--target`."""
    return ["--prefix="] if sys.platform == "win32" else ["--prefix=", "--root=/"]


def forkable_cores() -> int:
    """How many forked workers can run at once. Only Linux forks safely."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return 1


def lock_file(descriptor: int) -> None:
    """Wait for the lock on an open file, which lasts until it is closed. Lighter than `storage/locks.py`."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)


def sandbox_tool() -> str:
    """The program that confines a command here, or "" if there is none."""
    return {"linux": "bwrap", "darwin": "sandbox-exec"}.get(sys.platform, "")


def refuse_on_windows(english: str, korean: str) -> None:
    """Refuse, on Windows, something that is not known to give the right verdict there."""
    if sys.platform == "win32":
        raise Refused(
            tr(
                f"not supported on Windows: {english}. Run Claude Code and memory-loop in WSL for that.",
                f"Windows에서는 지원하지 않습니다: {korean}. WSL에서 Claude Code와 memory-loop를 실행하세요.",
            )
        )
