"""The proposals that the person turned down, so that they are not made again."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from memory_loop.core import clock
from memory_loop.storage import journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked_state
from memory_loop.storage.shapes import checker

_is_record = checker({"project": str, "proposal": str})


def read(home: str, projects: Iterable[Path], warn: Warn) -> list[str]:
    """What was declined in a project, under any of its names. Newest first."""
    names = set(map(str, projects))
    records = [record for _, record in journal.read(_path(home), _is_record, warn)]
    return list(
        dict.fromkeys(record["proposal"] for record in reversed(records) if record["project"] in names)
    )


def add(home: str, project: Path, proposals: Iterable[str]) -> None:
    stamp = {"format": journal.FORMAT, "project": str(project), "ts": clock.timestamp()}
    with locked_state(_path(home).parent):
        journal.append(_path(home), ({**stamp, "proposal": proposal} for proposal in proposals))


def _path(home: str) -> Path:
    return Path(home, "improve", "declined.jsonl")
