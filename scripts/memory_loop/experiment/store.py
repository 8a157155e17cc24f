"""An experiment's results folder: a manifest, a line for each trial, and its knowledge."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory_loop import clock
from memory_loop.errors import Refused
from memory_loop.experiment import knowledge
from memory_loop.experiment.design import Slot
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Record, Warn
from memory_loop.storage.locks import locked_state
from memory_loop.transcripts.masking import masked
from memory_loop.transcripts.shelf import Shelf
from memory_loop.transcripts.stored import excerpt
from memory_loop.trials.result import Result

_MANIFEST = "manifest.json"
_MARKER = ".memory-loop-results"

_MANIFEST_FIELDS: dict[str, type] = {
    "name": str,
    "repeats": int,
    "scenarios": dict,
    "fingerprints": dict,
    "warnings": list,
    "released_unverified": bool,
}
_TRIAL_FIELDS: dict[str, type] = {"arm": str, "task": str, "repeat": int, "status": str, "model": str}


def is_results_folder(path: Path) -> bool:
    return path.is_dir() and (path / _MARKER).exists()


def slot_of(trial: Record) -> Slot:
    return Slot(trial["arm"], trial["task"], trial["repeat"])


def trial_record(slot: Slot, result: Result) -> Record:
    run = result.transcript
    return {
        "format": journal.FORMAT,
        "ts": clock.timestamp(),
        **slot._asdict(),
        "status": result.status,
        "answer": excerpt(run.answer),
        "failed_checks": list(map(str, result.failed)),
        "cause": result.cause,
        "message": masked(result.message.english),
        "retrieved": run.retrieved,
        "used": result.used,
        "model": run.model,
        "agent_version": run.version,
        **result.usage._asdict(),
        "tampered": result.tampered,
        "judge_model": result.judge_model,
        "judged": result.is_judged,
    }


class Results:
    def __init__(self, folder: Path, warn: Warn) -> None:
        self.folder = folder
        self.live = folder / "knowledge"
        self.frozen = folder / "frozen"
        self._trials = folder / "trials.jsonl"
        self._shelf = Shelf(folder / "transcripts")
        self._warn = warn

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """One run at a time, and never in a folder that holds something else."""
        is_empty = not self.folder.exists() or (self.folder.is_dir() and not any(self.folder.iterdir()))
        if not (is_empty or is_results_folder(self.folder)):
            raise Refused(f"{self.folder} holds something other than an experiment. Give --out a new folder.")
        files.make_private_folder(self.folder)
        (self.folder / _MARKER).touch()
        with locked_state(self.folder):
            try:
                yield
            finally:
                self._shelf.trim()

    def manifest(self) -> Record:
        path = self.folder / _MANIFEST
        try:
            manifest = json.loads(path.read_bytes())
        except (OSError, ValueError):
            manifest = None
        if isinstance(manifest, dict):
            journal.require_known_format(manifest, path)
            if journal.has_fields(manifest, _MANIFEST_FIELDS):
                return manifest
        raise Refused(f"{path} is missing or damaged. Name the --out folder of an `experiment run`.")

    def save_manifest(self, manifest: Record) -> None:
        files.replace(
            self.folder / _MANIFEST, json.dumps({**manifest, "format": journal.FORMAT}, indent=2).encode()
        )

    def trials(self) -> Iterator[Record]:
        """Streamed, so that memory does not grow with the answers."""
        lines = journal.read(self._trials, lambda each: journal.has_fields(each, _TRIAL_FIELDS), self._warn)
        return (trial for _, trial in lines)

    def add(self, slot: Slot, result: Result) -> None:
        kept = self._shelf.put(f"{slot.arm} {slot.task}", slot.repeat, result.transcript)
        journal.append(self._trials, [{**trial_record(slot, result), "transcript": kept}])

    def start_over(self) -> None:
        """Set aside the errors of a design that got nowhere, and drop its knowledge."""
        if earlier := files.read_or_empty(self._trials):
            files.append(self.folder / "earlier-errors.jsonl", earlier)
            self._trials.unlink()
        for folder in (self.live, self.frozen, self.backup_before(0)):
            knowledge.remove(folder)

    def backup_before(self, step: int) -> Path:
        return self.folder / f"knowledge-before-{step}"
