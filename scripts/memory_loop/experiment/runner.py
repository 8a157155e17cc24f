"""Runs the arms, going on from the stored trials, with the readiness gate between learning and replay."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from memory_loop.core.errors import AgentError, Refused, Unfinished
from memory_loop.core.language import Words, tr
from memory_loop.experiment import fingerprint, knowledge
from memory_loop.experiment.design import FRESH, LEARNING, REPLAY, Slot, interleaved
from memory_loop.experiment.plan import ExperimentPlan
from memory_loop.experiment.readiness import READY, await_readiness
from memory_loop.experiment.store import Manifest, ResultsFolder
from memory_loop.experiment.template import Template, survey
from memory_loop.isolation.scratch import scratch_folder
from memory_loop.transcripts.steps import Transcript
from memory_loop.trials.executor import Drift, Executor
from memory_loop.trials.instructions import NONE, READ, READ_WRITE, Knowledge, Rules
from memory_loop.trials.result import ERROR, PASS, Result
from memory_loop.trials.trial import Trial

ACCESS = {LEARNING: READ_WRITE, REPLAY: READ, FRESH: NONE}

_KEY_OF_DRIFT = {"version": "agent", "model": "parameters", "judge": "judge"}
_WROTE_NOTHING = Words(
    "The learning arm wrote nothing to its knowledge.", "learning 그룹이 지식을 전혀 기록하지 않았습니다."
)


class ExperimentRun:
    def __init__(self, plan: ExperimentPlan, results: ResultsFolder, arms: Collection[str]) -> None:
        self._plan, self._design, self._results, self._arms = plan, plan.design, results, arms
        self._manifest = open_manifest(plan, results)
        self._learned = knowledge.Learned(results.folder, plan.start)

        design, scored = plan.design, {trial.slot for trial in results.trials if trial.is_scored}
        # A damaged line does not undo what was learned and frozen.
        to_learn = () if self._manifest.frozen_knowledge else design.learning
        unlearned = [task for task in to_learn if Slot(LEARNING, task) not in scored]
        if unlearned and REPLAY in arms and LEARNING not in arms:
            raise Refused(
                tr(
                    "the replay arm needs what the learning arm learns. Run --arm learning first.",
                    "replay 그룹에는 learning 그룹의 결과가 필요합니다. --arm learning을 먼저 실행하세요.",
                )
            )
        self._to_learn = unlearned if LEARNING in arms else []
        slots = interleaved(design.measured, design.repeats, design.seed)
        self._to_measure = [slot for slot in slots if slot.arm in arms and slot not in scored]

    @property
    def pending(self) -> int:
        return len(self._to_learn) + len(self._to_measure)

    def execute(self, executor: Executor, allow_unverified: bool) -> None:
        """Run the pending trials. The executor must be steady, and have the results as its log."""
        if not self.pending:
            return
        started = dict.fromkeys([*self._manifest.fingerprints, *self._arms], self._plan.fingerprint.keys)
        self._save(self._manifest._replace(fingerprints=started))
        self._results.save_fingerprint_parts(self._plan.fingerprint.parts)
        try:
            self._hold_to_stored_trials(executor)
            with scratch_folder() as scratch:
                template = Template(self._design, self._plan.hiding, self._results.folder, scratch)
                self._run_arms(executor, template, allow_unverified)
        except AgentError as error:  # the template could not be made
            raise Unfinished(str(error)) from None
        except Drift as drift:
            detail = tr(f"the {drift.part} was {drift.now}, not {drift.was}", f"{drift.was} → {drift.now}")
            raise fingerprint.mismatch(_KEY_OF_DRIFT[drift.part], [detail]) from None

    def _hold_to_stored_trials(self, executor: Executor) -> None:
        """Make the executor expect the planned version of the agent, and the models of the stored trials.

        Only a finished trial can tell which agent and model really answered.
        """
        setting = self._design.setting
        executor.expect(setting, Result(PASS, Transcript(version=self._plan.agent_version)))
        for model, judge in {
            (trial.model, trial.judge_model) for trial in self._results.trials if trial.is_scored
        }:
            executor.expect(setting, Result(PASS, Transcript(model=model), judge_model=judge))

    def _run_arms(self, executor: Executor, template: Template, allow_unverified: bool) -> None:
        def run(slot: Slot, known: Rules) -> Result:
            return executor.run(Trial(self._design.tasks[slot.task], template, known, slot))

        for task in self._to_learn:
            self._learn(task, run)
        just_learned = self._to_learn and not self._design.is_external
        needs_knowledge = just_learned or any(slot.arm == REPLAY for slot in self._to_measure)
        frozen = self._pass_the_gate(allow_unverified) if needs_knowledge else None

        def measure(slot: Slot) -> None:
            if arms := self._plan.instructions:
                loaded = arms.replay if slot.arm == REPLAY else arms.fresh
                run(slot, loaded._replace(copy=template.copy_as_checkout))
            else:
                run(slot, Knowledge(ACCESS[slot.arm], frozen if slot.arm == REPLAY else None))

        executor.each(self._to_measure, measure)

    def _learn(self, task: str, run: Callable[[Slot, Knowledge], Result]) -> None:
        if self._design.is_external:
            result = run(Slot(LEARNING, task), Knowledge(READ_WRITE))
            undone = tr("The store may hold its writes", "기록한 내용이 저장소에 남았을 수 있습니다")
        else:
            result = self._learn_or_undo(task, run)
            undone = tr("Its writes are undone", "기록한 내용은 되돌렸습니다")
        if result.status == ERROR:
            raise Unfinished(
                tr(
                    f"learning task {task!r}: {result.message} {undone}; run again to retry it.",
                    f"학습 과제 {task!r}: {result.message} {undone}. 다시 실행하면 재시도합니다.",
                )
            )

    def _learn_or_undo(self, task: str, run: Callable[[Slot, Knowledge], Result]) -> Result:
        backup = self._results.backup_before(self._design.learning.index(task))
        if backup.exists():  # an earlier attempt was killed, and may have written
            self._learned.take_back(knowledge.read(backup))
        else:
            knowledge.write(backup, self._learned.read())
        before = knowledge.read(backup)
        try:
            result = run(Slot(LEARNING, task), Knowledge(READ_WRITE, before, self._learned.lend(before)))
        finally:
            if not any(
                trial.slot == Slot(LEARNING, task) and trial.is_scored for trial in self._results.trials
            ):
                self._learned.take_back(before)
        if result.status != ERROR:
            with suppress(FileNotFoundError):  # an indexer is at work, and the gate will wait for it
                self._learned.keep(self._learned.read())
        knowledge.remove(backup)
        return result

    def _pass_the_gate(self, allow_unverified: bool) -> knowledge.Files | None:
        """Give the frozen knowledge, awaiting and freezing it if need be. None for an external store."""
        design, frozen_folder = self._design, self._results.frozen
        if self._manifest.frozen_knowledge:
            frozen = knowledge.read(frozen_folder)
            if knowledge.hashed(frozen) != self._manifest.frozen_knowledge:
                detail = tr(f"{frozen_folder} has been changed", f"{frozen_folder} 변경됨")
                raise fingerprint.mismatch("knowledge", [detail])
            return frozen

        readiness = await_readiness(design, self._learned.read, design.wait)
        self._save(self._manifest._replace(readiness=readiness.status))
        readiness.require_open(allow_unverified)
        if readiness.status != READY:
            self._save(self._manifest._replace(released_unverified=True))
        return None if design.is_external else self._freeze()

    def _freeze(self) -> knowledge.Files:
        known, warnings = self._learned.read(), self._manifest.warnings
        self._learned.take_back(known)
        knowledge.write(self._results.frozen, known, read_only=True)
        if self._design.learning and known == self._plan.start:
            warnings = [*warnings, _WROTE_NOTHING]
        self._save(self._manifest._replace(frozen_knowledge=knowledge.hashed(known), warnings=warnings))
        return known

    def _save(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._results.save_manifest(manifest)


def open_manifest(plan: ExperimentPlan, results: ResultsFolder) -> Manifest:
    """The stored manifest, or a new one. Raises Refused if scored trials were made under another design."""
    design = plan.design
    start = "external" if design.is_external else knowledge.hashed(plan.start)
    if results.trials:
        manifest = results.manifest()
        differing, details = _differences(plan, manifest, results)
        differing += ["knowledge"] if manifest.starting_knowledge != start else []
        if not differing:
            warnings = list(dict.fromkeys([*manifest.warnings, *plan.warnings]))
            return manifest._replace(warnings=warnings)
        # With no trial scored there is nothing to compare with, so the design may still change.
        if any(trial.is_scored for trial in results.trials):
            raise fingerprint.mismatch(", ".join(differing), details)
    results.start_over()
    scenarios = {name: list(tasks) for name, tasks in design.scenarios.items()}
    manifest = Manifest(design.name, design.repeats, scenarios, {}, start, plan.warnings)
    results.save_manifest(manifest)
    return manifest


def _differences(
    plan: ExperimentPlan, manifest: Manifest, results: ResultsFolder
) -> tuple[list[str], list[str]]:
    """The keys that differ, and the files and tasks behind them."""
    differing = _differing(plan.fingerprint.keys, manifest)
    if not differing:
        return [], []
    if was := results.fingerprint_parts():
        now = plan.fingerprint.parts
        changes = (fingerprint.changed_parts(was.get(key, {}), now.get(key, {})) for key in differing)
        return differing, [change for of_key in changes for change in of_key]

    # Before 1.2.0, ignored files counted too, and only the sum of all the files was stored.
    everything = survey(plan.design.setting.workspace, plan.hiding, heeds_git=False)
    taken = fingerprint.take(plan.design, everything, plan.agent_version, plan.instructions)
    still = _differing(taken.keys, manifest)
    differing = [key for key in differing if key in still]
    files = {"snapshot": everything.given, "tests": everything.checks}
    return differing, [
        change for key in differing for change in _newer(files.get(key, {}), results.trials_path)
    ]


def _differing(keys: Mapping[str, str], manifest: Manifest) -> list[str]:
    stored = manifest.fingerprints.values()
    names = dict.fromkeys([*keys, *(key for arm_keys in stored for key in arm_keys)])
    return [key for key in names if any(arm_keys.get(key) != keys.get(key) for arm_keys in stored)]


def _newer(files: Mapping[str, Path], than: Path) -> list[str]:
    moment = than.stat().st_mtime_ns
    names = (name for name, path in files.items() if path.lstat().st_mtime_ns > moment)
    return [tr(f"{name} was written since", f"{name} 이후에 수정됨") for name in names]
