"""Opts lesson files in and out, in the user's config."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from memory_loop.core.config import Config, is_within, resolve_path, user_config_path
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.system.disk import portable_name
from memory_loop.rules import files
from memory_loop.storage import user_config

_MARKDOWN = (".md", ".markdown", ".mdc")
_KEYED_BY_FILE = ("lessonReading", "ruleMarks")


def readable_files(
    config: Config,
    names: Sequence[str],
    directory: str,
    choice: dict[str, Any] | None,
    warn: Callable[[str], None],
) -> list[str]:
    """The files that these names stand for. Each name must give at least one that can be read."""
    paths = []
    for name in names:
        matches = _expanded(name, directory)
        if not matches:
            raise Refused(
                tr(
                    f"{name} matches no Markdown file. Check the path.",
                    f"{name}에 해당하는 Markdown 파일이 없습니다. 경로를 확인하세요.",
                )
            )
        readings = files.read_lessons(config, matches, choice)
        if all(reading.error for reading in readings):
            raise Refused(readings[0].error)
        for reading in readings:
            if reading.error:
                warn(reading.error)
            else:
                paths.append(reading.path)
    return list(dict.fromkeys(paths))


def track(paths: Sequence[str], choice: dict[str, object] | None) -> None:
    with user_config.editing() as document:
        tracked = _tracked_in(document)
        known = set(map(_real, tracked))
        tracked += [portable_name(path) for path in paths if _real(path) not in known]
        if choice:
            document.setdefault("lessonReading", {}).update(dict.fromkeys(map(portable_name, paths), choice))


def untrack(config: Config, names: Sequence[str], directory: str) -> list[str]:
    """Stop tracking all of the names, or none. Return the files dropped, which need not exist any more."""
    dropped: dict[str, None] = {}
    with user_config.editing() as document:
        tracked = _tracked_in(document)
        for name in names:
            pattern = resolve_path(name, directory)
            matched = [entry for entry in tracked if _stands_for(pattern, entry)]
            if not matched:
                raise _cannot_untrack(config, pattern)
            dropped.update(dict.fromkeys(matched))
        tracked[:] = [entry for entry in tracked if entry not in dropped]
    return list(map(_absolute, dropped))


def moves(old: str, new: str, known: Iterable[str]) -> dict[str, str]:
    """Where each of the `known` files that were in the folder `old` now is, in the folder `new`."""
    folder = os.path.realpath(old)
    inside = (path for path in known if is_within(os.path.dirname(path), folder))
    new_paths = {path: os.path.join(new, os.path.relpath(_in_real_folder(path), folder)) for path in inside}
    return {path: moved for path, moved in new_paths.items() if os.path.isfile(moved)}


def rename(old: str, new: str) -> None:
    """Drop `old`, and give `new` all that the config says of it."""
    with user_config.editing() as document:
        tracked = _tracked_in(document)
        tracked[:] = [entry for entry in tracked if _real(entry) != _real(old)]
        for settings in (document[key] for key in _KEYED_BY_FILE if key in document):
            for name in [name for name in settings if _real(name) == _real(old)]:
                settings[portable_name(new)] = settings.pop(name)


def _expanded(name: str, directory: str) -> list[str]:
    """The files that a path, folder or glob stands for. A path that exists is never taken for a glob."""
    path = resolve_path(name, directory)
    if os.path.isdir(path):
        return list(_markdown_in(path))
    if os.path.lexists(path) or not set(name) & set("*?["):
        return [path]
    matches = sorted(glob.glob(resolve_path(name, glob.escape(directory)), recursive=True))
    return [
        match for match in matches if match.lower().endswith((*_MARKDOWN, ".txt")) and os.path.isfile(match)
    ]


def _markdown_in(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        visible = sorted(name for name in names if not name.startswith("."))
        yield from (os.path.join(parent, name) for name in visible if name.lower().endswith(_MARKDOWN))


def _stands_for(pattern: str, entry: str) -> bool:
    path = _absolute(entry)
    return is_within(path, os.path.realpath(pattern)) or _fits(path.split(os.sep), pattern.split(os.sep))


def _fits(parts: list[str], patterns: list[str]) -> bool:
    if not patterns:
        return True
    if patterns[0] == "**":
        return any(_fits(parts[start:], patterns[1:]) for start in range(len(parts)))
    return bool(parts) and fnmatchcase(parts[0], patterns[0]) and _fits(parts[1:], patterns[1:])


def _cannot_untrack(config: Config, path: str) -> Refused:
    if _real(path) == _real(config.habits_path):
        return Refused(
            tr(
                f"{path} is the main lesson file. Set habitsPath in memory-loop.json to use another.",
                f"{path}: 기본 교훈 파일입니다. 바꾸려면 memory-loop.json에서 habitsPath를 지정하세요.",
            )
        )
    if _real(path) in map(_real, config.lesson_files):
        return Refused(
            tr(
                f"{path} is tracked by this repository. Remove it from .groundwork/memory-loop.json.",
                f"{path}: 이 저장소에서 등록한 파일입니다. .groundwork/memory-loop.json에서 지우세요.",
            )
        )
    return Refused(
        tr(
            f"{path} is not tracked. `memory-loop tutor sync-check` lists the files that are.",
            f"{path}: 등록된 파일이 아닙니다. 등록된 파일은 `memory-loop tutor sync-check`에 나옵니다.",
        )
    )


def _tracked_in(document: dict[str, Any]) -> list[str]:
    tracked = document.setdefault("extraLessonFiles", [])
    if not (isinstance(tracked, list) and all(isinstance(name, str) for name in tracked)):
        raise ValueError(
            tr("extraLessonFiles is not a list of paths", "extraLessonFiles가 경로 목록이 아닙니다")
        )
    for key in _KEYED_BY_FILE:
        if not isinstance(document.get(key, {}), dict):
            raise ValueError(tr(f"{key} is not an object", f"{key} 값이 객체가 아닙니다"))
    return tracked


def _in_real_folder(path: str) -> str:
    """The path with its folder's links followed. The file keeps its own name, even if it is a link."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _absolute(entry: str) -> str:
    return resolve_path(entry, os.path.dirname(user_config_path()))


def _real(entry: str) -> str:
    return os.path.realpath(_absolute(entry))
