"""Where Claude Code keeps its files, and those of its settings that decide what it loads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.installation import managed_folder, shares_local_settings, spelled
from memory_loop.core.loose_json import read_object
from memory_loop.core.repository import project_of

MODE_PLUGIN, MODE_OPTION = "agents-md@builtin", "instructionFiles"
OFF_SWITCH = "CLAUDE_CODE_DISABLE_CLAUDE_MDS"
_SLUG_CHARS = 200


class InstructionMode(str, Enum):
    """The values of Claude Code's `instructionFiles` option."""

    EITHER = "claude-md-or-agents-md"
    BOTH = "claude-md-and-agents-md"
    CLAUDE_ONLY = "claude-md"
    MANAGED_ONLY = "managed-only"


class Settings(NamedTuple):
    excludes: tuple[str, ...] = ()
    memory: Path | None = None
    """The folder of auto-memory, unless that is switched off."""
    memory_is_managed: bool = False
    mode: InstructionMode = InstructionMode.EITHER
    outside_imports: bool = False
    """Whether the person has let this project import files from outside the session's folder."""
    switched_off: bool = False


def config_folder() -> Path:
    """The user's folder of Claude Code: CLAUDE_CONFIG_DIR, or else ~/.claude."""
    return Path(os.path.abspath(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"))


def user_instructions() -> Path:
    """The CLAUDE.md that loads in all the user's projects. It need not exist."""
    return config_folder() / "CLAUDE.md"


def history_folder(folder: Path) -> Path:
    """Where Claude Code keeps the sessions that were started in `folder`."""
    units = memoryview(spelled(folder).encode("utf-16-le", "surrogatepass")).cast("H")
    slug = re.sub("[^a-zA-Z0-9]", "-", "".join(map(chr, units)))
    if len(slug) > _SLUG_CHARS:
        slug = f"{slug[:_SLUG_CHARS]}-{_short_hash(units)}"
    return config_folder() / "projects" / slug


def project_settings_files(folder: Path) -> list[Path]:
    """The project's settings files for a session that starts in `folder`, weakest first."""
    owners = [folder, project_of(folder)] if shares_local_settings() else [folder]
    return [folder / ".claude/settings.json", *(owner / ".claude/settings.local.json" for owner in owners)]


def tool_hooks(folder: Path) -> list[tuple[str, str]]:
    """The commands that the person's settings run around tool calls, each after its event and matcher."""
    layers = map(read_object, [config_folder() / "settings.json", *project_settings_files(folder)])
    hooks = (
        (f"{event}({_at(group, 'matcher') or '*'})", str(_at(hook, "command") or ""))
        for layer in layers
        for event in ("PreToolUse", "PostToolUse", "Stop")
        for group in _listed(_at(layer, "hooks", event))
        for hook in _listed(_at(group, "hooks"))
    )
    return [(occasion, command) for occasion, command in dict.fromkeys(hooks) if command]


def read_settings(folder: Path) -> Settings:
    """The settings of a session started in `folder`. Like Claude Code, this passes over a broken file."""
    user = [read_object(config_folder() / "settings.json")]
    policies = [managed_folder() / "managed-settings.json"]
    policies += sorted(managed_folder().glob("managed-settings.d/*.json"))
    managed = [read_object(path) for path in policies]
    layers = [*user, *map(read_object, project_settings_files(folder)), *managed]
    excludes = [glob for layer in layers for glob in _listed(_at(layer, "claudeMdExcludes"))]
    plugins = (MODE_PLUGIN, f"cc-plugin-{MODE_PLUGIN}")
    configs = [_at(layer, "pluginConfigs", name) for layer in (*user, *managed) for name in plugins]
    mode = _strongest(configs, "options", MODE_OPTION)
    account = read_object(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json"))
    approval = _at(account, "projects", spelled(project_of(folder)), "hasClaudeMdExternalIncludesApproved")
    return Settings(
        excludes=tuple(glob for glob in excludes if isinstance(glob, str)),
        memory=_memory_folder(folder, layers),
        memory_is_managed=_strongest(managed, "autoMemoryDirectory") is not None,
        mode=next((option for option in InstructionMode if option.value == mode), InstructionMode.EITHER),
        outside_imports=approval is True,
        switched_off=bool(_switch(layers, OFF_SWITCH)),
    )


def _memory_folder(folder: Path, layers: Sequence[object]) -> Path | None:
    is_off = _switch(layers, "CLAUDE_CODE_DISABLE_AUTO_MEMORY")
    if is_off or (is_off is None and _strongest(layers, "autoMemoryEnabled") is False):
        return None
    named = _strongest(layers, "autoMemoryDirectory")
    if isinstance(named, str) and named.isprintable() and os.path.isabs(os.path.expanduser(named)):
        return Path(os.path.abspath(os.path.expanduser(named)))
    return history_folder(project_of(folder)) / "memory"


def _switch(layers: Sequence[object], variable: str) -> bool | None:
    """Whether a variable is on, in the environment or a settings file. None if it is neither on nor off."""
    value = str(_strongest([{"env": dict(os.environ)}, *layers], "env", variable)).strip().lower()
    return (
        True
        if value in ("1", "true", "yes", "on")
        else False
        if value in ("0", "false", "no", "off")
        else None
    )


def _strongest(layers: Sequence[object], *keys: str) -> object:
    return next((value for layer in reversed(layers) if (value := _at(layer, *keys)) is not None), None)


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _listed(value: object) -> Sequence[object]:
    return value if isinstance(value, list) else ()


def _short_hash(units: Iterable[int]) -> str:
    """Java's hash of a string, without its sign, in base 36."""
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"
