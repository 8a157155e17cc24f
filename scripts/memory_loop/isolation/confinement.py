"""Confines a check's script as the agent was confined, since it runs code that the agent wrote."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from memory_loop.core import system
from memory_loop.isolation import scratch, secrets
from memory_loop.isolation.secrets import View

_LOOPBACK = (
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
)


def confined_argv(
    argv: Sequence[str],
    folder: Path,
    readable: Sequence[Path] = (),
    *,
    private: Sequence[Path] = (),
    variables: Mapping[str, str] | None = None,
    localhost: bool = False,
) -> list[str]:
    """The command that runs `argv` in `folder`, able to write only in that copy.

    Files that it names stay readable. As in a shell, it exits with 127 or 126 if `argv` cannot start, and
    with 128 + N if signal N ends it.
    """
    top = scratch.top_of_copy(folder.resolve())
    named = [Path(word) for word in argv if os.path.isabs(word) and os.path.isfile(word)]
    environment = {**os.environ, **(variables or {})}
    programs = [Path(argv[0]).parent] if os.path.isabs(argv[0]) else []
    view = secrets.view(top, private, [*readable, *named], environment, programs)
    unset = [word for name in secrets.withheld(environment) for word in ("-u", name)]
    wrapper = _bubblewrap(view, top) if system.sandbox_tool() == "bwrap" else _seatbelt(view, top, localhost)
    # The shell tells a program that is missing from one that fails, which the wrappers do not.
    return [
        "/usr/bin/env",
        *unset,
        f"PATH={secrets.real_path(environment)}",
        *wrapper,
        "/bin/sh",
        "-c",
        'exec "$@"',
        "sh",
        *argv,
    ]


def _located(program: str) -> str:
    """The full path of a program, from our own PATH.

    A script's PATH can lead into the copy, where the agent may have put anything.
    """
    return os.path.abspath(shutil.which(program) or f"/usr/bin/{program}")


def _bubblewrap(view: View, folder: Path) -> list[str]:
    words = [
        _located("bwrap"),
        "--unshare-all",
        "--die-with-parent",
        "--cap-drop",
        "ALL",
        "--ro-bind",
        "/",
        "/",
    ]
    words += ["--dev", "/dev", "--proc", "/proc"]
    # A read-only socket still connects, and /run is where services keep theirs.
    for path in dict.fromkeys([Path("/run"), *view.closed]):
        words += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    words += ["--dir", os.path.realpath(tempfile.gettempdir())]
    for path in (Path("/run/current-system"), *view.opened):
        words += ["--ro-bind-try", str(path), str(path)]
    return [*words, "--bind", str(folder), str(folder), "--"]


def _seatbelt(view: View, folder: Path, localhost: bool) -> list[str]:
    def under(*paths: Path) -> str:
        return " ".join(f"(subpath {json.dumps(str(path), ensure_ascii=False)})" for path in paths)

    temporary = scratch.temporary_beside(folder)
    rules = [  # the last rule that matches decides
        "(version 1) (allow default) (deny network*) (deny file-write*) (deny appleevent-send)",
        '(deny mach-lookup (global-name "com.apple.SecurityServer"))',
        f"(deny file-read-data {under(*view.closed)})",
        f"(allow file-read-data {under(folder, temporary, *view.opened)})",
        f"(allow file-write* {under(folder, temporary, Path('/dev'))})",
        *(_LOOPBACK if localhost else ()),
    ]
    return [f"TMPDIR={temporary}", "/usr/bin/sandbox-exec", "-p", "\n".join(rules)]
