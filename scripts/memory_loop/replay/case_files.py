"""Corrections as case files: reads those that a person gives, and writes those that a team commits."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from memory_loop.checks.check import SCHEMAS
from memory_loop.checks.wrong import UNCAUGHT, catches, passes
from memory_loop.claude_code import live
from memory_loop.claude_code.conversation import Conversation, history_before
from memory_loop.claude_code.sessions.files import find_session, sessions_folder
from memory_loop.core.config import resolve_path
from memory_loop.core.errors import CheckError, Refused
from memory_loop.core.language import Words, tr
from memory_loop.core.repository import checkout_root, in_checkout_of, in_main_checkout
from memory_loop.core.system.disk import file_exists, relative_path
from memory_loop.core.text import accepted_text, digest, one_line
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, Projects
from memory_loop.replay.records import Definition
from memory_loop.replay.store import ReplayStore
from memory_loop.review.files import as_yaml, files_in, write_all
from memory_loop.rules.identity.links import follow
from memory_loop.rules.identity.lookup import name_among
from memory_loop.rules.rule import parse_ref
from memory_loop.storage import documents, user_files
from memory_loop.storage.documents import Document, Place
from memory_loop.storage.journal import Warn
from memory_loop.transcripts.stored import excerpt
from memory_loop.trials.case import Case, case_from
from memory_loop.trials.vetting import idle_agent_warning, vet_checks, vet_setting

_VETTING_SECONDS = 10
_CALL_BYTES = 200
_CASE_KEY = re.compile(r"\b(checks|prompt|moment)[\"']?\s*:")
_EXPERIMENT_KEY = re.compile(r"(^|[{,])\s*[\"']?scenarios[\"']?\s*:", re.MULTILINE)


class CaseReader:
    """Reads case files into drafts of corrections, and vets them."""

    def __init__(self, store: ReplayStore, here: Path) -> None:
        self._store, self._here = store, here

    def read(self, sources: Sequence[str]) -> dict[Correction, str]:
        """Each case with its file. A source is a file of one case or a list, a folder of those, or `-`."""
        drafts = {}
        for name in dict.fromkeys(name for source in sources for name in _case_files_in(source)):
            document = documents.read(name)
            base = self._here if name == "-" else Path(name).parent.resolve()
            is_list = isinstance(document.data, list)
            documents.validated(document, "cases" if is_list else "case", SCHEMAS)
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
            if spec["moment"]["session"] == "current" and live.session_id():
                spec["moment"] = {**spec["moment"], "session": live.session_id()}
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
        draft = Correction(spec["id"], definition, history)
        draft.is_stored = False
        return draft

    def _problem_with_wrong(self, case: Case, wrong: str, project: Path) -> Words | None:
        if any(check.monitor_id for check in case.checks):
            from memory_loop.monitors.store import accepted_specs

            case = case.with_monitors(accepted_specs(self._store.home, project, self._store.warn))
        try:
            is_caught = catches(case.checks, wrong, min(case.timeout, _VETTING_SECONDS))
        except CheckError as error:
            return error.words
        if is_caught is not False:
            return None
        if passes(case.checks, wrong, _VETTING_SECONDS):
            return UNCAUGHT
        self._store.warn(f"{case.id}: wrong: {UNCAUGHT}")
        return None

    def _history(self, moment: Mapping[str, str], base: Path, project: Path) -> tuple[Conversation, str]:
        """The conversation that a `moment` names, and the call before which it ends."""
        session = moment["session"]
        named = Path(resolve_path(session, str(base)))
        if path := named if named.is_file() else find_session(sessions_folder(), session):
            with path.open("rb") as lines:
                history, call = history_before(lines, moment["call"])
            tried = (
                excerpt(call.command or " ".join([call.tool, *call.edits, *call.reads]), _CALL_BYTES)
                if call
                else ""
            )
            return history._replace(folder=_counterpart(history.folder, project)), tried
        # Claude Code deletes a session after 30 days, and the case must still be editable then.
        for stored in self._store.everywhere():
            if stored.definition.spec.get("moment") == moment:
                return self._store.history(stored.definition.history), stored.definition.history_before
        raise Refused(
            tr(
                f"no session has the id or path {session!r}. See `memory-loop audit refusals`.",
                f"id나 경로가 {session!r}인 세션이 없습니다. `memory-loop audit refusals`를 보세요.",
            )
        )


def _counterpart(started_in: str, project: Path) -> str:
    """What stood for the project in a session, which may have begun in a subfolder or another worktree."""
    folder = Path(started_in)
    if not (started_in and folder.is_dir()):
        return started_in
    there = in_checkout_of(folder, project)
    return str(there) if folder.is_relative_to(there) or there.is_relative_to(folder) else started_in


def _case_files_in(source: str) -> list[str]:
    if not os.path.isdir(source):
        return [source]
    paths = list(filter(_holds_cases, files_in(source, skip_hidden="folders")))
    if not paths:
        raise Refused(
            tr(
                f"{source} holds no case. A case is a .yaml, .yml or .json file with `checks`.",
                f"{source}에 케이스가 없습니다. 케이스는 `checks`가 있는 .yaml, .yml, .json 파일입니다.",
            )
        )
    return paths


def _holds_cases(path: str) -> bool:
    """Whether a file looks like cases. Monitors, experiments and a workspace's files may lie beside them."""
    text = user_files.read_file(Path(path)).text
    return bool(_CASE_KEY.search(text)) and not _EXPERIMENT_KEY.search(text)


