"""Which pair of runs an ablation takes next, and when it knows enough to stop. Pure.

A pair is one run of a correction with the rule and one without. Each correction has a `Score` so far.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fractions import Fraction

from memory_loop.core.statistics import ALPHA, Score, stratified

CLEAN_RUNS = 14
"""The fewest passes in a row that an agent which fails one run in five gives less than 5% of the time."""

# Set by simulation, in tests/pruning/test_stopping.py.
_ALLOWANCE = 0.15


def threshold(scores: Sequence[Score]) -> float:
    """The p-value that a verdict must beat. It falls, since each look is one more chance to be fooled."""
    return min(ALPHA, _ALLOWANCE / max(1, sum(score.pairs for score in scores)))


def next_pair(scores: Sequence[Score], given_up: Collection[int] = ()) -> int | None:
    """The index of the correction to run next, or None when more runs would change nothing."""
    unfinished = [
        index for index, score in enumerate(scores) if score.pairs < CLEAN_RUNS and index not in given_up
    ]
    if not unfinished or has_verdict(scores) or _is_hopeless(scores):
        return None
    if _lead(scores) < 0:
        return min(unfinished, key=lambda index: scores[index].pairs)
    return max(unfinished, key=lambda index: _promise(scores[index]))


def has_verdict(scores: Sequence[Score]) -> bool:
    """Whether there is a verdict yet. "Hurts" invites a deletion, so all corrections get an equal say."""
    return (_lead(scores) > 0 or len({score.pairs for score in scores}) == 1) and _is_significant(scores)


def _lead(scores: Sequence[Score]) -> int:
    """How many more runs passed with the rule than without it."""
    return sum(score.first - score.second for score in scores)


def _is_clean(scores: Sequence[Score]) -> bool:
    """Whether no run without the rule has failed."""
    return all(score.second == score.pairs for score in scores)


def _is_significant(scores: Sequence[Score]) -> bool:
    return stratified(scores) < threshold(scores)


def _promise(score: Score) -> Fraction:
    """How lopsided a correction looks, counting one more pair that is half so. Untried, it is 1/2."""
    return Fraction(2 * abs(score.first - score.second) + 1, 2 * score.pairs + 2)


def _is_hopeless(scores: Sequence[Score]) -> bool:
    """Whether the rule can neither be cleared for dropping nor get a verdict, however the rest go."""
    helps = [Score(CLEAN_RUNS, score.first + CLEAN_RUNS - score.pairs, score.second) for score in scores]
    hurts = [Score(CLEAN_RUNS, score.first, score.second + CLEAN_RUNS - score.pairs) for score in scores]
    return not (_is_clean(scores) or _is_significant(helps) or _is_significant(hurts))
