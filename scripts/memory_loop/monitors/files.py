"""Monitors as files: reads those that a person gives, and writes those that a team commits."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import accepted_text, one_line
from memory_loop.monitors import conditions
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import StoredMonitor
from memory_loop.review import files
from memory_loop.review.files import files_in
from memory_loop.rules.identity.lookup import name_among
from memory_loop.rules.rule import parse_ref
from memory_loop.storage import documents
from memory_loop.storage.documents import Document
from memory_loop.storage.journal import Warn


def read_drafts(sources: Sequence[str], project: Path, warn: Warn) -> list[StoredMonitor]:
    """Read monitors from files, folders of them, or stdin for `-`. A refusal names every wrong one."""
    drafts: dict[str, StoredMonitor] = {}
    problems = []
    for document in (item for source in sources for whole in _documents(source) for item in _items(whole)):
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


def named_among(drafts: list[StoredMonitor], ids: Sequence[str]) -> list[StoredMonitor]:
    """The drafts with these ids, or all if there are no ids."""
    by_id, wanted = {draft.id: draft for draft in drafts}, [accepted_text(name, "the id") for name in ids]
    if missing := ", ".join(repr(name) for name in wanted if name not in by_id):
        known = ", ".join(by_id)
        raise Refused(
            tr(
                f"no draft has the id {missing}. They are: {known}.",
                f"{missing} 초안이 없습니다. 초안: {known}",
            )
        )
    return [by_id[name] for name in dict.fromkeys(wanted)] or drafts


def _documents(source: str) -> list[Document]:
    if not os.path.isdir(source):
        return [documents.read(source)]
    # A team may keep its cases in the same folder, or its monitors in `.groundwork`.
    return list(filter(_is_of_monitors, map(documents.read, files_in(source, skip_hidden="files"))))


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
    spec = documents.validated(document, "monitor", conditions.SCHEMAS).data
    monitor = Monitor.from_json({**spec, "id": accepted_text(spec["id"], "id")})
    if problem := monitor.problem():
        raise document.error((), f"{monitor.id}: {problem}")
    for warning in monitor.warnings():
        warn(f"{monitor.id}: {warning}")
    return StoredMonitor(monitor.id, project, monitor.to_json())


def export_to(
    folder: Path, monitors: Sequence[StoredMonitor], rulebook: Rulebook, *, force: bool
) -> list[Path]:
    """Write a file for each monitor. A ref holds a path of this machine, so its rule is named another way."""
    matches = rulebook.matches(monitors)
    contents = {}
    for stored in monitors:
        monitor = Monitor.from_json(stored.spec)
        if rule := matches[stored.id].rule:
            monitor = monitor._replace(lesson=name_among(rulebook.readings, rule))
        elif ref := parse_ref(monitor.lesson):
            monitor = monitor._replace(lesson=one_line(stored.link.text) if stored.link else ref.digest)
        contents[folder / f"{stored.id}.monitor.yaml"] = files.as_yaml(monitor.to_json())
    files.write_all(contents, force=force)
    return list(contents)
