"""Files and folders: naming, removing, locking and linking them, and noticing a full disk."""

from __future__ import annotations

import errno
import os
import shutil
import stat
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from memory_loop.core.system import refuse_on_windows

# A disk refuses writes while it still reports a few free blocks.
_LOW_BYTES, _LOW_SHARE = 1_000_000, 0.01


def remove(folder: Path) -> None:
    """Remove all of a folder that can be: a process still writing there must not cost a run its result."""
    with suppress(OSError):
        return folder.rmdir()
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and not folder.is_symlink():
        _make_removable(folder)
        shutil.rmtree(folder, ignore_errors=True)
    return None


def _make_removable(folder: Path) -> None:
    with suppress(OSError):
        folder.chmod(stat.S_IRWXU)
        for entry in os.scandir(folder):
            if is_link(entry):
                continue
            if entry.is_dir():
                _make_removable(Path(entry.path))
            elif sys.platform == "win32":  # which deletes no read-only file, such as each of git's objects
                os.chmod(entry, stat.S_IWRITE)


def lock(folder: Path, held: ExitStack) -> None:
    """Lock the folder itself. No child inherits the lock, and the system drops it when its holder dies."""
    if sys.platform == "win32":
        raise OSError("folders cannot be locked")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    held.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def is_link(entry: os.DirEntry[str] | Path) -> bool:
    """Whether the entry is a symbolic link, or a junction, which Python takes for a plain folder."""
    if sys.platform == "win32" and os.lstat(entry).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return entry.is_symlink()


def can_link() -> bool:
    """Whether links can be made here. On Windows, that takes a privilege that most accounts lack."""
    return sys.platform != "win32"


def link(path: Path, target: str) -> None:
    refuse_on_windows(
        f"copying a project that has links, such as {path.name}", f"링크({path.name})가 있는 프로젝트의 사본"
    )
    path.symlink_to(target)


def is_full(folder: str) -> bool:
    if sys.platform == "win32":
        return shutil.disk_usage(folder).free < _LOW_BYTES
    disk = os.statvfs(folder)
    free = (disk.f_bavail if os.geteuid() else disk.f_bfree) * disk.f_frsize
    is_low = free < min(_LOW_BYTES, _LOW_SHARE * disk.f_blocks * disk.f_frsize)
    return is_low or disk.f_ffree == 0 < disk.f_files


def complains_of_no_room(stderr: str) -> bool:
    """Whether a program's output holds this system's words for a full disk or quota."""
    if sys.platform == "win32":
        return os.strerror(errno.ENOSPC) in stderr or "not enough space on the disk" in stderr
    return os.strerror(errno.ENOSPC) in stderr or os.strerror(errno.EDQUOT) in stderr


def home_folders() -> list[Path]:
    """HOME, and the account's own home folder should they differ."""
    homes = [Path.home()]
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):
            homes.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    return homes


def relative_path(path: Path | str, start: Path | str) -> str:
    """The way from `start` to `path`, with forward slashes. On another drive, the whole path."""
    with suppress(ValueError):
        path = os.path.relpath(path, start)
    return Path(path).as_posix()


def portable_name(path: str) -> str:
    """The path with `~` for the home folder, which may itself be reached through a link."""
    absolute = Path(os.path.abspath(path))
    for home in (Path.home(), Path.home().resolve()):
        if absolute.is_relative_to(home):
            return f"~/{absolute.relative_to(home).as_posix()}"
    return absolute.as_posix()


def file_exists(file: str) -> bool:
    return os.path.exists(os.path.expanduser(file))


def real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))
