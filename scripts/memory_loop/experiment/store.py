"""An experiment's results folder: a manifest, a line for each trial, and its knowledge."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from memory_loop import clock
from memory_loop.errors import Refused
from memory_loop.experiment import knowledge, records
from memory_loop.experiment.design import Slot
from memory_loop.experiment.records import Manifest, StoredTrial
from memory_loop.language import tr
from memory_loop.lessons.discovery.disk import RESULTS_MARKER
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Record, Warn
from memory_loop.storage.locks import locked_state
from memory_loop.trials.result import Result


def is_results_folder(path: Path) -> bool:
    return path.is_dir() and (path / RESULTS_MARKER).exists()


class Results:
    """Also the executor's log."""

    def __init__(self, folder: Path, warn: Warn) -> None:
        self.folder = folder
        self.frozen = folder / "frozen"
        self.trials_path = folder / "trials.jsonl"
        self._manifest = folder / "manifest.json"
        self._parts = folder / "fingerprint.json"
        self._warn = warn

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """One run at a time, and never in a folder that holds something else."""
        is_empty = not self.folder.exists() or (self.folder.is_dir() and not any(self.folder.iterdir()))
        if not (is_empty or is_results_folder(self.folder)):
            raise Refused(
                tr(
                    f"{self.folder} holds something other than an experiment. Give --out a new folder.",
                    f"{self.folder}에 실험 결과가 아닌 것이 들어 있습니다. --out에 새 폴더를 지정하세요.",
                )
            )
        files.make_private_folder(self.folder)
        (self.folder / RESULTS_MARKER).touch()
        with locked_state(self.folder):
            yield

    def manifest(self) -> Manifest:
        stored = _read_object(self._manifest)
        journal.require_known_format(stored, self._manifest)
        if manifest := records.manifest_from(stored):
            return manifest
        raise Refused(
            tr(
                f"{self._manifest} is missing or damaged. Name the --out folder of an `experiment run`.",
                f"{self._manifest} 파일이 없거나 손상되었습니다. `experiment run`의 --out 폴더를 지정하세요.",
            )
        )

    def save_manifest(self, manifest: Manifest) -> None:
        files.replace(self._manifest, json.dumps(records.manifest_json(manifest), indent=2).encode())

    def fingerprint_parts(self) -> dict[str, dict[str, str]]:
        """Empty for results from before 1.2.0."""
        return {
            key: each for key, each in _read_object(self._parts).items() if records.is_table_of_texts(each)
        }

    def save_fingerprint_parts(self, parts: Mapping[str, Mapping[str, str]]) -> None:
        files.replace(self._parts, json.dumps(parts).encode())

    @cached_property
    def trials(self) -> list[StoredTrial]:
        lines = journal.read(self.trials_path, records.is_trial, self._warn)
        return [records.trial_from(line) for _, line in lines]

    def recall(self, key: Hashable) -> None:
        """Nothing: a run gives the executor only the trials that are still to be made."""

    def keep(self, key: Hashable, result: Result) -> None:
        assert isinstance(key, Slot)
        line, trials = records.trial_line(key, result, clock.timestamp()), self.trials
        journal.append(self.trials_path, [line])
        trials.append(records.trial_from(line))

    def start_over(self) -> None:
        """Set aside the errors of a design that got nowhere, and drop its knowledge."""
        if earlier := files.read_or_empty(self.trials_path):
            files.append(self.folder / "earlier-errors.jsonl", earlier)
            self.trials_path.unlink()
        self.trials.clear()
        for folder in (self.frozen, *self.folder.glob("knowledge*"), *self.folder.glob("learning-*")):
            knowledge.remove(folder)

    def backup_before(self, step: int) -> Path:
        return self.folder / f"knowledge-before-{step}"


def _read_object(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return stored if isinstance(stored, dict) else {}
