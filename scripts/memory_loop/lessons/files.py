"""Reads the lesson files that the user has opted in, and no others."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from memory_loop.config import Config
from memory_loop.errors import Refused
from memory_loop.lessons.lesson import Lesson, Reading, parse_ref
from memory_loop.lessons.lookup import find_among
from memory_loop.storage import user_files


def portable_name(path: str) -> str:
    """The path with `~` for the home folder, which may itself be reached through a link."""
    absolute = Path(os.path.abspath(path))
    for home in (Path.home(), Path.home().resolve()):
        if absolute.is_relative_to(home):
            return f"~/{absolute.relative_to(home).as_posix()}"
    return absolute.as_posix()


def file_exists(file: str) -> bool:
    return os.path.exists(os.path.expanduser(file))


def read_sources(config: Config, paths: Sequence[str] = ()) -> list[Reading]:
    """The text of each of `paths`, or else of each configured file. Trouble is in `Reading.error`."""
    if not paths:
        # Someone who keeps all their lessons elsewhere need not have the main file.
        has_others = len(config.lesson_files) > 1 and not os.path.lexists(config.habits_path)
        paths = config.lesson_files[1:] if has_others else config.lesson_files
    # A file reached by two names keeps the refs of the first name that the config gives it.
    names = {os.path.realpath(path): path for path in reversed([*config.lesson_files, *paths])}
    return [_read(os.path.abspath(names[real])) for real in dict.fromkeys(map(os.path.realpath, paths))]


def read_lessons(
    config: Config, paths: Sequence[str] = (), choice: dict[str, Any] | None = None
) -> list[Reading]:
    """`choice` overrides how the config says that a file is read."""
    return [parse_reading(config, each, choice) for each in read_sources(config, paths)]


def parse_sources(config: Config, sources: Mapping[str, str]) -> list[Reading]:
    """Read any texts of the lesson files, by file, in the way that those files are read now."""
    return [
        parse_reading(config, Reading(file, os.path.expanduser(file), text)) for file, text in sources.items()
    ]


def lessons_by_ref(config: Config, refs: Iterable[str]) -> dict[str, Lesson]:
    """The lessons now in the files that these refs name."""
    paths = {os.path.expanduser(ref.file) for ref in map(parse_ref, refs) if ref}
    readings = read_lessons(config, sorted(paths)) if paths else []
    return {lesson.ref: lesson for lesson in all_lessons(readings)}


def find_lesson(config: Config, name: str) -> Lesson:
    """The one lesson that `name` names: a ref into any file, or a phrase from an opted-in one."""
    ref = parse_ref(name)
    return find_among(read_lessons(config, [os.path.expanduser(ref.file)] if ref else ()), name)


def all_lessons(readings: Iterable[Reading]) -> list[Lesson]:
    return [lesson for reading in readings for lesson in reading.lessons]


def troubles(readings: Iterable[Reading]) -> list[str]:
    """What the user should know about how their files were read, each with the way out."""
    messages = []
    for reading in readings:
        if reading.error:
            messages.append(reading.error)
        elif reading.doubts:
            remedy = "To read it another way" if reading.lessons else "Add one, or to read it another way"
            messages.append(
                f"{reading.path} was read as {reading.how}: {'; '.join(reading.doubts)}. "
                f"{remedy}: memory-loop tutor track FILE --section TITLE, or --style STYLE."
            )
    return messages


def _read(path: str) -> Reading:
    try:
        if not os.path.lexists(path):
            raise Refused(f"{path} does not exist. Correct the path, or start one with `memory-loop init`.")
        source, guessed = user_files.read_file(Path(path))
    except Refused as error:
        return Reading(portable_name(path), path, error=str(error))
    doubts = (f"it is not UTF-8, so {guessed} was assumed",) if guessed else ()
    return Reading(portable_name(path), path, source, doubts=doubts)


def parse_reading(config: Config, unparsed: Reading, choice: dict[str, Any] | None = None) -> Reading:
    from memory_loop.lessons.parser import parse

    if unparsed.error:
        return unparsed
    choice = choice or config.lesson_reading.get(os.path.realpath(unparsed.path), {})
    style, sections = choice.get("style", "auto"), choice.get("sections", ())
    try:
        reading = parse(unparsed.source, unparsed.file, unparsed.path, style, sections)
    except Refused as error:
        return unparsed._replace(error=str(error))
    return reading._replace(doubts=reading.doubts + unparsed.doubts, loaded=unparsed.loaded)
