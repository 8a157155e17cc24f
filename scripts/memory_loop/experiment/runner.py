"""Runs the arms in order, storing each trial as it ends, so that a run can be resumed."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from pathlib import Path

from memory_loop.errors import Refused, Unfinished
from memory_loop.experiment import fingerprint, knowledge
from memory_loop.experiment.arms import trial_for
from memory_loop.experiment.design import LEARNING, REPLAY, Slot, interleaved
from memory_loop.experiment.knowledge import Knowledge
from memory_loop.experiment.plan import Plan
from memory_loop.experiment.readiness import READY, await_readiness
from memory_loop.experiment.store import Results, slot_of
from memory_loop.storage.journal import Record
from memory_loop.transcripts.steps import Transcript
from memory_loop.trials.executor import Drift, Executor
from memory_loop.trials.result import ERROR, PASS, Result


class Run:
    """Plans the trials that are still missing, and is the log of the executor that runs them."""

    def __init__(self, plan: Plan, results: Results, arms: Collection[str]) -> None:
        self._plan, self._design, self._results = plan, plan.design, results
        self._manifest = self._open_manifest()
        self._scored: set[Slot] = set()
        self._answered_by = {(plan.agent_version, "", "")}
        for trial in results.trials():
            if trial["status"] != ERROR:
                self._scored.add(slot_of(trial))
                self._answered_by.add((plan.agent_version, trial["model"], str(trial.get("judge_model", ""))))

        design = self._design
        self._to_learn = [task for task in design.learning if Slot(LEARNING, task) not in self._scored]
        if self._to_learn and REPLAY in arms and LEARNING not in arms:
            raise Refused("the replay arm needs what the learning arm learns. Run --arm learning first.")
        if LEARNING not in arms:
            self._to_learn = []
        slots = interleaved(design.measured, design.repeats, design.seed)
        self._to_measure = [slot for slot in slots if slot.arm in arms and slot not in self._scored]
        self._manifest["fingerprints"].update(dict.fromkeys(arms, plan.fingerprint))

    @property
    def pending(self) -> int:
        return len(self._to_learn) + len(self._to_measure)

    def execute(self, executor: Executor, allow_unverified: bool) -> None:
        self._results.save_manifest(self._manifest)
        try:
            for version, model, judge in self._answered_by:
                earlier = Result(PASS, Transcript(model=model, version=version), judge_model=judge)
                executor.expect(self._design.setting, earlier)
            for task in self._to_learn:
                self._learn(executor, task)
            just_learned = self._to_learn and not self._design.is_external
            needs_knowledge = just_learned or any(slot.arm == REPLAY for slot in self._to_measure)
            known = self._pass_the_gate(allow_unverified) if needs_knowledge else None
            executor.each(self._to_measure, lambda slot: self._run(executor, slot, known))
        except Drift as drift:
            key = "agent" if drift.part == "version" else "parameters"
            raise fingerprint.mismatch(key, f" (the {drift.part} was {drift.now}, not {drift.was})") from None

    def recall(self, key: Hashable) -> None:
        """Nothing, as a trial that has been scored is not planned again."""

    def keep(self, key: Hashable, result: Result) -> None:
        assert isinstance(key, Slot)
        self._results.add(key, result)
        if result.status != ERROR:
            self._scored.add(key)

    def _open_manifest(self) -> Record:
        start = "external" if self._design.is_external else knowledge.hashed(self._plan.start)
        if any(self._results.trials()):
            manifest = self._results.manifest()
            current = {**self._plan.fingerprint, "knowledge": start}
            arms = manifest["fingerprints"].values()
            stored = [{**each, "knowledge": manifest.get("starting_knowledge")} for each in arms]
            differing = [key for key in current if any(each.get(key) != current[key] for each in stored)]
            if not differing:
                return manifest
            # With no trial scored there is nothing to compare with, so the design may still change.
            if any(trial["status"] != ERROR for trial in self._results.trials()):
                raise fingerprint.mismatch(", ".join(differing))
        self._results.start_over()
        return {
            "name": self._design.name,
            "repeats": self._design.repeats,
            "scenarios": self._design.scenarios,
            "fingerprints": {},
            "starting_knowledge": start,
            "frozen_knowledge": None,
            "readiness": None,
            "released_unverified": False,
            "warnings": list(self._plan.warnings),
        }

    def _live(self) -> Path:
        if not self._results.live.exists():
            knowledge.write(self._results.live, self._plan.start)
        return self._results.live

    def _learn(self, executor: Executor, task: str) -> None:
        if self._design.is_external:
            result = self._run(executor, Slot(LEARNING, task), None)
        else:
            backup = self._results.backup_before(self._design.learning.index(task))
            if backup.exists():  # an earlier attempt was killed, and may have written
                knowledge.write(self._results.live, knowledge.read(backup))
            else:
                knowledge.write(backup, knowledge.read(self._live()))
            before = knowledge.read(backup)
            try:
                result = self._run(executor, Slot(LEARNING, task), before)
            finally:
                if Slot(LEARNING, task) not in self._scored:
                    knowledge.write(self._results.live, before)
            knowledge.remove(backup)
        if result.status == ERROR:
            undone = "The store may hold its writes" if self._design.is_external else "Its writes are undone"
            raise Unfinished(f"learning task {task!r}: {result.message} {undone}; run again to retry it.")

    def _pass_the_gate(self, allow_unverified: bool) -> Knowledge | None:
        """The frozen knowledge, or None for an external store."""
        design, manifest, results = self._design, self._manifest, self._results
        if manifest["frozen_knowledge"]:
            frozen = knowledge.read(results.frozen)
            if knowledge.hashed(frozen) != manifest["frozen_knowledge"]:
                raise fingerprint.mismatch("knowledge", f" ({results.frozen} has been changed)")
            return frozen

        readiness = await_readiness(design, lambda: knowledge.read(self._live()), design.wait)
        manifest["readiness"] = readiness.status
        results.save_manifest(manifest)
        readiness.require_open(allow_unverified)
        manifest["released_unverified"] |= readiness.status != READY
        known = None
        if not design.is_external:
            known = knowledge.read(results.live)
            knowledge.write(results.frozen, known, read_only=True)
            manifest["frozen_knowledge"] = knowledge.hashed(known)
            if design.learning and known == self._plan.start:
                manifest["warnings"].append("The learning arm wrote nothing to its knowledge.")
        results.save_manifest(manifest)
        return known

    def _run(self, executor: Executor, slot: Slot, known: Knowledge | None) -> Result:
        return executor.run(trial_for(slot, self._design, self._plan.template, known, self._results.live))
