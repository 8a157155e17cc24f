"""Decides which folders and variables a sandboxed command may not see.

Secrets can be anywhere in a home folder and under any variable's name. So both are closed by default, and
only what a toolchain needs is opened again.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_loop.core.config import state_home
from memory_loop.core.repository import project_of, worktrees
from memory_loop.core.system.disk import home_folders

_SYSTEM_SECRETS = (
    "/etc/shadow",
    "/etc/ssh",
    "/etc/ssl/private",
    "/run/secrets",
    "/run/user",
    "/run/credentials",
)
_TOOLCHAINS = (
    *(".pyenv", ".local/share/uv/python", ".local/share/uv/tools", ".local/pipx", ".local/share/pipx"),
    *(".nvm", ".volta", ".fnm", ".local/share/fnm", ".bun/bin", ".cache/node/corepack", ".local/share/pnpm"),
    *(".asdf", ".local/share/mise/installs", ".rbenv", ".sdkman/candidates", ".m2/repository"),
    *(".rustup", ".cargo/registry", "go/pkg/mod", ".tool-versions"),
)
_NAMES_A_SECRET = re.compile(
    r"KEY|TOKEN|SECRET|PASS|CRED|AUTH|COOKIE|PRIVATE|NETRC|GNUPG|KUBECONFIG|USERCONFIG|(^|_)(PIN|PWD?)$"
    r"|^(AWS|AZURE|CLAUDE|CLOUDSDK|DOCKER|GH|XDG)_CONFIG",
    re.IGNORECASE,
)
_HARMLESS_NAME = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\w+|TMPDIR|MEMORY_LOOP_\w+|\w+_VERSION"
    r"|GIT_(CONFIG_GLOBAL|(AUTHOR|COMMITTER)_\w+)"
)
_HARMLESS_VALUE = re.compile(r"\d?|true|false|yes|no|on|off|test|development|production", re.IGNORECASE)


class View(NamedTuple):
    """What a command can read: everything but `closed`, in which `opened` is readable again."""

    closed: list[Path]
    opened: list[Path]


def view(
    folder: Path,
    private: Sequence[Path],
    needed: Sequence[Path],
    environment: Mapping[str, str],
    programs: Sequence[Path] = (),
) -> View:
    """The view from the copy in `folder`. `private` paths are closed too, and `needed` ones stay open.

    `programs` are folders to be treated like those on PATH.
    """
    homes = home_folders()
    named = [Path(value) for name, value in environment.items() if _names_a_secret_file(name, value)]
    system = [*map(Path, _SYSTEM_SECRETS), Path("/tmp"), Path(tempfile.gettempdir()), Path(state_home())]
    checkouts = [tree for main in set(map(project_of, private)) for tree in (main, *worktrees(main))]
    closed = _real([*homes, *system, *named, *private, *checkouts])
    closed = [path for path in closed if path.parent != path]
    tools = [
        *(home / name for home in homes for name in _TOOLCHAINS),
        *_toolchains(folder, [*_on_path(environment), *programs]),
    ]
    safe = [tool for tool in _real(tools) if not any(path.is_relative_to(tool) for path in closed)]
    opened = [path for path in _real([*safe, folder, *needed]) if any(map(path.is_relative_to, closed))]
    return View(_outermost(closed), _outermost(opened))


def real_path(environment: Mapping[str, str]) -> str:
    """PATH with its links followed, since a link in a closed folder cannot be seen."""
    entries = environment.get("PATH", os.defpath).split(os.pathsep)
    return os.pathsep.join(os.path.realpath(entry) if os.path.isabs(entry) else entry for entry in entries)


def withheld(environment: Mapping[str, str]) -> list[str]:
    """The variables that might hold a secret: all but well-known ones, switches and paths."""

    def is_harmless(name: str, value: str) -> bool:
        if _HARMLESS_NAME.fullmatch(name):
            return True
        is_path = os.path.isabs(value) and os.path.exists(value.split(os.pathsep)[0])
        return not _NAMES_A_SECRET.search(name) and (is_path or bool(_HARMLESS_VALUE.fullmatch(value)))

    return sorted(name for name, value in environment.items() if not is_harmless(name, value))


def _names_a_secret_file(name: str, value: str) -> bool:
    return (
        name != "PWD"
        and bool(_NAMES_A_SECRET.search(name))
        and value.startswith("/")
        and value[:5] != "/dev/"
    )


def _on_path(environment: Mapping[str, str]) -> list[Path]:
    return [Path(entry) for entry in real_path(environment).split(os.pathsep) if os.path.isabs(entry)]


def _toolchains(copy: Path, programs: Sequence[Path]) -> Iterator[Path]:
    """The folders of programs and the Pythons behind virtual environments, with the libraries beside them."""
    configs = [*copy.glob("*/pyvenv.cfg"), *copy.glob("*/*/pyvenv.cfg")]
    configs += [program_folder.parent / "pyvenv.cfg" for program_folder in programs]
    for folder in (*programs, *filter(None, map(_base_python, configs))):
        yield folder
        if folder.name == "bin":
            yield from (folder.parent / name for name in ("lib", "lib64", "libexec", "include", "pyvenv.cfg"))
    if claude := shutil.which("claude"):
        yield Path(claude)  # it runs its own helpers inside the sandbox


def _base_python(config: Path) -> Path | None:
    """The folder of the Python that a pyvenv.cfg names, or None.

    A project writes this file, so it may open only a folder that really holds a Python.
    """
    with suppress(OSError):
        text = os.fsdecode(config.read_bytes()) if config.is_file() else ""
        home = re.search(r"^home *= *(/.*/bin)\s*$", text, re.MULTILINE)
        if home and any(Path(home[1]).glob("python*")):
            return Path(home[1])
    return None


def _real(paths: Iterable[Path]) -> list[Path]:
    return sorted({Path(os.path.realpath(path)) for path in paths if os.path.exists(path)})


def _outermost(paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if not any(parent in paths for parent in path.parents)]
