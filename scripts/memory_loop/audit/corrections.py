"""Finds where a person corrected the agent. It reads the transcripts each time, and stores nothing."""

from __future__ import annotations

from memory_loop.audit.moments import Moment, moments_in
from memory_loop.audit.scope import Scope
from memory_loop.errors import Refused, describe_os_error
from memory_loop.language import tr
from memory_loop.storage.journal import Warn
from memory_loop.transcripts.sessions.files import find_session
from memory_loop.transcripts.sessions.reader import read_session


def newest_first(scope: Scope, warn: Warn) -> list[Moment]:
    found: dict[str, Moment] = {}
    for files in scope.candidates():
        try:
            located = scope.locate(files)
            for moment in moments_in(read_session(files, located.places), files.main) if located else ():
                found.setdefault(moment.id, moment)
        except OSError as error:
            warn(describe_os_error(error))
    return sorted(found.values(), key=lambda moment: moment.at)[::-1]


def narrowed(scope: Scope, session_id: str) -> Scope:
    """To one session, whichever project it is of."""
    named = (each.main for each in scope.candidates() if each.main.stem == session_id)
    path = next(named, None) if scope.is_named else find_session(scope.folder, session_id)
    if path is None:
        raise Refused(
            tr(
                f"{scope.folder} has no session {session_id!r}. Leave out --session to see them all.",
                f"{scope.folder}에 {session_id!r} 세션이 없습니다. 모두 보려면 --session을 빼세요.",
            )
        )
    return scope._replace(folder=path, is_named=True)
