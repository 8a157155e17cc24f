"""Monitors in files: those that a person gives, and those written for a team to commit."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from memory_loop.checks.monitor import Monitor
from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.lessons.lesson import Lesson
from memory_loop.lessons.lookup import find_among
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.stored import StoredMonitor
from memory_loop.storage import documents, files, user_files
from memory_loop.storage.documents import Document
from memory_loop.storage.journal import Warn
from memory_loop.text import accepted_text, one_line

_SUFFIXES = (".yaml", ".yml", ".json")
_SHARED_FILE = 0o644


def read_drafts(sources: Sequence[str], project: Path, warn: Warn) -> list[StoredMonitor]:
    """From files, folders of them, or stdin for `-`. A refusal names every monitor that is wrong."""
    drafts: dict[str, StoredMonitor] = {}
    problems = []
    for document in (each for source in sources for whole in _documents(source) for each in _items(whole)):
        try:
            draft = _draft(document, project, warn)
            if drafts.setdefault(draft.id, draft) is not draft:
                twice = tr(
                    "is the id of another monitor. Rename one.", "id가 겹칩니다. 하나의 이름을 바꾸세요."
                )
                raise document.error(("id",), f"{draft.id} {twice}")
        except Refused as problem:
            problems.append(str(problem))
    if problems:
        raise Refused("\n".join(problems))
    if not drafts:
        named = ", ".join("stdin" if source == "-" else source for source in sources)
        raise Refused(
            tr(
                f"{named} holds no monitor. docs/audit.md shows how to write one.",
                f"{named}에 모니터가 없습니다. 작성 방법은 docs/audit.md에 있습니다.",
            )
        )
    return list(drafts.values())


def export(monitors: Sequence[StoredMonitor], rulebook: Rulebook, folder: Path) -> list[Path]:
    """Write one file for each, with no path of this machine in it."""
    matches = rulebook.matches(monitors)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{monitor.id}.yaml" for monitor in monitors]
    if linked := next(filter(Path.is_symlink, paths), None):
        raise Refused(
            tr(
                f"{linked} is a link to another file. Remove it, or choose another folder with --out.",
                f"{linked}은(는) 다른 파일의 링크입니다. 지우거나 --out으로 다른 폴더를 고르세요.",
            )
        )
    for monitor, path in zip(monitors, paths):
        rule = matches[monitor.id].lesson
        name = _portable_name(rule, rulebook) if rule else monitor.link and one_line(monitor.link.text)
        spec = {"id": monitor.id, **({"lesson": name} if name else {}), **_in_reading_order(monitor)}
        text = yaml.safe_dump(spec, allow_unicode=True, sort_keys=False, width=1000)
        files.replace(path, text.encode(), _SHARED_FILE)
    return paths


def _documents(source: str) -> Iterator[Document]:
    if source == "-":
        yield documents.parse(user_files.read_stdin(), "stdin")
        return
    paths = [Path(source)]
    if os.path.isdir(source):
        paths = sorted(path for path in Path(source).rglob("[!.]*") if path.suffix.lower() in _SUFFIXES)
    for path in paths:
        yield documents.parse(user_files.read_file(path).text, str(path))


def _items(document: Document) -> Iterator[Document]:
    if not isinstance(document.data, list):
        yield document
        return
    for index, item in enumerate(document.data):
        lines = {place[1:]: line for place, line in document.lines.items() if place[:1] == (index,)}
        yield Document(item, document.name if lines else f"{document.name}[{index}]", lines)


def _draft(document: Document, project: Path, warn: Warn) -> StoredMonitor:
    spec = documents.validated(document, "monitor").data
    monitor = Monitor.from_json({**spec, "id": accepted_text(spec["id"], "id")})
    if problem := monitor.problem():
        raise document.error((), f"{monitor.id}: {problem}")
    if warning := monitor.warning():
        warn(f"{monitor.id}: {warning}")
    return StoredMonitor(monitor.id, project, monitor.to_json())


def _in_reading_order(monitor: StoredMonitor) -> dict[str, object]:
    return Monitor.from_json(monitor.conditions).to_json()


def _portable_name(rule: Lesson, rulebook: Rulebook) -> str:
    """Its words where they name it alone, and else the part of its ref that has no path."""
    for phrase in (one_line(rule.text), rule.in_context):
        with suppress(Refused):
            if find_among(rulebook.readings, phrase) == rule:
                return phrase
    return rule.digest
