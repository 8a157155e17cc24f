"""Where things are kept, and which setting wins. On the hook's path, so it imports little."""

from __future__ import annotations

import json
import os

from memory_loop.core import system
from memory_loop.core.language import Words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

LESSON_STYLES = ("auto", "headings", "items", "paragraphs")
_MAX_FILE_BYTES = 1_000_000


def _is_path(value: object) -> bool:
    return (
        isinstance(value, str)
        and value.strip() != ""
        and not any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value)
    )


def _is_reading(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.get("style", "auto") in LESSON_STYLES
        and is_texts(value.get("sections", []))
    )


def _is_mark(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.get("kind") in ("rule", "context")
        and isinstance(value.get("text"), str)
        and all(is_texts(value.get(key, [])) for key in ("under", "unlike"))
    )


def is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def is_rule_marks(value: Any) -> bool:
    return isinstance(value, dict) and all(
        _is_path(path) and isinstance(marks, list) and all(map(_is_mark, marks))
        for path, marks in value.items()
    )


_TRUE_OR_FALSE = Words("true or false", "true 또는 false")
# key: (default, what a value must be, the test for that)
_KEYS: dict[str, tuple[object, Words, Callable[[Any], bool]]] = {
    "tutorEnabled": (True, _TRUE_OR_FALSE, lambda v: isinstance(v, bool)),
    "tutorSessionCap": (
        3,
        Words("a whole number from 1", "1 이상의 정수"),
        lambda v: type(v) is int and v >= 1,
    ),
    "replayEnabled": (True, _TRUE_OR_FALSE, lambda v: isinstance(v, bool)),
    "habitsPath": ("~/.claude/groundwork/HABITS.md", Words("a path", "경로"), _is_path),
    "extraLessonFiles": (
        [],
        Words("a list of paths", "경로 목록"),
        lambda v: isinstance(v, list) and all(map(_is_path, v)),
    ),
    "lessonReading": (
        {},
        Words('a map from a path to {"style", "sections"}', '경로마다 {"style", "sections"}를 적은 객체'),
        lambda v: isinstance(v, dict) and all(map(_is_path, v)) and all(map(_is_reading, v.values())),
    ),
    "ruleMarks": (
        {},
        Words(
            'a map from a path to a list of {"kind", "text"}', '경로마다 {"kind", "text"} 목록을 적은 객체'
        ),
        is_rule_marks,
    ),
    "dayStartHour": (
        4,
        Words("a whole number from 0 to 23", "0부터 23까지의 정수"),
        lambda v: type(v) is int and 0 <= v <= 23,
    ),
    "language": (
        "auto",
        Words('"auto", "en" or "ko"', '"auto", "en", "ko" 중 하나'),
        lambda v: v in ("auto", "en", "ko"),
    ),
}


class Config:
    """The settings in force for one working directory. Paths are absolute."""

    def __init__(self, values: dict[str, Any], personal: dict[str, Any], problems: list[Words]) -> None:
        self.tutor_enabled: bool = values["tutorEnabled"]
        self.session_cap: int = values["tutorSessionCap"]
        self.replay_enabled: bool = values["replayEnabled"]
        self.habits_path: str = values["habitsPath"]
        self.lesson_files: list[str] = [self.habits_path, *values["extraLessonFiles"]]
        self.personal_lesson_files: list[str] = [personal["habitsPath"], *personal["extraLessonFiles"]]
        """The lesson files that would be read if the repository had no config."""
        self.lesson_reading: dict[str, dict[str, Any]] = values["lessonReading"]
        shared_marks, personal_marks = values["ruleMarks"], personal["ruleMarks"]
        self.rule_marks: dict[str, list[dict[str, Any]]] = {
            path: [
                *([] if shared_marks is personal_marks else shared_marks.get(path, [])),
                *personal_marks.get(path, []),
            ]
            for path in {*shared_marks, *personal_marks}
        }
        """By real path: the repository's marks, then the person's, which win."""
        self.day_start_hour: int = values["dayStartHour"]
        self.language: str = values["language"]
        self._problems = problems

    @property
    def problems(self) -> list[str]:
        """What is wrong with the config files. It is worded only when asked, as the language is a setting."""
        return [str(problem) for problem in self._problems]

    def speaks_korean(self, text_is_korean: bool) -> bool:
        if self.language != "auto":
            return self.language == "ko"
        return text_is_korean or system.locale_is_korean()


