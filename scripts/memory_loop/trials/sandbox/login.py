"""Carries over how the user signs in and which model answers, from settings that a sandboxed run ignores."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import NamedTuple

from memory_loop.lessons.discovery.places import config_folder, project_settings_files

_SIGN_IN = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID", "modelOverrides"),
)
_CHOICE_OF_MODEL = ("model", "effortLevel", "alwaysThinkingEnabled", "language")
_LOOSENING_VARIABLE = re.compile(r"SANDBOX|BUBBLEWRAP|^CLAUDE_(ENV_FILE|CODE_SHELL_PREFIX|CONFIG_DIR)$")


class Login(NamedTuple):
    settings: dict[str, object]
    variables: dict[str, str]


def carried_over(project: Path | None) -> Login:
    """A project may choose the model. It may not name a program to run, or a server to send the key to."""
    user = _read(config_folder() / "settings.json")
    settings = {key: user[key] for key in _SIGN_IN if key in user}
    own = map(_read, project_settings_files(project) if project else ())
    for layer in (user, *own):
        settings.update(
            {key: layer[key] for key in _CHOICE_OF_MODEL if isinstance(layer.get(key), (str, bool))}
        )
    given = user.get("env")
    variables = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in (given.items() if isinstance(given, dict) else ())
        if not _LOOSENING_VARIABLE.search(name)
    }
    return Login(settings, variables)


def _read(path: Path) -> dict[str, object]:
    """Nothing, for a file that Claude Code could not read either."""
    try:
        settings = json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}
