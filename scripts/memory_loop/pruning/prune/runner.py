"""Chooses the rules that prune may try, runs the search on the real corrections, and writes the patch."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.loading import Loaded
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.pruning import grounds
from memory_loop.pruning.ablation.effects import Effects
from memory_loop.pruning.ablation.stopping import CLEAN_RUNS
from memory_loop.pruning.bench import Bench, BenchRun, RunLimits, Variant, opened
from memory_loop.pruning.grounds import KeepReason, Kept, audits
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.pruning.prune import patch, proposal
from memory_loop.pruning.prune.patch import Patch
from memory_loop.pruning.prune.search import Outcome, Probe, Search, Setback
from memory_loop.replay import review
from memory_loop.replay.correction import Correction
from memory_loop.replay.review import require_accepted
from memory_loop.rules.identity import lookup
from memory_loop.rules.rule import Reading, Rule
from memory_loop.rules.variants import cutting
from memory_loop.trials.agents import agent_for
from memory_loop.trials.budget import Budget, OverBudget


class Pruned(NamedTuple):
    dropped: list[Rule]
    kept: dict[Rule, Kept]
    patch: Patch
    obstacle: Kept | None
    """What kept any proposal from being verified."""
    flaky: list[str]
    runs: int
    reused: int
    budget: Budget
    apply_command: str = ""

    @property
    def is_finished(self) -> bool:
        has_stopped = self.obstacle is not None and self.obstacle.reason is not KeepReason.NEEDED
        return not has_stopped and all(why.reason is not KeepReason.ERRED for why in self.kept.values())


class Pruning:
    def __init__(self, scope: ProjectRules, *, with_bans: bool) -> None:
        self._scope, self._with_bans = scope, with_bans
        self._readings = {reading.file: reading for reading in scope.readings if not reading.error}
        self._originals = {
            file: original
            for file, reading in self._readings.items()
            if (original := patch.original(reading))
        }
        self._audits = audits(scope)
        self._errors: dict[str, str] = {}
        self._variants: dict[tuple[frozenset[Rule], Path], Variant] = {}
        self._rules = [rule for reading in self._readings.values() for rule in _occurrences(reading)]
        self.kept = {rule: why for rule in self._rules if (why := self._reason_not_to_try(rule))}
        self._keep_what_was_missed()
        untried = sorted((rule for rule in self._rules if rule not in self.kept), key=self._rank)
        self.candidates = {rule: scope.measuring(rule) for rule in untried}
        self.shared = {rule: grounds.to_try_as_a_teammate(scope, rule) for rule in untried}
        affected = scope.affected_by(rule.file for rule in untried) if untried else []
        self.corrections = {
            correction.key: correction
            for group in (affected, *self.candidates.values())
            for correction in group
        }

    def planned_runs(self) -> int:
        """How many runs the search takes if every one passes."""
        runs: set[tuple[frozenset[Rule], Probe]] = set()

        def all_pass(out: Sequence[Rule], probes: Sequence[Probe]) -> list[Outcome]:
            runs.update((frozenset(out), probe) for probe in probes)
            return [Outcome.PASS] * len(probes)

        self._new_search(all_pass).run()
        return len(runs)

    def propose(self, limits: RunLimits, on_run: Callable[[], None], *, fresh: bool) -> Pruned:
        """Search, and store the proposal. Earlier runs count, so that asking again is no second chance."""
        self._scope.projects.prepare(self.corrections.values())
        with opened(self._scope, "prune", limits, on_run) as bench:
            earlier = proposal.stored(self._scope)
            if fresh or (earlier and earlier.is_overtaken(self._scope)):
                bench.forget()
            proposal.withdraw(self._scope)
            pruned = self._search(bench)
            if pruned.obstacle:
                return pruned
            stored = proposal.save(self._scope, pruned.dropped, pruned.patch, bench.models)
        return pruned._replace(apply_command=stored.command(self._scope)) if pruned.dropped else pruned

    def _search(self, bench: Bench) -> Pruned:
        search = self._new_search(lambda out, probes: self._outcomes(bench, out, probes))
        obstacle = None
        try:
            search.run()
        except OverBudget as error:
            obstacle = Kept(KeepReason.UNVERIFIED, str(error))
        if search.obstacle:
            obstacle = self._explained(search.obstacle._replace(is_alone=True))
            if obstacle.reason is KeepReason.NEEDED:  # a command will name it
                obstacle = obstacle._replace(detail=self.corrections[search.obstacle.correction].name)
        decided = {**self.kept, **{rule: self._explained(setback) for rule, setback in search.kept.items()}}
        dropped = [rule for rule in self._rules if rule in search.dropped]
        kept = {
            rule: decided.get(rule, Kept(KeepReason.UNVERIFIED))
            for rule in self._rules
            if rule not in dropped
        }
        changes = {self._originals[file]: text for file, text in self._cut(dropped).items()}
        flaky = [self.corrections[key].name for key in search.flaky]
        return Pruned(
            dropped=dropped,
            kept=kept,
            patch=patch.make(changes, self._scope.here),
            obstacle=obstacle,
            flaky=flaky,
            runs=bench.made,
            reused=bench.reused,
            budget=bench.budget,
        )

    @property
    def from_other_projects(self) -> list[Correction]:
        return [
            correction
            for correction in self.corrections.values()
            if not correction.belongs_to(self._scope.here)
        ]

    def further_demands(self, rule: Rule) -> list[str]:
        return [demand.text for demand in self._scope.further_demands(rule)]

    def could_read(self, rule: Rule) -> list[str]:
        return grounds.could_read(self._scope, rule)

    def is_judged(self, rule: Rule) -> bool:
        return any(
            check.is_judged for correction in self.candidates[rule] for check in correction.case.checks
        )

    def tokens_saved(self, dropped: Sequence[Rule], when: Loaded) -> int:
        return sum(rule.tokens for rule in dropped if self._readings[rule.file].loaded is when)

    def _new_search(
        self, run: Callable[[Sequence[Rule], Sequence[Probe]], Iterable[Outcome]]
    ) -> Search[Rule]:
        # A correction that has no rule may lean on any, so it must pass as many runs as a dropped rule's.
        with_a_rule = {correction.key for rule in self._rules for correction in self._scope.linked(rule)}
        with_a_rule -= self._scope.guessed.keys()
        needs = {
            key: CLEAN_RUNS if key not in with_a_rule and correction.belongs_to(self._scope.here) else 1
            for key, correction in self.corrections.items()
        }
        candidates, shared = (
            {rule: [correction.key for correction in corrections] for rule, corrections in group.items()}
            for group in (self.candidates, self.shared)
        )
        return Search(candidates, needs, run, shared)

    def _rank(self, rule: Rule) -> tuple[bool, bool, int]:
        """A sort key for rules that cover for each other.

        The first stays: one that always loads, is shared, and is short.
        """
        always_loads = self._readings[rule.file].loaded is Loaded.ALWAYS
        return not always_loads, self._scope.is_personal(rule.file), rule.tokens

    def _reason_not_to_try(self, rule: Rule) -> Kept | None:
        measuring = self._scope.measuring(rule)
        is_unloaded = self._readings[rule.file].loaded is Loaded.NEVER
        if self._audits[rule.ref].saw_it_broken:
            return Kept(KeepReason.BROKEN)
        if not any(linked.key in self._scope.accepted for linked in self._scope.linked(rule)):
            return Kept(KeepReason.UNTESTED)
        if not measuring or (
            is_unloaded and all(agent_for(tested.case).loads_instructions for tested in measuring)
        ):
            return Kept(KeepReason.UNLOADED)
        if objection := grounds.objection(
            self._scope, rule, self._audits[rule.ref], with_bans=self._with_bans
        ):
            return objection
        if rule.file not in self._originals:
            return Kept(KeepReason.UNPATCHABLE)
        try:
            for correction in measuring:
                self._variant([rule], correction)
            for correction in grounds.to_try_as_a_teammate(self._scope, rule):
                self._teammates_variant([rule], correction)
        except Refused as error:
            return Kept(KeepReason.UNFAITHFUL, str(error))
        return None

    def _keep_what_was_missed(self) -> None:
        """Keep each rule without which a run failed in an ablation: that gets no second chance either.

        The ablation left out every copy of the rule, so one copy stays.
        """
        effects = Effects(self._scope)
        ranked = sorted(self._rules, key=self._rank)
        firsts = {rule.digest: rule for rule in reversed(ranked)}
        for rule in firsts.values():
            if rule not in self.kept and effects.of(rule).has_failed_without:
                self.kept[rule] = Kept(KeepReason.ABLATED)

    def _outcomes(self, bench: Bench, out: Sequence[Rule], probes: Sequence[Probe]) -> Iterator[Outcome]:
        @functools.cache
        def variant(key: str, is_teammates: bool) -> Variant:
            return (self._teammates_variant if is_teammates else self._variant)(out, self.corrections[key])

        runs = [
            BenchRun(self.corrections[key], variant(key, is_teammates), repeat)
            for key, repeat, is_teammates in probes
        ]
        for probe, result in zip(probes, bench.in_turn(runs)):
            if result.cause:
                self._errors[probe.correction] = str(result.message)
            yield Outcome(result.status)

    def _variant(self, out: Sequence[Rule], correction: Correction) -> Variant:
        """The correction's files as the patch leaves them. Refused if the agent would not get just that."""
        project, gone = self._scope.projects.of(correction), frozenset(out)
        if (gone, project.folder) not in self._variants:
            changed = self._cut(out)
            texts = {file: changed.get(file, text) for file, text in project.texts.items()}
            self._variants[gone, project.folder] = Variant(texts)
        variant = self._variants[gone, project.folder]
        # A copy that stays is meant to reach the model.
        own_rules = (rule for rule in out if correction in self._scope.linked(rule))
        removed = [rule for rule in own_rules if gone.issuperset(lookup.copies(project.readings, rule))]
        project.require_faithful(correction, variant.texts, removed)
        return variant

    def _teammates_variant(self, out: Sequence[Rule], correction: Correction) -> Variant:
        """The correction's files as the patch leaves them in a fresh clone, which has no personal files."""
        personal = self._scope.personal_files_given_to(correction)
        texts = self._variant(out, correction).texts
        variant = Variant({file: text for file, text in texts.items() if file not in personal})
        self._scope.projects.of(correction).require_faithful(correction, variant.texts)
        return variant

    def _cut(self, out: Sequence[Rule]) -> dict[str, str]:
        """The new text of each file that changes."""
        files = {rule.file for rule in out}
        return cutting.cut([reading for file, reading in self._readings.items() if file in files], out)

    def _explained(self, setback: Setback) -> Kept:
        name = self._scope.shown_correction(self.corrections[setback.correction])
        if setback.outcome is Outcome.ERROR:
            return Kept(KeepReason.ERRED, f"{name}: {self._errors[setback.correction]}")
        if setback.is_teammates:
            return Kept(KeepReason.TEAM, name)
        return Kept(KeepReason.NEEDED if setback.is_alone else KeepReason.COVERS, name)


def _occurrences(reading: Reading) -> list[Rule]:
    return sorted((*reading.rules, *reading.repeats), key=lambda rule: rule.line)


def relink(scope: ProjectRules, names: Sequence[str]) -> None:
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
