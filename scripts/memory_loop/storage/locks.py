"""One writer at a time. The system releases a lock when its holder dies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory_loop.core.errors import Unfinished
from memory_loop.core.language import tr
from memory_loop.storage.files import PRIVATE_FILE, PRIVATE_FOLDER, make_private_folder

LOCK_SECONDS = 20.0
STATE_LOCK = ".lock"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    make_private_folder(path.parent)
    try:
        held = FileLock(path, mode=PRIVATE_FILE).acquire(timeout=LOCK_SECONDS, poll_interval=0.02)
    except Timeout:
        raise Unfinished(
            tr(
                f"another memory-loop command holds {path}. Try again when it ends.",
                f"다른 memory-loop 명령이 {path} 파일을 잠그고 있습니다. 끝난 뒤에 다시 시도하세요.",
            )
        ) from None
    with held:
        yield


@contextmanager
def locked_state(folder: Path) -> Iterator[None]:
    """Lock a folder of the state, and close it to others: the bash original left it readable."""
    with locked(folder / STATE_LOCK):
        if folder.stat().st_mode & 0o077:
            folder.chmod(PRIVATE_FOLDER)
        for abandoned in folder.glob("*.json.*.tmp"):
            abandoned.unlink()
        yield
