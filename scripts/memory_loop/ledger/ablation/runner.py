"""Chooses the rules to ablate, and runs their ablations side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.ledger.ablation import measurement
from memory_loop.ledger.ablation.measurement import HURTS, Measurement
from memory_loop.ledger.ablation.pairs import Ablation
from memory_loop.ledger.bench import Bench, Limits, Run, opened
from memory_loop.ledger.scope import Scope
from memory_loop.lessons.files import all_lessons
from memory_loop.lessons.lesson import Lesson
from memory_loop.lessons.naming import find_rule
from memory_loop.text import digest
from memory_loop.trials.budget import Budget, OverBudget


def chosen(scope: Scope, name: str | None, repeats: int | None) -> list[Ablation]:
    """The rule of this name, or else each that has an accepted correction and can be tested."""
    # A rule's copies in other files go with it, so they count once.
    wanted, seen = [], set()
    for rule in all_lessons(scope.readings):
        if rule.ref not in seen:
            wanted.append(rule)
            seen |= scope.refs_of(rule) if scope.linked(rule) else set()
    if name:
        wanted = [find_rule(scope.readings, name)]
    ablations, refusals = [], []
    for rule in wanted:
        if any(each.key in scope.accepted for each in scope.linked(rule)):
            try:
                ablations.append(_faithful(scope, rule, repeats))
            except Refused as error:
                refusals.append(str(error))
    if not ablations:
        none = tr(
            f"no accepted correction is linked to {'that' if name else 'a'} lesson. Give one a `lesson`.",
            f"{'그 ' if name else ''}규칙에 연결된 교정 중 승인된 것이 없습니다. 교정에 `lesson`을 적으세요.",
        )
        raise Refused("\n".join(refusals) or none)
    for refusal in refusals:
        scope.warn(refusal)
    return ablations


def measure(
    scope: Scope, ablations: Sequence[Ablation], limits: Limits, on_run: Callable[[], None]
) -> tuple[list[Measurement], Budget]:
    """Store each result as it comes. The runs are kept until all are whole, so that it can resume."""
    scope.projects.prepare(correction for each in ablations for correction in each.corrections)
    found = {}
    with opened(scope, digest([each.rule.digest for each in ablations])[:12], limits, on_run) as bench:
        for ablation in _as_they_end(ablations, bench):
            found[ablation] = ablation.measurement(bench)
            measurement.save(scope.home, found[ablation])
        if all(each.is_whole for each in found.values()):
            bench.forget()
    return [found[each] for each in ablations], bench.budget


def _faithful(scope: Scope, rule: Lesson, repeats: int | None) -> Ablation:
    ablation = Ablation(scope, rule, repeats)
    if not ablation.corrections:
        raise Refused(
            tr(
                f"Claude Code does not load {rule.file} for its corrections, so line {rule.line} can have no "
                "effect. `memory-loop status` says how to load it.",
                f"교정을 실행할 때 Claude Code가 {rule.file} 파일을 불러오지 않아 "
                f"{rule.line}번째 줄은 효과가 "
                "없습니다. 불러오는 방법은 `memory-loop status`에서 확인하세요.",
            )
        )
    ablation.require_faithful()
    return ablation


def _as_they_end(ablations: Sequence[Ablation], bench: Bench) -> Iterator[Ablation]:
    """Run no more of them at once than the jobs need. At the cost cap, the pairs that did run still count."""
    waiting, has_cross_checked = list(ablations), False
    with suppress(OverBudget):
        while waiting:
            batch: list[Run] = []
            for ablation in list(waiting):
                if len(batch) >= bench.jobs:
                    break
                if runs := ablation.next_runs(bench):
                    batch += runs
                    continue
                found = ablation.measurement(bench)
                # The ledger advises dropping one such rule at a time, so the rest would be paid for in vain.
                if found.speaks_against_the_rule and (found.verdict == HURTS or not has_cross_checked):
                    has_cross_checked = True
                    while runs := ablation.cross_checks(bench):
                        bench.run_all(runs)
                waiting.remove(ablation)
                yield ablation
            bench.run_all(batch)
    yield from waiting
