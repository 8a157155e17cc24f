"""Finds a sync tool's conflicted copies, and makes the repairs of `doctor --repair`. It deletes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memory_loop.core.language import tr
from memory_loop.core.text import counted
from memory_loop.storage import conflicts, files
from memory_loop.storage.conflicts import Copy, LogKind
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked_state
from memory_loop.tutor.store import TutorStore

# A copy of any other log is merged only when it continues that log.
_LOGS = {
    "sessions.log": LogKind(is_ordered=False),
    "replay/events.jsonl": LogKind(is_ordered=False),
    "replay/journal.jsonl": LogKind("correction_id", observations=("ran",)),
    "monitors/journal.jsonl": LogKind("monitor_id"),
    "ledger/ablations.jsonl": LogKind(is_ordered=False),
}


class Conflict(NamedTuple):
    copy: Copy
    mergeable: int
    """How many entries only the copy holds, of those that can be merged safely."""
    disputed: list[str]
    """The subjects of the copy's entries that cannot be merged safely. "" stands for the whole file."""


def conflicts_in(home: str) -> list[Conflict]:
    store = TutorStore.in_home(home, lambda _: None)
    # Some files are named after a person's ids, which may only look like a copy's name.
    known = {*store.paths, *(Path(home, name) for name in _LOGS)}
    copies = [
        copy for copy in conflicts.copies_in(Path(home)) if copy.original in known or copy.original.exists()
    ]
    tutor_entries = store.entries_only_in([copy.path for copy in copies if copy.original in store.paths])
    all_conflicts = []
    for copy in copies:
        if copy.path in tutor_entries:
            all_conflicts.append(Conflict(copy, len(tutor_entries[copy.path]), []))
        elif copy.original.suffix in (".jsonl", ".log"):
            merge = conflicts.merged(copy, _kind_of(copy, home))
            all_conflicts.append(Conflict(copy, merge.added, merge.disputed))
        else:
            is_same = files.read_or_empty(copy.path) == files.read_or_empty(copy.original)
            all_conflicts.append(Conflict(copy, 0, [] if is_same else [""]))
    return all_conflicts


def repair(home: str, warn: Warn) -> Iterator[str]:
    """Rebuild the tutor's items if need be, and merge the copies that can be. Yields a message for each."""
    store = TutorStore.in_home(home, warn)
    copies = [conflict.copy for conflict in conflicts_in(home) if conflict.mergeable]
    tutor_copies = [copy.path for copy in copies if copy.original in store.paths]
    if tutor_copies or store.damage() or store.logs_have_changed():
        yield _rebuild(store, tutor_copies)
    for copy in copies:
        if copy.original not in store.paths:
            with locked_state(copy.original.parent):
                conflicts.merge(copy, _kind_of(copy, home))
        yield tr(
            f"Merged {copy.path} into {copy.original.name}. The copy is kept.",
            f"{copy.path} 파일을 {copy.original.name}에 합쳤습니다. 사본은 그대로 두었습니다.",
        )


def _kind_of(copy: Copy, home: str) -> LogKind:
    return _LOGS.get(copy.original.relative_to(home).as_posix(), LogKind())


def _rebuild(store: TutorStore, copies: list[Path]) -> str:
    history, kept = store.repair(copies)
    count = len(history.state.items)
    message = tr(
        f"Rebuilt {store.items_path} with {counted(count, 'item')}.",
        f"{store.items_path} 파일을 항목 {count}개로 다시 만들었습니다.",
    )
    if lost := ", ".join(
        sorted({review.entry.item_id for review in history.reviews} - set(history.state.items))
    ):
        message += tr(
            f" The logs have reviews but no text for: {lost}. Add those again.",
            f" 복습 기록만 있고 내용이 없는 항목은 다시 추가하세요: {lost}.",
        )
    if kept:
        message += tr(f" The damaged file is kept as {kept}.", f" 손상된 파일은 {kept}에 보관했습니다.")
    return message
