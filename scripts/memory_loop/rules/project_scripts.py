"""What a project's scripts and git hooks stand for. Runs none of them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memory_loop.core.errors import Refused
from memory_loop.core.loose_json import object_in, parse_object
from memory_loop.core.text import one_line
from memory_loop.storage import user_files

GIT_HOOK = "(run by git)"

_INDENTED = r"(?P<body>[^\n]*(?:\n[ \t]+\S[^\n]*)*)"
_MAKE_TARGET = re.compile(rf"(?m)^(?P<name>\w[\w./-]*) *::?(?![:=]){_INDENTED}")
_JUST_RECIPE = re.compile(rf"(?m)^@?(?P<name>\w[\w-]*)(?: [^:\n]*)?:(?!=){_INDENTED}")
_MISE_TABLE = re.compile(
    r"""(?m)^\[tasks(?:\.["']?(?P<name>[^\]"'\n]+)["']?)?\](?P<body>[^\n]*(?:\n(?!\[)[^\n]*)*)"""
)
_MISE_KEY = re.compile(r"""(?m)^["']?(?P<name>[\w:-]+)["']? *= *(?P<body>.*)""")
_TASKFILE_TASK = re.compile(
    r"""(?m)^  ["']?(?P<name>\w[\w:-]*)["']?:(?P<body>(?: [^\n]*)?(?:\n   [^\n]*)*)$"""
)
_REMARK = re.compile(r"(?m)^\s*(?:#|desc(?:ription)?\s*[:=]).*")

_HOOK_FILES = [
    f"{place}/pre-{act}" for place in (".husky", ".githooks", ".git/hooks") for act in ("commit", "push")
]
_HOOK_COMMAND = re.compile(r"(?m)^(?:pre-\w+:|[ -]*(?:id|entry|run): .*)")

# For each runner: the files that define its scripts, and the sign that more are defined elsewhere.
_MANIFESTS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), (r"package\.json", r"(?!)")),
    "make": (r"(?i:(?:gnu)?makefile)|[^/]*\.mk", r"(?m)^(?:-?include\b|[^\s#=:]*[%$][^=\n]*:(?!=))"),
    "just": (r"(?i:\.?justfile)|[^/]*\.just", r"(?m)^(?:import|mod)\b"),
    "task": (r"(?i:taskfile)\.ya?ml", r"(?m)^includes:"),
    "mise": (r"\.?mise[^/]*\.toml|\.?mise[/-].*", r"(?m)^\[task_config|^#!"),
}

_Reader = Callable[[str], Iterator[tuple[str, str]]]


class ProjectScript(NamedTuple):
    file: str
    name: str
    body: str


def in_folder(folder: Path) -> list[ProjectScript]:
    """The scripts of the files that lie in this very folder. A file that cannot be read has none."""
    scripts = []
    # By the listing, since some systems would open one Makefile by each spelling.
    present = {*os.listdir(folder), *(hook for hook in _HOOK_FILES if os.path.isfile(folder / hook))}
    for file, read in _READERS.items():
        with suppress(Refused):
            text = user_files.read_file(folder / file)[0] if file in present else ""
            scripts += [
                ProjectScript(file, name, one_line(_REMARK.sub("", body))) for name, body in read(text)
            ]
    return scripts


def names_for(runner: str, root: Path, paths: Sequence[str]) -> set[str] | None:
    """Every word that may name a script of this runner, in any folder. None if its files cannot tell."""
    is_manifest, is_open_ended = _MANIFESTS[runner]
    texts = []
    for path in (path for path in paths if re.search(f"(?:^|/)(?:{is_manifest})$", path)):
        try:
            texts.append(user_files.read_file(root / path)[0])
        except Refused:
            return None
    if not texts or any(re.search(is_open_ended, text) for text in texts):
        return None
    if runner in ("npm", "pnpm"):
        return {name for text in texts for name, _ in _of_package(text)}
    # These also run an alias or a dependency's program, so any word of the file may be the name.
    words = {word for text in texts for word in re.findall(r"\w[\w:-]*\w", text)}
    return {*words, "tsc"}


def _of_package(text: str) -> Iterator[tuple[str, str]]:
    scripts = object_in(parse_object(text) or {}, "scripts")
    return ((name, body) for name, body in scripts.items() if isinstance(body, str))


def _matching(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    return ((match["name"], match["body"]) for match in pattern.finditer(text))


def _of_mise(text: str) -> Iterator[tuple[str, str]]:
    for name, body in _matching(_MISE_TABLE, text):
        yield from [(name, body)] if name else _matching(_MISE_KEY, body)


def _of_taskfile(text: str) -> Iterator[tuple[str, str]]:
    return _matching(_TASKFILE_TASK, f"\n{text}".partition("\ntasks:")[2])


def _of_hook(text: str) -> Iterator[tuple[str, str]]:
    yield from [(GIT_HOOK, text)] if text else []


def _of_hook_manager(text: str) -> Iterator[tuple[str, str]]:
    return _of_hook("\n".join(_HOOK_COMMAND.findall(text)))


_READERS: dict[str, _Reader] = {
    **dict.fromkeys(_HOOK_FILES, _of_hook),
    **dict.fromkeys(("lefthook.yml", ".pre-commit-config.yaml"), _of_hook_manager),
    "package.json": _of_package,
    **dict.fromkeys(("Makefile", "makefile", "GNUmakefile"), partial(_matching, _MAKE_TARGET)),
    **dict.fromkeys(("justfile", "Justfile", ".justfile"), partial(_matching, _JUST_RECIPE)),
    **dict.fromkeys(("mise.toml", ".mise.toml"), _of_mise),
    **dict.fromkeys(("Taskfile.yml", "Taskfile.yaml"), _of_taskfile),
}
