"""Installs the pinned dependencies for `bin/memory-loop`, since Claude Code installs none."""

from __future__ import annotations

import os
import sys
import zlib

from memory_loop.errors import Unfinished

_OLDEST_PYTHON = (3, 9)
_INSTALL_SECONDS = 300
_STAGING_PREFIX = "partial-"


def launch(plugin_root: str) -> int:
    """Run the CLI on the pinned dependencies, installing them on first use."""
    try:
        sys.path.insert(1, _dependencies(os.path.join(plugin_root, "requirements.txt")))
    except Unfinished as error:
        # A non-zero exit would abort the skill before the person saw the message.
        in_skill = sys.argv[1:3] == ["tutor", "start"]
        print(f"memory-loop: {error}", file=sys.stdout if in_skill else sys.stderr)
        return 0 if in_skill else error.exit_code

    from memory_loop.cli import main

    return main()


def _dependencies(requirements: str) -> str:
    if sys.version_info < _OLDEST_PYTHON:
        raise Unfinished(f"{sys.executable} is too old. Put Python 3.9 or later first on PATH.")
    with open(requirements, "rb") as file:
        pins = zlib.crc32(file.read())
    cache = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(cache):
        cache = os.path.expanduser("~/.cache")
    # Some wheels are compiled, so each Python version and platform has its own folder.
    platform = getattr(sys.implementation, "_multiarch", sys.platform)
    folder = os.path.join(cache, "memory-loop", f"{sys.implementation.cache_tag}-{platform}-{pins:08x}")
    if not os.path.isdir(folder):
        _install(requirements, folder)
    return folder


def _install(requirements: str, folder: str) -> None:
    import shlex
    import shutil
    import subprocess

    def arguments(target: str) -> list[str]:
        return ["--quiet", "--no-deps", "--target", target, "-r", requirements]

    pip = [sys.executable, "-m", "pip", "install"]
    uv = shutil.which("uv")
    installers = [[uv, "pip", "install", "--python", sys.executable], pip] if uv else [pip]
    print("memory-loop: installing its dependencies (first run only)...", file=sys.stderr)
    cause = ""
    for installer in installers:
        try:
            _install_with([*installer, *arguments("packages")], folder)
            return
        except subprocess.CalledProcessError as error:
            cause = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = str(error)
        except KeyboardInterrupt:
            raise Unfinished("the install was interrupted. Run the command again.") from None
    first = "Check the network"
    if "No module named pip" in cause:
        first = "Install uv or pip (python3 -m ensurepip --user, or your system's python3-pip package)"
    raise Unfinished(
        f"could not install its dependencies: {cause}\n"
        f"{first}, then run this in a terminal:\n  {shlex.join([*pip, *arguments(folder)])}"
    )


def _install_with(command: list[str], folder: str) -> None:
    """Install aside and rename, so that the folder is whole or absent, whoever else is installing."""
    import subprocess
    import tempfile

    cache = os.path.dirname(folder)
    os.makedirs(cache, exist_ok=True)
    _remove_abandoned(cache)
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=cache) as staging:
        subprocess.run(
            command,
            cwd=staging,
            # With pip's own retries, being offline would take minutes to report.
            env={"PIP_RETRIES": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", **os.environ},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_INSTALL_SECONDS,
            check=True,
        )
        try:
            os.rename(os.path.join(staging, "packages"), folder)
        except OSError:
            if not os.path.isdir(folder):
                raise


def _remove_abandoned(cache: str) -> None:
    import contextlib
    import shutil
    import time

    for entry in os.scandir(cache):
        with contextlib.suppress(OSError):
            age = time.time() - entry.stat().st_mtime
            if entry.name.startswith(_STAGING_PREFIX) and age > 2 * _INSTALL_SECONDS:
                shutil.rmtree(entry.path)
