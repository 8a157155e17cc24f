"""A person's decisions about corrections, and the files that they come from."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from memory_loop.config import load_config
from memory_loop.errors import Refused, Unfinished
from memory_loop.lessons.files import find_lesson
from memory_loop.replay.correction import ACCEPTED, ADDED, RESOLVED, Correction
from memory_loop.replay.projects import Project
from memory_loop.replay.store import Store
from memory_loop.sessions import session_count
from memory_loop.storage import user_files
from memory_loop.storage.journal import Warn
from memory_loop.text import accepted_text
from memory_loop.trials import checks, trial
from memory_loop.trials.case import case_from, idle_agent_warning, vet_checks, vet_setting
from memory_loop.trials.outcome import AgentError, Outcome, normalized
from memory_loop.trials.workspace import scratch_folder

_WRONG_PASSES = "the checks let it pass, so they cannot catch the mistake. Tighten them."


def read_correction(source: str, warn: Warn) -> Correction:
    """From a file, or from stdin for `-`. Nothing is stored and nothing is run."""
    from memory_loop.storage import documents

    if source == "-":
        text, name, base = user_files.read_stdin(), "stdin", Path.cwd()
    else:
        text, name, base = user_files.read_file(Path(source)).text, source, Path(source).parent.resolve()
    document = documents.validated(documents.parse(text, name), "case")
    spec: dict[str, Any] = {**document.data, "id": accepted_text(document.data["id"], "id")}
    case = case_from(spec, base, Path.cwd())
    vet_checks(document, ("checks",), spec["checks"])
    vet_setting(document, case)
    if warning := idle_agent_warning(case):
        warn(warning)

    unscripted = [check for check in case.checks if check.kind != "script"]
    if "wrong" in spec and not checks.unmet(unscripted, _as_outcome(spec["wrong"]), lambda _: True):
        if len(unscripted) == len(case.checks):
            raise document.error(("wrong",), _WRONG_PASSES)
        warn(f"{case.id}: only a script can catch `wrong`, and none runs before `accept --verify`.")
    project = case.workspace or Path.cwd()
    return Correction({"spec": spec, "base": str(base), "project": str(project), "lesson_text": ""})


def add(store: Store, draft: Correction) -> bool:
    """False if it is stored already, unchanged."""
    fields = dict(draft.added)
    if named := draft.added["spec"].get("lesson"):
        try:
            lesson = find_lesson(load_config(str(draft.project)), named)
            fields.update(lesson_ref=lesson.ref, lesson_text=lesson.text)
        except Refused as error:
            fields.update(lesson_ref=named)
            store.warn(f"{draft.id}: lesson: {error}")
    with store.changing():
        stored = store.corrections().get(draft.id)
        newly_linked = stored and fields["lesson_text"] and not stored.added["lesson_text"]
        if (
            stored
            and not newly_linked
            and all(stored.added[key] == fields[key] for key in ("spec", "base", "project"))
        ):
            return False
        store.log(ADDED, draft.id, **fields)
    return True


def accept(store: Store, shown: Correction, project: Project) -> Correction:
    """Accept exactly what was shown. Accepting twice does not restart the cadence."""
    with store.changing():
        current = store.correction(shown.id)
        if current.added != shown.added:
            raise Refused(f"{shown.id} has just been changed. Look at it again before you accept it.")
        if current.status != ACCEPTED:
            snapshot = store.save_snapshot(project.snapshot)
            current.apply(
                store.log(ACCEPTED, shown.id, session_count=session_count(store.home), snapshot=snapshot)
            )
    return current


def verify_wrong_fails(correction: Correction) -> None:
    """With the scripts too, which `add` may not run."""
    case, wrong = correction.case, correction.added["spec"].get("wrong")
    if wrong is None or all(check.kind != "script" for check in case.checks):
        return
    with scratch_folder() as scratch:
        folder = scratch / "workspace"
        try:
            trial.copy_for_rehearsal(case.workspace, folder)
            result = trial.judge(case, _as_outcome(wrong), folder)
        except AgentError as error:
            raise Unfinished(f"{correction.id}: {error}") from None
    if result.status == trial.PASS:
        raise Refused(f"{correction.id}: wrong: {_WRONG_PASSES}")


def set_status(store: Store, correction_id: str, status: str) -> Correction:
    with store.changing():
        correction = store.correction(correction_id)
        correction.apply(store.log(status, correction.id))
    return correction


def resolve(store: Store, correction_id: str, note: str) -> Correction:
    if not note.strip():
        raise Refused("the note is empty. Say what you found or changed.")
    with store.changing():
        correction = store.correction(correction_id)
        if not correction.regressions:
            raise Refused(f"{correction.id} has no open regression. See `memory-loop replay status`.")
        correction.apply(store.log(RESOLVED, correction.id, note=accepted_text(note, "the note")))
    return correction


def _as_outcome(wrong: str) -> Outcome:
    """`wrong` may be an answer, a command or a path, so it stands for all three."""
    text = normalized(wrong).strip()
    return Outcome(text, (text,), (text,))