def export_to(
    folder: Path,
    corrections: Sequence[Correction],
    projects: Projects,
    warn: Warn,
    *,
    with_history: bool,
    force: bool,
) -> list[Path]:
    """Write corrections as case files in `folder`, and return the files written.

    A conversation may hold anything, so none is written unasked.
    """
    contents = {}
    for correction in corrections:
        if correction.definition.history and not with_history:
            warn(
                tr(
                    f"{correction.id} is left out, as it replays a conversation of yours. "
                    "--with-history writes that too.",
                    f"{correction.id} 교정은 대화 기록을 재생하므로 뺐습니다. "
                    "함께 내보내려면 --with-history를 쓰세요.",
                )
            )
            continue
        contents[folder / f"{correction.id}.yaml"] = as_yaml(
            _portable_spec(correction, projects.of(correction), folder.resolve())
        )
        if history := projects.of(correction).case_of(correction).history:
            contents[folder / _history_file(correction)] = history.encode() + b"\n"
    if not contents:
        raise Refused(
            tr(
                "there is nothing to export. Accept a correction in this project first.",
                "내보낼 것이 없습니다. 먼저 이 프로젝트에서 교정을 승인하세요.",
            )
        )
    write_all(contents, force=force)
    return list(contents)


def _portable_spec(correction: Correction, project: Project, folder: Path) -> dict[str, Any]:
    """The correction's case as it is written to a file in `folder`, for use on another machine."""
    written, link, case = correction.definition.spec, correction.link, project.case_of(correction)
    order = ("id", "lesson", "prompt", "moment", "checks", "wrong")
    spec = {key: written[key] for key in (*order, *written) if key in written}
    # A monitor goes inline, since CI has no state.
    spec["checks"] = [
        {check.name: _moved(case, check.argv, folder) if check.argv else check.value} for check in case.checks
    ]
    if case.agent.argv:
        spec["agent"] = {**spec["agent"], "argv": _moved(case, case.agent.argv, folder)}
    if case.workspace and ("workspace" in spec or case.workspace != checkout_root(folder)):
        spec["workspace"] = relative_path(case.workspace, folder)
    if link and link.text and parse_ref(spec["lesson"]):  # a ref holds a path of this machine
        rule = follow([link], project.readings, file_exists)[link].rule
        spec["lesson"] = name_among(project.readings, rule) if rule else one_line(link.text)
    if "moment" in spec:
        spec["moment"] = {**spec["moment"], "session": _history_file(correction)}
    return spec


def _history_file(correction: Correction) -> str:
    return f"{correction.id}.history.jsonl"


def _moved(case: Case, argv: Sequence[str], folder: Path) -> list[str]:
    """`argv`, with each word that named a file beside the old case file as a path from the new one."""

    def moved(word: str, resolved: str) -> str:
        is_path = word != resolved or word.startswith("./")
        if not (is_path and (case.base / word).exists()):
            return word
        path = relative_path(case.base / word, folder)
        return path if path.startswith("../") else f"./{path}"

    return list(map(moved, argv, case.resolved(argv)))
