"""Where Claude Code lies on this system, and how it spells paths and shares settings there."""

from __future__ import annotations

import os
import re
import shutil
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePath

from memory_loop.core import system
from memory_loop.core.system import paths

_EDITORS = (".vscode", ".vscode-insiders", ".vscode-server", ".cursor")


def spelled(path: PurePath | str) -> str:
    """A path as Claude Code holds it: with forward slashes, and on macOS in composed Unicode."""
    text = paths.one_form(str(path))
    return unicodedata.normalize("NFC", text) if system.name() == "darwin" else text


def in_permission_rule(glob: str) -> str:
    """An absolute glob as a permission rule takes it: `//home/me`, or `//c/Users/me`."""
    return f"//{glob[0].lower()}{glob[2:]}" if glob[1:2] == ":" else f"/{glob}"


def managed_folder() -> Path:
    """The folder of an organization's settings and instructions."""
    folders = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
    return Path(folders.get(system.name(), "/etc/claude-code"))


def shares_local_settings() -> bool:
    """Whether a repository's settings.local.json also holds in its subfolders and worktrees."""
    return system.name() != "win32"


def find_executable() -> str | None:
    """The `claude` on PATH, else that of the session around us, else one that an app has brought."""
    runnable = (str(path) for path in _candidates() if path.is_file() and os.access(path, os.X_OK))
    return next(map(os.path.abspath, runnable), None)


def _candidates() -> Iterator[Path]:
    name = "claude.exe" if system.name() == "win32" else "claude"
    if on_path := shutil.which(name):
        yield Path(on_path)
    # This is npm's launcher on Windows. It runs in cmd.exe, which would mangle the JSON in our arguments.
    if launcher := shutil.which("claude.cmd"):
        yield Path(launcher).parent / "node_modules/@anthropic-ai/claude-code/bin" / name
    running = Path(os.environ.get("CLAUDE_CODE_EXECPATH", ""))
    if running.stem not in ("node", "bun"):  # an older release is a script, and names its runtime here
        yield running
    home = Path.home()
    yield home / ".local/bin" / name
    bundles = [
        *(f"{editor}/extensions/anthropic.claude-code-*/resources/native-binary" for editor in _EDITORS),
        "Library/Application Support/Claude/claude-code/**",
        "AppData/Roaming/Claude/claude-code/**",
        "AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude/claude-code/**",
    ]
    yield from sorted(
        (path for bundle in bundles for path in home.glob(f"{bundle}/{name}")), key=_newest_first
    )


def _newest_first(path: Path) -> list[int]:
    version = re.search(r"claude-code[-/](\d+)\.(\d+)\.(\d+)", path.as_posix())
    return [-int(part) for part in version.groups()] if version else [0]
