"""Confines Claude Code to a copy: no write outside it, no network, and no secret to read."""

from __future__ import annotations

import functools
import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.settings import config_folder, project_settings_files
from memory_loop.core import system
from memory_loop.core.errors import AgentError, Refused
from memory_loop.core.language import Words, tr
from memory_loop.core.loose_json import read_object
from memory_loop.core.repository import checkout_root
from memory_loop.core.text import clip, one_line
from memory_loop.isolation import process, scratch, secrets, workspace
from memory_loop.isolation.confinement import confined_argv
from memory_loop.isolation.workspace import relocation

_PROBE_SECONDS = 30
_NOT_STARTED = re.compile(r"(Exit code \d+\s+)?(Sandbox is required but|bwrap: |sandbox-exec: )")
_SETTINGS_FILES = (".claude/settings.json", ".claude/settings.local.json")
# While a command runs, the sandbox puts an empty file at each of these, which `git add -A` cannot take.
_PLACEHOLDERS = (
    *(".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc", ".gitconfig", ".gitmodules"),
    *(".ripgreprc", ".mcp.json", ".idea", ".vscode", ".claude/*"),
)

_SIGN_IN = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID", "modelOverrides"),
)
_CHOICE_OF_MODEL = ("model", "effortLevel", "alwaysThinkingEnabled", "language")
_LOOSENING_VARIABLE = re.compile(r"SANDBOX|BUBBLEWRAP|^CLAUDE_(ENV_FILE|CODE_SHELL_PREFIX|CONFIG_DIR)$")


class Confinement(NamedTuple):
    flags: list[str]
    settings: dict[str, object]
    variables: dict[str, str]
    """For the environment of `claude`. They can hold the user's key, so they stay out of its arguments."""


def require_sandbox() -> None:
    """Refuse, unless this machine can run Claude Code's sandbox."""
    system.refuse_on_windows("the sandbox (`mode: sandbox`)", "샌드박스(`mode: sandbox`)")
    if lack := _lack(os.environ.get("PATH", "")):
        raise Refused(
            tr(
                f"`mode: sandbox` cannot start without a sandbox: {lack}. On Linux, install bubblewrap and "
                "socat, and allow user namespaces. Or use `mode: dry`.",
                f"샌드박스가 없어 `mode: sandbox`를 시작할 수 없습니다: {lack}. Linux에서는 "
                "bubblewrap과 socat을 설치하고 사용자 네임스페이스를 허용하세요. "
                "또는 `mode: dry`를 사용하세요.",
            )
        )


def confine(
    folder: Path,
    project: Path | None,
    writable: Sequence[Path] = (),
    *,
    private: Sequence[Path] = (),
    localhost: bool = False,
) -> Confinement:
    """Prepare the copy in `folder`, and say how to start Claude Code there.

    `project` is the real one. Neither it nor the `private` paths can be read from the copy.
    """
    folder = folder.resolve()
    top, temporary = scratch.top_of_copy(folder), scratch.temporary_beside(folder)
    _prepare(folder, top)
    login = carried_over(project)
    variables = {
        **login.variables,
        **workspace.NEUTRAL_GIT,
        # Commands may write in the temporary folder, so a shared one would carry notes between runs.
        **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(temporary)),
    }
    # The copy's top stands for the checkout's, when the project is a subfolder of that.
    real_top = project and (project if top == folder else checkout_root(project))
    for_commands = _for_commands(real_top, top, {**os.environ, **variables})
    environment = {**os.environ, **variables, **for_commands}
    variables["CLAUDE_ENV_FILE"] = str(_as_script(for_commands, temporary / "variables.sh"))
    closed = [*private, *filter(None, [project])]
    view = secrets.view(top, closed, [*writable, temporary], environment)
    settings: dict[str, object] = {
        **login.settings,
        "disableAllHooks": True,
        "autoMemoryEnabled": False,
        "permissions": {
            "allow": ["Bash", *(_rule(tool, path) for path in (top, *writable) for tool in ("Read", "Edit"))]
        },
        "sandbox": {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "autoAllowBashIfSandboxed": True,
            "network": {"allowedDomains": [], "strictAllowlist": True, "allowLocalBinding": localhost},
            "filesystem": {"denyRead": list(map(str, view.closed)), "allowRead": list(map(str, view.opened))},
            "credentials": {
                "envVars": [{"name": name, "mode": "deny"} for name in secrets.withheld(environment)]
            },
        },
    }
    # Lists in settings merge, so the only way to overrule the user's allowances is not to load them.
    flags = ["--setting-sources", "project,local"]
    flags += [word for path in writable for word in ("--add-dir", str(path))]
    return Confinement(flags, settings, variables)


