"""A row of the ledger: one rule, with all that is known of it. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memory_loop.claude_code.loading import Loaded
from memory_loop.pruning.ablation.effects import Effect
from memory_loop.pruning.grounds import BROKEN, OBEYED, STALE, UNMEASURED, UNTESTED, Kept, RuleAudit
from memory_loop.rules.rule import Rule

RECALLED, MISSED, STRUGGLING = "recalled", "missed", "struggling"
PASS, FAIL, ERROR, REGRESSION = "pass", "fail", "error", "regression"
STANDINGS = (OBEYED, BROKEN, UNTESTED)


def worst(statuses: Iterable[str], order: Sequence[str]) -> str:
    return min(statuses, key=order.index, default=UNMEASURED)


class Recall(NamedTuple):
    """Whether the person knows the rule."""

    status: str = UNMEASURED
    items: tuple[str, ...] = ()
    box: int | None = None
    due: str | None = None
    needs_review: bool = False
    to_relink: tuple[str, ...] = ()
    """The items that still ask about an earlier wording."""


class CorrectionState(NamedTuple):
    """A correction, as the ledger sees it."""

    id: str
    name: str
    """What a command calls it."""
    status: str
    is_owed: bool = False
    is_judged: bool = False
    history: tuple[tuple[str, bool], ...] = ()
    """When each recent replay ran, and whether it passed. Oldest first."""
    is_guess: bool = False
    """Only likeness links it to the rule."""
    failed_in: str = ""
    """The folder in which it failed, if that is another checkout."""
    can_be_blamed: bool = True
    """False once that folder is gone."""
    is_outgrown: bool = False
    """It has failed since its rule was changed or deleted, and a replay would meet the same rules."""


class Replay(NamedTuple):
    corrections: tuple[CorrectionState, ...] = ()
    pending: tuple[str, ...] = ()
    """The names of the corrections that wait for a person's review."""

    @property
    def status(self) -> str:
        return worst(
            (correction.status for correction in self.corrections),
            (REGRESSION, FAIL, STALE, ERROR, UNMEASURED, PASS),
        )

    @property
    def is_owed(self) -> bool:
        return any(correction.is_owed for correction in self.corrections)

    def to_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "corrections": [correction.id for correction in self.corrections],
            "due": self.is_owed,
            "guessed": [correction.id for correction in self.corrections if correction.is_guess],
            "failed_in": {
                correction.id: correction.failed_in for correction in self.corrections if correction.failed_in
            },
        }


class Row(NamedTuple):
    rule: Rule
    loaded: Loaded = Loaded.ALWAYS
    recall: Recall = Recall()
    replay: Replay = Replay()
    audit: RuleAudit = RuleAudit()
    effect: Effect = Effect()
    is_pruned: bool | None = None
    """Whether prune's proposal drops it. None without a proposal for the files as they are."""
    objection: Kept | None = None
    """Why passing without the rule is no ground for dropping it. Only sought once an ablation has passed."""
    may_lean_on_personal_files: bool = False
    """The rule is shared, and a personal file may cover for it. Only prune tries it without those files."""
    within_reach_of: Sequence[str] = ()
    """Its corrections whose agent can read its real file."""
    further_demands: Sequence[str] = ()

    @property
    def standing(self) -> str:
        if self.replay.status in (REGRESSION, FAIL) or self.audit.status == BROKEN:
            return BROKEN
        if self.audit.errors:
            return UNTESTED
        return OBEYED if self.replay.status == PASS or self.audit.status == OBEYED else UNTESTED

    def to_json(self) -> dict[str, object]:
        return {
            **self.rule.to_json(),
            "tokens": self.rule.tokens,
            "loaded": self.loaded,
            "further_demands": self.further_demands,
            "standing": self.standing,
            "recall": {key: value for key, value in self.recall._asdict().items() if key != "to_relink"},
            "replay": self.replay.to_json(),
            "audit": self.audit.to_json(),
            "effect": self.effect.to_json(),
        }
