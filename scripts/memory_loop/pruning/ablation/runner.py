"""Measures rules side by side: each one's corrections, run with all the rules and with all but that one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from memory_loop.core import clock
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.statistics import ALPHA, Score, compare_stratified
from memory_loop.core.text import digest
from memory_loop.pruning.ablation import measurement, stopping
from memory_loop.pruning.ablation.measurement import HURTS, INCONCLUSIVE, Measurement, Stratum
from memory_loop.pruning.bench import Bench, BenchRun, RunLimits, Variant, opened
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project
from memory_loop.rules.files import all_rules
from memory_loop.rules.identity import lookup
from memory_loop.rules.identity.lookup import find_rule
from memory_loop.rules.rule import Rule
from memory_loop.rules.variants import cutting
from memory_loop.trials.budget import Budget, OverBudget
from memory_loop.trials.result import ERROR, PASS

_ERRORS_BEFORE_GIVING_UP = 3


class Pair(NamedTuple):
    present: BenchRun
    absent: BenchRun

    @property
    def in_order(self) -> Sequence[BenchRun]:
        """The two runs. The arms take turns to go first, so that neither always meets a warm cache."""
        return self[::-1] if self.present.repeat % 2 else self


class Ablation:
    """One rule's ablation, which says what runs it wants next. With no `repeats`, it stops once it knows."""

    def __init__(self, scope: ProjectRules, rule: Rule, repeats: int | None) -> None:
        self._scope, self.rule, self._repeats = scope, rule, repeats
        self.corrections = scope.measuring(rule)
        self._arms: dict[Project, tuple[Variant, Variant]] = {}
        self._pairs: list[list[Pair]] = [[] for _ in self.corrections]

    @property
    def most_runs(self) -> int:
        return 2 * (self._repeats or stopping.CLEAN_RUNS) * len(self.corrections)

    def require_faithful(self) -> None:
        """Raise Refused unless the arms would differ in this rule alone."""
        for correction in self.corrections:
            project = self._scope.projects.of(correction)
            removed = lookup.copies(project.readings, self.rule)
            project.require_faithful(correction, self._pair(correction, 0).absent.variant.texts, removed)

    def next_runs(self, bench: Bench) -> list[BenchRun]:
        """The runs to make next. There are none once the ablation is done."""
        for index in self._next_pairs(bench):
            self._pairs[index].append(self._pair(self.corrections[index], len(self._pairs[index])))
        runs = [run for pair in self._in_turns() for run in pair.in_order]
        return [run for run in runs if bench.result(run) is None]

    def cross_checks(self, bench: Bench) -> list[BenchRun]:
        """The runs still to make: each other correction once without the rule, and with it if that fails."""
        return [run for run in self._deciding_runs(bench) if bench.result(run) is None]

    def measurement(self, bench: Bench) -> Measurement:
        scores = self._scores(bench)
        comparison = compare_stratified(scores)
        p_needed = ALPHA if self._repeats else stopping.threshold(scores)
        results = [result for pair in self._in_turns() for run in pair if (result := bench.result(run))]
        errors = [str(result.message) for result in results if result.status == ERROR]
        summary = Measurement(
            ts=clock.timestamp(),
            lesson=self.rule.ref,
            text=self.rule.text,
            corrections=[correction.id for correction in self.corrections],
            pairs=sum(score.pairs for score in scores),
            passed_with=sum(score.first for score in scores),
            passed_without=sum(score.second for score in scores),
            difference=comparison.difference,
            interval=comparison.interval,
            p_value=comparison.p_value,
            method=comparison.method,
            verdict=comparison.verdict if self._repeats or stopping.has_verdict(scores) else INCONCLUSIVE,
            errors=len(errors),
            error_messages=sorted(set(errors)),
            not_run=0 if self._is_done(bench, len(results)) else max(1, self.most_runs - len(results)),
            p_needed=p_needed,
            fingerprint=self.rule.fingerprint,
            by_correction=tuple(self._stratum(bench, *scored) for scored in zip(self.corrections, scores)),
            beside=tuple(self._scope.blocks_given_to(self.corrections)),
            judged=any(result.is_judged for result in results),
        )
        return (
            summary._replace(needed_by=self._needed_by(bench)) if summary.speaks_against_the_rule else summary
        )

    def _is_done(self, bench: Bench, results: int) -> bool:
        return results == 2 * sum(map(len, self._pairs)) and not self._next_pairs(bench)

    def _next_pairs(self, bench: Bench) -> list[int]:
        """The index of the correction, for each pair to add."""
        if self._repeats:
            return [
                position
                for position, pairs in enumerate(self._pairs)
                for _ in range(self._repeats - len(pairs))
            ]
        scores = self._scores(bench)
        lost = [len(pairs) - score.pairs for pairs, score in zip(self._pairs, scores)]
        index = stopping.next_pair(
            scores, [position for position, count in enumerate(lost) if count >= _ERRORS_BEFORE_GIVING_UP]
        )
        return [] if index is None else [index]

    def _in_turns(self) -> list[Pair]:
        return sorted((pair for pairs in self._pairs for pair in pairs), key=lambda pair: pair.present.repeat)

    def _scores(self, bench: Bench) -> list[Score]:
        passes = [
            [(_passed(bench, pair.present), _passed(bench, pair.absent)) for pair in pairs]
            for pairs in self._pairs
        ]
        return [
            Score.of((a, b) for a, b in outcomes if a is not None and b is not None) for outcomes in passes
        ]

    def _others(self) -> list[Pair]:
        """A pair for each other correction that could need the rule."""
        own_keys = {correction.key for correction in self.corrections}
        return [
            self._pair(correction, 0)
            for correction in self._scope.affected_by([self.rule.file])
            if correction.key not in own_keys
        ]

    def _deciding_runs(self, bench: Bench) -> list[BenchRun]:
        """For each other correction, its run without the rule or, if that failed, its run with the rule."""
        return [
            pair.present if _passed(bench, pair.absent) is False else pair.absent for pair in self._others()
        ]

    def _needed_by(self, bench: Bench) -> tuple[str, ...] | None:
        """The other corrections that pass only with the rule, by id. None if a run erred or is missing."""
        if any(_passed(bench, run) is None for run in self._deciding_runs(bench)):
            return None
        failed = (pair.present for pair in self._others() if not _passed(bench, pair.absent))
        return tuple(run.correction.id for run in failed if _passed(bench, run))

    def _pair(self, correction: Correction, repeat: int) -> Pair:
        """A run with the rule and one without. Both are variants, to get their rules by the same route."""
        project = self._scope.projects.of(correction)
        if project not in self._arms:
            absent = {**project.texts, **cutting.without(project.readings, self.rule)}
            self._arms[project] = Variant(project.texts), Variant(absent)
        return Pair(*(BenchRun(correction, arm, repeat) for arm in self._arms[project]))

    def _stratum(self, bench: Bench, correction: Correction, score: Score) -> Stratum:
        definition, model = self._scope.definition(correction), bench.models.get(correction.key, "")
        return Stratum(correction.id, correction.key, definition, model, correction.last_batch, *score)


