"""Exact tests and 95% intervals for two arms. The task is the unit. Pure."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

ALPHA = 0.05
_Z = 1.959963984540054
# Every count of repeats up to ten divides it, so those differences stay exact.
_FINEST_STEP = 2520

Interval = tuple[float, float]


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


def compare(scores: Sequence[Score]) -> Comparison:
    """Every task weighs the same, however many of its pairs were lost to errors."""
    scores = [score for score in scores if score.pairs]
    if not scores:
        return Comparison(None, None, None, (-1.0, 1.0), 1.0, "no pair of trials was scored")
    first = sum(Fraction(score.first, score.pairs) for score in scores) / len(scores)
    second = sum(Fraction(score.second, score.pairs) for score in scores) / len(scores)
    differences = [score.difference for score in scores]
    if len(scores) == 1:
        interval, p_value = newcombe_unpaired(scores[0]), fisher(scores[0])
        method = "Fisher's exact test, for this one task only"
    elif all(score.pairs == 1 for score in scores):
        cells = Counter((score.first, score.second) for score in scores)
        interval = newcombe_paired(cells[1, 1], cells[1, 0], cells[0, 1], cells[0, 0])
        p_value, method = sign_flip(differences), "exact McNemar test"
    else:
        interval, p_value = adjusted_t(differences), sign_flip(differences)
        method = "exact sign-flip test over tasks"
    return Comparison(float(first), float(second), float(first - second), interval, p_value, method)


def can_reach_verdict(tasks: int, repeats: int) -> bool:
    """Whether even a perfect result would."""
    return compare([Score(repeats, repeats, 0)] * min(tasks, 10)).verdict != "inconclusive"


def sign_flip(differences: Sequence[Fraction]) -> float:
    """The share of all sign flips whose sum is as far from zero. At one repeat, this is McNemar's test."""
    scale = min(math.lcm(*(each.denominator for each in differences)), _FINEST_STEP)
    steps = [round(each * scale) for each in differences if each]
    ways = Counter({0: 1})
    for step in steps:
        following: Counter[int] = Counter()
        for total, count in ways.items():
            following[total + step] += count
            following[total - step] += count
        ways = following
    observed = abs(sum(steps))
    return sum(count for total, count in ways.items() if abs(total) >= observed) / (1 << len(steps))


def fisher(score: Score) -> float:
    """The arms are the same size, so the distribution is symmetric."""
    trials, passes = score.pairs, score.first + score.second
    as_extreme = (
        first for first in range(passes + 1) if abs(2 * first - passes) >= abs(score.first - score.second)
    )
    ways = sum(math.comb(trials, first) * math.comb(trials, passes - first) for first in as_extreme)
    return ways / math.comb(2 * trials, passes)


def newcombe_paired(both: int, first_only: int, second_only: int, neither: int) -> Interval:
    """Method 10 of Newcombe's 1998 paper on paired proportions."""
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

    Without them, a few tasks that happen to agree would give an interval of no width.
    """
    values, weight = [float(each) for each in differences], len(differences) + 2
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


def wilson_margins(passes: float, trials: float) -> tuple[float, float]:
    """How far the Wilson interval reaches below and above the rate."""
    centre = (passes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(passes * (trials - passes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return passes / trials - (centre - half), centre + half - passes / trials


def _square_and_add(first: int, second: int, trials: int, correlation: float) -> Interval:
    def combined(one: float, other: float) -> float:
        return math.sqrt(max(0, one**2 - 2 * correlation * one * other + other**2))

    first_below, first_above = wilson_margins(first, trials)
    second_below, second_above = wilson_margins(second, trials)
    difference = (first - second) / trials
    return (
        max(-1.0, difference - combined(first_below, second_above)),
        min(1.0, difference + combined(first_above, second_below)),
    )
