"""Reads files of rules from disk: those that are named, or else those that the user has opted in."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from memory_loop.claude_code.loading import Loaded
from memory_loop.core.config import Config
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.system.disk import portable_name
from memory_loop.rules.rule import Reading, Rule
from memory_loop.storage import user_files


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
    """Read and parse `paths`, or else the tracked files. `choice` overrides their style and sections."""
    return [parse_reading(config, unparsed, choice) for unparsed in read_sources(config, paths)]


def parse_sources(config: Config, sources: Mapping[str, str]) -> list[Reading]:
    """Parse any texts of a project's files, given by file, in the way that those files are read now."""
    unparsed = (Reading(file, os.path.expanduser(file), text) for file, text in sources.items())
    return [_parse(config, reading, None, is_in_use=True) for reading in unparsed]


def all_rules(readings: Iterable[Reading]) -> list[Rule]:
    return [rule for reading in readings for rule in reading.rules]


def troubles(readings: Iterable[Reading]) -> list[str]:
    """What the user should know about how their files were read, each with the way out."""
    messages = []
    for reading in readings:
        if reading.error:
            messages.append(reading.error)
        elif reading.doubts:
            messages.append(_doubted(reading))
    return messages


def parse_reading(config: Config, unparsed: Reading, choice: dict[str, Any] | None = None) -> Reading:
    """The rules and context of a file that was read, with the person's marks applied."""
    return _parse(config, unparsed, choice, is_in_use=unparsed.loaded is not Loaded.NEVER)


def _parse(config: Config, unparsed: Reading, choice: dict[str, Any] | None, *, is_in_use: bool) -> Reading:
    """Parse a file and apply its marks. One in use but not tracked is presumed to hold instructions."""
    from memory_loop.rules import marks
    from memory_loop.rules.parse import parser

    if unparsed.error:
        return unparsed
    real = os.path.realpath(unparsed.path)
    choice = choice or config.lesson_reading.get(real, {})
    style, sections = choice.get("style", "auto"), choice.get("sections", ())
    is_tracked = real in map(os.path.realpath, config.lesson_files)
    presumed = is_tracked if is_tracked or is_in_use else None
    try:
        if is_in_use and not is_tracked and not parser.is_markdown(unparsed.path):
            reading = parser.as_context(unparsed.source, unparsed.file, unparsed.path)
        else:
            reading = parser.parse(
                unparsed.source, unparsed.file, unparsed.path, style, sections, presume_lessons=presumed
            )
    except Refused as error:
        return unparsed._replace(error=str(error))
    reading = marks.applied(reading, marks.marks_of(config, real))
    return reading._replace(doubts=reading.doubts + unparsed.doubts, loaded=unparsed.loaded)


def _doubted(reading: Reading) -> str:
    doubts = "; ".join(reading.doubts)
    said = tr(
        f"{reading.path} was read as {reading.how}: {doubts}.",
        f"{reading.path} 파일을 읽은 결과({reading.how}): {doubts}.",
    )
    if not reading.is_lesson_file:
        return said
    remedy = tr("To read it another way", "다르게 읽으려면")
    if not reading.rules:
        remedy = tr("Add one, or to read it another way", "교훈을 추가하세요. 다르게 읽으려면")
    return (
        f"{said} {remedy}: memory-loop tutor track FILE --section TITLE{tr(', or', ' 또는')} --style STYLE."
    )


def _read(path: str) -> Reading:
    try:
        if not os.path.lexists(path):
            raise Refused(
                tr(
                    f"{path} does not exist. Correct the path, or start one with `memory-loop init`.",
                    f"{path} 파일이 없습니다. 경로를 바로잡거나 `memory-loop init`으로 새로 만드세요.",
                )
            )
        source, guessed = user_files.read_file(Path(path))
    except Refused as error:
        return Reading(portable_name(path), path, error=str(error))
    doubt = tr(
        f"it is not UTF-8, so {guessed} was assumed", f"UTF-8이 아니어서 {guessed} 인코딩으로 읽었습니다"
    )
    return Reading(portable_name(path), path, source, doubts=(doubt,) if guessed else ())
