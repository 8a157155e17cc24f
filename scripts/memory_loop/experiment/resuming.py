"""Decides whether a plan may go on from the trials that a results folder holds."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from memory_loop.experiment import fingerprint, knowledge
from memory_loop.experiment.plan import Plan
from memory_loop.experiment.records import Manifest
from memory_loop.experiment.store import Results
from memory_loop.experiment.survey import survey
from memory_loop.language import tr


def open_manifest(plan: Plan, results: Results) -> Manifest:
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


def _differences(plan: Plan, manifest: Manifest, results: Results) -> tuple[list[str], list[str]]:
    """The keys that differ, and the files and tasks behind them."""
    differing = _differing(plan.fingerprint.keys, manifest)
    if not differing:
        return [], []
    if was := results.fingerprint_parts():
        now = plan.fingerprint.parts
        changes = (fingerprint.changed_parts(was.get(key, {}), now.get(key, {})) for key in differing)
        return differing, [change for each in changes for change in each]

    # Before 1.2.0, ignored files counted too, and only the sum of all the files was stored.
    everything = survey(plan.design.setting.workspace, plan.hiding, heeds_git=False)
    taken = fingerprint.take(plan.design, everything, plan.agent_version, plan.instructions)
    still = _differing(taken.keys, manifest)
    differing = [key for key in differing if key in still]
    files = {"snapshot": everything.given, "tests": everything.checks}
    return differing, [each for key in differing for each in _newer(files.get(key, {}), results.trials_path)]


def _differing(keys: Mapping[str, str], manifest: Manifest) -> list[str]:
    stored = manifest.fingerprints.values()
    names = dict.fromkeys([*keys, *(key for each in stored for key in each)])
    return [key for key in names if any(each.get(key) != keys.get(key) for each in stored)]


def _newer(files: Mapping[str, Path], than: Path) -> list[str]:
    moment = than.stat().st_mtime_ns
    names = (name for name, path in files.items() if path.lstat().st_mtime_ns > moment)
    return [tr(f"{name} was written since", f"{name} 이후에 수정됨") for name in names]
