"""Whether passing runs without a rule would be grounds for dropping it. prune and the advice both ask."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from memory_loop.checks.check import Check
from memory_loop.checks.reach import unreached_bans
from memory_loop.errors import Refused
from memory_loop.ledger.prune.result import Kept, Reason
from memory_loop.ledger.scope import Scope
from memory_loop.lessons.lesson import Lesson
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import mode_of
from memory_loop.trials.case import Mode


def objection(scope: Scope, rule: Lesson) -> Kept | None:
    """Why the rule stays however its runs go. One correction that is known to test it here is enough."""
    own = scope.measuring(rule)
    local = [each for each in own if each.belongs_to(scope.here)]
    if not local:
        return Kept(Reason.ELSEWHERE, ", ".join(map(scope.shown_correction, own)))
    certain = [each for each in local if each.key not in scope.guessed]
    if not certain:
        return Kept(Reason.GUESSED, local[0].name)
    if all(_unreached(scope, each) for each in certain):
        return Kept(Reason.UNREACHED, f"{certain[0].name} ({_unreached(scope, certain[0])[0]})")
    if items := [each.text for each in scope.further_demands(rule) if each.stands_alone]:
        return Kept(Reason.COMPOUND, items[0])
    return None


def to_try_as_a_teammate(scope: Scope, rule: Lesson) -> list[Correction]:
    """The corrections of a shared rule that one of the person's own files may be helping to pass."""
    if scope.is_personal(rule.file):
        return []
    local = (each for each in scope.measuring(rule) if each.belongs_to(scope.here))
    return [each for each in local if scope.personal_files_given_to(each)]


def _unreached(scope: Scope, correction: Correction) -> Sequence[Check]:
    if mode_of(correction.case) is Mode.DRY:
        with suppress(Refused):  # it cannot run, and an attempt will say why
            return unreached_bans(scope.projects.of(correction).case_of(correction).checks)
    return ()
