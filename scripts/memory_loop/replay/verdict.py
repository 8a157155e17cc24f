"""Turns repeated attempts into one verdict, since a model varies. Pure."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from memory_loop.trials.trial import ERROR, FAIL, PASS, Result


class Verdict(NamedTuple):
    result: Result
    """The attempt that decided it."""
    attempts: int
    failures: int


def confirmed(attempt: Callable[[], Result], allowed: int) -> Verdict:
    """A first pass stands. A first failure stands only if most of the allowed attempts fail."""
    needed = allowed // 2 + 1
    attempts = failures = 0
    while True:
        result = attempt()
        attempts += 1
        failures += result.status == FAIL
        cleared = result.status == PASS and (not failures or failures + allowed - attempts < needed)
        if cleared or failures == needed or result.status == ERROR:
            return Verdict(result, attempts, failures)
