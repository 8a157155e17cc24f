"""A row of the ledger: one rule, with all that is known of it. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from memory_loop.audit.evidence import Evidence
from memory_loop.ledger.ablation.measurement import Measurement
from memory_loop.ledger.prune.result import Kept
from memory_loop.lessons.lesson import Lesson, Loaded

UNMEASURED, STALE = "unmeasured", "stale"
RECALLED, MISSED, STRUGGLING = "recalled", "missed", "struggling"
PASS, FAIL, ERROR, REGRESSION = "pass", "fail", "error", "regression"
OBEYED, BROKEN, UNTESTED = "obeyed", "broken", "untested"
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


class Guard(NamedTuple):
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
    guards: tuple[Guard, ...] = ()
    pending: tuple[str, ...] = ()
    """The names of the corrections that wait for a person's review."""

    @property
    def status(self) -> str:
        return worst(
            (each.status for each in self.guards), (REGRESSION, FAIL, STALE, ERROR, UNMEASURED, PASS)
        )

    @property
    def is_owed(self) -> bool:
        return any(each.is_owed for each in self.guards)

    def to_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "corrections": [each.id for each in self.guards],
            "due": self.is_owed,
            "guessed": [each.id for each in self.guards if each.is_guess],
            "failed_in": {each.id: each.failed_in for each in self.guards if each.failed_in},
        }


class Audit(NamedTuple):
    monitors: tuple[Evidence, ...] = ()
    outdated: tuple[Evidence, ...] = ()
    """The monitors of an earlier wording."""

    @property
    def status(self) -> str:
        if any(each.as_worded.violations for each in self.monitors):
            return BROKEN
        if self.has_old_violations:
            return OBEYED if any(each.as_worded.opportunities for each in self.monitors) else STALE
        if any(each.counted.opportunities for each in self.monitors):
            return OBEYED
        return STALE if self.outdated and not self.monitors else UNMEASURED

    @property
    def has_old_violations(self) -> bool:
        """Whether an earlier wording was broken, which is not held against this one."""
        return any(each.counted.violations > each.as_worded.violations for each in self.monitors)

    @property
    def saw_it_broken(self) -> bool:
        """In any wording, and even where the agent may not have had it: each is a sign that it is needed."""
        tallies = ((each.counted, each.unknown) for each in (*self.monitors, *self.outdated))
        return any(tally.violations for both in tallies for tally in both)

    def to_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "opportunities": sum(each.counted.opportunities for each in self.monitors),
            "violations": sum(each.counted.violations for each in self.monitors),
            "violations_as_worded": sum(each.as_worded.violations for each in self.monitors),
            "monitors": [each.to_json() for each in self.monitors],
        }


class Staleness(str, Enum):
    """What has changed since an ablation."""

    WORDING = "wording"
    CORRECTIONS = "corrections"
    MODEL = "model"
    OTHER_RULES = "other_rules"


class Effect(NamedTuple):
    latest: Measurement | None = None
    stale_by: Staleness | None = None
    is_out_of_reach: bool = False
    """Its corrections are for Claude Code, which does not load its file."""
    has_failed_without: bool = False
    """In any ablation that still holds."""

    @property
    def current(self) -> Measurement | None:
        return None if self.stale_by else self.latest

    @property
    def status(self) -> str:
        return self.current.verdict if self.current else STALE if self.latest else UNMEASURED

    @property
    def suggests_dropping(self) -> bool:
        """Whether all the evidence points that way, however little there is."""
        return self.current is not None and not (self.current.needed_by or self.has_failed_without)

    @property
    def allows_dropping(self) -> bool:
        """Whether there is enough of it, and the other corrections were tried without the rule too."""
        found = self.current
        if not (found and found.speaks_against_the_rule and self.suggests_dropping):
            return False
        return found.needed_by is not None or not found.by_correction  # release 1.1 did not try them

    def to_json(self) -> dict[str, object]:
        keys = ("pairs", "passed_with", "passed_without", "interval", "p_value")
        figures = {key: getattr(self.latest, key) for key in keys} if self.latest else {}
        return {"status": self.status, **figures, **({"stale_by": self.stale_by} if self.stale_by else {})}


class Row(NamedTuple):
    rule: Lesson
    loaded: Loaded = Loaded.ALWAYS
    recall: Recall = Recall()
    replay: Replay = Replay()
    audit: Audit = Audit()
    effect: Effect = Effect()
    is_pruned: bool | None = None
    """Whether prune's proposal drops it. None without a proposal for the files as they are."""
    objection: Kept | None = None
    """Why passing without the rule is no ground for dropping it. Only sought once an ablation has passed."""
    may_lean_on_personal_files: bool = False
    """It is shared, and only prune tries it without them."""
    further_demands: Sequence[str] = ()

    @property
    def standing(self) -> str:
        if self.replay.status in (REGRESSION, FAIL) or self.audit.status == BROKEN:
            return BROKEN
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
