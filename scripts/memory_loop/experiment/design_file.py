"""An experiment's file: reads one, refuses what its schema cannot see, and writes a starting one."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from memory_loop.checks.check import SCHEMAS
from memory_loop.claude_code.loading.discovery import FileScope, InstructionFile, discover
from memory_loop.core.config import resolve_path, state_home
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.repository import checkout_root
from memory_loop.core.system.disk import relative_path
from memory_loop.experiment.design import EXACT_REPLAY, Design, is_results_folder
from memory_loop.storage import documents, user_files
from memory_loop.storage.documents import Document
from memory_loop.storage.journal import Warn
from memory_loop.trials.case import Case, case_from
from memory_loop.trials.vetting import vet_checks, vet_setting

_DEFAULT_WAIT_SECONDS = 60
_SHARED_KEYS = ("agent", "workspace", "timeout", "mode", "env_files", "localhost", "judge_model")

TEMPLATES = Path(__file__).parent / "templates"


def read_design(given: Path, warn: Warn) -> Design:
    document = documents.validated(
        documents.parse(user_files.read_file(given).text, str(given)), "experiment", SCHEMAS
    )
    spec: dict[str, Any] = document.data
    path = given.parent.resolve() / given.name
    tasks = _tasks(document, path.parent, warn)
    _vet_roles(document, tasks)
    vet_setting(document, (), next(iter(tasks.values())))

    knowledge = spec.get("knowledge", {})
    external = knowledge.get("external")
    key = "instructions" if "instructions" in knowledge else "files"
    if key == "instructions":
        _vet_instructions(document, next(iter(tasks.values())))
    if not (spec.get("learning") or knowledge.get(key) or external is not None):
        problem = tr(
            "the arms would not differ. Give `learning` tasks, `knowledge`, or both.",
            "그룹 간에 차이가 없습니다. `learning` 과제나 `knowledge`를 지정하세요.",
        )
        raise document.error((), problem)
    return Design(
        name=spec["name"],
        path=path,
        tasks=tasks,
        learning=spec.get("learning", []),
        scenarios={name: listed for name, listed in spec["scenarios"].items() if listed},
        repeats=spec.get("repeats", 1),
        seed=spec.get("seed", 0),
        knowledge_files=_paths(document, ("knowledge", key), knowledge.get(key, ()), path.parent),
        is_in_place=key == "instructions",
        is_external=external is not None,
        probe=(external or {}).get("probe", ()),
        wait={**knowledge, **(external or {})}.get("wait", _DEFAULT_WAIT_SECONDS),
        hide=_paths(document, ("hide",), spec.get("hide", ()), path.parent),
    )


def _tasks(document: Document, base: Path, warn: Warn) -> dict[str, Case]:
    shared = {key: document.data[key] for key in _SHARED_KEYS if key in document.data}
    tasks: dict[str, Case] = {}
    for index, task in enumerate(document.data["tasks"]):
        case = case_from({**shared, **task}, base)
        if case.id in tasks:
            problem = tr(
                f"two tasks are called {case.id!r}. Rename one.",
                f"{case.id!r} 과제가 중복됩니다. 한쪽 이름을 바꾸세요.",
            )
            raise document.error(("tasks", index, "id"), problem)
        vet_checks(document, ("tasks", index), case)
        if any(check.monitor_id for check in case.all_checks):
            from memory_loop.monitors.store import accepted_specs

            case = case.with_monitors(accepted_specs(state_home(), case.workspace or base, warn))
        if unknown := next(filter(None, (check.monitor_id for check in case.all_checks)), None):
            problem = tr(
                f"no accepted monitor is called {unknown!r}. Accept it, or write it out here.",
                f"{unknown!r} 모니터는 승인 목록에 없습니다. 승인하거나 여기에 직접 적으세요.",
            )
            raise document.error(("tasks", index), problem)
        tasks[case.id] = case
    return tasks


def _paths(document: Document, place: tuple[str, ...], names: Sequence[str], base: Path) -> list[Path]:
    paths = [Path(resolve_path(name, str(base))) for name in names]
    for index, path in enumerate(paths):
        if not path.exists():
            problem = tr(
                f"{path} does not exist. Paths are relative to the file.",
                f"{path} 경로가 없습니다. 경로는 이 파일을 기준으로 적습니다.",
            )
            raise document.error((*place, index), problem)
    return paths


def _vet_instructions(document: Document, setting: Case) -> None:
    if document.data.get("learning") or {"files", "external"} & set(document.data["knowledge"]):
        problem = tr(
            "cannot be combined with `files`, `external` or `learning`. Make that another experiment.",
            "`files`, `external`, `learning`과 함께 쓸 수 없습니다. 별도의 실험으로 나누세요.",
        )
    elif not (setting.is_sandboxed and setting.workspace):
        problem = tr(
            "needs the claude agent, `mode: sandbox` and a `workspace`. Give those, or use `files`.",
            "claude 에이전트와 `mode: sandbox`, `workspace`가 필요합니다. "
            "모두 지정하거나 `files`를 사용하세요.",
        )
    else:
        return
    raise document.error(("knowledge", "instructions"), problem)


def _vet_roles(document: Document, tasks: Mapping[str, Case]) -> None:
    learning = document.data.get("learning", [])
    for index, task in enumerate(learning):
        if task not in tasks or task in learning[:index]:
            problem = tr(
                f"task {task!r} must be under `tasks`, and here once.",
                f"{task!r} 과제는 `tasks`에 있어야 하고, 여기에는 한 번만 적어야 합니다.",
            )
            raise document.error(("learning", index), problem)
    roles: dict[str, str] = {}
    for scenario, listed in document.data["scenarios"].items():
        for index, task in enumerate(listed):
            if problem := _misplaced(scenario, task in tasks, task in learning, roles.get(task)):
                subject = tr(f"task {task!r}", f"{task!r} 과제는")
                raise document.error(("scenarios", scenario, index), f"{subject} {problem}")
            roles[task] = scenario
    if not roles:
        problem = tr(
            "nothing would be measured. List at least one task.",
            "측정할 것이 없습니다. 과제를 하나 이상 적으세요.",
        )
        raise document.error(("scenarios",), problem)


def _misplaced(scenario: str, is_defined: bool, is_learned: bool, role: str | None) -> str:
    """Why a task cannot be in this scenario, or "" if it can."""
    if not is_defined:
        return tr("is not under `tasks`. Add it there.", "`tasks`에 없습니다. 먼저 추가하세요.")
    if role:
        return tr(f"is already in {role}. Give it one role.", f"이미 {role}에 있습니다. 한 곳에만 적으세요.")
    if scenario == EXACT_REPLAY and not is_learned:
        return tr(
            "is not a learning task. Add it to `learning`, or move it to related_transfer.",
            "학습 과제가 아닙니다. `learning`에 추가하거나 related_transfer로 옮기세요.",
        )
    if scenario != EXACT_REPLAY and is_learned:
        return tr(
            "is a learning task, so it shows no transfer. Move it to exact_replay.",
            "학습 과제이므로 전이 효과를 확인할 수 없습니다. exact_replay로 옮기세요.",
        )
    return ""


def learning() -> str:
    return (TEMPLATES / "experiment.yaml").read_text(encoding="utf-8")


def claude_md(project: Path, beside: Path) -> str:
    """The text of a starting file that asks whether the project's own instruction files help.

    `beside` is the folder of the new file.
    """

    def quoted(path: Path) -> str:
        return json.dumps(relative_path(path, beside.resolve()), ensure_ascii=False)

    top = checkout_root(project)
    workspace = project if top is None or Path.home().resolve().is_relative_to(top) else top
    project_files = [file.path for file in discover(workspace).files if _only_instructs(file, workspace)]
    text = (TEMPLATES / "claude-md.yaml").read_text(encoding="utf-8")
    files = ", ".join(map(quoted, project_files or [project / "CLAUDE.md"]))
    return text.replace("$WORKSPACE", quoted(workspace)).replace("$FILES", files)


def _only_instructs(file: InstructionFile, workspace: Path) -> bool:
    """Whether this is one of the project's own files, and holds only instructions.

    An imported package.json or README.md is part of the project, and must stay in both arms.
    """
    is_own = file.scope is FileScope.PROJECT and file.path.is_relative_to(workspace.resolve())
    if not is_own or any(map(is_results_folder, file.path.parents)):
        return False
    return file.path.suffix == ".md" and file.path.stem.upper() != "README"


def write_new(path: Path, text: str) -> None:
    try:
        with path.open("xb") as target:
            target.write(text.encode(errors="surrogateescape"))
    except FileExistsError:
        raise Refused(
            tr(f"{path} exists. Name another file.", f"{path} 파일이 이미 있습니다. 다른 이름을 지정하세요.")
        ) from None
