"""Folders in the temporary folder: making them, clearing those of dead runs, and noticing a full disk."""

from __future__ import annotations

import functools
import os
import re
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memory_loop.core.repository import checkout_root
from memory_loop.core.system import disk

_PREFIX = "memory-loop-run-"
_NAME = re.compile(_PREFIX + "[0-9a-f]{12}")
# Sockets are made in a run's temporary folder, and a socket's path has room for about 100 bytes.
_LONGEST_TEMPORARY_BYTES = 60

_last_seen_full = float("-inf")
_cleanups: dict[Path, ExitStack] = {}


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder that is removed afterwards. It is locked meanwhile, which shows that its run lives."""
    parent = parent or Path(tempfile.gettempdir())
    _clear_abandoned(parent)
    with ExitStack() as held:
        folder = _claim_new(parent, held)
        _cleanups[folder] = held
        try:
            yield folder
        finally:
            del _cleanups[folder]
            look_for_room()  # the removal may hide from other runs that the disk was full
            disk.remove(folder)


def is_scratch(folder: str) -> bool:
    """Whether a path, in any system's form, leads through a folder that `scratch_folder` named."""
    return any(map(_NAME.fullmatch, re.split(r"[\\/]", folder)))


def temporary_beside(folder: Path) -> Path:
    """A folder for the temporary files of a run in `folder`: outside its copy, and removed with it."""
    scratch = _scratch_around(folder)
    temporary = (scratch or folder.parent) / ".tmp"
    if scratch and len(os.fsencode(temporary.resolve())) > _LONGEST_TEMPORARY_BYTES:
        temporary = _cleanups[scratch].enter_context(scratch_folder(Path("/tmp")))
    temporary.mkdir(exist_ok=True)
    return temporary.resolve()


def top_of_copy(folder: Path) -> Path:
    """The top of the copied repository around `folder`, or `folder` itself if there is none."""
    top = checkout_root(folder)
    return top if top and _scratch_around(top) else folder


def _scratch_around(path: Path) -> Path | None:
    return next((folder for folder in list(_cleanups) if folder.resolve() in path.resolve().parents), None)


def look_for_room() -> None:
    """Note the time, if the temporary folder is full."""
    global _last_seen_full  # noqa: PLW0603 (one disk, which all the runs share)
    with suppress(OSError):
        if disk.is_full(tempfile.gettempdir()):
            _last_seen_full = time.monotonic()


def was_full_since(moment: float) -> bool:
    """Whether any run has found the temporary folder full since that `time.monotonic()`, or it is now."""
    look_for_room()
    return _last_seen_full >= moment


def _claim_new(parent: Path, held: ExitStack) -> Path:
    while True:
        folder = parent / f"{_PREFIX}{os.urandom(6).hex()}"
        folder.mkdir(mode=stat.S_IRWXU)
        try:
            disk.lock(folder, held)
        except (BlockingIOError, FileNotFoundError):
            continue  # another memory-loop took it for abandoned, in the moment before the lock
        except OSError:
            pass  # where folders cannot be locked, none is ever cleared
        if folder.exists():
            return folder


@functools.cache
def _clear_abandoned(parent: Path) -> None:
    with suppress(OSError):
        for name in filter(_NAME.fullmatch, os.listdir(parent)):
            with suppress(OSError), ExitStack() as held:
                disk.lock(parent / name, held)
                disk.remove(parent / name)