def failure_in(tool_result: str) -> AgentError | None:
    """The error, if a shell call's result shows that the sandbox did not start.

    Claude Code itself goes on after such a failure.
    """
    if not _NOT_STARTED.match(tool_result):
        return None
    said = clip(one_line(tool_result), 200)
    words = Words(
        f"the sandbox did not start, so no command could run. Mend this, or use `mode: dry`: {said}",
        f"샌드박스가 시작되지 않아 명령을 실행하지 못했습니다. 원인을 고치거나 `mode: dry`를 쓰세요: {said}",
    )
    return AgentError("sandbox", words)


def is_placeholder(path: Path) -> bool:
    """Whether the path is one of the empty files that the sandbox leaves behind when it is killed."""
    return any(map(path.match, _PLACEHOLDERS)) and path.is_file() and not path.stat().st_size


def _for_commands(real_top: Path | None, top: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The search paths that lead into the copy.

    `claude` itself must not get these: it starts programs outside the sandbox, and the agent can write there.
    """
    moved = relocation.moved_variables(real_top, top, environment) if real_top else {}
    return {**moved, "PATH": secrets.real_path({**environment, **moved})}


def _as_script(variables: Mapping[str, str], path: Path) -> Path:
    path.write_bytes(
        os.fsencode("".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()))
    )
    return path


def _prepare(folder: Path, top: Path) -> None:
    """Remove the project's own settings, which could loosen the sandbox, and keep `git status` clean."""
    settings_files = [
        owner / name for owner in {folder, top} for name in _SETTINGS_FILES if (owner / name).is_file()
    ]
    for path in settings_files:
        path.unlink(missing_ok=True)
    if (top / ".git").is_dir():
        if settings_files:
            workspace.start_history(top)
        (top / ".git/info").mkdir(exist_ok=True)
        (top / ".git/info/exclude").write_text("".join(f"**/{name}\n" for name in _PLACEHOLDERS), "utf-8")


def _rule(tool: str, folder: Path) -> str:
    literal = re.sub(r"([][*?\\])", r"\\\1", str(folder))
    return f"{tool}(/{literal}/**)"


@functools.cache
def _lack(path: str) -> str:
    """What the sandbox lacks with this PATH, or how it fails. Empty if it works."""
    tool = system.sandbox_tool()
    if not tool:
        return tr("there is none for this system", "이 운영체제용 샌드박스는 없습니다")
    needed = [tool, "socat"] if tool == "bwrap" else [tool]
    if missing := ", ".join(name for name in needed if not shutil.which(name, path=path)):
        return tr(f"{missing} is not on PATH", f"PATH에 {missing} 명령이 없습니다")
    with scratch.scratch_folder() as parent:
        folder = parent / "probe"
        folder.mkdir()
        done = process.run(confined_argv(["/bin/sh", "-c", ":"], folder), folder, _PROBE_SECONDS)
    return f"{tool} {done.problem or done.complaint()}" if done.problem or done.code else ""


class Login(NamedTuple):
    settings: dict[str, object]
    variables: dict[str, str]


def carried_over(project: Path | None) -> Login:
    """The login, variables and choice of model that a sandboxed run keeps from the real settings.

    A project may choose the model. It may not name a program to run, or a server to send the key to.
    """
    user = read_object(config_folder() / "settings.json")
    settings = {key: user[key] for key in _SIGN_IN if key in user}
    project_layers = map(read_object, project_settings_files(project) if project else ())
    for layer in (user, *project_layers):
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
