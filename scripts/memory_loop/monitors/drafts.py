"""Reads the monitors that a person gives. Nothing is stored."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from memory_loop.checks.monitor import Monitor
from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.monitors.stored import StoredMonitor
from memory_loop.storage import documents, user_files
from memory_loop.storage.documents import Document
from memory_loop.storage.journal import Warn
from memory_loop.text import accepted_text

_SUFFIXES = (".yaml", ".yml", ".json")


def read_drafts(sources: Sequence[str], project: Path, warn: Warn) -> list[StoredMonitor]:
    """From files, folders of them, or stdin for `-`. A refusal names every monitor that is wrong."""
    drafts: dict[str, StoredMonitor] = {}
    problems = []
    for document in (each for source in sources for whole in _documents(source) for each in _items(whole)):
        try:
            draft = _draft(document, project, warn)
            if drafts.setdefault(draft.id, draft) is not draft:
                twice = tr(
                    "is the id of another monitor. Rename one.",
                    "다른 모니터와 id가 중복됩니다. 한쪽 id를 바꾸세요.",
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


def _documents(source: str) -> Iterator[Document]:
    if source == "-":
        yield documents.parse(user_files.read_stdin(), "stdin")
        return
    if not os.path.isdir(source):
        yield documents.parse(user_files.read_file(Path(source)).text, source)
        return
    for path in sorted(Path(source).rglob("[!.]*")):
        if path.suffix.lower() in _SUFFIXES and path.is_file():
            # A team may keep its cases in the same folder.
            yield from (each for each in _documents(str(path)) if _is_of_monitors(each))


def _is_of_monitors(document: Document) -> bool:
    has_when = (isinstance(item.data, dict) and "when" in item.data for item in _items(document))
    return ".monitor." in Path(document.name).name or any(has_when)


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
