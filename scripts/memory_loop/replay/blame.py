"""Finds the lesson changes that broke a correction, by bisection on copies of the lesson files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from memory_loop.errors import Refused, Unfinished
from memory_loop.lessons.changes import Change
from memory_loop.replay.correction import ACCEPTED, RAN, Correction
from memory_loop.replay.projects import open_projects
from memory_loop.replay.store import Store
from memory_loop.replay.verdict import Verdict
from memory_loop.trials.case import COMMAND
from memory_loop.trials.pool import Budget
from memory_loop.trials.trial import ERROR, FAIL

_T = TypeVar("_T")


def smallest_failing(changes: Sequence[_T], fails: Callable[[frozenset[_T]], bool]) -> list[_T]:
    """Changes that fail together, each of them needed. All of `changes` must fail, and none must pass.

    The shortest failing prefix ends in a culprit. If that fails alone the search is over; otherwise
    it is kept in, and its accomplice is sought in the rest of the prefix.
    """
    found: list[_T] = []
    end = len(changes)
    while end and not (found and fails(frozenset(found))):
        passing = 0
        while end - passing > 1:
            middle = (passing + end) // 2
            if fails(frozenset([*found, *changes[:middle]])):
                end = middle
            else:
                passing = middle
        end -= 1
        found.insert(0, changes[end])
    return found


def blame(
    store: Store, correction: Correction, budget: Budget, on_step: Callable[[], None]
) -> dict[str, Any]:
    """Stores nothing: these runs are of lessons that the person never had."""
    if correction.status != ACCEPTED or correction.baseline is None:
        raise Refused(f"{correction.id} is {correction.status}, and only accepted corrections are run.")
    baseline = correction.baseline
    project = open_projects([correction], store.warn)[correction.project]
    revision = project.revision_since(store.snapshot(baseline["snapshot"]))
    everything = frozenset(revision.changes)
    verdicts: dict[frozenset[Change] | None, Verdict] = {}

    def fails(chosen: frozenset[Change] | None) -> bool:
        """None stands for the real files. A command agent gets copies of those too, so it is all changes."""
        if chosen == everything and correction.case.agent.type == COMMAND:
            chosen = None
        if chosen not in verdicts:
            variant = None if chosen is None else revision.with_only(chosen)
            verdicts[chosen] = project.verdict(correction, budget, variant)
            on_step()
        result = verdicts[chosen].result
        if result.status == ERROR:
            raise Unfinished(f"{correction.id}: {result.message} Nothing is concluded from an error.")
        return result.status == FAIL

    culprits: list[Change] = []
    if not fails(None):
        finding = "passes"
    elif not everything or fails(frozenset()):
        finding = "elsewhere"
    elif not fails(everything):
        finding = "not_reproduced"
    else:
        finding, culprits = "lessons", smallest_failing(revision.changes, fails)

    now = verdicts[None].result.outcome
    today = {"model": now.model, "agent_version": now.version}
    return {
        "correction_id": correction.id,
        "finding": finding,
        "culprits": [change.to_json() for change in culprits],
        "runs": sum(verdict.attempts for verdict in verdicts.values()),
        "changes": len(everything),
        "has_passed": baseline["type"] == RAN,
        "agent_changes": [
            {"key": key, "was": baseline[key], "now": value}
            for key, value in today.items()
            if baseline.get(key, value) != value
        ],
        "cost_usd": budget.spent_usd,
    }
