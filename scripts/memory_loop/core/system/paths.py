"""Paths as text, in one form whichever system recorded them. Pure.

That form has forward slashes and a capital drive letter: `C:\\shop`, `c:/shop` and Git Bash's `/c/shop` are
all `C:/shop`. A session may be read on another system than its own, so the paths themselves tell which it is.
"""

from __future__ import annotations

import posixpath
import re

from memory_loop.core.patterns import lazy_regex

_WINDOWS = lazy_regex(r"[A-Za-z]:(?:[\\/]|$)|\\\\[\w?.]|//[\w?.]")
_DRIVE = lazy_regex(r"(?://[?.]/)?([A-Za-z]):(?=/|$)|(?:/mnt|/cygdrive)?/([A-Za-z])(?=/|$)")


def is_windows(path: str) -> bool:
    """Whether the path begins with a drive or a network share."""
    return _WINDOWS.match(path) is not None


def is_absolute(path: str) -> bool:
    return path.startswith("/") or is_windows(path)


def one_form(path: str, folder: str = "") -> str:
    """Respell a Windows path in the one form. A relative or Git Bash path counts if `folder` is Windows'."""
    if not (is_windows(path) or is_windows(folder)):
        return path
    path = path.replace("\\", "/")
    drive = _DRIVE.match(path)
    return f"{(drive[1] or drive[2]).upper()}:{path[drive.end() :] or '/'}" if drive else path


def joined(folder: str, path: str) -> str:
    """Where `path` leads from `folder`, without `.` and `..`. A path from `~` or `$` ignores `folder`."""
    path = one_form(path, folder)
    if not (is_windows(path) or path.startswith(("~", "$"))):
        path = posixpath.join(one_form(folder), path)
    if path[1:3] == ":/":
        return path[:2] + posixpath.normpath("/" + path[2:].lstrip("/"))
    return posixpath.normpath(path)


def inside(folder: str, path: str) -> str:
    """The part of `path` below `folder`: "." for the folder itself, and "" for a path outside it."""
    start = folder.rstrip("/") + "/"
    head = f"{path}/"[: len(start)]
    fits = head == start or (is_windows(folder) and head.lower() == start.lower())
    return (path[len(start) :] or ".") if fits else ""


def spellings(folder: str) -> str:
    """A regex that matches every way in which a text may name a folder."""
    if not is_windows(folder):
        return re.escape(folder)
    first, *rest = one_form(folder).rstrip("/").split("/")
    start = f"(?:{first}|/{first[0]})" if first else ""
    return "(?i:" + r"[\\/]+".join([start, *map(re.escape, filter(None, rest))]) + ")"
