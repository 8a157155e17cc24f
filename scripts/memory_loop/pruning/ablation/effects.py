"""What the stored ablations say of a rule, and whether that still holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from memory_loop.pruning.ablation.measurement import HELPS, Measurement, stored
from memory_loop.pruning.grounds import STALE, UNMEASURED
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.replay.correction import Correction
from memory_loop.review.decisions import Status
from memory_loop.rules.identity import lookup
from memory_loop.rules.identity.similarity import look_alikes
from memory_loop.rules.rule import Rule, digest_in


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


class Effects:
    def __init__(self, scope: ProjectRules) -> None:
        self._scope = scope
        self._measurements = stored(scope.home, scope.warn)
        self._about: defaultdict[str, set[int]] = defaultdict(set)
        """The measurements of each rule's ref, and of each correction's key."""
        for index, each in enumerate(self._measurements):
            for subject in (each.lesson, *_keys(each)):
                self._about[subject].add(index)

    def of(self, rule: Rule) -> Effect:
        """The latest ablation that still holds, preferring a whole one. Failing that, the latest."""
        linked, measuring = self._scope.linked(rule), self._scope.measuring(rule)
        if not measuring and any(each.status is Status.ACCEPTED for each in linked):
            return Effect(is_out_of_reach=True)
        subjects = [*(each.key for each in linked), *(f"{digest}@{rule.file}" for digest in rule.digests)]
        indexes = sorted({index for subject in subjects for index in self._about[subject]}, reverse=True)
        newest_first = (self._measurements[index] for index in indexes)
        found = [Effect(each, self._change(each, rule, measuring)) for each in newest_first]
        current = [each.current for each in found if each.current]
        if not current:
            return found[0] if found else Effect()
        latest = next((each for each in current if each.is_whole), current[0])
        # Measuring again until the runs come out clean is no evidence.
        return Effect(latest, has_failed_without=not all(each.is_clean for each in current))

    def _change(self, found: Measurement, rule: Rule, corrections: Sequence[Correction]) -> Staleness | None:
        if digest_in(found.lesson) not in rule.digests or not self._is_in_place(found, rule):
            return Staleness.WORDING
        now = {each.key: each for each in corrections}
        if _keys(found) != now.keys():
            return Staleness.CORRECTIONS
        if any(each.definition != self._scope.definition(now[each.key]) for each in found.by_correction):
            return Staleness.CORRECTIONS
        if any(has_new_model(now[each.key], each.model, each.batch) for each in found.by_correction):
            return Staleness.MODEL
        blocks = self._scope.blocks_given_to(corrections)
        return Staleness.OTHER_RULES if found.beside and _has_other_cover(found, rule, blocks) else None

    def _is_in_place(self, found: Measurement, rule: Rule) -> bool:
        """Whether it stands under the same headings. An ablation is of every copy, and names only one."""
        if found.fingerprint in ("", rule.fingerprint):
            return True
        copies = lookup.copies(self._scope.readings, rule)
        return any((each.ref, each.fingerprint) == (found.lesson, found.fingerprint) for each in copies)


def _has_other_cover(found: Measurement, rule: Rule, blocks: Mapping[str, Rule]) -> bool:
    if found.verdict == HELPS:
        # Nothing covered for the rule then, but a new block that is much like it may now.
        new = (blocks[each] for each in blocks.keys() - found.beside)
        return bool(look_alikes(rule.text, [each.text for each in new if each.digest != rule.digest]))
    # Where the agent passed without the rule, any block that has gone may have been the reason.
    return found.passed_without > 0 and not blocks.keys() >= set(found.beside)


def has_new_model(correction: Correction, model: str, batch: int) -> bool:
    """Whether a replay after this batch was answered by another model."""
    run = correction.last_run
    return run is not None and run.batch > batch and bool(run.model and model) and run.model != model


def _keys(found: Measurement) -> set[str]:
    """Release 1.1 stored only ids, which were then the keys."""
    return {each.key for each in found.by_correction} or set(found.corrections)
