"""An experiment as its file describes it, and the trials that follow from that. Pure."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from memory_loop.claude_code.loading.disk import RESULTS_MARKER
from memory_loop.core.language import Words
from memory_loop.core.statistics import can_reach_verdict
from memory_loop.core.text import counted
from memory_loop.trials.case import Case
from memory_loop.trials.vetting import idle_agent_warning

LEARNING, REPLAY, FRESH = ARMS = ("learning", "replay", "fresh")
EXACT_REPLAY = "exact_replay"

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
    is_in_place: bool
    """Whether the knowledge files are instruction files, which Claude Code is to load by itself."""
    is_external: bool
    probe: Sequence[str]
    wait: float
    hide: Sequence[Path]

    @property
    def setting(self) -> Case:
        """One task, to stand for what all tasks share: the agent, the workspace and the base folder."""
        return next(iter(self.tasks.values()))

    @property
    def measured(self) -> list[str]:
        return [task for tasks in self.scenarios.values() for task in tasks]

    def runs(self) -> dict[str, int]:
        per_arm = len(self.measured) * self.repeats
        return {LEARNING: len(self.learning), REPLAY: per_arm, FRESH: per_arm}

    def warnings(self) -> Iterator[Words]:
        yield from filter(None, (idle_agent_warning(self.tasks[task]) for task in self.measured))
        for scenario, tasks in self.scenarios.items():
            if not can_reach_verdict(len(tasks), self.repeats):
                yield Words(
                    f"{scenario} cannot reach a verdict with {counted(len(tasks), 'task')} and "
                    f"{counted(self.repeats, 'repeat')}. It takes 6 tasks, or one task with 4 repeats.",
                    f"{scenario}: 과제 {len(tasks)}개와 반복 {self.repeats}회로는 판정할 수 없습니다. "
                    "과제 6개, 또는 과제 하나에 반복 4회가 필요합니다.",
                )
        if unused := ", ".join(sorted(set(self.tasks) - {*self.learning, *self.measured})):
            yield Words(
                f"These tasks are in no scenario and are never run: {unused}.",
                f"어느 시나리오에도 없어 실행되지 않는 과제: {unused}.",
            )
        if blank := ", ".join(task.id for task in self.tasks.values() if task.prompt.startswith("TODO ask")):
            yield Words(f"These tasks are not filled in yet: {blank}.", f"아직 채우지 않은 과제: {blank}.")
        if self.is_external:
            yield Words(
                "The external store is shared: memory-loop cannot isolate it, freeze it or roll it back. "
                "The arms differ only if the agent honours MEMORY_LOOP_KNOWLEDGE_ACCESS.",
                "외부 저장소는 공유되므로 memory-loop가 격리하거나 고정하거나 되돌릴 수 없습니다. "
                "에이전트가 MEMORY_LOOP_KNOWLEDGE_ACCESS를 지켜야만 그룹 간에 차이가 생깁니다.",
            )


def interleaved(tasks: Sequence[str], repeats: int, seed: int) -> Iterator[Slot]:
    """The replay and fresh trials, in the order to run them.

    Each pair runs together, in a seeded order, so that drift over time falls on both arms alike.
    """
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


def is_results_folder(path: Path) -> bool:
    return path.is_dir() and (path / RESULTS_MARKER).exists()
