"""The guards that are on, in the plain form that the hook caches and reads at each call."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from memory_loop.claude_code.sessions.places import Places
from memory_loop.claude_code.tools import tools_for
from memory_loop.core import git
from memory_loop.core.errors import MemoryLoopError
from memory_loop.core.repository import checkout_root
from memory_loop.core.text import normalized
from memory_loop.monitors.bounds import looks_outside
from memory_loop.monitors.conditions import Condition
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.store import Guard, MonitorStore, StoredMonitor
from memory_loop.review.decisions import Status
from memory_loop.rules.rule import words_first
from memory_loop.transcripts.steps import Deed

Clue = Sequence[str]
"""Words that a call may concern a guard if it holds them all."""

# Only the engine can tell what these do.
_OPAQUE: list[Clue] = [["<mcp__"], ["<PowerShell:"], ["pwsh"], ["powershell"]]
_HIDE_A_PATH: list[Clue] = [["{", ","], ["cd "], ["pushd"], ["popd"]]
_WAYS_TO_WRITE: list[Clue] = [[">"], ["tee"], ["sed", "-"], ["perl"]]


def compiled(home: str) -> dict[str, Any]:
    """Every project's guards that can act, or the `problem` that keeps them all from it."""
    problems: list[str] = []
    try:
        monitors = MonitorStore(home, problems.append).everywhere()
        guards = [
            _entry(stored, stored.guard, monitor, monitors)
            for stored in monitors
            if stored.guard and stored.status is Status.ACCEPTED
            if not (monitor := Monitor.from_json(stored.spec)).why_not_live()
        ]
    except MemoryLoopError as error:
        problems.append(str(error))
    # The damaged line may be the one that turned a guard off.
    return {"problem": problems[0]} if problems else {"guards": guards}


def located(folder: str, guards: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The checkouts around a session that began in `folder`, and the keys of the guards that serve it."""
    above = [guard["project"] for guard in guards if Path(_real(folder)).is_relative_to(guard["project"])]
    # Without git, a project is the folder in which its monitors were added.
    start = max(above, key=len) if above and checkout_root(Path(folder)) is None else folder
    places = Places.around(start, "")
    project = _real(places.project)
    # The project may have been renamed since, which only a command writes down.
    stranded = [guard for guard in guards if guard["repository"] and not os.path.exists(guard["project"])]
    repository = git.first_commit(places.project) if stranded else ""
    names = {project, *(guard["project"] for guard in stranded if guard["repository"] == repository)}
    serving = [
        guard["key"]
        for guard in guards
        if guard["project"] in names or (guard["is_user_level"] and project not in guard["hidden_in"])
    ]
    return {"project": project, "root": places.root, "checkouts": places.checkouts, "serving": serving}


def _real(path: Path | str) -> str:
    return normalized(os.path.realpath(path))


def _entry(
    stored: StoredMonitor, guard: Guard, monitor: Monitor, others: Sequence[StoredMonitor]
) -> dict[str, Any]:
    link = stored.link
    clues = [clue for _, condition in monitor.conditions for clue in _clues_of(condition)]
    clues += _clues_to(Deed.EDITING, ()) if monitor.is_stale_after_any_edit else ()
    return {
        "key": f"{guard.name}.{guard.revision}",
        "name": guard.name,
        "id": stored.id,
        "mode": guard.mode,
        "project": _real(stored.project),
        "repository": stored.repository,
        "is_user_level": stored.is_user_level,
        "hidden_in": [_real(other.project) for other in others if other.id == stored.id],
        "is_bounded": bool(link) and not (stored.is_user_level or looks_outside(monitor)),
        "is_ordered": bool(monitor.after or monitor.then),
        "rule": words_first(link.text, link.under or ()) if link else "",
        "spec": stored.spec,
        "clues": sorted({tuple(clue) for clue in (*clues, *_OPAQUE)}),
    }


def _clues_of(condition: Condition) -> Iterator[Clue]:
    """The clues of its most telling clause. All its clauses must fit, so any one of them will do."""
    clause = max(condition.clauses, key=lambda clause: all(map(clause.kind.words_needed, clause.patterns)))
    for pattern in clause.patterns:
        # A call may spell any other word in another normal form.
        words = [word for word in clause.kind.words_needed(pattern) if word.isascii() and ">" not in word]
        yield from _clues_to(clause.kind.deed, words)


def _clues_to(deed: Deed | None, words: Sequence[str]) -> list[Clue]:
    if deed is None or deed is Deed.USING:
        return [words]
    clues: list[Clue] = [[f"<{tool}:", *words] for tool in tools_for(deed)]
    if deed is not Deed.RUNNING:
        ways = _WAYS_TO_WRITE if deed is Deed.EDITING else [[]]
        spellings = [words, *_HIDE_A_PATH] if words else [words]
        shells = [f"<{tool}:" for tool in tools_for(Deed.RUNNING)]
        clues += ([shell, *way, *spelling] for shell in shells for way in ways for spelling in spellings)
    return clues
