"""Answers one hook event. Most calls concern no guard, so this imports the engine only for those that may."""

from __future__ import annotations

import os

from memory_loop.claude_code.live import HookEvent
from memory_loop.core.config import state_home
from memory_loop.core.errors import Refused
from memory_loop.guard.notes import Notes, clear_old, is_first_trouble
from memory_loop.monitors import guarding
from memory_loop.storage.summary import Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Entry = dict[str, Any]

_UNTELLING = ("\\\n", "\\", '"', "'", ">&1", ">&2", ">/dev/null", "> /dev/null")


def on_event(fields: dict[str, Any], find_packages: Callable[[], None] = lambda: None) -> dict[str, object]:
    """The hook's output. Whatever goes wrong, the call runs."""
    event, home = HookEvent(fields), state_home()
    if not (event.session_id and os.path.isdir(guarding.live_folder(home))):
        return {}
    try:
        return _answer(event, home, find_packages)
    except Exception as error:
        Notes(guarding.live_folder(home), event.session_id).forget()
        return event.reply(_told_once(event, home, error))


def _answer(event: HookEvent, home: str, find_packages: Callable[[], None]) -> dict[str, object]:
    guards = _roster(home)
    brief = _unquoted(event.in_brief)
    concerned = [guard for guard in guards if _concerns(guard, event, brief)]
    may_lift_a_guard = event.name == event.BEFORE and ("memory-loop" in brief or "memory_loop" in brief)
    if not (concerned or may_lift_a_guard):
        return {}
    with Notes(guarding.live_folder(home), event.session_id) as notes:
        serving = _place(event, notes, guards)["serving"]
        if event.name == event.START:
            clear_old(guarding.live_folder(home))
            if event.begins_afresh:
                notes.update(whole=serving, watches={}, running={})
            return {}
        concerned = [guard for guard in concerned if guard["key"] in serving]
        if not (concerned or may_lift_a_guard):
            return {}
        find_packages()
        from memory_loop.guard import replies
        from memory_loop.guard.session import GuardedSession

        session = GuardedSession(event, notes, concerned)
        acts = session.acts()
        lifted = session.lifted([guard for guard in guards if guard["key"] in serving])
    trouble = _told_once(event, home, session.trouble) if session.trouble else ""
    for act in acts:
        guarding.log_act(home, act.guard["id"], act.guard["name"], act.mode, event.call)
    return replies.reply(event, acts, lifted, trouble)


def _roster(home: str) -> list[Entry]:
    def compiled() -> dict[str, Any]:
        from memory_loop.guard import roster

        return roster.compiled(home)

    found = Summary(home, "monitors", ("journal.jsonl",), "guards").get(compiled)
    if "problem" in found:
        raise Refused(found["problem"])
    return list(found.get("guards", ()))


def _unquoted(text: str) -> str:
    for untelling in _UNTELLING:
        text = text.replace(untelling, "")
    return text


def _concerns(guard: Entry, event: HookEvent, brief: str) -> bool:
    if not event.tool:
        return True
    is_due = event.name == event.BEFORE or guard["is_ordered"]
    return is_due and any(all(map(brief.__contains__, clue)) for clue in guard["clues"])


def _place(event: HookEvent, notes: dict[str, Any], guards: list[Entry]) -> dict[str, Any]:
    """Where the session runs and which guards serve it, worked out again when either may have changed."""
    place: dict[str, Any] = notes.get("place", {})
    folder = event.project_folder or place.get("folder") or event.cwd

    def stamp() -> list[object]:
        worktrees = os.path.join(place.get("project", ""), ".git", "worktrees")
        changed = os.stat(worktrees).st_mtime_ns if os.path.isdir(worktrees) else 0
        return [folder, changed, *(guard["key"] for guard in guards)]

    if place.get("stamp") != stamp():
        from memory_loop.guard import roster

        before, place = place.get("project"), {**roster.located(folder, guards), "folder": folder}
        if before != place["project"]:
            notes.clear()
        watches = notes.get("watches", {})
        notes["watches"] = {key: watches[key] for key in place["serving"] if key in watches}
        notes["place"] = {**place, "stamp": stamp()}
    return place


def _told_once(event: HookEvent, home: str, error: Exception) -> str:
    if not is_first_trouble(guarding.live_folder(home), event.session_id):
        return ""
    from memory_loop.guard import replies

    return replies.trouble(event, error)
