"""The report, derived from the stored trials alone. Pure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memory_loop.experiment.design import ARMS, FRESH, REPLAY, Slot, pairs_of
from memory_loop.experiment.readiness import NOT_READY, UNVERIFIED
from memory_loop.experiment.store import slot_of
from memory_loop.statistics import Score, compare
from memory_loop.storage.journal import Record
from memory_loop.text import counted
from memory_loop.transcripts.steps import Usage
from memory_loop.trials.result import ERROR, PASS

UNAVAILABLE = "unavailable"

Report = dict[str, Any]


class _Mark(NamedTuple):
    status: str
    retrieved: bool | None
    used: bool | None
    message: str


def build(manifest: Record, trials: Iterable[Record]) -> Report:
    marks: dict[Slot, _Mark] = {}
    arms: dict[str, dict[str, Any]] = {arm: {"runs": 0, **Usage()._asdict()} for arm in ARMS}
    counts: Counter[str] = Counter()
    models = set()
    for trial in trials:
        slot = slot_of(trial)
        counts["retried"] += slot in marks
        counts["tampered"] += bool(trial.get("tampered"))
        marks[slot] = _Mark(
            trial["status"], trial.get("retrieved"), trial.get("used"), trial.get("message", "")
        )
        if trial["status"] != ERROR and trial["model"]:
            models.add(trial["model"])
        spent = arms[slot.arm]
        spent["runs"] += 1
        for name in Usage._fields:
            if trial.get(name) is not None:
                spent[name] = (spent[name] or 0) + trial[name]

    scenarios = {
        name: _scenario(tasks, manifest["repeats"], marks) for name, tasks in manifest["scenarios"].items()
    }
    errors = Counter(mark.message for mark in marks.values() if mark.status == ERROR)
    return {
        "name": manifest["name"],
        "readiness": UNVERIFIED
        if manifest["released_unverified"]
        else manifest.get("readiness") or NOT_READY,
        "warnings": [*manifest["warnings"], *_warnings(manifest, scenarios, errors, counts["tampered"])],
        "scenarios": scenarios,
        "arms": arms,
        "errors": sum(errors.values()),
        "errors_retried": counts["retried"],
        "models": sorted(models),
        "fingerprints": manifest["fingerprints"],
        "frozen_knowledge": manifest.get("frozen_knowledge"),
    }


def _scenario(tasks: Sequence[str], repeats: int, marks: Mapping[Slot, _Mark]) -> dict[str, Any]:
    scores: dict[str, Score] = {}
    paired: list[tuple[_Mark, _Mark]] = []
    slots = [
        Slot(arm, task, repeat) for arm in (REPLAY, FRESH) for task in tasks for repeat in range(repeats)
    ]
    ran = [slot for slot in slots if slot in marks]
    scored = {slot: marks[slot] for slot in ran if marks[slot].status != ERROR}
    for task in tasks:
        pairs = pairs_of(task, repeats, scored)
        scores[task] = Score.of((replay.status == PASS, fresh.status == PASS) for replay, fresh in pairs)
        paired += pairs

    comparison = compare(list(scores.values()))
    return {
        "tasks": len(tasks),
        "pairs": len(paired),
        "errors": len(ran) - len(scored),
        "not_run": len(slots) - len(ran),
        "replay_pass_rate": comparison.first_rate,
        "fresh_pass_rate": comparison.second_rate,
        "difference": comparison.difference,
        "interval": list(comparison.interval),
        "p_value": comparison.p_value,
        "verdict": comparison.verdict,
        "method": comparison.method,
        "worse": [task for task, score in scores.items() if score.first < score.second],
        "retrieval": _retrieval([replay for replay, _ in paired]),
        "utilization": _rate(replay.used for replay, _ in paired),
        "fresh_utilization": _rate(fresh.used for _, fresh in paired),
        "fresh_retrieval": _retrieval([fresh for _, fresh in paired]),
    }


def _retrieval(marks: Sequence[_Mark]) -> float | str:
    """An agent that traces retrieval at all is taken to have had none where its trace shows none."""
    is_traced = any(mark.retrieved is not None for mark in marks)
    return _rate(bool(mark.retrieved) for mark in marks if is_traced)


def _rate(evidence: Iterable[bool | None]) -> float | str:
    known = [each for each in evidence if each is not None]
    return sum(known) / len(known) if known else UNAVAILABLE


def _warnings(
    manifest: Record, scenarios: Mapping[str, Any], errors: Counter[str], tampered: int
) -> list[str]:
    found = []
    if manifest["released_unverified"]:
        found.append(
            "Readiness is unverified: the replay arm may have run before the store had the knowledge."
        )
    found += [
        f"{counted(count, 'trial')} errored, left out in pairs: {why}" for why, count in errors.most_common(3)
    ]
    if missing := sum(scenario["not_run"] for scenario in scenarios.values()):
        found.append(f"The run is incomplete by {counted(missing, 'trial')}. Run it again to resume.")
    if tampered:
        found.append(
            f"{counted(tampered, 'replay trial')} changed a copy of the knowledge; no other saw that."
        )
    for name, scenario in scenarios.items():
        if scenario["replay_pass_rate"] == scenario["fresh_pass_rate"] == 0:
            found.append(f"No trial of {name} passed in either arm. Check the answers in trials.jsonl.")
        if scenario["fresh_retrieval"] not in (UNAVAILABLE, 0):
            found.append(f"The fresh arm retrieved knowledge in {name}, so it is no control.")
    return found
