"""Turns a guessed link into a certain one, on a person's word."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.language import tr
from memory_loop.ledger.scope import Scope
from memory_loop.replay import review
from memory_loop.replay.review import require_accepted


def relink(scope: Scope, names: Sequence[str]) -> None:
    """Take a person's word that these corrections test the rules to which likeness has led them."""
    for correction in scope.store.named(names, scope.here):
        require_accepted(correction)
        if rule := scope.guessed.get(correction.key):
            review.relink(scope.store, correction, rule, scope.projects)
        else:
            scope.warn(
                tr(
                    f"{correction.name} has no guessed link to confirm.",
                    f"{correction.name}에는 추정으로 연결한 규칙이 없어 확정할 것이 없습니다.",
                )
            )
