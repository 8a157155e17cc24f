"""Gathers, for each rule, what the tutor, replay, the audit, the ablations and prune know of it."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from memory_loop.core import clock
from memory_loop.core.config import Config
from memory_loop.ledger.advice import Need, advise, overrules_prune
from memory_loop.ledger.report import AdvisedRow, Ledger, Orphan, Tokens, commands_for
from memory_loop.ledger.rows import (
    ERROR,
    FAIL,
    MISSED,
    PASS,
    RECALLED,
    REGRESSION,
    STRUGGLING,
    CorrectionState,
    Recall,
    Replay,
    Row,
    worst,
)
from memory_loop.pruning import grounds
from memory_loop.pruning.ablation.effects import Effects
from memory_loop.pruning.grounds import STALE, UNMEASURED, audits
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.pruning.prune import proposal
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import other_checkout
from memory_loop.rules import setup
from memory_loop.rules.identity.links import Fate
from memory_loop.rules.rule import Reading, Rule, digest_in
from memory_loop.rules.rulebook import load_warnings
from memory_loop.storage.journal import Warn
from memory_loop.storage.session_count import session_count
from memory_loop.trials import alarm
from memory_loop.tutor import schedule, sync
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.item import ACTIVE, Item


def gather(scope: ProjectRules) -> Ledger:
    pruned, sessions = proposal.current(scope), session_count(scope.home)
    rows = list(_rows(scope, pruned, sessions))
    if overrules_prune(rows) or (pruned and scope.damaged_evidence):
        pruned, rows = None, [row._replace(is_pruned=None) for row in rows]
    apply_patch, entries = pruned.command(scope) if pruned else "", []
    namesakes = Counter(row.rule.digest for row in rows)
    for row, need in zip(rows, advise(rows)):
        file = scope.shown_name(row.rule.file)
        name = row.rule.digest if namesakes[row.rule.digest] == 1 else row.rule.ref
        entries.append(AdvisedRow(row, need, file, commands_for(row, need, name, file, apply_patch)))
    orphans = (
        Orphan(_state_of(scope, correction, None, sessions), correction.link) for correction in scope.orphans
    )
    return Ledger(
        scope.root.name,
        clock.today(scope.config.day_start_hour).isoformat(),
        entries,
        [
            orphan
            for orphan in orphans
            if orphan.need in (Need.REGRESSION, Need.OUTGROWN, Need.FAILING, Need.OWED)
        ],
        Tokens.of(scope.readings),
    )


def troubles(scope: ProjectRules, ledger: Ledger) -> list[str]:
    """Warnings about what is wrong but belongs to no row."""
    messages = setup.troubles(scope.config, scope.readings)
    if any(entry.row.effect.is_out_of_reach for entry in ledger.entries):
        messages += load_warnings(scope.config, scope.here)
    if message := alarm.standing(scope.home):
        messages.append(message)  # it would refuse every step that runs an agent
    return messages


def _rows(scope: ProjectRules, pruned: proposal.Proposal | None, sessions: int) -> Iterator[Row]:
    tracked = set(map(os.path.realpath, scope.config.lesson_files))
    opted_in = [candidate for candidate in scope.readings if os.path.realpath(candidate.path) in tracked]
    known, audited = recalls(scope.config, opted_in, scope.warn), audits(scope)
    effects = Effects(scope)
    for reading in scope.readings:
        for rule in reading.rules:
            states = tuple(_state_of(scope, correction, rule, sessions) for correction in scope.linked(rule))
            effect = effects.of(rule)
            may_go = effect.suggests_dropping
            yield Row(
                rule=rule,
                loaded=reading.loaded,
                recall=known.get(rule.ref, Recall()),
                replay=Replay(states, tuple(correction.name for correction in scope.pending(rule))),
                audit=audited[rule.ref],
                effect=effect,
                is_pruned=proposal.place_of(rule) in pruned.dropped if pruned else None,
                objection=grounds.objection(scope, rule, audited[rule.ref]) if may_go else None,
                within_reach_of=grounds.could_read(scope, rule),
                may_lean_on_personal_files=may_go and bool(grounds.to_try_as_a_teammate(scope, rule)),
                further_demands=[demand.text for demand in scope.further_demands(rule)],
            )


def _state_of(
    scope: ProjectRules, correction: Correction, rule: Rule | None, sessions: int
) -> CorrectionState:
    run = correction.last_run
    if correction.regression:
        status = REGRESSION
    elif run is None:
        status = UNMEASURED
    else:
        status = run.status if rule is None or scope.lineage.had(run.snapshot, rule) else STALE
    scored = [] if status == STALE else [replay for replay in correction.recent if replay.status != ERROR]
    failure = correction.regression or (run if status == FAIL else None)
    failed_in = other_checkout(scope.here, correction, failure.folder) if failure else ""
    return CorrectionState(
        id=correction.id,
        name=correction.name,
        status=status,
        is_owed=bool(correction.owed(sessions)),
        is_judged=run is not None and run.judged,
        history=tuple((replay.ts, replay.status == PASS) for replay in scored),
        is_guess=correction.key in scope.guessed,
        failed_in=failed_in,
        can_be_blamed=not failed_in or os.path.isdir(os.path.expanduser(failed_in)),
        is_outgrown=status == FAIL and not failed_in and _is_outgrown(scope, correction, rule),
    )


def _is_outgrown(scope: ProjectRules, correction: Correction, rule: Rule | None) -> bool:
    run, baseline, link = correction.last_run, correction.baseline, correction.link
    if not (run and baseline and link and link.text and scope.lineage.is_today(run.snapshot)):
        return False
    return rule is None or not scope.lineage.had(baseline.snapshot, rule)


def recalls(config: Config, opted_in: Sequence[Reading], warn: Warn) -> dict[str, Recall]:
    """How well the person knows each rule, by ref, in the files that they chose to be quizzed on."""
    tutor = Tutor(config, warn)
    comparison = sync.compare(tutor.store.state(), opted_in)
    unasked = {lesson.digest for lesson in comparison.new}
    items = defaultdict(list)
    for item, match in comparison.matches:
        if match.rule:
            items[match.rule.digest].append((item, match.fate))
    return {
        lesson.ref: _recall(lesson, items[lesson.digest], tutor.today, is_unasked=lesson.digest in unasked)
        for reading in opted_in
        for lesson in reading.rules
    }


def _recall(lesson: Rule, linked: Sequence[tuple[Item, Fate]], today: str, *, is_unasked: bool) -> Recall:
    """How well a lesson is known. One that was split into several items is known as well as the weakest."""
    active = [(item, fate) for item, fate in linked if item.status == ACTIVE]
    to_relink = tuple(item.id for item, fate in active if fate is Fate.CHANGED)
    return Recall(
        status=worst(
            (_status(lesson, *match) for match in linked), (STRUGGLING, STALE, MISSED, UNMEASURED, RECALLED)
        ),
        items=tuple(item.id for item, _ in linked),
        box=min((item.box for item, _ in linked), default=None),
        due=min((item.due for item, _ in active), default=None),
        needs_review=is_unasked or bool(to_relink) or any(item.due <= today for item, _ in active),
        to_relink=to_relink,
    )


def _status(lesson: Rule, item: Item, fate: Fate) -> str:
    if not item.last_reviewed or item.last_reviewed == item.added_on:
        return UNMEASURED  # a warm-up is no measure
    ref = item.reviewed_ref or item.source_ref
    is_quoted_still = fate is Fate.SAME and ref == item.source_ref
    is_moved = fate is Fate.CHANGED and item.source_ref == lesson.ref
    if is_moved or not (is_quoted_still or digest_in(ref) in lesson.digests):
        return STALE
    if schedule.is_struggling(item):
        return STRUGGLING
    return RECALLED if schedule.is_correct(item.last_rating) else MISSED
