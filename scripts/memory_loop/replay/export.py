"""A correction as a case file that works from another clone of its repository."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.lessons.files import file_exists
from memory_loop.lessons.lesson import parse_ref
from memory_loop.lessons.links import follow
from memory_loop.lessons.lookup import name_among
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, Projects
from memory_loop.repository import checkout_root
from memory_loop.storage.exports import as_yaml, write_all
from memory_loop.storage.journal import Warn
from memory_loop.system.disk import relative_path
from memory_loop.text import one_line
from memory_loop.trials.case import Case


def export_to(
    folder: Path,
    corrections: Sequence[Correction],
    projects: Projects,
    warn: Warn,
    *,
    with_history: bool,
    force: bool,
) -> list[Path]:
    """Return the files written. A conversation may hold anything, so none is written unasked."""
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
    """For a file in `folder`."""
    written, link, case = correction.definition.spec, correction.link, project.case_of(correction)
    order = ("id", "lesson", "prompt", "moment", "checks", "wrong")
    spec = {key: written[key] for key in (*order, *written) if key in written}
    # A monitor goes inline, since CI has no state.
    spec["checks"] = [
        {each.name: _moved(case, each.argv, folder) if each.argv else each.value} for each in case.checks
    ]
    if case.agent.argv:
        spec["agent"] = {**spec["agent"], "argv": _moved(case, case.agent.argv, folder)}
    if case.workspace and ("workspace" in spec or case.workspace != checkout_root(folder)):
        spec["workspace"] = relative_path(case.workspace, folder)
    if link and link.text and parse_ref(spec["lesson"]):  # a ref holds a path of this machine
        rule = follow([link], project.readings, file_exists)[link].lesson
        spec["lesson"] = name_among(project.readings, rule) if rule else one_line(link.text)
    if "moment" in spec:
        spec["moment"] = {**spec["moment"], "session": _history_file(correction)}
    return spec


def _history_file(correction: Correction) -> str:
    return f"{correction.id}.history.jsonl"


def _moved(case: Case, argv: Sequence[str], folder: Path) -> list[str]:
    """Each word that named a file beside the old case file, as a path from the new one."""

    def moved(word: str, resolved: str) -> str:
        is_path = word != resolved or word.startswith("./")
        if not (is_path and (case.base / word).exists()):
            return word
        path = relative_path(case.base / word, folder)
        return path if path.startswith("../") else f"./{path}"

    return list(map(moved, argv, case.resolved(argv)))