def state_home() -> str:
    folder = os.environ.get("MEMORY_LOOP_HOME") or "~/.claude/groundwork/memory-loop"
    return os.path.abspath(os.path.expanduser(folder))


def user_config_path() -> str:
    return os.path.expanduser("~/.claude/groundwork/memory-loop.json")


def load_config(directory: str) -> Config:
    """Defaults, then the user's file, then the nearest file in the repository around `directory`."""
    user_file = user_config_path()
    values = {key: _anchored(key, default, "") for key, (default, _, _) in _KEYS.items()}
    problems: list[Words] = []
    values.update(_settings(user_file, os.path.dirname(user_file), None, problems))
    personal = dict(values)
    folders = list(_up_to_repository_root(directory))
    for folder in folders:
        path = os.path.join(folder, ".groundwork", "memory-loop.json")
        if os.path.exists(path):
            values.update(_settings(path, folder, os.path.realpath(folders[-1]), problems))
            break
    return Config(values, personal, problems)


def read_config_file(path: str) -> dict[str, Any]:
    """The JSON object in a file, or {} if there is no file. Otherwise raises ValueError, saying why."""
    if not os.path.exists(path):
        return {}
    if not os.path.isfile(path) or os.path.getsize(path) > _MAX_FILE_BYTES:
        raise ValueError(Words("it is not a file of at most 1 MB", "1MB 이하의 파일이 아닙니다"))
    try:
        with open(path, "rb") as file:
            document = json.loads(file.read())
    except (OSError, RecursionError) as error:
        raise ValueError(str(error)) from None
    if not isinstance(document, dict):
        raise ValueError(Words("it does not hold a JSON object", "JSON 객체가 아닙니다"))
    return document


def resolve_path(path: str, base: str) -> str:
    return os.path.abspath(os.path.join(base, os.path.expanduser(path)))


def is_within(path: str, folder: str) -> bool:
    """Whether `path`, with its links followed, lies in `folder`, which must be a real path."""
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(folder, ""))


def _up_to_repository_root(directory: str) -> Iterator[str]:
    """The directory and its parents up to the repository's root. Outside one, only the directory."""
    folders = [os.path.abspath(directory)]
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        parent = os.path.dirname(folders[-1])
        if parent == folders[-1]:
            return iter(folders[:1])
        folders.append(parent)
    return iter(folders)


def _settings(path: str, base: str, fence: str | None, problems: list[Words]) -> Iterator[tuple[str, Any]]:
    """A file's valid settings. With a `fence`, the file is untrusted and its paths must stay inside."""
    try:
        document = read_config_file(path)
    except ValueError as error:
        reason = error.args[0] if isinstance(error.args[0], Words) else Words(str(error))
        problems.append(
            Words(
                f"{path} is ignored: {reason.english}. Correct or remove it.",
                f"{path} 파일을 무시합니다: {reason.korean}. 바로잡거나 지우세요.",
            )
        )
        return
    for key, (_, expected, is_valid) in _KEYS.items():
        if key not in document:
            continue
        if not is_valid(document[key]):
            problems.append(
                Words(
                    f"{path}: {key} is ignored. Make it {expected.english}.",
                    f"{path}: {key} 설정을 무시합니다. 쓸 수 있는 값: {expected.korean}.",
                )
            )
            continue
        value = _anchored(key, document[key], base)
        if fence and not all(is_within(named, fence) for named in _paths_in(key, value)):
            problems.append(
                Words(
                    f"{path}: {key} is ignored. Name only paths inside this repository.",
                    f"{path}: {key} 설정을 무시합니다. 이 저장소 안의 경로만 적으세요.",
                )
            )
            continue
        yield key, value


def _anchored(key: str, value: Any, base: str) -> Any:
    if key == "habitsPath":
        return resolve_path(value, base)
    if key == "extraLessonFiles":
        return [resolve_path(path, base) for path in value]
    if key in ("lessonReading", "ruleMarks"):
        return {os.path.realpath(resolve_path(path, base)): how for path, how in value.items()}
    return value


def _paths_in(key: str, value: Any) -> list[str]:
    if key == "habitsPath":
        return [value]
    return list(value) if key in ("extraLessonFiles", "lessonReading", "ruleMarks") else []
