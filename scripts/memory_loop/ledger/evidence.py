"""Gathers, for each rule, what the tutor, replay, the audit, the ablations and prune know of it."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from memory_loop import clock
from memory_loop.audit.evidence import Evidence, stored_evidence
from memory_loop.ledger import grounds
from memory_loop.ledger.ablation.staleness import Effects
from memory_loop.ledger.advice import Need, advise, overrules_prune
from memory_loop.ledger.prune import proposal
from memory_loop.ledger.recall import recalls
from memory_loop.ledger.report import Entry, Ledger, Orphan, Tokens, commands_for
from memory_loop.ledger.rows import (
    ERROR,
    FAIL,
    PASS,
    REGRESSION,
    STALE,
    UNMEASURED,
    Audit,
    Guard,
    Recall,
    Replay,
    Row,
)
from memory_loop.ledger.scope import Scope
from memory_loop.lessons import files, setup
from memory_loop.lessons.lesson import Lesson
from memory_loop.lessons.links import Fate, follow
from memory_loop.lessons.rulebook import load_warnings
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import other_checkout
from memory_loop.sessions import session_count
from memory_loop.trials import alarm


def gather(scope: Scope) -> Ledger:
    pruned, count = proposal.current(scope), session_count(scope.home)
    rows = list(_rows(scope, pruned, count))
    if overrules_prune(rows):
        pruned, rows = None, [row._replace(is_pruned=None) for row in rows]
    apply_patch, entries = pruned.command(scope) if pruned else "", []
    namesakes = Counter(row.rule.digest for row in rows)
    for row, need in zip(rows, advise(rows)):
        file = scope.shown_name(row.rule.file)
        name = row.rule.digest if namesakes[row.rule.digest] == 1 else row.rule.ref
        entries.append(Entry(row, need, file, commands_for(row, need, name, file, apply_patch)))
    orphans = (Orphan(_guard(scope, each, None, count), each.link) for each in scope.orphans)
    return Ledger(
        scope.root.name,
        clock.today(scope.config.day_start_hour).isoformat(),
        entries,
        [each for each in orphans if each.need in (Need.REGRESSION, Need.OUTGROWN, Need.FAILING, Need.OWED)],
        Tokens.of(scope.readings),
    )


def troubles(scope: Scope, ledger: Ledger) -> list[str]:
    """What is wrong that belongs to no row."""
    found = setup.troubles(scope.config, scope.readings)
    if any(entry.row.effect.is_out_of_reach for entry in ledger.entries):
        found += load_warnings(scope.config, scope.here)
    if message := alarm.standing(scope.home):
        found.append(message)  # it would refuse every step that runs an agent
    return found


def audits(scope: Scope) -> defaultdict[str, Audit]:
    """By the rule's ref."""
    linked = [(each, each.link) for each in stored_evidence(scope.home, scope.here, scope.warn) if each.link]
    matches = follow((link for _, link in linked), scope.readings, files.file_exists)
    grouped: defaultdict[str, dict[Fate, list[Evidence]]] = defaultdict(lambda: defaultdict(list))
    for evidence, link in linked:
        if rule := matches[link].lesson:
            for ref in scope.refs_of(rule):
                grouped[ref][matches[link].fate].append(evidence)
    found = {key: Audit(tuple(own[Fate.SAME]), tuple(own[Fate.CHANGED])) for key, own in grouped.items()}
    return defaultdict(Audit, found)


def _rows(scope: Scope, pruned: proposal.Proposal | None, count: int) -> Iterator[Row]:
    tracked = set(map(os.path.realpath, scope.config.lesson_files))
    opted_in = [each for each in scope.readings if os.path.realpath(each.path) in tracked]
    known, audited = recalls(scope.config, opted_in, scope.warn), audits(scope)
    effects = Effects(scope)
    for reading in scope.readings:
        for rule in reading.lessons:
            guards = tuple(_guard(scope, each, rule, count) for each in scope.linked(rule))
            effect = effects.of(rule)
            may_go = effect.suggests_dropping
            yield Row(
                rule,
                reading.loaded,
                known.get(rule.ref, Recall()),
                Replay(guards, tuple(each.name for each in scope.pending(rule))),
                audited[rule.ref],
                effect,
                proposal.place_of(rule) in pruned.dropped if pruned else None,
                grounds.objection(scope, rule) if may_go else None,
                may_go and bool(grounds.to_try_as_a_teammate(scope, rule)),
                [each.text for each in scope.further_demands(rule)],
            )


def _guard(scope: Scope, correction: Correction, rule: Lesson | None, count: int) -> Guard:
    run = correction.last_run
    if correction.regression:
        status = REGRESSION
    elif run is None:
        status = UNMEASURED
    else:
        status = run.status if rule is None or scope.lineage.had(run.snapshot, rule) else STALE
    scored = [] if status == STALE else [each for each in correction.recent if each.status != ERROR]
    failure = correction.regression or (run if status == FAIL else None)
    failed_in = other_checkout(scope.here, correction, failure.folder) if failure else ""
    return Guard(
        correction.id,
        correction.name,
        status,
        bool(correction.owed(count)),
        run is not None and run.judged,
        tuple((each.ts, each.status == PASS) for each in scored),
        correction.key in scope.guessed,
        failed_in,
        not failed_in or os.path.isdir(os.path.expanduser(failed_in)),
        status == FAIL and not failed_in and _is_outgrown(scope, correction, rule),
    )


def _is_outgrown(scope: Scope, correction: Correction, rule: Lesson | None) -> bool:
    run, baseline, link = correction.last_run, correction.baseline, correction.link
    if not (run and baseline and link and link.text and scope.lineage.is_today(run.snapshot)):
        return False
    return rule is None or not scope.lineage.had(baseline.snapshot, rule)
