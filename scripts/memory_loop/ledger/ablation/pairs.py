"""Measures one rule: its corrections, run with all the rules and with all but that one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memory_loop import clock
from memory_loop.ledger.ablation import stopping
from memory_loop.ledger.ablation.measurement import INCONCLUSIVE, Measurement, Stratum
from memory_loop.ledger.bench import Bench, Run, Variant
from memory_loop.ledger.scope import Scope
from memory_loop.lessons import cutting
from memory_loop.lessons.lesson import Lesson
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project
from memory_loop.statistics import ALPHA, Score, compare_stratified
from memory_loop.trials.result import ERROR, PASS

_ERRORS_BEFORE_GIVING_UP = 3


class Pair(NamedTuple):
    present: Run
    absent: Run

    @property
    def in_order(self) -> Sequence[Run]:
        """The arms take turns to go first, so that neither always meets a warm cache."""
        return self[::-1] if self.present.repeat % 2 else self


class Ablation:
    """Says which runs it wants next. With no `repeats`, it stops once it knows."""

    def __init__(self, scope: Scope, rule: Lesson, repeats: int | None) -> None:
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
            removed = cutting.copies(project.readings, self.rule)
            project.require_faithful(correction, self._pair(correction, 0).absent.variant.texts, removed)

    def next_runs(self, bench: Bench) -> list[Run]:
        """Empty once it is done."""
        for index in self._next_pairs(bench):
            self._pairs[index].append(self._pair(self.corrections[index], len(self._pairs[index])))
        runs = [run for pair in self._in_turns() for run in pair.in_order]
        return [run for run in runs if bench.result(run) is None]

    def cross_checks(self, bench: Bench) -> list[Run]:
        """The runs still to make: each other correction once without the rule, and with it if that fails."""
        return [run for run in self._deciding_runs(bench) if bench.result(run) is None]

    def measurement(self, bench: Bench) -> Measurement:
        scores = self._scores(bench)
        comparison = compare_stratified(scores)
        p_needed = ALPHA if self._repeats else stopping.threshold(scores)
        results = [result for pair in self._in_turns() for run in pair if (result := bench.result(run))]
        errors = [str(result.message) for result in results if result.status == ERROR]
        found = Measurement(
            ts=clock.timestamp(),
            lesson=self.rule.ref,
            text=self.rule.text,
            corrections=[each.id for each in self.corrections],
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
            by_correction=tuple(self._stratum(bench, *each) for each in zip(self.corrections, scores)),
            beside=tuple(self._scope.blocks_given_to(self.corrections)),
            judged=any(result.is_judged for result in results),
        )
        return found._replace(needed_by=self._needed_by(bench)) if found.speaks_against_the_rule else found

    def _is_done(self, bench: Bench, results: int) -> bool:
        return results == 2 * sum(map(len, self._pairs)) and not self._next_pairs(bench)

    def _next_pairs(self, bench: Bench) -> list[int]:
        """The index of the correction, for each pair to add."""
        if self._repeats:
            return [at for at, pairs in enumerate(self._pairs) for _ in range(self._repeats - len(pairs))]
        scores = self._scores(bench)
        lost = [len(pairs) - score.pairs for pairs, score in zip(self._pairs, scores)]
        index = stopping.next_pair(
            scores, [at for at, count in enumerate(lost) if count >= _ERRORS_BEFORE_GIVING_UP]
        )
        return [] if index is None else [index]

    def _in_turns(self) -> list[Pair]:
        return sorted((pair for pairs in self._pairs for pair in pairs), key=lambda pair: pair.present.repeat)

    def _scores(self, bench: Bench) -> list[Score]:
        passes = [
            [(_passed(bench, pair.present), _passed(bench, pair.absent)) for pair in own]
            for own in self._pairs
        ]
        return [Score.of((a, b) for a, b in own if a is not None and b is not None) for own in passes]

    def _others(self) -> list[Pair]:
        """A pair for each other correction that could need the rule."""
        own = {each.key for each in self.corrections}
        return [
            self._pair(each, 0) for each in self._scope.affected_by([self.rule.file]) if each.key not in own
        ]

    def _deciding_runs(self, bench: Bench) -> list[Run]:
        return [
            pair.present if _passed(bench, pair.absent) is False else pair.absent for pair in self._others()
        ]

    def _needed_by(self, bench: Bench) -> tuple[str, ...] | None:
        if any(_passed(bench, run) is None for run in self._deciding_runs(bench)):
            return None
        failed = (pair.present for pair in self._others() if not _passed(bench, pair.absent))
        return tuple(run.correction.id for run in failed if _passed(bench, run))

    def _pair(self, correction: Correction, repeat: int) -> Pair:
        """Both arms are variants, so that they get their rules by the same route."""
        project = self._scope.projects.of(correction)
        if project not in self._arms:
            absent = {**project.texts, **cutting.without(project.readings, self.rule)}
            self._arms[project] = Variant(project.texts), Variant(absent)
        return Pair(*(Run(correction, arm, repeat) for arm in self._arms[project]))

    def _stratum(self, bench: Bench, correction: Correction, score: Score) -> Stratum:
        definition, model = self._scope.definition(correction), bench.models.get(correction.key, "")
        return Stratum(correction.id, correction.key, definition, model, correction.last_batch, *score)


def _passed(bench: Bench, run: Run) -> bool | None:
    """None for a run that erred, or has not been made."""
    result = bench.result(run)
    return None if result is None or result.status == ERROR else result.status == PASS
