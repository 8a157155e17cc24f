"""Exact tests and 95% intervals. Pure."""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

ALPHA = 0.05
_Z = 1.959963984540054
# Every count of repeats up to ten divides it, so those differences stay exact.
_FINEST_STEP = 2520

Interval = tuple[float, float]
Ways = Mapping[int, int]
"""In how many ways each value can come about."""


class Score(NamedTuple):
    """One task: how many pairs of trials were scored, and the passes in each arm."""

    pairs: int
    first: int
    second: int

    @staticmethod
    def of(passes: Iterable[tuple[bool, bool]]) -> Score:
        pairs = list(passes)
        return Score(len(pairs), sum(first for first, _ in pairs), sum(second for _, second in pairs))

    @property
    def difference(self) -> Fraction:
        return Fraction(self.first - self.second, self.pairs)


class Comparison(NamedTuple):
    first_rate: float | None
    second_rate: float | None
    difference: float | None
    interval: Interval
    p_value: float
    method: str

    @property
    def verdict(self) -> str:
        if self.p_value >= ALPHA or not self.difference:
            return "inconclusive"
        return "helps" if self.difference > 0 else "hurts"


_NOTHING_SCORED = Comparison(None, None, None, (-1.0, 1.0), 1.0, "no pair of trials was scored")


def compare(scores: Sequence[Score]) -> Comparison:
    """Compare two arms on tasks in general. Each task weighs the same, however many pairs it lost."""
    scores = [score for score in scores if score.pairs]
    if not scores:
        return _NOTHING_SCORED
    first = sum(Fraction(score.first, score.pairs) for score in scores) / len(scores)
    second = sum(Fraction(score.second, score.pairs) for score in scores) / len(scores)
    differences = [score.difference for score in scores]
    if len(scores) == 1:
        interval, p_value = newcombe_unpaired(scores[0]), stratified(scores)
        method = "Fisher's exact test, for this one task only"
    elif all(score.pairs == 1 for score in scores):
        cells = Counter((score.first, score.second) for score in scores)
        interval = newcombe_paired(cells[1, 1], cells[1, 0], cells[0, 1], cells[0, 0])
        p_value, method = sign_flip(differences), "exact McNemar test"
    else:
        interval, p_value = adjusted_t(differences), sign_flip(differences)
        method = "exact sign-flip test over tasks"
    return Comparison(float(first), float(second), float(first - second), interval, p_value, method)


def compare_stratified(scores: Sequence[Score]) -> Comparison:
    """Compare two arms on these tasks alone, so that every run is evidence."""
    scores = [score for score in scores if score.pairs]
    if len(scores) < 2:
        return compare(scores)
    total = Score(*map(sum, zip(*scores)))
    return Comparison(
        first_rate=total.first / total.pairs,
        second_rate=total.second / total.pairs,
        difference=float(total.difference),
        interval=newcombe_unpaired(total),
        p_value=stratified(scores),
        method="exact stratified test, for these tasks only",
    )


def failure_bound(clean_runs: int) -> float:
    """The highest failure rate that this many runs with no failure still allow, at 95%."""
    return 1 - math.pow(ALPHA, 1 / clean_runs)


def can_reach_verdict(tasks: int, repeats: int) -> bool:
    """Whether a perfect result, with this many tasks and repeats, would be conclusive."""
    return compare([Score(repeats, repeats, 0)] * min(tasks, 10)).verdict != "inconclusive"


def sign_flip(differences: Sequence[Fraction]) -> float:
    """The p-value: the share of sign flips whose sum is as far from zero. At one repeat, McNemar's test."""
    scale = min(math.lcm(*(difference.denominator for difference in differences)), _FINEST_STEP)
    steps = [step for difference in differences if (step := round(difference * scale))]
    return _share_as_far(_combined({step: 1, -step: 1} for step in steps), sum(steps))