def _passed(bench: Bench, run: BenchRun) -> bool | None:
    """Whether the run passed. None if it erred, or has not been made."""
    result = bench.result(run)
    return None if result is None or result.status == ERROR else result.status == PASS


def chosen(scope: ProjectRules, name: str | None, repeats: int | None) -> list[Ablation]:
    """An ablation of the named rule, or else of each that has an accepted correction and can be tested."""
    # A rule's copies in other files go with it, so they count once.
    wanted, seen = [], set()
    for rule in all_rules(scope.readings):
        if rule.ref not in seen:
            wanted.append(rule)
            seen |= scope.refs_of(rule) if scope.linked(rule) else set()
    if name:
        wanted = [find_rule(scope.readings, name)]
    ablations, refusals = [], []
    for rule in wanted:
        if any(correction.key in scope.accepted for correction in scope.linked(rule)):
            try:
                ablations.append(_faithful(scope, rule, repeats))
            except Refused as error:
                refusals.append(str(error))
    if not ablations:
        no_correction = tr(
            f"no accepted correction is linked to {'that' if name else 'a'} lesson. Give one a `lesson`.",
            f"{'그 ' if name else ''}규칙에 연결된 교정 중 승인된 것이 없습니다. 교정에 `lesson`을 적으세요.",
        )
        raise Refused("\n".join(refusals) or no_correction)
    for refusal in refusals:
        scope.warn(refusal)
    return ablations


def measure(
    scope: ProjectRules, ablations: Sequence[Ablation], limits: RunLimits, on_run: Callable[[], None]
) -> tuple[list[Measurement], Budget]:
    """Run the ablations, and store each result as it comes.

    The runs are kept until all the results are whole, so that the command can resume.
    """
    scope.projects.prepare(correction for planned in ablations for correction in planned.corrections)
    measurements = {}
    with opened(scope, digest([planned.rule.digest for planned in ablations])[:12], limits, on_run) as bench:
        for ablation in _as_they_end(ablations, bench):
            measurements[ablation] = ablation.measurement(bench)
            measurement.save(scope.home, measurements[ablation])
        if all(measured.is_whole for measured in measurements.values()):
            bench.forget()
    return [measurements[planned] for planned in ablations], bench.budget


def _faithful(scope: ProjectRules, rule: Rule, repeats: int | None) -> Ablation:
    """The rule's ablation. Raises Refused if it could not test the rule."""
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
    """Run the ablations, no more at once than the jobs need, and yield each as it ends.

    At the cost cap the rest are yielded too, since the pairs that did run still count.
    """
    waiting, has_cross_checked = list(ablations), False
    with suppress(OverBudget):
        while waiting:
            batch: list[BenchRun] = []
            for ablation in list(waiting):
                if len(batch) >= bench.jobs:
                    break
                if runs := ablation.next_runs(bench):
                    batch += runs
                    continue
                measured = ablation.measurement(bench)
                # The ledger advises dropping one such rule at a time, so the rest would be paid for in vain.
                if measured.speaks_against_the_rule and (measured.verdict == HURTS or not has_cross_checked):
                    has_cross_checked = True
                    while runs := ablation.cross_checks(bench):
                        bench.run_all(runs)
                waiting.remove(ablation)
                yield ablation
            bench.run_all(batch)
    yield from waiting
