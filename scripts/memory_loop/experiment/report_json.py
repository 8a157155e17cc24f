"""The report as JSON. Its keys are a public interface."""

from __future__ import annotations

from memory_loop.experiment.report import Report, Scenario, Task


def as_json(report: Report) -> dict[str, object]:
    return {
        "name": report.manifest.name,
        "readiness": report.readiness,
        "warnings": report.warnings,
        "scenarios": {scenario.name: _scenario(scenario) for scenario in report.scenarios},
        "tasks": [_task(task, scenario) for scenario in report.scenarios for task in scenario.tasks],
        "arms": {arm: {"runs": spent.runs, **spent.usage._asdict()} for arm, spent in report.arms.items()},
        "errors": report.errors,
        "errors_retried": report.errors_retried,
        "models": report.models,
        "judge_models": report.judge_models,
        "fingerprints": report.manifest.fingerprints,
        "frozen_knowledge": report.manifest.frozen_knowledge,
    }


def _scenario(scenario: Scenario) -> dict[str, object]:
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


def _task(task: Task, scenario: Scenario) -> dict[str, object]:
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
