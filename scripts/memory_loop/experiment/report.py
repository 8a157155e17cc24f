"""The report and its JSON, derived from the stored trials alone. Pure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from memory_loop.core.language import tr
from memory_loop.core.statistics import Comparison, Score, compare
from memory_loop.core.text import counted
from memory_loop.experiment.design import ARMS, FRESH, REPLAY, Slot, pairs_of
from memory_loop.experiment.readiness import NOT_READY, UNVERIFIED
from memory_loop.experiment.store import Manifest, StoredTrial
from memory_loop.transcripts.steps import Usage
from memory_loop.trials.result import PASS


class TaskResult(NamedTuple):
    id: str
    score: Score
    """Its `first` is the replay arm, and its `second` the fresh arm."""
    errors: int
    not_run: int
    is_judged: bool


class KnowledgeUse(NamedTuple):
    """The shares of one arm's trials that retrieved knowledge, and that used it. None where nothing tells."""

    retrieval: float | None
    utilization: float | None


class Scenario(NamedTuple):
    name: str
    tasks: list[TaskResult]
    comparison: Comparison
    replay: KnowledgeUse
    fresh: KnowledgeUse

    @property
    def pairs(self) -> int:
        return sum(task.score.pairs for task in self.tasks)

    @property
    def errors(self) -> int:
        return sum(task.errors for task in self.tasks)

    @property
    def not_run(self) -> int:
        return sum(task.not_run for task in self.tasks)

    @property
    def worse(self) -> list[str]:
        return [task.id for task in self.tasks if task.score.first < task.score.second]

    @property
    def is_judged(self) -> bool:
        return any(task.is_judged for task in self.tasks)


class Spending(NamedTuple):
    runs: int
    usage: Usage


class ExperimentReport(NamedTuple):
    manifest: Manifest
    readiness: str
    warnings: list[str]
    scenarios: list[Scenario]
    arms: dict[str, Spending]
    errors: int
    errors_retried: int
    models: list[str]
    judge_models: list[str]


def build(manifest: Manifest, trials: Sequence[StoredTrial]) -> ExperimentReport:
    latest = {trial.slot: trial for trial in trials}
    scenarios = [
        _scenario(name, tasks, manifest.repeats, latest) for name, tasks in manifest.scenarios.items()
    ]
    errors = Counter(str(trial.message) for trial in latest.values() if not trial.is_scored)
    tampered = sum(trial.tampered for trial in trials)
    scored = [trial for trial in trials if trial.is_scored]
    return ExperimentReport(
        manifest=manifest,
        readiness=UNVERIFIED if manifest.released_unverified else manifest.readiness or NOT_READY,
        warnings=[*map(str, manifest.warnings), *_warnings(manifest, scenarios, errors, tampered)],
        scenarios=scenarios,
        arms={arm: _spending([trial.usage for trial in trials if trial.slot.arm == arm]) for arm in ARMS},
        errors=sum(errors.values()),
        errors_retried=len(trials) - len(latest),
        models=sorted({trial.model for trial in scored} - {""}),
        judge_models=sorted({trial.judge_model for trial in scored} - {""}),
    )


def _spending(usages: Sequence[Usage]) -> Spending:
    return Spending(len(usages), reduce(Usage.plus, usages, Usage()))


def _scenario(name: str, ids: Sequence[str], repeats: int, latest: Mapping[Slot, StoredTrial]) -> Scenario:
    tasks, paired = [], []
    for task in ids:
        slots = [Slot(arm, task, repeat) for arm in (REPLAY, FRESH) for repeat in range(repeats)]
        ran = [latest[slot] for slot in slots if slot in latest]
        scored = {trial.slot: trial for trial in ran if trial.is_scored}
        pairs = pairs_of(task, repeats, scored)
        score = Score.of((replay.status == PASS, fresh.status == PASS) for replay, fresh in pairs)
        is_judged = any(trial.is_judged for trial in scored.values())
        tasks.append(TaskResult(task, score, len(ran) - len(scored), len(slots) - len(ran), is_judged))
        paired += pairs
    replay, fresh = (_evidence([pair[side] for pair in paired]) for side in (0, 1))
    return Scenario(name, tasks, compare([task.score for task in tasks]), replay, fresh)


