"""Starts or finds a newcomer's first lesson file, and says what is amiss with a tracked one."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from memory_loop.core.config import Config
from memory_loop.core.language import tr
from memory_loop.core.system.disk import portable_name
from memory_loop.rules import files
from memory_loop.rules.rule import Reading

# Never CLAUDE.md or Claude's auto-memory: those are the agent's notes, not the person's lessons.
_USUAL_PLACES = ("tasks/lessons.md", "docs/lessons.md", "lessons.md", "LESSONS.md", "HABITS.md")

_TEMPLATE = """\
# Habits

One list item is one lesson. memory-loop reads only the two sections below.

## 🟢 Practices

<!-- Say when it applies, what to do, and why:
- **When a build breaks after an upgrade, read the release notes first.** The cause is usually listed.
-->

## 🛑 Hard lines

<!-- For mistakes that cannot be taken back:
- **Never delete a bucket before listing what is in it.** (← background: what happened, and when)
-->
"""
_KOREAN_TEMPLATE = """\
# 습관

목록 항목 하나가 교훈 하나입니다. memory-loop는 아래 두 섹션만 읽습니다.

## 🟢 실천할 것

<!-- 언제, 무엇을, 왜 하는지 적습니다:
- **업그레이드 뒤에 빌드가 깨지면 릴리스 노트부터 읽는다.** 원인은 대개 거기 적혀 있다.
-->

## 🛑 넘지 않을 선

<!-- 되돌릴 수 없는 실수는 여기에 적습니다:
- **버킷은 내용을 확인하기 전에 지우지 않는다.** (← background: 언제 무슨 일이 있었는지)
-->
"""


def start_habits(config: Config) -> bool:
    """Write the template, and return whether it did. A file that is there already is left alone."""
    path = Path(config.habits_path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_KOREAN_TEMPLATE if config.speaks_korean(False) else _TEMPLATE)
    except FileExistsError:
        return False
    return True


def import_line(path: str) -> str:
    """The line that makes CLAUDE.md load a file."""
    return "@" + portable_name(path).replace(" ", "\\ ")


def likely_lesson_files(config: Config, directory: str) -> list[str]:
    """Untracked files that seem to hold lessons, by name alone: nothing is read until the person opts in."""
    paths = (os.path.join(directory, name) for name in _USUAL_PLACES)
    return [path for path in paths if os.path.isfile(path) and not is_tracked(config, path)]


def is_tracked(config: Config, path: str) -> bool:
    return os.path.realpath(path) in map(os.path.realpath, config.lesson_files)


def missing_files(config: Config) -> list[str]:
    """The tracked files that are gone, the main one aside."""
    return [path for path in config.lesson_files[1:] if not os.path.lexists(path)]


def gone(path: str) -> str:
    """The message for a tracked file that does not exist, with its remedies."""
    name = shlex.quote(path)
    return tr(
        f"{path} does not exist. If it was renamed: memory-loop tutor track NEW --renamed-from {name}. "
        f"To drop it: memory-loop tutor untrack {name}",
        f"{path} 파일이 없습니다. 이름을 바꿨다면: memory-loop tutor track NEW --renamed-from {name}. "
        f"등록을 해제하려면: memory-loop tutor untrack {name}",
    )


def troubles(config: Config, readings: Iterable[Reading]) -> list[str]:
    """What is wrong with these files, with the tutor's remedies. A file as `init` left it is in order."""
    missing = missing_files(config)
    return [
        trouble
        for reading in readings
        if reading.source not in (_TEMPLATE, _KOREAN_TEMPLATE)
        for trouble in ([gone(reading.path)] if reading.path in missing else files.troubles([reading]))
    ]
