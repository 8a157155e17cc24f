"""Finds the changes that make a case fail, by asking for runs with some of them made. Pure."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

PASSES, ELSEWHERE, NOT_REPRODUCED, LESSONS, UNSURE = (
    "passes",
    "elsewhere",
    "not_reproduced",
    "lessons",
    "unsure",
)

Made = frozenset[int]
Fails = Callable[["Made | None"], bool]
"""Runs the case once with these changes made, or for None with the real files. True if it fails."""

# How often a run is taken to fail with the culprit, and without it. They only steer the search.
_FAILS_WITH, _FAILS_WITHOUT = 0.93, 0.25
_SURE_ODDS = 40
# A finding that ends the search unconfirmed takes long odds. What will be confirmed later takes short ones.
_FINAL_ODDS, _WORKING_ODDS = 400, 3
_SUSPECT_SHARE = 0.9
_MOST_TO_DECIDE, _MOST_TO_LOCATE, _MOST_PAIRS, _TRIES = 16, 30, 16, 2
_CONFIRMING_P = 0.015


class Found(NamedTuple):
    finding: str
    culprits: Sequence[int] = ()


def trusting(count: int, fails: Fails, *, is_real: Callable[[Made], bool]) -> Found:
    """The search for a deterministic agent: each answer is believed, and no question is asked twice."""
    once = cache(fails)

    def ask(made: Made) -> bool:
        return once(None if is_real(made) else made)

    if not once(None):
        return Found(PASSES)
    if not count or ask(frozenset()):
        return Found(ELSEWHERE)
    if not ask(frozenset(range(count))):
        return Found(NOT_REPRODUCED)
    return Found(LESSONS, smallest_failing(count, ask))


def smallest_failing(count: int, fails: Callable[[Made], bool]) -> list[int]:
    """Changes that fail together, each of them needed. The case must fail with all, and pass with none.

    The shortest failing prefix ends in a culprit. If that fails alone the search is over; otherwise
    it is kept in, and its accomplice is sought in the rest of the prefix.
    """
    culprits: list[int] = []
    end = count
    while end and not (culprits and fails(frozenset(culprits))):
        passing = 0
        while end - passing > 1:
            middle = (passing + end) // 2
            if fails(frozenset([*culprits, *range(middle)])):
                end = middle
            else:
                passing = middle
        end -= 1
        culprits.insert(0, end)
    return culprits


def doubting(count: int, fails: Fails, *, is_real: Callable[[Made], bool]) -> Found:
    """The search for an agent that also fails at random: on odds, and then with a test on fresh runs."""
    runs = _Odds(fails, is_real)
    nothing: Made = frozenset()
    if (real := runs.decide(None, _SURE_ODDS if count else _FINAL_ODDS, _FINAL_ODDS)) is not True:
        return Found(UNSURE if real is None else PASSES)
    if not count or (old := runs.decide(nothing, _FINAL_ODDS, _WORKING_ODDS)):
        return Found(ELSEWHERE)
    if old is None or (copied := runs.decide(frozenset(range(count)), _WORKING_ODDS, _FINAL_ODDS)) is None:
        return Found(UNSURE)
    if not copied:
        return Found(NOT_REPRODUCED)
    for _ in range(_TRIES):
        suspects = runs.suspects(count)
        if suspects and all(runs.confirm(suspects, suspects - {suspect}) for suspect in sorted(suspects)):
            return Found(LESSONS, sorted(suspects))
    return Found(UNSURE)


class _Odds:
    def __init__(self, fails: Fails, is_real: Callable[[Made], bool]) -> None:
        self._fails, self._is_real = fails, is_real
        self._evidence: dict[Made | None, float] = defaultdict(float)
        """The log odds that each set of changes holds the culprits."""

    def run(self, made: Made | None) -> bool:
        failed = self._fails(self._key(made))
        odds = _FAILS_WITH / _FAILS_WITHOUT if failed else (1 - _FAILS_WITH) / (1 - _FAILS_WITHOUT)
        self._evidence[self._key(made)] += math.log(odds)
        return failed

    def decide(self, made: Made | None, odds_to_fail: float, odds_to_pass: float) -> bool | None:
        """Whether the case fails with these changes made. None if the runs allowed did not settle that."""
        for _ in range(_MOST_TO_DECIDE):
            evidence = self._evidence[self._key(made)]
            if not -math.log(odds_to_pass) < evidence < math.log(odds_to_fail):
                return evidence > 0
            self.run(made)
        return None

    def suspects(self, count: int) -> Made:
        suspected: Made = frozenset()
        end = count
        while end and not (suspected and self.decide(suspected, _WORKING_ODDS, _SURE_ODDS)):
            end = self._locate(suspected, end)
            suspected |= {end}
        return suspected

    def confirm(self, with_it: Made, without_it: Made) -> bool:
        """Whether the case fails more often with a suspect than without it, by Fisher's one-sided test.

        Only fresh runs count, since the earlier ones chose the suspect.
        """
        fails_with = fails_without = 0
        for pairs in range(1, _MOST_PAIRS + 1):
            fails_with, fails_without = fails_with + self.run(with_it), fails_without + self.run(without_it)
            if _chance_of(fails_with, fails_without, pairs) <= _CONFIRMING_P:
                return True
            if pairs >= 3 and fails_with <= fails_without:
                break
        return False

    def _locate(self, held: Made, end: int) -> int:
        """The likeliest last change of the shortest failing prefix. Each run halves the probability."""
        prefixes = [held | frozenset(range(length + 1)) for length in range(end)]
        for _ in range(_MOST_TO_LOCATE + end.bit_length()):
            shares = self._shares(prefixes)
            if max(shares) >= _SUSPECT_SHARE:
                break
            below = [math.fsum(shares[: index + 1]) for index in range(end - 1)]
            self.run(prefixes[min(range(end - 1), key=lambda index: abs(below[index] - 0.5))])
        return shares.index(max(shares))

    def _shares(self, prefixes: Sequence[Made]) -> list[float]:
        """Each change's probability of being the one from which on the prefixes fail."""
        totals = [0.0]
        for prefix in reversed(prefixes):
            totals.append(totals[-1] + self._evidence.get(self._key(prefix), 0))
        highest = max(totals[1:])
        weights = [math.exp(total - highest) for total in reversed(totals[1:])]
        whole = sum(weights)
        return [weight / whole for weight in weights]

    def _key(self, made: Made | None) -> Made | None:
        return None if made is None or self._is_real(made) else made


def _chance_of(first: int, second: int, pairs: int) -> float:
    """The chance that at least `first` of the failures fall on the first side, if the sides are alike."""
    failures = first + second
    ways = sum(
        math.comb(pairs, on_first) * math.comb(pairs, failures - on_first)
        for on_first in range(first, failures + 1)
    )
    return ways / math.comb(2 * pairs, failures)
