"""prune's last finished proposal for a project, which the ledger follows until anything behind it changes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from memory_loop.core.text import digest
from memory_loop.pruning.ablation.effects import has_new_model
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.pruning.prune.patch import Patch, apply_command
from memory_loop.rules.rule import Rule
from memory_loop.storage import files, journal
from memory_loop.storage.shapes import checker
from memory_loop.trials.result import FAIL

_is_valid = checker({"basis": str, "dropped": list, "root": str, "models": dict, "batch": int})


class Proposal(NamedTuple):
    basis: str
    """A digest of the rule files and the corrections."""
    dropped: list[str]
    """The place of each rule, as `place_of` gives it."""
    root: str
    models: dict[str, str]
    """The model that answered each correction, by the correction's key."""
    batch: int
    """The batch of the last replay at the time."""

    def is_overtaken(self, scope: ProjectRules) -> bool:
        """Whether one of its corrections has since failed a replay, or been answered by another model."""
        ran = [(scope.accepted[key], model) for key, model in self.models.items() if key in scope.accepted]
        later = [
            correction.last_run
            for correction, _ in ran
            if correction.last_run and correction.last_run.batch > self.batch
        ]
        has_failed = any(run.status == FAIL for run in later)
        return has_failed or any(has_new_model(correction, model, self.batch) for correction, model in ran)

    def command(self, scope: ProjectRules) -> str:
        return apply_command(Path(self.root), patch_path(scope), scope.here)


def place_of(rule: Rule) -> str:
    return f"{rule.file}:{rule.line}"


def patch_path(scope: ProjectRules) -> Path:
    return Path(scope.home, "ledger", "prune", f"{scope.name}.patch")


def save(scope: ProjectRules, dropped: Iterable[Rule], patch: Patch, models: Mapping[str, str]) -> Proposal:
    batch = max((correction.last_batch for correction in scope.accepted.values()), default=0)
    proposal = Proposal(_basis(scope), list(map(place_of, dropped)), str(patch.root), dict(models), batch)
    files.make_private_folder(_path(scope).parent)
    withdraw(scope)
    files.replace(patch_path(scope), patch.diff)
    files.replace(_path(scope), journal.encode_lines([{"format": journal.FORMAT, **proposal._asdict()}]))
    return proposal


def withdraw(scope: ProjectRules) -> None:
    for path in (_path(scope), patch_path(scope)):
        path.unlink(missing_ok=True)


def stored(scope: ProjectRules) -> Proposal | None:
    records = [record for _, record in journal.read(_path(scope), _is_valid, scope.warn)]
    return Proposal(*(records[-1][key] for key in Proposal._fields)) if records else None


def current(scope: ProjectRules) -> Proposal | None:
    """The stored proposal, if nothing behind it has changed and its patch is still there."""
    proposal = stored(scope)
    if proposal is None or proposal.basis != _basis(scope) or proposal.is_overtaken(scope):
        return None
    return proposal if patch_path(scope).exists() else None


def _basis(scope: ProjectRules) -> str:
    """A digest of the rule files, the corrections, and which rule each tests, which decides what is tried."""
    rules = [
        (
            reading.file,
            reading.source,
            reading.loaded,
            [(rule.line, [correction.key for correction in scope.measuring(rule)]) for rule in reading.rules],
        )
        for reading in scope.readings
    ]
    corrections = scope.affected_by(reading.file for reading in scope.readings)
    return digest([rules, {correction.key: scope.definition(correction) for correction in corrections}])


def _path(scope: ProjectRules) -> Path:
    return patch_path(scope).with_suffix(".json")
