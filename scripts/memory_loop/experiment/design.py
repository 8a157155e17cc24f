"""An experiment as its file describes it, and the trials that follow from that. Pure."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from memory_loop.config import resolve_path
from memory_loop.statistics import can_reach_verdict
from memory_loop.text import counted
from memory_loop.trials.case import Case, case_from
from memory_loop.trials.vetting import idle_agent_warning, vet_checks

if TYPE_CHECKING:
    from memory_loop.storage.documents import Document

LEARNING, REPLAY, FRESH = ARMS = ("learning", "replay", "fresh")
EXACT_REPLAY = "exact_replay"
DEFAULT_WAIT_SECONDS = 60
_SHARED_KEYS = ("agent", "workspace", "timeout", "mode", "env_files", "judge_model")

_Trial = TypeVar("_Trial")


class Slot(NamedTuple):
    """The identity of a trial, by which a run resumes."""

    arm: str
    task: str
    repeat: int = 0


class Design(NamedTuple):
    name: str
    path: Path
    tasks: Mapping[str, Case]
    learning: Sequence[str]
    scenarios: Mapping[str, Sequence[str]]
    repeats: int
    seed: int
    knowledge_files: Sequence[Path]
    is_external: bool
    probe: Sequence[str]
    wait: float
    hide: Sequence[Path]

    @property
    def setting(self) -> Case:
        """Any task will do for what they share: the agent, the workspace and the base folder."""
        return next(iter(self.tasks.values()))

    @property
    def measured(self) -> list[str]:
        return [task for tasks in self.scenarios.values() for task in tasks]

    def runs(self) -> dict[str, int]:
        each_arm = len(self.measured) * self.repeats
        return {LEARNING: len(self.learning), REPLAY: each_arm, FRESH: each_arm}

    def warnings(self) -> list[str]:
        found = list(filter(None, (idle_agent_warning(self.tasks[task]) for task in self.measured)))
        for scenario, tasks in self.scenarios.items():
            if not can_reach_verdict(len(tasks), self.repeats):
                found.append(
                    f"{scenario} cannot reach a verdict with {counted(len(tasks), 'task')} and "
                    f"{counted(self.repeats, 'repeat')}. It takes 6 tasks, or one task with 4 repeats."
                )
        if unused := sorted(set(self.tasks) - {*self.learning, *self.measured}):
            found.append(f"These tasks are in no scenario and are never run: {', '.join(unused)}.")
        if self.is_external:
            found.append(
                "The external store is shared: memory-loop cannot isolate it, freeze it or roll it back. "
                "The arms differ only if the agent honours MEMORY_LOOP_KNOWLEDGE_ACCESS."
            )
        return found


def interleaved(tasks: Sequence[str], repeats: int, seed: int) -> Iterator[Slot]:
    """Each pair runs together, in a seeded order, so that drift over time falls on both arms alike."""
    chance = random.Random(seed)
    for repeat in range(repeats):
        for task in chance.sample(tasks, len(tasks)):
            for arm in chance.sample([REPLAY, FRESH], 2):
                yield Slot(arm, task, repeat)


def pairs_of(task: str, repeats: int, scored: Mapping[Slot, _Trial]) -> list[tuple[_Trial, _Trial]]:
    """The replay and the fresh trial of each repeat. One whose partner was not scored is left out."""
    slots = ((Slot(REPLAY, task, repeat), Slot(FRESH, task, repeat)) for repeat in range(repeats))
    return [
        (scored[replay], scored[fresh]) for replay, fresh in slots if replay in scored and fresh in scored
    ]


def design_from(document: Document, path: Path) -> Design:
    """The document has passed the schema."""
    spec: dict[str, Any] = document.data
    shared = {key: spec[key] for key in _SHARED_KEYS if key in spec}
    tasks: dict[str, Case] = {}
    for index, task in enumerate(spec["tasks"]):
        if task["id"] in tasks:
            raise document.error(("tasks", index, "id"), f"two tasks are called {task['id']!r}. Rename one.")
        tasks[task["id"]] = case_from({**shared, **task}, path.parent)
        vet_checks(document, ("tasks", index), tasks[task["id"]])
    _vet_roles(document, tasks)

    def paths(names: Sequence[str]) -> list[Path]:
        return [Path(resolve_path(name, str(path.parent))) for name in names]

    knowledge = spec.get("knowledge", {})
    external = knowledge.get("external")
    if not (spec.get("learning") or knowledge.get("files") or external is not None):
        raise document.error((), "the arms would not differ. Give `learning` tasks, `knowledge`, or both.")
    return Design(
        name=spec["name"],
        path=path,
        tasks=tasks,
        learning=spec.get("learning", []),
        scenarios={name: listed for name, listed in spec["scenarios"].items() if listed},
        repeats=spec.get("repeats", 1),
        seed=spec.get("seed", 0),
        knowledge_files=paths(knowledge.get("files", ())),
        is_external=external is not None,
        probe=(external or {}).get("probe", ()),
        wait={**knowledge, **(external or {})}.get("wait", DEFAULT_WAIT_SECONDS),
        hide=paths(spec.get("hide", ())),
    )


def _vet_roles(document: Document, tasks: Mapping[str, Case]) -> None:
    learning = document.data.get("learning", [])
    for index, task in enumerate(learning):
        if task not in tasks or task in learning[:index]:
            raise document.error(("learning", index), f"task {task!r} must be under `tasks`, and here once.")
    roles: dict[str, str] = {}
    for scenario, listed in document.data["scenarios"].items():
        for index, task in enumerate(listed):
            problem = ""
            if task not in tasks:
                problem = "is not under `tasks`. Add it there."
            elif task in roles:
                problem = f"is already in {roles[task]}. Give it one role."
            elif scenario == EXACT_REPLAY and task not in learning:
                problem = "is not a learning task. Add it to `learning`, or move it to related_transfer."
            elif scenario != EXACT_REPLAY and task in learning:
                problem = "is a learning task, so it shows no transfer. Move it to exact_replay."
            if problem:
                raise document.error(("scenarios", scenario, index), f"task {task!r} {problem}")
            roles[task] = scenario
    if not roles:
        raise document.error(("scenarios",), "nothing would be measured. List at least one task.")
