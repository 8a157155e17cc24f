"""Whether an ablation still speaks for a rule."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.ledger.measurement import HELPS, Measurement, stored
from memory_loop.ledger.rows import Effect, Staleness
from memory_loop.ledger.scope import Scope
from memory_loop.lessons.files import all_lessons, file_exists
from memory_loop.lessons.lesson import Lesson, digest_in
from memory_loop.lessons.similarity import look_alikes
from memory_loop.replay.correction import Correction
from memory_loop.replay.records import ACCEPTED


class Effects:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._measurements = scope, stored(scope.home, scope.warn)
        self._blocks = {each.file: {block.fingerprint for block in each.entries} for each in scope.readings}
        self._everywhere = {block for blocks in self._blocks.values() for block in blocks}
        self._rules = {rule.fingerprint: rule for rule in all_lessons(scope.readings)}

    def of(self, rule: Lesson) -> Effect:
        """The latest ablation that still holds, preferring a whole one. Failing that, the latest."""
        linked, measuring = self._scope.linked(rule), self._scope.measuring(rule)
        if not measuring and any(each.status == ACCEPTED for each in linked):
            return Effect(is_out_of_reach=True)
        keys, digests = {each.key for each in linked}, rule.digests
        found = [
            Effect(each, self._change(each, rule, measuring))
            for each in reversed(self._measurements)
            if keys & _keys(each)
            or (each.lesson.partition("@")[2] == rule.file and digest_in(each.lesson) in digests)
        ]
        current = [each.current for each in found if each.current]
        if not current:
            return found[0] if found else Effect()
        latest = next((each for each in current if each.is_whole), current[0])
        # Measuring again until the runs come out clean is no evidence.
        return Effect(latest, has_failed_without=not all(each.is_clean for each in current))

    def _change(
        self, found: Measurement, rule: Lesson, corrections: Sequence[Correction]
    ) -> Staleness | None:
        if digest_in(found.lesson) not in rule.digests or found.fingerprint not in ("", rule.fingerprint):
            return Staleness.WORDING
        now = {each.key: each for each in corrections}
        if _keys(found) != now.keys():
            return Staleness.CORRECTIONS
        if any(each.definition != self._scope.definition(now[each.key]) for each in found.by_correction):
            return Staleness.CORRECTIONS
        if any(has_new_model(now[each.key], each.model, each.batch) for each in found.by_correction):
            return Staleness.MODEL
        has_changed = self._has_gained_cover if found.verdict == HELPS else self._has_lost_cover
        return Staleness.OTHER_RULES if found.beside and has_changed(found, rule) else None

    def _has_lost_cover(self, found: Measurement, rule: Lesson) -> bool:
        """The agent passed without the rule, and any other block may have been the reason."""
        return found.passed_without > 0 and any(
            not self._everywhere.issuperset(blocks) if file in self._blocks else not file_exists(file)
            for file, blocks in found.beside.items()
        )

    def _has_gained_cover(self, found: Measurement, rule: Lesson) -> bool:
        """Nothing covered for the rule then, but a new one that is much like it may now."""
        known = {block for blocks in found.beside.values() for block in blocks}
        new = (self._rules[each] for each in self._rules.keys() - known)
        return bool(look_alikes(rule.text, [each.text for each in new if each.digest != rule.digest]))


def has_new_model(correction: Correction, model: str, batch: int) -> bool:
    """Whether a replay after this batch was answered by another model."""
    run = correction.last_run
    return run is not None and run.batch > batch and bool(run.model and model) and run.model != model


def _keys(found: Measurement) -> set[str]:
    """Release 1.1 stored only ids, which were then the keys."""
    return {each.key for each in found.by_correction} or set(found.corrections)
