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
    """What the ablations say of one rule."""

    latest: Measurement | None = None
    stale_by: Staleness | None = None
    is_out_of_reach: bool = False
    """The rule's corrections are for Claude Code, which does not load the rule's file."""
    has_failed_without: bool = False
    """Whether a run failed without the rule, in any ablation that still holds."""

    @property
    def current(self) -> Measurement | None:
        return None if self.stale_by else self.latest

    @property
    def status(self) -> str:
        return self.current.verdict if self.current else STALE if self.latest else UNMEASURED

    @property
    def suggests_dropping(self) -> bool:
        """Whether all the evidence, however little there is, points to dropping the rule."""
        return self.current is not None and not (self.current.needed_by or self.has_failed_without)

    @property
    def allows_dropping(self) -> bool:
        """Whether there is enough evidence to drop the rule, and the other corrections ran without it too."""
        current = self.current
        if not (current and current.speaks_against_the_rule and self.suggests_dropping):
            return False
        return current.needed_by is not None or not current.by_correction  # release 1.1 did not try them

    def to_json(self) -> dict[str, object]:
        keys = ("pairs", "passed_with", "passed_without", "interval", "p_value")
        figures = {key: getattr(self.latest, key) for key in keys} if self.latest else {}
        return {"status": self.status, **figures, **({"stale_by": self.stale_by} if self.stale_by else {})}


class Effects:
    def __init__(self, scope: ProjectRules) -> None:
        self._scope = scope
        self._measurements = stored(scope.home, scope.warn)
        self._about: defaultdict[str, set[int]] = defaultdict(set)
        """Indexes into `_measurements`, by a rule's ref and by a correction's key."""
        for index, measurement in enumerate(self._measurements):
            for subject in (measurement.lesson, *_keys(measurement)):
                self._about[subject].add(index)

    def of(self, rule: Rule) -> Effect:
        """The latest ablation that still holds, preferring a whole one. Failing that, the latest."""
        linked, measuring = self._scope.linked(rule), self._scope.measuring(rule)
        if not measuring and any(correction.status is Status.ACCEPTED for correction in linked):
            return Effect(is_out_of_reach=True)
        subjects = [
            *(correction.key for correction in linked),
            *(f"{digest}@{rule.file}" for digest in rule.digests),
        ]
        indexes = sorted({index for subject in subjects for index in self._about[subject]}, reverse=True)
        newest_first = (self._measurements[index] for index in indexes)
        effects = [
            Effect(measurement, self._change(measurement, rule, measuring)) for measurement in newest_first
        ]
        current = [effect.current for effect in effects if effect.current]
        if not current:
            return effects[0] if effects else Effect()
        latest = next((measurement for measurement in current if measurement.is_whole), current[0])
        # Measuring again until the runs come out clean is no evidence.
        return Effect(latest, has_failed_without=not all(measurement.is_clean for measurement in current))

    def _change(
        self, measured: Measurement, rule: Rule, corrections: Sequence[Correction]
    ) -> Staleness | None:
        """What has changed since the measurement, or None if it still holds."""
        if digest_in(measured.lesson) not in rule.digests or not self._is_in_place(measured, rule):
            return Staleness.WORDING
        now = {correction.key: correction for correction in corrections}
        if _keys(measured) != now.keys():
            return Staleness.CORRECTIONS
        if any(
            stratum.definition != self._scope.definition(now[stratum.key])
            for stratum in measured.by_correction
        ):
            return Staleness.CORRECTIONS
        if any(
            has_new_model(now[stratum.key], stratum.model, stratum.batch)
            for stratum in measured.by_correction
        ):
            return Staleness.MODEL
        blocks = self._scope.blocks_given_to(corrections)
        return Staleness.OTHER_RULES if measured.beside and _has_other_cover(measured, rule, blocks) else None

    def _is_in_place(self, measured: Measurement, rule: Rule) -> bool:
        """Whether the rule is under the same headings. An ablation is of every copy, and names only one."""
        if measured.fingerprint in ("", rule.fingerprint):
            return True
        copies = lookup.copies(self._scope.readings, rule)
        return any((copy.ref, copy.fingerprint) == (measured.lesson, measured.fingerprint) for copy in copies)


def _has_other_cover(measured: Measurement, rule: Rule, blocks: Mapping[str, Rule]) -> bool:
    """Whether the blocks that could cover for the rule have changed since the measurement."""
    if measured.verdict == HELPS:
        # Nothing covered for the rule then, but a new block that is much like it may now.
        new = (blocks[fingerprint] for fingerprint in blocks.keys() - measured.beside)
        return bool(look_alikes(rule.text, [block.text for block in new if block.digest != rule.digest]))
    # Where the agent passed without the rule, any block that has gone may have been the reason.
    return measured.passed_without > 0 and not blocks.keys() >= set(measured.beside)


def has_new_model(correction: Correction, model: str, batch: int) -> bool:
    """Whether a replay after this batch was answered by another model."""
    run = correction.last_run
    return run is not None and run.batch > batch and bool(run.model and model) and run.model != model


def _keys(measured: Measurement) -> set[str]:
    """The keys of the measured corrections. Release 1.1 stored only ids, which were then the keys."""
    return {stratum.key for stratum in measured.by_correction} or set(measured.corrections)