def _evidence(trials: Sequence[StoredTrial]) -> KnowledgeUse:
    """How often these trials retrieved the knowledge, and used it.

    If any of them traces retrieval, one whose trace shows none counts as having retrieved nothing.
    """
    is_traced = any(trial.retrieved is not None for trial in trials)
    retrieval = _rate(bool(trial.retrieved) for trial in trials if is_traced)
    return KnowledgeUse(retrieval, _rate(trial.used for trial in trials))


def _rate(evidence: Iterable[bool | None]) -> float | None:
    known = [flag for flag in evidence if flag is not None]
    return sum(known) / len(known) if known else None


def _warnings(
    manifest: Manifest, scenarios: Sequence[Scenario], errors: Counter[str], tampered: int
) -> Iterator[str]:
    if manifest.released_unverified:
        yield tr(
            "Readiness is unverified: the replay arm may have run before the store had the knowledge.",
            "준비 상태를 확인하지 못했습니다. "
            "저장소에 지식이 들어가기 전에 replay 그룹이 실행되었을 수 있습니다.",
        )
    for why, count in errors.most_common(3):
        yield tr(
            f"{counted(count, 'trial')} errored, left out in pairs: {why}",
            f"시행 {count}개에 오류가 나서 쌍 단위로 제외했습니다: {why}",
        )
    if missing := sum(scenario.not_run for scenario in scenarios):
        yield tr(
            f"The run is incomplete by {counted(missing, 'trial')}. Run it again to resume.",
            f"시행 {missing}개가 남았습니다. 다시 실행하면 이어서 진행합니다.",
        )
    if tampered:
        yield tr(
            f"{counted(tampered, 'replay trial')} changed a copy of the knowledge; no other saw that.",
            f"replay 시행 {tampered}개가 지식 사본을 바꿨습니다. 다른 시행에는 영향이 없습니다.",
        )
    for scenario in scenarios:
        if scenario.comparison.first_rate == scenario.comparison.second_rate == 0:
            yield tr(
                f"No trial of {scenario.name} passed in either arm. Check the answers in trials.jsonl.",
                f"{scenario.name}의 시행이 어느 그룹에서도 통과하지 못했습니다. "
                "trials.jsonl의 답변을 확인하세요.",
            )
        if scenario.fresh.retrieval:
            yield tr(
                f"The fresh arm retrieved knowledge in {scenario.name}, so it is no control.",
                f"{scenario.name}에서 fresh 그룹이 지식을 가져왔으므로 대조군이 될 수 없습니다.",
            )


def as_json(report: ExperimentReport) -> dict[str, object]:
    return {
        "name": report.manifest.name,
        "readiness": report.readiness,
        "warnings": report.warnings,
        "scenarios": {scenario.name: _scenario_json(scenario) for scenario in report.scenarios},
        "tasks": [_task_json(task, scenario) for scenario in report.scenarios for task in scenario.tasks],
        "arms": {arm: {"runs": spent.runs, **spent.usage._asdict()} for arm, spent in report.arms.items()},
        "errors": report.errors,
        "errors_retried": report.errors_retried,
        "models": report.models,
        "judge_models": report.judge_models,
        "fingerprints": report.manifest.fingerprints,
        "frozen_knowledge": report.manifest.frozen_knowledge,
    }


def _scenario_json(scenario: Scenario) -> dict[str, object]:
    comparison = scenario.comparison
    return {
        "tasks": len(scenario.tasks),
        "pairs": scenario.pairs,
        "errors": scenario.errors,
        "not_run": scenario.not_run,
        "replay_pass_rate": comparison.first_rate,
        "fresh_pass_rate": comparison.second_rate,
        "difference": comparison.difference,
        "interval": list(comparison.interval),
        "p_value": comparison.p_value,
        "verdict": comparison.verdict,
        "method": comparison.method,
        "judged": scenario.is_judged,
        "worse": scenario.worse,
        "retrieval": _share(scenario.replay.retrieval),
        "utilization": _share(scenario.replay.utilization),
        "fresh_utilization": _share(scenario.fresh.utilization),
        "fresh_retrieval": _share(scenario.fresh.retrieval),
    }


def _task_json(task: TaskResult, scenario: Scenario) -> dict[str, object]:
    return {
        "id": task.id,
        "scenario": scenario.name,
        "pairs": task.score.pairs,
        "replay_passes": task.score.first,
        "fresh_passes": task.score.second,
        "errors": task.errors,
        "not_run": task.not_run,
        "judged": task.is_judged,
    }


def _share(rate: float | None) -> float | str:
    return "unavailable" if rate is None else rate
