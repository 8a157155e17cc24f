"""What a session would load if the rule files had other texts, and whether that tests a rule fairly."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from memory_loop.claude_code.loading import Loaded, content
from memory_loop.claude_code.loading.discovery import Discovery, FileScope, InstructionFile, discover
from memory_loop.claude_code.loading.disk import ABSENT, Disk, glob_for
from memory_loop.claude_code.settings import Settings, read_settings
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.system.disk import real
from memory_loop.storage import user_files

# A rule with fewer words than this turns up by chance inside other sentences.
_DISTINCTIVE_WORDS = 5


class Passage(Protocol):
    """A rule, as far as staging needs to know it."""

    @property
    def file(self) -> str: ...

    @property
    def line(self) -> int: ...

    @property
    def text(self) -> str: ...


class StagingPlan(NamedTuple):
    folder: Path
    settings: Settings
    changed: dict[Path, str]
    """By real path, the texts that differ from those on disk."""
    today: Discovery
    wanted: Discovery


def plan(project: Path, variant: Mapping[str, str]) -> StagingPlan:
    folder = real(project)
    settings = read_settings(folder)
    named = {real(path): text for path, text in variant.items()}
    changed = {path: new for path, text in named.items() if (new := _as_saved(path, text)) is not None}
    today = discover(folder, settings)
    wanted = discover(folder, settings, Disk(changed)) if changed else today
    # A CLAUDE.md with nothing left in it switches AGENTS.md on. Only a variant from before there was a
    # CLAUDE.md asks for that.
    woken = _agents_files(wanted) - _agents_files(today)
    if unasked := [path for path in woken if ABSENT not in changed.values() or real(path) not in named]:
        held = settings._replace(excludes=(*settings.excludes, *map(glob_for, unasked)))
        wanted = discover(folder, held, Disk(changed))
    for file in (*today.files, *wanted.files):
        is_pinned = file.scope is FileScope.MANAGED or (
            file.scope is FileScope.MEMORY and settings.memory_is_managed
        )
        if is_pinned and real(file.path) in changed:
            raise unfaithful(
                f"your organization's settings make Claude Code load the real {file.path}",
                f"조직 설정 때문에 Claude Code가 실제 {file.path} 파일을 불러옵니다",
            )
    return StagingPlan(folder, settings, changed, today, wanted)


def require_clean_removal(staging: StagingPlan, rules: Iterable[Passage]) -> None:
    """Refuse unless the model gets each of these rules today, and the variant only takes them away."""
    for rule in rules:
        rule_file = real(os.path.expanduser(rule.file))
        if not any(_carries(file, rule, rule_file) for file in staging.today.files):
            raise unfaithful(
                f"Claude Code does not load the rule at {rule_file}:{rule.line} in {staging.folder}. "
                "`memory-loop doctor` says why",
                f"Claude Code는 {staging.folder}에서 {rule_file}:{rule.line}의 규칙을 불러오지 않습니다. "
                "이유는 `memory-loop doctor`로 확인하세요",
            )
        for file in staging.wanted.files:
            if _repeats(file, rule, rule_file):
                raise unfaithful(
                    f"the words of the rule at {rule_file}:{rule.line} would still reach the model from "
                    f"{file.path}. Keep the rule in one place",
                    f"{rule_file}:{rule.line}의 규칙이 {file.path}에서도 그대로 모델에 전달됩니다. "
                    "규칙을 한 곳에만 두세요",
                )
        _require_same_files(staging)


def unfaithful(english: str, korean: str) -> Refused:
    return Refused(
        tr(
            f"These rules cannot be tested faithfully: {english}.",
            f"이 규칙은 실제와 같은 조건으로 검증할 수 없습니다. {korean}.",
        )
    )


def _require_same_files(staging: StagingPlan) -> None:
    before = {file.path: file for file in staging.today.files}
    for file in staging.wanted.files:
        was = before.pop(file.path, None)
        if was is None or was.loaded is not file.loaded or _gains_lines(was, file):
            raise unfaithful(
                f"without the rule, Claude Code would load more of {file.path} than it does now",
                f"규칙을 빼면 Claude Code가 {file.path}에서 지금보다 많은 내용을 불러옵니다",
            )
    if lost := next(iter(before), None):
        raise unfaithful(
            f"without the rule, {lost} would no longer load. Give its import a line of its own",
            f"규칙을 빼면 {lost} 파일도 불러오지 않습니다. 가져오기를 별도의 줄에 적으세요",
        )


def _gains_lines(was: InstructionFile, now: InstructionFile) -> bool:
    """Whether lines from beyond the limit of auto-memory's index move up into what loads."""
    if was.scope is not FileScope.MEMORY or was.loaded is not Loaded.ALWAYS:
        return False
    beyond = set(content.shown(was.text).splitlines()) - set(was.shown.splitlines())
    return any(line.strip() for line in beyond.intersection(now.shown.splitlines()))


def _carries(file: InstructionFile, rule: Passage, rule_file: Path) -> bool:
    words = _words(rule.text)
    if real(file.path) != rule_file:
        return words in _words(file.shown)
    return words in _words(file.shown) or words not in _words(file.text)


def _repeats(file: InstructionFile, rule: Passage, rule_file: Path) -> bool:
    words = _words(rule.text)
    if not words.strip():
        return False
    lines = (re.sub(r"^\s*\d+[.)]", "", line) for line in file.shown.splitlines() if not line.startswith("#"))
    if words in map(_words, lines):
        return real(file.path) != rule_file  # in its own file, that is another rule under another heading
    return len(words.split()) >= _DISTINCTIVE_WORDS and words in _words(file.shown)


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "


def _agents_files(discovery: Discovery) -> set[Path]:
    """The AGENTS.md files that load by their name alone."""
    unimported = (file for file in discovery.files if not (file.origin or file.in_rules))
    return {file.path for file in unimported if file.path.name == "AGENTS.md"}


def _as_saved(path: Path, text: str) -> str | None:
    """The text with the line endings of the file on disk. None if it is that file's text already."""
    if not os.path.exists(path):
        return None if text == ABSENT else text
    if user_files.read_file(path).text == text:
        return None
    data = path.read_bytes()
    if text != ABSENT and (b"\0" in data or data.decode(errors="ignore").encode() != data):
        raise unfaithful(
            f"{path} is not UTF-8, so Claude Code reads it garbled. Save it as UTF-8",
            f"{path} 파일이 UTF-8이 아니어서 Claude Code가 깨진 채로 읽습니다. UTF-8로 저장하세요",
        )
    return text.replace("\n", "\r\n") if data.count(b"\r\n") == data.count(b"\n") > 0 else text
