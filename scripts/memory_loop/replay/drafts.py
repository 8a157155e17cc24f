"""Reads case files into corrections that are not stored yet. Nothing is run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from memory_loop.checks.finding import CheckError
from memory_loop.checks.wrong import UNCAUGHT, catches, passes
from memory_loop.config import resolve_path
from memory_loop.errors import Refused
from memory_loop.language import Words, tr
from memory_loop.replay.correction import Correction
from memory_loop.replay.records import Definition
from memory_loop.replay.store import Store
from memory_loop.repository import in_checkout_of, in_main_checkout
from memory_loop.storage import documents, user_files
from memory_loop.storage.documents import Document, Place
from memory_loop.text import accepted_text, digest
from memory_loop.transcripts.history import History
from memory_loop.transcripts.moment import history_before
from memory_loop.transcripts.sessions.files import find_session, sessions_folder
from memory_loop.transcripts.stored import excerpt
from memory_loop.trials.case import Case, case_from
from memory_loop.trials.vetting import idle_agent_warning, vet_checks, vet_setting

_VETTING_SECONDS = 10
_CALL_BYTES = 200
_CASE_KEY = re.compile(r"\b(checks|prompt|moment)[\"']?\s*:")
_EXPERIMENT_KEY = re.compile(r"(^|[{,])\s*[\"']?scenarios[\"']?\s*:", re.MULTILINE)


class Reader:
    def __init__(self, store: Store, here: Path, environ: Mapping[str, str], *, is_strict: bool) -> None:
        """Unless strict, a `wrong` that fails for an unrelated reason only draws a warning."""
        self._is_strict = is_strict
        self._store, self._here, self._environ = store, here, environ

    def read(self, sources: Sequence[str]) -> dict[Correction, str]:
        """Each case with its file. A source is a file of one case or a list, a folder of those, or `-`."""
        drafts = {}
        for name in dict.fromkeys(name for source in sources for name in _files_in(source)):
            if name == "-":
                document, base = documents.parse(user_files.read_stdin(), "stdin"), self._here
            else:
                document = documents.parse(user_files.read_file(Path(name)).text, name)
                base = Path(name).parent.resolve()
            is_list = isinstance(document.data, list)
            documents.validated(document, "cases" if is_list else "case")
            for index, spec in enumerate(document.data if is_list else [document.data]):
                drafts[self._draft(document, (index,) if is_list else (), spec, base)] = name
        return drafts

    def _draft(self, document: Document, place: Place, written: Mapping[str, Any], base: Path) -> Correction:
        spec = {**written, "id": accepted_text(written["id"], "id")}
        case = case_from(spec, base)
        vet_checks(document, place, case)
        vet_setting(document, place, case)
        project = case.workspace or self._here
        if warning := str(idle_agent_warning(case)):
            self._store.warn(warning)
        if "wrong" in spec and (problem := self._problem_with_wrong(case, spec["wrong"], project)):
            raise document.error((*place, "wrong"), str(problem))
        history, call = None, ""
        if "moment" in spec:
            spec["moment"] = {**spec["moment"], "session": self._session_of(spec["moment"]["session"])}
            try:
                history, call = self._history(spec["moment"], base, project)
            except Refused as error:
                raise document.error((*place, "moment"), str(error)) from None
        main_base = in_main_checkout(base)
        definition = Definition(
            spec,
            str(main_base),
            str(in_main_checkout(project)),
            history=digest(history.encode()) if history else "",
            history_before=call,
            worktree_base="" if main_base == base else str(base),
        )
        return Correction(spec["id"], definition, history)

    def _problem_with_wrong(self, case: Case, wrong: str, project: Path) -> Words | None:
        if any(check.monitor_id for check in case.checks):
            from memory_loop.monitors.store import accepted_specs

            case = case.with_monitors(accepted_specs(self._store.home, project, self._store.warn))
        try:
            is_caught = catches(case.checks, wrong, min(case.timeout, _VETTING_SECONDS))
        except CheckError as error:
            return error.words
        if is_caught is None:
            self._store.warn(
                tr(
                    f"{case.id}: only a script or the judge can catch `wrong`, and none runs before "
                    "`accept --verify`.",
                    f"{case.id}: "
                    "`wrong`은 스크립트나 판정 모델만 잡을 수 있고, 둘 다 `accept --verify` 전에는 "
                    "실행되지 않습니다.",
                )
            )
        if is_caught is False and not self._is_strict and not passes(case.checks, wrong, _VETTING_SECONDS):
            self._store.warn(f"{case.id}: wrong: {UNCAUGHT}")
            return None
        return UNCAUGHT if is_caught is False else None

    def _session_of(self, named: str) -> str:
        return self._environ.get("CLAUDE_CODE_SESSION_ID", named) if named == "current" else named

    def _history(self, moment: Mapping[str, str], base: Path, project: Path) -> tuple[History, str]:
        """The conversation, and the call before which it ends."""
        session = moment["session"]
        named = Path(resolve_path(session, str(base)))
        if path := named if named.is_file() else find_session(sessions_folder(self._environ), session):
            with path.open("rb") as lines:
                history, call = history_before(lines, moment["call"])
            tried = (
                excerpt(call.command or " ".join([call.tool, *call.edits, *call.reads]), _CALL_BYTES)
                if call
                else ""
            )
            return history._replace(folder=_counterpart(history.folder, project)), tried
        # Claude Code deletes a session after 30 days, and the case must still be editable then.
        for stored in self._store.corrections():
            if stored.definition.spec.get("moment") == moment:
                return self._store.history(stored.definition.history), stored.definition.history_before
        raise Refused(
            tr(
                f"no session has the id or path {session!r}. See `memory-loop audit corrections`.",
                f"id나 경로가 {session!r}인 세션이 없습니다. `memory-loop audit corrections`를 보세요.",
            )
        )


def _counterpart(started_in: str, project: Path) -> str:
    """What stood for the project in a session, which may have begun in a subfolder or another worktree."""
    folder = Path(started_in)
    if not (started_in and folder.is_dir()):
        return started_in
    there = in_checkout_of(folder, project)
    return str(there) if folder.is_relative_to(there) or there.is_relative_to(folder) else started_in


def _files_in(source: str) -> list[str]:
    if not os.path.isdir(source):
        return [source]
    found = sorted(_case_files(source))
    if not found:
        raise Refused(
            tr(
                f"{source} holds no case. A case is a .yaml, .yml or .json file with `checks`.",
                f"{source}에 케이스가 없습니다. 케이스는 `checks`가 있는 .yaml, .yml, .json 파일입니다.",
            )
        )
    return found


def _case_files(folder: str) -> Iterator[str]:
    """Monitors, experiments and the files of a workspace may lie beside the cases."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        for path in (
            os.path.join(parent, name) for name in names if name.endswith((".yaml", ".yml", ".json"))
        ):
            text = user_files.read_file(Path(path)).text
            if _CASE_KEY.search(text) and not _EXPERIMENT_KEY.search(text):
                yield path