def stratified(scores: Sequence[Score]) -> float:
    """The exact p-value from the sum of each task's hypergeometric. With one task, this is Fisher's test.

    The arms are the same size, so the sum is symmetric with one peak: further from zero is less likely.
    """
    ways = _combined(_leads(score.pairs, score.first + score.second) for score in scores)
    return _share_as_far(ways, sum(score.first - score.second for score in scores))


@functools.cache
def _leads(pairs: int, passes: int) -> Ways:
    """In how many ways the first arm can have each lead, when the passes fall at random."""
    return {
        2 * first - passes: math.comb(pairs, first) * math.comb(pairs, passes - first)
        for first in range(max(0, passes - pairs), min(pairs, passes) + 1)
    }


def _combined(parts: Iterable[Ways]) -> Ways:
    """The ways to reach each sum of independent parts."""
    ways = {0: 1}
    for part in parts:
        following: defaultdict[int, int] = defaultdict(int)
        for step, choices in part.items():
            for total, count in ways.items():
                following[total + step] += count * choices
        ways = following
    return ways


def _share_as_far(ways: Ways, observed: int) -> float:
    return sum(count for total, count in ways.items() if abs(total) >= abs(observed)) / sum(ways.values())


def newcombe_paired(both: int, first_only: int, second_only: int, neither: int) -> Interval:
    """The interval for a difference of paired rates: method 10 of Newcombe's 1998 paper."""
    total = both + first_only + second_only + neither
    first, second = both + first_only, both + second_only
    margins = first * (total - first) * second * (total - second)
    association: float = both * neither - first_only * second_only
    if association > 0:
        association = max(association - total / 2, 0)
    return _square_and_add(first, second, total, association / math.sqrt(margins) if margins else 0)


def newcombe_unpaired(score: Score) -> Interval:
    return _square_and_add(score.first, score.second, score.pairs, 0)


def adjusted_t(differences: Sequence[Fraction]) -> Interval:
    """A t interval after adding one task at +1 and one at -1.

    Without those two, a few tasks that happen to agree would give an interval of no width.
    """
    values, weight = [float(difference) for difference in differences], len(differences) + 2
    mean = sum(values) / weight
    squares = sum(value**2 for value in values) + 2 - weight * mean**2
    margin = t_critical(len(values) - 1) * math.sqrt(squares / (weight - 1) / weight)
    return max(-1.0, mean - margin), min(1.0, mean + margin)


@functools.cache
def t_critical(degrees: int) -> float:
    """The two-sided 95% point of Student's t, by bisection on the angle in its closed form."""

    def central_mass(angle: float) -> float:
        odd = degrees % 2
        term, series = math.cos(angle) ** odd, 0.0
        for power in range(odd, degrees - 1, 2):
            series += term
            term *= (power + 1) / (power + 2) * math.cos(angle) ** 2
        return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series

    low, high = 0.0, math.pi / 2
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if central_mass(middle) < 1 - ALPHA else (low, middle)
    return math.sqrt(degrees) * math.tan(low)


def wilson(passes: float, trials: float) -> Interval:
    """The Wilson interval of a rate."""
    below, above = _wilson_margins(passes, trials)
    return max(0.0, passes / trials - below), min(1.0, passes / trials + above)


def _wilson_margins(passes: float, trials: float) -> tuple[float, float]:
    """How far the Wilson interval reaches below and above the rate."""
    centre = (passes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(passes * (trials - passes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return passes / trials - (centre - half), centre + half - passes / trials


def _square_and_add(first: int, second: int, trials: int, correlation: float) -> Interval:
    def combined(one: float, other: float) -> float:
        return math.sqrt(max(0, one**2 - 2 * correlation * one * other + other**2))

    first_below, first_above = _wilson_margins(first, trials)
    second_below, second_above = _wilson_margins(second, trials)
    difference = (first - second) / trials
    return (
        max(-1.0, difference - combined(first_below, second_above)),
        min(1.0, difference + combined(first_above, second_below)),
    )
