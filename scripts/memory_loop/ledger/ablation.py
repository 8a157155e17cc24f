"""Measures one lesson: its corrections, run with all the lessons and with all but that one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_loop import clock
from memory_loop.errors import Refused
from memory_loop.experiment.design import FRESH, REPLAY, Slot, interleaved, pairs_of
from memory_loop.ledger.lineage import Lineage
from memory_loop.lessons.cutting import without
from memory_loop.lessons.files import all_lessons
from memory_loop.lessons.lesson import Lesson
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project
from memory_loop.replay.store import Store
from memory_loop.statistics import Score, can_reach_verdict, compare
from memory_loop.storage import journal
from memory_loop.storage.journal import Record, Warn
from memory_loop.storage.locks import locked_state
from memory_loop.text import counted, one_line
from memory_loop.trials.budget import OverBudget
from memory_loop.trials.executor import Executor
from memory_loop.trials.result import ERROR, PASS, Result

_FIELDS: dict[str, type] = {
    "lesson": str,
    "text": str,
    "pairs": int,
    "passed_with": int,
    "passed_without": int,
    "verdict": str,
    "corrections": list,
    "errors": int,
    "not_run": int,
}


class Target(NamedTuple):
    lesson: Lesson
    corrections: list[Correction]


def targets(
    store: Store, corrections: Sequence[Correction], projects: Mapping[Path, Project]
) -> list[Target]:
    """Each lesson that has a correction. A correction's own project says what its lessons are."""
    found: dict[str, Target] = {}
    for folder, project in projects.items():
        linked = Lineage(store, project.config, project.readings).grouped(
            each for each in corrections if each.project == folder
        )
        for lesson in all_lessons(project.readings):
            if own := linked.pop(lesson.digest, None):
                found.setdefault(lesson.digest, Target(lesson, [])).corrections.extend(own)
    return list(found.values())


def ablate(
    target: Target,
    projects: Mapping[Path, Project],
    repeats: int,
    executor: Executor,
) -> Record:
    """Both arms get their lessons by the same route, so that they differ in the one lesson alone."""
    corrections = {each.id: each for each in target.corrections}
    variants = {}
    for folder in {each.project for each in target.corrections}:
        project = projects[folder]
        variants[folder] = {
            REPLAY: project.texts,
            FRESH: without(project.readings, target.lesson),
        }
    results: dict[Slot, Result] = {}

    def attempt(slot: Slot) -> None:
        correction = corrections[slot.task]
        variant = variants[correction.project][slot.arm]
        results[slot] = executor.run(projects[correction.project].trial(correction, variant))

    slots = list(interleaved(list(corrections), repeats, seed=0))
    with suppress(OverBudget):  # the pairs that did run still count
        executor.each(slots, attempt)
    return _record(target, results, repeats, not_run=len(slots) - len(results))


def _record(target: Target, results: Mapping[Slot, Result], repeats: int, not_run: int) -> Record:
    scored = {slot: result for slot, result in results.items() if result.status != ERROR}
    scores = []
    for correction in target.corrections:
        pairs = pairs_of(correction.id, repeats, scored)
        agents = {(each.transcript.model, each.transcript.version) for pair in pairs for each in pair}
        if len(agents) > 1:
            raise Refused(
                f"the model or agent changed while {correction.id} ran: {sorted(agents)}. Run it again."
            )
        scores.append(Score.of((first.status == PASS, second.status == PASS) for first, second in pairs))
    comparison = compare(scores)
    errors = [result.message.english for result in results.values() if result.status == ERROR]
    return {
        "format": journal.FORMAT,
        "ts": clock.timestamp(),
        "lesson": target.lesson.ref,
        "text": target.lesson.text,
        "corrections": [each.id for each in target.corrections],
        "pairs": sum(score.pairs for score in scores),
        "passed_with": sum(score.first for score in scores),
        "passed_without": sum(score.second for score in scores),
        "difference": comparison.difference,
        "interval": list(comparison.interval),
        "p_value": comparison.p_value,
        "method": comparison.method,
        "verdict": comparison.verdict,
        "errors": len(errors),
        "error_messages": sorted(set(errors)),
        "not_run": not_run,
    }


def design_warning(target: Target, repeats: int) -> str:
    if can_reach_verdict(len(target.corrections), repeats):
        return ""
    return (
        f"{counted(len(target.corrections), 'correction')} with {counted(repeats, 'repeat')} cannot reach a "
        "verdict, so only the counts will tell. It takes 6 corrections, or one with 4 repeats."
    )


def describe(record: Record) -> str:
    pairs = record["pairs"]
    lines = [one_line(record["text"])]
    if pairs:
        lines += [
            f"  The agent passed with it in {record['passed_with']} of {pairs} runs.",
            f"  The agent passed without it in {record['passed_without']} of {pairs} runs.",
            f"  Verdict: {record['verdict']} (p = {record['p_value']:.3g}, {record['method']})",
        ]
    if pairs and record["passed_without"] == pairs:
        lines.append("  That is no proof that it is useless: other tasks or models may need it.")
    if record["errors"]:
        lines.append(f"  {counted(record['errors'], 'run')} errored: {' '.join(record['error_messages'])}")
    if record["not_run"]:
        lines.append(f"  The cost cap left out {counted(record['not_run'], 'run')}. Raise --max-cost.")
    return "\n".join(lines)


def save(home: str, record: Record) -> None:
    with locked_state(_path(home).parent):
        journal.append(_path(home), [record])


def stored(home: str, warn: Warn) -> list[Record]:
    """Oldest first."""
    return [
        each for _, each in journal.read(_path(home), lambda each: journal.has_fields(each, _FIELDS), warn)
    ]


def _path(home: str) -> Path:
    return Path(home, "ledger", "ablations.jsonl")
